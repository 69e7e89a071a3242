//! The shader pipeline for Bevy: WGSL, WESL, GLSL, HLSL and SPIR-V compile at load time, reload as they
//! are edited, come from a cache, and are refused with a reason when the GPU cannot run them.
//!
//! # Getting started
//!
//! Add [`ShaderKilnPlugin`] after Bevy's own plugins. That is the whole set-up.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_shader_kiln::prelude::*;
//!
//! App::new().add_plugins((DefaultPlugins, ShaderKilnPlugin::default())).run();
//! ```
//!
//! Shaders stay `Handle<Shader>`, so a material names `"shaders/water.frag"` or
//! `"shaders/water.hlsl"` where it would name a WGSL file. From then on:
//!
//! - Every pipeline of the app is built on all cores from a cache of compiled shaders. The
//!   pipelines of the last run are built as soon as the GPU is there, before Bevy asks for them.
//! - A shader reloads when it, or anything that it includes, is saved. A save that does not compile,
//!   or does not fit a pipeline, is logged with its line, and the last good version keeps drawing.
//! - A material whose shader has never worked draws the [`ErrorLook`]. The game does not quit.
//!
//! # Materials from a shader alone
//!
//! The [`material`] module has materials and post effects that need no Rust struct. Their shaders
//! declare the parameters, and a surface shader is lit by Bevy.
//!
//! # A loading screen
//!
//! [`shaders_settled`] is a run condition that turns true once every shader and pipeline that the
//! scene needs is ready or has failed. [`ShaderKiln::progress`] feeds a progress bar.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_shader_kiln::prelude::*;
//! #[derive(Component)]
//! struct LoadingScreen;
//!
//! fn lift(mut commands: Commands, screen: Single<Entity, With<LoadingScreen>>) {
//!     commands.entity(*screen).despawn();
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, ShaderKilnPlugin::default()))
//!     .add_systems(Update, lift.run_if(shaders_settled))
//!     .run();
//! ```
//!
//! # Knowing how a shader is doing
//!
//! The resource [`ShaderKiln`] has the [`ShaderStatus`] of each of the game's shaders, by path or by
//! handle. The message [`ShaderChanged`] is written whenever one changes.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_shader_kiln::prelude::*;
//! fn beep_on_errors(mut changes: MessageReader<ShaderChanged>) {
//!     for change in changes.read().filter(|change| change.status.state != ShaderState::Ready) {
//!         println!("\x07{} has {} messages", change.status.path, change.status.diagnostics.len());
//!     }
//! }
//! ```
//!
//! # Trying a weaker GPU
//!
//! A [`Target`] describes a kind of GPU. It is built in, or loaded from a profile that
//! `shader-kiln profile` has written. The plugin can treat the real GPU as if it had no more.
//!
//! ```no_run
//! use bevy_shader_kiln::{ShaderKilnPlugin, Target};
//!
//! let handheld = Target::from_file("profiles/handheld.ron")?;
//! let plugin = ShaderKilnPlugin::default().narrowed_to(handheld);
//! # Ok::<(), bevy_shader_kiln::Diagnostic>(())
//! ```
//!
//! # Shipping
//!
//! `shader-kiln bake` turns the asset folder into one pack, and [`ShaderPacksPlugin`] loads it. A
//! game that ships a pack needs none of the default features but `pbr`, and so no compilers.
//!
//! A game for the browser keeps the same features. It composes WGSL there, and takes every other
//! language from a pack.
//!
//! # Windows and macOS
//!
//! Call [`isolate_glslang`] first in `main`, so that a half-typed line of GLSL or HLSL that crashes
//! the compiler cannot end the game. On Linux that protection needs no call.
//!
//! # Cargo features
//!
//! | Feature | Default | What it adds |
//! |---|---|---|
//! | `disk_cache` | yes | Keeps compiled shaders, and the list of pipelines to prebuild, between runs |
//! | `external_compilers` | yes | Slang, DXBC, and the compilers that `kiln.ron` names |
//! | `glslang` | yes | GLSL and HLSL. It needs a C++ compiler |
//! | `hot_reload` | yes | Watches the asset folder, and reloads shaders as they are saved |
//! | `pbr` | yes | `ShaderMaterial`, and [`use_variants`] for every 3D material. A 2D game can leave it out |
//! | `sprite` | no | `ShaderMaterial2d` |
//! | `ui` | no | Lets a UI material keep its old pipeline while a new one builds |
//! | `overlay` | no | Shows shader errors over the game |
//! | `passthrough` | no | On Vulkan, hands the driver cached SPIR-V that wgpu would otherwise rewrite |
//! | `shadertoy` | no | `ShadertoyMaterial` and `ShadertoyPlayer`, which feed Shadertoy shaders their inputs |
//!
//! The repository's `docs` folder is the manual: languages, bindings, targets, packs and the command.

#![cfg_attr(
    all(feature = "hot_reload", target_arch = "wasm32"),
    expect(
        dead_code,
        reason = "the web accepts this feature, and has no watcher to use its parts"
    )
)]

mod assets;
#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod bench;
mod coordinator;
mod engine;
mod error_look;
mod gpu;
mod jobs;
mod layouts;
pub mod material;
mod measurements;
#[cfg(feature = "overlay")]
mod overlay;
mod packs;
mod pipeline;
mod platform;
mod plugin;
pub mod prelude;
mod report;
mod scene;
mod shader_defs;
#[cfg(feature = "shadertoy")]
pub mod shadertoy;
mod snapshot;
mod status;
mod struct_check;
mod sync;
mod systems;
mod tracker;
#[cfg(all(feature = "hot_reload", not(target_arch = "wasm32")))]
mod watch;

pub use engine::{AnyPipelineDescriptor, use_variants};
pub use error_look::ErrorLook;
#[cfg(feature = "overlay")]
pub use overlay::ErrorOverlay;
pub use packs::ShaderPacksPlugin;
pub use plugin::{CacheLocation, ShaderKilnPlugin};
pub use shader_defs::ShaderDefs;
pub use shader_kiln::{
    Code, DefValue, Diagnostic, Origin, Settings, Severity, Span, Target, isolate_glslang,
};
pub use status::{
    Counters, Progress, ShaderChanged, ShaderKiln, ShaderState, ShaderStatus, ShaderVariant,
    shaders_settled,
};
pub use struct_check::{ShaderStruct, StructCheck};
pub use systems::ShaderKilnSystems;
