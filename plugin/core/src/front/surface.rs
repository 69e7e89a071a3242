//! Compiles a surface shader's own functions, and keeps errors out of the code that calls them.

use super::{
    Translation,
    bindings::{Bindings, Wish},
};
use crate::{
    Diagnostic,
    engine::{
        headers,
        surface::{self, slots},
    },
    source::{SourceFile, tokens::tokens},
    unit::{Input, Unit},
};

type Translated = Result<Translation, Vec<Diagnostic>>;

/// Runs a compiler on the shader with the header that has `main` included at its end.
pub(super) fn translate(unit: &Unit, compile: fn(&Unit) -> Translated) -> Translated {
    let Input::Text(includes) = &*unit.input else { return compile(unit) };
    let mut includes = includes.clone();
    let text = includes.root().text.trim_end();
    includes.files[0].text = format!("{text}\n#include {}\n", surface::MAIN_HEADER).into();
    let mut translation = compile(&unit.with_input(Input::Text(includes)))?;

    // Other compilers put a resource that has no binding in group 0, which is Bevy's.
    if unit.options.tool.is_some() {
        let group = unit.options.material_group;
        Bindings::default().assign(&mut translation.module, |resource| match resource.slot {
            (0, binding) if binding < slots::SLOTS_BINDING => {
                Wish::Next { group, rank: binding as usize }
            }
            (group, binding) => Wish::At(group, binding),
        });
    }
    Ok(translation)
}

/// Moves an error that a compiler has found in our code to the author's line that caused it.
pub(super) fn at_the_authors_line(found: Diagnostic, unit: &Unit) -> Diagnostic {
    let files = unit.input.files();
    let (Some(root), Some(span), true) = (files.first(), &found.span, unit.options.is_surface)
    else {
        return found;
    };
    let last_line = match surface::first_added_line(root) {
        Some(added) => added - 1,
        None => root.text.trim_end().lines().count(),
    };
    let is_ours = found.file.starts_with(headers::SOURCE) && found.file.ends_with("surface_main.h")
        || found.file == root.path && span.line as usize > last_line;
    if !is_ours {
        return found;
    }
    let is_wgsl = unit.options.language.is_wgsl();
    let called = ["vertex", "surface"].into_iter();
    let mut called =
        called.filter(|name| span.excerpt.trim_start().starts_with(&format!("{name}(")));
    if let Some((name, file)) =
        called.find_map(|name| Some((name, surface::definer(&files, name)?)))
    {
        let signature = match (name, is_wgsl) {
            ("vertex", true) => "fn vertex(v: ptr<function, SurfaceVertex>)",
            (_, true) => "fn surface(i: SurfaceInput, s: ptr<function, Surface>)",
            ("vertex", false) => "void vertex(inout SurfaceVertex v)",
            (_, false) => "void surface(in SurfaceInput i, inout Surface s)",
        };
        let message = format!("Bevy cannot call `{name}` as it is declared");
        return Diagnostic { file: file.path.clone(), message, ..found }
            .at(definition(file, name))
            .with_help(format!(
                "declare it as `{signature}`, and test defs inside it, not around it"
            ));
    }
    Diagnostic { file: root.path.clone(), ..found }
        .at(root.span_at(last_line, usize::MAX))
        .with_help("the file ends too early: look for a missing `}` or `;`")
}

/// Where a file first has a function's name before a parenthesis.
pub(crate) fn definition(file: &SourceFile, function: &str) -> Option<crate::Span> {
    let all: Vec<_> = tokens(&file.text).collect();
    let found = all.windows(2).find(|pair| [pair[0].text, pair[1].text] == [function, "("])?;
    file.span_of_offset(found[0].offset)
}
