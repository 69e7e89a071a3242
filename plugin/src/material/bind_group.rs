//! Makes the bind group of a material or an effect in the render world.

use std::{collections::HashMap, sync::Mutex};

use bevy::{
    ecs::system::SystemParam,
    prelude::*,
    render::{
        RenderStartup,
        render_asset::RenderAssets,
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
        texture::{DefaultImageSampler, GpuImage},
    },
};
use shader_kiln::material::DefaultTexture;

use super::bound::{Bound, BoundTexture};
use crate::sync::lock;

/// The textures of one texel that stand in for those which are not set. Each is made when first needed.
#[derive(Resource, Default)]
pub struct DefaultTextures(Mutex<HashMap<(DefaultTexture, TextureViewDimension), TextureView>>);

pub(crate) fn install(render_app: &mut SubApp) {
    // A renderer that recovers has a new device.
    let forget = |mut commands: Commands| commands.insert_resource(DefaultTextures::default());
    render_app.init_resource::<DefaultTextures>().add_systems(RenderStartup, forget);
}

/// What a bind group is made from, besides the material.
#[derive(SystemParam)]
pub struct BindGroupSources<'w> {
    pub(crate) device: Res<'w, RenderDevice>,
    pub(crate) queue: Res<'w, RenderQueue>,
    pub(crate) images: Res<'w, RenderAssets<GpuImage>>,
    sampler: Res<'w, DefaultImageSampler>,
    defaults: Res<'w, DefaultTextures>,
}

impl BindGroupSources<'_> {
    /// The bind group, unless one of its images has not reached the GPU yet.
    pub(crate) fn bind_group(&self, bound: &Bound, cache: &PipelineCache) -> Option<BindGroup> {
        let textures =
            bound.textures.iter().map(|texture| Some((texture.binding, self.texture(texture)?)));
        let textures: Vec<_> = textures.collect::<Option<_>>()?;
        let buffers: Vec<_> =
            bound.buffers.iter().map(|(binding, bytes)| (*binding, self.buffer(bytes))).collect();

        let samplers = bound.layout.reflected.iter().flat_map(|layout| &layout.samplers);
        let samplers = samplers.map(|(binding, of_texture)| {
            let own = textures.iter().find(|(texture, _)| Some(texture) == of_texture.as_ref());
            (*binding, own.map_or(&**self.sampler, |(_, (_, sampler))| sampler).into_binding())
        });
        let resources =
            (buffers.iter().map(|(binding, buffer)| (*binding, buffer.as_entire_binding())))
                .chain(textures.iter().map(|(binding, (view, _))| (*binding, view.into_binding())))
                .chain(samplers);
        let entries: Vec<_> =
            resources.map(|(binding, resource)| BindGroupEntry { binding, resource }).collect();
        let layout = cache.get_bind_group_layout(&bound.layout.descriptor);
        Some(self.device.create_bind_group("shader_material", &layout, &entries))
    }

    pub(crate) fn buffer(&self, contents: &[u8]) -> Buffer {
        let descriptor =
            BufferInitDescriptor { label: None, contents, usage: BufferUsages::UNIFORM };
        self.device.create_buffer_with_data(&descriptor)
    }

    fn texture(&self, texture: &BoundTexture) -> Option<(TextureView, Sampler)> {
        if let Some((handle, name, line)) = &texture.image {
            let image = self.images.get(handle)?;
            match self.why_unfit(image, texture.dimension) {
                Some(reason) => {
                    error!("\n{}", line.error(format!("the image for `{name}` {reason}")))
                }
                None => return Some((image.texture_view.clone(), image.sampler.clone())),
            }
        }
        Some((
            self.default_texture(texture.default, texture.dimension),
            Sampler::clone(&self.sampler),
        ))
    }

    /// Why wgpu would refuse to bind an image, which would end the game.
    pub(crate) fn why_unfit(
        &self,
        image: &GpuImage,
        wanted: TextureViewDimension,
    ) -> Option<String> {
        let (texture, view) = (&image.texture, image.texture_view_descriptor.as_ref());
        let dimension = view.and_then(|view| view.dimension).unwrap_or(match texture.dimension() {
            TextureDimension::D1 => TextureViewDimension::D1,
            TextureDimension::D2 if texture.depth_or_array_layers() > 1 => {
                TextureViewDimension::D2Array
            }
            TextureDimension::D2 => TextureViewDimension::D2,
            TextureDimension::D3 => TextureViewDimension::D3,
        });
        let format = view.and_then(|view| view.format).unwrap_or(texture.format());
        let filterable = Some(TextureSampleType::Float { filterable: true });
        if dimension != wanted {
            Some(format!("is {dimension:?}, and the shader declares {wanted:?}"))
        } else if format.sample_type(None, Some(self.device.features())) != filterable {
            Some(format!("is {format:?}, which this GPU cannot filter"))
        } else if texture.sample_count() > 1
            || !texture.usage().contains(TextureUsages::TEXTURE_BINDING)
        {
            Some("is multisampled, or lacks the usage TEXTURE_BINDING".to_owned())
        } else {
            None
        }
    }

    pub(crate) fn default_texture(
        &self,
        default: DefaultTexture,
        dimension: TextureViewDimension,
    ) -> TextureView {
        let make = || {
            // OpenGL tells an array from a single image, and a cube from an array of them, by their layers.
            let layers = match dimension {
                TextureViewDimension::D2Array => 2,
                TextureViewDimension::Cube => 6,
                TextureViewDimension::CubeArray => 12,
                _ => 1,
            };
            let descriptor = TextureDescriptor {
                label: Some("shader_material_default"),
                size: Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
                mip_level_count: 1,
                sample_count: 1,
                dimension: dimension.compatible_texture_dimension(),
                format: TextureFormat::Rgba8Unorm,
                usage: TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            };
            let texels = default.texel().repeat(layers as usize);
            let texture = self.device.create_texture_with_data(
                &self.queue,
                &descriptor,
                TextureDataOrder::default(),
                &texels,
            );
            texture.create_view(&TextureViewDescriptor {
                dimension: Some(dimension),
                ..TextureViewDescriptor::default()
            })
        };
        lock(&self.defaults.0).entry((default, dimension)).or_insert_with(make).clone()
    }
}
