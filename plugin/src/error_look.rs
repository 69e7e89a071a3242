//! What a material draws while its shader has no version that works.

use bevy::{color::palettes::css, prelude::*};

/// What a material draws while its shader has no version that works.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
#[non_exhaustive]
pub enum ErrorLook {
    /// A checkerboard of two colours, in squares of 8 pixels. The default is magenta and black.
    Checkerboard(Color, Color),
    /// Nothing, as in stock Bevy.
    Hidden,
}

impl Default for ErrorLook {
    fn default() -> Self {
        Self::Checkerboard(css::MAGENTA.into(), Color::BLACK)
    }
}
