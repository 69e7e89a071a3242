//! Shows a material on a sphere, under a white sun, above a floor that takes its shadow.

use std::f32::consts::FRAC_PI_2;

use bevy::{
    core_pipeline::{
        prepass::DepthPrepass,
        tonemapping::{DebandDither, Tonemapping},
    },
    light::CascadeShadowConfigBuilder,
    prelude::*,
};
use bevy_shader_kiln::material::ShaderMaterial;

pub fn spawn(commands: &mut Commands, server: &AssetServer, material: Handle<ShaderMaterial>) {
    commands.insert_resource(ClearColor(Color::srgb(0.12, 0.12, 0.12)));
    commands.insert_resource(GlobalAmbientLight { brightness: 100.0, ..default() });
    commands.spawn((
        Camera3d::default(),
        Transform::from_xyz(0.0, 1.6, 5.2).looking_at(Vec3::ZERO, Vec3::Y),
        (Tonemapping::None, DebandDither::Disabled),
        // `scene_depth` reads the prepass, which WebGL 2 can bind only if it is not multisampled.
        DepthPrepass,
        if crate::IS_WEB { Msaa::Off } else { Msaa::Sample4 },
    ));
    commands.spawn((
        // A white surface that faces this sun is just short of clipping.
        DirectionalLight { illuminance: 2700.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 12.0, ..default() }.build(),
        Transform::from_xyz(-4.0, 5.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));

    let mut sphere =
        Sphere::new(1.0).mesh().uv(96, 48).rotated_by(Quat::from_rotation_x(-FRAC_PI_2));
    if let Err(error) = sphere.generate_tangents() {
        warn!("Normal maps will have no effect: {error}");
    }
    commands.spawn((Mesh3d(server.add(sphere)), MeshMaterial3d(material)));

    let grey = StandardMaterial {
        base_color: Color::srgb(0.6, 0.6, 0.6),
        perceptual_roughness: 1.0,
        ..default()
    };
    commands.spawn((
        Mesh3d(server.add(Plane3d::new(Vec3::Y, Vec2::splat(50.0)).into())),
        MeshMaterial3d(server.add(grey)),
        Transform::from_xyz(0.0, -1.25, 0.0),
    ));
}
