//! Pixels read back from the GPU.

use std::fmt;

use bevy::{
    prelude::*,
    render::{
        render_asset::RenderAssets,
        renderer::{RenderDevice, RenderQueue},
        texture::GpuImage,
    },
};

use super::{SIZE, compute::read_back};

/// Linear RGBA, in rows from the top.
#[derive(Clone, PartialEq)]
pub struct Picture(pub Vec<[u8; 4]>);

impl Picture {
    pub(super) fn read(world: &World, image: &Handle<Image>) -> Self {
        let image = world.resource::<RenderAssets<GpuImage>>().get(image).unwrap();
        let (device, queue) = (world.resource::<RenderDevice>(), world.resource::<RenderQueue>());
        let bytes = read_back(device, queue, (SIZE * SIZE * 4).into(), |encoder, buffer| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIZE * 4), ..default() };
            let to = wgpu::TexelCopyBufferInfo { buffer, layout };
            encoder.copy_texture_to_buffer(image.texture.as_image_copy(), to, image.texture.size());
        });
        Self(bytemuck::cast_slice(&bytes).to_vec())
    }

    /// The pixel's colour, with (0, 0) at the top left.
    pub fn at(&self, x: u32, y: u32) -> [u8; 3] {
        let [red, green, blue, _] = self.0[(y * SIZE + x) as usize];
        [red, green, blue]
    }

    /// Whether a pixel is a colour, but for rounding.
    pub fn is(&self, x: u32, y: u32, colour: [f32; 3]) -> bool {
        let mut channels = self.at(x, y).into_iter().zip(colour);
        channels
            .all(|(found, wanted)| (f32::from(found) - wanted.clamp(0.0, 1.0) * 255.0).abs() <= 2.0)
    }

    #[track_caller]
    pub fn assert_at(&self, x: u32, y: u32, colour: [f32; 3]) {
        let wanted = colour.map(|channel| (channel * 255.0).round());
        assert!(self.is(x, y, colour), "({x}, {y}) is {:?}, not {wanted:?}", self.at(x, y));
    }

    #[track_caller]
    pub fn assert_centre(&self, colour: [f32; 3]) {
        self.assert_at(SIZE / 2, SIZE / 2, colour);
    }

    /// Fails unless every pixel is the same, and then leaves both pictures as files to look at.
    #[track_caller]
    pub fn assert_same(&self, expected: &Self, what: &str) {
        let different =
            self.0.iter().zip(&expected.0).filter(|(found, wanted)| found != wanted).count();
        if different > 0 {
            let files =
                [self.save(&format!("{what}, found")), expected.save(&format!("{what}, expected"))];
            panic!("{what}: {different} pixels differ. See {files:?}");
        }
    }

    /// Writes it to the temporary folder.
    pub fn save(&self, name: &str) -> std::path::PathBuf {
        let file = std::env::temp_dir().join(format!("kiln {name}.png"));
        let rgb = Vec::from_iter(self.0.iter().flat_map(|pixel| &pixel[..3]).copied());
        image::save_buffer(&file, &rgb, SIZE, SIZE, image::ColorType::Rgb8).unwrap();
        file
    }

    /// How many different pixels it has.
    pub fn variety(&self) -> usize {
        std::collections::HashSet::<_>::from_iter(&self.0).len()
    }

    /// Whether the middle shows the default error look.
    pub fn is_error_look(&self) -> bool {
        self.is(36, 36, [1.0, 0.0, 1.0]) && self.is(28, 36, [0.0; 3])
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = || (SIZE / 8..SIZE).step_by(SIZE as usize / 4);
        let rows = steps().map(|y| Vec::from_iter(steps().map(|x| self.at(x, y))));
        write!(f, "Picture {:?}", Vec::from_iter(rows))
    }
}
