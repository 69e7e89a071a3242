//! Turns glslang's log into diagnostics on the author's own text.

use std::sync::LazyLock;

use regex::Regex;

use super::includer::file_index;
use crate::{Code, Diagnostic, Severity, source::Includes, unit::Unit};

static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(ERROR|WARNING|UNIMPLEMENTED|INTERNAL ERROR): (?:(-?\d*):(\d+):(?:(\d+):)? )?(?:'(.*?)' : +)?(.*)").unwrap()
});
static LINE_DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^#line (\d+)(?: "?(\d+))?"#).unwrap());

/// Lines that only repeat that there was an error.
const NOISE: &[&str] = &["compilation terminated", "compilation errors."];

/// Reads a log. If the log is about `preprocessed` text, its columns are mapped back.
pub(super) fn parse(log: &str, includes: &Includes, preprocessed: Option<&str>) -> Vec<Diagnostic> {
    let entries = log.lines().filter(|line| !NOISE.iter().any(|noise| line.contains(noise)));
    let mut diagnostics: Vec<Diagnostic> = entries
        .filter_map(|line| ENTRY.captures(line))
        .map(|entry| {
            let text = |group| entry.get(group).map_or("", |found| found.as_str().trim());
            let index = file_index(text(2));
            let file = includes.files.get(index).unwrap_or(includes.root());
            let span = text(3).parse().ok().and_then(|line| {
                let column = text(4).parse().unwrap_or(1usize);
                match preprocessed.and_then(|all| preprocessed_line(all, index, line)) {
                    Some(seen) => file.span_like(line, seen, token_start(seen, text(5), column)),
                    None => file.span_at(line, column),
                }
            });
            let message = match text(5) {
                "" => text(6).to_owned(),
                token => format!("`{token}`: {}", text(6)),
            };
            match text(1) {
                "WARNING" => Diagnostic::warning(Code::Source, &file.path, message),
                _ => Diagnostic::error(Code::Source, &file.path, message),
            }
            .at(span)
        })
        .collect();
    diagnostics.dedup();
    diagnostics
}

/// The diagnostics of a failed step, sure to hold an error even if the log had no known form.
pub(super) fn failure(mut diagnostics: Vec<Diagnostic>, log: &str, unit: &Unit) -> Vec<Diagnostic> {
    if !diagnostics.iter().any(|found| found.severity == Severity::Error) {
        diagnostics.push(Diagnostic::error(Code::Source, &unit.path, log.trim()));
    }
    diagnostics
}

/// The offset of the token that an entry is about. glslang's column is where its parser stood,
/// which is often past that token.
fn token_start(line: &str, token: &str, column: usize) -> usize {
    let stood = column.saturating_sub(1);
    let starts = line.match_indices(token).map(|(start, _)| start);
    let nearest = starts.min_by_key(|&start| (start > stood, start.abs_diff(stood)));
    nearest.filter(|_| !token.is_empty()).unwrap_or(stood)
}

/// What the preprocessor made of one line of one file.
fn preprocessed_line(text: &str, file: usize, line: usize) -> Option<&str> {
    let mut at = (0, 1);
    for seen in text.lines() {
        if let Some(directive) = LINE_DIRECTIVE.captures(seen) {
            let file = directive.get(2).map_or(at.0, |name| file_index(name.as_str()));
            at = (file, directive[1].parse().ok()?);
        } else if at == (file, line) && !seen.trim().is_empty() {
            return Some(seen);
        } else {
            at.1 += 1;
        }
    }
    None
}
