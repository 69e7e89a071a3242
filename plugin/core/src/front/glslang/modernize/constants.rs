//! Turns a constant whose value glslang cannot work out into a variable.
//!
//! GLSL lets any built-in function give a constant its value, as in `const mat3 BACK = inverse(TO)`.

use std::collections::HashMap;

use crate::source::{
    edits::Edits,
    tokens::{Token, is_word},
};

/// The built-in functions that glslang does not work out while it compiles.
const UNFOLDED: &str = "determinant inverse transpose matrixCompMult sinh cosh tanh asinh acosh atanh \
    packHalf2x16 packSnorm2x16 packUnorm2x16 unpackHalf2x16 unpackSnorm2x16 unpackUnorm2x16";

/// What GLSL ES needs before a global variable can start with such a value.
pub(super) const EXTENSION: &str =
    "#extension GL_EXT_shader_non_constant_global_initializers : enable\n";

/// Takes `const` off each such declaration, and off those that use it. Tells whether there were any.
pub(super) fn make_variables(code: &[Token<'_>], edits: &mut Edits) -> bool {
    // Each open block tells, for each constant that it declares, whether that is now a variable.
    let (mut blocks, mut has_any) = (vec![HashMap::new()], false);
    for statement in code.split_inclusive(|token| [";", "{", "}"].contains(&token.text)) {
        match statement.last().map(|last| last.text) {
            Some("{") => blocks.push(HashMap::new()),
            Some("}") if blocks.len() > 1 => blocks.truncate(blocks.len() - 1),
            _ => {}
        }
        let [first, .., last] = statement else { continue };
        let Some(value) = statement.iter().position(|token| token.text == "=") else { continue };
        if first.text != "const" || last.text != ";" {
            continue;
        }
        let is_unfolded = |three: &[Token<'_>]| match [0, 1, 2].map(|index| three[index].text) {
            [".", ..] => false,
            [_, function, "("] => UNFOLDED.split_whitespace().any(|name| name == function),
            [_, name, _] => blocks.iter().rev().find_map(|block| block.get(name)) == Some(&true),
        };
        let is_variable = statement[value..].windows(3).any(is_unfolded);
        if is_variable {
            edits.replace(first.range(), "");
            has_any = true;
        }
        if let Some(block) = blocks.last_mut() {
            block.extend(declared_names(statement).into_iter().map(|name| (name, is_variable)));
        }
    }
    has_any
}

/// The word in front of each `=`, and of any array lengths before that.
fn declared_names<'a>(statement: &[Token<'a>]) -> Vec<&'a str> {
    let (mut names, mut last_word, mut depth) = (Vec::new(), "", 0);
    for token in statement {
        depth += i32::from(["(", "["].contains(&token.text));
        depth -= i32::from([")", "]"].contains(&token.text));
        match token.text {
            "=" if depth == 0 => names.push(last_word),
            word if depth == 0 && is_word(word) => last_word = word,
            _ => {}
        }
    }
    names
}
