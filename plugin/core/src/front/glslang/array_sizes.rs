//! Finds long arrays in GLSL or HLSL text. glslang makes a variable of each element of some.

use crate::{
    limits,
    source::{
        estimate::{Estimates, skip},
        tokens::{Token, is_word, tokens},
    },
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
    let (mut estimates, mut arrays) = (Estimates::default(), Vec::new());
    for (position, name) in all.iter().enumerate().skip(1) {
        let before = word(position - 1);
        if !is_word(name.text) || !is_word(before) || before == "return" {
            continue;
        }
        let (mut rest, mut length) = (&all[position + 1..], None::<u64>);
        if before == "define" || skip(&mut rest, &["="]) {
            estimates.declare(name.text, rest);
            continue;
        }
        while skip(&mut rest, &["["]) {
            length = Some(length.unwrap_or(1).saturating_mul(estimates.take(&mut rest)));
            skip(&mut rest, &["]"]);
        }
        if let Some(length) = length {
            let has_semantic = skip(&mut rest, &[":"])
                && !skip(&mut rest, &["register"])
                && !skip(&mut rest, &["packoffset"]);
            arrays.push(Array { name: *name, length, has_semantic });
        }
    }
    arrays
}
