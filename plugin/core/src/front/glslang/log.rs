//! Turns glslang's log into diagnostics on the author's own text.

use std::sync::LazyLock;

use regex::Regex;

use super::includer::file_index;
use crate::{Code, Diagnostic, source::Includes};

static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(ERROR|WARNING|UNIMPLEMENTED|INTERNAL ERROR): (?:(-?\d*):(\d+):(?:(\d+):)? )?(?:'(.*?)' : +)?(.*)").unwrap()
});
static LINE_DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^#line (\d+)(?: "?(\d+))?"#).unwrap());

/// Lines that only repeat that there was an error, or that say nothing about wgpu.
const NOISE: &[&str] = &[
    "compilation terminated",
    "compilation errors.",
    "Entry point not found",
    "all default precisions are highp",
];

/// Reads a log. If the log is about `preprocessed` text, its columns are mapped back.
pub(super) fn parse(
    log: &str,
    includes: &Includes,
    root: usize,
    preprocessed: Option<&str>,
) -> Vec<Diagnostic> {
    let entries = log.lines().filter(|line| !NOISE.iter().any(|noise| line.contains(noise)));
    let mut diagnostics: Vec<Diagnostic> = entries
        .filter_map(|line| ENTRY.captures(line))
        .map(|entry| {
            let text = |group| entry.get(group).map_or("", |found| found.as_str().trim());
            let index = file_index(text(2), root);
            let file = includes.files.get(index).unwrap_or(includes.root());
            let span = text(3).parse().ok().and_then(|line| {
                let column = text(4).parse().unwrap_or(1usize);
                match preprocessed.and_then(|all| preprocessed_line(all, root, (index, line))) {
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

/// The offset of the token that an entry is about. glslang's column is where its parser stood,
/// which is often past that token.
fn token_start(line: &str, token: &str, column: usize) -> usize {
    let stood = column.saturating_sub(1);
    let starts = line.match_indices(token).map(|(start, _)| start);
    let nearest = starts.min_by_key(|&start| (start > stood, start.abs_diff(stood)));
    nearest.filter(|_| !token.is_empty()).unwrap_or(stood)
}

/// The lines of preprocessed text, each with the file and line that it came from.
fn origins(text: &str, root: usize) -> impl Iterator<Item = ((usize, usize), &str)> {
    let mut next = (root, 1usize);
    text.split('\n').filter_map(move |seen| {
        if let Some(directive) =
            seen.starts_with("#line").then(|| LINE_DIRECTIVE.captures(seen)).flatten()
        {
            let file = directive.get(2).map_or(next.0, |name| file_index(name.as_str(), root));
            next = (file, directive[1].parse().unwrap_or(0));
            return None;
        }
        let at = next;
        next.1 = next.1.saturating_add(1);
        Some((at, seen))
    })
}

/// What the preprocessor made of one line of one file.
fn preprocessed_line(text: &str, root: usize, wanted: (usize, usize)) -> Option<&str> {
    let lines = origins(text, root).filter(|(at, seen)| *at == wanted && !seen.trim().is_empty());
    lines.map(|(_, seen)| seen).find(|seen| !seen.starts_with("#version"))
}

/// The file and line of an offset in preprocessed text.
pub(super) fn origin(text: &str, offset: usize, root: usize) -> (usize, usize) {
    origins(&text[..offset], root).last().map_or((root, 1), |(at, _)| at)
}
