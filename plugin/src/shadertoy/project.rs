//! Loads a `shadertoy.ron`, with the shaders and the images that it names.

use std::{path::PathBuf, sync::Arc};

use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, io::Reader},
    image::ImageLoaderSettings,
    prelude::*,
    render::render_resource::{TextureViewDescriptor, TextureViewDimension},
};
use shader_kiln::shadertoy::{self as file, Buffer, ChannelSource};

use crate::assets::path_text;

/// The tabs of a Shadertoy project, and what their channels hold. It is loaded from the file
/// `shadertoy.ron` in the tabs' folder.
#[derive(Asset, TypePath, Debug)]
pub struct ShadertoyProject {
    /// The tabs, in the order in which they run. A project that is loaded again has another list.
    pub(super) tabs: Arc<[Tab]>,
}

#[derive(Debug)]
pub(super) struct Tab {
    pub shader: Handle<Shader>,
    /// The buffer that it draws, unless it is the image.
    pub buffer: Option<Buffer>,
    pub channels: [Option<Channel>; 4],
}

#[derive(Debug)]
pub(super) struct Channel {
    pub content: Content,
    pub is_nearest: bool,
    pub repeats: bool,
}

#[derive(Debug)]
pub(super) enum Content {
    Buffer(Buffer),
    Image(Handle<Image>),
}

#[derive(TypePath)]
pub(super) struct ProjectLoader;

impl AssetLoader for ProjectLoader {
    type Asset = ShadertoyProject;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<ShadertoyProject> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let project = file::ShadertoyProject::parse(&path_text(context.path()), &bytes)?;
        let mut tabs = Vec::new();
        for (buffer, tab) in project.tabs() {
            let mut channels = [const { None }; 4];
            for (number, slot) in (0..).zip(&mut channels) {
                let Some(channel) = tab.channels.get(&number) else { continue };
                let label = format!("tab{}/channel{number}", tabs.len());
                let content = load_content(&channel.source, label, context).await?;
                let repeats =
                    channel.repeat.unwrap_or(matches!(channel.source, ChannelSource::Texture(_)));
                *slot = Some(Channel { content, is_nearest: channel.nearest, repeats });
            }
            tabs.push(Tab { shader: context.load(asset_path(&tab.shader)), buffer, channels });
        }
        Ok(ShadertoyProject { tabs: tabs.into() })
    }
}

/// A file's name may have a `#`, which Bevy would take for the start of a label.
fn asset_path(path: &str) -> AssetPath<'static> {
    match path.split_once("://") {
        Some((source, rest)) => AssetPath::from(PathBuf::from(rest)).with_source(source.to_owned()),
        None => PathBuf::from(path).into(),
    }
}

async fn load_content(
    source: &ChannelSource,
    label: String,
    context: &mut LoadContext<'_>,
) -> Result<Content> {
    let image = match source {
        ChannelSource::Buffer(buffer) => return Ok(Content::Buffer(*buffer)),
        ChannelSource::Texture(path) => load_image(path, context).await?,
        ChannelSource::Cube(paths) => {
            let mut faces = Vec::new();
            for path in paths {
                faces.push(load_image(path, context).await?);
            }
            cube(faces).ok_or_else(|| {
                format!("the faces {} are not squares of one size and format", paths.join(", "))
            })?
        }
        _ => return Err("this kind of channel cannot be loaded".into()),
    };
    Ok(Content::Image(context.add_labeled_asset(label, image)))
}

/// The site gives a shader the values that an image stores, so the project has a copy that is not decoded.
async fn load_image(path: &str, context: &mut LoadContext<'_>) -> Result<Image> {
    let as_stored = |settings: &mut ImageLoaderSettings| settings.is_srgb = false;
    Ok(context
        .load_builder()
        .with_settings(as_stored)
        .load_value::<Image>(asset_path(path))
        .await?
        .take())
}

fn cube(faces: Vec<Image>) -> Option<Image> {
    let mut cube = faces.first()?.clone();
    let is_alike = |face: &Image| face.texture_descriptor == cube.texture_descriptor;
    if cube.width() != cube.height()
        || cube.texture_descriptor.size.depth_or_array_layers != 1
        || !faces.iter().all(is_alike)
    {
        return None;
    }
    cube.data = Some(faces.into_iter().map(|face| face.data).collect::<Option<Vec<_>>>()?.concat());
    cube.texture_descriptor.size.depth_or_array_layers = 6;
    cube.texture_view_descriptor =
        Some(TextureViewDescriptor { dimension: Some(TextureViewDimension::Cube), ..default() });
    Some(cube)
}
