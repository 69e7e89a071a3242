//! Generates projects whose cost would grow faster than their size, each with its verdict.
//!
//! The command's tests include this file too, so it uses nothing but the standard library.

use std::{fs, path::Path};

use Verdict::{Limit, Passes, Source};

/// What must come of a project's shader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// It has no errors, and draws green.
    Passes,
    /// It gets a `limit` error at this line.
    Limit(u32),
    /// It gets a `source` error at this line.
    Source(u32),
}

/// An asset folder.
pub struct CostlyInput {
    pub name: String,
    /// The paths and texts of its files. The first is the shader that the verdict is about.
    pub files: Vec<(String, String)>,
    pub verdict: Verdict,
}

impl CostlyInput {
    /// The project that has this name among [`costly_inputs`].
    pub fn named(name: &str) -> Self {
        costly_inputs().into_iter().find(|input| input.name == name).expect("a known name")
    }

    pub fn shader(&self) -> &str {
        &self.files[0].0
    }

    pub fn write_to(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        self.files.iter().for_each(|(path, text)| fs::write(folder.join(path), text).unwrap());
    }

    fn with(mut self, files: impl IntoIterator<Item = (String, String)>) -> Self {
        self.files.extend(files);
        self
    }
}

/// A fragment shader whose declarations start on line 2. Its statements may use the float `x`, and
/// it draws green whatever `value` is. The extension of `name` chooses the language.
fn shader(name: &str, [top, body, value]: [&str; 3], verdict: Verdict) -> CostlyInput {
    let extension = name.rsplit('.').next().unwrap();
    let colour = format!("0.0, max(1.0, {value}), 0.0, 1.0");
    let text = match extension {
        "wgsl" => format!(
            "\n{top}\n@fragment fn fragment(@builtin(position) p: vec4f) -> @location(0) vec4f {{ var x = p.x;\n{body}\nreturn vec4f({colour}); }}\n"
        ),
        "frag" => format!(
            "#version 450\n{top}\nlayout(location = 0) out vec4 o; void main() {{ float x = gl_FragCoord.x;\n{body}\no = vec4({colour}); }}\n"
        ),
        _ => format!(
            "\n{top}\nfloat4 main(float4 p : SV_Position) : SV_Target {{ float x = p.x;\n{body}\nreturn float4({colour}); }}\n"
        ),
    };
    CostlyInput { name: name.to_owned(), files: vec![(format!("a.{extension}"), text)], verdict }
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn numbers(count: usize) -> String {
    (0..count).map(|n| format!("{}.0", n % 997)).collect::<Vec<_>>().join(", ")
}

pub fn costly_inputs() -> Vec<CostlyInput> {
    [layers, doubling, tables, huge_arrays, long_code, many_declarations, options, settings]
        .into_iter()
        .flat_map(|kind| kind())
        .collect()
}

/// Thirty files, each of which brings in all those before it.
fn layers() -> Vec<CostlyInput> {
    let modules = |term: fn(usize) -> String| {
        (0..30).map(move |n| {
            let (imports, terms) = (each(n, |m| format!("#import m{m}\n")), each(n, term));
            let items = format!("const c: f32 = 1.0; fn f(x: f32) -> f32 {{ return x{terms}; }}");
            (format!("m{n}.wgsl"), format!("#define_import_path m{n}\n{imports}{items}\n"))
        })
    };
    let headers = (0..30).map(|n| {
        let includes = each(n, |m| format!("#include \"h{m}.h\"\n"));
        (format!("h{n}.h"), format!("#pragma once\n{includes}const float c{n} = 1.0;\n"))
    });
    let overriding = "#import m29\noverride fn m29::f(x: f32) -> f32 { return x; }";
    let importer = ["#import m29", "", "m29::f(x)"];
    vec![
        shader("import_layers.wgsl", importer, Passes).with(modules(|m| format!(" + m{m}::c"))),
        shader("import_layers_with_calls.wgsl", importer, Limit(5))
            .with(modules(|m| format!(" + m{m}::f(x)"))),
        shader("import_layers_with_override.wgsl", [overriding, "", "m29::f(x)"], Limit(3))
            .with(modules(|m| format!(" + m{m}::c"))),
        shader("include_layers.frag", ["#include \"h29.h\"", "", "c0 + c29"], Passes).with(headers),
    ]
}

/// Each line is twice the one before it.
fn doubling() -> Vec<CostlyInput> {
    let ladder = |first: &str, step: fn(usize, usize) -> String| {
        format!("{first}\n{}", each(26, |n| step(n + 1, n) + "\n"))
    };
    let element = format!("c26{}", "[0]".repeat(27));
    let wgsl_constants =
        ladder("const c0 = array(1.0, 2.0);", |n, m| format!("const c{n} = array(c{m}, c{m});"));
    let glsl_constants = ladder("const float c0[2] = {1.0, 2.0};", |n, m| {
        format!("const float c{n}{} = {{c{m}, c{m}}};", "[2]".repeat(n + 1))
    });
    let structs =
        ladder("struct S0 { a: f32 }", |n, m| format!("struct S{n} {{ a: S{m}, b: S{m} }}"));
    let member = format!("S26(){}", ".a".repeat(27));
    let wgsl_calls = ladder("fn f0(x: f32) -> f32 { return sin(x); }", |n, m| {
        format!("fn f{n}(x: f32) -> f32 {{ return f{m}(f{m}(x)); }}")
    });
    let c_calls = ladder("float f0(float x) { return sin(x); }", |n, m| {
        format!("float f{n}(float x) {{ return f{m}(f{m}(x)); }}")
    });
    let sums = each(60, |n| format!("let a{} = a{n} + a{n};\n", n + 1));
    vec![
        shader("const_doubling.wgsl", [&wgsl_constants, "", &element], Limit(21)),
        shader("const_doubling.frag", [&glsl_constants, "", &element], Limit(28)),
        shader("struct_doubling.wgsl", [&structs, "", &member], Limit(17)),
        shader("call_doubling.wgsl", [&wgsl_calls, "", "f26(x)"], Limit(18)),
        shader("call_doubling.frag", [&c_calls, "", "f26(x)"], Limit(18)),
        shader("call_doubling.hlsl", [&c_calls, "", "f26(x)"], Limit(18)),
        shader("sum_doubling.wgsl", ["", &format!("let a0 = x;\n{sums}"), "a60"], Passes),
    ]
}

/// Constant arrays that are indexed at run time.
fn tables() -> Vec<CostlyInput> {
    let glsl = |count| format!("const float t[{count}] = float[]({});", numbers(count));
    let hlsl = |count| format!("static const float t[{count}] = {{{}}};", numbers(count));
    let wgsl = |count| format!("const t = array<f32, {count}>({});", numbers(count));
    let rows = vec![format!("{{{}}}", numbers(256)); 256].join(",\n");
    let rows = format!("const float t[256][256] = {{{rows}}};");
    let distinct = each(20_000, |n| format!("{n}.5, "));
    let distinct = format!("const float t[] = float[]({distinct}0.0);");
    vec![
        shader("table_256_by_256.frag", [&glsl(65_536), "", "t[int(x)]"], Limit(2)),
        shader("table_256_by_256.hlsl", [&hlsl(65_536), "", "t[int(x)]"], Limit(2)),
        shader("table_256_by_256.wgsl", [&wgsl(65_536), "", "t[i32(x)]"], Limit(2)),
        shader("table_of_256_rows.frag", [&rows, "", "t[int(x)][int(x)]"], Passes),
        shader("table_of_distinct_numbers.frag", [&distinct, "", "t[int(x)]"], Passes),
        shader("table_128_by_128.hlsl", [&hlsl(16_384), "", "t[int(x)]"], Passes),
        shader("table_128_by_128.wgsl", [&wgsl(16_384), "", "t[i32(x)]"], Passes),
        shader("table_64_by_64.frag", [&glsl(4096), "", "t[int(x)]"], Passes),
        shader(
            "table_read_often.frag",
            [&glsl(30_000), &"x += t[int(x)];\n".repeat(15_000), "x"],
            Limit(2),
        ),
        shader(
            "table_read_often.wgsl",
            [&wgsl(4096), &"x += t[i32(x)];\n".repeat(2000), "x"],
            Limit(260),
        ),
    ]
}

/// A few bytes declare millions of elements.
fn huge_arrays() -> Vec<CostlyInput> {
    let (wgsl_use, c_use) = ("a[i32(x)]", "a[int(x)]");
    let wgsl_local = "var a: array<f32, 100000000>; a[i32(x)] = x;";
    let c_local = "float a[100000000]; a[int(x)] = x;";
    let wgsl_uniform = "@group(3) @binding(0) var<uniform> a: array<vec4f, 1000000000>;";
    let hlsl_varying = |length: &str| {
        format!(
            "struct I {{ float4 a[{length}] : TEXCOORD; }};\nfloat4 other(I i) : SV_Target {{ return i.a[0]; }}"
        )
    };
    vec![
        shader("huge_local.wgsl", ["", wgsl_local, wgsl_use], Limit(4)),
        shader("huge_local.frag", ["", c_local, c_use], Limit(4)),
        shader("huge_local.hlsl", ["", c_local, c_use], Limit(4)),
        shader(
            "huge_private.wgsl",
            ["var<private> a: array<f32, 100000000>;", "", wgsl_use],
            Limit(2),
        ),
        shader("huge_zero.wgsl", ["const a = array<f32, 100000000>();", "", wgsl_use], Limit(3)),
        shader(
            "huge_alias.wgsl",
            ["const N = 1 << 29;\nalias A = array<f32, N>;", "", "A()[7]"],
            Limit(3),
        ),
        shader(
            "huge_zero.hlsl",
            ["struct S { float a[100000000]; };", "S s = (S)0;", "s.a[int(x)]"],
            Limit(2),
        ),
        shader("huge_uniform.frag", ["uniform float a[1000000000];", "", c_use], Limit(2)),
        shader("huge_uniform.hlsl", ["cbuffer B { float a[1000000000]; };", "", c_use], Limit(2)),
        shader("huge_uniform.wgsl", [wgsl_uniform, "", "a[i32(x)].x"], Limit(2)),
        shader("huge_varying.hlsl", [&hlsl_varying("1000000"), "", "x"], Limit(2)),
        shader("huge_varying_by_shift.hlsl", [&hlsl_varying("1 << 20"), "", "x"], Limit(2)),
        shader(
            "huge_varying.frag",
            ["layout(location = 0) in float a[100000000];", "", c_use],
            Limit(5),
        ),
        shader("huge_unplaced_varying.frag", ["in float a[100000000];", "", c_use], Limit(5)),
    ]
}

fn long_code() -> Vec<CostlyInput> {
    let mut inputs = Vec::new();
    for language in ["wgsl", "frag", "hlsl"] {
        let mut add = |name: &str, body: String, verdict| {
            inputs.push(shader(&format!("{name}.{language}"), ["", &body, "x"], verdict));
        };
        let statement = "x = x * 1.5 + x;\n";
        let line = if language == "hlsl" { 31_251 } else { 31_250 };
        add("many_statements", statement.repeat(100_000), Limit(line));
        add("many_ifs", "if (x > 2.0) { x -= 1.0; }\n".repeat(2000), Passes);
        let (start, case) = match language {
            "wgsl" => ("switch i32(x)", "{ x += 1.0; }"),
            _ => ("switch (int(x))", "x += 1.0; break;"),
        };
        let cases = each(2000, |n| format!("case {n}: {case}\n"));
        add("many_cases", format!("{start} {{\n{cases}default: {case} }}"), Passes);
        let declaration = if language == "wgsl" { "var" } else { "float" };
        add("many_locals", each(5000, |n| format!("{declaration} v{n} = x;\n")), Passes);
    }
    let statements = |count| "x = x * 1.5 + x;\n".repeat(count);
    inputs.push(shader("long_function.frag", ["", &statements(13_000), "x"], Limit(12_002)));
    inputs.push(shader(
        "long_function_within_the_limit.wgsl",
        ["", &statements(11_000), "x"],
        Passes,
    ));
    inputs
}

fn many_declarations() -> Vec<CostlyInput> {
    let entry_points =
        |count| each(count, |n| format!("@compute @workgroup_size(1) fn e{n}() {{}}\n"));
    let functions = each(5000, |n| format!("float f{n}(float x) {{ return x * x + x; }}\n"));
    let warnings = each(20_000, |n| format!("#extension GL_X{n} : enable\n"));
    let tops = [
        ("many_blocks.hlsl", "a {} ".repeat(40_000), Source(2)),
        ("many_blocks.frag", "a {} ".repeat(40_000), Source(2)),
        (
            "many_cbuffers.hlsl",
            each(2500, |n| format!("cbuffer B{n} {{ float b{n}; }};\n")),
            Limit(2048),
        ),
        ("many_uniforms.frag", each(5000, |n| format!("uniform float u{n};\n")), Limit(4098)),
        ("many_samplers.frag", each(20_000, |n| format!("uniform sampler2D u{n};\n")), Limit(2047)),
        ("many_inputs.frag", each(20_000, |n| format!("in float u{n};\n")), Limit(2048)),
        (
            "many_bindings.wgsl",
            each(10_000, |n| format!("@group(3) @binding({n}) var t{n}: sampler;\n")),
            Limit(2050),
        ),
        (
            "deep_structs.wgsl",
            each(20_000, |n| format!("struct S{n} {{ a: S{} }}\n", n + 1)),
            Limit(19744),
        ),
        ("many_structs.wgsl", each(20_000, |n| format!("struct S{n} {{ a: f32 }}\n")), Passes),
        ("many_constants.wgsl", each(20_000, |n| format!("const c{n}: f32 = {n}.5;\n")), Passes),
        ("many_functions.wgsl", each(20_000, |n| format!("fn f{n}() {{}}\n")), Limit(8194)),
        ("many_functions.frag", functions, Passes),
        ("many_macros.frag", each(100_000, |n| format!("#define M{n} {n}\n")), Passes),
        ("many_warnings.frag", warnings, Passes),
        ("many_entry_points.wgsl", entry_points(5000), Limit(2)),
        ("entry_points_within_the_limit.wgsl", entry_points(600), Passes),
        ("long_comment.wgsl", format!("// #{}", "/* ".repeat(300_000)), Passes),
    ];
    tops.into_iter().map(|(name, top, verdict)| shader(name, [&top, "", "x"], verdict)).collect()
}

/// `check` enters each branch of these.
fn options() -> Vec<CostlyInput> {
    let mut inputs = Vec::new();
    for language in ["wgsl", "frag", "hlsl"] {
        let mut add = |name: &str, body: String, verdict| {
            inputs.push(shader(&format!("{name}.{language}"), ["", &body, "x"], verdict));
        };
        let nested = "#ifndef NOTHING\n".repeat(20_000) + &"#endif\n".repeat(20_000);
        add("nested_ifdef", nested, Limit(260));
        if language != "wgsl" {
            // The game is to define each as a function, so none compiles as a plain flag.
            let option = |n| format!("#ifdef OPTION_{n}\nx += OPTION_{n}(x);\n#endif\n");
            add("many_options", each(120, option), Passes);
        }
        add("many_flags", each(120, |n| format!("#ifdef FLAG_{n}\nx += {n}.0;\n#endif\n")), Passes);
    }
    let flat = each(20_000, |n| format!("#ifdef OPTION_{n}\n#endif\n"));
    inputs.push(shader("flat_ifdef.wgsl", [&flat, "", "x"], Passes));
    let chain = each(20_000, |n| format!("#elif defined(OPTION_{n})\n"));
    inputs.push(shader("elif_chain.frag", [&format!("#if 0\n{chain}#endif"), "", "x"], Passes));
    inputs
}

fn settings() -> Vec<CostlyInput> {
    let level = |name| shader(name, ["", "", "f32(#{LEVEL})"], Passes);
    let entry = |path: String, n| format!("{path:?}: (defs: {{\"LEVEL\": {n}}}),\n");
    let entries = entry("a.wgsl".to_owned(), 0) + &each(2999, |n| entry(format!("s{n}.wgsl"), n));
    let file = ("kiln.ron".to_owned(), format!("(shaders: {{\n{entries}}})\n"));
    let text = level("a.wgsl").files.remove(0).1;
    let others = || (0..2999).map(|n| (format!("s{n}.wgsl"), text.clone()));
    let defs = each(3000, |n| format!("\"DEF_{n}\": {n},\n"));
    let defs = ("kiln.ron".to_owned(), format!("(defs: {{\"LEVEL\": 1,\n{defs}}})\n"));
    vec![
        level("many_settings.wgsl").with([file.clone()]).with(others()),
        level("many_settings_for_missing_files.wgsl").with([file]),
        level("many_defs.wgsl").with([defs]).with(others().take(300)),
    ]
}
