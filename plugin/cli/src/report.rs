//! Prints what `check` found.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use shader_kiln::{Diagnostic, Severity};

use crate::args::CheckFormat;

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It compiles, but a target can run neither it nor a fallback.
    Unsupported,
    /// It does not compile.
    Error,
}

impl Status {
    pub fn of_errors(errors: &[Diagnostic]) -> Self {
        if errors.iter().all(Diagnostic::allows_fallback) { Self::Unsupported } else { Self::Error }
    }
}

/// One shader's result.
pub struct Checked {
    pub path: String,
    pub status: Status,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn write(out: &mut impl Write, format: CheckFormat, shaders: &[Checked]) -> io::Result<()> {
    let render = match format {
        CheckFormat::Json => return writeln!(out, "{:#}", to_json(shaders)),
        CheckFormat::Text => |diagnostic: &Diagnostic| format!("{diagnostic}\n"),
        CheckFormat::Github => annotation,
    };
    for diagnostic in shaders.iter().flat_map(|shader| &shader.diagnostics) {
        writeln!(out, "{}", render(diagnostic))?;
    }
    let count = |status| shaders.iter().filter(|shader| shader.status == status).count();
    writeln!(
        out,
        "{} checked: {} ok, {} with errors, {} unsupported",
        shaders.len(),
        count(Status::Ok),
        count(Status::Error),
        count(Status::Unsupported)
    )
}

fn to_json(shaders: &[Checked]) -> serde_json::Value {
    let diagnostic = |found: &Diagnostic| {
        json!({
            "severity": found.severity,
            "code": found.code,
            "message": found.message,
            "file": found.file,
            "line": found.span.as_ref().map(|span| span.line),
            "column": found.span.as_ref().map(|span| span.column),
            "help": found.help,
        })
    };
    let shaders = shaders.iter().map(|shader| {
        json!({
            "path": shader.path,
            "status": shader.status,
            "diagnostics": Vec::from_iter(shader.diagnostics.iter().map(diagnostic)),
        })
    });
    json!({"shaders": Vec::from_iter(shaders)})
}

/// A GitHub workflow command, escaped so that no name or message can end it or start another.
fn annotation(diagnostic: &Diagnostic) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let file = data(&diagnostic.file).replace(':', "%3A").replace(',', "%2C");
    let level = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    let place =
        diagnostic.span.as_ref().map(|span| format!(",line={},col={}", span.line, span.column));
    let help = diagnostic.help.as_ref().map(|help| format!("\nhelp: {help}"));
    let message = data(&(diagnostic.message.clone() + &help.unwrap_or_default()));
    format!(
        "::{level} file={file}{},title={}::{message}",
        place.unwrap_or_default(),
        diagnostic.code
    )
}
