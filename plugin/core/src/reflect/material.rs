//! Gathers what a material must know of a shader: its uniforms, their annotations and its traits.

use std::cell::LazyCell;

use crate::{
    Stage,
    diagnostic::Place,
    engine::{self, surface},
    limits,
    reflection::{Annotation, Interface, MaterialInterface, ShaderTraits, Uniform},
    source::{
        SourceFile,
        tokens::{code, is_word},
    },
    unit::Unit,
};

const MARKS: [&str; 3] = ["@default", "@range", "@color"];

impl MaterialInterface {
    pub fn of(unit: &Unit, mut uniforms: Vec<Uniform>, interface: &Interface) -> Self {
        let has_stage = |stage| interface.entry_points.iter().any(|entry| entry.stage == stage);
        if unit.options.is_foreign || !has_stage(Stage::Fragment) {
            return Self::default();
        }
        uniforms.retain(|uniform| {
            let mut resources = interface.resources.iter();
            resources.any(|resource| {
                (resource.group, resource.binding) == (uniform.group, uniform.binding)
                    && !engine::is_engine_file(&resource.site.place.file)
            })
        });
        uniforms.truncate(limits::PARAMETERS + 1);

        let files = unit.input.files();
        let has_any = |words: &[&str]| words.iter().any(|word| surface::has_word(&files, word));
        let is_surface = unit.options.is_surface;
        let traits = ShaderTraits {
            is_surface,
            has_vertex: match is_surface {
                true => surface::definer(&files, "vertex").is_some(),
                false => has_stage(Stage::Vertex),
            },
            discards: is_surface && has_any(&["discard", "clip"]),
            needs_forward_pass: !is_surface
                || has_any(&[
                    "light_count",
                    "get_light",
                    "ambient_light",
                    "scene_depth",
                    "scene_distance",
                ])
                // The G-buffer has no room for it, so a `StandardMaterial` that has it is drawn forward too.
                || has_any(&["diffuse_transmission"]),
            transmits: is_surface && has_any(&["specular_transmission"]),
            reads_screen_depth: has_any(&["screen_depth", "screen_distance", "depth_texture"]),
        };
        let own = files.iter().filter(|file| !engine::is_engine_file(&file.path));
        let found = own.clone().flat_map(|file| annotations(file)).take(limits::PARAMETERS);
        let all_code = LazyCell::new(|| Vec::from_iter(own.flat_map(|file| code(&file.text))));
        let annotations = found.map(|(annotation, in_struct)| Annotation {
            holders: in_struct.map(|name| holders(&all_code, name)).unwrap_or_default(),
            ..annotation
        });
        let annotations = annotations.collect();
        Self { uniforms, annotations, traits, surface_text: None }
    }
}

/// An annotation is about the declaration on its own line or, if there is none, on the next.
/// Each comes with the name of the struct that it stands in.
fn annotations(file: &SourceFile) -> impl Iterator<Item = (Annotation, Option<&str>)> {
    let (mut above, mut open_struct) = (None::<(usize, String)>, None);
    (1..).zip(file.text.lines()).filter_map(move |(number, line)| {
        let (declaration, comment) = line.split_once("//").unwrap_or((line, ""));
        if MARKS.iter().any(|mark| comment.contains(mark)) {
            above.get_or_insert((number, String::new())).1 += comment;
        }
        if declaration.trim().is_empty() && line.contains("//") {
            return None;
        }
        let named = code(declaration).skip_while(|word| *word != "struct").nth(1);
        let in_struct = named.or(open_struct);
        open_struct = in_struct.filter(|_| !declaration.contains('}'));
        let (number, comment) = above.take()?;
        let words = code(declaration).filter(|word| is_word(word)).map(str::to_owned).collect();
        let column = file.line(number)?.chars().take_while(|letter| *letter != '/').count() + 1;
        let place = Place { file: file.path.clone(), span: file.span_at(number, column) };
        Some((Annotation { words, holders: Vec::new(), comment, place }, in_struct))
    })
}

/// The names that are declared with a type, as in `Sun a, b;`, `a: Sun` and `a: array<Sun, 2>`.
fn holders(code: &[&str], type_name: &str) -> Vec<String> {
    let mut names = Vec::new();
    for at in (0..code.len()).filter(|at| code[*at] == type_name) {
        match (&code[..at], &code[at + 1..]) {
            ([.., name, ":"] | [.., name, ":", "array", "<"], _) => names.push(*name),
            (_, rest @ [next, ..]) if is_word(next) => {
                let declared = rest.iter().take(limits::PARAMETERS);
                let declared = declared.take_while(|word| !matches!(**word, ";" | "(" | ")" | "="));
                names.extend(declared.filter(|word| is_word(word)));
            }
            _ => {}
        }
    }
    names.into_iter().take(limits::PARAMETERS).map(str::to_owned).collect()
}
