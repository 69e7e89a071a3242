//! What reflection says about a texture.

use std::fmt;

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Dim, Op},
};
use serde::{Deserialize, Serialize};
use wgpu_types::{BindingType, TextureSampleType, TextureViewDimension};

use crate::spirv::Index;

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

impl Texture {
    /// Describes an `OpTypeImage` or an `OpTypeSampledImage`.
    pub(super) fn of_type(index: &Index<'_>, ty: &Instruction) -> Option<Self> {
        let image =
            if ty.class.opcode == Op::TypeSampledImage { index.operand(ty, 0)? } else { ty };
        let [_, Operand::Dim(dim), depth, arrayed, multisampled, ..] = &image.operands[..] else {
            return None;
        };
        let is_set = |flag: &Operand| *flag == Operand::LiteralBit32(1);
        let texel = index.operand(image, 0)?;
        let sample_type = match texel.class.opcode {
            _ if is_set(depth) => SampleType::Depth,
            Op::TypeInt if texel.operands.get(1).is_some_and(is_set) => SampleType::Int,
            Op::TypeInt => SampleType::Uint,
            _ => SampleType::Float,
        };
        let dimension = match (dim, is_set(arrayed)) {
            (Dim::Dim1D, false) => TextureDimension::D1,
            (Dim::Dim2D, false) => TextureDimension::D2,
            (Dim::Dim2D, true) => TextureDimension::D2Array,
            (Dim::Dim3D, false) => TextureDimension::D3,
            (Dim::DimCube, false) => TextureDimension::Cube,
            (Dim::DimCube, true) => TextureDimension::CubeArray,
            _ => TextureDimension::Other,
        };
        Some(Self { sample_type, dimension, multisampled: is_set(multisampled) })
    }

    /// naga tells a depth texture by how it is sampled, whatever its type says.
    pub(super) fn agree_with(&mut self, bound: BindingType) {
        if let BindingType::Texture { sample_type, .. } = bound {
            self.sample_type = match sample_type {
                TextureSampleType::Float { .. } => SampleType::Float,
                TextureSampleType::Sint => SampleType::Int,
                TextureSampleType::Uint => SampleType::Uint,
                TextureSampleType::Depth => SampleType::Depth,
            };
        }
    }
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
