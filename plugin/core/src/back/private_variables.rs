//! Turns private globals into locals of the entry point, which it passes down by pointer.
//!
//! WGSL takes whatever is read from a private global to differ between invocations, and naga's
//! SPIR-V reader keeps every built-in in one. So a browser would refuse a barrier under a test of
//! the workgroup's id. Its analysis does follow the contents of locals, through calls too.

use std::collections::HashSet;

use naga::{
    AddressSpace, Block, Constant, Expression, Function, FunctionArgument, GlobalVariable, Handle,
    LocalVariable, Module, Span, Statement, Type, TypeInner,
    compact::{KeepUnused, compact},
    valid::FunctionInfo,
};

use super::{Written, validate};
use crate::ir::{functions, inner_blocks_mut, root_of, walk};

/// WGSL allows a function 255 parameters, and it may have some of its own.
const MOST_VARIABLES: usize = 128;

type Global = Handle<GlobalVariable>;

pub(crate) fn pass_as_parameters(module: &mut Module) -> Written<()> {
    compact(module, KeepUnused::No);
    let info = validate(module)?;
    let variables = movable(module);
    let used_by = |uses: &FunctionInfo| -> Vec<Global> {
        variables.iter().copied().filter(|global| !uses[*global].is_empty()).collect()
    };
    let parameters: Vec<_> =
        module.functions.iter().map(|(handle, _)| used_by(&info[handle])).collect();

    for ((_, function), own) in module.functions.iter_mut().zip(&parameters) {
        let pointers = own.iter().map(|&global| {
            let GlobalVariable { name, ty: base, .. } = module.global_variables[global].clone();
            let inner = TypeInner::Pointer { base, space: AddressSpace::Function };
            let ty = module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
            function.arguments.push(FunctionArgument { name, ty, binding: None });
            (global, Expression::FunctionArgument(function.arguments.len() as u32 - 1))
        });
        let pointers: Vec<_> = pointers.collect();
        redirect(function, &pointers, &parameters);
    }

    for (index, entry) in module.entry_points.iter_mut().enumerate() {
        let function = &mut entry.function;
        let pointers = used_by(info.get_entry_point(index)).into_iter().map(|global| {
            let GlobalVariable { name, ty, init, .. } = module.global_variables[global].clone();
            let init = init.map(|init| {
                let value = Constant { name: None, ty, init };
                let value = Expression::Constant(module.constants.append(value, Span::UNDEFINED));
                function.expressions.append(value, Span::UNDEFINED)
            });
            let local = LocalVariable { name, ty, init };
            let local = function.local_variables.append(local, Span::UNDEFINED);
            (global, Expression::LocalVariable(local))
        });
        let pointers: Vec<_> = pointers.collect();
        redirect(function, &pointers, &parameters);
    }
    compact(module, KeepUnused::No);
    Ok(())
}

/// The private globals, less those that are passed to a function, whose parameter's type names
/// their address space.
fn movable(module: &Module) -> Vec<Global> {
    let mut passed = HashSet::new();
    for function in functions(module) {
        walk(&function.body, &mut |statement| {
            let Statement::Call { arguments, .. } = statement else { return };
            for argument in arguments {
                if let Expression::GlobalVariable(global) = root_of(function, *argument) {
                    passed.insert(*global);
                }
            }
        });
    }
    let private = module.global_variables.iter().filter(|(handle, variable)| {
        variable.space == AddressSpace::Private && !passed.contains(handle)
    });
    private.map(|(handle, _)| handle).take(MOST_VARIABLES).collect()
}

/// Has a function reach each global through its new pointer, and pass those on where it calls.
fn redirect(
    function: &mut Function,
    pointers: &[(Global, Expression)],
    parameters: &[Vec<Global>],
) {
    for (_, expression) in function.expressions.iter_mut() {
        if let Expression::GlobalVariable(global) = *expression
            && let Some((_, pointer)) = pointers.iter().find(|(own, _)| *own == global)
        {
            *expression = pointer.clone();
        }
    }
    let arguments = pointers.iter().map(|(global, pointer)| {
        (*global, function.expressions.append(pointer.clone(), Span::UNDEFINED))
    });
    let arguments: Vec<_> = arguments.collect();
    pass_on(&mut function.body, &arguments, parameters);
}

fn pass_on(block: &mut Block, own: &[(Global, Handle<Expression>)], parameters: &[Vec<Global>]) {
    for statement in block.iter_mut() {
        if let Statement::Call { function, arguments, .. } = statement {
            let wanted = &parameters[function.index()];
            let passed = own.iter().filter(|(global, _)| wanted.contains(global));
            arguments.extend(passed.map(|(_, pointer)| *pointer));
        }
        for inner in inner_blocks_mut(statement) {
            pass_on(inner, own, parameters);
        }
    }
}
