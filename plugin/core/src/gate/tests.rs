//! What refusals and misfits say. That the verdicts equal wgpu's is tested on real devices.

use wgpu_types::{
    BindGroupLayoutEntry, BindingType, BufferBindingType, ShaderStages, TextureFormat,
};

use crate::pipeline::{PipelineInterface, StageModule};
use crate::{
    Code, Compiler, Context, Diagnostic, MemoryFiles, Request, Severity, Stage, Target,
    cache::entry, reflection::RustField, testing::compile,
};

fn target(name: &str) -> Target {
    Target::built_in(name).unwrap()
}

/// The one diagnostic must be on this line and hold each of these.
#[track_caller]
fn assert_says(found: &[Diagnostic], line: u32, parts: &[&str]) {
    let [one] = found else { panic!("expected one diagnostic: {found:#?}") };
    let text = format!("{}[{}] {}", one.message, one.code, one.help.as_deref().unwrap_or(""));
    assert_eq!(one.span.as_ref().map(|span| span.line), Some(line), "{one}");
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in: {text}");
}

fn fragment(declarations: &str, value: &str) -> String {
    format!(
        "{declarations}\n@fragment fn main() -> @location(0) vec4f {{\nreturn vec4f({value});\n}}"
    )
}

#[test]
fn webgl2_refuses_what_it_has_no_flag_or_word_for() {
    let bound = |ty: &str| {
        format!(
            "@group(0) @binding(0) var{ty}; \
             @group(0) @binding(1) var s: sampler; @group(0) @binding(2) var s2: sampler;"
        )
    };
    let twice = "textureSample(t, s, vec2f()) + textureSample(t, s2, vec2f())";
    for (ty, value, line, part) in [
        (" t: texture_2d<f32>", "textureGather(0, t, s, vec2f())", 3, "gathers"),
        (" t: texture_2d<f32>", "f32(textureNumLevels(t))", 3, "mip levels"),
        (" t: texture_2d<f32>", twice, 1, "more than one sampler"),
        (" t: texture_depth_2d", "textureLoad(t, vec2i(), 0)", 3, "depth texture"),
        (" t: texture_multisampled_2d<f32>", "textureLoad(t, vec2i(), 0)", 1, "multisampled"),
        ("<storage> t: vec4f", "t", 1, "max_storage_buffers_per_shader_stage = 0"),
        ("<storage, read_write> t: vec4f", "t", 1, "FRAGMENT_WRITABLE_STORAGE"),
    ] {
        let module = compile("a.wgsl", fragment(&bound(ty), value)).unwrap();
        assert_says(&target("webgl2").check(&module), line, &[part, "`webgl2`"]);
        assert_eq!(target("webgpu").check(&module), []);
    }
}

#[test]
fn workgroup_memory_counts_though_wgpu_leaves_it_to_the_driver() {
    let source = |length| {
        format!(
            "var<workgroup> flag: u32;\nvar<workgroup> tile: array<vec4f, {length}>;
             @compute @workgroup_size(1) fn main() {{ tile[flag] = vec4f(); }}"
        )
    };
    let check = |length| target("webgpu").check(&compile("a.wgsl", source(length)).unwrap());
    assert_eq!(check(1023), []);
    assert_says(&check(1024), 2, &["`tile`", "16400", "16384"]);
}

#[test]
fn a_limit_binds_its_entry_point_and_a_type_binds_the_module() {
    let small = "@compute @workgroup_size(1) fn small() {}\n";
    let check = |other: &str, name| {
        let module = compile("a.wgsl", format!("{small}{other}")).unwrap();
        target("webgpu").check_entry_point(&module, Stage::Compute, Some(name))
    };
    let large = "@compute @workgroup_size(32, 32) fn other() {}";
    assert_eq!(check(large, "small"), []);
    assert_says(&check(large, "other"), 2, &["1024", "256", "used by `other`"]);
    let wide = "@compute @workgroup_size(1) fn other() { var a: f64; a *= a; }";
    assert_says(&check(wide, "small"), 2, &["SHADER_F64", "used by `other`"]);
    assert_says(&check("fn idle(a: f64) {}", "small"), 2, &["no entry point uses it"]);
}

#[cfg(has_glslang)]
#[test]
fn lacking_never_enabled_and_unreadable_are_three_messages() {
    let check = |name, statement: &str| {
        let source = format!(
            "#version 450\n#extension GL_ARB_shader_clock : enable\n\
             #extension GL_KHR_shader_subgroup_basic : enable\n\
             layout(location = 0) in vec4 v;\nlayout(location = 0) out vec4 c;\n\
             void main() {{\nc = v;\n{statement}\n}}"
        );
        target(name).check(&compile("a.frag", source).unwrap())
    };
    let size = "c.x = float(gl_SubgroupSize);";
    assert_eq!(check("max", size), []);
    assert_says(&check("webgpu", size), 8, &["[target-lacks]", "SUBGROUP", "GroupNonUniform"]);
    assert_says(&check("webgpu", "c.x = float(double(v.x) * v.y);"), 8, &["Float64", "SHADER_F64"]);
    let clock = check("max", "c.xy = vec2(clock2x32ARB());");
    assert_says(&clock, 8, &["[wgpu-lacks]", "ShaderClockKHR"]);
    assert_says(&check("max", "c.x = float(gl_SampleMaskIn[0]);"), 8, &["[naga-lacks]"]);
}

#[test]
fn requirements_survive_being_stored() {
    let image = "@group(0) @binding(0) var t: texture_storage_2d<r16unorm, read>;";
    let module = compile("a.wgsl", fragment(image, "textureLoad(t, vec2i())")).unwrap();
    let stored = entry::decode(entry::encode(Ok(&module))).unwrap().unwrap();
    assert_eq!(stored, *module);
    assert_says(&target("webgpu").check(&stored), 1, &["TEXTURE_FORMAT_16BIT_NORM"]);
}

#[test]
fn narrowing_keeps_what_both_have() {
    let [max, mobile] = ["max", "mobile"].map(target);
    assert_eq!(max.clone().narrowed_to(&mobile), mobile);
    assert_eq!(Target { name: "mobile".to_owned(), ..mobile.clone().narrowed_to(&max) }, mobile);
}

/// It needs 64-bit floats on line 2, unless `PLAIN` is set. WESL drops what no entry point uses.
const WIDE: &str = if cfg!(bevy_0_20) {
    "@compute @workgroup_size(1) fn main() { @if(!PLAIN)\nvar wide: f64; }"
} else {
    "#ifndef PLAIN\nfn wide(a: f64) {}\n#endif\n@compute @workgroup_size(1) fn main() {}"
};

/// The settings that make the files with that text WESL, where Bevy's dialect is that.
const DIALECT: &str = if cfg!(bevy_0_20) { "language: Wesl" } else { "language: Wgsl" };

fn project(settings: &str) -> MemoryFiles {
    MemoryFiles::default()
        .with("kiln.ron", settings)
        .with("a.wgsl", WIDE)
        .with("b.wgsl", WIDE)
        .with("broken.wgsl", "@compute fn")
        .with("plain.wgsl", "@compute @workgroup_size(1) fn main() {}")
}

fn fit(fallbacks: &str, name: &str) -> Result<(String, Option<Diagnostic>), Vec<Diagnostic>> {
    let files = project(&format!(
        r#"(shaders: {{"a.wgsl": ({DIALECT}, fallbacks: [{fallbacks}]), "b.wgsl": ({DIALECT})}})"#
    ));
    let (compiler, target) = (Compiler::default(), target(name));
    let fit =
        compiler.first_fit(&Request::new("a.wgsl"), &target, Context::new(&files), |request| {
            let refusals = target.check(&*compiler.compile(request, &files).result?);
            if refusals.is_empty() { Ok(()) } else { Err(refusals) }
        })?;
    Ok((fit.request.path, fit.warning))
}

#[test]
fn the_first_fallback_that_fits_is_used() {
    let all = r#"(path: "b.wgsl"), (defs: {"PLAIN": true}), (path: "plain.wgsl")"#;
    assert_eq!(fit(all, "max").unwrap(), ("a.wgsl".to_owned(), None));
    let (path, warning) = fit(all, "webgpu").unwrap();
    assert_eq!(path, "a.wgsl");
    assert_says(warning.as_slice(), 2, &["[fallback]", "PLAIN=true", "SHADER_F64"]);
    assert_eq!(fit(r#"(path: "./plain.wgsl")"#, "webgpu").unwrap().0, "plain.wgsl");
}

#[test]
fn a_fallback_that_is_refused_or_wrong_is_reported_with_the_shader() {
    for (path, code) in [
        ("b.wgsl", Code::TargetLacks),
        ("broken.wgsl", Code::Source),
        ("gone.wgsl", Code::Unreadable),
    ] {
        let errors = fit(&format!("(path: {path:?})"), "webgpu").unwrap_err();
        let found: Vec<_> = errors.iter().map(|error| (&*error.file, error.code)).collect();
        assert_eq!(found, [("a.wgsl", Code::TargetLacks), (path, code)]);
    }
}

#[test]
fn targets_that_a_game_ships_to_give_warnings_under_their_own_defs() {
    let guarded = WIDE
        .replace("ifndef PLAIN", "ifdef GPU_HAS_SHADER_F64")
        .replace("!PLAIN", "GPU_HAS_SHADER_F64");
    let files = project(&format!(r#"(targets: ["max", "gpus/old.ron"], shaders: {{"a.wgsl": ({DIALECT}), "guarded.wgsl": ({DIALECT})}})"#))
        .with("gpus/old.ron", r#"(version: 1, base: "webgpu")"#)
        .with("guarded.wgsl", guarded);
    let compiler = Compiler::default();
    let targets = compiler.ship_targets(&files);
    let warnings = |path| {
        let request = Request::new(path).for_target(&target("max"));
        let compile = |request: &Request| compiler.compile(request, &files).result;
        compiler.ship_warnings(&request, targets.as_ref().unwrap(), Context::new(&files), compile)
    };
    assert_says(&warnings("a.wgsl"), 2, &["`gpus/old.ron`", "SHADER_F64"]);
    assert_eq!(warnings("a.wgsl")[0].severity, Severity::Warning);
    assert_eq!(warnings("guarded.wgsl"), []);
}

/// The misfits of a fragment shader on a material with one `Vec4`, as each stage sees them.
fn on_material(source: &str) -> [Vec<Diagnostic>; 2] {
    let mesh = "struct V { @builtin(position) p: vec4f,\n@location(0) world: vec4f }
                @vertex fn main() -> V { return V(); }";
    let [vertex, fragment] = [mesh, source].map(|text| compile("a.wgsl", text).unwrap());
    let buffer = |ty| BindGroupLayoutEntry {
        binding: 0,
        visibility: ShaderStages::VERTEX_FRAGMENT,
        ty: BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: 16.try_into().ok(),
        },
        count: None,
    };
    let mesh = [buffer(BufferBindingType::Storage { read_only: true })];
    let misfits = PipelineInterface {
        stages: &[
            StageModule { stage: Stage::Vertex, module: &vertex, entry_point: None },
            StageModule { stage: Stage::Fragment, module: &fragment, entry_point: None },
        ],
        groups: &[&[], &[], &mesh, &[buffer(BufferBindingType::Uniform)]],
        color_targets: &[Some(TextureFormat::Rgba8Unorm.into())],
        ..Default::default()
    }
    .check();
    [Stage::Vertex, Stage::Fragment]
        .map(|stage| misfits.iter().filter_map(|misfit| misfit.for_stage(stage)).cloned().collect())
}

#[test]
fn a_misfit_names_the_variable_its_line_and_both_sides() {
    let array = "binding_array<L, 2>";
    for (declaration, value, parts) in [
        (
            "@group(3) @binding(7) var<uniform> rim: vec4f;".to_owned(),
            "rim",
            ["binding 7", "only binding 0"],
        ),
        (
            "@group(2) @binding(0) var<uniform> rim: vec4f;".to_owned(),
            "rim",
            ["read-only storage", "MATERIAL_BIND_GROUP"],
        ),
        ("@group(3) @binding(0) var<uniform> rim: L;".to_owned(), "rim.a", ["32 bytes", "has 16"]),
        (
            format!("@group(3) @binding(0) var<storage> rim: {array};"),
            "rim[1].a",
            ["binding array", "uniform buffer of 16"],
        ),
        ("var<immediate> rim: vec4f;".to_owned(), "rim", ["16 bytes of immediates", "has 0"]),
    ] {
        let declarations = format!("struct L {{ a: vec4f, b: f32 }}\n{declaration}");
        let [in_vertex, in_fragment] = on_material(&fragment(&declarations, value));
        assert_says(&in_fragment, 2, &["`rim`", parts[0], parts[1]]);
        assert_eq!(in_vertex, []);
    }
}

#[test]
fn a_varying_that_differs_is_placed_in_both_stages() {
    let reader = |input| {
        format!("\n\n@fragment fn main({input}) -> @location(0) vec4f {{ return vec4f(); }}")
    };
    let [_, in_fragment] = on_material(&reader("@location(12) wetness: f32"));
    assert_says(&in_fragment, 3, &["`wetness`", "location 12", "only at 0"]);
    let [in_vertex, _] = on_material(&reader("@location(0) @interpolate(flat) id: u32"));
    assert_says(&in_vertex, 2, &["`id`", "u32", "`world` as vec4<f32>"]);
}

#[test]
fn a_struct_is_compared_with_a_rust_type_field_by_field() {
    let rust =
        [("base_tint", 0), ("rim", 16)].map(|(name, offset)| RustField { name, offset, size: 16 });
    let compare = |fields: &str, ty: &str| {
        let declarations = format!(
            "struct Look {{ {fields} }} struct Block {{ look: Look }}\n\
             @group(3) @binding(0) var<storage> look: {ty};"
        );
        let module = compile("a.wgsl", fragment(&declarations, "0.0")).unwrap();
        module.buffers().next().unwrap().compare("Look", &rust).into_iter().collect::<Vec<_>>()
    };
    for ty in ["Look", "Block", "array<Look>"] {
        assert_eq!(compare("baseTint: vec4f, rim: vec4f", ty), []);
        assert_eq!(compare("base_tint: vec4f, _pad0: f32", ty), []);
        let swapped = compare("rim: vec4f, base_tint: vec4f", ty);
        assert_says(&swapped, 2, &["`rim`", "`base_tint`", "offset 0", "offset 16"]);
        assert_says(&compare("base_tint: vec4f, rim: f32", ty), 2, &["`rim` (f32) is 4 bytes"]);
        assert_says(
            &compare("base_tint: vec4f, glow: vec4f", ty),
            2,
            &["`glow`", "has `rim` there"],
        );
    }
}

#[test]
fn a_workgroup_size_from_an_override_counts_though_wgpu_leaves_it_to_the_driver() {
    let module =
        compile("a.wgsl", "override X = 512u;\n@compute @workgroup_size(X) fn main() {}").unwrap();
    assert_eq!(target("max").check(&module), []);
    assert!(target("webgpu").check(&module)[0].message.contains("512"));
}

#[test]
fn a_function_that_nothing_calls_and_a_1d_array_texture_are_refused_on_purpose() {
    let idle =
        compile("a.wgsl", "fn idle(a: f64) -> f64 { return a; }\n@fragment fn main() {}").unwrap();
    assert_says(&target("webgpu").check(&idle), 1, &["SHADER_F64", "remove it"]);
    let rows = "#version 450\nuniform sampler1DArray rows;\nout vec4 c;\nvoid main() { c = texture(rows, vec2(0)); }";
    assert_says(
        &target("max").check(&compile("a.frag", rows).unwrap()),
        2,
        &["[wgpu-lacks]", "`rows`"],
    );
}
