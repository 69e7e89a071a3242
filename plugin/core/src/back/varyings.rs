//! Widens a fragment shader's inputs to the vectors that the vertex stage writes.
//!
//! Vulkan and wgpu let a fragment shader read fewer components than were written. No other back
//! end links such a pair.

use naga::{
    Binding, Expression, Function, FunctionArgument, FunctionResult, Handle, Module, ShaderStage,
    Span, Statement, SwizzleComponent, Type, TypeInner, VectorSize,
};

use crate::ir::inputs;
pub(crate) use crate::reflection::Widths;

/// Widens the inputs of each fragment entry point that `is_chosen` picks by its name.
pub(crate) fn widen(module: &mut Module, widths: &Widths, is_chosen: impl Fn(&str) -> bool) {
    for index in 0..module.entry_points.len() {
        let entry = &module.entry_points[index];
        let is_narrow = |(binding, ty)| full_type(module, binding, ty, widths).is_some();
        if entry.stage == ShaderStage::Fragment
            && is_chosen(&entry.name)
            && inputs(module, entry).any(is_narrow)
        {
            let old = std::mem::take(&mut module.entry_points[index].function);
            module.entry_points[index].function = wrap(module, old, widths);
        }
    }
}

/// The type that the vertex stage writes for an input, if that is wider than the input.
fn full_type(
    module: &Module,
    binding: &Binding,
    ty: Handle<Type>,
    widths: &Widths,
) -> Option<Type> {
    let Binding::Location { location, .. } = binding else { return None };
    let (own, scalar) = module.types[ty].inner.vector_size_and_scalar()?;
    let width = *widths.get(location)?;
    let sizes = [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad];
    let size = sizes.into_iter().find(|size| *size as u8 == width && Some(*size) > own)?;
    Some(Type { name: None, inner: TypeInner::Vector { size, scalar } })
}

/// Makes an entry point's function an ordinary one, and gives a new one that calls it.
fn wrap(module: &mut Module, mut old: Function, widths: &Widths) -> Function {
    let mut new =
        Function { name: old.name.clone(), result: old.result.clone(), ..Function::default() };
    let mut arguments = Vec::new();
    for argument in &mut old.arguments {
        let value = match module.types[argument.ty].inner.clone() {
            TypeInner::Struct { members, .. } => {
                let components = members.into_iter().map(|member| {
                    let input = FunctionArgument {
                        name: member.name,
                        ty: member.ty,
                        binding: member.binding,
                    };
                    take_input(module, &mut new, input, widths)
                });
                let components = components.collect();
                emit(&mut new, Expression::Compose { ty: argument.ty, components })
            }
            _ => take_input(module, &mut new, argument.clone(), widths),
        };
        arguments.push(value);
        argument.binding = None;
    }
    old.result = old.result.map(|result| FunctionResult { binding: None, ..result });

    let function = module.functions.append(old, Span::UNDEFINED);
    let result = (new.result.is_some())
        .then(|| new.expressions.append(Expression::CallResult(function), Span::UNDEFINED));
    new.body.push(Statement::Call { function, arguments, result }, Span::UNDEFINED);
    new.body.push(Statement::Return { value: result }, Span::UNDEFINED);
    new
}

/// Adds an input at its full width, and gives the components that the shader asked for.
fn take_input(
    module: &mut Module,
    function: &mut Function,
    mut input: FunctionArgument,
    widths: &Widths,
) -> Handle<Expression> {
    let argument = Expression::FunctionArgument(function.arguments.len() as u32);
    let mut value = function.expressions.append(argument, Span::UNDEFINED);
    if let Some(binding) = &input.binding
        && let Some(full) = full_type(module, binding, input.ty, widths)
    {
        let narrow = match module.types[input.ty].inner {
            TypeInner::Vector { size, .. } => {
                Expression::Swizzle { size, vector: value, pattern: SwizzleComponent::XYZW }
            }
            _ => Expression::AccessIndex { base: value, index: 0 },
        };
        input.ty = module.types.insert(full, Span::UNDEFINED);
        value = emit(function, narrow);
    }
    function.arguments.push(input);
    value
}

fn emit(function: &mut Function, expression: Expression) -> Handle<Expression> {
    let handle = function.expressions.append(expression, Span::UNDEFINED);
    let range = naga::Range::new_from_bounds(handle, handle);
    function.body.push(Statement::Emit(range), Span::UNDEFINED);
    handle
}
