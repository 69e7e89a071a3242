//! A pipeline that the game has asked Bevy for.

use std::sync::Arc;

use bevy::{
    asset::AssetId,
    prelude::*,
    render::render_resource::{
        BindGroupLayoutDescriptor, ComputePipelineDescriptor, PipelineDescriptor,
        RenderPipelineDescriptor,
    },
    shader::ShaderDefVal,
};
use shader_kiln::{
    Compiler, DefValue, Defs, Diagnostic, MATERIAL_BIND_GROUP, Module, Stage,
    output::DriverStage,
    pipeline::{Misfit, PipelineInterface, StageModule},
};

use super::variant;
use crate::defs;

/// A pipeline's description, copied out of the render world.
pub(crate) struct Pipeline {
    /// Its place in Bevy's pipeline cache.
    pub index: usize,
    pub stages: Vec<PipelineStage>,
    /// `None` if it does not draw a material.
    pub material: Option<MaterialKind>,
    pub(super) descriptor: Descriptor,
}

pub(super) enum Descriptor {
    Render(Box<RenderPipelineDescriptor>),
    Compute(Box<ComputePipelineDescriptor>),
}

/// What a pipeline asks of one shader.
pub(crate) struct PipelineStage {
    pub stage: Stage,
    /// The shader that the game named.
    pub shader: AssetId<Shader>,
    /// Where Bevy looks for it: under the same id, or under a variant's.
    pub slot: AssetId<Shader>,
    /// As the game named it.
    pub entry_point: Option<String>,
    /// The name that we put in the descriptor, where the game gave none.
    pub served_as: Option<String>,
    pub defs: Defs,
    /// Those of `defs` that Bevy does not know of.
    pub added_defs: Defs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MaterialKind {
    Mesh3d,
    Mesh2d,
    Ui,
}

impl PipelineStage {
    /// The entry point that Bevy asks wgpu for.
    pub fn name_in_descriptor(&self) -> Option<&str> {
        self.entry_point.as_deref().or(self.served_as.as_deref())
    }

    fn new(
        stage: Stage,
        shader: &Handle<Shader>,
        entry_point: Option<&str>,
        defs: &[ShaderDefVal],
    ) -> Self {
        let mut defs = defs::from_bevy(defs);
        let name = entry_point.map(str::to_owned);
        let (entry_point, served_as) = match defs.remove(variant::ANY_ENTRY_POINT) {
            Some(_) => (None, name),
            None => (name, None),
        };
        Self {
            stage,
            shader: variant::source_of(shader.id()),
            slot: shader.id(),
            entry_point,
            served_as,
            defs,
            added_defs: Defs::new(),
        }
    }
}

impl Pipeline {
    pub fn new(index: usize, descriptor: &PipelineDescriptor) -> Self {
        let (mut stages, descriptor) = match descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(render) => {
                let vertex = &render.vertex;
                let mut stages = vec![PipelineStage::new(
                    Stage::Vertex,
                    &vertex.shader,
                    vertex.entry_point.as_deref(),
                    &vertex.shader_defs,
                )];
                stages.extend(render.fragment.iter().map(|fragment| {
                    PipelineStage::new(
                        Stage::Fragment,
                        &fragment.shader,
                        fragment.entry_point.as_deref(),
                        &fragment.shader_defs,
                    )
                }));
                (stages, Descriptor::Render(render.clone()))
            }
            PipelineDescriptor::ComputePipelineDescriptor(compute) => {
                let stage = PipelineStage::new(
                    Stage::Compute,
                    &compute.shader,
                    compute.entry_point.as_deref(),
                    &compute.shader_defs,
                );
                (vec![stage], Descriptor::Compute(compute.clone()))
            }
        };
        let material = match stages[0].defs.get(MATERIAL_BIND_GROUP) {
            Some(DefValue::UInt(2)) => Some(MaterialKind::Mesh2d),
            Some(_) => Some(MaterialKind::Mesh3d),
            None => {
                (descriptor.label() == Some("ui_material_pipeline")).then_some(MaterialKind::Ui)
            }
        };
        // Bevy gives UI materials no such def.
        if material == Some(MaterialKind::Ui) {
            for stage in &mut stages {
                stage.added_defs.insert(MATERIAL_BIND_GROUP.to_owned(), DefValue::UInt(1));
                stage.defs.extend(stage.added_defs.clone());
            }
        }
        Self { index, stages, material, descriptor }
    }

    /// Whether it looks for its modules under ids of their own.
    pub fn has_variants(&self) -> bool {
        self.stages.iter().all(|stage| stage.slot != stage.shader)
    }

    fn stage_modules<'a>(&'a self, modules: &'a [Arc<Module>]) -> Vec<StageModule<'a>> {
        let stages = self.stages.iter().zip(modules).map(|(stage, module)| StageModule {
            stage: stage.stage,
            module,
            entry_point: stage.entry_point.as_deref(),
        });
        stages.collect()
    }

    /// Asks the core about this pipeline with these modules, one for each stage.
    fn ask<T>(
        &self,
        modules: &[Arc<Module>],
        question: impl FnOnce(&PipelineInterface<'_>) -> T,
    ) -> T {
        let stages = self.stage_modules(modules);
        let (groups, immediate_size) = self.descriptor.layout();
        let groups = Vec::from_iter(groups.iter().map(|group| group.entries.as_slice()));
        let interface =
            PipelineInterface { stages: &stages, groups: &groups, immediate_size, ..default() };
        let Descriptor::Render(render) = &self.descriptor else { return question(&interface) };
        let attributes = render.vertex.buffers.iter().flat_map(|buffer| buffer.attributes.clone());
        question(&PipelineInterface {
            vertex_attributes: &Vec::from_iter(attributes),
            color_targets: render.fragment.as_ref().map_or(&[], |fragment| &fragment.targets),
            has_depth: render
                .depth_stencil
                .as_ref()
                .is_some_and(|state| state.format.has_depth_aspect()),
            ..interface
        })
    }

    /// How these modules, one for each stage, fail to fit it.
    pub fn misfits(&self, modules: &[Arc<Module>]) -> Vec<Misfit> {
        self.ask(modules, |interface| interface.check())
    }

    /// The fragment stage's module with inputs as wide as the vertex stage's outputs, if it has
    /// narrower ones.
    pub fn widened_fragment(
        &self,
        modules: &[Arc<Module>],
    ) -> Result<Option<Module>, Vec<Diagnostic>> {
        match &self.stage_modules(modules)[..] {
            [vertex, fragment] => fragment.widened_for(vertex),
            _ => Ok(None),
        }
    }

    /// Whether it has all that wgpu needs of a pipeline whose modules it has not read.
    pub fn can_go_to_driver(&self) -> bool {
        let is_named = |stage: &PipelineStage| stage.name_in_descriptor().is_some();
        !self.descriptor.layout().0.is_empty() && self.stages.iter().all(is_named)
    }

    /// These modules as the driver must get them. `None` if one may not fit, or cannot be written so.
    pub fn for_driver(&self, compiler: &Compiler, modules: &[Arc<Module>]) -> Option<Vec<Vec<u8>>> {
        // Nothing checks them after this, and a misfit would take the driver down.
        let is_safe = |interface: &PipelineInterface<'_>| {
            interface.check().is_empty() && !interface.leaves_a_buffer_size_open()
        };
        self.ask(modules, is_safe).then_some(())?;
        let groups =
            Vec::from_iter(self.descriptor.layout().0.iter().map(|it| it.entries.as_slice()));
        let form = |(stage, module): (&PipelineStage, &Arc<Module>)| {
            let stage = DriverStage {
                stage: stage.stage,
                entry_point: stage.entry_point.as_deref(),
                served_as: stage.name_in_descriptor()?,
                groups: &groups,
                zeroes_workgroup_memory: self.descriptor.zeroes_workgroup_memory(),
            };
            compiler.for_driver(module, &stage).ok()
        };
        self.stages.iter().zip(modules).map(form).collect()
    }

    /// How a message refers to this pipeline.
    pub fn name(&self) -> String {
        self.descriptor
            .label()
            .map_or("its pipeline".to_owned(), |label| format!("the pipeline `{label}`"))
    }
}

impl Descriptor {
    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Render(render) => render.label.as_deref(),
            Self::Compute(compute) => compute.label.as_deref(),
        }
    }

    pub fn zeroes_workgroup_memory(&self) -> bool {
        match self {
            Self::Render(render) => render.zero_initialize_workgroup_memory,
            Self::Compute(compute) => compute.zero_initialize_workgroup_memory,
        }
    }

    /// The bind group layouts, and the size of the immediates.
    pub fn layout(&self) -> (&[BindGroupLayoutDescriptor], u32) {
        match self {
            Self::Render(render) => (&render.layout, render.immediate_size),
            Self::Compute(compute) => (&compute.layout, compute.immediate_size),
        }
    }
}
