//! A material of each kind, each with a uniform at binding 0, a texture at 1 and its sampler at 2.

use bevy::{
    asset::RenderAssetUsages,
    core_pipeline::fullscreen_material::FullscreenMaterial,
    image::ImageSampler,
    mesh::MeshVertexBufferLayoutRef,
    pbr::{MaterialPipeline, MaterialPipelineKey},
    prelude::*,
    render::{
        extract_component::ExtractComponent,
        render_resource::{
            AsBindGroup, Extent3d, RenderPipelineDescriptor, ShaderType,
            SpecializedMeshPipelineError, TextureDimension, TextureFormat,
        },
    },
    shader::{ShaderDefVal, ShaderRef},
    sprite_render::{Material2d, Material2dKey, Material2dPlugin},
};

use super::{Game, Picture, SIZE};

/// The shaders of one material. `None` leaves Bevy's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shaders {
    pub vertex: Option<Handle<Shader>>,
    pub fragment: Option<Handle<Shader>>,
    pub defs: Vec<ShaderDefVal>,
    /// Whether `specialize` calls `use_variants`.
    pub use_variants: bool,
}

impl Shaders {
    fn apply(&self, descriptor: &mut RenderPipelineDescriptor) {
        let fragment = descriptor.fragment.as_mut().unwrap();
        for (own, shader, defs) in [
            (&self.vertex, &mut descriptor.vertex.shader, &mut descriptor.vertex.shader_defs),
            (&self.fragment, &mut fragment.shader, &mut fragment.shader_defs),
        ] {
            *shader = own.clone().unwrap_or(shader.clone());
            defs.extend_from_slice(&self.defs);
        }
        if self.use_variants {
            bevy_shader_kiln::use_variants(descriptor);
        }
    }
}

macro_rules! material {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Asset, TypePath, AsBindGroup, Clone)]
        #[bind_group_data(Shaders)]
        pub struct $name {
            #[uniform(0)]
            pub tint: Vec4,
            /// `None` is white.
            #[texture(1)]
            #[sampler(2)]
            pub texture: Option<Handle<Image>>,
            pub shaders: Shaders,
        }

        impl From<Shaders> for $name {
            fn from(shaders: Shaders) -> Self {
                Self { tint: Vec4::ONE, texture: None, shaders }
            }
        }

        impl From<&$name> for Shaders {
            fn from(material: &$name) -> Self {
                material.shaders.clone()
            }
        }
    };
}

material! {
    /// For 3D, where its bind group is 3.
    Paint
}
material! {
    /// For 2D, where its bind group is 2.
    Paint2d
}
material! {
    /// For UI, where its bind group is 1.
    PaintUi
}

impl Material for Paint {
    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        descriptor.primitive.cull_mode = None;
        key.bind_group_data.apply(descriptor);
        Ok(())
    }
}

impl Material2d for Paint2d {
    fn specialize(
        #[cfg(bevy_0_20)] _: &bevy::sprite_render::Material2dPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        key.bind_group_data.apply(descriptor);
        Ok(())
    }
}

impl UiMaterial for PaintUi {
    fn specialize(descriptor: &mut RenderPipelineDescriptor, key: UiMaterialKey<Self>) {
        key.bind_group_data.apply(descriptor);
    }
}

/// A fullscreen effect for a 3D camera, from `effect.frag`. The screen is at binding 0 of group 0,
/// its sampler at 1, and this at 2. A test that uses it adds its plugin.
#[derive(Component, ExtractComponent, Clone, Copy, Default, ShaderType)]
#[cfg_attr(bevy_0_20, extract_app(bevy::render::RenderApp))]
pub struct Effect {
    pub tint: Vec4,
}

impl FullscreenMaterial for Effect {
    fn fragment_shader() -> ShaderRef {
        "effect.frag".into()
    }
}

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        MaterialPlugin::<Paint>::default(),
        Material2dPlugin::<Paint2d>::default(),
        UiMaterialPlugin::<PaintUi>::default(),
    ));
}

impl Game {
    pub fn fragment(&self, path: &str) -> Shaders {
        Shaders { fragment: Some(self.load(path)), ..default() }
    }

    pub fn stages(&self, vertex: &str, fragment: &str) -> Shaders {
        Shaders { vertex: Some(self.load(vertex)), ..self.fragment(fragment) }
    }

    /// Two by two texels, unfiltered: red and green on top, blue and white below.
    pub fn quadrants(&mut self) -> Handle<Image> {
        let texels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];
        let size = Extent3d { width: 2, height: 2, ..default() };
        let format = TextureFormat::Rgba8Unorm;
        let image = Image::new(
            size,
            TextureDimension::D2,
            texels.concat(),
            format,
            RenderAssetUsages::all(),
        );
        self.add(Image { sampler: ImageSampler::nearest(), ..image })
    }

    /// Spawns a square that fills the frame. It has positions, normals and UVs from the top left.
    pub fn show(&mut self, paint: impl Into<Paint>) -> Entity {
        self.camera_3d();
        let parts =
            (Mesh3d(self.add(Rectangle::new(2.0, 2.0))), MeshMaterial3d::<Paint>(self.add(paint)));
        self.world().spawn(parts).id()
    }

    pub fn show_2d(&mut self, paint: impl Into<Paint2d>) -> Entity {
        self.camera_2d();
        let parts = (
            Mesh2d(self.add(Rectangle::from_length(SIZE as f32))),
            MeshMaterial2d::<Paint2d>(self.add(paint)),
        );
        self.world().spawn(parts).id()
    }

    pub fn show_ui(&mut self, paint: impl Into<PaintUi>) -> Entity {
        self.camera_2d();
        let node = Node { width: percent(100), height: percent(100), ..default() };
        let material = MaterialNode::<PaintUi>(self.add(paint));
        self.world().spawn((node, material)).id()
    }

    /// Shows a material for one picture.
    #[track_caller]
    pub fn paint(&mut self, paint: impl Into<Paint>) -> Picture {
        let square = self.show(paint);
        self.snap(square)
    }

    /// The picture of a fragment shader on a white [`Paint`]. It fails the test if the shader has errors.
    #[track_caller]
    pub fn draw(&mut self, fragment: &str) -> Picture {
        let picture = self.paint(self.fragment(fragment));
        assert!(self.status(fragment).in_use, "{}", self.diagnostics(fragment));
        picture
    }

    /// Takes a picture, and then removes what was shown.
    #[track_caller]
    pub fn snap(&mut self, shown: Entity) -> Picture {
        let picture = self.picture();
        self.world().despawn(shown);
        picture
    }
}
