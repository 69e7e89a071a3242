//! Reads the type of a texture from SPIR-V.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Dim, Op},
};
use wgpu_types::{BindingType, TextureSampleType};

use crate::{SampleType, Texture, TextureDimension, spirv::Index};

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
