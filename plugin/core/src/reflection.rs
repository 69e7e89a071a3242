//! What a compiled module declares and needs, beyond the summary in [`Reflection`](crate::Reflection).

pub use crate::{
    gate::UnmetRequirement,
    reflect::{BufferLayout, Field, RustField, StructLayout},
};
