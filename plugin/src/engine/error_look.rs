//! The WGSL of the error look, which imports the functions of Bevy's own materials.

use bevy::prelude::*;
use shader_kiln::Stage;

use crate::{error_look::ErrorLook, jobs::ErrorLookWriter, pipeline::MaterialKind};

pub(crate) fn error_look_writer(look: ErrorLook) -> ErrorLookWriter {
    Box::new(move |kind, stage| match (&look, stage) {
        (ErrorLook::Checkerboard(..), Stage::Vertex) => Some(vertex(kind)),
        (ErrorLook::Checkerboard(first, second), Stage::Fragment) => {
            Some(checkerboard([*first, *second]))
        }
        _ => None,
    })
}

fn checkerboard(colours: [Color; 2]) -> String {
    let [first, second] = colours.map(|colour| {
        let [red, green, blue] = colour.to_linear().to_f32_array_no_alpha();
        format!("vec4({red:?}, {green:?}, {blue:?}, 1.0)")
    });
    format!(
        "#ifdef PREPASS_PIPELINE
        @fragment fn fragment() {{}}
        #else
        @fragment fn fragment(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {{
            let square = vec2<u32>(at.xy) / 8u;
            return select({first}, {second}, (square.x + square.y) % 2u == 1u);
        }}
        #endif
        "
    )
}

fn vertex(kind: MaterialKind) -> String {
    let (declarations, clip_position) = match kind {
        MaterialKind::Mesh3d => (
            "#import bevy_pbr::mesh_functions::{get_world_from_local, mesh_position_local_to_clip}",
            "mesh_position_local_to_clip(get_world_from_local(instance), vec4(position, 1.0))",
        ),
        MaterialKind::Mesh2d => (
            "#import bevy_sprite::mesh2d_functions::{get_world_from_local, mesh2d_position_local_to_clip}",
            "mesh2d_position_local_to_clip(get_world_from_local(instance), vec4(position, 1.0))",
        ),
        MaterialKind::Ui => (
            "#import bevy_render::view::View\n@group(0) @binding(0) var<uniform> view: View;",
            "view.clip_from_world * vec4(position, 1.0)",
        ),
    };
    format!(
        "{declarations}
        @vertex fn vertex(@builtin(instance_index) instance: u32, @location(0) position: vec3<f32>)
            -> @builtin(position) vec4<f32> {{ return {clip_position}; }}
        "
    )
}
