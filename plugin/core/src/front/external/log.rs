//! Turns a program's messages into diagnostics.

use std::sync::LazyLock;

use regex::Regex;

use super::snapshot::{MISSING_INCLUDE, Snapshot};
use crate::{Code, Diagnostic, unit::Unit};

/// The forms that messages take. The first that matches any is used.
const FORMS: &[&str] = &[
    // Slang from 2026, where the label under the excerpt holds the details.
    r"(?m)^(?:fatal )?(?<kind>error|warning)\[\w+\]: (?<text>.*)(?:\n *--> (?<file>.*):(?<line>\d+):(?<column>\d+)(?:\n.*\|.*)*?\n *\| *\^+ (?<label>.*))?",
    // DXC, and others that write as Clang does.
    r"(?m)^(?<file>.+?):(?<line>\d+):(?:(?<column>\d+):)? (?:fatal )?(?<kind>error|warning): (?<text>.*)",
    // Older Slang, and others that write as FXC does.
    r"(?m)^(?<file>.+?)\((?<line>\d+)(?:, ?(?<column>\d+)[-\d]*)?\): (?:fatal )?(?<kind>error|warning) \w+: (?<text>.*)",
    // vkd3d.
    r"(?m)^(?<file>.+?)(?::\d+:\d+)?: (?<kind>[EW])\d{4}: (?<text>.*)",
];

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| FORMS.iter().map(|form| Regex::new(form).unwrap()).collect());

/// Messages that only repeat that there was an error.
const NOISE: &[&str] = &["compilation ceased", "import failed due to compilation error"];

pub(super) fn parse(log: &str, unit: &Unit, snapshot: &Snapshot) -> Vec<Diagnostic> {
    let log = log.replace('\r', "");
    let Some(pattern) =
        (!log.is_empty()).then(|| PATTERNS.iter().find(|pattern| pattern.is_match(&log))).flatten()
    else {
        return Vec::new();
    };
    let files = unit.input.files();
    let entries = pattern
        .captures_iter(&log)
        .filter(|entry| !NOISE.iter().any(|noise| entry[0].contains(noise)));
    let describe = |entry: regex::Captures<'_>| {
        let part = |name| entry.name(name).map_or("", |found| found.as_str().trim());
        let path = snapshot.asset_path(part("file"));
        let span = files.iter().find(|file| Some(&*file.path) == path).and_then(|file| {
            let line = part("line").parse().ok()?;
            let indent = file
                .line(line)
                .map_or(0, |text| text.chars().take_while(|c| c.is_whitespace()).count());
            file.span_at(line, part("column").parse().unwrap_or(indent + 1))
        });
        let message =
            snapshot.without_folder(&match (part("text"), part("label").trim_end_matches('.')) {
                (text, label) if label.contains(text) => label.to_owned(),
                (text, label) if text.contains(label) => text.to_owned(),
                (text, label) => format!("{text}: {label}"),
            });
        let (code, message) = message
            .find(MISSING_INCLUDE)
            .map_or((Code::Source, &*message), |start| (Code::Include, &message[start..]));
        let path = path.unwrap_or(&unit.path);
        match part("kind") {
            "warning" | "W" => Diagnostic::warning(code, path, message),
            _ => Diagnostic::error(code, path, message),
        }
        .at(span)
    };
    entries.map(describe).collect()
}
