//! Compiles WGSL, GLSL, HLSL and SPIR-V into SPIR-V that wgpu runs, and says why when it cannot.
//!
//! This is the core of `bevy_shader_kiln` and of the `shader-kiln` command. It does not use Bevy.
//!
//! ```
//! use shader_kiln::{Compiler, MemoryFiles, Request, Target};
//!
//! let files = MemoryFiles::default().with(
//!     "orbit.wgsl",
//!     "@group(0) @binding(0) var<storage, read_write> orbit: array<f64>;
//!      @compute @workgroup_size(1) fn main() { orbit[0] *= orbit[1]; }",
//! );
//! let outcome = Compiler::default().compile(&Request::new("orbit.wgsl"), &files);
//! let module = outcome.result.expect("the shader is valid");
//! assert_eq!(module.reflection().bindings[0].name, "orbit");
//!
//! let refusals = Target::built_in("webgpu").unwrap().check(&module);
//! assert!(refusals[0].message.contains("SHADER_F64"));
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | Compile a shader | [`Compiler`], with a [`Request`] and some [`Files`] |
//! | Use packs, share reads between variants, cancel, or defer cache writes | [`Context`] |
//! | Learn whether a GPU can run a module | [`Target`] |
//! | Learn whether modules fit a pipeline | [`pipeline`] |
//! | See a module's bindings and the layouts of its buffers | [`reflection`] |
//! | Feed a shader's parameters by name, or read a material file | [`material`] |
//! | Read a Shadertoy project | [`shadertoy`] |
//! | Get a module in the form that one back end takes | [`output`] |
//! | Read a shader pack, or a game's recorded pipelines | [`pack`], [`recording`] |
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `glslang` | Yes | GLSL and HLSL. It needs a C++ compiler |
//! | `external_compilers` | Yes | slangc, dxc, vkd3d-compiler and the compilers that `kiln.ron` names |
//! | `disk_cache` | Yes | A folder that keeps compiled shaders between runs |
//! | `bake` | No | `Bake`, which makes packs, and the `check` module |
//! | `migrate` | No | The `migrate` module, which rewrites Bevy 0.19's WGSL as WESL |
//! | `watch` | No | The `watch` module, which gathers the file events of one save |
//! | `unstable` | No | What this crate's tests and benchmarks need. Any release may change it |
//!
//! On the web, `glslang` and `external_compilers` are accepted and add nothing.

#![cfg_attr(
    not(all(has_glslang, has_external_compilers)),
    allow(dead_code, reason = "the front ends share helpers, and this build lacks some of them")
)]

mod back;
mod back_end;
#[cfg(feature = "bake")]
mod bake;
mod build;
pub mod cache;
mod cancellation;
#[cfg(feature = "bake")]
pub mod check;
mod compiler;
mod containment;
mod context;
mod defs;
mod diagnostic;
mod engine;
mod folder;
mod front;
mod gate;
mod hlsl;
mod ir;
mod isolation;
mod key;
mod language;
mod legalize;
mod limits;
mod load;
pub mod material;
#[cfg(feature = "migrate")]
pub mod migrate;
mod module;
mod outline;
pub mod output;
pub mod pack;
pub mod pipeline;
pub mod recording;
mod reflect;
pub mod reflection;
mod request;
mod requirement;
mod settings;
pub mod shadertoy;
mod source;
mod spirv;
mod surface;
mod target;
#[cfg(test)]
mod testing;
mod tool;
mod unit;
#[cfg(feature = "unstable")]
pub mod unstable;
#[cfg(feature = "watch")]
pub mod watch;

#[cfg(feature = "bake")]
pub use bake::{Bake, BakeError, Baked};
pub use cache::PendingWrites;
#[cfg(feature = "disk_cache")]
pub use cache::default_cache_dir;
pub use cancellation::Cancellation;
pub use compiler::{Compiler, Fit, Origin, Outcome};
pub use containment::spawn_compiler_thread;
pub use context::{Context, SourceCache};
#[cfg(bevy_0_20)]
pub use defs::pipeline_constant;
pub use defs::{DefValue, Defs, check_def};
pub use diagnostic::{Code, Diagnostic, Severity, Span};
pub use engine::{BEVY_VERSION, MATERIAL_BIND_GROUP};
pub use folder::Folder;
pub use isolation::{can_glslang_end_the_program, isolate_glslang};
pub use language::{Language, Stage, UnknownName};
pub use module::Module;
pub use outline::{Outline, WgslOutline};
pub use reflection::{
    Binding, BindingKind, EntryPoint, Reflection, SampleType, Texture, TextureDimension,
};
pub use request::Request;
pub use settings::{SETTINGS_FILE, Settings};
pub use source::{Files, FolderWalk, Library, MemoryFiles};
pub use target::Target;
