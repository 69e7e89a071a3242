//! The tokens of preprocessed HLSL, and a position among them.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{Step, Stop};
use crate::source::tokens::is_word;

/// A directive, a string, a number, a word or an operator.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        \#.* | "(?:[^"\\\n]|\\.)*"
        | 0[xXbB][0-9A-Za-z]+
        | (?:[0-9]+\.?[0-9]*|\.[0-9]+) (?:\#INF)? (?:[eE][+-]?[0-9]+)? [fFhHlLuU]*
        | [A-Za-z_][0-9A-Za-z_]*
        | <<=? | >>=? | \+\+ | -- | && | \|\| | :: | [-+*/%&|^<>=!]= | [^\x00-\x20]"#;
    Regex::new(pattern).unwrap()
});

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// It is empty at the end of the text.
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

pub(super) struct Cursor<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The index of the next token.
    pub position: usize,
    length: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let tokens = TOKEN
            .find_iter(text)
            .filter(|found| !found.as_str().starts_with('#'))
            .map(|found| Token { text: found.as_str(), start: found.start() });
        Self { tokens: tokens.collect(), position: 0, length: text.len() }
    }

    /// The token that stands `distance` places after the next one.
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        let end = Token { text: "", start: self.length };
        self.tokens.get(self.position + distance).copied().unwrap_or(end)
    }

    /// The token that was taken last.
    pub fn last(&self) -> Token<'a> {
        let start = Token { text: "", start: 0 };
        self.position.checked_sub(1).map_or(start, |index| self.tokens[index])
    }

    pub fn peek(&self) -> &'a str {
        self.ahead(0).text
    }

    /// The offset of the next token.
    pub fn offset(&self) -> usize {
        self.ahead(0).start
    }

    /// The range from an offset to the end of the last token that was taken.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.last().range().end.max(start)
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.ahead(0);
        self.position = self.tokens.len().min(self.position + 1);
        token
    }

    pub fn take_if(&mut self, text: &str) -> Option<Token<'a>> {
        (self.peek() == text).then(|| self.take())
    }

    pub fn expect(&mut self, text: &str) -> Step<Token<'a>> {
        self.take_if(text).ok_or(Stop::Syntax(self.offset()))
    }

    pub fn word(&mut self) -> Step<Token<'a>> {
        if is_word(self.peek()) { Ok(self.take()) } else { Err(Stop::Syntax(self.offset())) }
    }

    /// Takes the `>` that ends a template's arguments, which may be the first half of a `>>`.
    /// Gives the offset behind it.
    pub fn close_angle(&mut self) -> Step<usize> {
        let start = self.offset();
        if self.peek() == ">>" {
            self.tokens[self.position] = Token { text: ">", start: start + 1 };
        } else {
            self.expect(">")?;
        }
        Ok(start + 1)
    }

    /// Passes over a bracket with all that it holds, if `open` is next.
    pub fn skip_group(&mut self, open: &str, close: &str) -> Step<bool> {
        if self.take_if(open).is_none() {
            return Ok(false);
        }
        let mut depth = 1;
        while depth > 0 {
            match self.take().text {
                "" => return Err(Stop::Syntax(self.offset())),
                text => depth += i32::from(text == open) - i32::from(text == close),
            }
        }
        Ok(true)
    }

    /// Passes over attributes such as `[unroll]`.
    pub fn skip_attributes(&mut self) -> Step {
        while self.skip_group("[", "]")? {}
        Ok(())
    }
}
