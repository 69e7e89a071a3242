//! HLSL's functions that do not work on each component alone: products, lengths and reductions.

use super::{
    Lowering, Step, Value,
    intrinsics::Call,
    types::{Numeric, Scalar, Shape, Type},
};

const FLOAT4: Numeric = Numeric { scalar: Scalar::Float, shape: Shape::Vector(4) };

const LIT: &str = "return float4(1, max(a, 0.0), min(a, b) < 0.0 ? 0.0 : pow(b, c), 1);";

/// The sum of the products of two lists of components.
fn sum_of_products<'a>(
    left: impl Iterator<Item = &'a String>,
    right: impl Iterator<Item = &'a String>,
) -> String {
    let products: Vec<_> =
        left.zip(right).map(|(left, right)| format!("{left} * {right}")).collect();
    products.join(" + ")
}

impl Lowering<'_> {
    /// `None` if the call is of no function that is known here.
    pub(super) fn other_intrinsic(&mut self, call: &mut Call<'_>) -> Step<Option<Value>> {
        let name = call.name;
        let types: Option<Vec<Numeric>> = call.arguments.iter().map(Value::numeric).collect();
        let Some(types) = types else { return Ok(None) };
        Ok(match (name, &types[..]) {
            ("sincos", [_, _, _]) | ("modf" | "frexp", [_, _]) => self.with_outputs(call)?,
            ("mul", &[left, right]) => self.product(call, left, right),
            ("dot", [_, _]) => self.dot(call),
            ("select", &[_, first, second]) => call.common_type().map(|common| {
                let ty = first.scalar.max(second.scalar).with(common.shape);
                self.convert(&mut call.arguments[0], Scalar::Bool.with(ty.shape));
                call.arguments[1..].iter_mut().for_each(|branch| self.convert(branch, ty));
                let function = self.select_function(ty);
                self.redirect(call, function, ty)
            }),
            ("any" | "all", &[given]) => Some(self.any_or_all(call, given)),
            ("clip", &[given]) => Some(self.clip(call, given)),
            ("transpose", &[given]) => self.transpose(call, given),
            ("determinant", &[given]) => {
                self.convert_scalar(&mut call.arguments[0], given.scalar.max(Scalar::Float));
                let result = given.scalar.max(Scalar::Float).alone();
                Some(match given.shape.count() {
                    1 => self.by_formula(
                        call,
                        result.scalar.with(given.shape),
                        result,
                        "return a.rows[0];",
                    ),
                    _ => Value::new(result, call.range.clone()),
                })
            }
            ("lit", [_, _, _]) => Some(self.by_formula(call, Scalar::Float.alone(), FLOAT4, LIT)),
            ("dst", [_, _]) => Some(self.by_formula(
                call,
                FLOAT4,
                FLOAT4,
                "return float4(1, a.y * b.y, a.z, b.w);",
            )),
            ("D3DCOLORtoUBYTE4", [_]) => {
                let result = Scalar::Int.with(FLOAT4.shape);
                Some(self.by_formula(call, FLOAT4, result, "return (int4)(a.zyxw * 255.001953);"))
            }
            ("length" | "normalize", [_])
            | ("distance" | "cross" | "reflect", [_, _])
            | ("refract" | "faceforward", [_, _, _]) => self.geometric(call),
            (_, &[target, _, ..]) if name.starts_with("Interlocked") => {
                self.effects.outside += 1;
                let inputs = if name == "InterlockedCompareExchange" { 2 } else { 1 };
                call.arguments[1..]
                    .iter_mut()
                    .take(inputs)
                    .for_each(|input| self.convert(input, target));
                Some(Value::new(Type::Unknown, call.range.clone()))
            }
            _ if call.is_declared => None,
            _ => wave_result(name, types.first().copied())
                .map(|ty| Value::new(ty, call.range.clone())),
        })
    }

    /// Converts every argument to one type, and calls a function with this body.
    fn by_formula(
        &mut self,
        call: &mut Call<'_>,
        ty: Numeric,
        result: Numeric,
        body: &str,
    ) -> Value {
        self.convert_arguments(call, ty);
        let function = self.helper(result, &vec![ty; call.arguments.len()], body);
        self.redirect(call, function, result)
    }

    fn geometric(&mut self, call: &mut Call<'_>) -> Option<Value> {
        let name = call.name;
        let vectors = if name == "refract" { 2 } else { call.arguments.len() };
        let mut shapes =
            call.arguments[..vectors].iter().filter_map(Value::numeric).map(|ty| ty.shape);
        let shape = match name {
            "cross" => Shape::Vector(3),
            _ => shapes.try_fold(Shape::Scalar, Shape::common)?,
        };
        let ty = Scalar::Float.with(if shape.is_matrix() {
            Shape::vector(shape.count().min(4))
        } else {
            shape
        });
        for (index, argument) in call.arguments.iter_mut().enumerate() {
            self.convert(argument, if index < vectors { ty } else { Scalar::Float.alone() });
        }
        let result =
            if ["length", "distance"].contains(&name) { Scalar::Float.alone() } else { ty };
        // naga has these only for vectors.
        let for_scalars = match name {
            "length" => "abs(a)",
            "distance" => "abs(a - b)",
            "normalize" => "a / abs(a)",
            "reflect" => "a - 2.0 * a * b * b",
            "refract" => "refract(float2(a, 0), float2(b, 0), c).x",
            _ => "b * c < 0.0 ? a : -a",
        };
        Some(match ty.shape {
            Shape::Scalar => self.by_formula(call, ty, ty, &format!("return {for_scalars};")),
            _ => call.value(result),
        })
    }

    fn dot(&mut self, call: &mut Call<'_>) -> Option<Value> {
        let common = call.common_type()?;
        let ty = common.scalar.max(Scalar::Int).with(common.shape);
        if ty.scalar == Scalar::Float && matches!(ty.shape, Shape::Vector(_)) {
            self.convert_arguments(call, ty);
            self.edits.replace(call.callee.clone(), "dot");
            return Some(call.value(ty.scalar.alone()));
        }
        let sum = sum_of_products(ty.components_of("a").iter(), ty.components_of("b").iter());
        Some(self.by_formula(call, ty, ty.scalar.alone(), &format!("return {sum};")))
    }

    /// Lowers `mul`. If the inner sizes differ, the larger side is cut short.
    fn product(&mut self, call: &mut Call<'_>, left: Numeric, right: Numeric) -> Option<Value> {
        let scalar = left.scalar.max(right.scalar).max(Scalar::Int);
        let (rows, left_inner, right_inner, columns) = match (left.shape, right.shape) {
            (Shape::Scalar, shape) | (shape, Shape::Scalar) => {
                let ty = scalar.with(shape);
                self.convert_arguments(call, ty);
                let function =
                    self.row_by_row(ty, &[ty, ty], |rows| format!("{} * {}", rows[0], rows[1]));
                return Some(self.redirect(call, function, ty));
            }
            (Shape::Vector(_), Shape::Vector(_)) => return self.dot(call),
            (Shape::Vector(size), Shape::Matrix { rows, columns }) => {
                (None, size, rows, Some(columns))
            }
            (Shape::Matrix { rows, columns }, Shape::Vector(size)) => {
                (Some(rows), columns, size, None)
            }
            (Shape::Matrix { rows, columns: inner }, Shape::Matrix { rows: other, columns }) => {
                (Some(rows), inner, other, Some(columns))
            }
        };
        let inner = left_inner.min(right_inner);
        let shaped = |rows: Option<u8>, columns: Option<u8>| {
            scalar.with(match rows.zip(columns) {
                Some((rows, columns)) => Shape::Matrix { rows, columns },
                None => Shape::vector(rows.or(columns).unwrap_or(1)),
            })
        };
        let (left, right, result) =
            (shaped(rows, Some(inner)), shaped(Some(inner), columns), shaped(rows, columns));
        self.convert(&mut call.arguments[0], left);
        self.convert(&mut call.arguments[1], right);
        if !left.is_emulated() && !right.is_emulated() && scalar == Scalar::Float {
            return Some(call.value(result));
        }
        let (of_left, of_right) = (left.components_of("a"), right.components_of("b"));
        let columns = usize::from(columns.unwrap_or(1));
        let mut components = Vec::new();
        for row in of_left.chunks(inner.into()) {
            let in_column =
                |column| sum_of_products(row.iter(), of_right.iter().skip(column).step_by(columns));
            components.extend((0..columns).map(in_column));
        }
        let function = self.helper_of_components(result, &[left, right], &components);
        Some(self.redirect(call, function, result))
    }

    fn transpose(&mut self, call: &mut Call<'_>, given: Numeric) -> Option<Value> {
        let Shape::Matrix { rows, columns } = given.shape else { return None };
        let result = given.scalar.with(Shape::Matrix { rows: columns, columns: rows });
        if !given.is_emulated() && given.scalar == Scalar::Float {
            return Some(Value::new(result, call.range.clone()));
        }
        let all = given.components_of("a");
        let column = |column| all.iter().skip(column).step_by(columns.into()).cloned();
        let components: Vec<_> = (0..columns.into()).flat_map(column).collect();
        let function = self.helper_of_components(result, &[given], &components);
        Some(self.redirect(call, function, result))
    }

    fn any_or_all(&mut self, call: &mut Call<'_>, given: Numeric) -> Value {
        let (ty, result) = (Scalar::Bool.with(given.shape), Scalar::Bool.alone());
        if matches!(ty.shape, Shape::Vector(_)) {
            self.convert_arguments(call, ty);
            return call.value(result);
        }
        let test = ty.components_of("a").join(if call.name == "any" { " || " } else { " && " });
        self.by_formula(call, ty, result, &format!("return {test};"))
    }

    fn clip(&mut self, call: &mut Call<'_>, given: Numeric) -> Value {
        self.effects.outside += 1;
        let ty = Scalar::Float.with(given.shape);
        self.convert_arguments(call, ty);
        if !ty.shape.is_matrix() {
            return Value::new(Type::Unknown, call.range.clone());
        }
        let body: String = ty.rows_of("a").iter().map(|row| format!("clip({row}); ")).collect();
        let parameter = format!("{} a", self.spell(ty));
        let function = self.helpers.function("void", &parameter, &body);
        self.redirect(call, function, Type::Unknown)
    }
}

/// What a function of a wave or a quad gives for a first argument.
fn wave_result(name: &str, first: Option<Numeric>) -> Option<Numeric> {
    match name {
        "WaveIsFirstLane" | "WaveActiveAnyTrue" | "WaveActiveAllTrue" => Some(Scalar::Bool.alone()),
        "WaveGetLaneCount" | "WaveGetLaneIndex" | "WaveActiveCountBits" | "WavePrefixCountBits" => {
            Some(Scalar::Uint.alone())
        }
        "WaveActiveBallot" => Some(Scalar::Uint.with(Shape::Vector(4))),
        "WaveActiveAllEqual" => None,
        _ => first.filter(|_| {
            ["Wave", "Quad", "EvaluateAttribute"].iter().any(|start| name.starts_with(start))
        }),
    }
}
