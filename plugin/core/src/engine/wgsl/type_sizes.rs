//! Finds the WGSL types that are too large for naga, from the tokens alone.
//!
//! naga walks a struct along every route through its members, so `struct B { x: A, y: A }` doubles
//! its time with each such line. This ignores `#ifdef`, and of two declarations with one name it
//! takes the larger.

use hashbrown::HashMap;

use super::{Imports, constant_sizes::dependency_order};
use crate::{
    Code, Diagnostic, limits,
    source::{
        SourceFile,
        estimate::Estimates,
        tokens::{Token, tokens},
    },
};

#[derive(Clone, Copy, Default)]
struct TypeSize {
    /// Its members, with those of the structs in it. An array counts its element once.
    members: usize,
    depth: usize,
}

/// Refuses a struct that has too many members, or that nests too deep.
pub(super) fn check(imports: &Imports) -> Result<(), Diagnostic> {
    let mut sizes = HashMap::<&str, TypeSize>::new();
    for file in imports.turns_of_own_files().flatten() {
        let all: Vec<Token<'_>> = tokens(&file.text).collect();
        let types = declared_types(&all);
        for position in dependency_order(&types) {
            let (name, declaration) = types[position];
            let mut size = sizes.get(name).copied().unwrap_or_default();
            let mut members = 0usize;
            for pair in declaration.windows(2).skip(2) {
                if pair[1].text == ":" {
                    members = members.saturating_add(1);
                } else if let Some(part) = sizes.get(pair[0].text).filter(|_| pair[0].text != name)
                {
                    members = members.saturating_add(part.members);
                    size.depth = size.depth.max(part.depth + 1);
                }
            }
            size.members = size.members.max(members);
            if size.members > limits::TYPE_SIZE || size.depth > limits::NESTING {
                let message = format!(
                    "`{name}` nests over {} deep, or has over {} members with those of the structs in it",
                    limits::NESTING,
                    limits::TYPE_SIZE
                );
                return Err(Diagnostic::error(Code::Limit, &file.path, message)
                    .at(file.span_of_offset(declaration[1].offset))
                    .with_help("use arrays for members that repeat"));
            }
            sizes.insert(name, size);
        }
    }
    Ok(())
}

/// The name and the tokens of each struct and alias.
fn declared_types<'a, 't>(all: &'t [Token<'a>]) -> Vec<(&'a str, &'t [Token<'a>])> {
    let statements = all.split_inclusive(|token| matches!(token.text, ";" | "}"));
    let declared = |statement: &'t [Token<'a>]| {
        let start = statement.iter().position(|token| matches!(token.text, "struct" | "alias"))?;
        Some((statement.get(start + 1)?.text, &statement[start..]))
    };
    statements.filter_map(declared).collect()
}

/// Makes a `limit` error of naga's complaint about a type's bytes, which comes with no place.
pub(super) fn explain(error: Diagnostic, imports: &Imports) -> Diagnostic {
    if !error.message.contains("Size exceeds limit") {
        return error;
    }
    let message = format!("a type is larger than {} GiB", limits::TYPE_BYTES >> 30);
    let refusal = match longest_array(imports) {
        Some((file, offset)) => {
            Diagnostic::error(Code::Limit, &file.path, message).at(file.span_of_offset(offset))
        }
        None => Diagnostic { code: Code::Limit, message, ..error },
    };
    refusal.with_help("for a long array, use a storage buffer and leave the length out")
}

/// The file and the offset of the largest length in an `array<T, N>`.
fn longest_array(imports: &Imports) -> Option<(&SourceFile, usize)> {
    let (mut estimates, mut lengths) = (Estimates::default(), Vec::new());
    for file in imports.turns_of_own_files().take(1).flatten() {
        let all: Vec<Token<'_>> = tokens(&file.text).collect();
        for statement in all.split(|token| matches!(token.text, ";" | "{" | "}")) {
            if let [keyword, name, ..] = statement
                && keyword.text == "const"
                && let Some(equals) = statement.iter().position(|token| token.text == "=")
            {
                estimates.declare(name.text, &statement[equals + 1..]);
            }
        }
        for (position, _) in all.iter().enumerate().filter(|(_, token)| token.text == ",") {
            let mut rest = &all[position + 1..];
            let length = estimates.take(&mut rest);
            if rest.first().is_some_and(|token| token.text == ">") {
                lengths.push((length, file, all[position + 1].offset));
            }
        }
    }
    lengths.into_iter().max_by_key(|(length, ..)| *length).map(|(_, file, offset)| (file, offset))
}
