//! HLSL whose value follows from the language's rules, which are C's where they say nothing else.
//! Slang is another language in many of these, so each has its value written out.

use crate::{GIVEN, HLSL_HEAD, compile, judges::slang::Driver};

/// What the cases may use.
const SHARED: &str = "
struct Pair { float2 a; int b; };
struct Nest { Pair pair; float list[2]; float2x2 turn; };
struct Flat { float x; float y; float z; };
struct Counter {
    float sum;
    void add(float more) { sum += more * step(); }
    int step() { return 2; }
};
namespace tools { float2x2 twice(float2x2 m) { return m * 2; } static const int THREE = 3; }
typedef float2x2 Turn;
static int calls = 0;
float counted(float value) { calls++; return value; }
float digits(float2 v) { return v.x * 10 + v.y; }
float digits(float3 v) { return v.x * 100 + v.y * 10 + v.z; }
float digits(float4 v) { return v.x * 1000 + digits(v.yzw); }
float digits(float2x2 m) { return digits(float4(m[0], m[1])); }
float kind(int value) { return 1; }
float kind(uint value) { return 2; }
float kind(float value) { return 3; }
float kind(bool value) { return 4; }
void halve(inout float value) { value /= 2; }
void fill(out float3 value) { value = float3(1.5, 2.5, 3.5); }
float corner(float2x2 m) { return m[0][1]; }
float2x2 filled(float value) { return value; }
float with_default(float a, int b = 2.9) { return a + b; }
float first_seen(float value) { static const float kept = value; return kept; }
float tally() { static int count = 5; return ++count; }
static const float3 FLAT[2] = { 1, 2, 3, 4, 5, 6 };
static const float2 UNSIZED[] = { 1, 2, 3, 4, 5, 6 };
static const float2x2 ROWS = { { 1, 2 }, { 3, 4 } };
static const float2x2 SQUARED = ROWS * ROWS;
static const Nest NESTED = { 1, 2, 3, 4, 5, 6, 7, 8, 9 };
static const uint WIDTH = 1 << 2;
static float3 STARTED = float3(digits(ROWS), 0, 0);
groupshared float cells[WIDTH * 2];
";

/// The body of a function of `int one` and `float unit`, which are 1, and the value that it returns.
const CASES: &[(&str, f32)] = &[
    // Scalars fill matrices.
    ("float4x4 m = (float4x4)0; return dot(abs(m[0]) + abs(m[3]), 1);", 0.0),
    ("float2x2 m = 2.0 * one; return digits(m);", 2222.0),
    ("float2x2 m; m = one; return digits(m);", 1111.0),
    ("return corner(3) + corner(unit) + digits(filled(2));", 2226.0),
    ("Turn t = (Turn)3; return digits(tools::twice(t)) + tools::THREE;", 6669.0),
    ("Nest n = (Nest)2; return digits(n.turn) + n.list[1] + n.pair.b;", 2226.0),
    ("Nest n = (Nest)one; return digits(n.turn) + n.list[1] + n.pair.b;", 1113.0),
    ("float list[2] = (float[2])one; return list[0] + list[1];", 2.0),
    ("float2x2 m = one > 0 ? 2 : ROWS; return digits(m);", 2222.0),
    // Assignments that compute.
    ("int n = 10 * one; n *= 0.5; return n;", 5.0),
    ("int n = 10 * one; n /= 2.5; return n;", 4.0),
    ("int n = one; n += 0.5; n -= 0.5; return n;", 0.0),
    ("int2 n = int2(4, 8) * one; n *= 0.5; n.y *= 1.5; return digits(float2(n));", 26.0),
    ("uint n = 10 * one; n += -3; return n;", 7.0),
    ("float x = 7.5 * unit; x %= -2; return x;", 1.5),
    ("float2x2 m = ROWS; m *= float2x2(2, 2, 1, 2) * unit; return digits(m);", 2438.0),
    ("float2x2 m = ROWS; m += one; m /= float2x2(2, 1, 2, 1); m -= 1; return digits(m);", 214.0),
    ("float2x2 m = ROWS * unit; float2x2 old = m++; return digits(old) + digits(--m);", 2468.0),
    ("int list[2] = { 10, 20 }; int i = 0; list[i++] *= 0.5; return list[0] + i;", 6.0),
    ("bool on = one; on &= false; on |= one > 0; return on;", 1.0),
    ("float2 v = 1; v += float3(1, 2, 3) * unit; return digits(v);", 23.0),
    ("int n = one; n <<= 33; return n;", 2.0),
    // Swizzles of a matrix.
    ("float2x2 m = ROWS; m._m01_m10 = float2(7, 8) * unit; return digits(m);", 1784.0),
    ("float2x2 m = ROWS; m._11_22 += one; m._m10 = 9; return digits(m);", 2295.0),
    ("float2x2 m = ROWS; m._12_21 = m._21_12; return digits(m);", 1324.0),
    ("return digits(ROWS._m11_m00_m01.zy) + ROWS._m01_m11[one];", 25.0),
    ("float2x2 m = ROWS; m._m11_m10 = float2(5, 6); return digits(m);", 1265.0),
    // Initializers.
    ("return digits(FLAT[one]) + digits(UNSIZED[2 * one]);", 512.0),
    ("return STARTED.x;", 1234.0),
    ("return digits(SQUARED);", 1506.0),
    ("return digits(NESTED.turn) + NESTED.list[one] + NESTED.pair.b;", 6797.0),
    ("float4 v = { float2(1, 2), one, { 4 } }; return digits(v);", 1214.0),
    ("float2 list[2] = { float3(1, 2, 3) * unit, 4 }; return digits(list[1]);", 34.0),
    ("float list[] = { ROWS, 5, }; return list[2] + list[4 * one];", 8.0),
    ("Pair p = { float3(1, 2, 3.9) * unit }; return digits(p.a) + p.b;", 15.0),
    ("float2x2 m = { float3(1, 2, 3), one }; return digits(m);", 1231.0),
    ("float2x2 m = float2x2(float3(1, 2, 3), one); return digits(m);", 1231.0),
    ("int2x2 m = { 1.5, 2.5, 3.5, one }; return digits((float2x2)m);", 1231.0),
    ("float2 grid[2][2] = { 1, 2, 3, 4, 5, 6, 7, 8 }; return digits(grid[one][0]);", 56.0),
    ("float3 v = float3(true, 2u, one); return digits(v);", 121.0),
    ("float x = { 3 }; return x;", 3.0),
    // Casts between aggregates.
    ("Flat f = (Flat)float3(1, 2, 3 * one); return f.z + digits((float3)f);", 126.0),
    ("Flat f = { 1, 2, 3.5 }; Pair p = (Pair)f; return p.b + p.a.y;", 5.0),
    ("float list[4] = (float[4])float4(1, 2, 3, one); return digits((float2x2)list);", 1231.0),
    // Promotions and literals.
    ("return 1.5h * one + 2.0H;", 3.5),
    ("return kind(one + 1u) * 100 + kind(true + true) * 10 + kind(one * 2.0);", 213.0),
    ("return kind(-true) * 100 + kind(one < 2) * 10 + kind(1u << one);", 142.0),
    ("return kind(sign(unit)) * 100 + kind(abs(one)) * 10 + kind(max(one, unit));", 113.0),
    ("return -one < 1u;", 0.0),
    ("return (0xFFFFFFFF >> 31) + 010 + (4294967295 > 0);", 10.0),
    ("return digits(7.xx / 2.xx) + digits(0.5.xx * 2);", 44.0),
    ("return 7 / 2 * unit + 7 * unit / 2;", 6.5),
    ("return -7.5 % 2.0 + (-7 % 4) * 10;", -31.5),
    ("return pow(2, 3 * one) + sqrt(4 * one) + lerp(0, 10, 0.5);", 15.0),
    ("return dot(float3(1, 2, 3), 2) + dot(float2(1, 2), float3(1, one, 9));", 15.0),
    ("return digits(mul(float3x3(1, 0, 9, 0, 2, 9, 9, 9, 9), float2(1, 2) * unit).xy);", 14.0),
    ("float3 v = float3(1, 2, 3); return digits(v + float2(1, one));", 23.0),
    ("vector<float, 2> v = 3; matrix<float, 2, 2> m = 2; return digits(mul(m, v)) * unit;", 132.0),
    ("min16float2 v = 1.5; half h = v.x; dword n = 2; unsigned int m = 3; return h + n + m;", 6.5),
    ("float1 v = 2; float1x1 m = 3 * one; return v.x + v[0] + m[0][0] + m._m00;", 10.0),
    // Calls.
    ("int n = 5 * one; halve(n); return n;", 2.0),
    ("int3 v; fill(v); return digits(float3(v));", 123.0),
    ("float4 v = 0; fill(v.wzy); return digits(v);", 376.5),
    ("return with_default(unit) + with_default(1, 3.9);", 7.0),
    ("Counter c = (Counter)0; c.add(1.5); c.add(one); return c.sum;", 5.0),
    ("float s, c; sincos(0 * unit, s, c); return s + c;", 1.0),
    ("float2x2 s, c; sincos((float2x2)0, s, c); return digits(s + c);", 1111.0),
    ("float whole; float part = modf(-2.25 * unit, whole); return whole * 10 + part;", -20.25),
    (
        "int2 whole; float2 part = modf(float2(1.5, 2.25), whole); return digits(part) + whole.y;",
        7.25,
    ),
    ("float power; float part = frexp(12 * unit, power); return power * 10 + part;", 40.75),
    ("return normalize(-3 * unit) + reflect(2 * unit, 1.0) + faceforward(5.0, unit, 1.0);", -8.0),
    ("return digits(dst(float4(9, 2, 3, 9), float4(9, 2 * unit, 9, 5)));", 1435.0),
    ("return round(2.5) + round(2.5 * unit) + round(-3.5);", 0.0),
    // What is evaluated, and how often.
    ("calls = 0; float x = one > 0 ? counted(1) : counted(2); return x * 10 + calls;", 11.0),
    ("calls = 0; float3 v = counted(2); float2x2 m = counted(1); return calls;", 2.0),
    (
        "calls = 0; float x = lit(counted(1), counted(1), 1).y + saturate(counted(1)); return calls;",
        3.0,
    ),
    (
        "calls = 0; float x = rcp(counted(1)) + isfinite(counted(1)) + sign(counted(1)); return calls;",
        3.0,
    ),
    ("calls = 0; Pair p = (Pair)counted(1); float2 v = counted(1).xx; return calls;", 2.0),
    ("int n = 0; float x = one < 0 ? n++ : n--; return n;", -1.0),
    (
        "calls = 0; bool a = one < 0 && counted(1), b = one > 0 || counted(1); return calls + a + b;",
        1.0,
    ),
    (
        "calls = 0; bool a = one > 0 && counted(0), b = one < 0 || counted(1); return calls + a + b;",
        3.0,
    ),
    (
        "int n = 0; while (n < 3 * one && ++n != 9) {} do {} while (n < 5 && n++ > 0); return n;",
        5.0,
    ),
    ("int n = 0; for (int i = 0; i < 4; i += i > 0 || n++ < 0 ? 2 : one) n += 10; return n;", 31.0),
    (
        "Flat a = (Flat)1, b = (Flat)2; int n = 0; Flat c = one > 0 ? (n++ < 0 ? a : b) : a; return c.x + n;",
        3.0,
    ),
    ("int n = 0; float x = one < 0 ? n++ : one > 0 ? (n += 2) : (n += 4); return x + n;", 4.0),
    ("float first = first_seen(unit); return first + first_seen(2);", 2.0),
    ("float first = tally(); return first * 10 + tally();", 67.0),
    // Conditions and indices.
    ("float n = 0; if (0.5 * unit) n += 1; while (3 - n) n++; return n;", 3.0),
    ("float n = 0; for (float left = 2; left; left--) n += 2; return n + !n + (n && 0.5);", 5.0),
    ("if (float left = 0b101 * unit) return left; return 0;", 5.0),
    ("cells[WIDTH + one] = 4; return cells[5u];", 4.0),
    ("return FLAT[unit][1.5 * unit] + ROWS[one > 0][0];", 8.0),
    ("bool2x2 big = ROWS > 2 * unit; return digits((float2x2)big) + any(big) + all(big);", 12.0),
    (
        "int2x3 m = 0; m[one][2] = 7; m[0] = int3(1, 2, 3); return m[1].z + transpose(m)[2][0];",
        10.0,
    ),
];

fn shader(cases: &[(&str, f32)]) -> String {
    let (mut functions, mut stores) = (String::new(), String::new());
    for (index, (body, _)) in cases.iter().enumerate() {
        functions += &format!("float value{index}(int one, float unit) {{ {body} }}\n");
        stores += &format!("found[{index}] = value{index}((int)given.x, given.x);\n");
    }
    format!("{HLSL_HEAD}{SHARED}{functions}[numthreads(1, 1, 1)] void main() {{\n{stores}}}")
}

#[test]
fn each_construct_has_its_value() {
    let (driver, mut wrong) = (Driver::open(), Vec::new());
    for cases in CASES.chunks(12) {
        match compile(&shader(cases)) {
            Ok(module) => {
                let found = driver.compute_ours(module.spirv(), &GIVEN, cases.len());
                let differing = cases
                    .iter()
                    .zip(found)
                    .filter(|((_, value), found)| (found - value).abs() > 1e-3);
                wrong.extend(
                    differing
                        .map(|((body, value), found)| format!("{body} gave {found}, not {value}")),
                );
            }
            Err(error) => wrong.push(error),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
