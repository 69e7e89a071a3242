//! Rewrites WGSL that uses Bevy 0.19's preprocessor as WESL for Bevy 0.20.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! let source = "#import bevy_pbr::forward_io::VertexOutput
//! @group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> tint: vec4f;";
//! let migration = shader_kiln::migrate::to_wesl("tint.wgsl", source, &BTreeMap::new());
//! assert_eq!(
//!     migration.text,
//!     "import bevy_pbr::render::forward_io::VertexOutput;
//! @group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> tint: vec4f;"
//! );
//! assert!(migration.diagnostics.is_empty());
//! ```

mod bevy_modules;
mod changes;
mod condition;
mod conditionals;
mod directives;
mod duplicate;
mod header;
mod import_tree;
mod imports;
mod report;
mod resolve;
mod syntax;
#[cfg(test)]
mod tests;
mod token;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::Diagnostic;
use report::Report;
use resolve::Resolver;
use token::Kind;

/// One file, rewritten as WESL.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// The WESL. Its lines keep their numbers, unless an import had to move up or a construct had
    /// to be repeated for each branch of a conditional.
    pub text: String,
    /// An error for each thing that could not be converted, and a warning for each that should be
    /// looked at. Their lines are those of the original.
    pub diagnostics: Vec<Diagnostic>,
    /// The asset paths of the project's files that this one imports. They must become WESL too.
    pub imports: BTreeSet<String>,
    /// Whether the original uses nothing of the preprocessor, so that it can stay WGSL.
    pub is_plain: bool,
}

/// Rewrites the WGSL of the file at an asset path.
///
/// `modules` maps the [import path](import_path) of each of the project's modules to its asset
/// path. Imports of Bevy's modules and of quoted asset paths need no entry.
pub fn to_wesl(path: &str, source: &str, modules: &BTreeMap<String, String>) -> Migration {
    let has_crlf = source.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    let source = normalize(source);
    let mut report = Report::new(path, &source);
    let mut resolver = Resolver::new(modules);

    let mut tokens = token::split(&source);
    let uses_paths = tokens.iter().any(|token| token.is_path() || token.is_directive("import"));
    let has_directives =
        tokens.iter().any(|token| token.kind == Kind::Directive || token.has_def_value());

    let defines = directives::read(&mut tokens, uses_paths, &mut report);
    let imports = imports::rewrite(&mut tokens, &mut resolver, &mut report);
    values::rewrite(&mut tokens, &defines, &mut report);
    changes::apply(&mut tokens, &imports.uses, &mut report);
    let mut text = header::take(&mut tokens, imports.missing, &mut report);
    conditionals::rewrite(&mut tokens, &mut report);
    text += &token::join(&tokens);

    Migration {
        text: if has_crlf { text.replace('\n', "\r\n") } else { text },
        diagnostics: report.finish(),
        imports: resolver.into_imported_files(),
        is_plain: !uses_paths && !has_directives,
    }
}

/// The name that a file gives itself with `#define_import_path`.
pub fn import_path(source: &str) -> Option<String> {
    let tokens = token::split(&normalize(source));
    let directive = tokens.iter().rfind(|token| token.is_directive("define_import_path"))?;
    token::directive_words(&directive.text).split_whitespace().nth(1).map(str::to_owned)
}

/// Drops a byte order mark, which WESL's parser refuses, and makes every line end in `\n`.
fn normalize(source: &str) -> String {
    source.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
