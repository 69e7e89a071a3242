//! Materials and post effects that need no Rust struct. Their shader declares their parameters.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_shader_kiln::{
//!     ShaderKilnPlugin,
//!     material::{ShaderMaterial, ShaderMaterialPlugin},
//! };
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     let sphere = Mesh3d(assets.add(Sphere::new(1.0).into()));
//!     let from_a_file = assets.load::<ShaderMaterial>("rust.material.ron");
//!     commands.spawn((sphere.clone(), MeshMaterial3d(from_a_file)));
//!
//!     let in_code = ShaderMaterial::new(assets.load("dissolve.frag"))
//!         .with("amount", 0.4)
//!         .with("mask", assets.load::<Image>("noise.png"));
//!     commands.spawn((sphere, MeshMaterial3d(assets.add(in_code))));
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, ShaderKilnPlugin::default(), ShaderMaterialPlugin::default()))
//!     .add_systems(Startup, spawn)
//!     .run();
//! ```
//!
//! | Type | Plugin | Cargo feature |
//! |---|---|---|
//! | `ShaderMaterial` | `ShaderMaterialPlugin` | `pbr` |
//! | `ShaderMaterial2d` | `ShaderMaterial2dPlugin` | `sprite` |
//! | [`PostEffect`] | [`PostEffectPlugin`] | None |

#[cfg(any(feature = "pbr", feature = "sprite"))]
mod assets;
pub(crate) mod bind_group;
mod bound;
pub(crate) mod fullscreen;
#[cfg(any(feature = "pbr", feature = "sprite"))]
mod loader;
#[cfg(feature = "sprite")]
mod mesh2d;
#[cfg(feature = "pbr")]
mod mesh3d;
mod parameters;
mod post_effect;
mod value;

#[cfg(feature = "shadertoy")]
pub(crate) use bound::Binder;
#[cfg(feature = "sprite")]
pub use mesh2d::{ShaderMaterial2d, ShaderMaterial2dPlugin};
#[cfg(feature = "pbr")]
pub use mesh3d::{ShaderMaterial, ShaderMaterialPlugin};
pub use parameters::{Parameter, Parameters};
pub use post_effect::{PostEffect, PostEffectPlugin};
pub use value::ParameterValue;
