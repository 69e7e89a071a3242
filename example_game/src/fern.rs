//! A fern whose fronds are skinned meshes. Its shader has only `vertex` and `surface`.

use std::f32::consts::TAU;

use bevy::{
    asset::RenderAssetUsages,
    camera::visibility::NoFrustumCulling,
    mesh::{
        Indices, PrimitiveTopology, VertexAttributeValues,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};
use bevy_shader_kiln::material::ShaderMaterial;

const FRONDS: u16 = 18;
const JOINTS: u16 = 6;
const ROWS: u16 = 24;
const FROND_SIZE: Vec2 = Vec2::new(0.34, 1.1);
const BONE_LENGTH: f32 = FROND_SIZE.y / JOINTS as f32;

/// A joint of a frond. Its angles are in radians.
#[derive(Component)]
pub struct Joint {
    curl: f32,
    phase: f32,
}

/// Spawns the fronds round a point. The outer ones are shorter, and curl more.
pub fn spawn(commands: &mut Commands, server: &AssetServer, root: Vec3) {
    let material = ShaderMaterial::new(server.load("shaders/fern.hlsl")).with_double_sided(true);
    let look = (Mesh3d(server.add(strip())), MeshMaterial3d(server.add(material)));
    let to_joint = |joint| Mat4::from_translation(Vec3::NEG_Y * BONE_LENGTH * f32::from(joint));
    let bind_pose: Vec<_> = (0..JOINTS).map(to_joint).collect();
    let inverse_bindposes = server.add(SkinnedMeshInverseBindposes::from(bind_pose));

    for number in (0..FRONDS).map(f32::from) {
        let outwardness = number / f32::from(FRONDS - 1);
        // The golden angle keeps any two fronds apart.
        let place = Transform::from_translation(root)
            .with_rotation(Quat::from_rotation_y(number * 0.382 * TAU))
            .with_scale(Vec3::splat(1.0 - 0.15 * outwardness));
        // The mesh's own bounds are those of the straight strip.
        let frond = commands.spawn((look.clone(), place, NoFrustumCulling)).id();
        let mut joints = Vec::new();
        for depth in (0..JOINTS).map(f32::from) {
            let joint =
                Joint { curl: 0.07 + 0.35 * outwardness, phase: 0.7 * number - 0.5 * depth };
            let (parent, offset) = joints.last().map_or((frond, 0.0), |last| (*last, BONE_LENGTH));
            let place = Transform::from_xyz(0.0, offset, 0.0);
            joints.push(commands.spawn((joint, place, ChildOf(parent))).id());
        }
        let skin = SkinnedMesh { inverse_bindposes: inverse_bindposes.clone(), joints };
        commands.entity(frond).insert(skin);
    }
}

pub fn sway(time: Res<Time>, mut joints: Query<(&Joint, &mut Transform)>) {
    for (joint, mut transform) in &mut joints {
        let (nod, lean) = (time.elapsed_secs() * 1.3 + joint.phase).sin_cos();
        transform.rotation =
            Quat::from_rotation_x(-joint.curl + 0.04 * nod) * Quat::from_rotation_z(0.03 * lean);
    }
}

/// An upright strip, three vertices wide. U runs across it, and V from the root to the tip.
fn strip() -> Mesh {
    let row = |row| [0.0, 0.5, 1.0].map(|u| Vec2::new(u, f32::from(row) / f32::from(ROWS)));
    let uvs: Vec<_> = (0..=ROWS).flat_map(row).collect();
    let positions: Vec<_> =
        uvs.iter().map(|uv| ((*uv - Vec2::X / 2.0) * FROND_SIZE).extend(0.0)).collect();
    // A vertex follows the two bones whose middles it lies between.
    let influence = |uv: &Vec2| {
        let along = (uv.y * f32::from(JOINTS) - 0.5).max(0.0);
        let (lower, share) = (along as u16, along.fract());
        ([lower, (lower + 1).min(JOINTS - 1), 0, 0], [1.0 - share, share, 0.0, 0.0])
    };
    let (joints, weights): (Vec<_>, Vec<_>) = uvs.iter().map(influence).unzip();
    let corners = (0..ROWS).flat_map(|row| [3 * row, 3 * row + 1]);
    let indices = corners.flat_map(|corner| [0, 1, 4, 0, 4, 3].map(|step| corner + step));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Z; uvs.len()])
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_JOINT_INDEX,
            VertexAttributeValues::Uint16x4(joints),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights)
        .with_inserted_indices(Indices::U16(indices.collect()))
}
