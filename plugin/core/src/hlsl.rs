//! Finds the entry points of an HLSL or Slang file.

use std::collections::{HashMap, HashSet};

use crate::{
    Code, Diagnostic, Stage,
    diagnostic::nearest,
    limits,
    source::{
        Includes,
        declarations::{self, Declaration, Node},
        tokens::is_word,
    },
    unit::{Unit, unknown_stage},
};

/// Attributes that only an entry point of one stage has. The first that is present decides.
const STAGE_ATTRIBUTES: &[(&str, Stage)] = &[
    ("patchconstantfunc", Stage::TessellationControl),
    ("domain", Stage::TessellationEvaluation),
    ("maxvertexcount", Stage::Geometry),
    ("outputtopology", Stage::Mesh),
    ("numthreads", Stage::Compute),
    ("earlydepthstencil", Stage::Fragment),
];

/// How the semantics of a stage's outputs start.
const STAGE_OUTPUTS: &[(&str, Stage)] = &[
    ("SV_TARGET", Stage::Fragment),
    ("SV_DEPTH", Stage::Fragment),
    ("SV_POSITION", Stage::Vertex),
];

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    pub stage: Stage,
}

/// An input or an output that is no struct.
pub(crate) struct Signal<'a> {
    /// The name that glslang gives its variable, such as `input.uv`.
    pub path: String,
    pub ty: &'a str,
    /// The semantic, in upper case.
    pub semantic: String,
    pub declaration: Declaration<'a>,
}

/// The functions and structs of a file.
pub(crate) struct Program<'a> {
    functions: Vec<(&'a str, Declaration<'a>)>,
    structs: HashMap<&'a str, Vec<Declaration<'a>>>,
    called: HashSet<&'a str>,
}

/// All of a shader's files as one text, for when no preprocessor has run.
pub(crate) fn joined(includes: &Includes) -> String {
    includes.files.iter().rev().map(|file| &*file.text).collect::<Vec<_>>().join("\n")
}

/// Whether the shader's own file has an entry point.
pub(crate) fn has_entry_point(includes: &Includes) -> bool {
    let text = joined(includes);
    let entries = Program::new(&declarations::parse(&text)).entries();
    entries
        .iter()
        .take(limits::ENTRY_POINTS)
        .any(|entry| declarations::defines(&includes.root().text, &entry.name))
}

impl<'a> Program<'a> {
    pub fn new(nodes: &'a [Node<'a>]) -> Self {
        let mut program =
            Self { functions: Vec::new(), structs: HashMap::new(), called: HashSet::new() };
        for declaration in declarations::split(nodes) {
            let Some(body) = declaration.body() else { continue };
            if let Some(at) = declaration.function() {
                program.functions.push((declaration.0[at].text, declaration));
                program.note_calls(body);
            } else if declaration.has("struct") {
                for name in declaration.names() {
                    program.structs.insert(name, declarations::split(body));
                }
            }
        }
        program
    }

    fn note_calls(&mut self, body: &'a [Node<'a>]) {
        self.called
            .extend(body.windows(2).filter(|pair| pair[1].text == "(").map(|pair| pair[0].text));
        for node in body {
            self.note_calls(&node.inner);
        }
    }

    fn function(&self, name: &str) -> Option<Declaration<'a>> {
        self.functions.iter().find(|(known, _)| *known == name).map(|(_, function)| *function)
    }

    /// The functions that are marked as entry points, or that look like one and are never called.
    pub fn entries(&self) -> Vec<Entry> {
        let mut seen = HashSet::new();
        let found = self.functions.iter().filter_map(|&(name, function)| {
            let stage = marked_stage(function).or_else(|| {
                self.likely_stage(name, function).filter(|_| !self.called.contains(name))
            })?;
            seen.insert(name).then(|| Entry { name: name.to_owned(), stage })
        });
        found.take(limits::ENTRY_POINTS + 1).collect()
    }

    /// Whether a function says `[shader("...")]`.
    pub fn is_marked(&self, name: &str) -> bool {
        self.function(name).is_some_and(|function| function.attribute("shader").is_some())
    }

    fn likely_stage(&self, name: &str, function: Declaration<'a>) -> Option<Stage> {
        let [inputs, outputs] = self.signals_of(function);
        let by_output = STAGE_OUTPUTS
            .iter()
            .find(|(start, _)| outputs.iter().any(|output| output.semantic.starts_with(start)));
        // A function with a usual name and a plain parameter or result is a helper.
        let is_wired = inputs.iter().chain(&outputs).all(|signal| !signal.semantic.is_empty());
        let has_inputs = inputs.iter().all(|input| {
            !input.semantic.is_empty() || input.declaration.attribute("location").is_some()
        });
        let word =
            name.to_ascii_lowercase().replace("main", "").replace("shader", "").replace('_', "");
        let by_name = word
            .parse()
            .ok()
            .filter(|stage| is_wired && matches!(stage, Stage::Vertex | Stage::Fragment));
        // Only a pixel shader can be of use with no output: it may discard, as in a depth pass.
        let reads_position = inputs.iter().any(|input| input.semantic == "SV_POSITION");
        let by_input =
            (name == "main" && outputs.is_empty() && reads_position).then_some(Stage::Fragment);
        by_output
            .map(|(_, stage)| *stage)
            .filter(|_| has_inputs || name == "main")
            .or(by_name)
            .or(by_input)
    }

    /// The entry points that a request means.
    pub fn choose(&self, unit: &Unit) -> Result<Vec<Entry>, Diagnostic> {
        let stage = unit.stated_stage();
        let mut entries = self.entries();
        let present: Vec<_> =
            entries.iter().map(|entry| format!("`{}` ({})", entry.name, entry.stage)).collect();
        let missing = |what: String| {
            let help = if present.is_empty() {
                "mark one with `[shader(\"pixel\")]`, give its result a semantic such as `SV_Target`, or set `entry_point` in kiln.ron".to_owned()
            } else {
                format!("it has {}", present.join(", "))
            };
            Diagnostic::error(Code::EntryPoint, &unit.path, format!("the shader has no {what}"))
                .with_help(help)
        };
        let asked = unit.options.entry_point.as_deref();
        entries.retain(|entry| stage.is_none_or(|stage| stage == entry.stage));
        let main = self.function("main").filter(|_| stage.is_some() || entries.is_empty());
        if let Some(name) = asked.or(main.map(|_| "main")) {
            let function = self.function(name).ok_or_else(|| {
                let near = nearest(name, self.functions.iter().map(|(name, _)| *name));
                missing(format!("entry point named `{name}`")).suggesting(near)
            })?;
            let own = marked_stage(function).or_else(|| self.likely_stage(name, function));
            // Asked for by name, it has its own stage, whatever the file is called.
            let stage = unit.options.stage.or(own.filter(|_| asked.is_some())).or(stage).or(own);
            return Ok(vec![Entry {
                name: name.to_owned(),
                stage: stage.ok_or_else(|| unknown_stage(unit))?,
            }]);
        }
        if entries.len() > limits::ENTRY_POINTS {
            let message = format!("the file has more than {} entry points", limits::ENTRY_POINTS);
            return Err(Diagnostic::error(Code::Limit, &unit.path, message)
                .with_help("set `entry_point` for it in kiln.ron"));
        }
        if entries.is_empty() {
            Err(missing(
                stage.map_or("entry point".to_owned(), |stage| format!("{stage} entry point")),
            ))
        } else {
            Ok(entries)
        }
    }

    /// A function's inputs and its outputs.
    #[cfg(has_glslang)]
    pub fn signals(&self, name: &str) -> [Vec<Signal<'a>>; 2] {
        self.function(name).map(|function| self.signals_of(function)).unwrap_or_default()
    }

    fn signals_of(&self, function: Declaration<'a>) -> [Vec<Signal<'a>>; 2] {
        let [mut inputs, mut outputs] = [Vec::new(), Vec::new()];
        let Some(at) = function.function() else { return [inputs, outputs] };
        let result = at.checked_sub(1).map_or("void", |before| function.0[before].text);
        if result != "void" {
            self.flatten("@entryPointOutput".to_owned(), result, function, &mut outputs, &mut 0);
        }
        for parameter in function.0[at + 1].inner.split(|node| node.text == ",").map(Declaration) {
            let Some((ty, name)) = type_and_name(parameter).filter(|_| !parameter.has("uniform"))
            else {
                continue;
            };
            let is_inout = parameter.has("inout") || parameter.has("in");
            if !parameter.has("out") || is_inout {
                self.flatten(name.to_owned(), ty, parameter, &mut inputs, &mut 0);
            }
            if parameter.has("out") || parameter.has("inout") {
                self.flatten(name.to_owned(), ty, parameter, &mut outputs, &mut 0);
            }
        }
        [inputs, outputs]
    }

    /// `visited` counts structs, so that one that holds itself comes to an end.
    fn flatten(
        &self,
        path: String,
        ty: &'a str,
        declaration: Declaration<'a>,
        all: &mut Vec<Signal<'a>>,
        visited: &mut usize,
    ) {
        let Some(members) = self.structs.get(ty).filter(|_| *visited < limits::INCLUDE_DEPTH)
        else {
            let semantic = declaration.position(":").and_then(|colon| declaration.0.get(colon + 1));
            let semantic = semantic.map_or("", |node| node.text).to_ascii_uppercase();
            return all.push(Signal { path, ty, semantic, declaration });
        };
        *visited += 1;
        for member in members.iter().filter(|member| member.function().is_none()) {
            if let Some((ty, name)) = type_and_name(*member) {
                self.flatten(format!("{path}.{name}"), ty, *member, all, visited);
            }
        }
    }
}

fn marked_stage(function: Declaration<'_>) -> Option<Stage> {
    if let Some([name]) = function.attribute("shader") {
        return Some(name.text.trim_matches('"').parse().unwrap_or(Stage::Other));
    }
    STAGE_ATTRIBUTES
        .iter()
        .find(|(name, _)| function.attribute(name).is_some())
        .map(|(_, stage)| *stage)
}

fn type_and_name(declaration: Declaration<'_>) -> Option<(&str, &str)> {
    let head = declaration.0.split(|node| matches!(node.text, ":" | "=")).next()?;
    let mut words = head.iter().rev().map(|node| node.text).filter(|text| is_word(text));
    let name = words.next()?;
    Some((words.next()?, name))
}
