//! Refuses text that would make a compiler recurse too deep. A stack overflow cannot be caught.

use super::tokens::tokens;
use crate::limits;

pub(crate) const HELP: &str = "split it into several statements or functions";

/// The open brackets, each with the length of the chain of operators around it.
#[derive(Default)]
struct Depth {
    outer: Vec<usize>,
    /// The number of operators in the chain so far, with those of the outer chains.
    chain: usize,
    /// The last token ended a statement, which ends a chain unless `else` follows.
    after_statement: bool,
}

impl Depth {
    fn take(&mut self, token: &str) -> Result<(), String> {
        let ends_chain = std::mem::take(&mut self.after_statement) && token != "else";
        if ends_chain || token == "," {
            self.chain = self.outer.last().copied().unwrap_or(0);
        }
        match token {
            "(" | "[" | "{" => {
                self.chain += 1;
                self.outer.push(self.chain);
            }
            ")" | "]" | "}" => self.chain = self.outer.pop().unwrap_or(0),
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<" | ">" | "=" | "!" | "~" | "?"
            | "." | "do" => self.chain += 1,
            _ => {}
        }
        self.after_statement = matches!(token, ";" | "}");
        if self.outer.len() > limits::NESTING {
            Err(format!("brackets nest more than {} deep", limits::NESTING))
        } else if self.chain > limits::CHAIN {
            Err(format!("more than {} operators or `else` branches in one chain", limits::CHAIN))
        } else {
            Ok(())
        }
    }
}

/// The offset at which a text passes a limit, and which.
pub(crate) fn check(text: &str) -> Result<(), (usize, String)> {
    let (mut code, mut directive, mut current) = (Depth::default(), Depth::default(), None);
    let (mut conditionals, mut last) = (0usize, "");
    for token in tokens(text) {
        match (std::mem::replace(&mut last, token.text), token.text) {
            ("#", "if" | "ifdef" | "ifndef") => conditionals += 1,
            ("#", "endif") => conditionals = conditionals.saturating_sub(1),
            _ => {}
        }
        if conditionals > limits::NESTING {
            return Err((
                token.offset,
                format!("`#if` lines nest more than {} deep", limits::NESTING),
            ));
        }
        if std::mem::replace(&mut current, token.directive) != token.directive {
            directive = Depth::default();
        }
        let depth = if current.is_some() { &mut directive } else { &mut code };
        depth.take(token.text).map_err(|message| (token.offset, message))?;
    }
    Ok(())
}
