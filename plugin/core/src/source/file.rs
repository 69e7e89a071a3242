//! One text file, and places in it.

use std::sync::Arc;

use super::{decoder, depth};
use crate::{Code, Diagnostic, Span};

/// The longest line that a diagnostic quotes, in characters.
const EXCERPT_LENGTH: usize = 400;

/// A decoded file, with `\n` line ends.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct SourceFile {
    pub path: String,
    pub text: Arc<str>,
}

impl SourceFile {
    pub fn new(path: &str, text: impl Into<Arc<str>>) -> Self {
        Self { path: path.to_owned(), text: text.into() }
    }

    /// Decodes a file as it was saved.
    pub fn decode(path: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let text = decoder::decode(bytes);
        if text.contains('\0') {
            let message =
                "the file holds zero bytes: it is binary, or UTF-16 with no byte order mark";
            return Err(
                Diagnostic::error(Code::Unreadable, path, message).with_help("save it as UTF-8")
            );
        }
        let file = Self::new(path, text.replace("\r\n", "\n").replace('\r', "\n"));
        match depth::check(&file.text) {
            Ok(()) => Ok(file),
            Err((offset, message)) => Err(Diagnostic::error(Code::Limit, path, message)
                .at(file.span_of_offset(offset))
                .with_help(depth::HELP)),
        }
    }

    /// The text of a line, counted from 1.
    pub fn line(&self, line: usize) -> Option<&str> {
        self.text.lines().nth(line.checked_sub(1)?)
    }

    /// A line and column, both from 1. A line past the end means the end of the file.
    pub fn span_at(&self, line: usize, column: usize) -> Option<Span> {
        let (line, column, text) = match self.line(line) {
            Some(text) => (line, column, text),
            None if line == 0 => return None,
            None => {
                let (index, text) = self.text.lines().enumerate().last()?;
                (index + 1, usize::MAX, text)
            }
        };
        Some(span_in(text, line, column))
    }

    /// The place of a byte offset.
    pub fn span_of_offset(&self, offset: usize) -> Option<Span> {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        let column = before[line_start..].chars().count() + 1;
        let line = before.matches('\n').count() + 1;
        match self.text[line_start..].lines().next() {
            Some(text) => Some(span_in(text, line, column)),
            None => self.span_at(line, column),
        }
    }

    /// The place in a line that matches a byte offset in `seen`, a preprocessor's copy of that line.
    ///
    /// Preprocessors change spacing and replace words, so the two are matched from whichever end
    /// still agrees. Between two replacements, the answer is the first of them.
    pub fn span_like(&self, line: usize, seen: &str, offset: usize) -> Option<Span> {
        let Some(written) = self.line(line) else {
            return self.span_at(line, 1);
        };
        let code = written.split("//").next().unwrap_or(written);
        let seen = seen.split("//").next().unwrap_or(seen);
        let marks: Vec<(usize, char)> =
            (1..).zip(code.chars()).filter(|(_, c)| !c.is_whitespace()).collect();
        let (before, after) = seen.split_at(seen.floor_char_boundary(offset));
        let [before, after] = [before, after]
            .map(|part| part.chars().filter(|c| !c.is_whitespace()).collect::<Vec<_>>());

        let agrees = |(mark, seen): &(&(usize, char), &char)| mark.1 == **seen;
        let from_left = marks.iter().zip(&before).take_while(agrees).count();
        let from_right = marks.iter().rev().zip(after.iter().rev()).take_while(agrees).count();
        let index = if from_left < before.len() && from_right == after.len() {
            marks.len() - from_right
        } else {
            from_left
        };
        self.span_at(line, marks.get(index).map_or(usize::MAX, |mark| mark.0))
    }
}

fn span_in(text: &str, line: usize, column: usize) -> Span {
    Span {
        line: line as u32,
        column: column.clamp(1, text.chars().count() + 1) as u32,
        excerpt: text.chars().take(EXCERPT_LENGTH).collect::<String>().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_survives_preprocessing() {
        let file = SourceFile::new("a", "x=HALF(y)+oops;");
        let column =
            |seen: &str, word| file.span_like(1, seen, seen.find(word).unwrap()).unwrap().column;
        assert_eq!(column("x = HALF(y) + oops;", "oops"), 11);
        assert_eq!(column("x = ((y) * 0.5) + oops;", "oops"), 11);
        assert_eq!(column("x = ((y) * 0.5) + oops;", "0.5"), 3);
    }

    #[test]
    fn deep_nesting_is_refused() {
        let error = SourceFile::decode("a", "(".repeat(20_000).as_bytes()).unwrap_err();
        assert_eq!((error.code, error.span.unwrap().column), (Code::Limit, 257));
    }
}
