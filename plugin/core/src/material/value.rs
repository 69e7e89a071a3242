//! The values that parameters are set to, and whether one fits a type.

use std::panic::Location;

use serde::{Deserialize, Deserializer, de::Error};

use crate::{Code, Diagnostic, SampleType, Span, reflection::Shape};

/// A parameter's value, before it is known what type the shader gives it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A switch. It fits an integer too.
    Bool(bool),
    /// A whole number. It fits a float too.
    Integer(i64),
    /// A number with a fraction.
    Float(f64),
    /// A colour in linear RGBA. It fits a vector of four floats, or of three without its alpha.
    Color([f32; 4]),
    /// The components of a vector, the columns of a matrix or the elements of an array.
    List(Vec<Value>),
    /// An image.
    Texture {
        /// Its asset path, which is empty if it was made in code.
        path: String,
        /// Whether its file holds colours, and not data such as normals.
        is_srgb: bool,
    },
}

/// Where a value was set: in a material file, or in the game's code.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceLine {
    pub(super) file: String,
    pub(super) span: Option<Span>,
}

/// One parameter that a material sets.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assignment {
    /// The name that the shader declares.
    pub name: String,
    /// What it is set to.
    pub value: Value,
    /// Where an error in it is shown.
    pub line: SourceLine,
}

impl SourceLine {
    /// A line of Rust.
    pub fn in_code(location: &Location<'_>) -> Self {
        let span = Span { line: location.line(), column: location.column(), excerpt: "".into() };
        Self { file: location.file().to_owned(), span: Some(span) }
    }

    /// No line, as for a value that an inspector has set.
    pub fn unknown() -> Self {
        Self { file: "a material".to_owned(), span: None }
    }

    /// An error in what is set here.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Parameter, &self.file, message).at(self.span.clone())
    }
}

impl Assignment {
    /// Sets a parameter.
    pub fn new(name: impl Into<String>, value: Value, line: SourceLine) -> Self {
        Self { name: name.into(), value, line }
    }
}

impl Value {
    /// Its numbers as a buffer holds them, column by column, or `None` if it does not fit a type.
    /// An array may be given fewer elements than it has.
    pub(super) fn words(&self, shape: Shape) -> Option<Vec<u32>> {
        let each = (shape.rows * shape.columns) as usize;
        let mut words = Vec::new();
        self.add_words(shape, &mut words)?;
        let most = each * shape.length.unwrap_or(1) as usize;
        let is_whole = words.len() == most
            || shape.length.is_some() && words.len() < most && words.len().is_multiple_of(each);
        is_whole.then_some(words)
    }

    fn add_words(&self, shape: Shape, words: &mut Vec<u32>) -> Option<()> {
        match (self, shape.scalar) {
            (Self::List(items), _) => {
                items.iter().try_for_each(|item| item.add_words(shape, words))?
            }
            (Self::Color(rgba), SampleType::Float) if shape.columns == 1 && shape.rows >= 3 => {
                words.extend(rgba.iter().take(shape.rows as usize).map(|part| part.to_bits()));
            }
            (Self::Float(number), SampleType::Float) => words.push((*number as f32).to_bits()),
            (Self::Integer(number), SampleType::Float) => words.push((*number as f32).to_bits()),
            (Self::Integer(number), SampleType::Int) => {
                words.push(i32::try_from(*number).ok()?.cast_unsigned())
            }
            (Self::Integer(number), SampleType::Uint) => words.push(u32::try_from(*number).ok()?),
            (Self::Bool(is_set), SampleType::Int | SampleType::Uint) => {
                words.push(u32::from(*is_set))
            }
            _ => return None,
        }
        Some(())
    }

    /// How a message refers to it.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Bool(is_set) => format!("`{is_set}`"),
            Self::Integer(number) => format!("the integer {number}"),
            Self::Float(number) => format!("the float {:?}", *number as f32),
            Self::Color(_) => "a colour".to_owned(),
            Self::List(items) => match items.first() {
                Some(first) => {
                    format!("a list of {}, starting with {}", items.len(), first.describe())
                }
                None => "an empty list".to_owned(),
            },
            Self::Texture { .. } => "a texture".to_owned(),
        }
    }
}

/// Reads `#rrggbb` or `#rrggbbaa`, which is sRGB as in any painting program.
fn hex_color(digits: &str) -> Option<[f32; 4]> {
    let number = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    let bytes = match digits.len() {
        6 => number << 8 | 0xff,
        8 => number,
        _ => return None,
    };
    let [red, green, blue, alpha] = bytes.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
    let linear =
        |part: f32| if part <= 0.04045 { part / 12.92 } else { ((part + 0.055) / 1.055).powf(2.4) };
    Some([linear(red), linear(green), linear(blue), alpha])
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, deny_unknown_fields)]
        #[serde(
            expecting = "expected a number, a list, \"#rrggbb\", an image's path, or (path: \"...\", srgb: false)"
        )]
        enum Written {
            Bool(bool),
            Integer(i64),
            Float(f64),
            Text(String),
            List(Vec<Value>),
            Image { path: String, srgb: bool },
        }
        Ok(match Written::deserialize(deserializer)? {
            Written::Bool(is_set) => Self::Bool(is_set),
            Written::Integer(number) => Self::Integer(number),
            Written::Float(number) => Self::Float(number),
            Written::List(items) => Self::List(items),
            Written::Image { path, srgb } => Self::Texture { path, is_srgb: srgb },
            Written::Text(text) => match text.strip_prefix('#') {
                Some(digits) => Self::Color(hex_color(digits).ok_or_else(|| {
                    D::Error::custom(format!("`{text}` is not a colour such as \"#ff8800\""))
                })?),
                None => Self::Texture { path: text, is_srgb: true },
            },
        })
    }
}
