//! Shaders that need features, on devices that lack them one at a time.

use std::{fs, path::Path};

use wgpu::{
    BindingType, BufferBindingType, Features, SamplerBindingType, StorageTextureAccess,
    TextureFormat, TextureSampleType, TextureViewDimension,
};

use super::{Case, Gpu, cross, devices::adapter, oracle::entry};

/// A name, declarations, the entry point's arguments, and statements that may add to `x`.
type Snippet = (&'static str, &'static str, &'static str, &'static str);

/// Each is tried in the vertex, fragment and compute stages.
#[rustfmt::skip]
const ANY_STAGE: &[Snippet] = &[
    ("nothing", "", "", ""),
    ("f64", "", "", "x = f32(f64(x) * 2.0lf);"),
    ("f16", "enable f16;", "", "x = f32(f16(x) * 2.0h);"),
    ("i64", "", "", "x = f32(i64(x) * 2li);"),
    ("packed_halves", "", "", "x = unpack2x16float(u32(x)).x;"),
    ("unused_cube_array", "@group(0) @binding(0) var t: texture_cube_array<f32>;", "", ""),
    ("read_storage", "@group(0) @binding(0) var<storage> b: vec4f;", "", "x = b.x;"),
    ("write_storage", "@group(0) @binding(0) var<storage, read_write> b: vec4f;", "", "b.x = x;"),
    ("unused_write_storage", "@group(0) @binding(0) var<storage, read_write> b: vec4f;", "", ""),
    ("write_texture", "@group(0) @binding(0) var t: texture_storage_2d<r32float, write>;", "", "textureStore(t, vec2i(), vec4f());"),
    ("subgroup_add", "", "", "x = subgroupAdd(x);"),
    ("subgroup_ballot", "", "", "x = f32(subgroupBallot(x > 0.0).x);"),
];

#[rustfmt::skip]
const COMPUTE: &[Snippet] = &[
    ("atomic_u32", "@group(0) @binding(0) var<storage, read_write> a: atomic<u32>;", "", "atomicAdd(&a, 1u);"),
    ("atomic_f32", "@group(0) @binding(0) var<storage, read_write> a: atomic<f32>;", "", "atomicAdd(&a, 1.0);"),
    ("atomic_u64_max", "@group(0) @binding(0) var<storage, read_write> a: atomic<u64>;", "", "atomicMax(&a, 1lu);"),
    ("atomic_u64_add", "@group(0) @binding(0) var<storage, read_write> a: atomic<u64>;", "", "atomicAdd(&a, 1lu);"),
    ("texture_atomic", "@group(0) @binding(0) var t: texture_storage_2d<r32uint, atomic>;", "", "textureAtomicAdd(t, vec2i(), 1u);"),
    ("texture_atomic_64", "@group(0) @binding(0) var t: texture_storage_2d<r64uint, atomic>;", "", "textureAtomicMax(t, vec2i(), 1lu);"),
    ("subgroup_barrier", "", "", "subgroupBarrier();"),
    ("subgroup_size", "", "@builtin(subgroup_size) n: u32", "x = f32(n);"),
    ("coherent", "@group(0) @binding(0) @coherent var<storage, read_write> b: vec4f;", "", "b.x = x;"),
    ("volatile", "@group(0) @binding(0) @volatile var<storage, read_write> b: vec4f;", "", "b.x = x;"),
];

#[rustfmt::skip]
const FRAGMENT: &[Snippet] = &[
    ("primitive_index", "enable primitive_index;", "@builtin(primitive_index) n: u32", "x = f32(n);"),
    ("view_index", "", "@builtin(view_index) n: u32", "x = f32(n);"),
    ("sample_index", "", "@builtin(sample_index) n: u32", "x = f32(n);"),
    ("barycentric", "", "@builtin(barycentric) b: vec3f", "x = b.x;"),
    ("quad_swap", "", "", "x = quadSwapX(x);"),
];

#[rustfmt::skip]
const WHOLE: &[(&str, &str)] = &[
    ("early_depth.wgsl", "@fragment @early_depth_test(force) fn main() -> @location(0) vec4f { return vec4f(); }"),
    ("clip.wgsl", "enable clip_distances; struct O { @builtin(position) p: vec4f, @builtin(clip_distances) c: array<f32, 1> } @vertex fn main() -> O { return O(); }"),
    ("dual.wgsl", "enable dual_source_blending; struct O { @location(0) @blend_src(0) a: vec4f, @location(0) @blend_src(1) b: vec4f } @fragment fn main() -> O { return O(); }"),
    ("draw_index.wgsl", "enable draw_index; @vertex fn main(@builtin(draw_index) n: u32) -> @builtin(position) vec4f { return vec4f(f32(n)); }"),
    ("plain.vert", "#version 450\nvoid main() { gl_Position = vec4(0); }"),
    ("clip.vert", "#version 450\nvoid main() { gl_Position = vec4(0); gl_ClipDistance[0] = 1; }"),
    ("cull.vert", "#version 450\nvoid main() { gl_Position = vec4(0); gl_CullDistance[0] = 1; }"),
    ("ssbo.vert", "#version 450\nlayout(binding = 0) buffer B { vec4 p; };\nvoid main() { p.x = 1; gl_Position = p; }"),
    ("double.comp", "#version 450\nlayout(binding = 0) buffer B { double d; };\nvoid main() { d *= 2; }"),
    ("int64.comp", "#version 450\n#extension GL_ARB_gpu_shader_int64 : require\nlayout(binding = 0) buffer B { int64_t n; };\nvoid main() { n *= 2; }"),
    ("half.comp", "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\nlayout(binding = 0) buffer B { float f; };\nvoid main() { f = float(float16_t(f) * float16_t(f)); }"),
    ("vote.comp", "#version 450\n#extension GL_KHR_shader_subgroup_vote : require\nlayout(binding = 0) buffer B { uint n; };\nvoid main() { if (subgroupAll(n > 0)) n = 1; }"),
    ("coherent.comp", "#version 450\nlayout(binding = 0) coherent buffer B { uint n; };\nvoid main() { n += 1; }"),
    ("cube_image.comp", "#version 450\nlayout(binding = 0, r32f) uniform imageCube faces;\nvoid main() { imageStore(faces, ivec3(0), vec4(0)); }"),
    ("layers.frag", "#version 450\nlayout(binding = 0) uniform sampler2DMSArray layers;\nlayout(location = 0) out vec4 c;\nvoid main() { c = texelFetch(layers, ivec3(0), 0); }"),
    ("primitive.frag", "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(gl_PrimitiveID); }"),
    ("early.frag", "#version 450\nlayout(early_fragment_tests) in;\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(1); }"),
    ("double.comp.hlsl", "RWStructuredBuffer<double> d;\n[numthreads(1, 1, 1)] void main() { d[0] *= d[1]; }"),
];

pub fn shader(
    stage: &str,
    (name, declarations, arguments, body): (&str, &str, &str, &str),
) -> Case {
    let (attribute, result, end) = match stage {
        "vertex" => ("@vertex", "-> @builtin(position) vec4f", "return vec4f(x);"),
        "fragment" => ("@fragment", "-> @location(0) vec4f", "return vec4f(x);"),
        _ => ("@compute @workgroup_size(1)", "", ""),
    };
    let source = format!(
        "{declarations}\n{attribute} fn main({arguments}) {result} {{\nvar x = 1.0;\n{body}\n{end}\n}}"
    );
    Case::new(&format!("{name}_{stage}.wgsl"), source)
}

pub const TEXTURE: BindingType = BindingType::Texture {
    sample_type: TextureSampleType::Float { filterable: true },
    view_dimension: TextureViewDimension::D2,
    multisampled: false,
};

pub fn buffer(ty: BufferBindingType, size: u64) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: size.try_into().ok() }
}

/// Arrays of each kind of resource, indexed by a constant and by the pixel.
fn binding_arrays() -> Vec<Case> {
    let image = BindingType::StorageTexture {
        access: StorageTextureAccess::WriteOnly,
        format: TextureFormat::R32Float,
        view_dimension: TextureViewDimension::D2,
    };
    let storage = buffer(BufferBindingType::Storage { read_only: true }, 0);
    let uniform = buffer(BufferBindingType::Uniform, 0);
    let sampler = BindingType::Sampler(SamplerBindingType::Filtering);
    #[rustfmt::skip]
    let kinds = [
        ("textures", "", "texture_2d<f32>", "x = textureLoad(a[I], vec2i(), 0).x;", TEXTURE),
        ("samplers", "", "sampler", "x = textureSampleLevel(t, a[I], vec2f(), 0.0).x;", sampler),
        ("images", "", "texture_storage_2d<r32float, write>", "textureStore(a[I], vec2i(), vec4f());", image),
        ("buffers", "<storage>", "S", "x = a[I].v.x;", storage),
        ("uniforms", "<uniform>", "S", "x = a[I].v.x;", uniform),
    ];
    let mut cases = Vec::new();
    for (kind, space, element, body, ty) in kinds {
        for (how, index) in [("constant", "1"), ("varying", "u32(p.x)")] {
            let declarations = format!(
                "struct S {{ v: vec4f }}\n@group(0) @binding(0) var{space} a: binding_array<{element}, 2>;
                 @group(0) @binding(1) var t: texture_2d<f32>;"
            );
            let (name, body) = (format!("{kind}_{how}"), body.replace('I', index));
            let case =
                shader("fragment", (&name, &declarations, "@builtin(position) p: vec4f", &body));
            cases.push(
                case.with(|it| it.groups = vec![vec![entry(0, ty, 2), entry(1, TEXTURE, 0)]]),
            );
        }
    }
    let declarations = "@group(0) @binding(0) var a: binding_array<texture_2d<f32>, 2>;
                        @group(0) @binding(1) var<uniform> u: vec4i;";
    let beside = ("array_beside_uniform", declarations, "", "x = textureLoad(a[1], u.xy, 0).x;");
    let groups = vec![vec![entry(0, TEXTURE, 2), entry(1, uniform, 0)]];
    cases.push(shader("fragment", beside).with(|it| it.groups = groups));
    cases
}

#[test]
fn verdicts_on_features_equal_wgpus() {
    let stages = [("vertex", ANY_STAGE), ("fragment", ANY_STAGE), ("compute", ANY_STAGE)];
    let stages = stages.into_iter().chain([("compute", COMPUTE), ("fragment", FRAGMENT)]);
    let mut cases = Vec::from_iter(
        stages.flat_map(|(stage, all)| all.iter().map(move |it| shader(stage, *it))),
    );
    cases.extend(WHOLE.iter().map(|(path, source)| Case::new(path, *source)));
    cases.extend(binding_arrays());
    let immediates = ("immediates", "var<immediate> i: vec4f;", "", "x = i.x;");
    cases.push(shader("compute", immediates).with(|it| it.immediate_size = 16));
    for name in [
        "cap_cube_array.wgsl",
        "cap_f16.wgsl",
        "cap_f64.wgsl",
        "cap_int64.wgsl",
        "cap_storage_r16float.wgsl",
        "spirv_undeclared_cube_array.spv",
    ] {
        let path = Path::new(crate::harness::CASES).join(name);
        cases.push(Case::new(name, fs::read(path).unwrap()));
    }

    let is_for_shaders = |name: &str| {
        let parts = "SHADER SUBGROUP ATOMIC ARRAY MEMORY_DEC IMMEDIATES PRIMITIVE_INDEX MULTIVIEW \
                     CLIP_DIST DUAL_SOURCE VERTEX_WRITABLE EXTERNAL_TEX ADAPTER_SPECIFIC";
        parts.split_whitespace().any(|part| name.contains(part))
    };
    let each = Features::all().iter_names().filter(|(name, _)| is_for_shaders(name));
    let each = each.fold(Features::empty(), |all, (_, one)| all | one);
    let decided = cross(&cases, Gpu::lacking(&adapter(), each));
    for name in ["immediates_compute.wgsl", "write_storage_vertex.wgsl", "clip.vert"] {
        assert!(decided.contains(name), "no feature decided {name}: {decided:?}");
    }
}

#[test]
fn verdicts_on_storage_formats_equal_wgpus() {
    let plain = ["r", "rg", "rgba"].into_iter().flat_map(|channels| {
        let kinds =
            "8unorm 8snorm 8uint 8sint 16unorm 16snorm 16uint 16sint 16float 32uint 32sint 32float";
        kinds.split(' ').map(move |kind| format!("{channels}{kind}"))
    });
    let packed = ["bgra8unorm", "rgb10a2uint", "rgb10a2unorm", "rg11b10ufloat", "r64uint"];
    let mut cases = Vec::new();
    for format in plain.chain(packed.map(str::to_owned)) {
        let atomic = ["r32uint", "r32sint", "r64uint"].contains(&&*format).then_some("atomic");
        for access in ["read", "write", "read_write"].into_iter().chain(atomic) {
            let texture =
                format!("@group(0) @binding(0) var t: texture_storage_2d<{format}, {access}>;");
            let name = format!("{format}_{access}");
            cases
                .push(shader("compute", (&name, &texture, "", "x = f32(textureDimensions(t).x);")));
        }
    }
    for format in ["r8", "rg16f", "rgba8", "rgba16", "r32f", "r11f_g11f_b10f"] {
        for access in ["readonly", "writeonly", ""] {
            let source = format!(
                "#version 450\nlayout(binding = 0, {format}) {access} uniform image2D t;
                 layout(binding = 1) buffer B {{ ivec2 n; }};\nvoid main() {{ n = imageSize(t); }}"
            );
            cases.push(Case::new(&format!("{format}_{access}.comp"), source));
        }
    }
    let each = Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
        | Features::TEXTURE_FORMAT_16BIT_NORM
        | Features::BGRA8UNORM_STORAGE
        | Features::TEXTURE_ATOMIC
        | Features::TEXTURE_INT64_ATOMIC;
    let decided = cross(&cases, Gpu::lacking(&adapter(), each));
    assert!(decided.contains("r16float_write_compute.wgsl"), "{decided:?}");
    assert!(!decided.contains("rgba8unorm_write_compute.wgsl"));
}
