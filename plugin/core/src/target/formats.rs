//! The formats of storage textures, and the ways to access them.

use naga::{StorageFormat, common::wgsl::ToWgsl};
use wgpu_naga_bridge::{map_storage_format_from_naga, map_storage_format_to_naga};
use wgpu_types::{StorageTextureAccess, TextureFormat, TextureFormatFeatureFlags as Flags};

/// Every format that a shader can name.
#[rustfmt::skip]
const FORMATS: &[StorageFormat] = {
    use StorageFormat::*;
    &[
        R8Unorm, R8Snorm, R8Uint, R8Sint,
        Rg8Unorm, Rg8Snorm, Rg8Uint, Rg8Sint,
        Rgba8Unorm, Rgba8Snorm, Rgba8Uint, Rgba8Sint, Bgra8Unorm,
        R16Unorm, R16Snorm, R16Uint, R16Sint, R16Float,
        Rg16Unorm, Rg16Snorm, Rg16Uint, Rg16Sint, Rg16Float,
        Rgba16Unorm, Rgba16Snorm, Rgba16Uint, Rgba16Sint, Rgba16Float,
        R32Uint, R32Sint, R32Float,
        Rg32Uint, Rg32Sint, Rg32Float,
        Rgba32Uint, Rgba32Sint, Rgba32Float,
        Rgb10a2Uint, Rgb10a2Unorm, Rg11b10Ufloat, R64Uint,
    ]
};

/// Each access mode, with its name in WGSL and in profiles.
pub(crate) const ACCESSES: [(StorageTextureAccess, &str, Flags); 4] = [
    (StorageTextureAccess::ReadOnly, "read", Flags::STORAGE_READ_ONLY),
    (StorageTextureAccess::WriteOnly, "write", Flags::STORAGE_WRITE_ONLY),
    (StorageTextureAccess::ReadWrite, "read_write", Flags::STORAGE_READ_WRITE),
    (StorageTextureAccess::Atomic, "atomic", Flags::STORAGE_ATOMIC),
];

/// The flags that concern storage.
pub(crate) const ANY_ACCESS: Flags =
    ACCESSES[0].2.union(ACCESSES[1].2).union(ACCESSES[2].2).union(ACCESSES[3].2);

pub(crate) fn all() -> impl Iterator<Item = TextureFormat> {
    FORMATS.iter().copied().map(map_storage_format_from_naga)
}

/// A format's name in WGSL and in profiles.
pub(crate) fn name(format: TextureFormat) -> &'static str {
    map_storage_format_to_naga(format).map_or("non-storage", ToWgsl::to_wgsl)
}

pub(crate) fn access(wanted: StorageTextureAccess) -> (&'static str, Flags) {
    let found = ACCESSES.into_iter().find(|(access, ..)| *access == wanted);
    found.map_or(("", Flags::empty()), |(_, name, flag)| (name, flag))
}

pub(crate) fn access_names(flags: Flags) -> Vec<&'static str> {
    let allowed = ACCESSES.into_iter().filter(|(.., flag)| flags.contains(*flag));
    allowed.map(|(_, name, _)| name).collect()
}
