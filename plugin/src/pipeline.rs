//! A pipeline that the game has asked for, in wgpu's types and the core's.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shader_kiln::{
    Defs, MATERIAL_BIND_GROUP, Stage,
    pipeline::{PipelineInterface, StageModule},
    recording::{DrawState, RecordedPipeline, RecordedStage, Recording},
};
use wgpu::BindGroupLayoutEntry;

/// All that decides a pipeline, besides the text of its shaders.
pub(crate) struct Pipeline {
    pub label: Option<String>,
    /// The stages, in the order in which they run.
    pub stages: Vec<PipelineStage>,
    pub state: Arc<PipelineState>,
    /// The kind of material that it draws, if it draws one.
    pub material: Option<MaterialKind>,
    /// Whether it went through `use_variants`.
    pub has_variants: bool,
}

/// What a pipeline asks of one shader.
#[derive(Clone)]
pub(crate) struct PipelineStage {
    pub stage: Stage,
    /// Without a name, the shader must have just one entry point for this stage.
    pub entry_point: Option<String>,
    /// Its defs, with its constants among them.
    pub defs: Defs,
}

/// The parts of a pipeline that are not shaders.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PipelineState {
    /// The entries of each bind group.
    pub groups: Vec<Vec<BindGroupLayoutEntry>>,
    pub immediate_size: u32,
    pub zeroes_workgroup_memory: bool,
    /// A compute pipeline has none.
    pub draw: Option<DrawState>,
}

impl PipelineState {
    /// The features that its formats, its polygon mode and its kinds of binding need.
    pub fn needed_features(&self) -> wgpu::Features {
        use wgpu::{BindingType, Features, PolygonMode, VertexFormat};

        let of_bindings = self.groups.iter().flatten().map(|entry| match entry.ty {
            BindingType::AccelerationStructure { .. } => Features::EXPERIMENTAL_RAY_QUERY,
            BindingType::StorageTexture { format, .. } => format.required_features(),
            _ => Features::empty(),
        });
        let mut needed = of_bindings.fold(Features::empty(), Features::union);
        let Some(draw) = &self.draw else { return needed };
        let colours = draw.targets.iter().flatten().map(|target| target.format);
        let formats = colours.chain(draw.depth_stencil.as_ref().map(|state| state.format));
        formats.for_each(|format| needed |= format.required_features());
        let has_doubles =
            draw.buffers.iter().flat_map(|buffer| &buffer.attributes).any(|attribute| {
                use VertexFormat::{Float64, Float64x2, Float64x3, Float64x4};
                matches!(attribute.format, Float64 | Float64x2 | Float64x3 | Float64x4)
            });
        if has_doubles {
            needed |= Features::VERTEX_ATTRIBUTE_64BIT;
        }
        needed
            | match draw.primitive.polygon_mode {
                PolygonMode::Fill => Features::empty(),
                PolygonMode::Line => Features::POLYGON_MODE_LINE,
                PolygonMode::Point => Features::POLYGON_MODE_POINT,
            }
    }
}

/// The kinds of material, each of which has its own bindings and vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MaterialKind {
    Mesh3d,
    Mesh2d,
    Ui,
}

impl Pipeline {
    /// How a message refers to this pipeline.
    pub fn name(&self) -> String {
        match &self.label {
            Some(label) => format!("the pipeline `{label}`"),
            None => "its pipeline".to_owned(),
        }
    }

    /// Whether it has a mesh stage in the place of a vertex stage. Bevy compiles such a pipeline.
    pub fn is_mesh_pipeline(&self) -> bool {
        self.stages.iter().any(|stage| stage.stage == Stage::Mesh)
    }

    /// Adds it to a recording, with its stages in order, and says whether it was new there.
    pub fn record(&self, stages: Vec<RecordedStage>, recording: &mut Recording) -> bool {
        let PipelineState { groups, immediate_size, zeroes_workgroup_memory, draw } = &*self.state;
        let mut recorded = RecordedPipeline {
            groups: groups.iter().map(|entries| recording.add_layout(entries)).collect(),
            immediate_size: *immediate_size,
            zeroes_workgroup_memory: *zeroes_workgroup_memory,
            draw: draw.clone(),
            ..RecordedPipeline::default()
        };
        let mut stages = stages.into_iter();
        if draw.is_some() {
            (recorded.vertex, recorded.fragment) = (stages.next(), stages.next());
        } else {
            recorded.compute = stages.next();
        }
        recording.add(recorded)
    }

    /// The pipeline that a recording describes, or `None` if its stages make no pipeline.
    pub fn of_recorded(recorded: &RecordedPipeline, recording: &Recording) -> Option<Self> {
        let stage = |(stage, recorded): (Stage, &RecordedStage)| PipelineStage {
            stage,
            entry_point: recorded.entry_point.clone(),
            defs: recorded.defs.clone(),
        };
        let stages: Vec<_> = recorded.stages().map(stage).collect();
        let state = PipelineState {
            groups: recording.groups(recorded).into_iter().map(<[_]>::to_vec).collect(),
            immediate_size: recorded.immediate_size,
            zeroes_workgroup_memory: recorded.zeroes_workgroup_memory,
            draw: recorded.draw.clone(),
        };
        state.takes(stages.iter().map(|stage| stage.stage)).then(|| Self {
            label: None,
            // A recording does not say, but every material's pipeline is the game's in the same way.
            has_variants: stages[0].defs.contains_key(MATERIAL_BIND_GROUP),
            stages,
            state: Arc::new(state),
            material: None,
        })
    }
}

impl PipelineState {
    /// Whether these are the stages of a pipeline of this kind.
    pub fn takes(&self, stages: impl Iterator<Item = Stage>) -> bool {
        matches!(
            (&stages.collect::<Vec<_>>()[..], &self.draw),
            ([Stage::Compute], None)
                | ([Stage::Vertex] | [Stage::Vertex, Stage::Fragment], Some(_))
        )
    }

    /// Whether the pipeline has a layout. Without one, wgpu derives it from the shaders.
    pub fn has_layout(&self) -> bool {
        !self.groups.is_empty() || self.immediate_size > 0
    }

    /// Whether a pipeline with this state can take the draw calls that are meant for another: the
    /// same bindings and vertices, in a pass with the same attachments.
    pub fn fits_draws_of(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (&self.draw, &other.draw) else { return false };
        let formats = |draw: &DrawState| {
            let colours = draw.targets.iter().map(|target| Some(target.as_ref()?.format));
            (colours.collect::<Vec<_>>(), draw.depth_stencil.as_ref().map(|depth| depth.format))
        };
        (&self.groups, self.immediate_size, &own.buffers)
            == (&other.groups, other.immediate_size, &others.buffers)
            && (own.primitive.topology, own.primitive.strip_index_format)
                == (others.primitive.topology, others.primitive.strip_index_format)
            && (formats(own), own.multisample.count) == (formats(others), others.multisample.count)
    }

    /// The entries of each bind group, as the core takes them.
    pub fn group_entries(&self) -> Vec<&[BindGroupLayoutEntry]> {
        self.groups.iter().map(Vec::as_slice).collect()
    }

    /// Lets the core look at some modules in a pipeline with this state.
    pub fn with_interface<T>(
        &self,
        stages: &[StageModule<'_>],
        look: impl FnOnce(&PipelineInterface<'_>) -> T,
    ) -> T {
        let draw = self.draw.as_ref();
        let buffers = draw.iter().flat_map(|draw| &draw.buffers);
        let attributes: Vec<_> = buffers.flat_map(|buffer| &buffer.attributes).copied().collect();
        let depth_stencil = draw.and_then(|draw| draw.depth_stencil.as_ref());
        look(&PipelineInterface {
            stages,
            groups: &self.group_entries(),
            immediate_size: self.immediate_size,
            vertex_attributes: &attributes,
            color_targets: draw.map_or(&[], |draw| &draw.targets),
            has_depth: depth_stencil.is_some_and(|state| state.format.has_depth_aspect()),
        })
    }
}
