//! Tells a name that only other defs would declare from one that is misspelt.

use super::branches;
use crate::{
    Diagnostic,
    source::{SourceFile, tokens::tokens},
};

/// The tokens that stand before a name where it is declared. A `var` may have `<...>` between.
const DECLARING: &[&str] = &["alias", "const", "fn", "let", "override", "struct", "var", ">"];

/// Whether a WESL error is about an unknown name that some branch of these files declares, other
/// than the branch that the error is in.
pub(super) fn is_declared_in_another_branch(error: &Diagnostic, files: &[&SourceFile]) -> bool {
    let unknown = error.message.strip_prefix("no definition in scope for identifier: `");
    let Some((name, _)) = unknown.and_then(|rest| rest.split_once('`')) else { return false };
    let declares = |line: &str| {
        let mut pairs = tokens(line).zip(tokens(line).skip(1));
        pairs.any(|(before, word)| word.text == name && DECLARING.contains(&before.text))
    };
    files.iter().filter(|file| file.text.contains(name)).any(|file| {
        let branches = branches::wesl::of(file);
        let mut declarations = (1..).zip(file.text.lines()).filter(|(_, line)| declares(line));
        declarations.any(|(number, _)| {
            branches.iter().any(|branch| branch.lines.contains(&number) && !branch.holds(error))
        })
    })
}
