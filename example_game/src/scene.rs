//! Four pieces of pottery in front of a kiln's firebox, and a burning jar and a fern on its wall.

use std::{
    f32::consts::{FRAC_PI_2, TAU},
    path::PathBuf,
};

use bevy::{
    asset::{RenderAssetUsages, io::embedded::EmbeddedAssetRegistry},
    core_pipeline::tonemapping::Tonemapping,
    light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap},
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_shader_kiln::{
    ShaderPacksPlugin,
    material::{ShaderMaterial, ShaderMaterialPlugin},
    shadertoy::{ShadertoyMaterial, ShadertoyPlugin},
};

use crate::{
    cracks::{self, Cracks},
    fern,
    materials::{self, Banner, Ember, Glaze, Glazed, Lustre, Plate},
};

/// Where each piece stands, and its caption.
const PLACES: [(f32, &str); 4] = [
    (
        -2.85,
        if cfg!(bevy_0_20) {
            "glaze.wesl\nWESL on Bevy's PBR"
        } else {
            "glaze.wgsl\nWGSL on Bevy's PBR"
        },
    ),
    (
        -0.95,
        if cracks::HAS_COMPUTE { "ember.frag\nGLSL, fed by compute" } else { "ember.frag\nGLSL" },
    ),
    (0.95, "lustre.hlsl\nHLSL, both stages"),
    (2.85, "plate.frag\nf64, with a fallback"),
];
const PLINTH_HEIGHT: f32 = 0.3;
/// The middle of the top of each shelf on the wall.
const JAR_SHELF: Vec3 = Vec3::new(-2.25, 1.8, -1.45);
const FERN_SHELF: Vec3 = Vec3::new(2.2, 1.8, -1.45);

#[derive(Component)]
struct Spinning;

/// The asset path of the jar's material file.
#[derive(Resource)]
struct JarMaterial(String);

pub fn plugin(app: &mut App) {
    let jar_material = find_jar_material(app);
    app.add_plugins((materials::plugin, cracks::plugin, ShadertoyPlugin::default()))
        .add_plugins(ShaderMaterialPlugin::default())
        .insert_resource(jar_material)
        .insert_resource(ClearColor(Color::BLACK))
        .insert_resource(GlobalAmbientLight {
            color: Color::srgb(0.6, 0.7, 1.0),
            brightness: 60.0,
            ..default()
        })
        .insert_resource(DirectionalLightShadowMap { size: 1024 })
        .add_systems(
            Startup,
            (spawn_room, spawn_firebox, spawn_pottery, spawn_shelves, spawn_captions),
        )
        .add_systems(Update, (spin, fern::sway));
}

/// A pack holds only shaders, and this game ships with no other file. So with a pack, the material
/// file is a copy that is built into the program.
fn find_jar_material(app: &App) -> JarMaterial {
    const PATH: &str = "materials/dissolve.material.ron";
    if !app.is_plugin_added::<ShaderPacksPlugin>() {
        return JarMaterial(PATH.to_owned());
    }
    let copy = include_bytes!("../../assets/materials/dissolve.material.ron");
    let registry = app.world().resource::<EmbeddedAssetRegistry>();
    registry.insert_asset(PathBuf::new(), PATH.as_ref(), copy);
    JarMaterial(format!("embedded://{PATH}"))
}

fn spawn_room(mut commands: Commands, server: Res<AssetServer>) {
    let eye = Transform::from_xyz(0.0, 2.3, 9.0).looking_at(Vec3::new(0.0, 0.9, 0.0), Vec3::Y);
    let lens = PerspectiveProjection { fov: 0.5, ..default() };
    commands.spawn((Camera3d::default(), Projection::from(lens), Tonemapping::AcesFitted, eye));
    commands.spawn((
        DirectionalLight {
            illuminance: 2600.0,
            color: Color::srgb(1.0, 0.95, 0.88),
            shadow_maps_enabled: true,
            ..default()
        },
        CascadeShadowConfigBuilder {
            num_cascades: 1,
            minimum_distance: 6.0,
            maximum_distance: 13.0,
            ..default()
        }
        .build(),
        Transform::from_xyz(-4.0, 6.0, 5.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    let glow = PointLight { color: Color::srgb(1.0, 0.4, 0.1), intensity: 160_000.0, ..default() };
    commands.spawn((glow, Transform::from_xyz(PLACES[1].0, 1.0, 0.0)));

    let matte = |base_color| {
        MeshMaterial3d(server.add(StandardMaterial {
            base_color,
            perceptual_roughness: 0.85,
            ..default()
        }))
    };
    let mesh = |mesh: Mesh| Mesh3d(server.add(mesh));
    let slate = matte(Color::srgb(0.27, 0.29, 0.35));
    commands.spawn((mesh(Plane3d::new(Vec3::Y, Vec2::splat(10.0)).into()), slate));
    commands.spawn((
        mesh(Rectangle::new(20.0, 12.0).into()),
        matte(Color::srgb(0.4, 0.42, 0.48)),
        Transform::from_xyz(0.0, 0.0, -2.0),
    ));
    let plinth = (
        mesh(Cylinder::new(0.72, PLINTH_HEIGHT).mesh().resolution(64).build()),
        matte(Color::srgb(0.55, 0.5, 0.46)),
    );
    for (x, _) in PLACES {
        commands.spawn((plinth.clone(), Transform::from_xyz(x, PLINTH_HEIGHT / 2.0, 0.0)));
    }
}

fn spawn_firebox(mut commands: Commands, server: Res<AssetServer>) {
    let size = Vec2::new(2.8, 0.9);
    let flames = ShadertoyMaterial::new(server.load("shaders/firebox.glsl"));
    commands.spawn((
        Mesh3d(server.add(Rectangle::from_size(size).into())),
        MeshMaterial3d(server.add(flames.with_resolution(size * 100.0))),
        Transform::from_xyz(0.0, 2.55, -1.99),
    ));
}

fn spawn_pottery(mut commands: Commands, server: Res<AssetServer>, cracks: Res<Cracks>) {
    let mesh = |mesh: Mesh| Mesh3d(server.add(mesh));
    let at = |place: usize, height: f32| {
        Transform::from_xyz(PLACES[place].0, PLINTH_HEIGHT + height, 0.0)
    };
    let upright = Quat::from_rotation_x(FRAC_PI_2);

    let clay = StandardMaterial {
        base_color: Color::srgb(0.62, 0.36, 0.24),
        perceptual_roughness: 0.9,
        cull_mode: None,
        double_sided: true,
        ..default()
    };
    let glazed =
        Glazed { base: clay, extension: Glaze { colour: Color::srgb(0.15, 0.62, 0.6).into() } };
    commands.spawn((mesh(turned(vase)), MeshMaterial3d(server.add(glazed)), at(0, 0.0)));

    let ember = Ember { cracks: cracks.0.clone() };
    let sphere = mesh(Sphere::new(0.7).mesh().uv(64, 32));
    commands.spawn((
        sphere,
        MeshMaterial3d(server.add(ember)),
        at(1, 0.7).with_rotation(upright),
        Spinning,
    ));

    let lustre = Lustre { metal: Color::srgb(0.9, 0.85, 0.8).into() };
    let ring =
        mesh(Torus::new(0.34, 0.76).mesh().major_resolution(96).minor_resolution(32).build());
    commands.spawn((
        ring,
        MeshMaterial3d(server.add(lustre)),
        at(2, 0.78).with_rotation(upright),
        Spinning,
    ));

    let plate = Plate { ink: Color::srgb(0.06, 0.16, 0.6).into() };
    let leaning = Quat::from_euler(EulerRot::YXZ, -0.25, -0.2, 0.0);
    let disc = mesh(Circle::new(0.82).mesh().resolution(96).build());
    commands.spawn((disc, MeshMaterial3d(server.add(plate)), at(3, 0.8).with_rotation(leaning)));
}

/// The two objects here have surface shaders, and no Rust struct.
fn spawn_shelves(mut commands: Commands, server: Res<AssetServer>, jar_material: Res<JarMaterial>) {
    let mesh = |mesh: Mesh| Mesh3d(server.add(mesh));
    let matte = |base_color| {
        let material = StandardMaterial { base_color, perceptual_roughness: 0.85, ..default() };
        MeshMaterial3d(server.add(material))
    };
    let board = (mesh(Cuboid::new(0.6, 0.06, 1.1).into()), matte(Color::srgb(0.5, 0.38, 0.28)));
    for top in [JAR_SHELF, FERN_SHELF] {
        commands.spawn((board.clone(), Transform::from_translation(top - 0.03 * Vec3::Y)));
    }

    let dissolve = server.load::<ShaderMaterial>(&jar_material.0);
    let place = Transform::from_translation(JAR_SHELF);
    commands.spawn((mesh(turned(jar)), MeshMaterial3d(dissolve), place));

    let pot = ConicalFrustum { radius_top: 0.22, radius_bottom: 0.15, height: 0.3 };
    let place = Transform::from_translation(FERN_SHELF + 0.15 * Vec3::Y);
    commands.spawn((mesh(pot.into()), matte(Color::srgb(0.75, 0.42, 0.28)), place));
    fern::spawn(&mut commands, &server, FERN_SHELF + 0.27 * Vec3::Y);
}

fn spawn_captions(mut commands: Commands, server: Res<AssetServer>) {
    let strip = Node {
        position_type: PositionType::Absolute,
        bottom: px(0),
        width: percent(100),
        padding: UiRect::axes(percent(3), px(16)),
        ..default()
    };
    let banner = MaterialNode(server.add(Banner { glow: Color::srgb(1.0, 0.45, 0.12).into() }));
    let mut strip = commands.spawn((strip, banner));
    for (_, caption) in PLACES {
        let centred = TextLayout { justify: Justify::Center, ..default() };
        strip.with_child((
            Text::new(caption),
            TextFont::from_font_size(15.0),
            centred,
            Node { width: percent(25), ..default() },
        ));
    }
    let corner = Node { position_type: PositionType::Absolute, top: px(24), ..default() };
    for (caption, justify, node) in [
        (
            "dissolve.frag\nLit GLSL, with a\nmaterial file",
            Justify::Left,
            Node { left: percent(3), ..corner.clone() },
        ),
        ("fern.hlsl\nLit HLSL,\nskinned", Justify::Right, Node { right: percent(3), ..corner }),
    ] {
        let layout = TextLayout { justify, ..default() };
        commands.spawn((Text::new(caption), TextFont::from_font_size(15.0), layout, node));
    }
}

fn spin(time: Res<Time>, mut pieces: Query<&mut Transform, With<Spinning>>) {
    for mut piece in &mut pieces {
        piece.rotation =
            Quat::from_rotation_y(time.elapsed_secs() * 0.3) * Quat::from_rotation_x(FRAC_PI_2);
    }
}

/// The vase's radius and height, from its foot at 0 to its lip at 1.
fn vase(v: f32) -> Vec2 {
    Vec2::new(0.15 + 0.47 * bump(v, 0.36, 0.3) + 0.17 * bump(v, 1.02, 0.12), 1.9 * v)
}

/// The jar's radius and height, from its foot at 0 to its lip at 1.
fn jar(v: f32) -> Vec2 {
    Vec2::new(0.16 + 0.32 * bump(v, 0.52, 0.32) + 0.08 * bump(v, 1.0, 0.08), 1.25 * v)
}

fn bump(v: f32, centre: f32, width: f32) -> f32 {
    (-((v - centre) / width).powi(2)).exp()
}

/// A profile turned on a wheel. U runs round it, and V from the foot to the lip.
fn turned(profile: fn(f32) -> Vec2) -> Mesh {
    const STEPS: u32 = 64;
    let grid = (0..=STEPS).flat_map(|row| (0..=STEPS).map(move |column| UVec2::new(column, row)));
    let uvs = Vec::from_iter(grid.clone().map(|point| point.as_vec2() / STEPS as f32));
    let turn =
        |uv: &Vec2, flat: Vec2| Quat::from_rotation_y(uv.x * TAU) * Vec3::new(0.0, flat.y, -flat.x);
    let outward = |v: f32| -(profile(v + 1e-3) - profile(v)).perp().normalize();
    let corners = grid
        .filter(|point| point.max_element() < STEPS)
        .map(|point| point.y * (STEPS + 1) + point.x);
    let indices = corners
        .flat_map(|corner| [0, 1, STEPS + 2, 0, STEPS + 2, STEPS + 1].map(|step| corner + step));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_POSITION,
            Vec::from_iter(uvs.iter().map(|uv| turn(uv, profile(uv.y)))),
        )
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_NORMAL,
            Vec::from_iter(uvs.iter().map(|uv| turn(uv, outward(uv.y)))),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U32(indices.collect()))
}
