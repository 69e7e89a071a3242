//! Barriers that some invocations of a workgroup may not reach.

use super::{FaultFinder, FaultText};
use crate::{
    back::{
        private_variables,
        uniformity::{Barrier, Strictness, divergent_barriers},
        validate,
    },
    back_end::BackEnd,
};

const MEMORY_BARRIER: FaultText<'static> = [
    "this memory barrier is in a branch that may differ between invocations",
    "has only barriers that wait for the whole workgroup",
    "move it out of the branch, or next to a barrier that waits",
];

const UNPROVEN_BARRIER: FaultText<'static> = [
    "this barrier follows a test that may differ between invocations",
    "needs proof that the whole workgroup reaches it",
    "before a barrier, branch and return only on constants, uniforms, read-only buffers and the \
     workgroup's id, and keep that id out of any struct that holds an invocation's own",
];

const VARYING_BARRIER: FaultText<'static> = [
    "this barrier follows a test of the invocation's own id",
    "compiles no barrier in varying control flow",
    "let every invocation reach the barrier, and skip only the work",
];

pub(super) fn find(finder: &mut FaultFinder<'_, '_>) {
    let FaultFinder { module, info, locator, .. } = *finder;
    if divergent_barriers(module, info, Strictness::Wgsl).is_empty() {
        return;
    }
    // This is the form that a browser gets. If it cannot be made, that writer says why.
    let mut module = module.clone();
    let info = private_variables::pass_as_parameters(&mut module).and_then(|()| validate(&module));
    let Ok(info) = info else { return };
    let place = |user: usize, barrier: Barrier| {
        let function = barrier.function.map(|handle| &module.functions[handle]);
        let name = function.unwrap_or(&module.entry_points[user].function).name.as_deref();
        let spellings = "workgroupBarrier storageBarrier textureBarrier workgroupUniformLoad";
        locator.instruction(barrier.span).unwrap_or_else(|| locator.words(spellings, name))
    };
    for (user, barrier) in divergent_barriers(&module, &info, Strictness::Wgsl) {
        let (back_ends, words): (&[_], _) = if barrier.is_memory_only {
            (&[BackEnd::Metal, BackEnd::WebGpu], MEMORY_BARRIER)
        } else {
            (&[BackEnd::WebGpu], UNPROVEN_BARRIER)
        };
        finder.add(back_ends, user, place(user, barrier), words);
    }
    for (user, barrier) in divergent_barriers(&module, &info, Strictness::Certain) {
        if !barrier.is_memory_only {
            finder.add(&[BackEnd::Dx12Fxc], user, place(user, barrier), VARYING_BARRIER);
        }
    }
}
