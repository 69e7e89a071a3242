//! Targets as RON files.
//!
//! Users store these, so a profile holds only names and numbers, never one of wgpu's structs.

use std::{collections::BTreeMap, fmt::Write};

use serde::Deserialize;
use wgpu_types::{DownlevelFlags, Features, Limits, TextureFormatFeatureFlags};

use super::{Limit, Target, formats};
use crate::{
    Code, Diagnostic, Files,
    back_end::BackEnd,
    diagnostic::nearest,
    settings::{at_value, parse_ron},
    source::{Reader, SourceFile},
};

/// Version 1 has no back ends, and its `desktop` is the one that has DXC.
const VERSION: u32 = 2;

/// The built-in profiles other than `max`, which follows from wgpu's own lists.
const BUILT_IN: &[(&str, &str)] = &[
    ("desktop", include_str!("profiles/desktop.ron")),
    ("desktop-dxc", include_str!("profiles/desktop_dxc.ron")),
    ("mobile", include_str!("profiles/mobile.ron")),
    ("webgpu", include_str!("profiles/webgpu.ron")),
    ("webgl2", include_str!("profiles/webgl2.ron")),
];

/// wgpu-hal's `MAX_BIND_GROUPS` and `MAX_COLOR_ATTACHMENTS`. It caps no other limit.
const CAPPED: &[(Limit, u64)] = &[(Limit::BindGroups, 8), (Limit::ColorAttachments, 8)];

/// The version is read first, since a later one may have fields that this build would call
/// mistakes.
#[derive(Deserialize)]
#[serde(rename = "Profile")]
struct ProfileHeader {
    version: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Profile {
    version: u32,
    name: Option<String>,
    base: Option<String>,
    back_ends: Option<Vec<String>>,
    features: Vec<String>,
    without: Vec<String>,
    limits: BTreeMap<String, u64>,
    storage_formats: BTreeMap<String, Vec<String>>,
    glsl_es_300: Option<bool>,
}

impl Target {
    /// A built-in profile: `max`, `desktop`, `desktop-dxc`, `mobile`, `webgpu` or `webgl2`.
    pub fn built_in(name: &str) -> Option<Self> {
        if name == "max" {
            let mut max =
                Self::of_device(name, Features::all(), DownlevelFlags::all(), Limits::defaults());
            max.limits.fill(u32::MAX.into());
            for (limit, cap) in CAPPED {
                max.limits[*limit as usize] = *cap;
            }
            return Some(max);
        }
        let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Self::from_profile(name, text.as_bytes()).ok()
    }

    /// The names that [`Target::built_in`] knows.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> + Clone {
        std::iter::once("max").chain(BUILT_IN.iter().map(|(name, _)| *name))
    }

    /// The built-in profile of this name, or else the RON profile at this asset path.
    pub fn resolve(name: &str, files: &dyn Files) -> Result<Self, Diagnostic> {
        Self::read(name, &mut Reader::new(files))
    }

    pub(crate) fn read(name: &str, reader: &mut Reader<'_>) -> Result<Self, Diagnostic> {
        if let Some(target) = Self::built_in(name) {
            return Ok(target);
        }
        let bytes = reader
            .bytes(name)?
            .ok_or_else(|| at_value(Self::unknown_name_error(name), name, reader))?;
        Self::from_profile(name, &bytes)
    }

    /// The error for a name that is neither a built-in profile nor a file.
    pub fn unknown_name_error(name: &str) -> Diagnostic {
        let known = Self::built_in_names().collect::<Vec<_>>().join(", ");
        Diagnostic::error(Code::Settings, name, format!("`{name}` is not a target or a file"))
            .with_help(format!("use one of {known}, or the path of a RON profile"))
            .suggesting(nearest(&name.to_lowercase(), Self::built_in_names()))
    }

    /// Reads a RON profile, such as `shader-kiln profile` writes, from a file on disk.
    pub fn from_file(path: impl AsRef<std::path::Path>) -> Result<Self, Diagnostic> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path).map_err(|error| {
            Diagnostic::error(Code::Unreadable, &name, format!("cannot read the profile: {error}"))
        })?;
        Self::from_profile(&name, &bytes)
    }

    /// Parses a RON profile. `path` is for messages, and names a profile that has no `name`.
    pub fn from_profile(path: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let file = SourceFile::decode(path, bytes)?;
        let ProfileHeader { version } = parse_ron(&file)?;
        if !(1..=VERSION).contains(&version) {
            let message =
                format!("the profile has version {version}; this build reads 1 to {VERSION}");
            return Err(Diagnostic::error(Code::Settings, path, message)
                .at(file.text.find("version").and_then(|at| file.span_of_offset(at)))
                .with_help("update shader-kiln, or write it again with `shader-kiln profile`"));
        }
        parse_ron::<Profile>(&file)?.into_target(&file)
    }

    /// This target as a RON profile.
    pub fn to_profile(&self) -> String {
        let name = ron::to_string(&self.name).unwrap_or_default();
        let back_ends: Vec<_> = self.back_ends.iter().map(|back_end| back_end.name()).collect();
        let mut text = format!("(\n    version: {VERSION},\n    name: {name},\n");
        let _ = writeln!(text, "    back_ends: {back_ends:?},\n    features: [");
        for name in flag_names(self.features, self.downlevel) {
            let _ = writeln!(text, "        {name:?},");
        }
        text += "    ],\n    limits: {\n";
        for limit in Limit::ALL {
            let _ = writeln!(text, "        {:?}: {},", limit.name(), self.limit(*limit));
        }
        text += "    },\n    storage_formats: {\n";
        for format in formats::all() {
            let accesses = formats::access_names(self.storage_access(format));
            let _ = writeln!(text, "        {:?}: {accesses:?},", formats::name(format));
        }
        text + "    },\n)\n"
    }
}

/// Features and downlevel flags share no name, so a profile lists them together.
fn flag_names(features: Features, downlevel: DownlevelFlags) -> Vec<&'static str> {
    let features = features.iter_names().map(|(name, _)| name);
    features.chain(downlevel.iter_names().map(|(name, _)| name)).collect()
}

impl Profile {
    fn into_target(self, file: &SourceFile) -> Result<Target, Diagnostic> {
        let mut target = match &self.base {
            Some(base) => {
                look_up(file, "a built-in target", base, Target::built_in_names(), |name| name)?;
                let base =
                    if self.version == 1 && base == "desktop" { "desktop-dxc" } else { base };
                Target::built_in(base).ok_or_else(|| Target::unknown_name_error(base))?
            }
            None => Target::of_device(
                "",
                Features::empty(),
                DownlevelFlags::empty(),
                Limits::defaults(),
            )
            .with_formats(|format| format.guaranteed_format_features(Features::empty()).flags),
        };
        target.name = self.name.unwrap_or_else(|| file.path.clone());
        if self.version == 1 {
            target.back_ends.retain(|back_end| *back_end == BackEnd::WebGl2);
        }
        if let Some(names) = &self.back_ends {
            let known = |name: &String| {
                look_up(file, "a back end", name, BackEnd::ALL.into_iter(), BackEnd::name)
            };
            target.back_ends = names.iter().map(known).collect::<Result<_, _>>()?;
        }
        match self.glsl_es_300 {
            Some(true) => _ = target.back_ends.insert(BackEnd::WebGl2),
            Some(false) => _ = target.back_ends.remove(&BackEnd::WebGl2),
            None => {}
        }

        let known = flag_names(Features::all(), DownlevelFlags::all());
        for (names, on) in [(&self.features, true), (&self.without, false)] {
            for name in names {
                look_up(file, "a feature or downlevel flag", name, known.iter(), |name| name)?;
                target.features.set(Features::from_name(name).unwrap_or_default(), on);
                let flag = DownlevelFlags::from_name(name).unwrap_or(DownlevelFlags::empty());
                target.downlevel.set(flag, on);
            }
        }
        let adapter_specific = "TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES";
        if self.without.iter().any(|name| name == adapter_specific) {
            target.formats.clear();
        }
        for (name, value) in &self.limits {
            let limits = Limit::ALL.iter().copied();
            let limit = look_up(file, "a limit that shaders meet", name, limits, Limit::name)?;
            target.limits[limit as usize] = *value;
        }
        for (name, accesses) in &self.storage_formats {
            let format = look_up(file, "a storage format", name, formats::all(), formats::name)?;
            let mut flags = TextureFormatFeatureFlags::empty();
            for name in accesses {
                let modes = formats::ACCESSES.into_iter();
                flags |= look_up(file, "an access mode", name, modes, |mode| mode.1)?.2;
            }
            target.formats.insert(format, flags);
        }
        Ok(target.clone().with_formats(|format| target.storage_access(format)))
    }
}

/// The item with this name, or an error that points at the name and offers the nearest.
fn look_up<T: Copy>(
    file: &SourceFile,
    kind: &str,
    typed: &str,
    items: impl Iterator<Item = T>,
    name: impl Fn(T) -> &'static str,
) -> Result<T, Diagnostic> {
    let items: Vec<_> = items.collect();
    items.iter().copied().find(|item| name(*item) == typed).ok_or_else(|| {
        let names = || items.iter().map(|item| name(*item));
        let near = [typed.to_lowercase(), typed.to_uppercase()];
        let at = file.text.find(&format!("\"{typed}\""));
        Diagnostic::error(Code::Settings, &file.path, format!("`{typed}` is not {kind}"))
            .at(at.and_then(|at| file.span_of_offset(at + 1)))
            .with_help("`shader-kiln profile` prints a full profile to start from")
            .suggesting(near.iter().find_map(|typed| nearest(typed, names())))
    })
}

#[cfg(test)]
mod tests {
    use wgpu_types::TextureFormat;

    use super::*;

    /// Profiles like this one are on users' disks. It must always load, with this meaning.
    const STORED: &str = r#"(
        version: 1,
        name: "Handheld",
        base: "webgpu",
        features: ["SHADER_F16", "ANISOTROPIC_FILTERING"],
        without: ["CUBE_ARRAY_TEXTURES"],
        limits: {"max_compute_invocations_per_workgroup": 128},
        storage_formats: {"r16float": ["write"], "r32float": []},
        glsl_es_300: false,
    )"#;

    /// The same, of the version that has back ends.
    const STORED_2: &str = r#"(
        version: 2,
        name: "Laptop",
        base: "desktop",
        back_ends: ["vulkan", "dx12-dxc", "gl"],
        features: ["SHADER_F16"],
    )"#;

    fn parse(text: &str) -> Result<Target, Diagnostic> {
        Target::from_profile("gpu.ron", text.as_bytes())
    }

    #[test]
    fn a_stored_profile_keeps_its_meaning() {
        let target = parse(STORED).unwrap();
        assert_eq!((target.name(), target.features), ("Handheld", Features::SHADER_F16));
        // No shader needs the flags that wgpu 30 has added.
        let newer =
            ["MSL2_1", "TEXTURE_COMPRESSION"].into_iter().filter_map(DownlevelFlags::from_name);
        let downlevel = target.downlevel | DownlevelFlags::from_iter(newer);
        assert_eq!(downlevel, DownlevelFlags::all() - DownlevelFlags::CUBE_ARRAY_TEXTURES);
        assert_eq!([Limit::Invocations, Limit::WorkgroupX].map(|l| target.limit(l)), [128, 256]);
        let access = |format| formats::access_names(target.storage_access(format));
        assert_eq!(access(TextureFormat::R16Float), ["write"]);
        assert_eq!(access(TextureFormat::Rgba8Unorm), ["read", "write"]);
        assert!(access(TextureFormat::R32Float).is_empty());
        assert_eq!(parse(&format!("\u{feff}{}", STORED.replace('\n', "\r\n"))).unwrap(), target);
    }

    #[test]
    fn a_stored_profile_of_version_2_keeps_its_meaning() {
        let target = parse(STORED_2).unwrap();
        assert_eq!(target.back_ends, [BackEnd::Vulkan, BackEnd::Dx12Dxc, BackEnd::Gl].into());
        assert!(target.features.contains(Features::SHADER_F16 | Features::TEXTURE_BINDING_ARRAY));
        assert!(!target.features.contains(Features::SUBGROUP));
        let error = parse(&STORED_2.replace("dx12-dxc", "dx12-dcx")).unwrap_err();
        assert_eq!(error.help.unwrap(), "did you mean `dx12-dxc`?");
    }

    #[test]
    fn only_version_2_takes_on_the_back_ends_of_its_base() {
        let based =
            |version, base| parse(&format!("(version: {version}, base: {base:?})")).unwrap();
        assert_eq!(based(2, "mobile").back_ends, [BackEnd::Vulkan, BackEnd::Metal].into());
        assert_eq!(based(1, "webgl2").back_ends, [BackEnd::WebGl2].into());
        let desktop = based(1, "desktop");
        assert!(desktop.back_ends.is_empty() && desktop.features.contains(Features::SHADER_F16));
    }

    #[test]
    fn every_built_in_target_survives_being_written() {
        for name in Target::built_in_names() {
            let target = Target::built_in(name).unwrap();
            assert_eq!(target.name(), name);
            assert_eq!(parse(&target.to_profile()).unwrap(), target);
        }
    }

    #[test]
    fn the_web_profiles_have_the_limits_that_wgpu_gives_them() {
        for (name, limits) in
            [("webgpu", Limits::defaults()), ("webgl2", Limits::downlevel_webgl2_defaults())]
        {
            let target = Target::built_in(name).unwrap();
            for limit in Limit::ALL {
                assert_eq!(target.limit(*limit), limit.of(&limits), "{name} {limit:?}");
            }
        }
    }

    #[test]
    fn a_mistyped_name_has_a_line_and_a_suggestion() {
        for (right, wrong, line) in [
            ("base", "bsae", 4),
            ("webgpu", "WebGPU", 4),
            ("SHADER_F16", "shader_f16", 5),
            ("CUBE_ARRAY_TEXTURES", "CUBE_ARRAY_TEXTURE", 6),
            ("max_compute_invocations_per_workgroup", "max_compute_invocation_per_workgroup", 7),
            ("r16float", "r16flaot", 8),
            ("write", "wirte", 8),
        ] {
            let error = parse(&STORED.replace(right, wrong)).unwrap_err();
            assert_eq!(error.span.unwrap().line, line, "{wrong}");
            assert_eq!(error.help.unwrap(), format!("did you mean `{right}`?"));
        }
    }

    #[test]
    fn another_version_is_named_before_its_fields_are_judged() {
        let error = parse("(version: 3, shader_model: 6)").unwrap_err();
        assert_eq!(error.message, "the profile has version 3; this build reads 1 to 2");
        assert!(parse("(features: [])").unwrap_err().message.contains("version"));
    }
}
