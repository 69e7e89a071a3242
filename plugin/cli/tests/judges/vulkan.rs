//! `spirv-val`, on the SPIR-V that wgpu's Vulkan back end gives the driver.
//!
//! wgpu reads a module with naga and writes it anew for each pipeline. A driver may do anything
//! with invalid SPIR-V, so a right result on one driver does not show that a module is valid.

use std::{fs, process::Command};

use shader_kiln::Module;
use wgpu::naga::{
    back::spv,
    front,
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::{Capabilities, ValidationFlags, Validator},
};

/// Judges what wgpu writes from a module, with and without run-time checks.
pub fn validate(module: &Module) -> Result<(), String> {
    let reader_options = front::spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: true,
        block_ctx_dump_prefix: None,
    };
    let read = match module.wgsl() {
        Some(text) => front::wgsl::parse_str(text).unwrap(),
        None => front::spv::parse_u8_slice(module.spirv(), &reader_options).unwrap(),
    };
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&read).unwrap();
    for (lang_version, is_checked) in [((1, 3), true), ((1, 6), false)] {
        let policy =
            if is_checked { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
        let options = spv::Options {
            lang_version,
            flags: spv::WriterFlags::LABEL_VARYINGS | spv::WriterFlags::FORCE_POINT_SIZE,
            bounds_check_policies: BoundsCheckPolicies {
                index: policy,
                buffer: policy,
                image_load: policy,
                binding_array: BoundsCheckPolicy::Unchecked,
            },
            force_loop_bounding: is_checked,
            ..Default::default()
        };
        let words = spv::write_vec(&read, &info, &options, None).unwrap();
        spirv_val(bytemuck::cast_slice(&words)).map_err(|complaint| {
            format!("as wgpu writes it (checks: {is_checked}): {complaint}")
        })?;
    }
    Ok(())
}

/// Judges the bytes of a module.
pub fn spirv_val(spirv: &[u8]) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, spirv).unwrap();
    super::run(Command::new("spirv-val").args(["--target-env", "vulkan1.3"]).arg(file.path()))
        .map(drop)
}
