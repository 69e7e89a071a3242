//! Turns glslang's log into diagnostics on the author's own text.

use std::sync::LazyLock;

use regex::Regex;

use super::includer::file_index;
use crate::{
    Code, Diagnostic, Span,
    source::{
        Includes, SourceFile,
        edits::Rewritten,
        tokens::{is_word, tokens},
    },
};

static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(ERROR|WARNING|UNIMPLEMENTED|INTERNAL ERROR): (?:(-?\d*):(\d+):(?:(\d+):)? )?(?:'(.*?)' : +)?(.*)").unwrap()
});
/// What the author never wrote: qualifiers that glslang assumes, its names for signatures, and the
/// start of the names of our matrix structs.
static INTERNALS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^Linking \w+ stage: |(') *(?:layout\([^)]*\) *)?(?:(?:temp|global|const|uniform|smooth|in|out|highp|mediump|lowp) +)+|(?-u:\b)kiln_|\((?:\w+;)*$|\((?:\w+;)+").unwrap()
});
/// The members of a struct or a block, which glslang lists with all their qualifiers.
static MEMBERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(structure|block)\{[^']*\}").unwrap());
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

/// The text that a log is about.
#[derive(Clone, Copy)]
pub(super) enum Seen<'a> {
    /// Each file after its edits, in the order of the includes. The linker's log has none.
    Files(&'a [Rewritten]),
    /// The preprocessor's output after its edits.
    Preprocessed(&'a Rewritten),
}

/// Reads a log, and maps its places and names back to what the author wrote.
pub(super) fn parse(
    log: &str,
    includes: &Includes,
    root: usize,
    seen: Seen<'_>,
) -> Vec<Diagnostic> {
    // The linker puts the function that it is talking about on a line of its own.
    let log = log.replace(": \n    ", ": ").replace(":\n    ", ": ");
    let lines = log.lines().filter(|line| !NOISE.iter().any(|noise| line.contains(noise)));
    let mut diagnostics = Vec::new();
    for entry in lines.filter_map(|line| ENTRY.captures(line)) {
        let text = |group| entry.get(group).map_or("", |found| found.as_str().trim());
        let index = file_index(text(2), root);
        let mut file = includes.files.get(index).unwrap_or(includes.root());
        let words = MEMBERS.replace_all(text(6), "$1");
        let (mut token, words) =
            (text(5).trim_start_matches("__BI_"), INTERNALS.replace_all(&words, "$1"));
        let is_expected = words == "Expected";
        let mut span = text(3).parse().ok().and_then(|line| {
            let column = text(4).parse().unwrap_or(1usize);
            match seen {
                Seen::Files(files) => place_in_file(file, files.get(index), line, column),
                Seen::Preprocessed(all) => {
                    let Some((start, seen)) = preprocessed_line(&all.text, root, (index, line))
                    else {
                        return file.span_at(line, column);
                    };
                    let found = if is_expected { "" } else { token };
                    let origin = all.origin(start + token_start(seen, found, column));
                    if origin.is_new && is_word(found) {
                        token = written_word(&all.original, origin.offset, token);
                    }
                    place_in_preprocessed(file, line, &all.original, origin.offset)
                }
            }
        });
        let message = match token {
            "" => words.to_string(),
            _ if is_expected && token.contains(char::is_alphabetic) => {
                format!("expected a {token}")
            }
            _ if is_expected => format!("expected `{token}`"),
            _ => format!("`{token}`: {words}"),
        };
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

/// The place in a file of a line and column of its edited text.
fn place_in_file(
    file: &SourceFile,
    edited: Option<&Rewritten>,
    line: usize,
    column: usize,
) -> Option<Span> {
    let lines_before = file.text.split_inclusive('\n').take(line.saturating_sub(1));
    let start: usize = lines_before.map(str::len).sum();
    let column = edited.map_or(column, |edited| {
        let origin = edited.origin(edited.position(start) + column.saturating_sub(1));
        origin.offset.saturating_sub(start) + 1
    });
    file.span_at(line, column)
}

/// The place of an offset in the preprocessor's output, which is known to be in this line of this file.
fn place_in_preprocessed(
    file: &SourceFile,
    line: usize,
    text: &str,
    offset: usize,
) -> Option<Span> {
    let offset = text.floor_char_boundary(offset);
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    file.span_like(line, text[start..].lines().next().unwrap_or_default(), offset - start)
}

/// What the author wrote where an edit has put `token`. A word that only an edit added is not named.
fn written_word<'a>(text: &'a str, offset: usize, token: &'a str) -> &'a str {
    let written = tokens(&text[text.floor_char_boundary(offset)..]).next();
    let fallback = if token.starts_with("kiln_") { "" } else { token };
    written.map(|token| token.text).filter(|word| is_word(word)).unwrap_or(fallback)
}

/// The file and place of an offset in the preprocessor's output.
pub(super) fn locate<'a>(
    text: &str,
    offset: usize,
    includes: &'a Includes,
    root: usize,
) -> (&'a SourceFile, Option<Span>) {
    let (index, line) = origin(text, offset, root);
    let file = includes.files.get(index).unwrap_or(includes.root());
    (file, place_in_preprocessed(file, line, text, offset))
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

/// What the preprocessor made of one line of one file, with the offset at which that starts.
fn preprocessed_line(text: &str, root: usize, wanted: (usize, usize)) -> Option<(usize, &str)> {
    let lines = origins(text, root).filter(|(at, seen)| *at == wanted && !seen.trim().is_empty());
    let seen = lines.map(|(_, seen)| seen).find(|seen| !seen.starts_with("#version"))?;
    Some((seen.as_ptr().addr() - text.as_ptr().addr(), seen))
}

/// The file and line of an offset in preprocessed text.
pub(super) fn origin(text: &str, offset: usize, root: usize) -> (usize, usize) {
    origins(&text[..offset], root).last().map_or((root, 1), |(at, _)| at)
}
