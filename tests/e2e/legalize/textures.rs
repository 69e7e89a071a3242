//! Textures, samplers and storage images.

use std::num::NonZero;

use bevy::{prelude::*, render::renderer::RenderQueue};
use shader_kiln::{Compiler, Folder, Request, SampleType};
use wgpu::{BindingResource, Features, TextureFormat as Format, TextureUsages, util::DeviceExt};

use super::{buffer, dispatch, start};
use crate::harness::{Bound, Game, Project, storage_entry};

/// Two by two texels in each layer. With more than one layer, the view is an array.
fn texture<T: bytemuck::Pod>(
    game: &Game,
    format: Format,
    layers: u32,
    texels: &[T],
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 2, height: 2, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::TEXTURE_BINDING
            | if format.is_depth_stencil_format() {
                TextureUsages::empty()
            } else {
                TextureUsages::STORAGE_BINDING
            },
        view_formats: &[],
    };
    let (device, queue) = (game.device(), game.render_world().resource::<RenderQueue>());
    let data = bytemuck::cast_slice(texels);
    device
        .wgpu_device()
        .create_texture_with_data(queue, &descriptor, default(), data)
        .create_view(&default())
}

/// Unfiltered and repeating.
fn sampler(game: &Game, compare: Option<wgpu::CompareFunction>) -> wgpu::Sampler {
    let address_mode_u = wgpu::AddressMode::Repeat;
    game.device().wgpu_device().create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        compare,
        ..default()
    })
}

fn view(view: &wgpu::TextureView) -> Bound<'_> {
    Bound::Other(BindingResource::TextureView(view))
}

fn tap(sampler: &wgpu::Sampler) -> Bound<'_> {
    Bound::Other(BindingResource::Sampler(sampler))
}

fn entry(binding: u32, ty: wgpu::BindingType, count: u32) -> wgpu::BindGroupLayoutEntry {
    wgpu::BindGroupLayoutEntry { ty, count: NonZero::new(count), ..storage_entry(binding) }
}

fn texture_type(sample_type: wgpu::TextureSampleType) -> wgpu::BindingType {
    wgpu::BindingType::Texture { sample_type, view_dimension: default(), multisampled: false }
}

const UNFILTERED: wgpu::BindingType =
    wgpu::BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering);

const LAYERS_GLSL: &str = "#version 450
    layout(binding = 0) buffer Out { ivec4 sizes[2]; };
    layout(binding = 1) uniform texture2DArray pages;
    layout(binding = 2) uniform sampler unused;
    layout(binding = 3, r32f) writeonly uniform image2DArray sheets;
    void main() { sizes = ivec4[](textureSize(sampler2DArray(pages, unused), 0).xyzz, imageSize(sheets).zzyx); }";

const LAYERS_HLSL: &str = "RWStructuredBuffer<uint4> sizes : register(u0);
    Texture2DArray pages : register(t1);
    [numthreads(1, 1, 1)] void main() { uint3 size; pages.GetDimensions(size.x, size.y, size.z); sizes[0] = size.zyxz; }";

#[test]
fn an_array_textures_layer_count_works_in_glsl_and_hlsl() {
    let project = Project::warm().with("a.comp", LAYERS_GLSL).with("a.comp.hlsl", LAYERS_HLSL);
    let mut game = start(&project);
    let [pages, sheets] =
        [3, 5].map(|layers| texture(&game, Format::R32Float, layers, &[0f32; 20]));
    let mut sizes = [0u32; 8];
    dispatch(
        &mut game,
        "a.comp",
        &mut [(0, 0, buffer(&mut sizes)), (0, 1, view(&pages)), (0, 3, view(&sheets))],
    );
    assert_eq!(sizes, [2, 2, 3, 3, 5, 5, 2, 2]);
    // `t1` keeps binding 1, and `u0` does not collide with it.
    dispatch(&mut game, "a.comp.hlsl", &mut [(0, 0, buffer(&mut sizes)), (0, 1, view(&sheets))]);
    assert_eq!(sizes[..4], [5, 2, 2, 5]);
}

const TYPED: &str = "#version 450
    layout(binding = 0) buffer Out { vec4 f; ivec4 i[2]; uvec4 u[2]; };
    layout(binding = 1) uniform sampler2D floats;
    layout(binding = 3) uniform isampler2D ints;
    layout(binding = 5) uniform usampler2D uints;
    void main() {
        f = texelFetchOffset(floats, ivec2(0, 1), 0, ivec2(1, 0));
        i = ivec4[](texelFetch(ints, ivec2(1, 0), 0), textureLod(ints, vec2(0.49, 0.51), 0));
        u = uvec4[](texelFetch(uints, ivec2(1, 1), 0), texture(uints, vec2(1.75, 0.1)));
    }";

#[test]
fn a_result_has_the_type_of_its_texture() {
    let project = Project::warm().with("typed.comp", TYPED);
    let mut game = start(&project);
    let module =
        Compiler::default().compile(&Request::new("typed.comp"), &Folder::new(project.assets()));
    let bindings = module.result.unwrap().reflection().bindings.clone();
    let types =
        Vec::from_iter(bindings.iter().filter_map(|it| Some(it.texture.as_ref()?.sample_type)));
    assert_eq!(types, [SampleType::Float, SampleType::Int, SampleType::Uint]);

    let floats: [f32; 16] = std::array::from_fn(|at| at as f32 + 0.5);
    let ints: [i32; 16] = std::array::from_fn(|at| -100_000_001 * at as i32);
    let uints: [u32; 16] = std::array::from_fn(|at| u32::MAX - at as u32);
    let views = [
        texture(&game, Format::Rgba32Float, 1, &floats),
        texture(&game, Format::Rgba32Sint, 1, &ints),
        texture(&game, Format::Rgba32Uint, 1, &uints),
    ];
    let layout = [
        storage_entry(0),
        entry(1, texture_type(wgpu::TextureSampleType::Float { filterable: false }), 0),
        entry(3, texture_type(wgpu::TextureSampleType::Sint), 0),
        entry(4, UNFILTERED, 0),
        entry(5, texture_type(wgpu::TextureSampleType::Uint), 0),
        entry(6, UNFILTERED, 0),
    ];
    let pipeline = game.queue_compute(game.compute_descriptor("typed.comp", &layout));
    let (mut found, sampler) = ([0u32; 20], sampler(&game, None));
    let bound = [
        buffer(&mut found),
        view(&views[0]),
        view(&views[1]),
        tap(&sampler),
        view(&views[2]),
        tap(&sampler),
    ];
    game.dispatch(
        pipeline,
        &mut Vec::from_iter(layout.iter().zip(bound).map(|(at, it)| (0, at.binding, it))),
    );
    let (floats, ints) = (floats.map(f32::to_bits), ints.map(i32::cast_unsigned));
    assert_eq!(found[..], [&floats[12..], &ints[4..12], &uints[12..], &uints[4..8]].concat());
}

const LAYERS: &str = "#version 450
    layout(binding = 0) buffer Out { vec4 o[3]; };
    layout(binding = 1) uniform sampler2DArray layers;
    float red(sampler2DArray s, float layer) { return textureLod(s, vec3(0.75, 0.25, layer), 0).r * 255; }
    void main() {
        ivec3 size = textureSize(layers, 0);
        o[0] = vec4(size.xy, red(layers, 0.4), red(layers, 1.7));
        const ivec2 offsets[4] = ivec2[](ivec2(1, 1), ivec2(0, 0), ivec2(1, 0), ivec2(0, 1));
        o[1] = textureGatherOffsets(layers, vec3(0.5, 0.5, 1), offsets) * 255;
    }";

const SHADOW: &str = "
    RWStructuredBuffer<float> o : register(u0); Texture2D<float> depths : register(t1);
    SamplerComparisonState less : register(s2);
    float lit(Texture2D<float> map, float x) { return map.SampleCmpLevelZero(less, float2(x, 0.25), 0.5); }
    [numthreads(1, 1, 1)] void main() { o[0] = lit(depths, 0.25); o[1] = lit(depths, 0.75); }";

const IMAGES: &str = "#version 450
    layout(binding = 0) buffer Out { vec4 a; ivec4 b; uvec4 c; };
    layout(binding = 1, rgba8) restrict readonly uniform image2D bytes;
    layout(binding = 2, r32i) coherent volatile uniform iimage2D ints;
    layout(binding = 3, rgba16ui) writeonly uniform uimage2D shorts;
    void put(writeonly uimage2D to) { imageStore(to, ivec2(1), uvec4(1, 2, 3, 60000)); }
    void main() {
        a = imageLoad(bytes, ivec2(1, 0)) * 255;
        imageStore(ints, ivec2(0), imageLoad(ints, ivec2(1)) * -2);
        b = imageLoad(ints, ivec2(0));
        put(shorts);
    }";

const READER: &str = "
    RWStructuredBuffer<uint4> o : register(u0); Texture2D<uint4> shorts : register(t1);
    RWTexture2D<int> ints : register(u2);
    [numthreads(1, 1, 1)] void main() { o[0] = shorts.Load(int3(0, 0, 0), int2(1, 1)); o[1] = -ints[uint2(0, 0)]; }";

#[test]
fn layers_comparisons_and_storage_formats() {
    let project = Project::warm()
        .with("layers.comp", LAYERS)
        .with("shadow.comp.hlsl", SHADOW)
        .with("images.comp", IMAGES)
        .with("reader.comp.hlsl", READER);
    let mut game = start(&project);

    let bytes: [[u8; 4]; 12] = std::array::from_fn(|texel| [texel as u8, 20, 30, 40]);
    let (layers, plain) = (texture(&game, Format::Rgba8Unorm, 3, &bytes), sampler(&game, None));
    let mut found = [0f32; 12];
    dispatch(
        &mut game,
        "layers.comp",
        &mut [(0, 0, buffer(&mut found)), (0, 1, view(&layers)), (0, 2, tap(&plain))],
    );
    assert_eq!(found.map(f32::round)[..8], [2.0, 2.0, 1.0, 9.0, 7.0, 4.0, 5.0, 6.0]);

    let depths = texture(&game, Format::Depth16Unorm, 1, &[10_000u16, 60_000, 0, 0]);
    let (mut lit, less) = ([9f32; 2], sampler(&game, Some(wgpu::CompareFunction::Less)));
    dispatch(
        &mut game,
        "shadow.comp.hlsl",
        &mut [(0, 0, buffer(&mut lit)), (0, 1, view(&depths)), (0, 2, tap(&less))],
    );
    assert_eq!(lit, [0.0, 1.0]);

    let bytes = texture(&game, Format::Rgba8Unorm, 1, &bytes[..4]);
    let ints = texture(&game, Format::R32Sint, 1, &[0, 0, 0, 21]);
    let shorts = texture(&game, Format::Rgba16Uint, 1, &[0u16; 16]);
    let mut bound = [
        (0, 0, buffer(&mut found)),
        (0, 1, view(&bytes)),
        (0, 2, view(&ints)),
        (0, 3, view(&shorts)),
    ];
    dispatch(&mut game, "images.comp", &mut bound);
    assert_eq!(found.map(f32::round)[..4], [1.0, 20.0, 30.0, 40.0]);
    assert_eq!(found[4].to_bits().cast_signed(), -42);
    let mut written = [0u32; 8];
    dispatch(
        &mut game,
        "reader.comp.hlsl",
        &mut [(0, 0, buffer(&mut written)), (0, 1, view(&shorts)), (0, 2, view(&ints))],
    );
    assert_eq!(written, [1, 2, 3, 60_000, 42, 42, 42, 42]);
}

const PAGES: &str = "#version 450
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 3) in;
    layout(binding = 0) buffer Out { vec2 o[]; };
    layout(binding = 1) uniform sampler2D pages[3];
    vec2 both(sampler2D s, sampler2D t) { return vec2(textureLod(s, vec2(0.75), 0).r, texelFetch(t, ivec2(1, 0), 0).r); }
    void main() { uint i = gl_LocalInvocationIndex; o[i] = both(pages[nonuniformEXT(2 - i)], pages[1]); }";

#[test]
fn an_array_of_combined_samplers_runs_or_is_refused_by_name() {
    let project = Project::warm().with("pages.comp", PAGES);
    let mut game = start(&project);
    if !game
        .device()
        .features()
        .contains(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    {
        let _shader: Handle<Shader> = game.load("pages.comp");
        game.settle();
        return assert!(game.diagnostics("pages.comp").contains("NON_UNIFORM_INDEXING"));
    }
    let pages = [10f32, 20.0, 30.0]
        .map(|n| texture(&game, Format::R32Float, 1, &[n, n + 1.0, n + 2.0, n + 3.0]));
    let floats = texture_type(wgpu::TextureSampleType::Float { filterable: false });
    let layout = [storage_entry(0), entry(1, floats, 3), entry(2, UNFILTERED, 3)];
    let pipeline = game.queue_compute(game.compute_descriptor("pages.comp", &layout));
    let (mut found, sampler) = ([0f32; 6], sampler(&game, None));
    let (views, samplers) = (pages.each_ref(), [&sampler; 3]);
    let arrays =
        [BindingResource::TextureViewArray(&views), BindingResource::SamplerArray(&samplers)];
    let [views, samplers] = arrays.map(Bound::Other);
    game.dispatch(pipeline, &mut [(0, 0, buffer(&mut found)), (0, 1, views), (0, 2, samplers)]);
    assert_eq!(found, [33.0, 21.0, 23.0, 21.0, 13.0, 21.0]);
}

/// With binding arrays, Bevy's PBR shader is bindless and indexes them non-uniformly.
#[test]
fn bevys_pbr_shader_survives_the_trip_through_spirv() {
    let picture = |game: &mut Game| {
        game.camera_3d();
        let material = StandardMaterial { base_color_texture: Some(game.quadrants()), ..default() };
        let parts = (
            Mesh3d(game.add(Sphere::new(0.9))),
            MeshMaterial3d::<StandardMaterial>(game.add(material)),
        );
        game.world().spawn(parts);
        game.world().spawn(DirectionalLight::default());
        game.picture()
    };
    let project = Project::warm();
    let mut game = project.start();
    assert_eq!(picture(&mut game), picture(&mut project.launch().stock().start()));
    let counters = game.counters();
    assert!(counters.compiled > 0 && counters.composed_by_bevy == 0, "{counters:?}");
}
