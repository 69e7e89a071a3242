//! Starts local variables and `out` parameters at zero, as WebGL does. Shaders for the web rely on it.
//!
//! wgpu clears a function's variables once, when it is entered. That leaves out a variable in a loop,
//! and an `out` parameter, which still holds what the last call left in it. Each of those is given
//! the value of a twin that nothing ever writes, which works for arrays and structs too.

use crate::source::{
    edits::Edits,
    tokens::{Token, is_word},
};

const PRECISIONS: &[&str] = &["lowp", "mediump", "highp"];

/// Words that start a statement, are followed by another word, and are no variable's type.
const NOT_TYPES: &[&str] = &["return", "else", "do", "case", "const", "struct", "precision"];

/// The index of the bracket that closes the one at `open`, or of the end.
fn closing(code: &[Token<'_>], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token<'_>| {
        depth += i32::from(["(", "[", "{"].contains(&token.text));
        depth -= i32::from([")", "]", "}"].contains(&token.text));
        depth <= 0
    };
    code[open..].iter().position(closes).map_or(code.len(), |distance| open + distance)
}

fn text_at<'a>(code: &[Token<'a>], index: usize) -> &'a str {
    code.get(index).map_or("", |token| token.text)
}

/// The index of the first token from `index` on that is not in square brackets.
fn behind_lengths(code: &[Token<'_>], mut index: usize) -> usize {
    while text_at(code, index) == "[" {
        index = closing(code, index) + 1;
    }
    index.min(code.len())
}

/// Writes tokens out again, with a space wherever there was a gap between two.
fn spell(code: &[Token<'_>]) -> String {
    let mut text = String::new();
    for (index, token) in code.iter().enumerate() {
        if index > 0 && code[index - 1].range().end < token.offset {
            text.push(' ');
        }
        text += token.text;
    }
    text
}

/// Adds the edits for each function in the code.
pub(super) fn zero_variables(code: &[Token<'_>], edits: &mut Edits) {
    let mut index = 0;
    while index < code.len() {
        if ["(", "{"].contains(&code[index].text) {
            let (open, close) = (index, closing(code, index));
            index = close;
            if code[open].text == "(" && text_at(code, close + 1) == "{" {
                index = closing(code, close + 1);
                zero_parameters(&code[open + 1..close], code[close + 1].range().end, edits);
                zero_locals(&code[close + 1..index], edits);
            }
        }
        index += 1;
    }
}

fn twin(name: Token<'_>) -> String {
    format!("kiln_zero_{}", name.offset)
}

/// `body` is the offset behind the function's opening brace.
fn zero_parameters(list: &[Token<'_>], body: usize, edits: &mut Edits) {
    for parameter in list.split(|token| token.text == ",") {
        let Some(out) = parameter.iter().position(|token| token.text == "out") else { continue };
        let declaration = &parameter[out + 1..];
        let ty = usize::from(PRECISIONS.contains(&text_at(declaration, 0)));
        let name_index = behind_lengths(declaration, ty + 1);
        if let (ty, [name, lengths @ ..]) = declaration.split_at(name_index) {
            let (ty, twin, lengths) = (spell(ty), twin(*name), spell(lengths));
            edits.append(body, format!(" {ty} {twin}{lengths}; {} = {twin};", name.text));
        }
    }
}

/// Only what follows the function's first loop can be declared twice in one call.
fn zero_locals(body: &[Token<'_>], edits: &mut Edits) {
    let first_loop = body.iter().position(|token| ["for", "while", "do"].contains(&token.text));
    let mut index = first_loop.unwrap_or(body.len());
    while index + 1 < body.len() {
        let starts_statement = ["{", "}", ";", ":"].contains(&body[index].text)
            || body[index].text == "(" && text_at(body, index.wrapping_sub(1)) == "for";
        if body[index].text == "struct"
            && let Some(open) = (index..index + 3).find(|open| text_at(body, *open) == "{")
        {
            index = closing(body, open);
            zero_declarators(body.get(index + 1..).unwrap_or_default(), edits);
        } else if starts_statement {
            let ty = index + 1 + usize::from(PRECISIONS.contains(&body[index + 1].text));
            if is_word(text_at(body, ty)) && !NOT_TYPES.contains(&body[ty].text) {
                zero_declarators(&body[behind_lengths(body, ty + 1)..], edits);
            }
        }
        index += 1;
    }
}

/// `code` starts behind what may be a type.
fn zero_declarators(code: &[Token<'_>], edits: &mut Edits) {
    let mut index = 0;
    while is_word(text_at(code, index)) {
        let (name, mut end) = (code[index], behind_lengths(code, index + 1));
        if [",", ";"].contains(&text_at(code, end)) {
            let (twin, lengths) = (twin(name), spell(&code[index + 1..end]));
            edits.prepend(name.offset, format!("{twin}{lengths}, "));
            edits.append(code[end - 1].range().end, format!(" = {twin}"));
        }
        while ![",", ";", ""].contains(&text_at(code, end)) {
            end = closing(code, end) + 1;
        }
        if text_at(code, end) != "," {
            return;
        }
        index = end + 1;
    }
}
