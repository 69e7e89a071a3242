//! The shader that a material draws with while its own has no version that works.

use std::fmt::Write;

use bevy::{asset::AssetId, color::palettes::css, prelude::*};
use shader_kiln::Stage;

use crate::render::{MaterialKind, Pipeline};

/// What a material draws while its shader has no version that works.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ErrorLook {
    /// A checkerboard of two colours, in squares of 8 pixels. The default is magenta and black.
    Checkerboard(Color, Color),
    /// Nothing, as in stock Bevy.
    Hidden,
}

impl Default for ErrorLook {
    fn default() -> Self {
        Self::Checkerboard(css::MAGENTA.into(), Color::BLACK)
    }
}

impl ErrorLook {
    /// WGSL with the entry points that a pipeline expects under one id. Only materials get one: a
    /// failed post-process effect should not paint over the whole game.
    pub(crate) fn wgsl(&self, pipeline: &Pipeline, slot: AssetId<Shader>) -> Option<String> {
        let (Self::Checkerboard(first, second), Some(kind)) = (self, pipeline.material) else {
            return None;
        };
        let name = |stage: Stage| {
            let asked =
                pipeline.stages.iter().find(|asked| asked.slot == slot && asked.stage == stage)?;
            Some(asked.entry_point.clone().unwrap_or(stage.to_string()))
        };
        let mut text = name(Stage::Vertex).map(|name| vertex(kind, &name)).unwrap_or_default();
        let [first, second] = [first, second].map(|colour| {
            let [red, green, blue] = colour.to_linear().to_f32_array_no_alpha();
            format!("vec4({red:?}, {green:?}, {blue:?}, 1.0)")
        });
        if let Some(name) = name(Stage::Fragment) {
            let _ = write!(
                text,
                "#ifdef PREPASS_PIPELINE
                @fragment fn {name}() {{}}
                #else
                @fragment fn {name}(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {{
                    let square = vec2<u32>(at.xy) / 8u;
                    return select({first}, {second}, (square.x + square.y) % 2u == 1u);
                }}
                #endif
                "
            );
        }
        Some(text)
    }
}

fn vertex(kind: MaterialKind, name: &str) -> String {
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
        @vertex fn {name}(@builtin(instance_index) instance: u32, @location(0) position: vec3<f32>)
            -> @builtin(position) vec4<f32> {{ return {clip_position}; }}
        "
    )
}
