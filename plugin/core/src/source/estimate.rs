//! Estimates the value of an integer expression, such as an array's length, from its tokens.

use std::collections::HashMap;

use super::tokens::Token;
use crate::limits;

/// The estimates for the constants that have been declared so far.
#[derive(Default)]
pub(crate) struct Estimates<'a>(HashMap<&'a str, u64>);

impl<'a> Estimates<'a> {
    /// Notes a constant, whose value is the expression that `tokens` start with.
    pub fn declare(&mut self, name: &'a str, mut tokens: &[Token<'_>]) {
        self.0.insert(name, self.take(&mut tokens));
    }

    /// Takes an expression off the front of some tokens, as far as it is made of `+`, `*`, `<<` and
    /// parentheses. An operand that is neither a number nor a known constant counts as 1.
    pub fn take(&self, tokens: &mut &[Token<'_>]) -> u64 {
        self.shift(tokens, 0)
    }

    fn shift(&self, tokens: &mut &[Token<'_>], depth: usize) -> u64 {
        let mut value = self.sum(tokens, depth);
        while skip(tokens, &["<", "<"]) {
            value = value.saturating_mul(1 << self.sum(tokens, depth).min(63));
        }
        value
    }

    fn sum(&self, tokens: &mut &[Token<'_>], depth: usize) -> u64 {
        let mut value = self.product(tokens, depth);
        while skip(tokens, &["+"]) {
            value = value.saturating_add(self.product(tokens, depth));
        }
        value
    }

    fn product(&self, tokens: &mut &[Token<'_>], depth: usize) -> u64 {
        let mut value = self.operand(tokens, depth);
        while skip(tokens, &["*"]) {
            value = value.saturating_mul(self.operand(tokens, depth));
        }
        value
    }

    fn operand(&self, tokens: &mut &[Token<'_>], depth: usize) -> u64 {
        match tokens.split_off_first().map_or("", |token| token.text) {
            "(" if depth < limits::NESTING => {
                let value = self.shift(tokens, depth + 1);
                skip(tokens, &[")"]);
                value
            }
            word => {
                let digits = word.trim_end_matches(['u', 'U', 'i']);
                let number = match digits.strip_prefix("0x") {
                    Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
                    None => digits.parse(),
                };
                number.ok().or_else(|| self.0.get(word).copied()).unwrap_or(1)
            }
        }
    }
}

/// Takes some marks off the front of the tokens, if they are there.
pub(crate) fn skip(tokens: &mut &[Token<'_>], marks: &[&str]) -> bool {
    let is_there = tokens.iter().take(marks.len()).map(|token| &token.text).eq(marks);
    if is_there {
        *tokens = &tokens[marks.len()..];
    }
    is_there
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tokens::tokens;

    #[test]
    fn operators_bind_as_in_c_and_the_rest_is_left() {
        let all: Vec<_> = tokens("0x10u; 1 << 1 + 2 * (N + unknown) ] x").collect();
        let mut estimates = Estimates::default();
        estimates.declare("N", &all);
        let mut rest = &all[2..];
        assert_eq!((estimates.take(&mut rest), rest[0].text), (1 << 35, "]"));
    }
}
