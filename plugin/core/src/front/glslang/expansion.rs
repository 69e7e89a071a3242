//! Refuses macros that grow without bound. glslang would run until memory ran out.
//!
//! This expands macros only to count. It ignores `#if`, and of two definitions it takes the longer.

use std::collections::HashMap;

use crate::{
    Code, Diagnostic,
    front::macros,
    limits,
    source::{
        Includes,
        tokens::{Token, tokens},
    },
    unit::Unit,
};

struct Macro<'a> {
    parameters: Option<Vec<&'a str>>,
    body: Vec<Token<'a>>,
}

struct Expander<'a, 'm> {
    macros: &'m HashMap<&'a str, Macro<'a>>,
    /// A macro does not expand inside itself.
    active: Vec<&'a str>,
    depth: usize,
    made: usize,
}

pub(super) fn check(unit: &Unit, includes: &Includes) -> Result<(), Diagnostic> {
    let defs: Vec<_> = macros(unit).collect();
    let mut macros = HashMap::new();
    for (name, value) in &defs {
        macros.insert(*name, Macro { parameters: None, body: tokens(value).collect() });
    }
    let mut uses = Vec::new();
    for file in &includes.files {
        let all: Vec<_> = tokens(&file.text).collect();
        let mut code = Vec::new();
        for line in all.chunk_by(|a, b| a.directive == b.directive) {
            match line {
                [hash, define, name, rest @ ..]
                    if hash.directive.is_some() && define.text == "define" =>
                {
                    let new = definition(name, rest);
                    if macros.get(name.text).is_none_or(|old| old.body.len() < new.body.len()) {
                        macros.insert(name.text, new);
                    }
                }
                _ => code.extend(line),
            }
        }
        uses.push((file, code));
    }

    let mut expander = Expander { macros: &macros, active: Vec::new(), depth: 0, made: 0 };
    for (file, code) in uses {
        expander.expand(&code, &mut Vec::new()).map_err(|token| {
            let message = format!(
                "`{}` expands to more than {} tokens, or through more than {} macros",
                token.text,
                limits::MACRO_TOKENS,
                limits::NESTING
            );
            Diagnostic::error(Code::Limit, &file.path, message)
                .at(file.span_of_offset(token.offset))
                .with_help("use a function or a loop in place of the macro")
        })?;
    }
    Ok(())
}

fn definition<'a>(name: &Token<'a>, rest: &[Token<'a>]) -> Macro<'a> {
    let takes_arguments = rest
        .first()
        .is_some_and(|next| next.text == "(" && next.offset == name.offset + name.text.len());
    match rest.iter().position(|token| token.text == ")").filter(|_| takes_arguments) {
        Some(end) => Macro {
            parameters: Some(
                rest[1..end].iter().map(|token| token.text).filter(|text| *text != ",").collect(),
            ),
            body: rest[end + 1..].to_vec(),
        },
        None => Macro { parameters: None, body: rest.to_vec() },
    }
}

/// The arguments of a call that starts at `(`, and how many tokens it takes up.
fn arguments<'t, 'a>(call: &'t [Token<'a>]) -> (Vec<&'t [Token<'a>]>, usize) {
    let (mut all, mut start, mut depth) = (Vec::new(), 1, 0usize);
    for (at, token) in call.iter().enumerate() {
        depth += usize::from(token.text == "(");
        if depth == 1 && matches!(token.text, "," | ")") {
            all.push(&call[start..at]);
            start = at + 1;
        }
        depth -= usize::from(token.text == ")");
        if depth == 0 {
            return (all, at + 1);
        }
    }
    (all, call.len())
}

impl<'a> Expander<'a, '_> {
    /// The error is the name in `input` at which a limit was passed.
    fn expand(
        &mut self,
        mut input: &[Token<'a>],
        output: &mut Vec<Token<'a>>,
    ) -> Result<(), Token<'a>> {
        while let [token, rest @ ..] = input {
            input = rest;
            let is_call = rest.first().is_some_and(|next| next.text == "(");
            let found =
                self.macros.get(token.text).filter(|found| is_call || found.parameters.is_none());
            let Some(found) = found.filter(|_| !self.active.contains(&token.text)) else {
                output.push(*token);
                continue;
            };
            let (arguments, length) =
                if found.parameters.is_some() { arguments(rest) } else { (Vec::new(), 0) };
            input = &rest[length..];
            self.depth += 1;
            self.call(token.text, found, &arguments, output).ok_or(*token)?;
            self.depth -= 1;
        }
        Ok(())
    }

    fn call(
        &mut self,
        name: &'a str,
        called: &Macro<'a>,
        arguments: &[&[Token<'a>]],
        output: &mut Vec<Token<'a>>,
    ) -> Option<()> {
        (self.depth <= limits::NESTING).then_some(())?;
        let mut values = Vec::new();
        for (parameter, argument) in called.parameters.iter().flatten().zip(arguments) {
            let mut value = Vec::new();
            self.expand(argument, &mut value).ok()?;
            values.push((*parameter, value));
        }
        let mut body = Vec::new();
        for token in &called.body {
            let value = values.iter().find(|(parameter, _)| *parameter == token.text);
            let part = value.map_or(std::slice::from_ref(token), |(_, value)| value);
            self.made += part.len().max(1);
            (self.made <= limits::MACRO_TOKENS).then(|| body.extend(part))?;
        }
        self.active.push(name);
        self.expand(&body, output).ok()?;
        self.active.pop().map(drop)
    }
}
