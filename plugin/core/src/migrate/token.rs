//! Splits a file into tokens that keep the spaces and comments around them.

use std::mem;

use super::condition::{Condition, Guards};

/// What a token is.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    /// A punctuation mark, or a word. A whole path such as `"a.wgsl"::b` is one word.
    Code,
    /// A preprocessor directive that has not been converted. An `#import` may span lines.
    Directive,
    /// `#if`, `#ifdef` or `#ifndef`.
    If(Condition),
    /// One of those behind `#else`.
    ElseIf(Condition),
    Else,
    EndIf,
    /// A WESL import statement.
    Import,
    /// Whole declarations or statements that are left as they were written.
    Verbatim,
    /// A token whose text is gone, and whose surroundings stay.
    Removed,
    /// The last token, which holds what follows the code.
    End,
}

/// A piece of the file. Joining `before`, `text` and `after` of every token gives the file again.
#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// The spaces and comments in front of the token.
    pub before: String,
    pub text: String,
    /// A `//` comment that follows on the same line.
    pub after: String,
    /// The line in the original file, from 1.
    pub line: usize,
}

impl Token {
    pub fn new(
        kind: Kind,
        before: impl Into<String>,
        text: impl Into<String>,
        line: usize,
    ) -> Self {
        Self { kind, before: before.into(), text: text.into(), after: String::new(), line }
    }

    pub fn is(&self, code: &str) -> bool {
        self.kind == Kind::Code && self.text == code
    }

    pub fn is_conditional(&self) -> bool {
        matches!(self.kind, Kind::If(_) | Kind::ElseIf(_) | Kind::Else | Kind::EndIf)
    }

    pub fn is_branch_end(&self) -> bool {
        matches!(self.kind, Kind::ElseIf(_) | Kind::Else | Kind::EndIf)
    }

    pub fn is_directive(&self, keyword: &str) -> bool {
        self.kind == Kind::Directive && first_word(&self.text[1..]) == keyword
    }

    /// Whether this is a qualified name, such as `lighting::point_light`.
    pub fn is_path(&self) -> bool {
        self.kind == Kind::Code && self.text.contains("::")
    }

    /// Whether this word has a `#NAME` or a `#{NAME}` in it.
    pub fn has_def_value(&self) -> bool {
        self.kind == Kind::Code && self.text.contains('#') && !self.text.starts_with('"')
    }

    /// Moves some guards past this token.
    pub fn update(&self, guards: &mut Guards) {
        match &self.kind {
            Kind::If(condition) => guards.enter(condition),
            Kind::ElseIf(condition) => guards.next_branch(Some(condition)),
            Kind::Else => guards.next_branch(None),
            Kind::EndIf => guards.leave(),
            _ => {}
        }
    }

    /// Removes the text. Its line stays, with any comment that is on it.
    pub fn blank(&mut self) {
        self.kind = Kind::Removed;
        self.text = "\n".repeat(self.text.matches('\n').count());
        self.after = self.after.trim_start().to_owned();
        if self.after.is_empty() {
            self.before.truncate(self.before.trim_end_matches([' ', '\t']).len());
        }
    }

    /// Removes the text and the comment behind it, and the line too if the token starts it.
    pub fn delete(&mut self) {
        self.kind = Kind::Removed;
        self.text.clear();
        self.after.clear();
        let before = self.before.trim_end_matches([' ', '\t']);
        self.before = before.strip_suffix('\n').unwrap_or(before).to_owned();
    }
}

/// Splits a text whose lines end in `\n`.
pub(super) fn split(source: &str) -> Vec<Token> {
    let code = without_comments(source);
    let (mut tokens, mut at, mut line) = (Vec::<Token>::new(), 0, 1);
    loop {
        let start = code.len() - code[at..].trim_start().len();
        let before = &source[at..start];
        line += before.matches('\n').count();
        let rest = &code[start..];
        let Some(first) = rest.chars().next() else {
            tokens.push(Token::new(Kind::End, before, "", line));
            return tokens;
        };
        let starts_line = tokens.is_empty() || before.contains('\n');
        let (kind, length) = match directive_length(rest).filter(|_| starts_line) {
            Some(length) => (Kind::Directive, length),
            None => (Kind::Code, word_length(rest).max(first.len_utf8())),
        };
        at = start + length;
        let mut token = Token::new(kind, before, &source[start..at], line);
        line += token.text.matches('\n').count();
        if source[at..].trim_start_matches([' ', '\t']).starts_with("//") {
            token.after = first_line(&source[at..]).to_owned();
            at += token.after.len();
        }
        tokens.push(token);
    }
}

/// The text of some tokens.
pub(super) fn join(tokens: &[Token]) -> String {
    tokens.iter().flat_map(|token| [&*token.before, &token.text, &token.after]).collect()
}

/// Takes out the removed tokens, and hands what surrounded each to the token that follows it.
pub(super) fn sweep(tokens: &mut Vec<Token>) {
    let mut carried = String::new();
    tokens.retain_mut(|token| {
        if token.kind == Kind::Removed {
            carried.extend([&*token.before, &token.text, &token.after]);
        } else {
            token.before.insert_str(0, &mem::take(&mut carried));
        }
        token.kind != Kind::Removed
    });
}

/// A directive without its `#` and its comments.
pub(super) fn directive_words(directive: &str) -> String {
    without_comments(directive).trim_start_matches('#').trim().to_owned()
}

/// The name that a text starts with, behind any spaces.
pub(super) fn first_word(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '\t']);
    &text[..text.len() - text.trim_start_matches(is_name_part).len()]
}

pub(super) fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || !(letter.is_ascii() || letter.is_whitespace())
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or(text)
}

/// The text with spaces in the place of its comments, so that offsets and lines stay the same.
pub(super) fn without_comments(source: &str) -> String {
    let (mut code, mut depth) = (String::with_capacity(source.len()), 0usize);
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let (length, is_comment) = if rest.starts_with("/*") {
            depth += 1;
            (2, true)
        } else if depth > 0 && rest.starts_with("*/") {
            depth -= 1;
            (2, true)
        } else if depth > 0 {
            (first.len_utf8(), first != '\n')
        } else if rest.starts_with("//") {
            (first_line(rest).len(), true)
        } else {
            (quoted_length(rest).unwrap_or(first.len_utf8()), false)
        };
        if is_comment {
            code.extend(std::iter::repeat_n(' ', length));
        } else {
            code += &rest[..length];
        }
        rest = &rest[length..];
    }
    code
}

/// The length of the quoted asset path that a text starts with.
fn quoted_length(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('"')?;
    inner.find(['"', '\n']).filter(|&end| inner[end..].starts_with('"')).map(|end| end + 2)
}

/// The length of the directive that a text starts with. Any other `#NAME` is a def's value.
fn directive_length(text: &str) -> Option<usize> {
    let keyword = first_word(text.strip_prefix('#')?);
    let length = match keyword {
        "import" => {
            let mut open = 0usize;
            let mut ends_import = |letter| {
                match letter {
                    '{' => open += 1,
                    '}' => open = open.saturating_sub(1),
                    _ => {}
                }
                letter == '\n' && open == 0
            };
            text.find(&mut ends_import).unwrap_or(text.len())
        }
        "if" | "ifdef" | "ifndef" | "define" | "define_import_path" => first_line(text).len(),
        // naga_oil has none of these, but they are better named as directives than as defs.
        "elif" | "elifdef" | "include" | "pragma" | "undef" | "version" => first_line(text).len(),
        _ if keyword.starts_with("else") || keyword.starts_with("endif") => first_line(text).len(),
        _ => return None,
    };
    Some(text[..length].trim_end().len())
}

/// The length of the word that a text starts with, which may be 0.
pub(super) fn word_length(text: &str) -> usize {
    let (mut rest, mut has_value) = (text, false);
    loop {
        let next = rest.trim_start_matches(is_name_part);
        rest = if let Some(length) = quoted_length(next) {
            &next[length..]
        } else if let Some(behind) = next.strip_prefix("::") {
            behind
        } else if let Some((_, behind)) = split_def_value(next) {
            has_value = true;
            behind
        } else if let Some(behind) = next.strip_prefix('#') {
            behind
        } else if let Some(fraction) = next.strip_prefix('.').filter(|_| has_value) {
            fraction
        } else {
            return text.len() - next.len();
        };
    }
}

/// The name in the `#NAME` or `#{NAME}` that a text starts with, and what follows it.
pub(super) fn split_def_value(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('#')?.trim_start_matches([' ', '\t']);
    let inner = text.strip_prefix('{');
    let rest = inner.unwrap_or(text).trim_start_matches(is_name_part);
    let name = inner.unwrap_or(text).strip_suffix(rest).filter(|name| !name.is_empty())?;
    Some((name, if inner.is_some() { rest.strip_prefix('}')? } else { rest }))
}
