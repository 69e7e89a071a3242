//! Plain WGSL, which Bevy 0.20 hands to wgpu as it is.

use super::scan::without_comments;
use crate::{
    Code, Diagnostic,
    engine::naga_version::oversized_immediates,
    engine::wgsl::{Composed, parse_message, validation_message, validator},
    source::{SourceFile, tokens::tokens},
};

/// Parses and validates a text. An error is naga's message, and the offset that it is about.
pub(super) fn read(text: &str) -> Result<Composed, (String, Option<usize>)> {
    let with_offset = |(message, span): (String, Option<naga::Span>)| {
        (message, span.and_then(naga::Span::to_range).map(|range| range.start))
    };
    let module =
        naga::front::wgsl::parse_str(text).map_err(|error| with_offset(parse_message(&error)))?;
    if let Some(reason) = oversized_immediates(&module) {
        return Err((
            format!("wgpu cannot run this shader: {reason}"),
            text.find("<immediate>").map(|at| at + 1),
        ));
    }
    let info =
        validator().validate(&module).map_err(|error| with_offset(validation_message(&error)))?;
    Ok(Composed { module, info, text: Some(text.into()) })
}

pub(super) fn compile(file: &SourceFile) -> Result<Composed, Diagnostic> {
    read(&file.text).map_err(|(message, offset)| {
        old_directive(file).or_else(|| wesl_syntax(file)).unwrap_or_else(|| {
            Diagnostic::error(Code::Source, &file.path, message)
                .at(offset.and_then(|offset| file.span_of_offset(offset)))
        })
    })
}

/// The error for a file that is still written for Bevy 0.19, if this is one.
pub(super) fn old_directive(file: &SourceFile) -> Option<Diagnostic> {
    let text = without_comments(&file.text);
    let offset = text.find('#')?;
    let is_in_directive = |c: &char| c.is_alphanumeric() || "#_{}".contains(*c);
    let directive: String = text[offset..].chars().take_while(is_in_directive).collect();
    let message = format!("`{directive}` is from Bevy 0.19, and Bevy 0.20 has WESL in its place");
    let help =
        "run `shader-kiln migrate` on the asset folder, and load the `.wesl` files that it writes";
    let error = Diagnostic::error(Code::Language, &file.path, message);
    Some(error.at(file.span_of_offset(offset)).with_help(help))
}

/// The error for WESL in a `.wgsl` file, if there is any.
fn wesl_syntax(file: &SourceFile) -> Option<Diagnostic> {
    let text = without_comments(&file.text);
    let (first, _) = tokens(&text).zip(tokens(&text).skip(1)).find(|(first, second)| {
        matches!((first.text, second.text), ("import", _) | ("@", "if") | (_, "::"))
    })?;
    let message = "this is WESL, and a `.wgsl` file can have no imports, `@if` or `constants::`";
    let error = Diagnostic::error(Code::Language, &file.path, message);
    Some(error.at(file.span_of_offset(first.offset)).with_help("rename the file to `.wesl`"))
}
