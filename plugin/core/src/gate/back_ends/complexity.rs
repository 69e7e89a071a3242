//! The limits that a browser's compilers set on the shape of a shader. The figures are Chromium's.

use naga::{
    AddressSpace, ArraySize, Block, Function, Handle, Module, Span, Statement, Type, TypeInner,
    valid::FunctionInfo,
};

use super::{FaultFinder, FaultText};
use crate::{
    back_end::BackEnd::{self, WebGl2, WebGpu},
    ir::{inner_blocks, operands, written_functions},
    spirv::Place,
};

/// WGSL allows 127 levels of statements, and each of these takes two: itself and its block.
const NESTED_BRANCHES: u32 = 60;
/// WebGL allows a function's syntax tree 256 levels, with its statements.
const NESTED_OPERATORS: u32 = 240;
/// WebGL allows this many levels of structs.
const NESTED_STRUCTS: u32 = 4;
/// WebGL allows this many bytes in a variable.
const VARIABLE_SIZE: u32 = 64 << 10;
/// WebGPU allows this many elements in an array that is not in a buffer.
const ARRAY_LENGTH: u32 = 65_535;

const ENDLESS_LOOP: FaultText<'static> =
    ["this loop has no `break` or `return`", "refuses a loop that cannot end", "give it a way out"];

pub(super) fn find(finder: &mut FaultFinder<'_, '_>) {
    find_in_functions(finder);
    find_in_globals(finder);
}

fn find_in_functions(finder: &mut FaultFinder<'_, '_>) {
    let FaultFinder { module, info, locator, .. } = *finder;
    for (function, uses, users) in written_functions(module, info) {
        let mut add = |back_ends: &[BackEnd], place: Place, words: FaultText<'_>| {
            for user in &users {
                finder.add(back_ends, *user, place.clone(), words);
            }
        };
        let place = |span: Span, spellings| {
            locator
                .instruction(span)
                .unwrap_or_else(|| locator.words(spellings, function.name.as_deref()))
        };
        let mut shape = FunctionShape::default();
        shape.measure(&function.body, 0);
        if let Some(span) = shape.endless_loop {
            add(&[WebGpu, WebGl2], place(span, "loop while for"), ENDLESS_LOOP);
        }
        let (branches, span) = shape.deepest;
        if branches > NESTED_BRANCHES {
            let what = format!("branches and loops nest {branches} deep here, with each `else if`");
            let shortfall = format!("allows {NESTED_BRANCHES}");
            add(
                &[WebGpu],
                place(span, "if"),
                [&what, &shortfall, "use a `switch`, or return early"],
            );
        }
        let (operators, span) = deepest_expression(function, uses);
        if operators + 2 * branches > NESTED_OPERATORS {
            let words = [
                "this expression, with the branches around it, nests too deeply",
                "allows 256 levels",
                "keep parts of it in variables",
            ];
            add(&[WebGl2], place(span, "return"), words);
        }
        for (_, local) in function.local_variables.iter() {
            let name = local.name.as_deref().unwrap_or_default();
            for (back_end, what, shortfall) in oversized(module, local.ty, name) {
                let place = locator.words(name, function.name.as_deref());
                add(&[back_end], place, [&what, &shortfall, "move it into a buffer or a texture"]);
            }
        }
    }
}

fn find_in_globals(finder: &mut FaultFinder<'_, '_>) {
    let FaultFinder { module, info, locator, .. } = *finder;
    let struct_depths = struct_depths(module);
    for user in 0..module.entry_points.len() {
        let mut add = |back_ends: &[BackEnd], place, words: FaultText<'_>| {
            finder.add(back_ends, user, place, words)
        };
        let uses = info.get_entry_point(user);
        for (_, variable) in
            module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty())
        {
            if variable.space == AddressSpace::Private {
                let name = variable.name.as_deref().unwrap_or_default();
                for (back_end, what, shortfall) in oversized(module, variable.ty, name) {
                    let place = locator.variable(module, variable).place;
                    add(
                        &[back_end],
                        place,
                        [&what, &shortfall, "move it into a buffer or a texture"],
                    );
                }
            }
        }
        // The block that naga puts around a uniform is a level too.
        let is_uniform = |ty| {
            (module.global_variables.iter())
                .any(|(_, variable)| variable.ty == ty && variable.space == AddressSpace::Uniform)
        };
        let is_too_deep = |(ty, depth): (Handle<Type>, &u32)| {
            *depth > NESTED_STRUCTS || *depth == NESTED_STRUCTS && is_uniform(ty)
        };
        let mut types = module.types.iter().zip(&struct_depths);
        if let Some(((_, ty), _)) = types.find(|((handle, _), depth)| is_too_deep((*handle, depth)))
        {
            let name = ty.name.as_deref().unwrap_or_default();
            let what = format!("`{name}` nests structs too deeply, with those that pad its arrays");
            let shortfall =
                format!("allows {NESTED_STRUCTS} levels, or one fewer in a uniform buffer");
            add(&[WebGl2], locator.words(name, None), [&what, &shortfall, "flatten a struct"]);
        }
    }
}

#[derive(Default)]
struct FunctionShape {
    /// The most branches and loops around any statement, and the innermost of them.
    deepest: (u32, Span),
    endless_loop: Option<Span>,
}

/// How control can leave a block early.
#[derive(Default)]
struct EarlyExits {
    breaks: bool,
    returns: bool,
}

impl FunctionShape {
    fn measure(&mut self, block: &Block, depth: u32) -> EarlyExits {
        let mut exits = EarlyExits::default();
        for (statement, span) in block.span_iter() {
            let mut own = EarlyExits {
                breaks: matches!(statement, Statement::Break),
                returns: matches!(statement, Statement::Return { .. }),
            };
            for inner in inner_blocks(statement) {
                if depth >= self.deepest.0 {
                    self.deepest = (depth + 1, first_span(inner).unwrap_or(*span));
                }
                let inner = self.measure(inner, depth + 1);
                own.breaks |= inner.breaks;
                own.returns |= inner.returns;
            }
            if let Statement::Loop { body, break_if: None, .. } = statement
                && !own.breaks
                && !own.returns
            {
                self.endless_loop.get_or_insert(first_span(body).unwrap_or(*span));
            }
            exits.breaks |= own.breaks
                && !matches!(statement, Statement::Loop { .. } | Statement::Switch { .. });
            exits.returns |= own.returns;
        }
        exits
    }
}

/// naga's SPIR-V reader gives branches and loops no place of their own.
fn first_span(block: &Block) -> Option<Span> {
    block.span_iter().map(|(_, span)| *span).find(Span::is_defined)
}

/// The levels of the deepest expression, as naga writes it.
fn deepest_expression(function: &Function, info: &FunctionInfo) -> (u32, Span) {
    let (mut depths, mut deepest) = (Vec::new(), (0, Span::UNDEFINED));
    for (handle, expression) in function.expressions.iter() {
        let inner = operands(expression).into_iter().map(|operand| depths[operand.index()]).max();
        let depth = inner.unwrap_or(0) + 1;
        if depth > deepest.0 {
            deepest = (depth, function.expressions.get_span(handle));
        }
        let has_variable = function.named_expressions.contains_key(&handle)
            || info[handle].ref_count >= expression.bake_ref_count();
        depths.push(if has_variable { 0 } else { depth });
    }
    deepest
}

/// Each back end for which a variable is too large, with what to say of it.
fn oversized(module: &Module, ty: Handle<Type>, name: &str) -> Vec<(BackEnd, String, String)> {
    let inner = &module.types[ty].inner;
    let mut found = Vec::new();
    let size = inner.size(module.to_ctx());
    if size > VARIABLE_SIZE {
        found.push((
            WebGl2,
            format!("`{name}` is {size} bytes"),
            format!("allows a variable {VARIABLE_SIZE}"),
        ));
    }
    if let TypeInner::Array { size: ArraySize::Constant(count), .. } = inner
        && count.get() > ARRAY_LENGTH
    {
        found.push((
            WebGpu,
            format!("`{name}` has {count} elements"),
            format!("allows {ARRAY_LENGTH}"),
        ));
    }
    found
}

/// The levels of structs in each type. naga puts every type after those that it is made of.
fn struct_depths(module: &Module) -> Vec<u32> {
    let mut depths: Vec<u32> = Vec::new();
    for (_, ty) in module.types.iter() {
        depths.push(match &ty.inner {
            TypeInner::Array { base, .. } => depths[base.index()],
            TypeInner::Struct { members, .. } => {
                1 + members.iter().map(|member| depths[member.ty.index()]).max().unwrap_or(0)
            }
            _ => 0,
        });
    }
    depths
}
