//! A compiled shader.

use serde::{Deserialize, Serialize};

use crate::{
    Diagnostic, Reflection, Stage,
    diagnostic::with_causes,
    ir::read_spirv,
    reflection::{BufferLayout, Interface, MaterialInterface, Resource, Widths},
    requirement::{BackEndFault, Requirement},
};

/// A compiled shader: SPIR-V, and what is known about it.
///
/// That a shader compiles does not mean that it can run. Ask [`Target::check`](crate::Target::check).
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub(crate) path: String,
    pub(crate) spirv: Vec<u8>,
    pub(crate) wgsl: Option<String>,
    pub(crate) reflection: Reflection,
    /// The interface is empty if wgpu cannot read the module.
    pub(crate) interface: Interface,
    /// What it needs that some GPUs lack.
    pub(crate) requirements: Vec<Requirement>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// Why wgpu cannot run this on any GPU.
    pub(crate) obstacles: Vec<Diagnostic>,
    /// Why some back ends cannot run this.
    pub(crate) back_end_faults: Vec<BackEndFault>,
    /// The outputs of Bevy's vertex shader that fragment inputs were placed at by their names.
    pub(crate) bevy_varyings: Widths,
    /// Whether it was made with every back end in mind, and not just Vulkan.
    pub(crate) is_portable: bool,
    /// Why lavapipe would take too long to compile it.
    pub(crate) software_obstacle: Option<Diagnostic>,
    pub(crate) left_out: Vec<LeftOut>,
    pub(crate) material: MaterialInterface,
}

/// An entry point that a variant lacks, because it needs an `override` that has no value. Another
/// stage of the pipeline may have that value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LeftOut {
    pub name: String,
    pub stage: Stage,
    /// The error for a pipeline that runs it.
    pub error: Diagnostic,
}

/// A module without its SPIR-V, as the cache and packs store it beside that.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Module")]
pub(crate) struct Metadata {
    path: String,
    #[serde(skip)]
    spirv: Vec<u8>,
    wgsl: Option<String>,
    reflection: Reflection,
    interface: Interface,
    requirements: Vec<Requirement>,
    warnings: Vec<Diagnostic>,
    obstacles: Vec<Diagnostic>,
    // Older packs lack the fields that follow.
    #[serde(default)]
    back_end_faults: Vec<BackEndFault>,
    #[serde(default)]
    bevy_varyings: Widths,
    #[serde(default)]
    is_portable: bool,
    #[serde(default)]
    software_obstacle: Option<Diagnostic>,
    #[serde(default)]
    left_out: Vec<LeftOut>,
    #[serde(default)]
    material: MaterialInterface,
}

#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct MetadataOf<'a>(#[serde(with = "Metadata")] pub &'a Module);

#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct WithoutSpirv(#[serde(with = "Metadata")] Module);

impl WithoutSpirv {
    pub fn with(self, spirv: Vec<u8>) -> Module {
        Module { spirv, ..self.0 }
    }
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

    /// The buffers that the module declares.
    pub fn buffers(&self) -> impl Iterator<Item = BufferLayout<'_>> {
        self.interface.resources.iter().filter_map(Resource::as_buffer)
    }

    /// The compiler's warnings. A cached module keeps them.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Why lavapipe, which emulates a GPU in software, would take too long to compile it.
    pub fn software_obstacle(&self) -> Option<&Diagnostic> {
        self.software_obstacle.as_ref()
    }

    /// If wgpu would not read the SPIR-V back as the same shader: the WGSL to give it instead,
    /// with imports and defs resolved.
    pub fn wgsl(&self) -> Option<&str> {
        self.wgsl.as_deref()
    }

    /// The module as wgpu reads it.
    pub(crate) fn read(&self) -> Result<naga::Module, String> {
        match self.wgsl() {
            Some(text) => naga::front::wgsl::parse_str(text).map_err(|error| with_causes(&error)),
            None => read_spirv(self.spirv()),
        }
    }
}
