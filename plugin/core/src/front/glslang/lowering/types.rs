//! HLSL's types, and its rules for bringing two of them together.

use std::{fmt, rc::Rc};

/// In the order of HLSL's promotions: the greater of two is the type of their sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    Double,
}

/// The names of the scalar types, to which a size such as `3` or `4x4` may be added.
const SCALAR_NAMES: &[(&str, Scalar)] = &[
    ("bool", Scalar::Bool),
    ("int", Scalar::Int),
    ("int32_t", Scalar::Int),
    ("min12int", Scalar::Int),
    ("min16int", Scalar::Int),
    ("uint", Scalar::Uint),
    ("uint32_t", Scalar::Uint),
    ("dword", Scalar::Uint),
    ("min16uint", Scalar::Uint),
    ("float", Scalar::Float),
    ("float32_t", Scalar::Float),
    ("half", Scalar::Float),
    ("min10float", Scalar::Float),
    ("min16float", Scalar::Float),
    ("double", Scalar::Double),
    ("float64_t", Scalar::Double),
];

impl Scalar {
    pub fn is_float(self) -> bool {
        self >= Self::Float
    }

    pub fn with(self, shape: Shape) -> Numeric {
        Numeric { scalar: self, shape }
    }

    pub fn alone(self) -> Numeric {
        self.with(Shape::Scalar)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    /// A vector of one component counts as this too.
    Scalar,
    Vector(u8),
    Matrix {
        rows: u8,
        columns: u8,
    },
}

impl Shape {
    pub fn vector(size: u8) -> Self {
        if size == 1 { Self::Scalar } else { Self::Vector(size) }
    }

    pub fn count(self) -> u8 {
        match self {
            Self::Scalar => 1,
            Self::Vector(size) => size,
            Self::Matrix { rows, columns } => rows * columns,
        }
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix { .. })
    }

    /// Whether its components stand in one row or one column.
    fn is_flat(self) -> bool {
        !matches!(self, Self::Matrix { rows: 2.., columns: 2.. })
    }

    /// Whether HLSL converts a value of this shape to another, by repeating it or cutting it short.
    pub fn converts_to(self, other: Self) -> bool {
        match (self, other) {
            _ if self.count() == 1 || other.count() == 1 => true,
            (Self::Matrix { rows, columns }, Self::Matrix { rows: fewer, columns: narrower }) => {
                fewer <= rows && narrower <= columns
            }
            _ if self.is_flat() && other.is_flat() => other.count() <= self.count(),
            _ => other.count() == self.count(),
        }
    }

    /// The shape in which two operands meet: a scalar is repeated, and the larger one is cut short.
    pub fn common(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Scalar, shape) | (shape, Self::Scalar) => Some(shape),
            _ if self.count() == 1 => Some(other),
            _ if other.count() == 1 || other.converts_to(self) => Some(self),
            _ => self.converts_to(other).then_some(other),
        }
    }
}

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Numeric {
    pub scalar: Scalar,
    pub shape: Shape,
}

impl Numeric {
    /// The type that a word such as `half3` or `float4x4` names.
    pub fn named(word: &str) -> Option<Self> {
        SCALAR_NAMES.iter().find_map(|(name, scalar)| {
            let shape = match *word.strip_prefix(name)?.as_bytes() {
                [] => Shape::Scalar,
                [size @ b'1'..=b'4'] => Shape::vector(size - b'0'),
                [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
                    Shape::Matrix { rows: rows - b'0', columns: columns - b'0' }
                }
                _ => return None,
            };
            Some(scalar.with(shape))
        })
    }

    /// Whether this is a matrix that SPIR-V does not have: one that is not of floats, or that has a
    /// single row or column. It is lowered to a struct that holds an array of its rows.
    pub fn is_emulated(self) -> bool {
        self.shape.is_matrix() && (!self.scalar.is_float() || self.shape.is_flat())
    }

    /// The type of a matrix's row. Any other type is its own row.
    pub fn row(self) -> Self {
        match self.shape {
            Shape::Matrix { columns, .. } => self.scalar.with(Shape::vector(columns)),
            _ => self,
        }
    }

    /// An expression for each row of a variable of this type.
    pub fn rows_of(self, variable: &str) -> Vec<String> {
        let Shape::Matrix { rows, .. } = self.shape else { return vec![variable.to_owned()] };
        let member = if self.is_emulated() { ".rows" } else { "" };
        (0..rows).map(|row| format!("{variable}{member}[{row}]")).collect()
    }

    /// An expression for each component of a variable of this type, row by row.
    pub fn components_of(self, variable: &str) -> Vec<String> {
        let suffixes = match self.row().shape {
            Shape::Vector(size) => &[".x", ".y", ".z", ".w"][..size.into()],
            _ => &[""],
        };
        let rows = self.rows_of(variable);
        let in_row = |row: &String| -> Vec<_> {
            suffixes.iter().map(|suffix| format!("{row}{suffix}")).collect()
        };
        rows.iter().flat_map(in_row).collect()
    }
}

/// The name that HLSL has for the type.
impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = SCALAR_NAMES.iter().find(|(_, scalar)| *scalar == self.scalar);
        f.write_str(named.map_or("", |(name, _)| name))?;
        match self.shape {
            Shape::Scalar => Ok(()),
            Shape::Vector(size) => write!(f, "{size}"),
            Shape::Matrix { rows, columns } => write!(f, "{rows}x{columns}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    /// `void`, a sampler, a 64-bit integer, or the type of a faulty expression.
    Unknown,
    Numeric(Numeric),
    /// A matrix that SPIR-V does not have, in a struct or a buffer, whose layout must not change.
    Unsupported(Numeric),
    /// An index into the list of structs.
    Struct(usize),
    /// The length is missing if it could not be worked out.
    Array(Rc<Type>, Option<usize>),
    Resource(Resource, Rc<Type>),
}

/// The kind of a texture or a buffer. The type of its elements goes with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Resource {
    /// The number is that of the coordinates that pick a texel.
    Texture(u8),
    Structured,
    ByteAddress,
}

impl Type {
    pub fn numeric(&self) -> Option<Numeric> {
        if let Self::Numeric(numeric) = self { Some(*numeric) } else { None }
    }
}

impl From<Numeric> for Type {
    fn from(numeric: Numeric) -> Self {
        Self::Numeric(numeric)
    }
}

#[derive(Default)]
pub(super) struct Struct {
    /// The name by which a generated function can know it. It has none while it is being declared,
    /// or if it is local.
    pub global_name: Option<String>,
    /// The name under which its methods are filed.
    pub path: String,
    pub members: Vec<(String, Type)>,
    /// The scalars in it, unless it holds a resource or an array of unknown length.
    pub scalar_count: Option<usize>,
    pub has_methods: bool,
    /// Whether a member says in which order its matrix is stored.
    pub orders_matrices: bool,
}
