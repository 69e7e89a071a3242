//! The WGSL of the error look, which imports the functions of Bevy's own materials.

use bevy::prelude::*;
use shader_kiln::Stage;

use super::version;
use crate::{error_look::ErrorLook, jobs::ErrorLookWriter, pipeline::MaterialKind};

pub(crate) fn error_look_writer(look: ErrorLook) -> ErrorLookWriter {
    Box::new(move |kind, stage| match (&look, stage) {
        (ErrorLook::Checkerboard(..), Stage::Vertex) => {
            Some((vertex(kind).into(), version::DIALECT))
        }
        (ErrorLook::Checkerboard(first, second), Stage::Fragment) => {
            Some((checkerboard([*first, *second]).into(), version::DIALECT))
        }
        _ => None,
    })
}

fn checkerboard(colours: [Color; 2]) -> String {
    let [first, second] = colours.map(|colour| {
        let [red, green, blue] = colour.to_linear().to_f32_array_no_alpha();
        format!("vec4({red:?}, {green:?}, {blue:?}, 1.0)")
    });
    version::error_look_fragment(&format!(
        "@fragment fn fragment(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {{
            let square = vec2<u32>(at.xy) / 8u;
            return select({first}, {second}, (square.x + square.y) % 2u == 1u);
        }}"
    ))
}

fn vertex(kind: MaterialKind) -> String {
    let (declarations, clip_position) = version::error_look_vertex(kind);
    format!(
        "{declarations}
        @vertex fn vertex(@builtin(instance_index) instance: u32, @location(0) position: vec3<f32>)
            -> @builtin(position) vec4<f32> {{ return {clip_position}; }}
        "
    )
}
