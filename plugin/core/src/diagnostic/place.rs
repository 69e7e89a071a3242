//! Where a fault is, for errors that are made long after the source was read.

use serde::{Deserialize, Serialize};

use super::{Code, Diagnostic, Span};

/// A place in the shader's own files, as exact as is known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub file: String,
    pub span: Option<Span>,
}

impl Place {
    pub fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, &self.file, message).at(self.span.clone())
    }
}
