//! A scene that uses many of the variants of Bevy's own PBR shaders.

use bevy::{
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass},
    light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap},
    material::OpaqueRendererMethod,
    mesh::{
        VertexAttributeValues,
        morph::{MeshMorphWeights, MorphAttributes},
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    pbr::ScreenSpaceTransmission,
    prelude::*,
};

use super::Game;

/// How the camera draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// With MSAA and fog.
    Forward,
    /// With depth, normal and motion prepasses, and some materials deferred.
    Deferred,
}

impl Game {
    /// Twelve lit objects that cast shadows on a wall, each with other features.
    pub fn show_pbr(&mut self, view: View) {
        let camera = self.camera_3d();
        let fog = DistanceFog {
            color: Color::srgb(0.2, 0.3, 0.5),
            falloff: FogFalloff::Exponential { density: 0.05 },
            ..default()
        };
        let mut camera = self.world().entity_mut(camera);
        camera.insert(ScreenSpaceTransmission::default());
        match view {
            View::Forward => camera.insert((Msaa::Sample4, fog)),
            View::Deferred => {
                camera.insert((DepthPrepass, NormalPrepass, MotionVectorPrepass, DeferredPrepass))
            }
        };
        self.world().insert_resource(DirectionalLightShadowMap { size: 128 });
        self.world().spawn((
            DirectionalLight { illuminance: 2500.0, shadow_maps_enabled: true, ..default() },
            CascadeShadowConfigBuilder {
                num_cascades: 1,
                minimum_distance: 4.0,
                maximum_distance: 6.0,
                ..default()
            }
            .build(),
            Transform::from_xyz(-1.0, 1.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y),
        ));

        let texture = Some(self.quadrants());
        let opaque_render_method = match view {
            View::Forward => OpaqueRendererMethod::Forward,
            View::Deferred => OpaqueRendererMethod::Deferred,
        };
        let base = StandardMaterial { base_color: Color::srgba(0.9, 0.6, 0.3, 0.7), ..default() };
        let plain = || StandardMaterial { opaque_render_method, ..base.clone() };
        let alpha = |alpha_mode| StandardMaterial { alpha_mode, ..base.clone() };
        let ball = || Sphere::new(0.2).mesh().uv(12, 8);
        let count = ball().count_vertices();
        let tangents = ball()
            .with_inserted_attribute(Mesh::ATTRIBUTE_TANGENT, vec![[1.0, 0.0, 0.0, 1.0]; count]);
        let colours = ball()
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![[0.2, 1.0, 1.0, 1.0]; count]);
        let skinned = ball()
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_JOINT_INDEX,
                VertexAttributeValues::Uint16x4(vec![[0; 4]; count]),
            )
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_JOINT_WEIGHT,
                vec![[1.0, 0.0, 0.0, 0.0]; count],
            );
        let morphed = ball().with_morph_targets(vec![
            MorphAttributes::new(
                Vec3::Y * 0.1,
                Vec3::ZERO,
                Vec3::ZERO
            );
            count
        ]);
        let objects = [
            (skinned, plain()),
            (morphed, plain()),
            (colours, plain()),
            (tangents, StandardMaterial { normal_map_texture: texture.clone(), ..plain() }),
            (
                ball(),
                StandardMaterial {
                    base_color_texture: texture,
                    alpha_mode: AlphaMode::Mask(0.5),
                    ..plain()
                },
            ),
            (ball(), alpha(AlphaMode::Blend)),
            (ball(), alpha(AlphaMode::Add)),
            (ball(), alpha(AlphaMode::Multiply)),
            (ball(), alpha(AlphaMode::AlphaToCoverage)),
            (ball(), StandardMaterial { clearcoat: 1.0, ..base.clone() }),
            (
                ball(),
                StandardMaterial { specular_transmission: 0.7, thickness: 0.2, ..base.clone() },
            ),
            (ball(), StandardMaterial { diffuse_transmission: 0.5, ..base.clone() }),
        ];
        for (place, (mesh, material)) in (0u8..).zip(objects) {
            let at = Transform::from_xyz(
                f32::from(place % 4) * 0.5 - 0.75,
                0.65 - f32::from(place / 4) * 0.6,
                0.0,
            );
            let parts = (
                Mesh3d(self.add(mesh)),
                MeshMaterial3d::<StandardMaterial>(self.add(material)),
                at,
            );
            let object = self.world().spawn(parts).id();
            if place == 0 {
                let inverse_bindposes =
                    self.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY]);
                let joints = vec![self.world().spawn(at.with_scale(Vec3::new(1.0, 0.6, 1.0))).id()];
                self.world().entity_mut(object).insert(SkinnedMesh { inverse_bindposes, joints });
            } else if place == 1 {
                self.world()
                    .entity_mut(object)
                    .insert(MeshMorphWeights::Value { weights: vec![1.0] });
            }
        }
        let wall = (
            Mesh3d(self.add(Rectangle::new(2.0, 2.0))),
            MeshMaterial3d::<StandardMaterial>(self.add(Color::srgb(0.6, 0.6, 0.6))),
        );
        self.world().spawn((wall, Transform::from_xyz(0.0, 0.0, -0.3)));
    }
}
