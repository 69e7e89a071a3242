//! A GPU as wgpu presents it.

pub(crate) mod formats;
mod limit;
mod profile;

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, OnceLock},
};

use wgpu_types::{
    AdapterInfo, DownlevelFlags, Features, Limits, TextureFormat, TextureFormatFeatureFlags,
};

pub(crate) use limit::Limit;

use crate::{DefValue, back_end::BackEnd, defs::Defs};

/// A GPU as wgpu presents it: a real one, or a profile of a class of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub(crate) name: String,
    pub(crate) features: Features,
    pub(crate) downlevel: DownlevelFlags,
    /// The value of each limit, in the order of [`Limit::ALL`].
    pub(crate) limits: [u64; Limit::ALL.len()],
    /// The access to each storage format that is not simply what WebGPU guarantees.
    pub(crate) formats: HashMap<TextureFormat, TextureFormatFeatureFlags>,
    /// A shader must run on each of these. They lack things that no flag of wgpu's names.
    pub(crate) back_ends: BTreeSet<BackEnd>,
    pub(crate) defs: LazyDefs,
}

/// The defs, made when they are first asked for. The target must not change after that.
#[derive(Clone, Debug, Default)]
pub(crate) struct LazyDefs(OnceLock<Arc<Defs>>);

impl PartialEq for LazyDefs {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Target {
    /// A real device, as wgpu enabled it. Follow with [`Target::with_adapter_formats`]; until
    /// then, a device whose storage formats depend on the adapter is taken to have them all.
    pub fn of_device(
        name: &str,
        features: Features,
        downlevel: DownlevelFlags,
        limits: Limits,
    ) -> Self {
        let target = Self {
            name: name.to_owned(),
            features,
            downlevel,
            limits: std::array::from_fn(|index| Limit::ALL[index].of(&limits)),
            formats: HashMap::new(),
            back_ends: BTreeSet::new(),
            defs: LazyDefs::default(),
        };
        target.with_adapter_formats(|_| formats::ANY_ACCESS)
    }

    /// Takes storage formats from `|format| adapter.get_texture_format_features(format).flags`,
    /// on a device where wgpu does.
    #[must_use]
    pub fn with_adapter_formats(
        self,
        flags: impl Fn(TextureFormat) -> TextureFormatFeatureFlags,
    ) -> Self {
        let asks_adapter =
            self.features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
                || !self.downlevel.contains(DownlevelFlags::WEBGPU_TEXTURE_FORMAT_SUPPORT);
        if asks_adapter { self.with_formats(flags) } else { self }
    }

    /// Takes the back end from `adapter.get_info()` and `adapter.features()`.
    #[must_use]
    pub fn with_adapter_back_end(self, info: &AdapterInfo, features: Features) -> Self {
        self.with_back_end(BackEnd::of_adapter(info, features))
    }

    pub(crate) fn with_back_end(mut self, back_end: Option<BackEnd>) -> Self {
        self.back_ends.extend(back_end);
        self
    }

    pub(crate) fn runs_on(&self, back_end: BackEnd) -> bool {
        self.back_ends.contains(&back_end)
    }

    /// Whether one of its back ends links a fragment input only to an output of the same type.
    pub fn wants_equal_varyings(&self) -> bool {
        self.back_end_besides_vulkan().is_some()
    }

    pub(crate) fn back_end_besides_vulkan(&self) -> Option<BackEnd> {
        self.back_ends.iter().copied().find(|back_end| *back_end != BackEnd::Vulkan)
    }

    pub(crate) fn with_formats(
        mut self,
        flags: impl Fn(TextureFormat) -> TextureFormatFeatureFlags,
    ) -> Self {
        let given = formats::all().map(|format| (format, flags(format) & formats::ANY_ACCESS));
        self.formats = given.filter(|(format, flags)| *flags != self.guaranteed(*format)).collect();
        self
    }

    /// What both targets have, under the other's name.
    #[must_use]
    pub fn narrowed_to(self, other: &Self) -> Self {
        let both = Self {
            name: other.name.clone(),
            features: self.features & other.features,
            downlevel: self.downlevel & other.downlevel,
            limits: std::array::from_fn(|index| self.limits[index].min(other.limits[index])),
            formats: HashMap::new(),
            back_ends: &self.back_ends | &other.back_ends,
            defs: LazyDefs::default(),
        };
        both.with_formats(|format| self.storage_access(format) & other.storage_access(format))
    }

    /// The name used in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What this target has, as shader defs: `GPU_HAS_SHADER_F16` for each feature and downlevel
    /// flag that it has, and `GPU_MAX_BIND_GROUPS` for each limit.
    pub(crate) fn defs(&self) -> &Arc<Defs> {
        self.defs.0.get_or_init(|| Arc::new(self.make_defs()))
    }

    fn make_defs(&self) -> Defs {
        let features = self.features.iter_names().map(|(name, _)| name);
        let flags = features.chain(self.downlevel.iter_names().map(|(name, _)| name));
        let limits = Limit::ALL.iter().map(|limit| {
            // GLSL and HLSL read a plain number as an `int`.
            let value = self.limit(*limit).min(i32::MAX as u64) as u32;
            (format!("GPU_{}", limit.name().to_ascii_uppercase()), DefValue::UInt(value))
        });
        flags.map(|name| (format!("GPU_HAS_{name}"), DefValue::Bool(true))).chain(limits).collect()
    }

    /// Whether some target has a def of this name.
    pub(crate) fn is_def(name: &str) -> bool {
        let is_flag =
            |flag| Features::from_name(flag).is_some() || DownlevelFlags::from_name(flag).is_some();
        let is_limit =
            |limit: &str| Limit::ALL.iter().any(|known| known.name().eq_ignore_ascii_case(limit));
        name.strip_prefix("GPU_HAS_").is_some_and(is_flag)
            || name.strip_prefix("GPU_").is_some_and(is_limit)
    }

    pub(crate) fn limit(&self, limit: Limit) -> u64 {
        self.limits[limit as usize]
    }

    pub(crate) fn storage_access(&self, format: TextureFormat) -> TextureFormatFeatureFlags {
        self.formats.get(&format).copied().unwrap_or_else(|| self.guaranteed(format))
    }

    fn guaranteed(&self, format: TextureFormat) -> TextureFormatFeatureFlags {
        format.guaranteed_format_features(self.features).flags & formats::ANY_ACCESS
    }
}
