//! What stock Bevy's GLSL front end accepts and glslang does not, so that a game's files still run.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use super::dialect::replace;
use crate::source::tokens::{is_word, tokens};

/// Parts of the names of the types that cannot be in a block.
const OPAQUE: &[&str] =
    &["sampler", "texture", "image", "subpassInput", "atomic_uint", "accelerationStructure"];

static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)#\{(\w+)\}").unwrap());

/// `#{NAME}` becomes the macro `NAME`, in the same columns.
pub(super) fn with_plain_macros(text: &str) -> Cow<'_, str> {
    if text.contains("#{") { SUBSTITUTION.replace_all(text, "  $1 ") } else { text.into() }
}

/// Puts each `layout(binding = 0) uniform vec4 tint;` of a preprocessed text in a block of its own.
pub(super) fn with_blocks(text: &str) -> String {
    let code = Vec::from_iter(tokens(text).filter(|token| token.directive.is_none()));
    let mut changes = Vec::new();
    for statement in code.split_inclusive(|token| [";", "{", "}"].contains(&token.text)) {
        let Some(at) = statement.iter().position(|token| token.text == "uniform") else { continue };
        let (before, [uniform, declared @ .., end]) = statement.split_at(at) else { continue };
        let words =
            Vec::from_iter(declared.iter().map(|token| token.text).take_while(|it| is_word(it)));
        if let [.., ty, name] = words[..]
            && end.text == ";"
            && before.iter().any(|token| token.text == "binding")
            && !OPAQUE.iter().any(|part| ty.contains(part))
        {
            changes.extend([
                (*uniform, format!("uniform {name}_block {{")),
                (*end, "; };".to_owned()),
            ]);
        }
    }
    replace(text, changes.into_iter())
}
