//! Real devices with features and limits switched off.

use shader_kiln::Target;
use wgpu::{Adapter, Device, Features, Limits};

pub struct Gpu {
    pub device: Device,
    pub target: Target,
}

pub fn adapter() -> Adapter {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    pollster::block_on(instance.request_adapter(&Default::default()))
        .expect("these tests need a GPU, or lavapipe from mesa-vulkan-drivers")
}

impl Gpu {
    /// A device with as much of these features and limits as the adapter has.
    pub fn new(adapter: &Adapter, name: &str, features: Features, limits: Limits) -> Self {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: (features & adapter.features()) - Features::all_experimental_mask(),
            required_limits: limits.or_worse_values_from(&adapter.limits()),
            ..Default::default()
        };
        let (device, _) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        let downlevel = adapter.get_downlevel_capabilities().flags;
        let target = Target::of_device(name, device.features(), downlevel, device.limits())
            .with_adapter_formats(|format| adapter.get_texture_format_features(format).flags)
            .with_adapter_back_end(&adapter.get_info(), adapter.features());
        // Through a profile, so that what `shader-kiln profile` writes is judged too.
        Self { device, target: Target::from_profile(name, target.to_profile().as_bytes()).unwrap() }
    }

    /// Devices with every feature, with none, and with all but each one of `each`.
    pub fn lacking(adapter: &Adapter, each: Features) -> impl Iterator<Item = Self> {
        let singles = (each & adapter.features()).iter_names();
        let singles = singles.map(|(name, one)| (format!("no {name}"), Features::all() - one));
        let ends = [("everything", Features::all()), ("no features", Features::empty())];
        let all = ends.into_iter().map(|(name, set)| (name.to_owned(), set)).chain(singles);
        all.map(|(name, features)| Self::new(adapter, &name, features, adapter.limits()))
    }
}
