//! A still scene of PBR materials and WGSL shaders, which hands each frame's pixels to its page.

use bevy::{
    asset::AssetMetaCheck,
    camera::RenderTarget,
    core_pipeline::tonemapping::Tonemapping,
    light::DirectionalLightShadowMap,
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::{
        gpu_readback::{Readback, ReadbackComplete},
        render_resource::{AsBindGroup, TextureFormat, TextureUsages},
    },
    shader::ShaderRef,
};
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// `stock`, `record` or `pack`.
    #[wasm_bindgen(js_namespace = host)]
    fn mode() -> String;

    #[wasm_bindgen(js_namespace = host)]
    fn frame(pixels: &[u8]);
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct Glaze {
    #[uniform(100)]
    colour: LinearRgba,
}

impl MaterialExtension for Glaze {
    fn fragment_shader() -> ShaderRef {
        "shaders/glaze.wgsl".into()
    }
}

fn main() {
    let mut app = App::new();
    let plugins =
        DefaultPlugins.set(AssetPlugin { meta_check: AssetMetaCheck::Never, ..default() });
    match mode().as_str() {
        #[cfg(feature = "kiln")]
        "record" => {
            let kiln = bevy_shader_kiln::ShaderKilnPlugin::default().with_recording("variants.ron");
            app.add_plugins((plugins, kiln))
        }
        #[cfg(feature = "kiln")]
        "pack" => {
            let packs = bevy_shader_kiln::ShaderPacksPlugin::default().with_asset("shaders.pack");
            app.add_plugins((packs, plugins, bevy_shader_kiln::ShaderKilnPlugin::default()))
        }
        _ => app.add_plugins(plugins),
    };
    app.add_plugins(MaterialPlugin::<ExtendedMaterial<StandardMaterial, Glaze>>::default())
        .insert_resource(DirectionalLightShadowMap { size: 128 })
        .add_systems(Startup, (spawn_camera, spawn_objects))
        .run();
}

fn spawn_camera(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    let mut image = Image::new_target_texture(64, 64, TextureFormat::Rgba8UnormSrgb, None);
    image.texture_descriptor.usage |= TextureUsages::COPY_SRC;
    let image = images.add(image);
    commands.spawn((
        Camera3d::default(),
        Tonemapping::AcesFitted,
        RenderTarget::Image(image.clone().into()),
        Transform::from_xyz(0.0, 0.0, 5.5),
    ));
    commands
        .spawn(Readback::texture(image))
        .observe(|read: On<ReadbackComplete>| frame(&read.data));
}

/// Twelve spheres, each of which needs a pipeline of its own, in front of a wall.
fn spawn_objects(mut commands: Commands, server: Res<AssetServer>) {
    let light = DirectionalLight { shadow_maps_enabled: true, ..default() };
    commands.spawn((light, Transform::from_xyz(1.0, 1.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.spawn((
        Mesh3d(server.add(Rectangle::new(9.0, 9.0).into())),
        MeshMaterial3d(server.add(StandardMaterial::from(Color::srgb(0.2, 0.2, 0.3)))),
        Transform::from_xyz(0.0, 0.0, -1.0),
    ));

    let sphere = Sphere::new(0.4).mesh().uv(16, 8);
    let colours = vec![[0.5, 1.0, 0.5, 1.0]; sphere.count_vertices()];
    let painted =
        server.add(sphere.clone().with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours));
    let plain = server.add(sphere);
    let modes = [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend, AlphaMode::Multiply];
    for (column, alpha_mode) in modes.into_iter().enumerate() {
        let at = |row: f32| Transform::from_xyz(column as f32 - 1.5, row, 0.0);
        let base_color = Color::srgba(0.9, 0.5, 0.3, 0.8);
        let base = StandardMaterial { base_color, alpha_mode, ..default() };
        let standard = MeshMaterial3d(server.add(base.clone()));
        let glazed = ExtendedMaterial { base, extension: Glaze { colour: LinearRgba::BLUE } };
        commands.spawn((Mesh3d(plain.clone()), standard.clone(), at(1.0)));
        commands.spawn((Mesh3d(painted.clone()), standard, at(0.0)));
        commands.spawn((Mesh3d(plain.clone()), MeshMaterial3d(server.add(glazed)), at(-1.0)));
    }
}
