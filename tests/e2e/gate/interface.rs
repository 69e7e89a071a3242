//! Every kind of declaration against every kind of thing that a pipeline can give it.

use shader_kiln::Stage;
use wgpu::{
    BindingType, BlendComponent, BlendFactor, BlendState, BufferBindingType, ColorTargetState,
    Features, SamplerBindingType, ShaderStages, StorageTextureAccess, TextureFormat,
    TextureSampleType, TextureViewDimension, VertexFormat,
};

use super::{
    Case, Gpu, compile,
    devices::adapter,
    features::{TEXTURE, buffer, shader},
    oracle::{Pipeline, attribute, entry},
};

/// Our check and wgpu must agree on each pipeline, and there must be both verdicts among them.
fn agree(pipelines: Vec<(String, Pipeline)>) {
    let adapter = adapter();
    let gpu = Gpu::new(&adapter, "this GPU", Features::all(), adapter.limits());
    let (mut fitting, mut wrong) = (0, Vec::new());
    for (name, pipeline) in &pipelines {
        match (pipeline.misfits().first(), gpu.build(pipeline)) {
            (None, Ok(())) => fitting += 1,
            (Some(_), Err(_)) => {}
            (None, Err(error)) => wrong.push(format!("{name}: passed, but {error}")),
            (Some(misfit), Ok(())) => wrong.push(format!("{name}: built, but {}", misfit.error)),
        }
    }
    println!("{} pipelines, of which {fitting} fit", pipelines.len());
    assert!(wrong.is_empty(), "{} verdicts differ:\n{}", wrong.len(), wrong.join("\n"));
    assert!(0 < fitting && fitting < pipelines.len());
}

fn variant(
    case: &Case,
    what: impl std::fmt::Debug,
    change: impl FnOnce(&mut Pipeline),
) -> (String, Pipeline) {
    let mut pipeline = case.pipeline.clone();
    change(&mut pipeline);
    (format!("{} with {what:?}", case.name), pipeline)
}

fn binding_types() -> Vec<BindingType> {
    use {StorageTextureAccess::*, TextureSampleType::*, TextureViewDimension::*};
    let buffers = [true, false].map(|read_only| BufferBindingType::Storage { read_only });
    let buffers = buffers.into_iter().chain([BufferBindingType::Uniform]);
    let mut types =
        Vec::from_iter(buffers.flat_map(|ty| [0, 4, 12, 16, 32].map(|n| buffer(ty, n))));
    for sample_type in [Float { filterable: true }, Float { filterable: false }, Sint, Uint, Depth]
    {
        types.extend([D1, D2, D2Array, D3, Cube].map(|view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        }));
        let multisampled =
            BindingType::Texture { sample_type, view_dimension: D2, multisampled: true };
        types.extend((sample_type != Float { filterable: true }).then_some(multisampled));
    }
    for access in [ReadOnly, WriteOnly, ReadWrite] {
        let shapes = [
            (TextureFormat::R32Float, D2),
            (TextureFormat::R32Uint, D2),
            (TextureFormat::R32Float, D3),
        ];
        types.extend(shapes.map(|(format, view_dimension)| BindingType::StorageTexture {
            access,
            format,
            view_dimension,
        }));
    }
    types.extend(SAMPLERS.map(BindingType::Sampler));
    types
}

const SAMPLERS: [SamplerBindingType; 3] = [
    SamplerBindingType::Filtering,
    SamplerBindingType::NonFiltering,
    SamplerBindingType::Comparison,
];

#[test]
fn verdicts_on_bindings_equal_wgpus() {
    #[rustfmt::skip]
    let buffers = [
        ("<uniform>", "f32", "r"), ("<uniform>", "vec3f", "r.x"), ("<uniform>", "S", "r.b"),
        ("<storage>", "vec4f", "r.x"), ("<storage>", "array<vec3f>", "r[0].x"),
        ("<storage, read_write>", "array<f32>", "r[0]"), ("<storage, read_write>", "S", "r.b"),
    ];
    #[rustfmt::skip]
    let textures = [
        "2d<f32>", "2d<i32>", "2d<u32>", "2d_array<f32>", "3d<f32>", "cube<f32>", "depth_2d", "depth_cube",
        "multisampled_2d<f32>", "depth_multisampled_2d", "storage_2d<r32float, read>",
        "storage_2d<r32float, write>", "storage_2d<r32uint, read_write>", "storage_3d<r32float, write>",
    ];
    let size = "f32(textureDimensions(r).x)";
    let buffers = buffers.into_iter().map(|(space, ty, read)| (format!("{space} r: {ty}"), read));
    let all = buffers.chain(textures.map(|ty| (format!(" r: texture_{ty}"), size)));
    let mut cases = Vec::from_iter(all.enumerate().map(|(number, (variable, read))| {
        let declarations =
            format!("struct S {{ a: vec4f, b: f32 }}\n@group(0) @binding(0) var{variable};");
        shader("fragment", (&number.to_string(), &declarations, "", &format!("x = {read};")))
    }));
    for (number, (declaration, read)) in [
        ("uniform B { vec3 r; }", "r.x"),
        ("uniform B { vec4 a; float r; }", "r"),
        ("readonly buffer B { float r[]; }", "r[0]"),
        ("buffer B { vec4 a; vec2 r[]; }", "r[0].x"),
        ("uniform itexture2D r", "textureSize(r, 0).x"),
    ]
    .into_iter()
    .enumerate()
    {
        let source = format!(
            "#version 450\n#extension GL_EXT_samplerless_texture_functions : require
             layout(set = 0, binding = 0) {declaration};\nlayout(location = 0) out vec4 c;
             void main() {{ c = vec4({read}); }}"
        );
        cases.push(Case::new(&format!("{number}.frag"), source));
    }

    let mut pipelines = Vec::new();
    for (case, ty) in
        cases.iter().flat_map(|case| binding_types().into_iter().map(move |ty| (case, ty)))
    {
        pipelines.push(variant(case, ty, |it| it.groups = vec![vec![entry(0, ty, 0)]]));
    }

    let uniform = entry(0, buffer(BufferBindingType::Uniform, 0), 0);
    for stage in ["vertex", "fragment", "compute"] {
        for (group, binding, body) in
            [(0, 0, "x = u;"), (0, 1, "x = u;"), (1, 0, "x = u;"), (2, 0, "x = u;"), (2, 5, "")]
        {
            let declaration = format!("@group({group}) @binding({binding}) var<uniform> u: f32;");
            let case = shader(stage, (&format!("at_{group}_{binding}"), &declaration, "", body));
            for visibility in
                [ShaderStages::VERTEX, ShaderStages::VERTEX_FRAGMENT, ShaderStages::COMPUTE]
            {
                let given = wgpu::BindGroupLayoutEntry { visibility, ..uniform };
                pipelines
                    .push(variant(&case, visibility, |it| it.groups = vec![vec![given], vec![]]));
            }
        }
    }

    for (texture, sampler, read) in [
        ("2d<f32>", "sampler", "textureSample(t, s, vec2f()).x"),
        ("2d<u32>", "sampler", "f32(textureGather(0, t, s, vec2f()).x)"),
        ("depth_2d", "sampler", "textureSample(t, s, vec2f())"),
        ("depth_2d", "sampler_comparison", "textureSampleCompare(t, s, vec2f(), 0.5)"),
    ] {
        let declarations = format!(
            "@group(0) @binding(0) var t: texture_{texture}; @group(0) @binding(1) var s: {sampler};"
        );
        let case = shader("fragment", (sampler, &declarations, "", &format!("x = {read};")));
        let is_2d = |ty: &BindingType| {
            matches!(ty, BindingType::Texture { view_dimension: TextureViewDimension::D2, .. })
        };
        for texture in binding_types().into_iter().filter(is_2d) {
            for sampler in SAMPLERS.map(BindingType::Sampler).into_iter().chain([TEXTURE]) {
                let group = vec![entry(0, texture, 0), entry(1, sampler, 0)];
                pipelines.push(variant(&case, (texture, sampler), |it| it.groups = vec![group]));
            }
        }
    }
    agree(pipelines);
}

#[test]
fn verdicts_on_inputs_outputs_and_entry_points_equal_wgpus() {
    let types = ["f32", "vec2f", "vec4f", "i32", "vec4i", "u32", "vec3u", "vec4u"];
    let mut pipelines = Vec::new();
    for ty in types {
        let case = shader("vertex", (ty, "", &format!("@location(1) a: {ty}"), ""));
        use VertexFormat::*;
        for format in [Float32, Float32x3, Unorm8x4, Float16x2, Sint32, Sint16x4, Uint8x2, Uint32x4]
        {
            for given in [attribute(1, format), attribute(0, format)] {
                pipelines.push(variant(&case, given, |it| it.attributes = vec![given]));
            }
        }
        let source = format!("@fragment fn main() -> @location(0) {ty} {{ return {ty}(); }}");
        let case = Case::new(&format!("{ty}.wgsl"), source);
        use TextureFormat::*;
        let formats =
            [R8Unorm, Rg16Float, Rgba8UnormSrgb, Rgb10a2Unorm, R32Uint, Rgba8Uint, Rg32Sint];
        for format in formats.into_iter().map(Some).chain([None]) {
            pipelines.push(variant(&case, format, |it| it.targets = vec![format.map(Into::into)]));
        }
    }

    #[rustfmt::skip]
    let varyings = [
        ("@location(0) v: f32", "layout(location = 0) _ float v"),
        ("@location(1) v: f32", "layout(location = 1) _ float v"),
        ("@location(0) v: vec3f", "layout(location = 0) _ vec3 v"),
        ("@location(0) @interpolate(flat) v: f32", "layout(location = 0) flat _ float v"),
        ("@location(0) @interpolate(flat, either) v: u32", "layout(location = 0) flat _ uint v"),
        ("@location(0) @interpolate(flat) v: u32", "layout(location = 0) flat _ int v"),
        ("@location(0) @interpolate(linear) v: f32", "layout(location = 0) noperspective _ float v"),
        ("@location(0) @interpolate(perspective, centroid) v: f32", "layout(location = 0) centroid _ float v"),
        ("@location(0) @interpolate(perspective, center) v: f32", "layout(location = 0) sample _ float v"),
    ];
    let (mut writers, mut readers) = (Vec::new(), Vec::new());
    for (wgsl, glsl) in varyings {
        let [output, input] = ["out", "in"].map(|way| glsl.replace('_', way));
        let writer = format!(
            "struct V {{ @builtin(position) p: vec4f, {wgsl} }} @vertex fn main() -> V {{ return V(); }}"
        );
        writers.push((wgsl, compile("a.wgsl", writer)));
        let writer =
            format!("#version 450\n{output};\nvoid main() {{ v *= 1; gl_Position = vec4(0); }}");
        writers.push((glsl, compile("a.vert", writer)));
        let reader =
            format!("@fragment fn main({wgsl}) -> @location(0) vec4f {{ return vec4f(); }}");
        readers.push((wgsl, compile("b.wgsl", reader)));
        let reader = format!(
            "#version 450\n{input};\nlayout(location = 0) out vec4 c;\nvoid main() {{ c = vec4(v.x); }}"
        );
        readers.push((glsl, compile("b.frag", reader)));
    }
    for (written, vertex) in &writers {
        for (read, fragment) in &readers {
            let stages = vec![(Stage::Vertex, vertex.clone()), (Stage::Fragment, fragment.clone())];
            pipelines.push((format!("`{written}` into `{read}`"), Pipeline::new(stages)));
        }
    }

    let two = "@compute @workgroup_size(1) fn a() {} @compute @workgroup_size(1) fn b() {}";
    for (source, name) in [two, "@compute @workgroup_size(1) fn a() {}", super::PLAIN_VERTEX]
        .into_iter()
        .flat_map(|source| [None, Some("a"), Some("b"), Some("plain")].map(|name| (source, name)))
    {
        let stages = vec![(Stage::Compute, compile("entries.wgsl", source))];
        pipelines.push((
            format!("{name:?} of {source}"),
            Pipeline { entry_point: name, ..Pipeline::new(stages) },
        ));
    }

    let second = BlendComponent { dst_factor: BlendFactor::Src1, ..BlendComponent::REPLACE };
    for (number, fields) in [
        "@location(0) a: vec4f",
        "@location(0) a: vec4f, @builtin(frag_depth) d: f32",
        "@location(0) @blend_src(0) a: vec4f, @location(0) @blend_src(1) b: vec4f",
    ]
    .into_iter()
    .enumerate()
    {
        let source = format!(
            "enable dual_source_blending; struct O {{ {fields} }} @fragment fn main() -> O {{ return O(); }}"
        );
        let case = Case::new(&format!("outputs_{number}.wgsl"), source);
        pipelines
            .extend([true, false].map(|depth| variant(&case, depth, |it| it.has_depth = depth)));
        let blend = Some(BlendState { color: second, alpha: second });
        let target = ColorTargetState { blend, ..TextureFormat::Rgba8Unorm.into() };
        pipelines.push(variant(&case, blend, |it| it.targets = vec![Some(target)]));
    }
    agree(pipelines);
}
