//! Runs the tabs of each project in the render world, before any camera draws.

use std::{collections::HashMap, sync::Arc};

use bevy::{
    prelude::*,
    render::{
        Extract, Render, RenderStartup, RenderSystems,
        render_resource::{binding_types::uniform_buffer_sized, *},
        texture::GpuImage,
    },
};
use shader_kiln::{material::DefaultTexture, shadertoy::Buffer as BufferName};

use super::{LoadedTabs, ShadertoyPlayer};
use crate::{
    layouts::Layout,
    material::{
        bind_group::BindGroupSources,
        fullscreen::{self, FullscreenKey, FullscreenPipelines},
    },
    shadertoy::{
        inputs::{self, Pointer},
        project::{Channel, Content, Tab},
    },
};

/// The size of `ShadertoyView` in the built-in header. A player gives its resolution elsewhere.
const VIEW_BYTES: usize = 30 * 16;

#[derive(Resource, Default)]
struct Players {
    wanted: HashMap<Entity, Wanted>,
    running: HashMap<Entity, Running>,
    delta_time: f32,
}

/// A player as the main world has it.
struct Wanted {
    loaded: LoadedTabs,
    image: AssetId<Image>,
    /// `iMouse` for a picture of one pixel.
    mouse: Vec4,
}

/// What a player keeps from frame to frame.
struct Running {
    tabs: Arc<[Tab]>,
    size: Extent3d,
    /// For each buffer, what it drew last and what it will draw into next.
    buffers: Vec<(BufferName, [TextureView; 2])>,
    /// What each tab draws with. It stays until the pipeline of a new layout is ready.
    pipelines: Vec<Option<(RenderPipeline, Arc<Layout>)>>,
    frame: u32,
    time: f32,
}

pub(super) fn install(render_app: &mut SubApp) {
    fullscreen::install(render_app);
    render_app
        .init_resource::<Players>()
        .add_systems(RenderStartup, |mut players: ResMut<Players>| players.running.clear())
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, play.in_set(RenderSystems::PrepareBindGroups));
}

fn extract(
    mut players: ResMut<Players>,
    all: Extract<Query<(Entity, &ShadertoyPlayer)>>,
    (pointer, time): (Extract<Res<Pointer>>, Extract<Res<Time>>),
) {
    let wanted = all.iter().filter_map(|(entity, player)| {
        let (loaded, image) = (player.loaded.clone()?, player.image.id());
        Some((entity, Wanted { loaded, image, mouse: pointer.mouse(Vec2::ONE) }))
    });
    (players.wanted, players.delta_time) = (wanted.collect(), time.delta_secs());
}

fn play(
    mut players: ResMut<Players>,
    mut pipelines: FullscreenPipelines,
    sources: BindGroupSources,
) {
    let Players { wanted, running, delta_time } = &mut *players;
    running.retain(|entity, _| wanted.contains_key(entity));
    for (entity, wanted) in wanted.iter() {
        let Some(image) = sources.images.get(wanted.image) else { continue };
        let (tabs, size) = (&wanted.loaded.tabs, image.texture.size());
        if running.get(entity).is_some_and(|old| !Arc::ptr_eq(&old.tabs, tabs) || old.size != size)
        {
            running.remove(entity);
        }
        let running = running.entry(*entity).or_insert_with(|| Running::new(tabs, size, &sources));
        for ((tab, layout), slot) in
            tabs.iter().zip(&wanted.loaded.layouts).zip(&mut running.pipelines)
        {
            let format =
                if tab.buffer.is_some() { buffer_format(&sources) } else { image.texture.format() };
            let key = FullscreenKey {
                shader: tab.shader.clone(),
                layout: layout.clone(),
                view_layout: view_layout(),
                format,
                defs: &[],
            };
            if let Some(pipeline) = pipelines.get(key) {
                *slot = Some((pipeline, layout.clone()));
            }
        }
        if running.is_ready(&sources) {
            running.draw_frame(image, wanted.mouse, *delta_time, &sources, &pipelines.cache);
        }
    }
}

/// The site's buffers have 32 bits for each channel. A GPU that cannot filter those gets 16.
fn buffer_format(sources: &BindGroupSources) -> TextureFormat {
    match sources.device.features().contains(WgpuFeatures::FLOAT32_FILTERABLE) {
        true => TextureFormat::Rgba32Float,
        false => TextureFormat::Rgba16Float,
    }
}

/// A player has a view and globals of its own, so that its clock starts with it.
fn view_layout() -> BindGroupLayoutDescriptor {
    let buffer = |bytes: usize| uniform_buffer_sized(false, BufferSize::new(bytes as u64));
    let entries = BindGroupLayoutEntries::sequential(
        ShaderStages::FRAGMENT,
        (buffer(VIEW_BYTES), buffer(16)),
    );
    BindGroupLayoutDescriptor::new("shadertoy_view", &entries)
}

fn bytes_of(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Running {
    fn new(tabs: &Arc<[Tab]>, size: Extent3d, sources: &BindGroupSources) -> Self {
        let descriptor = TextureDescriptor {
            label: Some("shadertoy_buffer"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: TextureDimension::D2,
            format: buffer_format(sources),
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let texture = |_| sources.device.create_texture(&descriptor).create_view(&default());
        let buffers = tabs
            .iter()
            .filter_map(|tab| Some((tab.buffer?, std::array::from_fn(texture))))
            .collect();
        Self {
            tabs: tabs.clone(),
            size,
            buffers,
            pipelines: vec![None; tabs.len()],
            frame: 0,
            time: 0.0,
        }
    }

    /// The first frame may be a project's only chance to set itself up, so it waits for everything.
    fn is_ready(&self, sources: &BindGroupSources) -> bool {
        let mut channels = self.tabs.iter().flat_map(|tab| tab.channels.iter().flatten());
        self.pipelines.iter().all(Option::is_some)
            && channels.all(|channel| !matches!(&channel.content, Content::Image(image) if sources.images.get(image).is_none()))
    }

    fn draw_frame(
        &mut self,
        image: &GpuImage,
        mouse: Vec4,
        delta_time: f32,
        sources: &BindGroupSources,
        cache: &PipelineCache,
    ) {
        let size = UVec2::new(self.size.width, self.size.height).as_vec2();
        let date_at_time_zero = inputs::today() - Vec4::W * self.time;
        let inputs = [size.extend(0.0).extend(0.0), mouse * size.xyxy(), date_at_time_zero];
        let inputs =
            sources.buffer(&bytes_of(inputs.iter().flat_map(Vec4::to_array).map(f32::to_bits)));
        let globals =
            sources.buffer(&bytes_of([self.time.to_bits(), delta_time.to_bits(), self.frame, 0]));
        let view = sources.buffer(&[0; VIEW_BYTES]);
        let entries =
            BindGroupEntries::sequential((view.as_entire_binding(), globals.as_entire_binding()));
        let view_group = sources.device.create_bind_group(
            None,
            &cache.get_bind_group_layout(&view_layout()),
            &entries,
        );

        let mut encoder = sources.device.create_command_encoder(&default());
        for (tab, slot) in self.tabs.iter().zip(&self.pipelines) {
            let Some((pipeline, layout)) = slot else { continue };
            let channels = self.bind_channels(tab, layout, &inputs, sources, cache);
            let buffer = self.buffers.iter_mut().find(|(name, _)| Some(*name) == tab.buffer);
            let target = buffer.map_or(&image.texture_view, |(_, textures)| {
                textures.reverse();
                &textures[0]
            });
            // As on the site, a pixel that is discarded keeps what its texture had.
            fullscreen::draw(
                &mut encoder,
                (target, LoadOp::Load),
                pipeline,
                [&view_group, &channels],
                &[],
            );
        }
        sources.queue.submit([encoder.finish()]);
        (self.frame, self.time) = (self.frame.wrapping_add(1), self.time + delta_time);
    }

    /// The header has the inputs at binding 0, and then each channel's texture with its sampler.
    fn bind_channels(
        &self,
        tab: &Tab,
        layout: &Layout,
        inputs: &Buffer,
        sources: &BindGroupSources,
        cache: &PipelineCache,
    ) -> BindGroup {
        let resources = layout.descriptor.entries.iter().map(|entry| {
            let channel = tab
                .channels
                .get(entry.binding.saturating_sub(1) as usize / 2)
                .and_then(Option::as_ref);
            match entry.ty {
                BindingType::Texture { view_dimension, .. } => OwnedBindingResource::TextureView(
                    view_dimension,
                    self.texture(channel, view_dimension, sources),
                ),
                BindingType::Sampler(kind) => {
                    OwnedBindingResource::Sampler(kind, sampler(channel, sources))
                }
                // A uniform block of the shader's own gets zeroes.
                BindingType::Buffer { min_binding_size: Some(size), .. }
                    if entry.binding != 0 || size.get() > inputs.size() =>
                {
                    OwnedBindingResource::Buffer(sources.buffer(&vec![0; size.get() as usize]))
                }
                _ => OwnedBindingResource::Buffer(inputs.clone()),
            }
        });
        let resources: Vec<_> = resources.collect();
        let entries = layout.descriptor.entries.iter().zip(&resources);
        let entries: Vec<_> = entries
            .map(|(entry, owned)| BindGroupEntry {
                binding: entry.binding,
                resource: owned.get_binding(),
            })
            .collect();
        sources.device.create_bind_group(
            None,
            &cache.get_bind_group_layout(&layout.descriptor),
            &entries,
        )
    }

    /// What a channel holds. As on the site, an empty one is black.
    fn texture(
        &self,
        channel: Option<&Channel>,
        dimension: TextureViewDimension,
        sources: &BindGroupSources,
    ) -> TextureView {
        let held = channel.and_then(|channel| match &channel.content {
            Content::Buffer(read) => {
                let (_, [latest, _]) = self.buffers.iter().find(|(name, _)| name == read)?;
                (dimension == TextureViewDimension::D2).then(|| latest.clone())
            }
            Content::Image(image) => {
                let image = sources.images.get(image)?;
                if let Some(reason) = sources.why_unfit(image, dimension) {
                    error_once!("The image in a Shadertoy channel {reason}.");
                    return None;
                }
                Some(image.texture_view.clone())
            }
        });
        held.unwrap_or_else(|| sources.default_texture(DefaultTexture::Black, dimension))
    }
}

fn sampler(channel: Option<&Channel>, sources: &BindGroupSources) -> Sampler {
    let filter = if channel.is_some_and(|channel| channel.is_nearest) {
        FilterMode::Nearest
    } else {
        FilterMode::Linear
    };
    let wrap = if channel.is_some_and(|channel| channel.repeats) {
        AddressMode::Repeat
    } else {
        AddressMode::ClampToEdge
    };
    sources.device.create_sampler(&SamplerDescriptor {
        address_mode_u: wrap,
        address_mode_v: wrap,
        mag_filter: filter,
        min_filter: filter,
        ..default()
    })
}
