//! Shaders on either side of each limit.

use wgpu::{BufferUsages, Features, Limits, TextureFormat, VertexFormat};

use super::{
    Case, Gpu, cross,
    devices::adapter,
    features::{TEXTURE, shader},
    oracle::{attribute, entry},
};

/// One piece of text for each number below `count`, with `#` as the number.
fn repeat(count: u32, text: &str) -> String {
    (0..count).map(|number| text.replace('#', &number.to_string()) + "\n").collect()
}

fn resources() -> Vec<Case> {
    #[rustfmt::skip]
    let kinds = [
        ("uniforms", "var<uniform> r#: vec4f;", "x += r#.x;", [3, 4, 11, 12, 13]),
        ("buffers", "var<storage> r#: vec4f;", "x += r#.x;", [1, 4, 5, 8, 9]),
        ("textures", "var r#: texture_2d<f32>;", "x += textureLoad(r#, vec2i(), 0).x;", [1, 3, 4, 16, 17]),
        ("images", "var r#: texture_storage_2d<r32float, read>;", "x += textureLoad(r#, vec2i()).x;", [1, 2, 3, 4, 5]),
        ("samplers", "var r#: sampler;", "x += textureSampleLevel(t, r#, vec2f(), 0.0).x;", [1, 3, 4, 16, 17]),
    ];
    let mut cases = Vec::new();
    for (kind, declaration, statement, counts) in kinds {
        for count in counts {
            // One more is declared than is used, and must not count.
            let declarations = repeat(count + 1, &format!("@group(0) @binding(#) {declaration}"))
                + "@group(1) @binding(0) var t: texture_2d<f32>;";
            let (name, body) = (format!("{count}_{kind}"), repeat(count, statement));
            cases.extend(
                ["fragment", "compute"].map(|it| shader(it, (&name, &declarations, "", &body))),
            );
        }
    }
    for (group, binding) in
        [(1, 0), (2, 0), (3, 0), (4, 0), (8, 0), (0, 31), (0, 32), (0, 999), (0, 1000)]
    {
        let declaration = format!("@group({group}) @binding({binding}) var<uniform> u: vec4f;");
        for (how, body) in [("used", "x = u.x;"), ("unused", "")] {
            let name = format!("at_{group}_{binding}_{how}");
            cases.push(shader("fragment", (&name, &declaration, "", body)));
        }
    }
    for (space, usage) in [("uniform", BufferUsages::UNIFORM), ("storage", BufferUsages::STORAGE)] {
        for vectors in [64, 65, 1024, 1025, 4096, 4097] {
            let declaration =
                format!("@group(0) @binding(0) var<{space}> b: array<vec4f, {vectors}>;");
            let case =
                shader("compute", (&format!("{space}_{vectors}"), &declaration, "", "x = b[1].x;"));
            cases.push(case.with(|it| it.buffer = Some((usage, vectors * 16))));
        }
    }
    for vectors in [2, 3, 8, 9] {
        let declaration = format!("var<immediate> i: array<vec4f, {vectors}>;");
        let case =
            shader("fragment", (&format!("immediates_{vectors}"), &declaration, "", "x = i[1].x;"));
        cases.push(case.with(|it| it.immediate_size = vectors * 16));
    }
    for length in [4, 5] {
        let declaration =
            format!("@group(0) @binding(0) var a: binding_array<texture_2d<f32>, {length}>;");
        let body = "x = textureLoad(a[1], vec2i(), 0).x;";
        let case = shader("fragment", (&format!("array_{length}"), &declaration, "", body));
        cases.push(case.with(|it| it.groups = vec![vec![entry(0, TEXTURE, length)]]));
    }
    cases
}

fn workgroups() -> Vec<Case> {
    #[rustfmt::skip]
    let sizes = [
        [1, 1, 1], [32, 1, 1], [33, 1, 1], [1, 16, 1], [1, 17, 1], [1, 1, 8], [1, 1, 9], [8, 8, 1],
        [5, 13, 1], [16, 16, 1], [257, 1, 1], [1, 1, 64], [1, 1, 65], [32, 16, 1], [64, 64, 1],
    ];
    let cases = sizes.into_iter().flat_map(|[x, y, z]| {
        let wgsl = format!("@compute @workgroup_size({x}, {y}, {z}) fn main() {{}}");
        let glsl = format!(
            "#version 450\nlayout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
             void main() {{}}"
        );
        let glsl = (z <= 64).then_some(("comp", glsl));
        let forms = [("wgsl", wgsl)].into_iter().chain(glsl);
        forms.map(move |(end, source)| Case::new(&format!("group_{x}_{y}_{z}.{end}"), source))
    });
    cases.collect()
}

fn stage_io() -> Vec<Case> {
    let mut cases = Vec::new();
    for location in [1, 2, 3, 4, 7, 8, 11, 12, 14, 15, 16] {
        let input = format!("@location({location}) a: f32");
        let case = shader("vertex", (&format!("attribute_{location}"), "", &input, "x = a;"));
        cases
            .push(case.with(|it| it.attributes = vec![attribute(location, VertexFormat::Float32)]));

        let output =
            format!("@fragment fn main() -> @location({location}) vec4f {{ return vec4f(); }}");
        let case = Case::new(&format!("colour_{location}.wgsl"), output);
        cases.push(case.with(|it| it.targets = vec![Some(TextureFormat::R8Unorm.into())]));

        for (how, fields, built_in) in [
            ("sparse", format!("@location({location}) v: f32"), ""),
            ("dense", repeat(location, "@location(#) v#: f32,"), ""),
            ("facing", repeat(location, "@location(#) v#: f32,"), "@builtin(front_facing) f: bool"),
        ] {
            let source = format!(
                "struct V {{ @builtin(position) p: vec4f, {fields} }}
                 @vertex fn vertex() -> V {{ return V(); }}
                 @fragment fn fragment(v: V, {built_in}) -> @location(0) vec4f {{ return v.p; }}"
            );
            cases.push(Case::new(&format!("varyings_{how}_{location}.wgsl"), source));
        }
    }
    cases
}

#[test]
fn verdicts_on_limits_equal_wgpus() {
    let tight = Limits {
        max_bind_groups: 2,
        max_bindings_per_bind_group: 32,
        max_sampled_textures_per_shader_stage: 3,
        max_samplers_per_shader_stage: 3,
        max_storage_textures_per_shader_stage: 2,
        max_uniform_buffers_per_shader_stage: 3,
        max_binding_array_elements_per_shader_stage: 4,
        max_uniform_buffer_binding_size: 1024,
        max_storage_buffer_binding_size: 1024,
        max_immediate_size: 32,
        max_vertex_attributes: 4,
        max_inter_stage_shader_variables: 12,
        max_color_attachments: 2,
        max_compute_invocations_per_workgroup: 64,
        max_compute_workgroup_size_x: 32,
        max_compute_workgroup_size_y: 16,
        max_compute_workgroup_size_z: 8,
        ..Limits::defaults()
    };
    let adapter = adapter();
    let gpus = [
        ("the adapter's limits", adapter.limits()),
        ("WebGPU's limits", Limits::defaults()),
        ("downlevel limits", Limits::downlevel_defaults()),
        ("WebGL 2's limits", Limits::downlevel_webgl2_defaults()),
        ("tight limits", tight),
    ];
    let cases = Vec::from_iter([resources(), workgroups(), stage_io()].into_iter().flatten());
    let decided =
        cross(&cases, gpus.map(|(name, limits)| Gpu::new(&adapter, name, Features::all(), limits)));
    assert!(decided.len() > cases.len() / 2, "limits decided only {decided:?}");
}
