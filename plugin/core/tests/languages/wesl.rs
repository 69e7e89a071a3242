//! WESL, which is the language of Bevy 0.20.

use shader_kiln::{Code, Diagnostic, Request};

use crate::support::{attempt, build, compile, error, files};

const USES_TONE: &str = "import package::lib::tones::tone;
@fragment fn fragment() -> @location(0) vec4f { return tone(); }";

/// The file and line of an error, and the text from its column on.
#[track_caller]
fn place(error: &Diagnostic) -> (&str, u32, String) {
    let span = error.span.as_ref().unwrap_or_else(|| panic!("no place: {error}"));
    (&error.file, span.line, span.excerpt.chars().skip(span.column as usize - 1).collect())
}

#[test]
fn an_error_is_at_the_authors_line_and_column_in_the_authors_names() {
    let header = "struct Swatch { colour: vec4f }
fn mixed(a: Swatch) -> vec4f { return a.colour; }
fn tone() -> vec4f {
    let swatch = Swatch(vec4(1.0));
    @if(NEVER) { let shade = swatch.colour; return shade.color; }";
    for (line, at, words) in [
        ("return swatch.colour + swatch.color;", "color;", "invalid field accessor `color`"),
        (
            "/* swatch */ return mixed(swatch) * swath;",
            "swath;",
            "no definition in scope for identifier: `swath`",
        ),
        ("let wrong: f32 = swatch; return vec4(wrong);", "wrong: f32", "`Swatch`"),
        ("return vec4(1.0) + ;", ";", "expected"),
        ("@if(true) return mixed(1u);", "1u);", "Argument 0"),
        ("var a: array<Swatch, 2>; return a[2].colour;", "a[2]", "out of bounds"),
        ("return constants::ABSENT;", "ABSENT;", "no integer def is named `ABSENT`"),
        ("@if(A > 1) return vec4(1.0);", "1) return", "can have only defs"),
    ] {
        let module = format!("{header}\n    {line}\n}}");
        let found = error(&[("a.wesl", USES_TONE), ("lib/tones.wesl", &module)]);
        let (file, number, rest) = place(&found);
        assert!((file, number) == ("lib/tones.wesl", 6) && rest.starts_with(at), "{line}\n{found}");
        assert!(found.message.contains(words) && !found.message.contains("package_"), "{found}");
    }
}

#[test]
fn an_unknown_module_or_item_is_an_error_where_it_is_imported() {
    let found = error(&[("a.wesl", USES_TONE)]);
    assert_eq!(
        (found.code, place(&found)),
        (Code::UnknownModule, ("a.wesl", 1, "tones::tone;".into()))
    );
    assert!(found.help.unwrap().contains("lib/tones.wesl"));

    let found = error(&[("a.wesl", USES_TONE), ("lib/tones.wgsl", "fn tone() {}")]);
    assert!(found.help.unwrap().contains("shader-kiln migrate"));

    let found = error(&[("a.wesl", USES_TONE), ("lib/tones.wesl", "fn toner() {}")]);
    assert_eq!(place(&found), ("a.wesl", 1, "tone;".into()));
    assert_eq!(found.help.unwrap(), "did you mean `toner`?");

    let found = error(&[("a.wesl", USES_TONE), ("lib/tones.wesl", "@if(A) fn tone() {}")]);
    assert!(found.help.unwrap().contains("`@if` branch"));
}

#[test]
fn a_number_is_a_flag_and_a_constant_and_false_is_no_flag() {
    let text =
        "@if(SLOT && !OFF) @group(0) @binding(constants::SLOT) var<storage, read_write> cell: u32;
        @compute @workgroup_size(1) fn main() { @if(SLOT && !OFF) cell = 1; }";
    let bindings = |request: Request| {
        let module = build(&request, &files(&[("a.wesl", text)]));
        module.reflection().bindings.iter().map(|found| found.binding).collect::<Vec<_>>()
    };
    let request = Request::new("a.wesl");
    assert_eq!(bindings(request.clone()), [0; 0]);
    assert_eq!(bindings(request.clone().with_def("SLOT", 0u32)), [0]);
    assert_eq!(bindings(request.clone().with_def("SLOT", 5).with_def("OFF", false)), [5]);
    assert_eq!(bindings(request.with_def("SLOT", 5).with_def("OFF", true)), [0; 0]);
}

#[test]
fn imported_resources_keep_their_names_and_the_output_is_the_same_every_time() {
    let module = |binding| {
        format!(
            "struct Look {{ tint_of_{binding}: vec4f }}
            @group(0) @binding({binding}) var<uniform> look: Look;
            fn tone() -> vec4f {{ return look.tint_of_{binding}; }}"
        )
    };
    let root = "@group(0) @binding(9) var<uniform> package_b_size: vec4f;
        @fragment fn fragment() -> @location(0) vec4f {
            return package::b::tone() + package::c::tone() + package::d::tone() + package_b_size;
        }";
    let [b, c, d] = [0, 1, 2].map(module);
    let all = [("a.wesl", root), ("b.wesl", &b), ("c.wesl", &c), ("d.wesl", &d)];
    let first = compile(&all);
    let names: Vec<_> = first.reflection().bindings.iter().map(|found| &*found.name).collect();
    assert_eq!(names, ["look", "look", "look", "package_b_size"]);
    assert!((0..8).all(|_| compile(&all) == first));
}

#[test]
fn a_file_as_an_editor_saves_it_gives_the_same_module() {
    let tones = "// Déjà vu.\nfn tone() -> vec4f {\n    return vec4(0.5);\n}";
    let clean = compile(&[("a.wesl", USES_TONE), ("lib/tones.wesl", tones)]);
    let windows = format!("\u{feff}{}", tones.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into_bytes(), wide] {
        let all = files(&[("dé jà/A b.WESL", USES_TONE)]).with("lib/tones.wesl", saved);
        assert_eq!(build(&Request::new("dé jà/A b.WESL"), &all).spirv(), clean.spirv());
    }
}

#[test]
fn too_many_modules_and_too_large_immediates_are_refused() {
    let chain =
        (0..1100).map(|n| (format!("m{n}.wesl"), format!("import package::m{}::f;", n + 1)));
    let all = chain.fold(files(&[]), |all, (path, text)| all.with(path, text));
    assert_eq!(attempt(&Request::new("m0.wesl"), &all).unwrap_err()[0].code, Code::Limit);

    let imports: String = (0..1100).map(|n| format!("import package::m{n}::f{n};\n")).collect();
    let wide = (0..1100)
        .fold(files(&[("a.wesl", &imports)]), |all, n| all.with(format!("m{n}.wesl"), ";"));
    assert_eq!(
        attempt(&Request::new("a.wesl"), &wide).unwrap_err()[0].span.as_ref().unwrap().line,
        1001
    );

    let text = "var<immediate> all: array<vec4f, 17>;
        @fragment fn fragment() -> @location(0) vec4f { return all[0]; }";
    for path in ["a.wesl", "a.wgsl"] {
        assert!(error(&[(path, text)]).message.contains("take 272 bytes"));
    }
}

#[test]
fn what_doubles_through_modules_that_import_each_other_is_refused() {
    let constant =
        |n: usize, from: &str| format!("const c{n} = array({from}::c{0}, {from}::c{0});\n", n - 1);
    let structure = |n: usize, from: &str| {
        format!("struct c{n} {{ a: {from}::c{0}, b: {from}::c{0} }}\n", n - 1)
    };
    for (first, step) in [
        ("const c0 = array(1.0, 2.0);", &constant as &dyn Fn(_, _) -> _),
        ("struct c0 { a: f32 }", &structure),
    ] {
        let ladder = |parity, from| {
            (1..27).filter(|n| n % 2 == parity).map(|n| step(n, from)).collect::<String>()
        };
        let even = format!("{first}\n{}", ladder(0, "package::odd"));
        assert_eq!(
            error(&[("even.wesl", &even), ("odd.wesl", &ladder(1, "package::even"))]).code,
            Code::Limit
        );
        let alone = format!("{first}\n{}{}", ladder(0, "self"), ladder(1, "self"));
        assert_eq!(error(&[("a.wesl", &alone)]).code, Code::Limit);
    }
}

#[test]
fn a_pipelines_constant_sets_a_workgroups_size_and_a_misspelt_one_is_refused() {
    let all = files(&[("a.comp", "#version 450\nlayout(local_size_x_id = 0) in;\nvoid main() {}")]);
    let with = |key| {
        Request::new("a.comp")
            .with_pipeline_defs([shader_kiln::pipeline_constant(key, 48.0)].into())
    };
    let module = rspirv::dr::load_bytes(build(&with("0"), &all).spirv()).unwrap();
    assert_eq!(module.execution_modes[0].operands[2], rspirv::dr::Operand::LiteralBit32(48));
    assert!(attempt(&with("1"), &all).unwrap_err()[0].message.contains("sets the constant `1`"));
}
