//! Which program compiles a shader, and how it is called.

#[cfg(has_external_compilers)]
pub(crate) mod process;
#[cfg(has_external_compilers)]
mod program;
#[cfg(has_external_compilers)]
mod watchdog;

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

#[cfg(has_external_compilers)]
use self::program::find;
use crate::{Code, Diagnostic, Language, diagnostic::nearest, limits, settings::ToolSettings};

/// The name that asks for the built-in compiler.
const BUILT_IN: &str = "glslang";

struct Preset {
    name: &'static str,
    /// The language that it compiles unless the settings choose another compiler.
    language: Option<Language>,
    args: &'static str,
    version_args: &'static str,
    finds_entry_points: bool,
    source: &'static str,
}

/// No optimiser runs, because wgpu writes the module anew and the driver optimises that.
const PRESETS: &[Preset] = &[
    Preset {
        name: "slangc",
        language: Some(Language::Slang),
        // The two warnings are about registers that share a number, which the legalizer moves apart.
        args: "{input} -target spirv -profile spirv_1_3 -O0 -g1 -fvk-use-entrypoint-name -matrix-layout-column-major \
               -warnings-disable 39001,39029 {defs} {includes} -entry {entry} -stage {stage} -o {output}",
        version_args: "-v",
        finds_entry_points: true,
        source: "it comes with the Vulkan SDK and with Slang's releases",
    },
    Preset {
        name: "dxc",
        language: None,
        args: "-spirv -O0 -fspv-target-env=vulkan1.1 -fspv-debug=line -T {profile}_6_0 -E {entry} {defs} {includes} -Fo {output} {input}",
        version_args: "--version",
        finds_entry_points: false,
        source: "it comes with the Vulkan SDK; the one in the Windows SDK cannot write SPIR-V",
    },
    Preset {
        name: "vkd3d-compiler",
        language: Some(Language::Dxbc),
        args: "-x dxbc-tpf -b spirv-binary --buffer-uav=storage-buffer -o {output} {input}",
        version_args: "--version",
        finds_entry_points: false,
        source: "on Debian and Ubuntu, run `apt install vkd3d-compiler`; elsewhere, build Wine's vkd3d",
    },
];

/// An external compiler, ready to run.
#[derive(Clone)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) args: Vec<String>,
    pub(crate) finds_entry_points: bool,
    timeout_seconds: u32,
    /// The program's name or path, as the settings give it.
    program: String,
    /// The program's file and a hash of its version, unless it is missing.
    found: Option<(PathBuf, blake3::Hash)>,
}

/// This goes into the cache key, so it leaves out where the program is.
impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.name, &self.args, self.found.as_ref().map(|(_, version)| version)).fmt(f)
    }
}

/// Keeps Windows from opening a console window for a program that a game starts.
#[cfg(any(has_glslang, has_external_compilers))]
pub(crate) fn without_console(command: &mut std::process::Command) -> &mut std::process::Command {
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
    }
    command
}

fn preset(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name == name)
}

impl Tool {
    /// The tool for a shader, or `None` if it is compiled in this process.
    pub fn choose(
        path: &str,
        language: Language,
        asked: Option<&str>,
        all: &BTreeMap<String, ToolSettings>,
    ) -> Result<Option<Self>, Diagnostic> {
        let fault = |message: String| Diagnostic::error(Code::Settings, path, message);
        let claimants: Vec<_> =
            all.keys().filter(|name| all[*name].languages.contains(&language)).collect();
        let by_default = PRESETS
            .iter()
            .find(|preset| preset.language == Some(language))
            .map(|preset| preset.name);
        let name = match (asked, &claimants[..], by_default) {
            (Some(BUILT_IN), _, None) | (None, [], None) => return Ok(None),
            (Some(name), ..) | (None, [], Some(name)) => name,
            (None, [name], _) => name,
            (None, [one, other, ..], _) => {
                return Err(fault(format!(
                    "both `{one}` and `{other}` list {language} in kiln.ron"
                )));
            }
        };
        if name == BUILT_IN || language.is_wgsl() || language == Language::Spirv {
            return Err(fault(format!("`{name}` cannot be the compiler for {language}")));
        }
        let (settings, preset) = (all.get(name).cloned().unwrap_or_default(), preset(name));
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let mut args =
            settings.args.or(preset.map(|preset| words(preset.args))).ok_or_else(|| {
                let known =
                    PRESETS.iter().map(|preset| preset.name).chain(all.keys().map(String::as_str));
                fault(format!(
                    "the compiler `{name}` is not a preset, and kiln.ron gives it no `args`"
                ))
                .with_help("the presets are `slangc`, `dxc` and `vkd3d-compiler`")
                .suggesting(nearest(name, known.filter(|known| *known != name)))
            })?;
        args.extend(settings.extra_args);
        let program = settings.program.unwrap_or_else(|| name.to_owned());
        let version_args =
            settings.version_args.or(preset.map(|preset| words(preset.version_args)));
        let mut tool = Self {
            name: name.to_owned(),
            args,
            finds_entry_points: preset.is_some_and(|preset| preset.finds_entry_points),
            timeout_seconds: settings.timeout_seconds.unwrap_or(limits::TOOL_SECONDS),
            found: None,
            program,
        };
        tool.found = find(&tool.program, version_args, tool.timeout());
        Ok(Some(tool))
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    /// The program's file, or an error for `shader` that says how to get it.
    pub(crate) fn program(&self, shader: &str) -> Result<&Path, Diagnostic> {
        self.found.as_ref().map(|(file, _)| file.as_path()).ok_or_else(|| {
            let source = preset(&self.name).map_or("install it", |preset| preset.source);
            Diagnostic::error(Code::Tool, shader, format!("this shader needs `{}`, which was not found", self.program)).with_help(format!(
                "{source}. Put it on PATH, or say where it is in kiln.ron: `compilers: {{\"{}\": (program: \"...\")}}`",
                self.name
            ))
        })
    }
}

#[cfg(not(has_external_compilers))]
fn find(_: &str, _: Option<Vec<String>>, _: Duration) -> Option<(PathBuf, blake3::Hash)> {
    None
}
