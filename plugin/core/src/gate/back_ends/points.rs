//! The size of points, which DX12 and WebGPU do not have.

use naga::{Binding, BuiltIn};

use super::FaultFinder;
use crate::{
    back_end::BackEnd,
    ir::{inputs, outputs},
};

pub(super) fn find(finder: &mut FaultFinder<'_, '_>) {
    let FaultFinder { module, locator, .. } = *finder;
    for (user, entry) in module.entry_points.iter().enumerate() {
        for (binding, _) in inputs(module, entry).chain(outputs(module, entry)) {
            let (what, spellings) = match binding {
                Binding::BuiltIn(BuiltIn::PointSize) => (
                    "the shader sets the point size (gl_PointSize)",
                    "gl_PointSize PointSize SV_PointSize PSIZE*",
                ),
                Binding::BuiltIn(BuiltIn::PointCoord) => (
                    "the shader reads its place in a point (gl_PointCoord)",
                    "gl_PointCoord SV_PointCoord",
                ),
                _ => continue,
            };
            finder.add(
                &[BackEnd::Dx12Fxc, BackEnd::Dx12Dxc, BackEnd::WebGpu],
                user,
                locator.words(spellings, Some(&entry.name)),
                [what, "draws every point as one pixel", "draw a small quad for each point"],
            );
        }
    }
}
