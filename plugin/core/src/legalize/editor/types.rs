//! Types and constants.

use rspirv::{
    dr::Operand,
    spirv::{Dim, ImageFormat, Op, StorageClass, Word},
};

use super::Editor;
use crate::spirv::Operands;

/// What a type id stands for. The ids inside are types too.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::legalize) enum Type {
    Bool,
    Int {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
    },
    Vector(Word, u32),
    Matrix(Word, u32),
    /// The length is `None` if it is known only at run time.
    Array(Word, Option<u32>),
    Struct(Vec<Word>),
    Image(Image),
    Sampler,
    SampledImage(Word),
    Pointer(StorageClass, Word),
    Other,
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::legalize) struct Image {
    pub texel: Word,
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    pub format: ImageFormat,
}

impl Image {
    /// The number of coordinates, not counting the layer.
    pub fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }
}

impl Editor<'_> {
    pub fn ty(&self, id: Word) -> Type {
        let Some(inst) = self.global(id) else { return Type::Other };
        match (inst.op(), &inst.operands[..]) {
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, _) => Type::Int { bits: inst.literal(0), signed: inst.literal(1) != 0 },
            (Op::TypeFloat, _) => Type::Float { bits: inst.literal(0) },
            (Op::TypeVector, _) => Type::Vector(inst.id(0), inst.literal(1)),
            (Op::TypeMatrix, _) => Type::Matrix(inst.id(0), inst.literal(1)),
            (Op::TypeArray, _) => {
                Type::Array(inst.id(0), Some(self.bits(inst.id(1)).unwrap_or(1) as u32))
            }
            (Op::TypeRuntimeArray, _) => Type::Array(inst.id(0), None),
            (Op::TypeStruct, _) => Type::Struct(inst.ids(0)),
            (
                Op::TypeImage,
                &[_, Operand::Dim(dim), _, _, _, _, Operand::ImageFormat(format), ..],
            ) => Type::Image(Image {
                texel: inst.id(0),
                dim,
                depth: inst.literal(2) == 1,
                arrayed: inst.literal(3) != 0,
                multisampled: inst.literal(4) != 0,
                storage: inst.literal(5) == 2,
                format,
            }),
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeSampledImage, _) => Type::SampledImage(inst.id(0)),
            (Op::TypePointer, &[Operand::StorageClass(class), _]) => {
                Type::Pointer(class, inst.id(1))
            }
            _ => Type::Other,
        }
    }

    /// The id of a type. Arrays and structs are always new, since they carry their own layouts.
    pub fn declare(&mut self, ty: Type) -> Word {
        let (id, number) = (Operand::IdRef, Operand::LiteralBit32);
        let (op, operands) = match ty {
            Type::Bool => (Op::TypeBool, vec![]),
            Type::Int { bits, signed } => (Op::TypeInt, vec![number(bits), number(signed.into())]),
            Type::Float { bits } => (Op::TypeFloat, vec![number(bits)]),
            Type::Vector(of, count) => (Op::TypeVector, vec![id(of), number(count)]),
            Type::Matrix(of, count) => (Op::TypeMatrix, vec![id(of), number(count)]),
            Type::Array(of, Some(count)) => (Op::TypeArray, vec![id(of), id(self.uint(count))]),
            Type::Array(of, None) => (Op::TypeRuntimeArray, vec![id(of)]),
            Type::Struct(members) => (Op::TypeStruct, members.into_iter().map(id).collect()),
            Type::Image(image) => {
                let mut operands = vec![id(image.texel), image.dim.into()];
                let flags = [image.depth, image.arrayed, image.multisampled];
                operands.extend(flags.map(|flag| number(flag.into())));
                operands.extend([number(1 + u32::from(image.storage)), image.format.into()]);
                (Op::TypeImage, operands)
            }
            Type::Sampler => (Op::TypeSampler, vec![]),
            Type::SampledImage(image) => (Op::TypeSampledImage, vec![id(image)]),
            Type::Pointer(class, to) => (Op::TypePointer, vec![class.into(), id(to)]),
            Type::Other => return 0,
        };
        match op {
            Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct => {
                self.add_global(op, None, operands)
            }
            _ => self.intern(op, None, operands),
        }
    }

    /// What a pointer type points to.
    pub fn pointee(&self, pointer: Word) -> Word {
        if let Type::Pointer(_, to) = self.ty(pointer) { to } else { 0 }
    }

    /// The type of one component, column, element or member.
    pub fn part(&self, ty: Word, index: u32) -> Word {
        let Some(inst) = self.global(ty) else { return 0 };
        match inst.op() {
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => inst.id(0),
            Op::TypeStruct => inst.id(index as usize),
            _ => 0,
        }
    }

    /// The type that the indices of an access chain lead to.
    pub fn part_at(&self, ty: Word, indices: &[Word]) -> Word {
        indices.iter().fold(ty, |ty, &index| self.part(ty, self.bits(index).unwrap_or(0) as u32))
    }

    /// How many parts a composite type has.
    pub fn part_count(&self, ty: Word) -> Option<u32> {
        match self.ty(ty) {
            Type::Vector(_, count) | Type::Matrix(_, count) => Some(count),
            Type::Array(_, count) => count,
            Type::Struct(members) => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type inside any number of arrays.
    pub fn element(&self, mut ty: Word) -> Word {
        while let Type::Array(of, _) = self.ty(ty) {
            ty = of;
        }
        ty
    }

    /// Declares a type with the array lengths of `ty` and another element type.
    pub fn with_element(&mut self, ty: Word, element: Word) -> Word {
        let Type::Array(of, count) = self.ty(ty) else { return element };
        let of = self.with_element(of, element);
        self.declare(Type::Array(of, count))
    }

    /// The image type in an image or a sampled image, or in an array of them.
    pub fn image(&self, ty: Word) -> Option<Image> {
        let ty = match self.ty(self.element(ty)) {
            Type::SampledImage(image) => self.ty(image),
            other => other,
        };
        if let Type::Image(image) = ty { Some(image) } else { None }
    }

    /// Whether this is a texture or a sampler, or an array of them.
    pub fn is_opaque(&self, ty: Word) -> bool {
        matches!(self.ty(self.element(ty)), Type::Image(_) | Type::Sampler | Type::SampledImage(_))
    }

    /// The component type of a vector; any other type itself.
    pub fn scalar(&self, ty: Word) -> Word {
        if let Type::Vector(of, _) = self.ty(ty) { of } else { ty }
    }

    /// The number of components; 1 for a scalar.
    pub fn lanes(&self, ty: Word) -> u32 {
        if let Type::Vector(_, count) = self.ty(ty) { count } else { 1 }
    }

    /// The bits in each component of a numeric scalar or vector.
    pub fn width(&self, ty: Word) -> u32 {
        match self.ty(self.scalar(ty)) {
            Type::Int { bits, .. } | Type::Float { bits } => bits,
            _ => 0,
        }
    }

    /// WGSL's alignment for a scalar or a vector, which is also a vector's stride in a matrix.
    pub fn vector_alignment(&self, ty: Word) -> u32 {
        let lanes = self.lanes(ty).checked_next_power_of_two().unwrap_or(u32::MAX);
        lanes.saturating_mul(self.width(ty) / 8)
    }

    /// A vector type, or the scalar itself for one lane.
    pub fn vector(&mut self, scalar: Word, lanes: u32) -> Word {
        if lanes == 1 { scalar } else { self.declare(Type::Vector(scalar, lanes)) }
    }

    /// A scalar or vector type with as many lanes as `shape`.
    pub fn shaped(&mut self, shape: Word, scalar: Type) -> Word {
        let scalar = self.declare(scalar);
        self.vector(scalar, self.lanes(shape))
    }

    /// The bits of a scalar constant.
    pub fn bits(&self, constant: Word) -> Option<u64> {
        let inst = self.global(constant)?;
        match (inst.op(), &inst.operands[..]) {
            (Op::Constant, &[Operand::LiteralBit32(bits)]) => Some(bits.into()),
            (Op::Constant, &[Operand::LiteralBit64(bits)]) => Some(bits),
            (Op::ConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::ConstantNull, _) => Some(0),
            _ => None,
        }
    }

    /// A scalar constant, or a vector with the same bits in every lane.
    pub fn constant(&mut self, ty: Word, bits: u64) -> Word {
        let (op, operands) = match self.ty(ty) {
            Type::Vector(of, count) => {
                let lane = Operand::IdRef(self.constant(of, bits));
                (Op::ConstantComposite, vec![lane; count as usize])
            }
            Type::Bool if bits == 0 => (Op::ConstantFalse, vec![]),
            Type::Bool => (Op::ConstantTrue, vec![]),
            _ if self.width(ty) == 64 => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
            _ => (Op::Constant, vec![Operand::LiteralBit32(bits as u32)]),
        };
        self.intern(op, Some(ty), operands)
    }

    /// The number 1 in any numeric type.
    pub fn one(&mut self, ty: Word) -> Word {
        let bits = match self.ty(self.scalar(ty)) {
            Type::Float { bits: 16 } => 0x3c00,
            Type::Float { bits: 32 } => 1f32.to_bits().into(),
            Type::Float { .. } => 1f64.to_bits(),
            _ => 1,
        };
        self.constant(ty, bits)
    }

    pub fn uint(&mut self, value: u32) -> Word {
        let ty = self.declare(Type::UINT);
        self.constant(ty, value.into())
    }
}

impl Type {
    pub const UINT: Self = Self::Int { bits: 32, signed: false };
    pub const INT: Self = Self::Int { bits: 32, signed: true };
    pub const FLOAT: Self = Self::Float { bits: 32 };
}
