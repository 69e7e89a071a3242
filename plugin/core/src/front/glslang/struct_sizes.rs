//! Refuses a struct that doubles at each level of nesting, which glslang would walk for ever.

use std::collections::HashMap;

use crate::{
    limits::TYPE_SIZE,
    source::tokens::{is_word, tokens},
};

pub(super) const HELP: &str = "use arrays for members that repeat";

/// What has been read of a declaration.
#[derive(Default)]
struct Statement<'a> {
    /// The size of the largest struct that it names.
    each: usize,
    commas: usize,
    /// The struct that it starts to define.
    defines: Option<&'a str>,
    is_typedef: bool,
}

/// The offset at which a preprocessed text's struct passes the limit, and what to say.
pub(super) fn check(text: &str) -> Result<(), (usize, String)> {
    let mut sizes = HashMap::new();
    // Each open brace has the statement that it is in, and the number of members so far.
    let mut open: Vec<(Statement<'_>, usize)> = Vec::new();
    let (mut statement, mut last) = (Statement::default(), "");
    for token in tokens(text).filter(|token| token.directive.is_none()) {
        match token.text {
            "typedef" => statement.is_typedef = true,
            "," => statement.commas += 1,
            // `struct Light` is then a type in use, and no definition.
            "(" | "=" => statement.defines = None,
            "{" => open.push((std::mem::take(&mut statement), 1)),
            "}" => {
                let (outer, members) = open.pop().unwrap_or_default();
                statement = Statement::default();
                if let Some(name) = outer.defines {
                    // A struct that was named before the brace is inherited from.
                    statement = Statement {
                        each: outer.each.saturating_add(members),
                        defines: None,
                        ..outer
                    };
                    sizes.insert(name, statement.each);
                }
            }
            ";" => {
                let done = std::mem::take(&mut statement);
                if done.is_typedef {
                    sizes.insert(last, done.each);
                }
                if let Some((Statement { defines: Some(_), .. }, members)) = open.last_mut() {
                    let added = done.each.max(1).saturating_mul(done.commas + 1);
                    *members = members.saturating_add(added);
                    if *members > TYPE_SIZE {
                        let message = format!(
                            "this struct has over {TYPE_SIZE} members, with those of the structs in it"
                        );
                        return Err((token.offset, message));
                    }
                }
            }
            word if is_word(word) => {
                if matches!(last, "struct" | "class") {
                    statement.defines = Some(word);
                }
                statement.each = statement.each.max(sizes.get(word).copied().unwrap_or(0));
            }
            _ => {}
        }
        last = token.text;
    }
    Ok(())
}
