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

#![cfg_attr(
    not(all(feature = "glslang", feature = "external_compilers")),
    allow(dead_code, reason = "the front ends share helpers, and this build lacks some of them")
)]

mod back;
mod back_end;
#[cfg(feature = "bake")]
mod bake;
mod build;
mod cache;
mod cancellation;
mod compiler;
mod defs;
mod diagnostic;
mod emit;
mod forms;
mod front;
mod gate;
mod ir;
mod language;
mod legalize;
mod limits;
mod module;
mod outline;
mod pack;
mod recording;
mod reflect;
mod request;
mod settings;
mod source;
mod spirv;
#[cfg(feature = "bake")]
mod survey;
#[cfg(test)]
mod testing;
mod unit;

#[cfg(feature = "bake")]
pub use bake::{Bake, BakeError, Baked};
#[cfg(feature = "disk_cache")]
pub use cache::default_cache_dir;
pub use compiler::{Compiler, Origin, Outcome};
pub use defs::DefValue;
pub use diagnostic::{Code, Diagnostic, Severity, Span};
pub use gate::Target;
pub use language::{Language, Stage, UnknownName};
pub use module::Module;
pub use reflect::{
    Binding, BindingKind, EntryPoint, Reflection, SampleType, Texture, TextureDimension,
};
pub use request::Request;
pub use settings::Settings;
pub use source::{Files, Folder, MemoryFiles};

/// What the plugin and the command need beyond the public API. They pin this crate's exact
/// version; nothing here, or marked `doc(hidden)`, is promised to other programs.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "disk_cache")]
    pub use crate::cache::{DEFAULT_CACHE_LIMIT, DiskCache, Usage};
    #[cfg(feature = "bake")]
    pub use crate::survey::{Findings, Project, Status, Survey};
    pub use crate::{
        cancellation::Cancellation,
        compiler::{decode as decode_entry, encode as encode_entry},
        defs::{Defs, fault as def_fault},
        emit::TextFormat,
        forms::{DriverStage, HandedOver, browser_wgsl},
        front::wgsl::forget_composers,
        gate::{Fit, Misfit, Needed, PipelineInterface, StageModule},
        outline::{Outline, WgslOutline},
        pack::{Listed, Pack},
        recording::{DrawState, RecordedPipeline, RecordedStage, Recording, VertexBuffer},
        reflect::{BufferLayout, Field, RustField, StructLayout},
        settings::SETTINGS_FILE,
        source::{FolderWalk, Library},
        unit::{MATERIAL_BIND_GROUP, Memo},
    };
}
