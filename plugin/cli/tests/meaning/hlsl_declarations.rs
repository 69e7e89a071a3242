//! HLSL whose value depends on how something is declared: overloads, members, namespaces and
//! resources. Each shader is drawn on a [`Canvas`], whose buffers hold 1, 2, 3 and so on.

use crate::{assert_reds, canvas::Canvas, compile};

/// Global declarations, the body of a function of `int one`, and the value that it returns.
type Case = (&'static str, &'static str, f32);

#[track_caller]
fn assert_values(cases: &[Case]) {
    let shader = |&(declarations, body, value): &Case| {
        let main = "float4 main(float4 at : SV_Position) : SV_Target { return value(at.x > 0); }";
        (format!("{declarations}\nfloat value(int one) {{ {body} }}\n{main}"), value)
    };
    assert_reds("a.hlsl", cases.iter().map(shader));
}

#[test]
fn overloads_that_differ_only_in_precision_are_one_function() {
    assert_values(&[
        (
            "half3 twice(half3 v) { return v * 2.0h; } float3 twice(float3 v) { return v * 2.0; }",
            "half3 low = one; float3 high = 2; return twice(low).x + twice(high).y;",
            6.0,
        ),
        (
            "int f(min16int n) { return n; } int f(int n) { return n; } int f(uint n) { return 2; }",
            "return f(one) + f(1u);",
            3.0,
        ),
    ]);
}

#[test]
fn a_static_member_has_its_value_and_takes_no_room() {
    assert_values(&[
        (
            "struct S { static const int N = 3; float a[N]; float b; float n() { return N; } };",
            "S s = { 1, 2, 3, 2 }; return S::N + s.n() + s.b;",
            8.0,
        ),
        (
            "cbuffer B { float a; static const float K = 7; float b; };",
            "return a * 100 + b * 10 + K;",
            127.0,
        ),
        ("cbuffer B { float a, b; static float k = b * 3; };", "return k;", 6.0),
        ("cbuffer B { static const int N = 2; float4 a[N]; };", "return a[one].z;", 7.0),
        (
            "float f() { return 2; }
            struct S { float a; static float f() { return 1; } float g() { return f() + a; } };",
            "S s = { 4 }; return s.g() * 10 + S::f();",
            51.0,
        ),
    ]);
}

#[test]
fn a_name_is_looked_up_in_its_own_namespace_first() {
    assert_values(&[
        (
            "float f() { return 2; } namespace a { float f() { return 1; } float g() { return f(); } }",
            "return a::g() * 10 + f();",
            12.0,
        ),
        (
            "namespace a { namespace b { static float k = 2; float f() { return k; } }
            float g() { return b::f() + b::k; } }",
            "return a::g() + a::b::k;",
            6.0,
        ),
        (
            "namespace a { struct P { float x; }; } namespace b { struct P { float y, x; }; }",
            "a::P p = { 3 }; b::P q = { 1, 2 }; return p.x + q.x;",
            5.0,
        ),
        (
            "namespace a { typedef float2x2 M; M squares(M m) { return m * m; } }",
            "a::M m = 2 * one; return a::squares(m)[0][1];",
            4.0,
        ),
        ("namespace a { float f(); } float a::f() { return 3; }", "return a::f();", 3.0),
        ("namespace a { cbuffer B { float x, y; }; }", "float y = a::y + 1; return y;", 3.0),
        (
            "namespace a { void halve(inout float x) { x /= 2; } }",
            "int n = 5; a::halve(n); return n;",
            2.0,
        ),
    ]);
}

#[test]
fn a_method_works_on_its_struct_wherever_that_is() {
    const LIGHT: &str = "
        struct Light { float power; void dim() { power /= 2; } float get() { return power; } };
        struct Lamp { float height; Light light; void dim() { light.dim(); } };
        static Light sun = { 4 };
        RWStructuredBuffer<Light> stored;
        float power_of(const Light light) { return light.get(); }";
    assert_values(&[
        (
            LIGHT,
            "Light all[2] = { 4, 4 }; all[one].dim(); return all[0].power * 10 + all[1].power;",
            42.0,
        ),
        (LIGHT, "sun.dim(); return sun.power;", 2.0),
        (LIGHT, "Lamp lamp = { 1, 4 }; lamp.dim(); return lamp.light.power;", 2.0),
        (LIGHT, "stored[2 * one].dim(); return stored[2].get();", 1.5),
        (LIGHT, "const Light kept = sun; return power_of(kept) + kept.get();", 8.0),
    ]);
}

#[test]
fn a_constant_buffer_is_a_value_of_its_struct() {
    const PAIR: &str = "struct Pair { float a, b; }; ConstantBuffer<Pair> given : register(b2);
        float digits(Pair pair) { return pair.a * 10 + pair.b; }
        float second(ConstantBuffer<Pair> pair) { return pair.b; }";
    assert_values(&[
        (PAIR, "return digits(given) + second(given);", 14.0),
        (PAIR, "Pair copy = given; copy.a = 7; return digits(copy);", 72.0),
        (
            "struct Pair { float a, b; float sum() { return a + b; } }; ConstantBuffer<Pair> given;",
            "return given.sum();",
            3.0,
        ),
        (
            "struct Look { float a, b; }; ConstantBuffer<Look> Look; float f(Look l) { return l.b; }",
            "return f(Look);",
            2.0,
        ),
    ]);
}

#[test]
fn a_constant_buffer_keeps_its_name_and_its_binding_as_a_value() {
    let module = compile(
        "struct Look { float4 tint; }; ConstantBuffer<Look> look : register(b2, space1);
        float4 main() : SV_Target { Look copy = look; return copy.tint; }",
    );
    let module = module.unwrap();
    let [binding] = &module.reflection().bindings[..] else { panic!("not one binding") };
    assert_eq!((&*binding.name, binding.group, binding.binding), ("look", 1, 2));
}

#[test]
fn a_matrix_is_stored_in_the_order_that_its_declaration_gives() {
    let (by_rows, by_columns) = (2.0, 5.0);
    let cases = [
        ("struct S { float2x2 m; }; ConstantBuffer<S> s;", by_columns),
        ("struct S { row_major float2x2 m; }; ConstantBuffer<S> s;", by_rows),
        ("#pragma pack_matrix(row_major)\nstruct S { float2x2 m; }; ConstantBuffer<S> s;", by_rows),
        ("typedef row_major float2x2 M; struct S { M m; }; cbuffer B { S s; };", by_rows),
        (
            "typedef row_major float2x2 M; typedef M N; struct S { N m; }; ConstantBuffer<S> s;",
            by_rows,
        ),
    ];
    assert_values(&cases.map(|(declarations, value)| (declarations, "return s.m[0][1];", value)));
}

#[test]
fn a_buffers_methods_count_bytes_and_evaluate_each_argument_once() {
    const BYTES: &str = "RWByteAddressBuffer bytes;";
    assert_values(&[
        (BYTES, "uint size; bytes.GetDimensions(size); return size;", 1024.0),
        (BYTES, "uint i = 0; bytes.Store2(0, uint2(i++, 0)); return i;", 1.0),
        (
            BYTES,
            "bytes.Store2(0, bytes.Load2(0).yx); return dot(asfloat(bytes.Load2(0)), float2(10, 1));",
            21.0,
        ),
        (
            "Texture2D paint;",
            "int i = 0; float4 texel = paint.Load(int3(i++, 0, 0)); return i + texel.x;",
            1.5,
        ),
        (
            "RWStructuredBuffer<float> list; void put(inout RWStructuredBuffer<float> to) { to[0] = 7; }",
            "put(list); return list[0];",
            7.0,
        ),
    ]);
}

#[test]
fn a_shadow_map_can_be_gathered_and_sampled() {
    const MAP: &str = "Texture2D<float> map; SamplerComparisonState less; SamplerState plain;";
    assert_values(&[
        (
            MAP,
            "return dot(map.GatherCmp(less, 0.5, 0.25 * one), 10) + dot(map.GatherCmp(less, 0.5, 0.75), 1);",
            40.0,
        ),
        (MAP, "return dot(map.GatherCmpRed(less, 0.5, 0.25, int2(0, 0)), 1);", 4.0),
        (
            MAP,
            "return map.SampleCmpLevelZero(less, 0.5, 0.25) * 10 + map.SampleLevel(plain, 0.5, 0);",
            10.5,
        ),
    ]);
}

#[test]
fn what_dxc_takes_and_glslang_alone_refuses_works() {
    assert_values(&[
        ("#warning old\n#ifdef A\n#else A\nstatic const float K = 2;\n#endif A", "return K;", 2.0),
        ("export float f() { return 2; }", "return f();", 2.0),
        ("", "switch (one > 0) { case 0: return 1; case 1: return 2; } return 3;", 2.0),
        ("", "switch (1.5 * one) { case 0: return 1; case 1: return 2; } return 3;", 2.0),
    ]);
}

#[test]
fn the_facing_may_be_an_integer() {
    let shader = |ty| {
        format!("float4 main({ty} front : SV_IsFrontFace) : SV_Target {{ return front + 2; }}")
    };
    assert_reds("a.hlsl", ["bool", "uint"].map(|ty| (shader(ty), 3.0)));
}

#[test]
fn each_element_of_an_array_of_targets_has_its_own_target() {
    let canvas = Canvas::open();
    for source in [
        "void main(out float4 all[2] : SV_Target1) { all[0] = 1; all[1] = 2; }",
        "struct Targets { float4 all[2] : SV_Target1; }; Targets main() { Targets t; t.all[0] = 1; t.all[1] = 2; return t; }",
    ] {
        let module = compile(source).unwrap();
        assert_eq!([1, 2].map(|location| canvas.pixel(&module, location)[0]), [1.0, 2.0]);
    }
}
