//! Whether a target meets a requirement, and what to say when it does not.

use naga::valid::Capabilities;
use wgpu_naga_bridge::features_to_naga_capabilities;
use wgpu_types::{DownlevelFlags, Features};

use super::probe;
use crate::{
    Code, Diagnostic, Language, Module, Target,
    back_end::BackEnd,
    engine::wgsl::spelling::test_of,
    reflection::Interface,
    requirement::{Need, Requirement, UnmetRequirement},
    target::{Limit, formats},
};

impl Module {
    /// What this module needs that `floor` does not have.
    pub fn needs_beyond(&self, floor: &Target) -> Vec<UnmetRequirement<'_>> {
        let unmet = self.requirements.iter().filter(|found| !found.need.is_met_by(floor));
        let needs = unmet.map(|found| UnmetRequirement {
            need: found.need.name(),
            reason: &found.what,
            file: &found.place.file,
            line: found.place.span.as_ref().map(|span| span.line),
            entry_points: found.user_names(&self.interface),
        });
        let faults = self.back_end_faults.iter().filter_map(|fault| {
            let back_end = fault.back_ends.iter().find(|back_end| floor.runs_on(**back_end))?;
            let entries = self.interface.entry_points.iter().enumerate();
            let users = entries.filter(|(user, _)| fault.user.is_none_or(|own| own == *user));
            Some(UnmetRequirement {
                need: format!("another back end than {back_end}"),
                reason: &fault.what,
                file: &fault.place.file,
                line: fault.place.span.as_ref().map(|span| span.line),
                entry_points: users.map(|(_, entry)| entry.name.as_str()).collect(),
            })
        });
        let needs: Vec<_> = needs.collect();
        if needs.is_empty() { faults.collect() } else { needs }
    }
}

impl Requirement {
    /// Whether wgpu asks for it when it creates the module, before any entry point is chosen.
    pub(super) fn binds_module(&self) -> bool {
        matches!(self.need, Need::Naga(_) | Need::Limit(Limit::BindGroups, _))
    }

    pub(super) fn refusal(&self, target: &Target, interface: &Interface) -> Option<Diagnostic> {
        if self.need.is_met_by(target) {
            return None;
        }
        let users = self.user_names(interface);
        let mut message =
            format!("{}, but `{}` {}", self.what, target.name, self.need.shortfall(target));
        if interface.entry_points.len() > 1 && !users.is_empty() {
            message += &format!("; used by `{}`", users.join("`, `"));
        }
        let help = if users.is_empty() {
            "no entry point uses it, but wgpu checks the whole file: remove it".to_owned()
        } else {
            let advice = self.need.advice(target, Language::of_path(&self.place.file));
            format!("{advice}, or give the shader a fallback in kiln.ron")
        };
        Some(self.place.error(Code::TargetLacks, message).with_help(help))
    }

    fn user_names<'a>(&self, interface: &'a Interface) -> Vec<&'a str> {
        let users = self.users.iter().filter_map(|user| interface.entry_points.get(*user));
        users.map(|entry| entry.name.as_str()).collect()
    }
}

impl Need {
    fn is_met_by(self, target: &Target) -> bool {
        match self {
            Self::Naga(bits) => features_to_naga_capabilities(target.features, target.downlevel)
                .contains(Capabilities::from_bits_retain(bits)),
            Self::Features(features) => target.features.contains(features),
            Self::Downlevel(flags) => target.downlevel.contains(flags),
            Self::Limit(limit, least) => target.limit(limit) >= least,
            Self::Storage(format, access) => {
                target.storage_access(format).contains(formats::access(access).1)
            }
            Self::NotWebGl2 => !target.runs_on(BackEnd::WebGl2),
        }
    }

    /// The same need, in the names that wgpu's users know.
    fn in_wgpu_terms(self) -> Self {
        match self {
            Self::Naga(bits) => probe::switch(bits).unwrap_or(self),
            _ => self,
        }
    }

    /// The names of the features or flags in this need that a target lacks, or of them all.
    fn flags(self, but: Option<&Target>) -> Vec<&'static str> {
        match self.in_wgpu_terms() {
            Self::Features(all) => {
                let lacked = but.map_or(all, |target| all - target.features);
                lacked.iter_names().map(|(name, _)| name).collect()
            }
            Self::Downlevel(flag) => flag.iter_names().map(|(name, _)| name).collect(),
            _ => Vec::new(),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Limit(limit, least) => format!("{} >= {least}", limit.name()),
            Self::Storage(format, access) => {
                format!("{} storage, {}", formats::name(format), formats::access(access).0)
            }
            Self::NotWebGl2 => "more than GLSL ES 3.00".to_owned(),
            _ => self.flags(None).join(" and "),
        }
    }

    /// What the target has instead, as the rest of a sentence that starts with its name.
    fn shortfall(self, target: &Target) -> String {
        let flags = self.flags(Some(target)).join(" and ");
        match self.in_wgpu_terms() {
            Self::Naga(_) | Self::Features(_) => format!("lacks the wgpu feature {flags}"),
            Self::Downlevel(_) => format!("lacks the wgpu downlevel flag {flags}"),
            Self::Limit(limit, _) => format!("has {} = {}", limit.name(), target.limit(limit)),
            Self::Storage(format, _) => {
                let has = match formats::access_names(target.storage_access(format)) {
                    none if none.is_empty() => "has no storage of that format".to_owned(),
                    modes => format!("allows only {} on that format", modes.join(", ")),
                };
                if target.features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
                    has
                } else {
                    format!(
                        "{has}: it lacks the wgpu feature TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES"
                    )
                }
            }
            Self::NotWebGl2 => "runs shaders as GLSL ES 3.00, which has no such thing".to_owned(),
        }
    }

    /// What to do about it, in a file of this language.
    fn advice(self, target: &Target, language: Option<Language>) -> String {
        match self {
            Self::Limit(limit, _) => limit.advice().to_owned(),
            Self::Storage(..) => {
                "use a format that WebGPU guarantees, such as rgba16float to write or r32float \
                 to read and write"
                    .to_owned()
            }
            Self::Downlevel(DownlevelFlags::BUFFER_BINDINGS_NOT_16_BYTE_ALIGNED) => {
                "pad it to a multiple of 16 bytes with more members, here and in any Rust struct for it".to_owned()
            }
            Self::Downlevel(DownlevelFlags::COMPUTE_SHADERS) => {
                "do the work in a fragment shader".to_owned()
            }
            _ => match self.flags(Some(target)).first() {
                Some(flag) if language.is_some_and(Language::is_wgsl) => {
                    format!("put it behind `{}`", test_of(&format!("GPU_HAS_{flag}")))
                }
                Some(flag) => format!("put it behind `#ifdef GPU_HAS_{flag}`"),
                None => "do without it".to_owned(),
            },
        }
    }
}
