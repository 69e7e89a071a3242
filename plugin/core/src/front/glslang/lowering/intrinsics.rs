//! HLSL's own functions. Those that work on each component are a table; `algebra` has the rest.

use std::ops::Range;

use super::{
    Lowering, Step, Stop, Value,
    helpers::PARAMETERS,
    refuse,
    types::{Numeric, Scalar, Shape, Type},
};

/// A call whose arguments have been lowered.
pub(super) struct Call<'a> {
    pub name: &'a str,
    /// The range of the name.
    pub callee: Range<usize>,
    pub range: Range<usize>,
    pub arguments: &'a mut [Value],
    /// Whether the shader has functions of its own by this name.
    pub is_declared: bool,
}

impl Call<'_> {
    /// The type in which all the arguments meet, if they are numbers.
    pub fn common_type(&self) -> Option<Numeric> {
        let types = self.arguments.iter().map(Value::numeric);
        types.reduce(|first, second| {
            let (first, second) = (first?, second?);
            Some(first.scalar.max(second.scalar).with(first.shape.common(second.shape)?))
        })?
    }

    /// The call's value, where glslang's own function is left to work it out.
    pub fn value(&self, ty: impl Into<Type>) -> Value {
        let is_constant = self.arguments.iter().all(|argument| argument.is_constant);
        Value { is_constant, ..Value::new(ty, self.range.clone()) }
    }
}

/// The scalar in which a function takes its arguments.
#[derive(Clone, Copy)]
enum Takes {
    Only(Scalar),
    /// The scalar type is that of the arguments, or this one if it is greater.
    AtLeast(Scalar),
    /// `int` or `uint`.
    Integer,
}

const FLOAT: Takes = Takes::Only(Scalar::Float);
const NUMBER: Takes = Takes::AtLeast(Scalar::Int);

/// Functions that work on each component: their names, how many arguments they take and in which
/// scalar, and the scalar of the result if that is another.
const COMPONENTWISE: &[(&str, usize, Takes, Option<Scalar>)] = &[
    (
        "acos asin atan ceil cos cosh ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine degrees exp \
         exp2 floor frac fwidth log log10 log2 radians round rsqrt sin sinh sqrt tan tanh trunc",
        1,
        FLOAT,
        None,
    ),
    ("atan2 fmod ldexp pow step", 2, FLOAT, None),
    ("lerp smoothstep", 3, FLOAT, None),
    ("rcp saturate", 1, Takes::AtLeast(Scalar::Float), None),
    ("fma", 3, Takes::AtLeast(Scalar::Float), None),
    ("isfinite isinf isnan", 1, FLOAT, Some(Scalar::Bool)),
    ("abs", 1, NUMBER, None),
    ("sign", 1, NUMBER, Some(Scalar::Int)),
    ("max min", 2, NUMBER, None),
    ("clamp mad", 3, NUMBER, None),
    ("asfloat", 1, NUMBER, Some(Scalar::Float)),
    ("asint", 1, NUMBER, Some(Scalar::Int)),
    ("asuint", 1, NUMBER, Some(Scalar::Uint)),
    ("countbits", 1, Takes::Only(Scalar::Uint), None),
    ("firstbithigh firstbitlow reversebits", 1, Takes::Integer, None),
    ("f16tof32", 1, Takes::Only(Scalar::Uint), Some(Scalar::Float)),
    ("f32tof16", 1, FLOAT, Some(Scalar::Uint)),
    ("and or", 2, Takes::Only(Scalar::Bool), None),
];

/// Functions that glslang does not have, or for which it writes what nothing can run.
const LACKING: &str = "abort asdouble msad4 noise dot2add dot4add_i8packed dot4add_u8packed \
    pack_u8 pack_s8 pack_clamp_u8 pack_clamp_s8 unpack_u8u32 unpack_s8s32 AddUint64 \
    GetRenderTargetSampleCount GetRenderTargetSamplePosition \
    GetAttributeAtVertex InterlockedCompareStore IsHelperLane QuadAny QuadAll WaveMatch";

fn is_among(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}

/// The value of a function for scalars or vectors `a`, `b` and `c` of one type, where glslang's own
/// is missing, is wrong, or evaluates an argument more than once.
fn formula(name: &str, ty: Numeric) -> Option<String> {
    Some(match (name, ty.scalar) {
        ("and", _) => "a && b".to_owned(),
        ("or", _) => "a || b".to_owned(),
        ("fmod", _) => "a % b".to_owned(),
        ("ldexp", _) => "a * exp2(b)".to_owned(),
        ("mad" | "fma", _) if !ty.scalar.is_float() || name == "fma" => "a * b + c".to_owned(),
        ("abs" | "asuint", Scalar::Uint) | ("asint", Scalar::Int) | ("asfloat", Scalar::Float) => {
            "a".to_owned()
        }
        ("sign", _) => {
            let int = Scalar::Int.with(ty.shape);
            format!("({int})(a > ({ty})0) - ({int})(a < ({ty})0)")
        }
        ("f16tof32" | "f32tof16", _) if ty.shape != Shape::Scalar => format!("{name}(a)"),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Lowers a call of one of HLSL's functions. `None` if it is no such call.
    pub(super) fn intrinsic(&mut self, mut call: Call<'_>) -> Step<Option<Value>> {
        let name = call.name;
        let is_old_sampling = ["tex1D", "tex2D", "tex3D", "texCUBE"].iter().any(|start| {
            name.strip_prefix(start)
                .is_some_and(|end| ["", "bias", "grad", "lod", "proj"].contains(&end))
        });
        if is_old_sampling && !call.is_declared {
            return Err(Stop::Refused {
                offset: call.callee.start,
                message: format!("`{name}` is Direct3D 9's, which glslang cannot compile"),
                help: Some(
                    "use a `Texture2D` and a `SamplerState`, and call `texture.Sample(sampler, uv)`",
                ),
            });
        }
        let splits_double = name == "asuint" && call.arguments.len() == 3;
        if (is_among(name, LACKING) || splits_double) && !call.is_declared {
            return refuse(call.callee.start, format!("glslang's HLSL lacks this `{name}`"));
        }
        let found = COMPONENTWISE
            .iter()
            .find(|(names, count, ..)| *count == call.arguments.len() && is_among(name, names));
        match found {
            Some(&(_, _, takes, gives)) => Ok(self.componentwise(&mut call, takes, gives)),
            None => self.other_intrinsic(&mut call),
        }
    }

    fn componentwise(
        &mut self,
        call: &mut Call<'_>,
        takes: Takes,
        gives: Option<Scalar>,
    ) -> Option<Value> {
        let common = call.common_type()?;
        let ty = match takes {
            Takes::Only(scalar) => scalar,
            Takes::AtLeast(scalar) => common.scalar.max(scalar),
            Takes::Integer => common.scalar.clamp(Scalar::Int, Scalar::Uint),
        }
        .with(common.shape);
        let result = gives.unwrap_or(ty.scalar).with(ty.shape);
        self.convert_arguments(call, ty);

        let parameters = vec![ty; call.arguments.len()];
        let for_row = formula(call.name, ty.row()).map(|value| {
            self.helper(
                result.row(),
                &vec![ty.row(); parameters.len()],
                &format!("return {value};"),
            )
        });
        let function = match for_row {
            _ if ty.shape.is_matrix() => {
                let for_row = for_row.as_deref().unwrap_or(call.name);
                self.row_by_row(result, &parameters, |rows| {
                    format!("{for_row}({})", rows.join(", "))
                })
            }
            Some(function) => function,
            None => {
                let integers: Option<Vec<i64>> =
                    call.arguments.iter().map(|argument| argument.integer).collect();
                let integer = match call.name {
                    "min" => integers.and_then(|all| all.into_iter().min()),
                    "max" => integers.and_then(|all| all.into_iter().max()),
                    _ => None,
                };
                return Some(Value { integer, ..call.value(result) });
            }
        };
        Some(self.redirect(call, function, result))
    }

    pub(super) fn convert_arguments(&mut self, call: &mut Call<'_>, ty: Numeric) {
        for argument in &mut *call.arguments {
            self.convert(argument, ty);
        }
    }

    /// Calls a generated function in the place of HLSL's.
    pub(super) fn redirect(
        &mut self,
        call: &Call<'_>,
        function: String,
        result: impl Into<Type>,
    ) -> Value {
        self.edits.replace(call.callee.clone(), function);
        Value::new(result, call.range.clone())
    }

    /// Lowers a function that gives its first argument's sine and cosine, or its two parts, through
    /// `out` arguments. These may have another scalar than the first.
    pub(super) fn with_outputs(&mut self, call: &mut Call<'_>) -> Step<Option<Value>> {
        let (Some(common), [input, outputs @ ..]) = (call.common_type(), &mut *call.arguments)
        else {
            return Ok(None);
        };
        let ty = Scalar::Float.with(input.numeric().map_or(common.shape, |input| input.shape));
        self.convert(input, ty);
        let name = self.spell(ty);
        let (mut parameters, mut copies, mut stores) =
            (format!("{name} a"), Vec::new(), String::new());
        for (output, parameter) in outputs.iter().zip(&PARAMETERS[1..]) {
            self.note_store(output)?;
            let given = output.numeric().unwrap_or(ty);
            parameters += &format!(", out {} {parameter}", self.spell(given));
            let copy = format!("{parameter}_copy");
            stores += &format!("{parameter} = {}; ", self.convert_text(&copy, ty, given));
            copies.push(copy);
        }
        let mut body = format!("{name} r = a, {}; ", copies.join(", "));
        for (index, row) in ty.rows_of("a").iter().enumerate() {
            let [result, first, last] = ["r", &copies[0], &copies[copies.len() - 1]]
                .map(|name| ty.rows_of(name).swap_remove(index));
            body += &match call.name {
                "sincos" => format!("{first} = sin({row}); {last} = cos({row}); "),
                "modf" => format!("{first} = trunc({row}); {result} = {row} - {first}; "),
                _ => format!(
                    "{{ {} power; {result} = frexp({row}, power); {first} = power; }} ",
                    ty.row()
                ),
            };
        }
        let function =
            self.helpers.function(&name, &parameters, &format!("{body}{stores}return r;"));
        Ok(Some(self.redirect(call, function, ty)))
    }
}
