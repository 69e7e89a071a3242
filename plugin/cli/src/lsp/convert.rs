//! Turns paths and diagnostics into the protocol's, and back.

use std::path::{self, Path, PathBuf};

use lsp_types::{DiagnosticSeverity, NumberOrString, Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use shader_kiln::{Diagnostic, Severity, Span};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The file that a `file:` URI names.
pub(super) fn path_of(uri: &Uri) -> Option<PathBuf> {
    let path = percent_decode_str(uri.as_str().strip_prefix("file://")?).decode_utf8().ok()?;
    Some(match path.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.into(),
        Some(_) => path.as_ref().into(),
        None => format!("//{path}").into(),
    })
}

pub(super) fn uri_of(file: &Path) -> Option<Uri> {
    let path = path::absolute(file).ok()?.to_str()?.replace(path::MAIN_SEPARATOR, "/");
    let start = if path.starts_with('/') { "" } else { "/" };
    format!("file://{start}{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}

/// The word that a span points at. The protocol counts UTF-16 code units, and from 0.
fn range_of(span: &Span) -> Range {
    let units =
        |letters: &[char]| letters.iter().map(|letter| letter.len_utf16() as u32).sum::<u32>();
    let letters: Vec<char> = span.excerpt.chars().collect();
    let (before, rest) =
        letters.split_at((span.column.saturating_sub(1) as usize).min(letters.len()));
    let word = rest.iter().take_while(|letter| is_in_word(**letter)).count().max(1).min(rest.len());
    let (line, start) = (span.line.saturating_sub(1), units(before));
    Range::new(Position::new(line, start), Position::new(line, start + units(&rest[..word])))
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A diagnostic for the file that it is in or, if that cannot be opened, for the shader that uses it.
pub(super) fn diagnostic(found: &Diagnostic, is_in_place: bool) -> lsp_types::Diagnostic {
    let mut message = found.message.clone();
    if !is_in_place {
        let line = found.span.iter().map(|span| format!(":{}", span.line)).collect::<String>();
        message = format!("in {}{line}: {message}", found.file);
    }
    message.extend(found.help.iter().map(|help| format!("\nhelp: {help}")));
    let is_error = found.severity == Severity::Error;
    lsp_types::Diagnostic {
        range: found.span.as_ref().filter(|_| is_in_place).map(range_of).unwrap_or_default(),
        severity: Some(if is_error {
            DiagnosticSeverity::ERROR
        } else {
            DiagnosticSeverity::WARNING
        }),
        code: Some(NumberOrString::String(found.code.to_string())),
        source: Some("shader-kiln".to_owned()),
        message,
        ..Default::default()
    }
}

/// The byte of a line that the protocol's column means.
pub(super) fn offset_in(line: &str, column: u32) -> usize {
    let mut units = 0;
    let found = line.char_indices().find(|(_, letter)| {
        units += letter.len_utf16() as u32;
        units > column
    });
    found.map_or(line.len(), |(offset, _)| offset)
}
