//! Shadertoy projects: a `shadertoy.ron` that says which files of its folder are which tabs.
//!
//! ```
//! use shader_kiln::shadertoy::{Buffer, ChannelSource, ShadertoyProject};
//!
//! let text = r#"(
//!     buffer_a: (shader: "trails.glsl", channels: {0: (source: Buffer(A))}),
//!     image: (shader: "image.glsl", channels: {0: (source: Buffer(A))}),
//! )"#;
//! let project = ShadertoyProject::parse("toy/shadertoy.ron", text.as_bytes())?;
//! assert_eq!(project.image.shader, "toy/image.glsl");
//! assert_eq!(project.image.channels[&0].source, ChannelSource::Buffer(Buffer::A));
//! # Ok::<(), shader_kiln::Diagnostic>(())
//! ```

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    Code, Diagnostic,
    settings::{check_version, error_at, parse_ron},
    source::{SourceFile, path},
};

/// The name of a project's file.
pub const PROJECT_FILE: &str = "shadertoy.ron";

const VERSION: u32 = 1;
const CHANNELS: u32 = 4;

/// The tabs of a project. Its paths are asset paths, though the file has them from its own folder.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ShadertoyProject {
    #[serde(default)]
    version: u32,
    /// The code that stands in front of every other tab.
    #[serde(default)]
    pub common: Option<String>,
    #[serde(default)]
    buffer_a: Option<Tab>,
    #[serde(default)]
    buffer_b: Option<Tab>,
    #[serde(default)]
    buffer_c: Option<Tab>,
    #[serde(default)]
    buffer_d: Option<Tab>,
    /// The tab that is shown.
    pub image: Tab,
}

/// A tab that has a `mainImage`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tab {
    /// Its file, which is in the project's folder.
    pub shader: String,
    /// What `iChannel0` to `iChannel3` hold, by their numbers.
    #[serde(default)]
    pub channels: BTreeMap<u32, Channel>,
}

/// What a tab reads through one channel.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Channel {
    /// What is in it.
    pub source: ChannelSource,
    /// Whether it is read without filtering.
    #[serde(default)]
    pub nearest: bool,
    /// Whether it repeats. As on the site, only a texture does unless this says otherwise.
    #[serde(default)]
    pub repeat: Option<bool>,
}

/// What is in a channel.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum ChannelSource {
    /// What a buffer drew last: in this frame if it runs earlier, and otherwise in the last one.
    Buffer(Buffer),
    /// An image file.
    Texture(String),
    /// The image files of a cube's six faces: +X, -X, +Y, -Y, +Z and -Z.
    Cube(Vec<String>),
}

/// One of the four buffers, which run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[expect(missing_docs, reason = "they are named as on the site")]
pub enum Buffer {
    A,
    B,
    C,
    D,
}

/// What a project changes in how one of its tabs is compiled.
#[derive(Clone, Debug)]
pub(crate) struct TabRole {
    pub is_buffer: bool,
    /// The Common tab, as an `#include` would name it.
    pub common: Option<String>,
    /// The numbers of the channels that hold cubes.
    pub cubes: Vec<u32>,
}

impl ShadertoyProject {
    /// Whether an asset path is that of a project's file.
    pub fn is_named_by(path: &str) -> bool {
        path.rsplit('/').next() == Some(PROJECT_FILE)
    }

    /// Reads the file at an asset path.
    pub fn parse(asset_path: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let file = SourceFile::decode(asset_path, bytes)?;
        if !Self::is_named_by(asset_path) {
            let message = format!("a Shadertoy project's file must be named `{PROJECT_FILE}`");
            return Err(Diagnostic::error(Code::Settings, asset_path, message));
        }
        check_version(&file, VERSION)?;
        let mut project: Self = parse_ron(&file)?;
        project.check(&file)?;

        let Self { common, buffer_a, buffer_b, buffer_c, buffer_d, image, .. } = &mut project;
        let tabs = [buffer_a, buffer_b, buffer_c, buffer_d].into_iter().flatten().chain([image]);
        let names = tabs.flat_map(|tab| {
            let images = tab.channels.values_mut().flat_map(|channel| match &mut channel.source {
                ChannelSource::Buffer(_) => &mut [],
                ChannelSource::Texture(name) => std::slice::from_mut(name),
                ChannelSource::Cube(faces) => &mut faces[..],
            });
            images.chain([&mut tab.shader])
        });
        for name in names.chain(common) {
            *name = path::join(path::parent(asset_path), name).ok_or_else(|| {
                error_at(&file, name, format!("`{name}` is outside the asset root"))
            })?;
        }
        Ok(project)
    }

    fn check(&self, file: &SourceFile) -> Result<(), Diagnostic> {
        let mut names = Vec::new();
        for name in self.tabs().map(|(_, tab)| &tab.shader).chain(&self.common) {
            if name.contains(['/', '\\', '"']) || names.contains(&name) {
                let message = format!("each tab needs a file of its own beside {PROJECT_FILE}");
                return Err(error_at(file, name, message));
            }
            names.push(name);
        }
        for (_, tab) in self.tabs() {
            for (number, channel) in &tab.channels {
                let message = match &channel.source {
                    _ if *number >= CHANNELS => {
                        format!("there is no channel {number}, only 0 to 3")
                    }
                    ChannelSource::Cube(faces) if faces.len() != 6 => {
                        format!(
                            "the cube in channel {number} has {} faces, and needs 6",
                            faces.len()
                        )
                    }
                    ChannelSource::Buffer(read)
                        if self.tabs().all(|(own, _)| own != Some(*read)) =>
                    {
                        format!("channel {number} reads buffer {read:?}, which the project lacks")
                    }
                    _ => continue,
                };
                return Err(error_at(file, &tab.shader, message));
            }
        }
        Ok(())
    }

    /// The tabs in the order in which they run, each with the buffer that it draws. The image is last.
    pub fn tabs(&self) -> impl Iterator<Item = (Option<Buffer>, &Tab)> {
        let buffers = [
            (Buffer::A, &self.buffer_a),
            (Buffer::B, &self.buffer_b),
            (Buffer::C, &self.buffer_c),
            (Buffer::D, &self.buffer_d),
        ];
        let buffers =
            buffers.into_iter().filter_map(|(name, tab)| Some((Some(name), tab.as_ref()?)));
        buffers.chain([(None, &self.image)])
    }

    /// The asset path of every file that it names.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        let of_tabs = self.tabs().flat_map(|(_, tab)| {
            let images = tab.channels.values().flat_map(|channel| match &channel.source {
                ChannelSource::Buffer(_) => &[],
                ChannelSource::Texture(name) => std::slice::from_ref(name),
                ChannelSource::Cube(faces) => &faces[..],
            });
            images.chain([&tab.shader])
        });
        of_tabs.chain(&self.common)
    }

    pub(crate) fn role_of(&self, shader: &str) -> Option<TabRole> {
        let (buffer, tab) = self.tabs().find(|(_, tab)| tab.shader == shader)?;
        let cubes = tab.channels.iter();
        let cubes = cubes.filter(|(_, channel)| matches!(channel.source, ChannelSource::Cube(_)));
        let common = self.common.as_ref().and_then(|common| common.rsplit('/').next());
        Some(TabRole {
            is_buffer: buffer.is_some(),
            common: common.map(|name| format!("\"{name}\"")),
            cubes: cubes.map(|(number, _)| *number).collect(),
        })
    }
}
