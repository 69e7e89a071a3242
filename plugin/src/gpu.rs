//! The device that the game runs on, and the pipelines that we make on it.

mod create;
mod driver_cache;
mod inert;
mod late_errors;
mod link;
mod weak_cache;

use std::sync::OnceLock;

use shader_kiln::{Defs, Diagnostic, Module, Target, cache::CacheKey};

use crate::pipeline::PipelineStage;
pub(crate) use create::{Constants, GpuPipeline, PipelineParts};
use late_errors::LateErrors;
pub(crate) use link::{LinkError, LinkKey, LinkStage, LinkedPipeline};
use weak_cache::WeakCache;

/// The defs that Bevy gives every shader.
pub(crate) struct GlobalDefs {
    pub defs: Defs,
    /// Whether they win over a shader's own defs. They always win over a pipeline's.
    pub win_over_own: bool,
}

/// The device as wgpu enabled it.
pub(crate) struct Gpu {
    device: wgpu::Device,
    adapter: wgpu::AdapterInfo,
    game: String,
    /// What the game's shaders are checked against: the device, as the game has narrowed it.
    pub target: Target,
    /// The device as it is, if the game has narrowed it.
    real_target: Option<Target>,
    /// The defs that every shader gets.
    pub global_defs: GlobalDefs,
    form: ShaderForm,
    /// Only a browser's WebGPU has these.
    late_errors: Option<LateErrors>,
    /// The shader modules that pipelines hold, by their key and whether they have run-time checks.
    shader_modules: WeakCache<(CacheKey, bool), wgpu::ShaderModule>,
    pipelines: WeakCache<LinkKey, LinkedPipeline>,
    #[cfg(feature = "bench")]
    pub link_count: std::sync::atomic::AtomicUsize,
    /// How many bytes the driver's own cache was started from.
    #[cfg(feature = "bench")]
    pub driver_cache_start: std::sync::atomic::AtomicUsize,
    /// The driver's own cache, which is read when the first pipeline is made.
    driver_cache: OnceLock<Option<wgpu::PipelineCache>>,
}

/// How the game wants its device used.
#[derive(Clone, Default)]
pub(crate) struct GpuOptions {
    /// A text that tells this game from the others that share the cache.
    pub game: String,
    pub narrow_to: Option<Target>,
    pub allows_passthrough: bool,
    /// Makes any back end take a browser's WGSL, and collects the texts.
    #[cfg(feature = "bench")]
    pub browser_texts: Option<BrowserTexts>,
}

/// As a resource of the render world, this has shaders take the route that they take in a browser,
/// and collects the texts that are written for it.
#[cfg(feature = "bench")]
#[derive(bevy::prelude::Resource, Clone, Debug, Default)]
pub struct BrowserTexts(pub std::sync::Arc<std::sync::Mutex<Vec<String>>>);

/// The form in which wgpu is given a module.
enum ShaderForm {
    /// SPIR-V, or WGSL where that is more faithful. wgpu reads it and writes it anew.
    Portable,
    /// SPIR-V that goes to a Vulkan driver unread, for every pipeline where that is safe.
    Passthrough,
    /// WGSL that we write, since wgpu's own loses the offsets of members and breaks rules that only
    /// a browser applies.
    BrowserWgsl(#[cfg(feature = "bench")] Option<BrowserTexts>),
}

impl ShaderForm {
    fn choose(device: &wgpu::Device, backend: wgpu::Backend, options: &GpuOptions) -> Self {
        #[cfg(feature = "bench")]
        if options.browser_texts.is_some() {
            return Self::BrowserWgsl(options.browser_texts.clone());
        }
        let can_pass_through = device.features().contains(wgpu::Features::PASSTHROUGH_SHADERS);
        match backend {
            wgpu::Backend::BrowserWebGpu => Self::BrowserWgsl(
                #[cfg(feature = "bench")]
                None,
            ),
            // Metal and DX12 have the feature too, but take no SPIR-V.
            wgpu::Backend::Vulkan if can_pass_through && options.allows_passthrough => {
                Self::Passthrough
            }
            _ => Self::Portable,
        }
    }
}

impl Gpu {
    pub fn new(
        device: wgpu::Device,
        adapter: &wgpu::Adapter,
        global_defs: GlobalDefs,
        options: &GpuOptions,
    ) -> Self {
        let (info, downlevel) = (adapter.get_info(), adapter.get_downlevel_capabilities().flags);
        // A browser keeps the name of its WebGPU adapter to itself.
        let name = if info.name.is_empty() { "WebGPU" } else { &info.name };
        let real = Target::of_device(name, device.features(), downlevel, device.limits())
            .with_adapter_formats(|format| adapter.get_texture_format_features(format).flags)
            .with_adapter_back_end(&info, adapter.features());
        let (target, real_target) = match &options.narrow_to {
            Some(weaker) => (real.clone().narrowed_to(weaker), Some(real)),
            None => (real, None),
        };
        Self {
            form: ShaderForm::choose(&device, info.backend, options),
            late_errors: (info.backend == wgpu::Backend::BrowserWebGpu).then(LateErrors::default),
            device,
            adapter: info,
            game: options.game.clone(),
            target,
            real_target,
            global_defs,
            shader_modules: WeakCache::default(),
            pipelines: WeakCache::default(),
            #[cfg(feature = "bench")]
            link_count: Default::default(),
            #[cfg(feature = "bench")]
            driver_cache_start: Default::default(),
            driver_cache: OnceLock::new(),
        }
    }

    /// A text that differs between games, and between devices on which one would ask for different pipelines.
    pub fn identity(&self) -> String {
        let wgpu::AdapterInfo { name, backend, .. } = &self.adapter;
        format!(
            "{} on {name} {backend} {} {:?}",
            self.game,
            self.target.name(),
            self.device.features()
        )
    }

    /// Why the device cannot run a module, or one stage of it.
    pub fn refusals(&self, module: &Module, stage: Option<&PipelineStage>) -> Vec<Diagnostic> {
        let check = |target: &Target| match stage {
            Some(PipelineStage { stage, entry_point, .. }) => {
                target.check_entry_point(module, *stage, entry_point.as_deref())
            }
            None => target.check(module),
        };
        let mut refusals = check(&self.target);
        if let Some(real) = &self.real_target {
            // Bevy has set up its own part for the real GPU, and would not have for a weaker one.
            refusals.retain(|refusal| !refusal.is_in_the_engine());
            if refusals.is_empty() {
                refusals = check(real);
            }
        }
        // Mesa's emulation in software has a compiler with limits of its own.
        if refusals.is_empty() && self.adapter.name.starts_with("llvmpipe") {
            refusals.extend(module.software_obstacle().cloned());
        }
        refusals
    }
}
