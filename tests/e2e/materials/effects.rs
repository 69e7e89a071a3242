//! Post effects.

use bevy::prelude::*;
use bevy_shader_kiln::material::PostEffect;

use super::{faultless_picture, start};
use crate::harness::{BLUE, GREEN, Game, Project, flat_glsl};

/// Each shows its `uv` above, and the screen's green and the distance below.
const EFFECTS: [(&str, &str); 3] = [
    (
        "effect.frag",
        "#version 450
        #include <bevy/post_effect_io.glsl>
        uniform float gain;
        layout(location = 0) out vec4 pixel;
        void main() {
            vec3 seen = vec3(0.0, screen_color(v_uv).g * gain, screen_distance(v_uv) / 10.0);
            pixel = vec4(v_uv.y < 0.5 ? vec3(v_uv, 0.0) : seen, 1.0);
        }",
    ),
    (
        "effect.hlsl",
        "#include <bevy/post_effect_io.hlsl>
        cbuffer Parameters { float gain; };
        float4 main(VertexOutput i) : SV_Target {
            float3 seen = float3(0, screen_color(i.uv).g * gain, screen_distance(i.uv) / 10);
            return float4(i.uv.y < 0.5 ? float3(i.uv, 0) : seen, 1);
        }",
    ),
    (
        "effect.wgsl",
        "#import bevy_core_pipeline::fullscreen_vertex_shader::FullscreenVertexOutput
        #import bevy_shader_kiln::post_effect::{screen_color, screen_distance}
        @group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> gain: f32;
        @fragment fn fragment(i: FullscreenVertexOutput) -> @location(0) vec4<f32> {
            let seen = vec3(0.0, screen_color(i.uv).g * gain, screen_distance(i.uv) / 10.0);
            return vec4(select(seen, vec3(i.uv, 0.0), i.uv.y < 0.5), 1.0);
        }",
    ),
];

fn project() -> Project {
    let project = Project::warm().with("green.frag", flat_glsl(GREEN));
    EFFECTS.iter().fold(project, |project, (path, text)| project.with(path, text))
}

fn set_effect(game: &mut Game, camera: Entity, path: &str) {
    let effect = PostEffect::new(game.load(path)).with("gain", 0.25);
    game.world().entity_mut(camera).insert(effect);
}

#[test]
fn an_effect_has_its_uv_the_picture_the_depth_and_its_parameters() {
    let project = project().with("broken.frag", "#version 450\nvoid main() { oops; }");
    let mut game = start(project.launch());
    game.show(game.fragment("green.frag"));
    let camera = game.camera_3d();
    for msaa in [Msaa::Off, Msaa::Sample4] {
        game.world().entity_mut(camera).insert(msaa);
        for (path, _) in EFFECTS {
            set_effect(&mut game, camera, path);
            let picture = faultless_picture(&mut game);
            assert!(picture.is(32, 48, [0.0, 0.25, 0.5]), "{path}, {msaa:?}: {picture:?}");
            picture.assert_at(47, 7, [47.5 / 64.0, 7.5 / 64.0, 0.0]);
        }
    }
    set_effect(&mut game, camera, "broken.frag");
    game.picture().assert_centre(GREEN);
    game.world().entity_mut(camera).remove::<PostEffect>();
    game.picture().assert_at(47, 7, GREEN);
}

#[test]
fn an_effect_runs_on_a_2d_camera_and_gains_a_uniform() {
    let project = project();
    let mut game = start(project.launch());
    game.show_2d(game.fragment("green.frag"));
    let camera = game.camera_2d();
    set_effect(&mut game, camera, "effect.frag");
    assert_eq!(faultless_picture(&mut game).at(32, 48)[1], 64);

    let edited = (EFFECTS[0].1)
        .replace(
            "uniform float gain;",
            "uniform vec3 ink; // @default(0, 0, 4)\nuniform float gain;",
        )
        .replace(": seen", ": ink * gain");
    game.edit("effect.frag", || project.write("effect.frag", edited));
    faultless_picture(&mut game).assert_at(32, 48, BLUE);
}
