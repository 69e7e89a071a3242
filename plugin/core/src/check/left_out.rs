//! Tells a name that only other defs would declare from one that is misspelt.

use super::branches;
use crate::{
    Diagnostic,
    engine::wgsl::{Imports, scan::without_comments},
    source::{SourceFile, tokens::tokens},
};

/// Whether a WESL error is about an unknown name that would be in scope if a branch were taken,
/// other than the branch that the error is in.
pub(super) fn is_declared_in_another_branch(error: &Diagnostic, imports: &Imports) -> bool {
    let Some(rest) = error.message.strip_prefix("no definition in scope for identifier: `") else {
        return false;
    };
    let Some((name, rest)) = rest.split_once('`') else { return false };
    let (file, used_at) = match rest.strip_prefix(" in `").and_then(|rest| rest.split_once('`')) {
        Some((module, _)) => {
            let found = imports.modules.iter().find(|found| found.name == module);
            (found.map_or(&imports.root, |found| &found.file), None)
        }
        None => {
            let file = imports.files().find(|file| file.path == error.file);
            (file.unwrap_or(&imports.root), error.span.as_ref().map(|span| span.line as usize))
        }
    };
    let branches = branches::wesl::of(file);
    declarations(file, name, used_at).into_iter().any(|line| {
        branches.iter().any(|branch| branch.lines.contains(&line) && !branch.holds(error))
    })
}

/// The lines that declare or import a name: outside functions, or in the function around a line.
fn declarations(file: &SourceFile, name: &str, used_at: Option<usize>) -> Vec<usize> {
    let text = without_comments(&file.text);
    let (mut found, mut locals) = (Vec::new(), Vec::new());
    // The first line of the function that the scan is in, and the braces that are open in it.
    let (mut function, mut depth) = (None, 0usize);
    // Whether the next name is a declared one, and whether the scan is in an import or in `var<...>`.
    let (mut declares, mut is_import, mut is_template) = (false, false, false);
    let lines = (1..).zip(text.lines());
    for (line, token) in lines.flat_map(|(line, text)| tokens(text).map(move |token| (line, token)))
    {
        let is_declared = declares && !is_template;
        if token.text == name && (is_declared || is_import) {
            let is_local = function.is_some() && depth > 0;
            if is_local { locals.push(line) } else { found.push(line) }
        }
        match token.text {
            "<" if declares => is_template = true,
            ">" if is_template => is_template = false,
            _ if is_template => {}
            word => {
                declares =
                    ["alias", "const", "fn", "let", "override", "struct", "var"].contains(&word)
            }
        }
        match (token.text, function) {
            ("import", _) => is_import = true,
            (";", _) => is_import = false,
            ("fn", _) => (function, depth) = (Some(line), 0),
            ("{", Some(_)) => depth += 1,
            ("}", Some(_)) if depth > 1 => depth -= 1,
            ("}", Some(first)) => {
                let has_use = used_at.is_some_and(|used| (first..=line).contains(&used));
                found.extend(locals.drain(..).filter(|_| has_use));
                function = None;
            }
            _ => {}
        }
    }
    found
}
