//! What `--target` names.

use shader_kiln::Target;

use crate::Trouble;

pub fn named(name: &str) -> Result<Target, Trouble> {
    if name == "adapter" {
        return this_adapter();
    }
    Target::built_in(name).ok_or_else(|| {
        Trouble::Usage(format!(
            "`{name}` is not a target: use max, desktop, mobile, webgpu, webgl2 or adapter"
        ))
    })
}

/// The adapter that Bevy would choose on this machine.
fn this_adapter() -> Result<Target, Trouble> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|error| {
        Trouble::Usage(format!("this machine has no GPU that wgpu can use: {error}"))
    })?;
    let downlevel = adapter.get_downlevel_capabilities().flags;
    Ok(Target::of_device(&adapter.get_info().name, adapter.features(), downlevel, adapter.limits()))
}
