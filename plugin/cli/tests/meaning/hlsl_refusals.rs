//! HLSL that glslang would misread or crash on is refused by name, at its line and with advice.

use shader_kiln::{Code, Diagnostic, Severity};

use crate::compile_file;

/// The fault of a shader that has these declarations on line 2, and calls their `float f()`.
#[track_caller]
fn fault(declarations: &str) -> Diagnostic {
    let source = format!("\n{declarations}\nfloat4 main() : SV_Target {{ return f(); }}");
    let Err(fault) = compile_file("a.hlsl", &source) else { panic!("accepted: {declarations}") };
    assert_eq!(fault.span.as_ref().map(|span| span.line), Some(2), "{fault}");
    *fault
}

/// Each case has declarations, words of the message, and words of the advice.
#[track_caller]
fn assert_refused(cases: &[(&str, &str, &str)]) {
    for (declarations, words, advice) in cases {
        let fault = fault(declarations);
        let has_advice = fault.help.as_ref().is_some_and(|help| help.contains(advice));
        assert!(
            fault.severity == Severity::Error && fault.message.contains(words) && has_advice,
            "{fault}"
        );
    }
}

#[test]
fn what_glslang_lacks_is_left_to_another_compiler() {
    let cases = [
        ("half g(half x) { return 1; } float g(float x) { return 2; }", "another precision"),
        ("struct A { float x; }; struct B : A { float y; };", "inheritance"),
        ("struct S { static float k; float x; }; float S::k = 4;", "`S::k`"),
        ("struct S { float x; float twice(); };", "`twice`"),
        (
            "float f() { struct S { static const int N = 3; float x; }; return 1; }",
            "static members",
        ),
        ("static float x = 2; float f() { return ::x; }", "`::`"),
        (
            "Texture2D paint; Texture2D get() { return paint; } float f() { return get()[uint2(0, 0)].x; }",
            "`get`",
        ),
        (
            "Texture2D paint; struct T { Texture2D t; }; float f() { T t = { paint }; return 1; }",
            "initializer list",
        ),
        ("struct S { row_major float2x2 m; }; ConstantBuffer<S> a, b;", "order of the matrices"),
        ("struct S { row_major float2x2 m; }; TextureBuffer<S> a;", "order of the matrices"),
        ("StructuredBuffer<row_major float2x2> all;", "order the rows"),
        (
            "struct S { float x; float get() { return x; } }; float f() { return ((S)1).get(); }",
            "`get`",
        ),
        (
            "struct S { float x; float get() { return x; } }; static const S K = { 1 }; float f() { return K.get(); }",
            "`get`",
        ),
    ];
    assert_refused(&cases.map(|(declarations, words)| (declarations, words, "slangc or DXC")));
}

#[test]
fn what_can_be_written_in_another_way_is_told_how() {
    assert_refused(&[
        (
            "cbuffer B { float a; }; float f() { a = 2; return a; }",
            "cannot be changed",
            "local variable",
        ),
        ("float a; float f() { return a++; }", "cannot be changed", "`static`"),
        (
            "Texture2D a, b; bool on; float f() { return (on ? a : b)[uint2(0, 0)].x; }",
            "`?:`",
            "results",
        ),
        (
            "struct S { static const int N = 3; float x; }; float f() { S s; return s.N; }",
            "`S::N`",
            "`::`",
        ),
        (
            "struct S { static float g() { return 1; } float x; }; float f() { S s; return s.g(); }",
            "`S::g`",
            "`::`",
        ),
        (
            "void poke(); struct S { float x; void go() { poke(); } }; static S s; void poke() { s.x = 5; } \
             float f() { s.go(); return s.x; }",
            "a method of `s`",
            "function",
        ),
        ("float4 place(float3 : POSITION) : SV_Position { return 0; }", "has no name", "put one"),
        ("#define ALL(...) 1", "`#define`", "name each parameter"),
        (
            "struct A { float x; }; struct B { int y; }; float f() { A a; B b = a; }",
            "from 'structure' to",
            "types differ",
        ),
    ]);
}

#[test]
fn the_first_value_of_a_uniform_gets_a_warning() {
    let fault = fault("float gain = 2; float f() { return gain; }");
    assert!(fault.severity == Severity::Warning && fault.message.contains("ignored"), "{fault}");
}

#[test]
fn an_offset_that_glslang_ignores_gets_a_warning() {
    let fault =
        fault("cbuffer B { float a; [[vk::offset(16)]] float b; }; float f() { return b; }");
    assert!(fault.help.as_ref().is_some_and(|help| help.contains("not at that offset")), "{fault}");
}

#[test]
fn too_many_overloads_are_refused() {
    let overloads: String =
        (1..300).map(|length| format!("void g(float a[{length}]) {{}} ")).collect();
    let fault = fault(&overloads);
    assert!(fault.code == Code::Limit && fault.message.contains("overloads"), "{fault}");
}

#[test]
fn casts_that_would_generate_too_much_code_are_refused() {
    let cast = "{ float all[4000] = (float[4000])sum; sum += all[7]; }";
    let fault = fault(&format!("float f() {{ float sum = 1; {} return sum; }}", cast.repeat(1000)));
    assert!(fault.code == Code::Limit && fault.message.contains("regroup"), "{fault}");
}
