//! What stock Bevy's GLSL front end accepts and glslang does not, so that a game's files still run.

use std::sync::LazyLock;

use regex::Regex;

use crate::source::{
    edits::Edits,
    tokens::{is_word, tokens},
};

/// Parts of the names of the types that cannot be in a block.
const OPAQUE: &[&str] =
    &["sampler", "texture", "image", "subpassInput", "atomic_uint", "accelerationStructure"];

static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)#\{\w+\}").unwrap());

/// Turns each `#{NAME}` into the macro `NAME`.
pub(super) fn make_plain_macros(text: &str, edits: &mut Edits) {
    if text.contains("#{") {
        for found in SUBSTITUTION.find_iter(text) {
            edits.replace(found.start()..found.start() + 2, " ");
            edits.replace(found.end() - 1..found.end(), " ");
        }
    }
}

/// Puts each `layout(binding = 0) uniform vec4 tint;` of a preprocessed text in a block of its own.
pub(super) fn make_blocks(text: &str, edits: &mut Edits) {
    let code: Vec<_> = tokens(text).filter(|token| token.directive.is_none()).collect();
    for statement in code.split_inclusive(|token| [";", "{", "}"].contains(&token.text)) {
        let Some(at) = statement.iter().position(|token| token.text == "uniform") else { continue };
        let (before, [uniform, declared @ .., end]) = statement.split_at(at) else { continue };
        let words: Vec<_> =
            declared.iter().map(|token| token.text).take_while(|text| is_word(text)).collect();
        if let [.., ty, name] = words[..]
            && end.text == ";"
            && before.iter().any(|token| token.text == "binding")
            && !OPAQUE.iter().any(|part| ty.contains(part))
        {
            edits.append(uniform.range().end, format!(" {name}_block {{"));
            edits.append(end.range().end, " };");
        }
    }
}
