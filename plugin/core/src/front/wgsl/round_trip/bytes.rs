//! Where each scalar of a buffer lies, whatever structs and padding stand around it.

use naga::{ArraySize, Handle, Module, Scalar, Type, TypeInner, proc::Alignment};

use crate::spirv::PADDING;

/// Some of the bytes of a value. Offsets count from the start of the buffer or of an element.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Bytes {
    Scalar {
        offset: u32,
        scalar: Scalar,
    },
    /// The count is `None` for an open-ended array.
    Array {
        offset: u32,
        count: Option<u32>,
        stride: u32,
        element: Vec<Bytes>,
    },
}

/// An array of up to this many scalars is listed scalar by scalar, so that it equals the members
/// that the legalizer or naga's SPIR-V writer may have split it into.
const LISTED: usize = 1024;

impl Bytes {
    /// The layout of a type as its offsets and strides state it, without the legalizer's padding.
    pub fn of(module: &Module, ty: Handle<Type>) -> Vec<Self> {
        let mut all = Vec::new();
        Self::collect(module, ty, 0, &mut all);
        all
    }

    fn collect(module: &Module, ty: Handle<Type>, offset: u32, all: &mut Vec<Self>) {
        let mut vector = |offset: u32, lanes: u32, scalar: Scalar| {
            let offsets = (0..lanes).map(|lane| offset + lane * u32::from(scalar.width));
            all.extend(offsets.map(|offset| Self::Scalar { offset, scalar }));
        };
        match module.types[ty].inner {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => vector(offset, 1, scalar),
            TypeInner::Vector { size, scalar } => vector(offset, size as u32, scalar),
            TypeInner::Matrix { columns, rows, scalar } => {
                let stride = Alignment::from(rows) * u32::from(scalar.width);
                for column in 0..columns as u32 {
                    vector(offset + column * stride, rows as u32, scalar);
                }
            }
            TypeInner::Array { base, size, stride } => {
                let element = Self::of(module, base);
                match size {
                    ArraySize::Constant(count) => {
                        let count = count.get();
                        if element.len().saturating_mul(count as usize) > LISTED {
                            return all.push(Self::Array {
                                offset,
                                count: Some(count),
                                stride,
                                element,
                            });
                        }
                        for index in 0..count {
                            all.extend(
                                element.iter().map(|part| part.moved_by(offset + index * stride)),
                            );
                        }
                    }
                    _ => all.push(Self::Array { offset, count: None, stride, element }),
                }
            }
            TypeInner::Struct { ref members, .. } => {
                for member in
                    members.iter().filter(|member| member.name.as_deref() != Some(PADDING))
                {
                    Self::collect(module, member.ty, offset + member.offset, all);
                }
            }
            _ => {}
        }
    }

    fn moved_by(&self, bytes: u32) -> Self {
        let mut moved = self.clone();
        let (Self::Scalar { offset, .. } | Self::Array { offset, .. }) = &mut moved;
        *offset += bytes;
        moved
    }
}
