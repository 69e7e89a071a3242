//! Pipelines to and from a recording.

use bevy::{
    mesh::VertexBufferLayout,
    prelude::*,
    render::render_resource::{
        BindGroupLayoutDescriptor, ComputePipelineDescriptor, FragmentState, PipelineDescriptor,
        RenderPipelineDescriptor, VertexState,
    },
};
use shader_kiln::recording::{DrawState, RecordedPipeline, RecordedStage, Recording, VertexBuffer};

use super::{MaterialKind, Pipeline, pipeline::Descriptor};
use crate::defs;

impl Pipeline {
    /// Adds it to a recording, with its stages in order. Says whether it was new.
    pub fn record(
        &self,
        mut stages: impl Iterator<Item = RecordedStage>,
        recording: &mut Recording,
    ) -> bool {
        let (groups, immediate_size) = self.descriptor.layout();
        let mut recorded = RecordedPipeline {
            groups: groups.iter().map(|group| recording.add_layout(&group.entries)).collect(),
            immediate_size,
            zeroes_workgroup_memory: self.descriptor.zeroes_workgroup_memory(),
            ..default()
        };
        match &self.descriptor {
            Descriptor::Compute(_) => recorded.compute = stages.next(),
            Descriptor::Render(render) => {
                (recorded.vertex, recorded.fragment) = (stages.next(), stages.next());
                let buffer = |VertexBufferLayout { array_stride, step_mode, attributes }| {
                    VertexBuffer { array_stride, step_mode, attributes }
                };
                recorded.draw = Some(DrawState {
                    buffers: render.vertex.buffers.iter().cloned().map(buffer).collect(),
                    targets: render.fragment.iter().flat_map(|it| it.targets.clone()).collect(),
                    primitive: render.primitive,
                    depth_stencil: render.depth_stencil.clone(),
                    multisample: render.multisample,
                });
            }
        }
        recording.add(recorded)
    }

    /// A recorded pipeline, which Bevy knows nothing of. Its stages name no shaders.
    pub fn of_recorded(recorded: &RecordedPipeline, recording: &Recording) -> Option<Self> {
        let groups = recording.groups(recorded).into_iter();
        let layout =
            groups.map(|entries| BindGroupLayoutDescriptor::new("warm-up", entries)).collect();
        let stage = |stage: &RecordedStage| {
            Some((
                Handle::default(),
                defs::to_bevy(&stage.defs),
                stage.entry_point.clone().map(Into::into),
            ))
        };
        let (immediate_size, zero_initialize_workgroup_memory) =
            (recorded.immediate_size, recorded.zeroes_workgroup_memory);
        let (shader, shader_defs, entry_point) =
            stage(recorded.compute.as_ref().or(recorded.vertex.as_ref())?)?;
        let descriptor = match recorded.draw.clone() {
            None => {
                PipelineDescriptor::ComputePipelineDescriptor(Box::new(ComputePipelineDescriptor {
                    label: None,
                    layout,
                    immediate_size,
                    shader,
                    shader_defs,
                    entry_point,
                    zero_initialize_workgroup_memory,
                }))
            }
            Some(DrawState { buffers, targets, primitive, depth_stencil, multisample }) => {
                let buffer = |VertexBuffer { array_stride, step_mode, attributes }| {
                    VertexBufferLayout { array_stride, step_mode, attributes }
                };
                let buffers = buffers.into_iter().map(buffer).collect();
                let fragment = recorded.fragment.as_ref().and_then(stage);
                PipelineDescriptor::RenderPipelineDescriptor(Box::new(RenderPipelineDescriptor {
                    label: None,
                    layout,
                    immediate_size,
                    vertex: VertexState { shader, shader_defs, entry_point, buffers },
                    fragment: fragment.map(|(shader, shader_defs, entry_point)| FragmentState {
                        shader,
                        shader_defs,
                        entry_point,
                        targets,
                    }),
                    primitive,
                    depth_stencil,
                    multisample,
                    zero_initialize_workgroup_memory,
                }))
            }
        };
        let mut pipeline = Self::new(usize::MAX, &descriptor);
        // With passthrough, a 3D material's entry points are named after their stages.
        if pipeline.material == Some(MaterialKind::Mesh3d) {
            for stage in pipeline.stages.iter_mut().filter(|stage| stage.entry_point.is_none()) {
                stage.served_as = Some(stage.stage.to_string());
            }
        }
        Some(pipeline)
    }
}
