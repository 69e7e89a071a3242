//! Project settings: `kiln.ron`, and the same made in code.

mod parsed;
mod remap;

use std::collections::BTreeMap;

use ron::extensions::Extensions;
use serde::{Deserialize, Serialize};

use crate::{
    Code, DefValue, Diagnostic, Files, Language, Span, Stage,
    defs::Defs,
    diagnostic::nearest,
    source::{Reader, SourceFile, tokens::tokens},
};
use parsed::SettingsFile;
pub(crate) use remap::{Class, Remap};

/// The settings file's path under the asset root.
pub const SETTINGS_FILE: &str = "kiln.ron";

/// Settings for every shader of a project. Those made in code are laid over `kiln.ron`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) defs: Defs,
    pub(crate) include_paths: Vec<String>,
    pub(crate) remap: Vec<Remap>,
    pub(crate) constants: Defs,
    pub(crate) targets: Vec<String>,
    pub(crate) compilers: BTreeMap<String, ToolSettings>,
    pub(crate) shaders: BTreeMap<String, ShaderSettings>,
}

/// Settings for one shader.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ShaderSettings {
    pub language: Option<Language>,
    pub stage: Option<Stage>,
    pub entry_point: Option<String>,
    /// The name of an external compiler, or `glslang`.
    pub compiler: Option<String>,
    /// The vertex shader that an OpenGL-style fragment shader is linked with.
    pub link: Option<String>,
    pub defs: Defs,
    pub remap: Vec<Remap>,
    pub constants: Defs,
    pub fallbacks: Vec<Fallback>,
    /// Axes of defs. `check` and `bake` try every combination; `false` leaves a def undefined.
    pub variants: BTreeMap<String, Vec<DefValue>>,
    /// The targets on which the game does not use it, so that `check` and `bake` pass it over.
    #[serde(skip_serializing)]
    pub skip_targets: Vec<String>,
}

/// One entry of `compilers` in the settings. Under a preset's name, it changes that preset.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolSettings {
    pub program: Option<String>,
    pub languages: Vec<Language>,
    pub args: Option<Vec<String>>,
    pub extra_args: Vec<String>,
    pub version_args: Option<Vec<String>>,
    pub timeout_seconds: Option<u32>,
}

/// What to try when a GPU cannot run a shader: another file, other defs, or both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Fallback {
    pub path: Option<String>,
    pub defs: Defs,
}

impl ShaderSettings {
    /// Whether the shader is left out of the target that has this name.
    pub fn skips(&self, target: &str) -> bool {
        self.skip_targets.iter().any(|name| name == target)
    }
}

impl Settings {
    /// Adds a def to every shader.
    #[must_use]
    pub fn with_def(mut self, name: impl Into<String>, value: impl Into<DefValue>) -> Self {
        self.defs.insert(name.into(), value.into());
        self
    }

    /// Adds a folder, given as an asset path, in which `#include` looks.
    #[must_use]
    pub fn with_include_path(mut self, folder: impl Into<String>) -> Self {
        self.include_paths.push(folder.into());
        self
    }

    /// Names a target that the game ships to: a built-in profile, or the asset path of a RON one.
    /// A shader that this GPU runs and that target cannot gets a warning.
    #[must_use]
    pub fn with_target(mut self, target: impl Into<String>) -> Self {
        self.targets.push(target.into());
        self
    }

    /// The defs for every shader.
    pub fn defs(&self) -> &Defs {
        &self.defs
    }

    /// Reads a project's `kiln.ron`. A project without one has the default settings.
    pub fn of_project(files: &dyn Files) -> Result<Self, Diagnostic> {
        let Some(file) = SettingsFile::read(&mut Reader::new(files))? else {
            return Ok(Self::default());
        };
        Ok(Self { shaders: file.shaders.clone().into_iter().collect(), ..file.shared.clone() })
    }

    /// The settings for every shader, and those for just one if it is named.
    pub(crate) fn read(reader: &mut Reader<'_>, shader: Option<&str>) -> Result<Self, Diagnostic> {
        let Some(file) = SettingsFile::read(reader)? else { return Ok(Self::default()) };
        let own = shader.and_then(|shader| file.shaders.get_key_value(shader));
        let shaders = own.into_iter().map(|(path, own)| (path.clone(), own.clone())).collect();
        Ok(Self { shaders, ..file.shared.clone() })
    }

    /// These settings, with `over` winning wherever both speak.
    pub(crate) fn under(mut self, over: &Self) -> Self {
        let over = over.clone();
        self.defs.extend(over.defs);
        self.include_paths.splice(..0, over.include_paths);
        self.remap.splice(..0, over.remap);
        self.constants.extend(over.constants);
        self.targets.extend(over.targets);
        self.compilers.extend(over.compilers);
        self.shaders.extend(over.shaders);
        self
    }
}

/// Moves an error in a setting to where `kiln.ron` has its value, unless that was given in code.
pub(crate) fn at_value(error: Diagnostic, value: &str, reader: &mut Reader<'_>) -> Diagnostic {
    match SettingsFile::read(reader) {
        Ok(Some(file)) => file.at_value(error, value),
        _ => error,
    }
}

/// An error in a RON file, at the first place where it has a string.
pub(crate) fn error_at(file: &SourceFile, string: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Settings, &file.path, message).at(span_of_string(file, string))
}

/// The first place, outside comments, where a RON file has a string.
pub(crate) fn span_of_string(file: &SourceFile, string: &str) -> Option<Span> {
    let quoted = format!("\"{string}\"");
    file.span_of_offset(tokens(&file.text).find(|token| token.text == quoted)?.offset + 1)
}

/// Refuses a RON file of a later version, whose fields this build would call mistakes.
pub(crate) fn check_version(file: &SourceFile, newest: u32) -> Result<(), Diagnostic> {
    #[derive(Deserialize)]
    struct Head {
        version: Option<u32>,
    }
    match parse_ron(file) {
        Ok(Head { version: Some(version) }) if !(1..=newest).contains(&version) => {
            let message = format!("the file has version {version}; this build reads {newest}");
            let span = file.text.find("version").and_then(|offset| file.span_of_offset(offset));
            Err(Diagnostic::error(Code::Settings, &file.path, message).at(span))
        }
        _ => Ok(()),
    }
}

/// Parses a RON file of the project's, pointing at the mistake if there is one.
pub(crate) fn parse_ron<T: for<'de> Deserialize<'de>>(file: &SourceFile) -> Result<T, Diagnostic> {
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    options.from_str(&file.text).map_err(|error| {
        let near = match &error.code {
            ron::Error::NoSuchStructField { expected, found, .. }
            | ron::Error::NoSuchEnumVariant { expected, found, .. } => {
                nearest(found, expected.iter().copied())
            }
            _ => None,
        };
        let start = error.span.start;
        let found = Diagnostic::error(Code::Settings, &file.path, error.code.to_string())
            .at(file.span_at(start.line, start.col));
        match error.code {
            ron::Error::ExpectedIdentifier => found
                .with_help("fields, stages and languages take no quotes, as in `stage: Fragment`"),
            _ => found.suggesting(near),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MemoryFiles;

    fn settings(text: &str) -> Result<Settings, Diagnostic> {
        Settings::of_project(&MemoryFiles::default().with(SETTINGS_FILE, text))
    }

    #[test]
    fn defs_take_plain_values() {
        let read = settings(r#"(defs: {"A": true, "B": 2, "C": -2, "D": 0.1, "E": "x + 1"})"#);
        let expected = Settings::default()
            .with_def("A", true)
            .with_def("B", 2u32)
            .with_def("C", -2)
            .with_def("D", "0.1")
            .with_def("E", "x + 1");
        assert_eq!(read.unwrap(), expected);
    }

    #[test]
    fn a_mistyped_setting_has_a_line_and_a_suggestion() {
        let error = settings("(\n  include_path: [],\n)").unwrap_err();
        assert_eq!(error.span.unwrap().line, 2);
        assert_eq!(error.help.unwrap(), "did you mean `include_paths`?");
    }
}
