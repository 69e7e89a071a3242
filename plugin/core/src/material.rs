//! Materials that have no Rust struct: the layout that a shader's reflection gives, and material files.
//!
//! ```
//! use shader_kiln::{Compiler, MemoryFiles, Request, material::{MaterialFile, MaterialLayout}};
//!
//! let files = MemoryFiles::default().with(
//!     "fade.wgsl",
//!     "@group(3) @binding(0) var<uniform> amount: f32; // @default(0.5) @range(0, 1)
//!      @fragment fn main() -> @location(0) vec4f { return vec4(amount); }",
//! );
//! let module = Compiler::default().compile(&Request::new("fade.wgsl"), &files).result.unwrap();
//! let layout = MaterialLayout::of(&module, 3).unwrap();
//! assert_eq!(layout.parameters[0].range, Some((0.0, 1.0)));
//!
//! let file = MaterialFile::parse("a.material.ron", br#"(shader: "fade.wgsl", params: {"amuont": 1})"#)?;
//! let errors = layout.fill(&file.assignments).errors;
//! assert_eq!(errors[0].help.as_deref(), Some("did you mean `amount`?"));
//! # Ok::<(), shader_kiln::Diagnostic>(())
//! ```

mod annotations;
mod file;
mod fit;
mod layout;
mod value;

pub use file::{AlphaMode, MATERIAL_SUFFIX, MaterialFile};
pub use layout::{
    DefaultTexture, FilledBuffers, LAYOUT_DEF, MaterialLayout, Parameter, ParameterKind,
};
pub use value::{Assignment, SourceLine, Value};
