//! Checks modules against the pipeline that will run them, by wgpu's rules and in the author's names.

mod bindings;
mod stage_io;

use wgpu_types::{BindGroupLayoutEntry, BindingType, ColorTargetState, VertexAttribute};

pub use crate::recording::{DrawState, VertexBuffer};
use crate::{
    Code, Defs, Diagnostic, Module, Stage, back,
    containment::contained,
    diagnostic::nearest,
    engine,
    engine::passes::Pass,
    module::LeftOut,
    reflection::{EntryPointInterface, Varying},
};

/// What a pipeline gives its shaders. A compute pipeline leaves the last three empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct PipelineInterface<'a> {
    /// The stages, in the order in which they run.
    pub stages: &'a [StageModule<'a>],
    /// The entries of each bind group. With no groups and no immediates, Bevy has wgpu derive the
    /// layout from the shaders, and any binding will do.
    pub groups: &'a [&'a [BindGroupLayoutEntry]],
    /// The size of the immediates, in bytes.
    pub immediate_size: u32,
    /// The attributes of all the vertex buffers.
    pub vertex_attributes: &'a [VertexAttribute],
    /// The colour targets, by location.
    pub color_targets: &'a [Option<ColorTargetState>],
    /// Whether there is a depth-stencil state whose format has depth.
    pub has_depth: bool,
}

/// The shader of one stage.
#[derive(Clone, Copy, Debug)]
pub struct StageModule<'a> {
    /// The stage.
    pub stage: Stage,
    /// Its module, which must have passed [`Target::check`](crate::Target::check).
    pub module: &'a Module,
    /// The entry point. Without a name, the module must have just one for this stage.
    pub entry_point: Option<&'a str>,
}

/// One way in which a module does not fit its pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Misfit {
    /// The stage whose module asks for what is not there.
    pub stage: Stage,
    /// The error, placed in that module.
    pub error: Diagnostic,
    /// When two stages disagree: the same error placed in the vertex module, for when that is the
    /// one that the game wrote or changed.
    pub in_vertex_stage: Option<Diagnostic>,
    /// The location of the input that the pipeline lacks, if that is the fault.
    pub(crate) missing_input: Option<u32>,
}

impl Misfit {
    /// Names the pass whose pipeline has these defs, and the def that tells it from the others.
    #[must_use]
    pub fn in_pass(mut self, defs: &Defs) -> Self {
        let Some(pass) = Pass::of(defs) else { return self };
        let def = self.missing_input.and_then(|location| pass.def_of_input(self.stage, location));
        let advice = match def.filter(|def| !defs.contains_key(*def)) {
            Some(def) => Some(format!(
                "this pass has it only with the def `{def}`: test that def, or give the mesh the attribute"
            )),
            None => pass
                .def()
                .map(|def| format!("if only the main pass needs it, test the def `{def}`")),
        };
        for error in [Some(&mut self.error), self.in_vertex_stage.as_mut()].into_iter().flatten() {
            error.message += &format!(", in {pass}");
            let help = error.help.take().filter(|_| def.is_none() || advice.is_none());
            error.help = help
                .into_iter()
                .chain(advice.clone())
                .reduce(|first, second| format!("{first}; {second}"));
        }
        self
    }

    /// The error as it concerns one stage's module, if it does.
    pub fn for_stage(&self, stage: Stage) -> Option<&Diagnostic> {
        match stage {
            _ if stage == self.stage => Some(&self.error),
            Stage::Vertex => self.in_vertex_stage.as_ref(),
            _ => None,
        }
    }
}

impl PipelineInterface<'_> {
    /// Every misfit. With none, wgpu will find no fault between these shaders and this pipeline.
    pub fn check(&self) -> Vec<Misfit> {
        let mut misfits = Vec::new();
        let mut vertex = None;
        for shader in self.stages {
            let misfit = |error| Misfit {
                stage: shader.stage,
                error,
                in_vertex_stage: None,
                missing_input: None,
            };
            let entry = match shader.entry() {
                Ok(entry) => entry,
                Err(errors) => {
                    misfits.extend(errors.into_iter().map(misfit));
                    continue;
                }
            };
            let mut errors = bindings::check(self, &shader.module.interface, entry);
            match shader.stage {
                Stage::Vertex => {
                    misfits.extend(stage_io::attributes(self, entry));
                    vertex = Some(entry);
                }
                Stage::Fragment => {
                    errors.extend(stage_io::targets(self, entry));
                    misfits.extend(vertex.iter().flat_map(|from| stage_io::varyings(from, entry)));
                }
                _ => {}
            }
            misfits.extend(errors.into_iter().map(misfit));
        }
        misfits
    }

    /// Whether a buffer that is too short for one of the game's shaders could be bound, since the
    /// layout gives it no least size. Only wgpu can notice that, and only in a module that it reads.
    pub fn leaves_a_buffer_size_open(&self) -> bool {
        self.stages.iter().any(|shader| {
            let used = shader.entry().into_iter().flat_map(|entry| &entry.resources);
            let resources = used.map(|index| &shader.module.interface.resources[*index]);
            // Bevy binds buffers that fit the declarations in its own modules.
            resources.filter(|resource| !engine::is_engine_file(&resource.site.place.file)).any(
                |resource| {
                    let group =
                        self.groups.get(resource.group as usize).copied().unwrap_or_default();
                    group.iter().any(|entry| {
                        entry.binding == resource.binding
                            && matches!(
                                entry.ty,
                                BindingType::Buffer { min_binding_size: None, .. }
                            )
                    })
                },
            )
        })
    }
}

impl StageModule<'_> {
    /// This fragment stage with inputs as wide as a vertex stage's outputs, for the back ends that
    /// [want equal types](crate::Target::wants_equal_varyings). `None` if they are so already, or
    /// if the two stages do not fit together anyway.
    pub fn widened_for(&self, vertex: &Self) -> Result<Option<Module>, Vec<Diagnostic>> {
        let (Ok(own), Ok(vertex)) = (self.entry(), vertex.entry()) else { return Ok(None) };
        let widths = vertex.output_widths();
        let is_narrow = |input: &&Varying| widths.get(&input.location) > Some(&input.ty.components);
        let Some(narrow) = own.inputs.iter().find(is_narrow) else { return Ok(None) };
        if !stage_io::varyings(vertex, own).is_empty() {
            return Ok(None);
        }
        let write = || {
            let mut read = self.module.read()?;
            back::varyings::widen(&mut read, &widths, |name| name == own.name);
            back::wgsl::write(&read, &back::validate(&read)?)
        };
        let refusal = |complaint| {
            let message = format!(
                "the fragment input {} is narrower than the vertex stage's output, which only \
                 Vulkan allows, and naga cannot write the shader with it widened: {complaint}",
                narrow.site.label()
            );
            let help = "declare the location in the same way in both stages";
            Vec::from(narrow.site.place.error(Code::Pipeline, message).with_help(help))
        };
        let text = contained(&self.module.path, || write().map_err(refusal))?;
        Ok(Some(Module { wgsl: Some(text), ..self.module.clone() }))
    }

    fn entry(&self) -> Result<&EntryPointInterface, Vec<Diagnostic>> {
        let Self { stage, module, entry_point } = *self;
        if !module.obstacles.is_empty() {
            return Err(module.obstacles.clone());
        }
        let is_asked_for = |left_out: &&LeftOut| {
            left_out.stage == stage && entry_point.is_none_or(|name| name == left_out.name)
        };
        if let Some(left_out) = module.left_out.iter().find(is_asked_for) {
            return Err(left_out.error.clone().into());
        }
        let all = module.interface.entry_points.iter();
        let of_stage = all.clone().filter(|entry| entry.stage == stage);
        let mut named =
            of_stage.clone().filter(|entry| entry_point.is_none_or(|n| n == entry.name));
        let message = match (named.next(), named.next(), entry_point) {
            (Some(entry), None, _) => return Ok(entry),
            (Some(_), Some(_), _) => {
                format!("the pipeline names no {stage} entry point, and the shader has several")
            }
            (None, _, Some(name)) => {
                format!(
                    "the pipeline runs the {stage} entry point `{name}`, which the shader lacks"
                )
            }
            (None, _, None) => {
                format!("the pipeline runs a {stage} entry point, and the shader has none")
            }
        };
        let present: Vec<_> =
            all.map(|entry| format!("`{}` ({})", entry.name, entry.stage)).collect();
        let names = of_stage.map(|entry| entry.name.as_str());
        Err(Diagnostic::error(Code::Pipeline, &module.path, message)
            .with_help(format!("it has {}", present.join(", ")))
            .suggesting(entry_point.and_then(|name| nearest(name, names)))
            .into())
    }
}
