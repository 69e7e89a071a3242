//! Targets, profiles and fallbacks, through the real command.

use std::fs;

use serde_json::{Value, json};

use crate::support::{cases, check, kiln, project, report};

#[test]
fn each_case_runs_on_max_and_is_refused_by_name_and_line_elsewhere() {
    for (file, target, line, parts) in [
        ("cap_cube_array.wgsl", "webgl2", json!(1), ["CUBE_ARRAY_TEXTURES", "`skies`"]),
        ("cap_f16.wgsl", "webgl2", json!(4), ["SHADER_F16", "Float16"]),
        ("cap_f64.wgsl", "webgl2", json!(1), ["SHADER_F64", "Float64"]),
        ("cap_int64.wgsl", "webgl2", json!(1), ["SHADER_INT64", "Int64"]),
        ("cap_storage_r16float.wgsl", "webgl2", json!(1), ["r16float", "ADAPTER_SPECIFIC"]),
        ("limit_workgroup_512.wgsl", "webgpu", json!(2), ["512", "256"]),
        ("webgl2_uniform_4_bytes.wgsl", "webgl2", json!(1), ["`fade`", "padded to 16 bytes"]),
        ("spirv_undeclared_cube_array.spv", "webgl2", json!(null), ["SampledCubeArray", "`skies`"]),
        ("spirv_nonuniform_index.spv", "webgpu", json!(null), ["NON_UNIFORM", "ShaderNonUniform"]),
    ] {
        assert_eq!(check(cases().path(), file, "max")["status"], "ok", "{file}");
        let refused = check(cases().path(), file, target);
        assert_eq!(refused["status"], "unsupported", "{file}");
        let says_it = |found: &Value| {
            let message = found["message"].as_str().unwrap();
            found["line"] == line && parts.iter().all(|part| message.contains(part))
        };
        assert!(refused["diagnostics"].as_array().unwrap().iter().any(says_it), "{refused:#}");
    }
}

#[test]
fn inspect_reports_an_undeclared_capability_and_the_texture_that_needs_it() {
    let found = report(cases().path(), "inspect spirv_undeclared_cube_array.spv");
    assert_eq!(found["capabilities"], json!(["SampledCubeArray", "Shader"]));
    assert_eq!(found["bindings"][0]["dimension"], "cube_array");
    assert_eq!(found["needs"][0]["need"], "CUBE_ARRAY_TEXTURES");
    assert_eq!(found["needs"][0]["entry_points"], json!(["main"]));
}

#[test]
fn inspect_reports_what_each_texture_gives() {
    let source = "#version 450
        layout(binding = 0) uniform sampler2D a;
        layout(binding = 2) uniform isampler3D b;
        layout(binding = 4) uniform usampler2DArray c;
        layout(binding = 6) uniform samplerCubeShadow d;
        layout(location = 0) out vec4 o;
        void main() {
            o = texture(a, vec2(0)) + texelFetch(b, ivec3(0), 0) + texelFetch(c, ivec3(0), 0);
            o += texture(d, vec4(1));
        }";
    let folder = project(&[("a.frag", source)]);
    let found = report(&folder, "inspect a.frag");
    let textures =
        found["bindings"].as_array().unwrap().iter().filter(|binding| binding["kind"] == "texture");
    let types: Value =
        textures.map(|texture| json!([texture["sample_type"], texture["dimension"]])).collect();
    assert_eq!(
        types,
        json!([["float", "2d"], ["int", "3d"], ["uint", "2d_array"], ["depth", "cube"]])
    );
}

#[test]
fn spirv_newer_than_our_grammar_is_inspected_and_refused_by_name() {
    let mut bytes = fs::read(cases().path().join("spirv_undeclared_cube_array.spv")).unwrap();
    let declarations = [2 << 16 | 17, 5120, 5 << 16 | 10].map(u32::to_le_bytes).concat();
    bytes.splice(28..28, [&declarations[..], b"SPV_KHR_abort\0\0\0"].concat());
    let folder = project(&[]);
    fs::write(folder.path().join("new.spv"), bytes).unwrap();
    let found = report(&folder, "inspect new.spv");
    assert_eq!(found["capabilities"], json!(["AbortKHR", "SampledCubeArray", "Shader"]));
    assert_eq!(found["bindings"][0]["name"], "skies");
    let refusal = &check(&folder, "new.spv", "max")["diagnostics"][0];
    assert_eq!(refusal["code"], "wgpu-lacks");
    assert!(refusal["message"].as_str().unwrap().contains("AbortKHR"));
}

#[test]
fn this_machines_profile_gives_the_adapters_verdicts() {
    let folder = project(&[]);
    assert_eq!(kiln(&folder, "profile -o gpu.ron").0, 0);
    let written = fs::read_to_string(folder.path().join("gpu.ron")).unwrap();
    assert_eq!(kiln(&folder, "profile").1, written);
    assert_eq!(kiln(&folder, "profile --target gpu.ron").1, written);
    for file in ["cap_f64.wgsl", "cap_storage_r16float.wgsl", "spirv_nonuniform_index.spv"] {
        fs::copy(
            cases().path().join(crate::dialect::in_dialect(file)),
            folder.path().join(crate::dialect::in_dialect(file)),
        )
        .unwrap();
        assert_eq!(check(&folder, file, "gpu.ron"), check(&folder, file, "adapter"));
    }
}

#[test]
fn a_wrong_target_stops_the_command_with_a_suggestion() {
    let profile = "(\nversion: 1,\nfeatures: [\"SHADER_F46\"],\n)";
    let folder = project(&[("gpu.ron", profile), ("a.wgsl", "fn a() {}")]);
    let (status, _, err) = kiln(&folder, "check a.wgsl --no-cache --target gpu.ron");
    assert!(status == 2 && err.contains("gpu.ron:3") && err.contains("did you mean"), "{err}");
    let (status, _, err) = kiln(&folder, "check a.wgsl --no-cache --target webgl");
    assert!(status == 2 && err.contains("did you mean `webgl2`"), "{err}");
}

const WIDE: &str = "fn wide(a: f64) {}\n@compute @workgroup_size(1) fn main() { wide(f64()); }";

#[test]
fn a_shader_with_a_fallback_that_fits_is_ok() {
    let folder = project(&[
        ("kiln.ron", r#"(shaders: {"a.wgsl": (fallbacks: [(path: "b.wgsl")])})"#),
        ("a.wgsl", WIDE),
        ("b.wgsl", "@compute @workgroup_size(1) fn main() {}"),
    ]);
    let checked = check(&folder, "a.wgsl", "webgpu");
    assert_eq!([&checked["status"], &checked["diagnostics"][0]["code"]], ["ok", "fallback"]);
    assert_eq!(check(&folder, "a.wgsl", "webgl2")["status"], "unsupported");
    assert_eq!(check(&folder, "a.wgsl", "max")["diagnostics"], json!([]));

    assert_eq!(kiln(&folder, "compile a.wgsl -o a.spv --no-cache --target webgpu").0, 0);
    assert_eq!(report(&folder, "inspect a.spv")["capabilities"], json!(["Shader"]));
}

#[test]
fn a_shader_sees_each_targets_features_and_limits_as_defs() {
    let source = "#version 450
        layout(local_size_x = GPU_MAX_COMPUTE_INVOCATIONS_PER_WORKGROUP) in;
        layout(binding = 0) buffer B { float f; };
        #ifdef GPU_HAS_SHADER_INT64
        #extension GL_ARB_gpu_shader_int64 : require
        void main() { f = float(int64_t(f)); }
        #else
        void main() { f = 1; }
        #endif";
    let folder = project(&[("a.comp", source)]);
    assert_eq!(check(&folder, "a.comp", "desktop --target webgpu")["status"], "ok");
    let capabilities = |target| {
        report(&folder, &format!("inspect a.comp --target {target}"))["capabilities"].take()
    };
    assert_eq!(capabilities("desktop-dxc"), json!(["Int64", "Shader"]));
    assert_eq!(capabilities("desktop"), json!(["Shader"]));
    assert_eq!(capabilities("webgpu"), json!(["Shader"]));
}

#[test]
fn the_targets_in_the_settings_only_warn() {
    let folder = project(&[("kiln.ron", r#"(targets: ["mobile"])"#), ("a.wgsl", WIDE)]);
    let checked = check(&folder, "a.wgsl", "max");
    assert_eq!([&checked["status"], &checked["diagnostics"][0]["severity"]], ["ok", "warning"]);
    assert_eq!(check(&folder, "a.wgsl", "mobile")["diagnostics"].as_array().unwrap().len(), 1);
}
