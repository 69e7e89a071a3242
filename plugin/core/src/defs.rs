//! Shader defs: Bevy's name for preprocessor definitions.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Defs by name, in a fixed order.
pub type Defs = BTreeMap<String, DefValue>;

/// The value of a shader def.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DefValue {
    /// A switch. GLSL and HLSL see `1` or `0`.
    Bool(bool),
    /// A signed integer.
    Int(i32),
    /// An unsigned integer.
    UInt(u32),
    /// One line of any text, such as `0.5`. WGSL cannot use it.
    Text(String),
}

impl From<bool> for DefValue {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i32> for DefValue {
    fn from(value: i32) -> Self {
        Self::Int(value)
    }
}

impl From<u32> for DefValue {
    fn from(value: u32) -> Self {
        Self::UInt(value)
    }
}

/// Reads a value as Bevy reads a `#define`, keeping as text what is no integer or boolean.
impl From<&str> for DefValue {
    fn from(text: &str) -> Self {
        text.parse()
            .map(Self::UInt)
            .or_else(|_| text.parse().map(Self::Int))
            .or_else(|_| text.parse().map(Self::Bool))
            .unwrap_or_else(|_| Self::Text(text.to_owned()))
    }
}

impl fmt::Display for DefValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::UInt(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

impl Serialize for DefValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => value.serialize(serializer),
            Self::Int(value) => value.serialize(serializer),
            Self::UInt(value) => value.serialize(serializer),
            Self::Text(value) => value.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for DefValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected true, false, a number or a string")]
        enum RonValue {
            Bool(bool),
            Integer(i64),
            Float(f64),
            Text(String),
        }
        Ok(match RonValue::deserialize(deserializer)? {
            RonValue::Bool(value) => Self::Bool(value),
            RonValue::Integer(value) => Self::from(value.to_string().as_str()),
            RonValue::Float(value) => Self::Text(format!("{value:?}")),
            RonValue::Text(value) => Self::Text(value),
        })
    }
}

/// How the name of a def starts if it stands for one of a pipeline's constants.
pub(crate) const CONSTANT_PREFIX: &str = "override ";

/// The key of a pipeline constant that stands for every `override` with no other value. `check` sets
/// it when it has to guess.
pub(crate) const ANY_CONSTANT: &str = "with no default";

/// One of a pipeline's `constants` as one of that pipeline's defs. `key` is the name or the id of a
/// WGSL `override`, or of a specialization constant.
///
/// In this form it is part of the variant, in the cache, in recordings and in packs.
#[cfg(bevy_0_20)]
pub fn pipeline_constant(key: &str, value: f64) -> (String, DefValue) {
    (format!("{CONSTANT_PREFIX}{key}"), DefValue::from(value.to_string().as_str()))
}

/// Checks that a def can be written as one `#define` line, and says why if it cannot.
pub fn check_def(name: &str, value: &DefValue) -> Result<(), String> {
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let breaks_line = |text: &str| text.contains(['\n', '\r', '\0']) || text.ends_with('\\');
    match value {
        _ if !is_identifier => Err(format!("the def name {name:?} is not an identifier")),
        DefValue::Text(text) if breaks_line(text) => {
            Err(format!("the value of the def `{name}` is not one line"))
        }
        _ => Ok(()),
    }
}

/// Defs as a message lists them: `FOG, LIGHTS=4`.
#[cfg(feature = "bake")]
pub(crate) fn list(defs: &Defs) -> String {
    let one = |(name, value): (&String, &DefValue)| match value {
        DefValue::Bool(true) => name.clone(),
        _ => format!("{name}={value}"),
    };
    if defs.is_empty() {
        "no defs".to_owned()
    } else {
        defs.iter().map(one).collect::<Vec<_>>().join(", ")
    }
}
