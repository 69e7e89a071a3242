//! Collects what could not be converted.

use super::condition::Condition;
use crate::diagnostic::{Code, Diagnostic, Severity, Span};

/// The errors and warnings of one file.
pub(super) struct Report<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Report<'a> {
    pub fn new(path: &'a str, source: &'a str) -> Self {
        Self { path, lines: source.lines().collect(), diagnostics: Vec::new() }
    }

    /// Reports something that the user has to convert.
    pub fn error(&mut self, line: usize, message: impl Into<String>, help: impl Into<String>) {
        self.add(Severity::Error, line, message.into(), help.into());
    }

    /// Reports something that was converted, and that the user should look at.
    pub fn warning(&mut self, line: usize, message: impl Into<String>, help: impl Into<String>) {
        self.add(Severity::Warning, line, message.into(), help.into());
    }

    /// Reports the condition of an `@if` if it compares a number. WESL refuses it as it is written.
    pub fn comparison(&mut self, line: usize, condition: &Condition) {
        if condition.is_comparison() {
            self.error(
                line,
                format!("`@if` takes only flags, and cannot test `{}`", condition.test),
                "make the comparison in Rust, pass the result as a boolean def, and test that",
            );
        }
    }

    fn add(&mut self, severity: Severity, line: usize, message: String, help: String) {
        let excerpt = self.lines.get(line - 1).copied().unwrap_or_default();
        let column = excerpt.chars().take_while(|letter| letter.is_whitespace()).count() + 1;
        self.diagnostics.push(Diagnostic {
            severity,
            code: Code::Source,
            message,
            file: self.path.to_owned(),
            span: Some(Span { line: line as u32, column: column as u32, excerpt: excerpt.into() }),
            help: Some(help),
        });
    }

    /// The diagnostics in the order of their lines. A line that was repeated is reported once.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        let line = |diagnostic: &Diagnostic| diagnostic.span.as_ref().map(|span| span.line);
        self.diagnostics.sort_by(|a, b| (line(a), &a.message).cmp(&(line(b), &b.message)));
        self.diagnostics.dedup();
        self.diagnostics
    }
}
