//! Finds the barriers that not every invocation of a workgroup may reach.
//!
//! This is the uniformity analysis of the WGSL specification, which a browser applies and naga does
//! not. Each function becomes a graph of what depends on what, and callers see only its summary.

mod function;
mod graph;

use naga::{
    Binding, BuiltIn, Function, Handle, Module, ShaderStage, Span, Statement, TypeInner,
    valid::ModuleInfo,
};

use crate::ir::{functions, walk};
use graph::Source;

/// What counts as differing between invocations.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strictness {
    /// Whatever WGSL cannot prove to be the same for all.
    Wgsl,
    /// Only what surely follows from an invocation's own id. A compiler that tracks each scalar by
    /// itself, as FXC does, finds at least these.
    Certain,
}

/// A barrier in the shader's code.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Barrier {
    pub span: Span,
    /// The function that it is in, or `None` for the entry point's own.
    pub function: Option<Handle<Function>>,
    /// Whether it only orders memory, and no barrier that waits stands beside it.
    pub is_memory_only: bool,
}

/// The first divergent barrier of each kind in each entry point, with that one's position.
pub(crate) fn divergent_barriers(
    module: &Module,
    info: &ModuleInfo,
    strictness: Strictness,
) -> Vec<(usize, Barrier)> {
    if !has_barriers(module) {
        return Vec::new();
    }
    // naga puts each function before those that call it.
    let mut summaries = Vec::new();
    for (handle, helper) in module.functions.iter() {
        let context = function::ModuleContext { module, strictness, callees: &summaries };
        summaries.push(context.summarize(helper, &info[handle], Some(handle)));
    }
    let context = function::ModuleContext { module, strictness, callees: &summaries };
    let mut found: Vec<(usize, Barrier)> = Vec::new();
    for (index, entry) in module.entry_points.iter().enumerate() {
        if entry.stage != ShaderStage::Compute {
            continue;
        }
        let summary = context.summarize(&entry.function, info.get_entry_point(index), None);
        for (source, barrier) in summary.requirements {
            let differs = match source {
                Source::Invocation => true,
                Source::Parameter(position) => entry
                    .function
                    .arguments
                    .get(position)
                    .is_some_and(|input| differs_by_invocation(module, input, strictness)),
                Source::Caller | Source::Contents(_) => false,
            };
            let is_known = |(own, known): &(usize, Barrier)| {
                *own == index && known.is_memory_only == barrier.is_memory_only
            };
            if differs && !found.iter().any(is_known) {
                found.push((index, barrier));
            }
        }
    }
    found
}

fn differs_by_invocation(
    module: &Module,
    input: &naga::FunctionArgument,
    strictness: Strictness,
) -> bool {
    let differs = |binding: &Option<Binding>| {
        use BuiltIn::{NumSubgroups, NumWorkGroups, SubgroupSize, WorkGroupId};
        !matches!(
            binding,
            Some(Binding::BuiltIn(WorkGroupId | NumWorkGroups | SubgroupSize | NumSubgroups))
        )
    };
    match &module.types[input.ty].inner {
        TypeInner::Struct { members, .. } => match strictness {
            Strictness::Wgsl => members.iter().any(|member| differs(&member.binding)),
            Strictness::Certain => members.iter().all(|member| differs(&member.binding)),
        },
        _ => differs(&input.binding),
    }
}

fn has_barriers(module: &Module) -> bool {
    if module.entry_points.iter().all(|entry| entry.stage != ShaderStage::Compute) {
        return false;
    }
    let mut found = false;
    for function in functions(module) {
        walk(&function.body, &mut |statement| {
            found |= matches!(
                statement,
                Statement::ControlBarrier(_)
                    | Statement::MemoryBarrier(_)
                    | Statement::WorkGroupUniformLoad { .. }
            );
        });
    }
    found
}
