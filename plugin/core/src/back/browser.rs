//! WGSL for a browser's WebGPU, which holds a shader to rules of the language that naga does not.

use naga::{
    BinaryOperator, Block, Expression, Function, Handle, MathFunction, Module, Range, SampleLevel,
    ScalarKind, Span, Statement,
    compact::{KeepUnused, compact},
    valid::ModuleInfo,
};

use super::{
    Written, fall_through, private_variables,
    uniformity::{Strictness, divergent_barriers},
    validate, wgsl,
};
use crate::ir::{functions, functions_mut, operands, walk};

/// GLSL and HLSL allow derivatives in any branch, and so does WGSL in wgpu outside a browser.
const ALLOW_DERIVATIVES: &str = "diagnostic(off, derivative_uniformity);\n\n";

/// naga writes the largest float with digits that are a little above it, which a browser refuses.
const LARGEST_FLOAT: [&str; 2] = ["340282350000000000000000000000000000000f", "0x1.fffffep+127f"];

/// A deeper expression is split with `let`. Chromium's parser gives up at about four times this.
const DEEPEST_EXPRESSION: u32 = 32;

pub(super) fn write(module: &Module, info: &ModuleInfo) -> Written {
    let may_diverge = !divergent_barriers(module, info, Strictness::Wgsl).is_empty();
    let mut module = module.clone();
    // A browser would also judge the functions that nothing calls.
    compact(&mut module, KeepUnused::No);
    if may_diverge {
        private_variables::pass_as_parameters(&mut module)?;
    }
    for function in functions_mut(&mut module) {
        fall_through::remove(function);
        return_after_discard(function);
    }
    let info = validate(&module)?;
    // These two change only how expressions are written, so the validator's findings still hold.
    for function in functions_mut(&mut module) {
        split_deep_expressions(function);
        put_off_constant_arithmetic(function);
    }
    let directive = if has_derivatives(&module) { ALLOW_DERIVATIVES } else { "" };
    let [too_large, exact] = LARGEST_FLOAT;
    Ok(directive.to_owned() + &wgsl::write(&module, &info)?.replace(too_large, exact))
}

fn has_derivatives(module: &Module) -> bool {
    functions(module).flat_map(|function| function.expressions.iter()).any(|(_, expression)| {
        matches!(
            expression,
            Expression::Derivative { .. }
                | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. }
        )
    })
}

/// In WGSL a function goes on after `discard`, so one with a result must still return it.
fn return_after_discard(function: &mut Function) {
    let Some(result) = &function.result else { return };
    let mut discards = false;
    walk(&function.body, &mut |statement| discards |= matches!(statement, Statement::Kill));
    if discards && !matches!(function.body.last(), Some(Statement::Return { .. })) {
        let zero = function.expressions.append(Expression::ZeroValue(result.ty), Span::UNDEFINED);
        function.body.push(Statement::Return { value: Some(zero) }, Span::UNDEFINED);
    }
}

/// naga writes a `let` for each expression that has a name.
fn name(function: &mut Function, expression: Handle<Expression>, name: &str) {
    function.named_expressions.entry(expression).or_insert_with(|| name.to_owned());
}

fn split_deep_expressions(function: &mut Function) {
    let (mut depths, mut deep) = (Vec::new(), Vec::new());
    for (handle, expression) in function.expressions.iter() {
        let inner = operands(expression).into_iter().map(|operand| depths[operand.index()]).max();
        let depth = inner.unwrap_or(0) + 1;
        // A pointer into a vector cannot be held in a `let`.
        let is_split = depth >= DEEPEST_EXPRESSION
            && !matches!(expression, Expression::Access { .. } | Expression::AccessIndex { .. });
        deep.extend(is_split.then_some(handle));
        depths.push(if is_split { 0 } else { depth });
    }
    for expression in deep {
        name(function, expression, "part");
    }
}

/// A browser works out what it can of the arithmetic on constants, and refuses the shader if that
/// gives an infinity, divides by zero, shifts too far or crosses the bounds of a `clamp`. Other
/// languages let all of those run, and so does WGSL once the constant is held in a `let`.
fn put_off_constant_arithmetic(function: &mut Function) {
    // For each expression that is constant, one of the literals that it is computed from.
    let mut literals: Vec<Option<Handle<Expression>>> = Vec::new();
    let mut held = Vec::new();
    for (handle, expression) in function.expressions.iter() {
        let literal_of = |operand: Handle<Expression>| literals[operand.index()];
        let all: Option<Vec<_>> = operands(expression).into_iter().map(literal_of).collect();
        let own = match expression {
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_) => {
                Some(handle)
            }
            _ => all.and_then(|all| all.first().copied()),
        };
        let is_evaluated = own.is_some() && may_fail(expression);
        held.extend(own.filter(|_| is_evaluated));
        held.extend(checked_operand(expression).and_then(literal_of));
        literals.push(own.filter(|_| !is_evaluated));
    }
    held.sort_unstable();
    held.dedup();
    let mut body = Block::new();
    for literal in held {
        name(function, literal, "constant");
        body.push(Statement::Emit(Range::new_from_bounds(literal, literal)), Span::UNDEFINED);
    }
    body.append(&mut function.body);
    function.body = body;
}

/// Whether an operation has constant operands for which it has no constant result.
fn may_fail(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Binary { .. }
            | Expression::Math { .. }
            | Expression::As { kind: ScalarKind::Float, .. }
            | Expression::As { convert: Some(_), .. }
    )
}

/// The operand that a browser checks if it is constant, even when the others are not.
fn checked_operand(expression: &Expression) -> Option<Handle<Expression>> {
    use BinaryOperator::{Divide, Modulo, ShiftLeft, ShiftRight};
    use MathFunction::{Clamp, ExtractBits, InsertBits, Ldexp, SmoothStep};
    match *expression {
        Expression::Access { index, .. } => Some(index),
        Expression::Binary { op: Divide | Modulo | ShiftLeft | ShiftRight, right, .. } => {
            Some(right)
        }
        Expression::Math { fun: Clamp | SmoothStep | Ldexp | ExtractBits, arg1, .. } => arg1,
        Expression::Math { fun: InsertBits, arg2, .. } => arg2,
        _ => None,
    }
}
