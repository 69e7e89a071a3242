//! Keeps the driver's own pipeline cache between runs, where wgpu offers one.

use shader_kiln::{Compiler, Diagnostic};

use super::Gpu;

/// A driver's cache only grows. One that is larger than this is started afresh.
const LARGEST_STORED: usize = 64 << 20;

impl Gpu {
    /// The name of its entry in the disk cache. It is `None` if the back end has no such cache.
    fn driver_cache_name(&self) -> Option<String> {
        let key = wgpu::util::pipeline_cache_key(&self.adapter)?;
        let wgpu::AdapterInfo { name, driver, driver_info, .. } = &self.adapter;
        let is_enabled = self.device.features().contains(wgpu::Features::PIPELINE_CACHE);
        is_enabled.then(|| format!("{} on {key} {name} {driver} {driver_info}", self.game))
    }

    #[expect(unsafe_code, reason = "a driver trusts the bytes of its cache")]
    pub(super) fn driver_cache(&self, compiler: &Compiler) -> Option<&wgpu::PipelineCache> {
        let create = || {
            let stored = compiler.load_blob(&self.driver_cache_name()?);
            let descriptor = wgpu::PipelineCacheDescriptor {
                label: Some("shader kiln"),
                data: stored.as_deref().filter(|data| !data.is_empty()),
                fallback: true,
            };
            #[cfg(feature = "bench")]
            self.driver_cache_start.store(
                descriptor.data.map_or(0, <[u8]>::len),
                std::sync::atomic::Ordering::Relaxed,
            );
            // SAFETY: the bytes came from `get_data` on this adapter and driver, which are in the
            // entry's name, and the disk cache gives only entries whose checksum is right.
            self.catching_errors(|| unsafe { self.device.create_pipeline_cache(&descriptor) }).ok()
        };
        self.driver_cache.get_or_init(create).as_ref()
    }

    /// Writes the driver's cache to the disk cache, if a pipeline has been made with it.
    pub fn store_driver_cache(&self, compiler: &Compiler) -> Result<(), Diagnostic> {
        let (Some(Some(cache)), Some(name)) = (self.driver_cache.get(), self.driver_cache_name())
        else {
            return Ok(());
        };
        match cache.get_data() {
            Some(data) if data.len() <= LARGEST_STORED => compiler.store_blob(&name, &data),
            Some(_) => compiler.store_blob(&name, &[]),
            None => Ok(()),
        }
    }
}
