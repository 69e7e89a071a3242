//! Prints what `check` found.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use serde_json::json;
use shader_kiln::{Diagnostic, Severity, Target, check::Status};

use crate::args::CheckFormat;

/// One run's results.
pub struct Report<'a> {
    pub targets: &'a [Target],
    pub shaders: Vec<ShaderReport>,
    pub compiled: usize,
    pub cache_hits: usize,
}

/// One shader's results.
pub struct ShaderReport {
    pub path: String,
    /// The shader's status on each target.
    pub statuses: Vec<Status>,
    pub diagnostics: Vec<Diagnostic>,
}

impl ShaderReport {
    pub fn status(&self) -> Status {
        self.statuses.iter().copied().max().unwrap_or_default()
    }
}

impl Report<'_> {
    pub fn write(&self, out: &mut impl Write, format: CheckFormat) -> io::Result<()> {
        let render = match format {
            CheckFormat::Json => {
                return writeln!(out, "{:#}", self.to_json()).and_then(|()| out.flush());
            }
            CheckFormat::Text => |diagnostic: &Diagnostic| format!("{diagnostic}\n"),
            CheckFormat::Github => annotation,
        };
        // A fault in an include is told once, not once for every shader that includes it.
        let mut seen = HashSet::new();
        for diagnostic in self
            .shaders
            .iter()
            .flat_map(|shader| &shader.diagnostics)
            .filter(|found| seen.insert(*found))
        {
            writeln!(out, "{}", render(diagnostic))?;
        }
        if self.targets.len() > 1 && matches!(format, CheckFormat::Text) {
            self.write_table(out)?;
        }
        if self.targets.len() == 1 && matches!(format, CheckFormat::Text) {
            for shader in self.shaders.iter().filter(|shader| shader.status() == Status::Library) {
                writeln!(
                    out,
                    "{}: a library, which is checked only where it is included",
                    shader.path
                )?;
            }
        }
        let count = |status| self.shaders.iter().filter(|shader| shader.status() == status).count();
        let passed_over =
            [(Status::Skipped, "skipped"), (Status::Library, "passed over as libraries")];
        let passed_over = passed_over.into_iter().filter(|(status, _)| count(*status) > 0);
        let skipped: String =
            passed_over.map(|(status, how)| format!(", {} {how}", count(status))).collect();
        writeln!(
            out,
            "{} checked: {} ok, {} with errors, {} unsupported{skipped}",
            self.shaders.len(),
            count(Status::Ok),
            count(Status::Error),
            count(Status::Unsupported)
        )?;
        out.flush()
    }

    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        let mut rows = vec![
            ["shader"]
                .into_iter()
                .chain(self.targets.iter().map(Target::name))
                .map(str::to_owned)
                .collect::<Vec<_>>(),
        ];
        rows.extend(self.shaders.iter().map(|shader| {
            [shader.path.clone()]
                .into_iter()
                .chain(shader.statuses.iter().map(Status::to_string))
                .collect()
        }));
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..=self.targets.len()).map(width).collect();
        for row in &rows {
            let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}"));
            writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        writeln!(out)
    }

    fn to_json(&self) -> serde_json::Value {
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
        let shaders = self.shaders.iter().map(|shader| {
            let by_target = self.targets.iter().zip(&shader.statuses);
            json!({
                "path": shader.path,
                "status": shader.status().to_string(),
                "targets": by_target.map(|(target, status)| (target.name(), status.to_string())).collect::<serde_json::Value>(),
                "diagnostics": shader.diagnostics.iter().map(diagnostic).collect::<Vec<_>>(),
            })
        });
        json!({"shaders": shaders.collect::<Vec<_>>(), "compiled": self.compiled, "cache_hits": self.cache_hits})
    }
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
