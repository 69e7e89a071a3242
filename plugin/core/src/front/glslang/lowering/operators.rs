//! Operators. Each works on the components of its operands, once those have one type.

use std::ops::Range;

use super::{
    Lowering, Step, Value,
    cursor::Token,
    types::{Numeric, Scalar, Shape, Type},
};
use crate::front::glslang::short_circuits::{DONE, OTHERWISE, WHEN};

/// The types in which a binary operator takes its operands, and the type that it gives.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub left: Numeric,
    pub right: Numeric,
    pub result: Numeric,
}

impl Signature {
    /// `None` if HLSL has no such operation.
    pub fn of(left: Numeric, operator: &str, right: Numeric) -> Option<Self> {
        let shape = left.shape.common(right.shape)?;
        let greater = left.scalar.max(right.scalar);
        let scalar = match operator {
            "&&" | "||" => Scalar::Bool,
            "==" | "!=" => greater,
            "<<" | ">>" | "&" | "|" | "^" if greater.is_float() => return None,
            "<<" | ">>" => left.scalar.max(Scalar::Int),
            _ => greater.max(Scalar::Int),
        };
        let is_test = ["==", "!=", "<", ">", "<=", ">="].contains(&operator);
        let operand = |given: Numeric| {
            let scales = operator == "*" && scalar.is_float() && !scalar.with(shape).is_emulated();
            scalar.with(if scales && given.shape == Shape::Scalar { Shape::Scalar } else { shape })
        };
        let result = if is_test { Scalar::Bool } else { scalar }.with(shape);
        Some(Self { left: operand(left), right: operand(right), result })
    }

    /// Whether glslang gets the operator right for these types.
    fn is_native(self, operator: &str) -> bool {
        match operator {
            // glslang would fold a remainder of constants by GLSL's rule.
            "%" if self.result.scalar.is_float() => false,
            "&&" | "||" => self.result.shape == Shape::Scalar,
            _ if !self.result.shape.is_matrix() => true,
            _ if self.result.is_emulated() => false,
            "*" => self.left != self.right,
            _ => ["+", "-"].contains(&operator),
        }
    }
}

/// An operation on scalars or vectors. HLSL shifts by the lowest five bits of the count.
fn infix(left: &str, operator: &str, right: &str) -> String {
    match operator {
        "<<" | ">>" => format!("{left} {operator} ({right} & 31)"),
        _ => format!("{left} {operator} {right}"),
    }
}

fn fold(left: i64, operator: &str, right: i64) -> Option<i64> {
    let shift = u32::try_from(right).ok().filter(|count| *count < 32);
    let value = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "<<" => left.checked_shl(shift?),
        ">>" => left.checked_shr(shift?),
        "&" => Some(left & right),
        "|" => Some(left | right),
        _ => None,
    };
    value.filter(|value| (0..=i32::MAX.into()).contains(value))
}

impl Lowering<'_> {
    /// The function that does an operation for operands of the signature's types.
    fn operator_function(&mut self, signature: Signature, operator: &str) -> String {
        let Signature { left, right, result } = signature;
        if signature.left != signature.right {
            return self.helper(result, &[left, right], "return a * b;");
        }
        self.row_by_row(result, &[left, right], |rows| infix(rows[0], operator, rows[1]))
    }

    /// Turns `left operator right` into a call.
    pub(super) fn call_in_place_of(
        &mut self,
        function: &str,
        operator: Range<usize>,
        whole: &Range<usize>,
    ) {
        self.edits.replace(operator, ",");
        self.edits.wrap(whole, format!(" {function}("), ")");
    }

    pub(super) fn binary(
        &mut self,
        mut left: Value,
        operator: Token<'_>,
        mut right: Value,
    ) -> Value {
        let range = left.range.start..right.range.end;
        let types = left.numeric().zip(right.numeric());
        let Some(signature) =
            types.and_then(|(left, right)| Signature::of(left, operator.text, right))
        else {
            return Value::new(Type::Unknown, range);
        };
        self.convert(&mut left, signature.left);
        self.convert(&mut right, signature.right);
        let is_constant = left.is_constant && right.is_constant;
        // glslang folds a comparison of two constant vectors to that of their first components.
        let folds_wrongly = is_constant
            && signature.result.scalar == Scalar::Bool
            && signature.result.shape != Shape::Scalar;
        if folds_wrongly || !signature.is_native(operator.text) {
            let function = self.operator_function(signature, operator.text);
            self.call_in_place_of(&function, operator.range(), &range);
            return Value::new(signature.result, range);
        }
        self.limit_shift(operator.text, &right);
        let integer = left
            .integer
            .zip(right.integer)
            .and_then(|(left, right)| fold(left, operator.text, right));
        Value { is_constant, integer, ..Value::new(signature.result, range) }
    }

    /// Lowers `&&` or `||` with a right operand that has side effects.
    pub(super) fn short_circuit(
        &mut self,
        mut left: Value,
        operator: Token<'_>,
        mut right: Value,
    ) -> Value {
        let is_scalar = |value: &Value| value.numeric().is_some_and(|ty| ty.shape == Shape::Scalar);
        if !is_scalar(&left) || !is_scalar(&right) {
            return self.binary(left, operator, right);
        }
        let (range, ty) = (left.range.start..right.range.end, Scalar::Bool.alone());
        self.convert(&mut left, ty);
        self.convert(&mut right, ty);
        let result = self.helpers.branch_result("bool");
        let (store, otherwise) = (format!(", {result} = ("), format!(", {OTHERWISE}()"));
        let (between, behind) = match operator.text {
            "&&" => (format!(")){store}"), format!("){otherwise}")),
            _ => (format!(")){otherwise}{store}"), ")".to_owned()),
        };
        self.edits.replace(operator.range(), between);
        self.edits.wrap(
            &range,
            format!("({WHEN}({result} = ("),
            &format!("{behind}, {DONE}(), {result})"),
        );
        Value::new(ty, range)
    }

    fn limit_shift(&mut self, operator: &str, count: &Value) {
        if ["<<", ">>"].contains(&operator) && count.integer.is_none_or(|count| count > 31) {
            self.edits.wrap(&count.range, "((", ") & 31)");
        }
    }

    /// Statements that give the variable `a` the result of `a operator b`, or `b` itself for no operator.
    pub(super) fn update(
        &mut self,
        target: Numeric,
        operator: &str,
        operand: Numeric,
    ) -> Option<String> {
        if operator.is_empty() {
            let converts = operand.shape.converts_to(target.shape);
            return converts.then(|| format!("a = {};", self.convert_text("b", operand, target)));
        }
        let signature = Signature::of(target, operator, operand)?;
        signature.result.shape.converts_to(target.shape).then_some(())?;
        let function = self.operator_function(signature, operator);
        let left = self.convert_text("a", target, signature.left);
        let right = self.convert_text("b", operand, signature.right);
        let result =
            self.convert_text(&format!("{function}({left}, {right})"), signature.result, target);
        Some(format!("a = {result};"))
    }

    /// Lowers `=`, `+=` and their kind.
    pub(super) fn assign(
        &mut self,
        left: Value,
        operator: Token<'_>,
        mut right: Value,
    ) -> Step<Value> {
        self.note_store(&left)?;
        let range = left.range.start..right.range.end;
        let operation = operator.text.trim_end_matches('=');
        match left.numeric().zip(right.numeric()) {
            Some((target, _)) if operation.is_empty() => self.convert(&mut right, target),
            Some((target, operand)) => match Signature::of(target, operation, operand) {
                Some(signature) if signature.left == target && signature.is_native(operation) => {
                    self.convert(&mut right, signature.right);
                    self.limit_shift(operation, &right);
                }
                // The operation has another type than its target, as in `count *= 0.5`.
                _ => {
                    if let Some(update) = self.update(target, operation, operand) {
                        let (target, operand) = (self.spell(target), self.spell(operand));
                        let parameters = format!("inout {target} a, {operand} b");
                        let function =
                            self.helpers.function(&target, &parameters, &(update + " return a;"));
                        self.call_in_place_of(&function, operator.range(), &range);
                    }
                }
            },
            None => {}
        }
        Ok(Value::new(left.ty, range))
    }

    /// Lowers an operator that stands before or behind its one operand.
    pub(super) fn unary_operation(
        &mut self,
        operator: Token<'_>,
        mut operand: Value,
    ) -> Step<Value> {
        let range = self.cursor.since(operator.start.min(operand.range.start));
        let steps = ["++", "--"].contains(&operator.text);
        if steps {
            self.note_store(&operand)?;
        }
        let Some(given) = operand.numeric() else { return Ok(Value::new(Type::Unknown, range)) };
        let ty = match operator.text {
            "!" => Scalar::Bool,
            _ if steps => given.scalar,
            _ => given.scalar.max(Scalar::Int),
        }
        .with(given.shape);
        self.convert(&mut operand, ty);
        if !ty.shape.is_matrix() {
            return Ok(Value { is_constant: operand.is_constant, ..Value::new(ty, range) });
        }
        let function = if steps {
            let name = self.spell(ty);
            let rows: String =
                ty.rows_of("a").iter().map(|row| format!("{row}{}; ", operator.text)).collect();
            let returned = if operator.start < operand.range.start { "a" } else { "before" };
            let body = format!("{name} before = a; {rows}return {returned};");
            self.helpers.function(&name, &format!("inout {name} a"), &body)
        } else {
            self.row_by_row(ty, &[ty], |rows| format!("{}{}", operator.text, rows[0]))
        };
        self.edits.replace(operator.range(), " ");
        self.edits.wrap(&operand.range, function + "(", ")");
        Ok(Value::new(ty, range))
    }

    /// The function that picks each component from its second or third argument, as its first says.
    pub(super) fn select_function(&mut self, ty: Numeric) -> String {
        let tests = Scalar::Bool.with(ty.shape);
        self.row_by_row(ty, &[tests, ty, ty], |rows| {
            format!("{} ? {} : {}", rows[0], rows[1], rows[2])
        })
    }

    /// Lowers `condition ? accepted : rejected`. `marks` are the `?` and the `:`.
    pub(super) fn conditional(
        &mut self,
        values: [Value; 3],
        marks: [Token<'_>; 2],
        has_effects: bool,
    ) -> Value {
        let [mut condition, mut accepted, mut rejected] = values;
        let range = condition.range.start..rejected.range.end;
        let Some(test) = condition.numeric() else { return Value::new(accepted.ty, range) };
        let common = accepted.numeric().zip(rejected.numeric()).and_then(|(first, second)| {
            Some(
                first
                    .scalar
                    .max(second.scalar)
                    .with(first.shape.common(second.shape)?.common(test.shape)?),
            )
        });
        if let Some(ty) = common {
            self.convert(&mut accepted, ty);
            self.convert(&mut rejected, ty);
            if test.shape != Shape::Scalar {
                self.convert(&mut condition, Scalar::Bool.with(ty.shape));
                let function = self.select_function(ty);
                self.edits.wrap(&accepted.range, "(", ")");
                self.edits.replace(marks[0].range(), ",");
                self.call_in_place_of(&function, marks[1].range(), &range);
                return Value::new(ty, range);
            }
        }
        self.convert_scalar(&mut condition, Scalar::Bool);
        if has_effects
            && test.shape == Shape::Scalar
            && accepted.ty == rejected.ty
            && let Some(ty) = self.spell_any(&accepted.ty)
        {
            let result = self.helpers.branch_result(&ty);
            self.edits.replace(marks[0].range(), format!("), {result} = ("));
            self.edits.replace(marks[1].range(), format!("), {OTHERWISE}(), {result} = ("));
            self.edits.wrap(&range, format!("({WHEN}("), &format!("), {DONE}(), {result})"));
            return Value::new(accepted.ty, range);
        }
        let is_constant = condition.is_constant && accepted.is_constant && rejected.is_constant;
        Value { is_constant, ..Value::new(accepted.ty, range) }
    }
}
