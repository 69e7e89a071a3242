use shader_kiln::Code;

use crate::support::*;

/// A shader in each language around some statements, which may use `x`.
fn shaders(before: &str, statements: &str) -> [(&'static str, String); 3] {
    [
        (
            "a.frag",
            format!(
                "#version 450\n{before}\nvoid main() {{ float x = gl_FragCoord.x; {statements} }}"
            ),
        ),
        (
            "a.hlsl",
            format!("{before}\nfloat4 ps(float x : X) : SV_Target {{ {statements} return x; }}"),
        ),
        (
            "a.wgsl",
            format!("{before}\n@compute @workgroup_size(1) fn f() {{ var x = 1.0; {statements} }}"),
        ),
    ]
}

#[track_caller]
fn assert_refused(list: &[(&str, &str)]) {
    let found = error(list);
    assert!(found.code == Code::Limit && found.span.is_some(), "{}: {}", list[0].0, found.message);
}

#[test]
fn deep_code_is_refused_in_every_language() {
    for statements in [
        format!("x = {}x{};", "(".repeat(20_000), ")".repeat(20_000)),
        format!("x = x{};", " + x".repeat(200_000)),
        format!("x = x{};", " + max(x, x)".repeat(50_000)),
        format!("x = {}x;", "- ".repeat(200_000)),
        "if (x > 0.0) { x = 1.0; } else ".repeat(50_000) + "{}",
    ] {
        shaders("", &statements).iter().for_each(|(path, text)| assert_refused(&[(path, text)]));
    }
}

#[test]
fn long_code_within_the_limits_compiles() {
    let art = format!("/* {} {} */", "(".repeat(1000), "-".repeat(10_000));
    let statements = format!("x = x{}; {}", " + x".repeat(4000), "x = x + x * x - x;".repeat(1500));
    for (path, text) in shaders(&art, &statements) {
        assert_eq!(compile(&[(path, &text)]).reflection().entry_points.len(), 1);
    }
}

#[test]
fn macros_that_double_are_refused() {
    let ladder = |first: &str, step: fn(usize) -> String| {
        (1..=40).map(step).fold(first.to_owned(), |all, line| all + &line)
    };
    let plain = ladder("#define M0 x = x;\n", |n| format!("#define M{n} M{0} M{0}\n", n - 1));
    for (before, statements) in [
        (plain.clone(), "M40".to_owned()),
        (plain + "#if M40\n#endif", String::new()),
        (
            ladder("#define M0(a) a a\n", |n| format!("#define M{n}(a) M{0}(M{0}(a))\n", n - 1)),
            "M40(;)".to_owned(),
        ),
        ("#define TWICE(a) a a".to_owned(), format!("{};{}", "TWICE(".repeat(40), ")".repeat(40))),
        (
            ladder("#define M0 + x\n", |n| format!("#define M{n} M{0} M{0}\n", n - 1)),
            "x = x M14;".to_owned(),
        ),
    ] {
        shaders(&before, &statements)[..2]
            .iter()
            .for_each(|(path, text)| assert_refused(&[(path, text)]));
    }
}

#[test]
fn a_header_that_includes_itself_twice_is_refused() {
    for (path, text) in &shaders("#include \"h\"", "")[..2] {
        assert_refused(&[(path, text), ("h", "#include \"h\"\n#include \"h\"\n")]);
    }
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "it is about naga_oil, which Bevy 0.20 does not have")]
fn too_many_imported_modules_are_refused() {
    let paths: Vec<String> = (0..1500).map(|n| format!("m{n}.wgsl")).collect();
    let import = |(n, path)| format!("#import \"{path}\" as m{n}\nconst c{n} = m{n}::c;\n");
    let shader: String = paths.iter().enumerate().map(import).collect();
    let [.., (path, text)] = &shaders(&shader, "");
    let modules = paths.iter().map(|path| (path.as_str(), "const c: f32 = 1.0;"));
    assert_refused(&[(*path, text.as_str())].into_iter().chain(modules).collect::<Vec<_>>());
}

#[test]
fn too_many_tokens_in_includes_are_refused_before_preprocessing() {
    let header = format!("#if 0\n{}\n#endif\n", "x;".repeat(600_000));
    for (path, text) in &shaders("#include \"h\"", "")[..2] {
        let found = error(&[(path, text), ("h", &header)]);
        assert_eq!((found.code, &*found.file, found.span.unwrap().line), (Code::Limit, "h", 2));
    }
}

#[test]
fn too_many_entry_points_are_refused() {
    let text: String =
        (0..1000).map(|n| format!("float4 ps{n}() : SV_Target {{ return 1; }}\n")).collect();
    assert_eq!(error(&[("a.hlsl", &text)]).code, Code::Limit);
}

#[test]
fn structs_that_double_are_refused() {
    let ladder = |levels: usize, step: fn(usize, usize) -> String| {
        let first = "struct S0 { float a; };\n".to_owned();
        first + &(1..=levels).map(|n| step(n, n - 1)).collect::<String>()
    };
    let plain = |n, m| format!("struct S{n} {{ S{m} a; S{m} b; }};\n");
    let listed = |n, m| format!("struct S{n} {{ S{m} a, b; }};\n");
    for step in [plain, listed] {
        for (levels, is_refused) in [(40, true), (8, false)] {
            let all = shaders(&ladder(levels, step), &format!("S{levels} s;"));
            for (path, text) in all.iter().filter(|(path, _)| !path.ends_with("wgsl")) {
                if is_refused {
                    assert_refused(&[(path, text)])
                } else {
                    assert_eq!(compile(&[(path, text)]).reflection().bindings, [])
                }
            }
        }
    }
}

#[test]
fn thousands_of_functions_with_their_own_constants_do_not_exhaust_memory() {
    let each = |line: fn(usize) -> String| (0..1500).map(line).collect::<String>();
    let calls = each(|n| format!("x = g{n}(x);\n"));
    let in_c = each(|n| format!("float g{n}(float x) {{ return x * {n}.5; }}\n"));
    let in_wgsl = each(|n| format!("fn g{n}(x: f32) -> f32 {{ return x * {n}.5; }}\n"));
    for (path, text) in shaders(&in_c, &calls).iter().filter(|(path, _)| !path.ends_with("wgsl")) {
        assert_refused(&[(path, text)]);
    }
    for (path, text) in shaders(&in_wgsl, &calls).iter().filter(|(path, _)| path.ends_with("wgsl"))
    {
        assert!(compile(&[(path, text)]).wgsl().is_some());
    }
}
