//! A rough lexer for all the C-like languages: enough to count brackets and find declarations.

/// A word, a number, a string or a mark.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// The offset of the `#` that starts the preprocessor line that this is in.
    pub directive: Option<usize>,
}

impl Token<'_> {
    /// The bytes of the text that it covers.
    #[cfg(has_glslang)]
    pub fn range(self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.text.len()
    }
}

pub(crate) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// The tokens of a text, without its comments.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let (mut next, mut directive, mut at_line_start) = (0, None, true);
    std::iter::from_fn(move || {
        loop {
            let (offset, rest) = (next, &text[next..]);
            let (length, is_token) = match rest.as_bytes() {
                [] => return None,
                [b'\n', ..] => {
                    (directive, at_line_start) = (None, true);
                    (1, false)
                }
                [b'\\', b'\n', ..] => (2, false),
                [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), false),
                [b'/', b'*', ..] => (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false),
                [byte, ..] if byte.is_ascii_whitespace() => (1, false),
                [b'"', ..] => match rest[1..].find(['"', '\n']) {
                    Some(end) if rest[1 + end..].starts_with('"') => (end + 2, true),
                    _ => (1, true),
                },
                [b':', b':', ..] => (2, true),
                bytes @ [first, ..] => {
                    let in_token =
                        |byte: &&u8| in_word(byte) || first.is_ascii_digit() && **byte == b'.';
                    (bytes.iter().take_while(in_token).count().max(1), true)
                }
            };
            next += length;
            if is_token {
                if std::mem::take(&mut at_line_start) && rest.starts_with('#') {
                    directive = Some(offset);
                }
                return Some(Token { text: &rest[..length], offset, directive });
            }
        }
    })
}

/// The tokens outside preprocessor lines.
pub(crate) fn code(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|token| token.directive.is_none()).map(|token| token.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_directives_are_not_code() {
        let text = "a /* ( */ \"// b\" // c\n  # define X \\\n 1\né::x 1.5";
        assert_eq!(code(text).collect::<Vec<_>>(), ["a", "\"// b\"", "é", "::", "x", "1.5"]);
    }
}
