//! What `--target` names, and `shader-kiln profile`.

use std::{
    fs,
    io::{self, Write},
};

use shader_kiln::Target;

use crate::{
    CliError, Verdict,
    args::{ProfileArgs, ScopeArgs},
};

/// A built-in profile, this machine's adapter, or the RON file at a path.
pub fn named(name: &str) -> Result<Target, CliError> {
    if name == "adapter" {
        return this_adapter();
    }
    if let Some(target) = Target::built_in(name) {
        return Ok(target);
    }
    match fs::read(name) {
        Ok(bytes) => Ok(Target::from_profile(name, &bytes)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(Target::unknown_name_error(name).into())
        }
        Err(error) => Err(CliError::file(name)(error)),
    }
}

pub fn all(args: &ScopeArgs) -> Result<Vec<Target>, CliError> {
    args.targets.iter().map(|name| named(name)).collect()
}

pub fn write_profile(args: &ProfileArgs) -> Result<Verdict, CliError> {
    let profile = named(&args.target)?.to_profile();
    match &args.output {
        Some(path) => fs::write(path, profile).map_err(CliError::file(path))?,
        None => io::stdout().lock().write_all(profile.as_bytes())?,
    }
    Ok(Verdict::Passed)
}

/// The device that Bevy would make on this machine: the fastest adapter, with all that it has.
fn this_adapter() -> Result<Target, CliError> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env()
            .unwrap_or(wgpu::PowerPreference::HighPerformance),
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|error| {
        CliError::Usage(format!("this machine has no GPU that wgpu can use: {error}"))
    })?;
    let downlevel = adapter.get_downlevel_capabilities().flags;
    Ok(Target::of_device(&adapter.get_info().name, adapter.features(), downlevel, adapter.limits())
        .with_adapter_formats(|format| adapter.get_texture_format_features(format).flags)
        .with_adapter_back_end(&adapter.get_info(), adapter.features()))
}
