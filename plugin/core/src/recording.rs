//! The pipelines that a game has used, as a RON file.

mod outdated;

use std::{collections::BTreeMap, fs, io, path::Path};

use ron::{extensions::Extensions, ser::PrettyConfig};
use serde::{Deserialize, Serialize};
use wgpu_types::{
    BindGroupLayoutEntry, ColorTargetState, DepthStencilState, MultisampleState, PrimitiveState,
    VertexAttribute, VertexStepMode,
};

use crate::{
    Code, Diagnostic, Request, Stage, defs::Defs, engine, settings::parse_ron, source::SourceFile,
};

const VERSION: u32 = 1;

/// The def that a recording gives a stage whose shader is made in code, and so is in no file.
pub const IN_CODE_DEF: &str = "SHADER_MADE_IN_CODE";

/// A set of pipelines. Its text is sorted, so equal sets are equal files.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The bind group layouts, by names that are made from their contents.
    layouts: BTreeMap<String, Vec<BindGroupLayoutEntry>>,
    /// The pipelines, by their text in RON.
    pipelines: BTreeMap<String, RecordedPipeline>,
    /// The file that each of those was read from, for messages.
    files: BTreeMap<String, String>,
}

/// One pipeline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecordedPipeline {
    /// The fragment stage. It comes first, so that a material's pipelines stand together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fragment: Option<RecordedStage>,
    /// The vertex stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertex: Option<RecordedStage>,
    /// The compute stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compute: Option<RecordedStage>,
    /// The name of each bind group's layout, from [`Recording::add_layout`].
    pub groups: Vec<String>,
    /// The size of the immediates, in bytes.
    pub immediate_size: u32,
    /// Whether workgroup memory starts as zeroes.
    pub zeroes_workgroup_memory: bool,
    /// The rest of a render pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draw: Option<DrawState>,
}

/// One stage's variant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecordedStage {
    /// The asset path.
    pub shader: String,
    /// The entry point, if the pipeline names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<String>,
    /// The defs from the pipeline, from Bevy, and from imported modules.
    pub defs: Defs,
    /// The defs that the game's code or a `.meta` file sets. They win over the others.
    #[serde(skip_serializing_if = "Defs::is_empty")]
    pub own_defs: Defs,
}

/// What a render pipeline has besides shaders and bindings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DrawState {
    /// The layouts of the vertex buffers.
    pub buffers: Vec<VertexBuffer>,
    /// The colour targets, by location.
    pub targets: Vec<Option<ColorTargetState>>,
    /// How vertices are assembled into primitives and rasterized.
    pub primitive: PrimitiveState,
    /// The depth and stencil tests, if the pipeline has such an attachment.
    pub depth_stencil: Option<DepthStencilState>,
    /// How the pipeline is multisampled.
    pub multisample: MultisampleState,
}

/// A vertex buffer's layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VertexBuffer {
    /// The bytes from one element to the next.
    pub array_stride: u64,
    /// Whether an element belongs to a vertex or to an instance.
    pub step_mode: VertexStepMode,
    /// The attributes in each element.
    pub attributes: Vec<VertexAttribute>,
}

/// The version is read first, since a later one may have fields that this build would call
/// mistakes.
#[derive(Deserialize)]
struct RecordingHeader {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordingFile {
    version: u32,
    #[serde(default)]
    pipelines: Vec<RecordedPipeline>,
    #[serde(default)]
    layouts: BTreeMap<String, Vec<BindGroupLayoutEntry>>,
}

fn options() -> ron::Options {
    ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME)
}

/// The request for a recorded shader, with no defs.
pub(crate) fn request_of_recorded(path: &str) -> Request {
    if RecordedStage::is_foreign(path) { Request::foreign(path) } else { Request::new(path) }
}

impl RecordedStage {
    /// Whether the shader at a path is Bevy's or another crate's, as all embedded WGSL is.
    pub fn is_foreign(path: &str) -> bool {
        engine::is_embedded_wgsl(path)
    }

    /// The request for its variant.
    pub fn request(&self) -> Request {
        let request = request_of_recorded(&self.shader);
        request.with_defs(&self.own_defs).with_pipeline_defs(self.defs.clone())
    }
}

impl RecordedPipeline {
    fn to_ron(&self) -> String {
        options().to_string(self).unwrap_or_default()
    }

    /// Its stages, in the order in which they run.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, &RecordedStage)> {
        let all = [
            (Stage::Vertex, &self.vertex),
            (Stage::Fragment, &self.fragment),
            (Stage::Compute, &self.compute),
        ];
        all.into_iter().filter_map(|(stage, recorded)| Some((stage, recorded.as_ref()?)))
    }

    /// The version of Bevy that it was recorded with, if that is not [this build's](crate::BEVY_VERSION).
    /// Its layouts and defs are then of no use.
    pub fn other_bevy(&self) -> Option<&'static str> {
        let bevy = self.stages().find_map(|(_, stage)| engine::bevy_of_defs(&stage.defs));
        bevy.filter(|bevy| *bevy != engine::BEVY_VERSION)
    }
}

impl Recording {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let bytes = fs::read(path).map_err(|error| {
            Diagnostic::error(
                Code::Unreadable,
                &name,
                format!("cannot read the recording: {error}"),
            )
        })?;
        Self::parse(&name, &bytes)
    }

    pub(crate) fn parse(name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let file = SourceFile::decode(name, bytes)?;
        if file.text.trim().is_empty() {
            return Ok(Self::default());
        }
        let fault = |message: String, word: &str| {
            let span = file.text.find(word).and_then(|at| file.span_of_offset(at));
            Diagnostic::error(Code::Settings, name, message).at(span)
        };
        let RecordingHeader { version } = parse_ron(&file)?;
        if version != VERSION {
            return Err(fault(
                format!("the recording has version {version}; this build reads {VERSION}"),
                "version",
            ));
        }
        let RecordingFile { pipelines, layouts, .. } = parse_ron(&file)?;
        let mut recording = Self { layouts, ..Self::default() };
        for pipeline in pipelines {
            if let Some(group) =
                pipeline.groups.iter().find(|name| !recording.layouts.contains_key(*name))
            {
                return Err(fault(format!("the recording has no layout named `{group}`"), group));
            }
            recording.add(pipeline);
        }
        recording.files =
            recording.pipelines.keys().map(|text| (text.clone(), name.to_owned())).collect();
        Ok(recording)
    }

    /// Adds a bind group layout, and gives the name to put in [`RecordedPipeline::groups`].
    pub fn add_layout(&mut self, entries: &[BindGroupLayoutEntry]) -> String {
        let mut entries = entries.to_vec();
        entries.sort_by_key(|entry| entry.binding);
        let text = options().to_string(&entries).unwrap_or_default();
        let name = blake3::hash(text.as_bytes()).to_hex()[..12].to_owned();
        self.layouts.insert(name.clone(), entries);
        name
    }

    /// Adds a pipeline, and says whether it is new.
    pub fn add(&mut self, pipeline: RecordedPipeline) -> bool {
        self.pipelines.insert(pipeline.to_ron(), pipeline).is_none()
    }

    /// Keeps the pipelines that `keep` chooses, and the layouts that they use.
    pub fn retain(&mut self, mut keep: impl FnMut(&RecordedPipeline) -> bool) {
        let Self { layouts, pipelines, .. } = self;
        pipelines.retain(|_, pipeline| keep(pipeline));
        layouts.retain(|name, _| pipelines.values().any(|pipeline| pipeline.groups.contains(name)));
    }

    /// The file that a pipeline was read from, unless it was added in code.
    pub fn file_of(&self, pipeline: &RecordedPipeline) -> Option<&str> {
        self.files.get(&pipeline.to_ron()).map(String::as_str)
    }

    /// Adds all the pipelines and layouts of another recording.
    pub fn merge(&mut self, mut other: Self) {
        self.layouts.append(&mut other.layouts);
        self.pipelines.append(&mut other.pipelines);
        self.files.append(&mut other.files);
    }

    /// Every pipeline.
    pub fn pipelines(&self) -> impl Iterator<Item = &RecordedPipeline> {
        self.pipelines.values()
    }

    /// The entries of each of a pipeline's bind groups.
    pub fn groups(&self, pipeline: &RecordedPipeline) -> Vec<&[BindGroupLayoutEntry]> {
        pipeline
            .groups
            .iter()
            .map(|name| self.layouts.get(name).map_or(&[][..], Vec::as_slice))
            .collect()
    }

    /// Writes the recording with one line for each stage and each layout entry.
    pub(crate) fn to_ron(&self) -> String {
        let pipelines = self.pipelines().cloned().collect();
        let stored = RecordingFile { version: VERSION, pipelines, layouts: self.layouts.clone() };
        let layout = PrettyConfig::new().depth_limit(3).new_line("\n");
        options().to_string_pretty(&stored, layout).unwrap_or_default() + "\n"
    }

    /// The text of a recording once [`Recording::merge_into`] has added this one. `name` is for messages.
    pub fn merged_into_text(&self, name: &str, text: &str) -> Result<String, Diagnostic> {
        let mut all = Self::parse(name, text.as_bytes())?;
        all.update(self);
        Ok(all.to_ron())
    }

    /// Adds this to what a file holds, or makes the file. One that cannot be read is left alone.
    ///
    /// Where this shows that a bind group's layout has changed, the file's pipelines get the new one.
    pub fn merge_into(&self, path: &Path) -> Result<(), Diagnostic> {
        let mut all = if path.exists() { Self::read(path)? } else { Self::default() };
        all.update(self);
        all.write(path)
    }

    /// Replaces a file with this, in one step.
    pub fn write(&self, path: &Path) -> Result<(), Diagnostic> {
        let write = || -> io::Result<()> {
            let unfinished = path.with_added_extension(format!("{}.tmp", std::process::id()));
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            fs::write(&unfinished, self.to_ron())?;
            fs::rename(unfinished, path)
        };
        write().map_err(|error| {
            let message = format!("cannot write the recording: {error}");
            Diagnostic::error(Code::Unreadable, &path.display().to_string(), message)
        })
    }
}
