//! Turns glslang's log into diagnostics on the author's own text.

use std::sync::LazyLock;

use regex::Regex;

use super::includer::file_index;
use crate::{
    Code, Diagnostic,
    source::{Includes, tokens::tokens},
};

static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(ERROR|WARNING|UNIMPLEMENTED|INTERNAL ERROR): (?:(-?\d*):(\d+):(?:(\d+):)? )?(?:'(.*?)' : +)?(.*)").unwrap()
});
/// What the author never wrote: qualifiers that glslang assumes, and its names for signatures.
static INTERNALS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^Linking \w+ stage: |(') *(?:layout\([^)]*\) *)?(?:(?:temp|global|const|uniform|smooth|in|out|highp|mediump|lowp) +)+|\((?:\w+;)*$|\((?:\w+;)+").unwrap()
});
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u): @?(\w+)\(").unwrap());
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
    // The linker puts the function that it is talking about on a line of its own.
    let log = log.replace(": \n    ", ": ").replace(":\n    ", ": ");
    let lines = log.lines().filter(|line| !NOISE.iter().any(|noise| line.contains(noise)));
    let mut diagnostics = Vec::new();
    for entry in lines.filter_map(|line| ENTRY.captures(line)) {
        let text = |group| entry.get(group).map_or("", |found| found.as_str().trim());
        let index = file_index(text(2), root);
        let mut file = includes.files.get(index).unwrap_or(includes.root());
        let (token, words) =
            (text(5).trim_start_matches("__BI_"), INTERNALS.replace_all(text(6), "$1"));
        let (token, message) = match (token, &*words) {
            ("", _) => ("", words.to_string()),
            (_, "Expected") if token.contains(char::is_alphabetic) => {
                ("", format!("expected a {token}"))
            }
            (_, "Expected") => ("", format!("expected `{token}`")),
            _ => (token, format!("`{token}`: {words}")),
        };
        let mut span = text(3).parse().ok().and_then(|line| {
            let column = text(4).parse().unwrap_or(1usize);
            match preprocessed.and_then(|all| preprocessed_line(all, root, (index, line))) {
                Some(seen) => file.span_like(line, seen, token_start(seen, token, column)),
                None => file.span_at(line, column),
            }
        });
        if let (None, Some(function)) = (&span, FUNCTION.captures(text(6))) {
            let mut mentions = includes.files.iter().filter_map(|file| {
                Some((file, tokens(&file.text).find(|token| token.text == &function[1])?))
            });
            if let Some((found, token)) = mentions.next() {
                (file, span) = (found, found.span_of_offset(token.offset));
            }
        }
        if text(1) == "WARNING" {
            diagnostics.push(Diagnostic::warning(Code::Source, &file.path, message).at(span));
        } else {
            // glslang stops at its first error. What it says on the way out follows from that one.
            diagnostics.push(Diagnostic::error(Code::Source, &file.path, message).at(span));
            break;
        }
    }
    diagnostics
}

/// The offset of the token that an entry is about. glslang's column is where its parser stood,
/// which is often past that token.
fn token_start(line: &str, token: &str, column: usize) -> usize {
    let stood = column.saturating_sub(1);
    let starts = line.match_indices(token).map(|(start, _)| start);
    let nearest = starts.min_by_key(|&start| (start > stood, start.abs_diff(stood)));
    let word_start = || {
        line[..line.floor_char_boundary(stood)]
            .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_')
            .len()
    };
    let is_in_word = line.as_bytes().get(stood).is_some_and(u8::is_ascii_alphanumeric);
    nearest
        .filter(|_| !token.is_empty())
        .unwrap_or_else(|| if is_in_word { word_start() } else { stood })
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
