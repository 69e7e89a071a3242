//! A parameter's value in Bevy's types, and the same in the core's.

use bevy::prelude::*;
use shader_kiln::{
    SampleType,
    material::{Parameter, ParameterKind, Value},
    reflection::Shape,
};

/// What a parameter is set to. Each of Bevy's number, vector, matrix and colour types converts to it,
/// and so do an image's handle and an array of any of those.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq, no_field_bounds)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
#[non_exhaustive]
pub enum ParameterValue {
    /// A `bool`, which a shader has as a `bool` or as an integer.
    Bool(bool),
    /// A signed integer. It fits a float too.
    Int(i32),
    /// An unsigned integer. It fits a float too.
    UInt(u32),
    /// A float.
    Float(f32),
    /// Two floats.
    Vec2(Vec2),
    /// Three floats.
    Vec3(Vec3),
    /// Four floats.
    Vec4(Vec4),
    /// A colour, which a shader gets as linear RGBA, or as RGB.
    Color(Color),
    /// A 2 by 2 matrix.
    Mat2(Mat2),
    /// A 3 by 3 matrix.
    Mat3(Mat3),
    /// A 4 by 4 matrix.
    Mat4(Mat4),
    /// The elements of an array, the components of an integer vector, or the columns of another matrix.
    Array(Vec<ParameterValue>),
    /// An image, or with `None` the shader's default.
    Texture(Option<Handle<Image>>),
}

macro_rules! from {
    ($($ty:ty => $convert:expr),* $(,)?) => {
        $(impl From<$ty> for ParameterValue {
            fn from(value: $ty) -> Self {
                $convert(value)
            }
        })*
    };
}

from! {
    bool => Self::Bool,
    i32 => Self::Int,
    u32 => Self::UInt,
    f32 => Self::Float,
    // This is the type of a literal that nothing else decides.
    f64 => |value| Self::Float(value as f32),
    Vec2 => Self::Vec2,
    Vec3 => Self::Vec3,
    Vec4 => Self::Vec4,
    IVec2 => |value: IVec2| value.to_array().into(),
    IVec3 => |value: IVec3| value.to_array().into(),
    IVec4 => |value: IVec4| value.to_array().into(),
    UVec2 => |value: UVec2| value.to_array().into(),
    UVec3 => |value: UVec3| value.to_array().into(),
    UVec4 => |value: UVec4| value.to_array().into(),
    Color => Self::Color,
    LinearRgba => |value| Self::Color(Color::LinearRgba(value)),
    Srgba => |value| Self::Color(Color::Srgba(value)),
    Mat2 => Self::Mat2,
    Mat3 => Self::Mat3,
    Mat4 => Self::Mat4,
    Handle<Image> => |value| Self::Texture(Some(value)),
}

impl<T: Into<Self>> From<Vec<T>> for ParameterValue {
    fn from(elements: Vec<T>) -> Self {
        Self::Array(elements.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for ParameterValue {
    fn from(elements: [T; N]) -> Self {
        Vec::from(elements).into()
    }
}

impl ParameterValue {
    pub(super) fn to_core(&self) -> Value {
        let floats =
            |all: &[f32]| Value::List(all.iter().map(|one| Value::Float((*one).into())).collect());
        match self {
            Self::Bool(is_set) => Value::Bool(*is_set),
            Self::Int(number) => Value::Integer((*number).into()),
            Self::UInt(number) => Value::Integer((*number).into()),
            Self::Float(number) => Value::Float((*number).into()),
            Self::Vec2(vector) => floats(&vector.to_array()),
            Self::Vec3(vector) => floats(&vector.to_array()),
            Self::Vec4(vector) => floats(&vector.to_array()),
            Self::Color(color) => Value::Color(color.to_linear().to_f32_array()),
            Self::Mat2(matrix) => floats(&matrix.to_cols_array()),
            Self::Mat3(matrix) => floats(&matrix.to_cols_array()),
            Self::Mat4(matrix) => floats(&matrix.to_cols_array()),
            Self::Array(elements) => Value::List(elements.iter().map(Self::to_core).collect()),
            Self::Texture(_) => Value::Texture { path: String::new(), is_srgb: true },
        }
    }

    /// A value in the type that a shader declares, unless it does not fit that.
    pub(super) fn typed(value: &Value, declared: &Parameter) -> Option<Self> {
        let ParameterKind::Numbers { shape, is_color, .. } = declared.kind else { return None };
        let numbers = declared.numbers_of(value)?;
        let elements = numbers.chunks((shape.rows * shape.columns) as usize);
        let mut elements = elements.map(|numbers| Self::element(numbers, shape, is_color));
        if shape.length.is_some() { Some(Self::Array(elements.collect())) } else { elements.next() }
    }

    fn element(numbers: &[f64], shape: Shape, is_color: bool) -> Self {
        let floats: Vec<f32> = numbers.iter().map(|number| *number as f32).collect();
        match (shape.scalar, shape.columns, numbers) {
            (SampleType::Int, _, [only]) => Self::Int(*only as i32),
            (SampleType::Uint, _, [only]) => Self::UInt(*only as u32),
            (SampleType::Int | SampleType::Uint, ..) => {
                Self::Array(numbers.chunks(1).map(|one| Self::element(one, shape, false)).collect())
            }
            (_, _, [only]) => Self::Float(*only as f32),
            (_, 1, [_, _]) => Self::Vec2(Vec2::from_slice(&floats)),
            (_, 1, [_, _, _]) if is_color => {
                LinearRgba::from_vec3(Vec3::from_slice(&floats)).into()
            }
            (_, 1, [_, _, _]) => Self::Vec3(Vec3::from_slice(&floats)),
            (_, 1, [_, _, _, _]) if is_color => {
                LinearRgba::from_vec4(Vec4::from_slice(&floats)).into()
            }
            (_, 1, [_, _, _, _]) => Self::Vec4(Vec4::from_slice(&floats)),
            (_, 2, _) if shape.rows == 2 => Self::Mat2(Mat2::from_cols_slice(&floats)),
            (_, 3, _) if shape.rows == 3 => Self::Mat3(Mat3::from_cols_slice(&floats)),
            (_, 4, _) if shape.rows == 4 => Self::Mat4(Mat4::from_cols_slice(&floats)),
            _ => floats.chunks(shape.rows as usize).map(<[f32]>::to_vec).collect::<Vec<_>>().into(),
        }
    }
}
