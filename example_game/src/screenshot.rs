//! Draws to a PNG in place of a window.

use std::{
    io::{self, Cursor},
    path::PathBuf,
    time::Duration,
};

use bevy::{
    camera::{RenderTarget, Viewport},
    diagnostic::{FrameCount, update_frame_count},
    prelude::*,
    render::{
        gpu_readback::{Readback, ReadbackComplete},
        render_resource::{TextureFormat, TextureUsages},
    },
    time::TimeUpdateStrategy,
};
use bevy_shader_kiln::{
    ShaderChanged, ShaderKiln, material::ShaderMaterial, shadertoy::ShadertoyProject,
};
use image::{ExtendedColorType, ImageFormat, ImageResult};

use crate::host;

/// A row is a multiple of 256 bytes, so the GPU's copy has no padding.
const SIZE: UVec2 = UVec2::new(960, 540);
/// While shaders compile, the camera draws the same view at this size.
const DRAFT_SIZE: UVec2 = UVec2::new(64, 36);
const TIME: Duration = Duration::from_secs(2);
/// A camera asks for its pipelines within this many frames of being switched on.
const CALM_FRAMES: u32 = 5;

#[derive(Resource, Clone)]
pub struct ScreenshotPlugin {
    pub path: PathBuf,
    pub follow: bool,
}

#[derive(Resource)]
struct Canvas {
    image: Handle<Image>,
    step: Step,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// All has been settled for this many frames.
    Settling(u32),
    Reading(Entity),
    Saved,
}

impl Plugin for ScreenshotPlugin {
    fn build(&self, app: &mut App) {
        let mut image =
            Image::new_target_texture(SIZE.x, SIZE.y, TextureFormat::Rgba8UnormSrgb, None);
        image.texture_descriptor.usage |= TextureUsages::COPY_SRC;
        let image = app.world_mut().resource_mut::<Assets<Image>>().add(image);
        app.world_mut().resource_mut::<Time<Virtual>>().advance_to(TIME);
        app.insert_resource(self.clone())
            .insert_resource(Canvas { image, step: Step::Settling(0) })
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
            .add_systems(PostStartup, aim_cameras)
            .add_systems(Update, advance)
            .add_systems(
                Last,
                (|mut frames: ResMut<FrameCount>| frames.0 = 120).after(update_frame_count),
            );
    }
}

fn aim_cameras(mut commands: Commands, canvas: Res<Canvas>, cameras: Query<Entity, With<Camera>>) {
    for camera in cameras {
        commands
            .entity(camera)
            .insert((RenderTarget::Image(canvas.image.clone().into()), IsDefaultUiCamera));
    }
}

fn advance(
    mut commands: Commands,
    mut canvas: ResMut<Canvas>,
    kiln: Res<ShaderKiln>,
    mut changes: MessageReader<ShaderChanged>,
    mut materials: MessageReader<AssetEvent<ShaderMaterial>>,
    mut projects: MessageReader<AssetEvent<ShadertoyProject>>,
    mut cameras: Query<&mut Camera>,
) {
    let has_changed =
        changes.read().count() + materials.read().count() + projects.read().count() > 0;
    canvas.step = match canvas.step {
        Step::Reading(reader) if has_changed => {
            commands.entity(reader).despawn();
            Step::Settling(0)
        }
        _ if has_changed => Step::Settling(0),
        Step::Settling(_) if !kiln.is_settled() => Step::Settling(0),
        Step::Settling(CALM_FRAMES) => Step::Reading(
            commands.spawn(Readback::texture(canvas.image.clone())).observe(save).id(),
        ),
        Step::Settling(frames) => Step::Settling(frames + 1),
        Step::Reading(reader) => {
            // One copy is enough, and the entity still gets it.
            commands.entity(reader).remove::<Readback>();
            Step::Reading(reader)
        }
        Step::Saved => Step::Saved,
    };
    // Nothing holds a page back to the pace of a software GPU, so no frame draws more than it must.
    let draft = Viewport { physical_size: DRAFT_SIZE, ..default() };
    let is_draft = matches!(canvas.step, Step::Settling(0)) && !kiln.is_settled();
    for mut camera in &mut cameras {
        camera.is_active = matches!(canvas.step, Step::Settling(_));
        camera.viewport = is_draft.then(|| draft.clone());
    }
}

fn save(
    read: On<ReadbackComplete>,
    mut commands: Commands,
    mut canvas: ResMut<Canvas>,
    settings: Res<ScreenshotPlugin>,
    kiln: Res<ShaderKiln>,
) {
    if canvas.step != Step::Reading(read.entity) {
        return;
    }
    canvas.step = Step::Saved;
    commands.entity(read.entity).despawn();
    let counts = kiln.counters();
    let counters = serde_json::json!({
        "compiled": counts.compiled,
        "cache_hits": counts.cache_hits,
        "pack_hits": counts.pack_hits,
        "pack_misses": counts.pack_misses,
        "engine_compiled": counts.engine_compiled,
        "engine_cache_hits": counts.engine_cache_hits,
        "engine_pack_hits": counts.engine_pack_hits,
        "left_to_bevy": counts.left_to_bevy,
        "rejected": counts.rejected,
        "failed": counts.failed,
        "pack_errors": kiln.pack_errors().len(),
    });
    let saved = encode_png(&read.data)
        .map_err(io::Error::other)
        .and_then(|png| host::save_screenshot(&settings.path, &png, &counters.to_string()));
    if let Err(error) = saved {
        host::print_error(&format!("error: cannot write {}: {error}", settings.path.display()));
        commands.write_message(AppExit::from_code(2));
    } else if !settings.follow {
        commands.write_message(AppExit::Success);
    }
}

fn encode_png(rgba: &[u8]) -> ImageResult<Vec<u8>> {
    // A window ignores alpha too.
    let rgb = Vec::from_iter(rgba.chunks(4).flat_map(|pixel| &pixel[..3]).copied());
    let mut png = Cursor::new(Vec::new());
    image::write_buffer_with_format(
        &mut png,
        &rgb,
        SIZE.x,
        SIZE.y,
        ExtendedColorType::Rgb8,
        ImageFormat::Png,
    )?;
    Ok(png.into_inner())
}
