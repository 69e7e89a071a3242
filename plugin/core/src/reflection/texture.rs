//! What reflection says about a texture.

use std::fmt;

use serde::{Deserialize, Serialize};
use wgpu_types::TextureViewDimension;

/// The type of a texture or a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Texture {
    /// What reading it gives.
    pub sample_type: SampleType,
    /// Its shape.
    pub dimension: TextureDimension,
    /// Whether it has several samples for each texel.
    pub multisampled: bool,
}

/// What reading a texture gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SampleType {
    /// Floats: a `vec4`.
    Float,
    /// Signed integers: an `ivec4`.
    Int,
    /// Unsigned integers: a `uvec4`.
    Uint,
    /// A depth, or the result of comparing with one.
    Depth,
}

/// The shape of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TextureDimension {
    /// One row.
    D1,
    /// One image.
    D2,
    /// Layers of images.
    D2Array,
    /// A volume.
    D3,
    /// Six faces.
    Cube,
    /// Layers of cubes.
    CubeArray,
    /// One that wgpu lacks, such as a texel buffer, a rectangle or a 1D array.
    Other,
}

impl TextureDimension {
    pub(crate) fn of_view(view: TextureViewDimension) -> Self {
        match view {
            TextureViewDimension::D1 => Self::D1,
            TextureViewDimension::D2 => Self::D2,
            TextureViewDimension::D2Array => Self::D2Array,
            TextureViewDimension::D3 => Self::D3,
            TextureViewDimension::Cube => Self::Cube,
            TextureViewDimension::CubeArray => Self::CubeArray,
        }
    }
}

impl fmt::Display for SampleType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Float => "float",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Depth => "depth",
        })
    }
}

impl fmt::Display for TextureDimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::D1 => "1d",
            Self::D2 => "2d",
            Self::D2Array => "2d_array",
            Self::D3 => "3d",
            Self::Cube => "cube",
            Self::CubeArray => "cube_array",
            Self::Other => "other",
        })
    }
}
