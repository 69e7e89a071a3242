//! Puts the imports first and WGSL's directives second, which is the order that WESL requires.
//!
//! WESL has no block for either, so each gets an `@if` of its own.

use std::mem;

use super::{
    condition::Guards,
    report::Report,
    token::{self, Kind, Token},
};

const ENABLE_BINDING_ARRAYS: &str = "enable wgpu_binding_array;";

/// Takes the imports and directives out of the tokens, and returns them as the start of the file.
pub(super) fn take(
    tokens: &mut Vec<Token>,
    added_imports: Vec<String>,
    report: &mut Report,
) -> String {
    let enable = binding_array_directive(tokens);
    join_directives(tokens);
    let length = header_length(tokens);
    let starts_with_directive = tokens[0].kind == Kind::Verbatim && tokens[0].before.is_empty();
    let last_import = tokens.iter().rposition(|token| token.kind == Kind::Import);
    let last_import = if added_imports.is_empty() { last_import } else { Some(tokens.len()) };

    let (mut guards, mut imports, mut directives) = (Guards::default(), Vec::new(), Vec::new());
    for (at, token) in tokens.iter_mut().enumerate() {
        token.update(&mut guards);
        let (moved, must_move) = match token.kind {
            Kind::Import => (&mut imports, at >= length),
            Kind::Verbatim => (&mut directives, at >= length || Some(at) < last_import),
            _ if at < length => {
                if let Kind::If(condition) | Kind::ElseIf(condition) = &token.kind {
                    report.comparison(token.line, condition);
                }
                token.blank();
                continue;
            }
            _ => continue,
        };
        token.text.insert_str(0, &guards.attribute());
        if must_move {
            moved.push(format!("{}{}", token.text, token.after));
            token.delete();
        }
    }
    // A first line that has moved has no line end in front of it to take along.
    if tokens[0].kind == Kind::Removed
        && starts_with_directive
        && let Some(second) = tokens.get_mut(1)
    {
        second.before = second.before.strip_prefix('\n').unwrap_or(&second.before).to_owned();
    }
    let mut header = token::join(&tokens.drain(..length).collect::<Vec<_>>());
    token::sweep(tokens);

    let added = if directives.is_empty() {
        added_imports
    } else {
        imports.extend(added_imports);
        Vec::new()
    };
    let moved = [imports, directives].concat().join("\n");
    if !moved.is_empty() {
        if length == 0 {
            tokens[0].before.insert(0, '\n');
        } else if !header.is_empty() {
            header.push('\n');
        }
        header += &moved;
        if !tokens[0].before.starts_with('\n') {
            tokens[0].before.insert(0, '\n');
        }
    }
    // What is new takes a blank line or shares one, so that the lines below keep their numbers.
    let added = added.into_iter().chain(enable).collect::<Vec<_>>().join(" ");
    if !added.is_empty() {
        let before = mem::take(&mut tokens[0].before);
        tokens[0].before = match before.strip_prefix("\n\n") {
            Some(rest) => format!("\n{added}\n{rest}"),
            None => format!("{before}{added} "),
        };
    }
    header
}

/// Makes one token of each `enable`, `requires` and `diagnostic` directive.
fn join_directives(tokens: &mut Vec<Token>) {
    let mut rest = mem::take(tokens).into_iter().peekable();
    while let Some(mut token) = rest.next() {
        let is_attribute = tokens.last().is_some_and(|last| last.is("@"));
        if ["enable", "requires", "diagnostic"].iter().any(|word| token.is(word)) && !is_attribute {
            token.kind = Kind::Verbatim;
            while !token.text.ends_with(';')
                && let Some(next) = rest.next_if(|next| next.kind == Kind::Code)
            {
                token.text.extend([
                    mem::replace(&mut token.after, next.after),
                    next.before,
                    next.text,
                ]);
            }
        }
        tokens.push(token);
    }
}

/// How many tokens come before the first declaration, or before the conditional that holds it.
fn header_length(tokens: &[Token]) -> usize {
    let (mut guards, mut length) = (Guards::default(), 0);
    for (at, token) in tokens.iter().enumerate() {
        if !(token.is_conditional() || matches!(token.kind, Kind::Import | Kind::Verbatim)) {
            break;
        }
        token.update(&mut guards);
        if guards.depth() == 0 {
            length = at + 1;
        }
    }
    length
}

/// The directive that naga 30 wants for `binding_array`. A GPU without the feature refuses it, so
/// it has the conditions of the declarations that need it.
fn binding_array_directive(tokens: &[Token]) -> Option<String> {
    let (mut guards, mut conditions) = (Guards::default(), Vec::new());
    for token in tokens {
        token.update(&mut guards);
        if token.is("wgpu_binding_array") {
            return None;
        }
        if token.is("binding_array") && !conditions.contains(&guards.expression()) {
            conditions.push(guards.expression());
        }
    }
    let condition = match &conditions[..] {
        [] => return None,
        _ if conditions.contains(&String::new()) => return Some(ENABLE_BINDING_ARRAYS.to_owned()),
        [only] => only.clone(),
        _ => format!("({})", conditions.join(") || (")),
    };
    Some(format!("@if({condition}) {ENABLE_BINDING_ARRAYS}"))
}
