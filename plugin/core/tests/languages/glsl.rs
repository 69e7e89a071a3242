use rspirv::spirv::StorageClass::{Input, Output};
use shader_kiln::{Code, Compiler, Context, Request};

use crate::support::*;

const VERTEX: &str = "attribute vec3 aPos; attribute vec2 aTexCoord; attribute float weight;
    uniform mat4 place; uniform float both; uniform sampler2D height;
    varying mat2 turn; varying vec2 wobble; varying float fade; varying vec2 vUv;
    void main() {
        gl_Position = place * vec4(aPos, both);
        wobble = vUv = aTexCoord;
        fade = texture2DLod(height, aTexCoord, weight).r;
    }";
const FRAGMENT: &str = "#extension GL_OES_standard_derivatives : require
    precision mediump float;
    uniform vec4 tint; uniform float both; uniform sampler2D texture;
    varying vec2 wobble;
    void main() { float sample = both; gl_FragColor = tint * sample * texture2D(texture, wobble); }";

#[test]
fn attributes_with_usual_names_get_bevys_locations() {
    let vertex = compile(&[("a.vert", VERTEX)]);
    assert_eq!(locations(&vertex, Input), "aPos 0, weight 1, aTexCoord 2");
    assert!(locations(&vertex, Output).ends_with("wobble 11"));
    assert_eq!(bindings(&vertex), "gl_DefaultUniformBlock 3.0, height 3.1, height_sampler 3.2");
}

#[test]
fn a_fragment_shader_links_with_its_sibling_or_the_named_file() {
    let link = r#"(shaders: {"b.frag": (link: "x/a.vert")})"#;
    for list in [
        [("x/a.frag", FRAGMENT), ("x/a.vert", VERTEX), ("kiln.ron", "")],
        [("b.frag", FRAGMENT), ("x/a.vert", VERTEX), ("kiln.ron", link)],
    ] {
        let fragment = compile(&list);
        assert_eq!(fragment.warnings(), []);
        assert_eq!(locations(&fragment, Input), "wobble 11");
        assert_eq!(
            bindings(&fragment),
            "gl_DefaultUniformBlock 3.0, texture_ 3.3, texture__sampler 3.4"
        );
        let block = &fragment.buffers().next().unwrap().structs[0];
        let fields: Vec<_> =
            block.fields.iter().map(|field| (&*field.name, field.offset)).collect();
        assert_eq!(fields, [("place", 0), ("both", 64), ("tint", 80)]);
    }
}

#[test]
fn an_input_that_links_with_nothing_is_reported() {
    let alone = compile(&[("a.frag", FRAGMENT)]);
    assert!(alone.warnings()[0].message.contains("`wobble` has no location"));

    let unmatched = error(&[("a.frag", &FRAGMENT.replace("wobble", "woble")), ("a.vert", VERTEX)]);
    assert_eq!(unmatched.message, "`woble` is not an output of a.vert");
    assert_eq!(unmatched.help.unwrap(), "did you mean `wobble`?");

    let broken = error(&[("a.frag", FRAGMENT), ("a.vert", &VERTEX.replace("both);", "oops);"))]);
    assert_eq!((&*broken.file, broken.span.unwrap().line), ("a.vert", 5));
}

#[test]
fn every_version_compiles_behind_a_comment() {
    for version in
        ["130", "150", "300 es", "310 es", "330 core", "410", "430 compatibility", "450", "460"]
    {
        let comment = if version == "310 es" { "" } else { "// A comment.\n" };
        let text = format!(
            "{comment}#version {version}\nprecision highp float;
             struct Look {{ sampler2D paint; float glow; }}; uniform Look look;
             in vec2 TexCoords; out vec4 pixel;
             void main() {{ pixel = texture(look.paint, TexCoords) * look.glow; }}"
        );
        let module = compile(&[("a.fs", &text)]);
        assert_eq!(locations(&module, Input), "TexCoords 2", "{version}");
        assert!(bindings(&module).contains("look.paint 3.1"), "{version}");
    }
}

#[test]
fn what_has_no_binding_keeps_clear_of_what_has() {
    let text = "#version 450
        layout(set = 3, binding = 0) uniform sampler2D first; uniform sampler2D second; uniform vec4 tint;
        layout(binding = 7) uniform atomic_uint hits; out vec4 pixel;
        void main() { pixel = texture(first, tint.xy) + texture(second, tint.zw) + atomicCounterIncrement(hits); }";
    let placed = bindings(&compile(&[("a.frag", text)]));
    assert!(placed.starts_with("first 3.0, first_sampler 3.1, gl_DefaultUniformBlock 3.2, second 3.3, second_sampler 3.4"), "{placed}");
    assert!(placed.ends_with(" 3.7"), "{placed}");
}

#[test]
fn the_material_group_follows_the_def_and_the_header() {
    let files = files(&[("a.frag", "uniform vec4 tint; void main() { gl_FragColor = tint; }")]);
    let request = Request::new("a.frag").with_def("MATERIAL_BIND_GROUP", 2u32);
    assert_eq!(bindings(&build(&request, &files)), "gl_DefaultUniformBlock 2.0");

    for (header, expected) in [("mesh3d", "tint 3.0"), ("mesh2d", "tint 2.0"), ("ui", "tint 1.0")] {
        let text = format!(
            "#version 300 es\n#include <bevy/{header}_io.glsl>
             layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform Tint {{ vec4 value; }} tint;
             out vec4 pixel; void main() {{ pixel = tint.value * v_uv.x * globals.time; }}"
        );
        assert!(bindings(&compile(&[("a.frag", &text)])).ends_with(expected), "{header}");
    }
}

#[test]
fn only_a_file_with_main_image_and_no_main_is_shadertoy() {
    let image = "void mainImage(out vec4 c, vec2 p) { c = vec4(p, iTime, 1); }";
    for (text, expected) in [
        (image.to_owned(), true),
        (format!("{image} // void main()"), true),
        (format!("{image} void main() {{}}"), false),
    ] {
        let outline = Compiler::default()
            .outline(&Request::new("a.glsl"), Context::new(&files(&[("a.glsl", &text)])))
            .unwrap();
        assert_eq!((outline.is_shadertoy, outline.is_library), (expected, false));
    }
}

#[test]
fn shadertoy_idioms_compile() {
    let text = "uniform float iTime; uniform sampler2D iChannel1;
        float t = iTime * 2.0;
        float inverse(float iTime) { return 1.0 / iTime; }
        vec4 tap(sampler2D sampler, vec2 p) { vec4 sample = texture(sampler, p, -1.0); return sample; }
        #define mainImage(o, u) o = tap(iChannel1, u / iChannelResolution[1].xy) + inverse(t) + iMouse + iDate \\
            + texelFetch(iChannel3, ivec2(gl_FragCoord.xy), 0) + textureLod(iChannel0, u, iChannelTime[0]) \\
            + textureGrad(iChannel2, u, dFdx(u), dFdy(u)) + float(iFrame) + iTimeDelta + iFrameRate";
    assert!(bindings(&compile(&[("a.glsl", text)])).ends_with("shadertoy_tap3 3.8"));
}

#[test]
fn a_stage_that_wgpu_lacks_is_refused_by_name() {
    let text = "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out;\nvoid main() { EmitVertex(); }";
    let refusal = error(&[("a.geom", text)]);
    assert_eq!(refusal.code, Code::WgpuLacks);
    assert!(refusal.message.contains("geometry"));
}

#[test]
fn what_stock_bevy_accepts_compiles() {
    let text = "#version 450
        struct Look { vec4 rim; };
        layout(set = #{MATERIAL_BIND_GROUP}, binding = 4) uniform vec4 tint;
        layout(set = 3, binding = 6) uniform Look looks[2];
        layout(set = 3, binding = 1) uniform highp sampler2D paint;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = tint * looks[1].rim * texture(paint, vec2(0)); }";
    assert_eq!(
        bindings(&compile(&[("a.frag", text)])),
        "paint 3.1, paint_sampler 3.2, tint_block 3.4, looks_block 3.6"
    );
}

#[test]
fn samplers_in_a_uniform_struct_take_no_room() {
    let text = "#version 330
        struct Maps { sampler2D paint; sampler2D shine; };
        struct Lamp { sampler2D mask; vec3 colour; sampler2D shadow; float power; };
        uniform float first; uniform Maps maps; uniform float second; uniform Lamp lamps[2]; uniform float last;
        out vec4 pixel;
        void main() {
            pixel = texture(maps.paint, vec2(first, second)) * texture(lamps[1].mask, vec2(last));
            pixel += vec4(lamps[1].colour, lamps[0].power);
        }";
    let module = compile(&[("a.frag", text)]);
    let block = &module.buffers().next().unwrap().structs[0];
    let fields: Vec<_> = block.fields.iter().map(|field| (&*field.name, field.offset)).collect();
    assert_eq!(fields, [("first", 0), ("second", 4), ("lamps", 16), ("last", 48)]);
}
