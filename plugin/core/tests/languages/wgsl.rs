use shader_kiln::{Code, Compiler, Diagnostic, MemoryFiles, Request, Stage};

use crate::support::*;

const USES_GAIN: &str = "@fragment fn main() -> @location(0) vec4f { return vec4f(f32(GAIN)); }";

fn place(error: &Diagnostic) -> (&str, Option<(u32, u32)>) {
    (&error.file, error.span.as_ref().map(|span| (span.line, span.column)))
}

#[test]
fn an_override_with_no_default_is_refused_at_its_declaration() {
    for (declaration, column) in [("override GAIN: f32;", 10), ("@id(7) override GAIN: u32;", 17)] {
        let error = error(&[("a.wgsl", &format!("{USES_GAIN}\n{declaration}"))]);
        assert_eq!((error.code, place(&error)), (Code::Source, ("a.wgsl", Some((2, column)))));
        assert!(error.message.starts_with("`GAIN` has no default"), "{error}");
        assert!(error.help.unwrap().contains(if cfg!(bevy_0_20) {
            "stage's `constants`"
        } else {
            "`= #{GAIN}`"
        }));
    }
}

#[test]
fn an_override_that_nothing_uses_needs_no_default() {
    let source = format!("override UNUSED: f32;\nconst GAIN = 1.0;\n{USES_GAIN}");
    let module = build(&Request::new("a.wgsl"), &files(&[("a.wgsl", &source)]));
    assert_eq!(entry_points(&module), "fragment main");
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "it is about naga_oil, which Bevy 0.20 does not have")]
fn an_override_in_an_imported_file_is_refused_there() {
    let root = "#import \"gain.wgsl\"::gain
        @fragment fn main() -> @location(0) vec4f { return vec4f(gain()); }";
    let module = "\noverride GAIN: f32;\nfn gain() -> f32 { return GAIN; }";
    let error = error(&[("a.wgsl", root), ("gain.wgsl", module)]);
    assert_eq!(place(&error), ("gain.wgsl", Some((2, 10))), "{error}");
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "it is about naga_oil, which Bevy 0.20 does not have")]
fn an_override_can_take_its_default_from_a_def() {
    let source = format!("override GAIN: f32 = #{{GAIN}};\n{USES_GAIN}");
    let module =
        build(&Request::new("a.wgsl").with_def("GAIN", 3u32), &files(&[("a.wgsl", &source)]));
    assert_eq!(entry_points(&module), "fragment main");
}

#[test]
fn a_default_that_cannot_be_used_is_refused_at_an_override() {
    let source = "\noverride SIZE = 0;\n@compute @workgroup_size(SIZE) fn main() {}";
    let error = error(&[("a.wgsl", source)]);
    assert_eq!(place(&error), ("a.wgsl", Some((2, 10))));
    assert!(error.help.unwrap().contains("change the default"));
}

#[test]
fn an_error_after_a_variable_in_a_loop_keeps_its_column() {
    let source = "@compute @workgroup_size(1) fn main() {\nloop { var a: f32; a = missing; }\n}";
    assert_eq!(place(&error(&[("a.wgsl", source)])), ("a.wgsl", Some((2, 24))));
}

#[test]
fn a_stage_has_an_only_entry_point_unless_it_has_none_or_several() {
    let text = "@fragment fn shade() {}
        @compute @workgroup_size(1) fn first() {}
        @compute @workgroup_size(1) fn second() {}";
    let files = MemoryFiles::default().with("a.wgsl", text);
    let module = Compiler::default().compile(&Request::new("a.wgsl"), &files).result.unwrap();
    let names = [Stage::Fragment, Stage::Compute, Stage::Vertex]
        .map(|stage| module.reflection().only_entry_point(stage).map(|entry| entry.name.as_str()));
    assert_eq!(names, [Some("shade"), None, None]);
}

#[test]
fn a_ray_query_is_served_as_the_text_that_it_was_written_in() {
    let text = "enable wgpu_ray_query;
        @group(0) @binding(0) var scene: acceleration_structure;
        @compute @workgroup_size(1) fn main() {
            var query: ray_query;
            rayQueryInitialize(&query, scene, RayDesc(0, 255, 0.1, 9.0, vec3(0.0), vec3(1.0)));
            _ = rayQueryProceed(&query);
        }";
    let files = crate::support::files(&[("a.wgsl", text)]);
    let outcome =
        shader_kiln::Compiler::default().compile(&shader_kiln::Request::new("a.wgsl"), &files);
    let module = outcome.result.unwrap();
    assert_eq!(module.wgsl(), Some(text));
    assert_eq!(shader_kiln::Target::built_in("max").unwrap().check(&module), []);
}

#[test]
fn a_compiler_for_a_browser_gives_wgsl_as_text_and_says_to_bake_the_rest() {
    let wgsl =
        "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f { return at; }";
    let files = files(&[("a.wgsl", wgsl), ("b.frag", "#version 450\nvoid main() {}")]);
    let compile = |path| Compiler::for_browser().compile(&Request::new(path), &files).result;

    let module = compile("a.wgsl").unwrap();
    assert!(module.spirv().is_empty() && module.wgsl().unwrap().contains("fn shade("));
    assert_eq!(entry_points(&module), "fragment shade");

    let error = compile("b.frag").unwrap_err().remove(0);
    assert!(error.code == Code::Language && error.help.unwrap().contains("shader-kiln bake"));
}
