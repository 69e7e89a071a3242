//! The names that most games use. None of them is in Bevy's prelude.

pub use crate::{
    engine::use_variants,
    error_look::ErrorLook,
    packs::ShaderPacksPlugin,
    plugin::{CacheLocation, ShaderKilnPlugin},
    status::{ShaderChanged, ShaderKiln, ShaderState, ShaderStatus, shaders_settled},
    systems::ShaderKilnSystems,
};
