//! Finds the buffers that a back end would lay out by its own rules, and so misread.
//!
//! The legalizer leaves none in SPIR-V, but for a long, tight array in immediates. WGSL that has to
//! be served as text keeps its own types.

use naga::{AddressSpace, Handle, Module, Type, TypeInner, VectorSize, proc::Alignment};

use super::FaultFinder;
use crate::back_end::BackEnd;

pub(super) fn find(finder: &mut FaultFinder<'_, '_>) {
    let FaultFinder { module, info, locator, .. } = *finder;
    for (handle, variable) in module.global_variables.iter() {
        let (back_ends, shortfall): (&[_], _) = match variable.space {
            AddressSpace::Uniform if std140(module, variable.ty).is_none() => {
                (&[BackEnd::Gl, BackEnd::WebGl2], "lays uniforms out as std140 does")
            }
            AddressSpace::Immediate if !fits_constant_buffer(module, variable.ty) => (
                &[BackEnd::Dx12Fxc, BackEnd::Dx12Dxc],
                "starts each struct and each element of an array at a multiple of 16 bytes",
            ),
            _ => continue,
        };
        let site = locator.variable(module, variable);
        let what = format!("{} has a layout that not every language can state", site.label());
        let advice =
            "write each gap out as a member, and use 16-byte vectors in arrays and matrices";
        for user in 0..module.entry_points.len() {
            if !info.get_entry_point(user)[handle].is_empty() {
                finder.add(back_ends, user, site.place.clone(), [&what, shortfall, advice]);
            }
        }
    }
}

/// The size and alignment of a type in std140. `None` if that puts any part of it elsewhere.
fn std140(module: &Module, ty: Handle<Type>) -> Option<(u32, u32)> {
    let inner = &module.types[ty].inner;
    let size = inner.size(module.to_ctx());
    match *inner {
        TypeInner::Vector { size: lanes, scalar } => {
            Some((size, Alignment::from(lanes) * u32::from(scalar.width)))
        }
        TypeInner::Matrix { rows, .. } => (rows != VectorSize::Bi).then_some((size, 16)),
        TypeInner::Array { base, stride, .. } => {
            (std140(module, base)?.0.next_multiple_of(16) == stride).then_some((size, 16))
        }
        TypeInner::Struct { ref members, .. } => {
            let end = members.iter().try_fold(0u32, |end, member| {
                let (size, alignment) = std140(module, member.ty)?;
                (end.next_multiple_of(alignment) == member.offset).then(|| member.offset + size)
            })?;
            Some((end.next_multiple_of(16), 16))
        }
        _ => Some((size, size.max(1))),
    }
}

/// naga pads the members of a struct for HLSL, but cannot pack more tightly than a cbuffer does.
fn fits_constant_buffer(module: &Module, ty: Handle<Type>) -> bool {
    match &module.types[ty].inner {
        TypeInner::Array { base, stride, .. } => {
            stride.is_multiple_of(16) && fits_constant_buffer(module, *base)
        }
        TypeInner::Struct { members, .. } => members.iter().all(|member| {
            let is_composite = matches!(
                module.types[member.ty].inner,
                TypeInner::Array { .. } | TypeInner::Struct { .. }
            );
            (!is_composite || member.offset.is_multiple_of(16))
                && fits_constant_buffer(module, member.ty)
        }),
        _ => true,
    }
}
