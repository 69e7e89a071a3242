//! Errors and warnings, as data.

mod code;
mod place;
mod render;

use serde::{Deserialize, Serialize};

pub use code::Code;
pub(crate) use place::Place;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The shader cannot be used.
    Error,
    /// The shader can be used, but may not do what its author meant.
    Warning,
}

/// A place in a source file, with the text needed to show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The text of that line.
    pub excerpt: Box<str>,
}

impl Span {
    /// The excerpt from the column on.
    pub(crate) fn rest(&self) -> &str {
        let mut starts = self.excerpt.char_indices().map(|(start, _)| start);
        starts.nth(self.column.saturating_sub(1) as usize).map_or("", |at| &self.excerpt[at..])
    }
}

/// One error or warning. `Display` prints it as rustc would, with a source excerpt.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the shader can still be used.
    pub severity: Severity,
    /// What kind of fault this is.
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// The asset path of the file at fault, which may be an include.
    pub file: String,
    /// Where in the file, if the fault has a place.
    pub span: Option<Span>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// Makes an error in the file at an asset path, with no place in it.
    pub fn error(code: Code, file: &str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            message: message.into(),
            file: file.to_owned(),
            span: None,
            help: None,
        }
    }

    /// Makes a warning about the file at an asset path, with no place in it.
    pub fn warning(code: Code, file: &str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, file, message) }
    }

    /// A fault of ours or of a compiler's, not of the shader's author.
    pub(crate) fn internal(file: &str, what: impl std::fmt::Display) -> Self {
        Self::error(Code::Internal, file, format!("internal compiler error: {what}"))
            .with_help("this is a bug in the compiler; please report it, with this shader")
    }

    /// Says what to do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Whether this leaves room for a fallback: it is a refusal or a warning, not a mistake.
    pub fn allows_fallback(&self) -> bool {
        self.severity == Severity::Warning
            || matches!(self.code, Code::TargetLacks | Code::WgpuLacks | Code::NagaLacks)
    }

    pub(crate) fn at(mut self, span: Option<Span>) -> Self {
        self.span = span;
        self
    }

    pub(crate) fn suggesting(self, name: Option<&str>) -> Self {
        match name {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

impl std::error::Error for Diagnostic {}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

/// The known name that `typed` is most likely a slip for.
pub(crate) fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = typed.len().div_ceil(4).min(3);
    known
        .map(|name| (strsim::damerau_levenshtein(typed, name), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// An error and its causes on one line.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let mut parts: Vec<String> = chain.map(ToString::to_string).collect();
    parts.dedup();
    parts.join(": ")
}
