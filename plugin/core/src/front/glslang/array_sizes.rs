//! Finds long arrays in GLSL or HLSL text. glslang makes a variable of each element of some.

use std::collections::HashMap;

use crate::{
    limits,
    source::tokens::{Token, is_word, tokens},
};

/// A name with brackets after it.
pub(super) struct Array<'a> {
    pub name: Token<'a>,
    /// The product of the numbers in its brackets, as far as they can be told.
    pub length: u64,
    has_semantic: bool,
}

/// The offset of an HLSL input or output that is too long, and what to say.
pub(super) fn check_varyings(text: &str) -> Result<(), (usize, String)> {
    let most = limits::LOCATIONS;
    match arrays(text).into_iter().find(|array| array.has_semantic && array.length > most as u64) {
        Some(Array { name, .. }) => {
            Err((name.offset, format!("`{}` fills over {most} locations", name.text)))
        }
        None => Ok(()),
    }
}

/// The arrays that a text declares.
pub(super) fn arrays(text: &str) -> Vec<Array<'_>> {
    let all: Vec<Token<'_>> = tokens(text).collect();
    let word = |position: usize| all.get(position).map_or("", |token| token.text);
    let (mut constants, mut arrays) = (HashMap::new(), Vec::new());
    for (position, name) in all.iter().enumerate().skip(1) {
        let before = word(position - 1);
        if !is_word(name.text) || !is_word(before) || before == "return" {
            continue;
        }
        if before == "define" {
            constants.insert(name.text, product(&all[position + 1..], &constants).0);
        } else if word(position + 1) == "=" {
            constants.insert(name.text, product(&all[position + 2..], &constants).0);
        }
        let (mut next, mut length) = (position + 1, 1u64);
        while word(next) == "[" {
            let (factor, count) = product(&all[next + 1..], &constants);
            length = length.saturating_mul(factor);
            next += count + 2;
        }
        if next > position + 1 {
            let has_semantic = word(next - 1) == "]"
                && word(next) == ":"
                && !matches!(word(next + 1), "register" | "packoffset");
            arrays.push(Array { name: *name, length, has_semantic });
        }
    }
    arrays
}

/// The product that some tokens start with, and how many tokens it takes up. A factor that is
/// neither a number nor a known constant counts as 1.
fn product(tokens: &[Token<'_>], constants: &HashMap<&str, u64>) -> (u64, usize) {
    let (mut product, mut count) = (1u64, 0);
    for pair in tokens.chunks(2) {
        let number = pair[0].text.trim_end_matches(['u', 'U']).parse().ok();
        let factor = number.or_else(|| constants.get(pair[0].text).copied());
        product = product.saturating_mul(factor.unwrap_or(1));
        count += 2;
        if pair.get(1).is_none_or(|operator| operator.text != "*") {
            break;
        }
    }
    (product, usize::saturating_sub(count, 1))
}
