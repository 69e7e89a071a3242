//! A compiled shader.

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Reflection, gate::Requirement, reflect::Interface};

/// A compiled shader: SPIR-V, and what is known about it.
///
/// That a shader compiles does not mean that it can run. Ask [`Target::check`](crate::Target::check).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub(crate) path: String,
    pub(crate) spirv: Vec<u8>,
    pub(crate) wgsl: Option<String>,
    pub(crate) reflection: Reflection,
    /// Empty if wgpu cannot read the module.
    pub(crate) interface: Interface,
    /// What it needs that some GPUs lack.
    pub(crate) requirements: Vec<Requirement>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// Why wgpu cannot run this on any GPU.
    pub(crate) obstacles: Vec<Diagnostic>,
}

impl Module {
    /// The SPIR-V binary.
    pub fn spirv(&self) -> &[u8] {
        &self.spirv
    }

    /// Entry points, bindings and capabilities.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// The compiler's warnings. A cached module keeps them.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// For a WGSL shader whose SPIR-V wgpu would not read back as the same shader: the WGSL to
    /// give wgpu in its place, with imports and defs resolved.
    #[doc(hidden)]
    pub fn wgsl(&self) -> Option<&str> {
        self.wgsl.as_deref()
    }
}
