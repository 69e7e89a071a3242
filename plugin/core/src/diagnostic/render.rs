//! Prints a diagnostic as text.

use std::{fmt, ops::Range};

use codespan_reporting::{diagnostic as report, files, term};

use super::{Diagnostic, Severity, Span};

/// A "file" of one line that knows its number in the real file.
struct Excerpt<'a> {
    file: &'a str,
    span: &'a Span,
}

impl<'a> files::Files<'a> for Excerpt<'_> {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(self.file)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.span.excerpt)
    }

    fn line_index(&self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_number(&self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(self.span.line.max(1) as usize)
    }

    fn column_number(&self, (): (), _: usize, _: usize) -> Result<usize, files::Error> {
        Ok(self.span.column as usize)
    }

    fn line_range(&self, (): (), _: usize) -> Result<Range<usize>, files::Error> {
        Ok(0..self.span.excerpt.len())
    }
}

/// The bytes of the word, or else the one character, that a span points at.
fn underline(span: &Span) -> Range<usize> {
    let line = &*span.excerpt;
    let rest = span.rest();
    let start = line.len() - rest.len();
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_');
    start..start + word.unwrap_or(rest.len()).max(rest.chars().next().map_or(0, char::len_utf8))
}

/// The text without the control characters that a terminal would obey.
fn printable(text: &str, allowed: &[char]) -> String {
    text.replace(|c: char| c.is_control() && !allowed.contains(&c), "\u{fffd}")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (severity, word) = match self.severity {
            Severity::Error => (report::Severity::Error, "error"),
            Severity::Warning => (report::Severity::Warning, "warning"),
        };
        let (file, message) = (&printable(&self.file, &[]), printable(&self.message, &['\n']));
        let help = self.help.as_ref().map(|help| format!("help: {}", printable(help, &['\n'])));
        let Some(span) = &self.span else {
            write!(f, "{word}[{}]: {message}\n  --> {file}", self.code)?;
            return help.map_or(Ok(()), |help| write!(f, "\n  = {help}"));
        };
        let span = &Span { excerpt: printable(&span.excerpt, &['\t']).into(), ..span.clone() };
        let diagnostic = report::Diagnostic::new(severity)
            .with_code(self.code)
            .with_message(message)
            .with_label(report::Label::primary((), underline(span)))
            .with_notes_iter(help);
        let config = term::Config { chars: term::Chars::ascii(), ..Default::default() };
        let text = term::emit_into_string(&config, &Excerpt { file, span }, &diagnostic);
        f.write_str(text.map_err(|_| fmt::Error)?.trim_end())
    }
}

#[cfg(test)]
mod tests {
    use crate::{Code, Diagnostic, source::SourceFile};

    #[test]
    fn a_diagnostic_shows_its_place_and_help() {
        let file = SourceFile::new("a.frag", "\nfloat é = glow;\n");
        let error = Diagnostic::error(Code::Source, "a.frag", "unknown name")
            .at(file.span_at(2, 11))
            .with_help("declare it");
        let expected = "\
error[source]: unknown name
  --> a.frag:2:11
  |
2 | float é = glow;
  |           ^^^^
  |
  = help: declare it";
        assert_eq!(error.to_string(), expected);
    }

    #[test]
    fn any_place_can_be_shown() {
        for (line, column) in [(0, 0), (1, 2), (u32::MAX, u32::MAX)] {
            let span = super::Span { line, column, excerpt: "é".into() };
            let text = Diagnostic::error(Code::Source, "a", "wrong").at(Some(span)).to_string();
            assert!(text.contains(&format!("a:{}:{column}", line.max(1))), "{text}");
        }
    }

    #[test]
    fn no_control_character_reaches_the_terminal() {
        let file = SourceFile::new("a.frag", "\x1b[2Jfloat\n");
        let error = Diagnostic::error(Code::Source, "a\n.frag", "\x07").with_help("\u{9b}");
        for text in [error.to_string(), error.at(file.span_at(1, 1)).to_string()] {
            assert!(text.contains("a\u{fffd}.frag"), "{text}");
            assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
        }
    }
}
