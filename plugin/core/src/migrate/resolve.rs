//! Finds the WESL path of what a naga_oil path names.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    bevy_modules::{MODULES, MOVED_ITEMS, look_up},
    report::Report,
    token::is_name_part,
};

/// The words that WESL's grammar refuses as a part of a path.
const KEYWORDS: &[&str] =
    &["_", "as", "else", "import", "package", "private", "public", "self", "super"];

/// The modules that come with the plugin, which have the same path in both versions.
const OUR_MODULES: [&str; 2] = ["bevy_shader_kiln::surface", "bevy_shader_kiln::post_effect"];

/// A module or an item, as Bevy 0.20 knows it.
pub(super) struct Resolved {
    pub path: String,
    /// Whether it is in one of the project's own files.
    pub is_asset: bool,
}

/// Knows Bevy's modules and the project's, and notes which of the project's were asked for.
pub(super) struct Resolver<'a> {
    modules: &'a BTreeMap<String, String>,
    imported_files: BTreeSet<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(modules: &'a BTreeMap<String, String>) -> Self {
        Self { modules, imported_files: BTreeSet::new() }
    }

    pub fn into_imported_files(self) -> BTreeSet<String> {
        self.imported_files
    }

    pub fn is_module(&self, path: &str) -> bool {
        self.file_of(path).is_some() || bevy_module(path).is_some()
    }

    /// Whether a path only leads to modules, as `bevy_pbr::atmosphere` does.
    pub fn is_namespace(&self, path: &str) -> bool {
        let prefix = format!("{path}::");
        let bevy = MODULES.iter().map(|&(old, _)| old);
        bevy.chain(self.modules.keys().map(String::as_str)).any(|name| name.starts_with(&prefix))
    }

    /// Whether a path names a namespace, a module that has a WESL path, or something in one.
    pub fn can_import(&self, path: &str) -> bool {
        let has_new_path = |module| match self.file_of(module) {
            Some(file) => module_of_file(file).is_ok(),
            None => bevy_module(module).is_some(),
        };
        let parent = split_last(path).map(|(parent, _)| parent);
        has_new_path(path) || parent.is_some_and(has_new_path) || self.is_namespace(path)
    }

    /// The new path of a module, or `None` with an error if it has none.
    pub fn module(&mut self, path: &str, line: usize, report: &mut Report) -> Option<Resolved> {
        if let Some(file) = self.file_of(path) {
            let file = file.to_owned();
            let resolved = module_of_file(&file)
                .map_err(|(reason, help)| {
                    report.error(line, format!("WESL cannot import `{file}`: {reason}"), help);
                })
                .ok();
            self.imported_files.insert(file);
            return resolved;
        }
        let new = bevy_module(path);
        if new.is_none() {
            report.error(
                line,
                format!(
                    "`{path}` is not a module of this project, nor one that Bevy 0.20 has kept"
                ),
                "write its new path: `package::dir::file` for an asset, and \
                 `crate_name::dir::file` for a shader that a crate embeds",
            );
        }
        new.map(|new| Resolved { path: new.to_owned(), is_asset: false })
    }

    /// The new path of an item, or `None` with an error if it has none.
    pub fn item(&mut self, path: &str, line: usize, report: &mut Report) -> Option<Resolved> {
        let (module, name) = split_last(path).unwrap_or((path, ""));
        let mut resolved = self.module(module, line, report)?;
        resolved.path = format!("{}::{name}", resolved.path);
        if resolved.is_asset {
            return Some(resolved);
        }
        if let Some(moved) = look_up(MOVED_ITEMS, path) {
            resolved.path = moved.to_owned();
        }
        Some(resolved)
    }

    fn file_of<'b>(&'b self, module: &'b str) -> Option<&'b str> {
        let quoted = module.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        self.modules
            .get(module)
            .map(String::as_str)
            .or(quoted)
            .map(|file| file.trim_start_matches('/'))
    }
}

/// The first part of a path, and the rest with its leading `::`.
pub(super) fn split_first(path: &str) -> (&str, &str) {
    let quoted = path.rfind('"').unwrap_or(0);
    path.split_at(path[quoted..].find("::").map_or(path.len(), |at| quoted + at))
}

/// A path without its last part, and that part.
pub(super) fn split_last(path: &str) -> Option<(&str, &str)> {
    path.rsplit_once("::").filter(|(_, last)| !last.contains('"'))
}

fn bevy_module(path: &str) -> Option<&'static str> {
    look_up(MODULES, path).or_else(|| OUR_MODULES.into_iter().find(|ours| *ours == path))
}

/// Names a file as Bevy's `Shader::from_wesl` does. An error is a reason and some advice.
fn module_of_file(file: &str) -> Result<Resolved, (String, &'static str)> {
    let (is_asset, path) = match file.split_once("://") {
        None => (true, file),
        Some(("embedded", path)) => (false, path),
        Some((source, _)) => {
            let reason = format!("Bevy imports nothing from the asset source `{source}`");
            return Err((reason, "move the file to the default source, or embed it"));
        }
    };
    let stem = match path.rsplit_once('.') {
        Some((stem, extension)) if matches!(&*extension.to_lowercase(), "wgsl" | "wesl") => stem,
        _ => return Err(("it is not WGSL".to_owned(), "rewrite that file in WESL")),
    };
    let is_identifier = |part: &str| {
        part.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && part.chars().all(|letter| is_name_part(letter) && !is_symbol(letter))
            && !part.starts_with("__")
            && !KEYWORDS.contains(&part)
    };
    if let Some(part) = stem.split('/').find(|part| !is_identifier(part)) {
        let help = "rename it with letters, digits and underscores, and a letter first";
        return Err((format!("`{part}` is not an identifier"), help));
    }
    let root = if is_asset { "package::" } else { "" };
    Ok(Resolved { path: format!("{root}{}", stem.replace('/', "::")), is_asset })
}

/// Whether a character is neither a letter, a digit, an underscore nor a combining accent.
fn is_symbol(letter: char) -> bool {
    !(letter.is_alphanumeric() || matches!(letter, '_' | '\u{300}'..='\u{36f}'))
}
