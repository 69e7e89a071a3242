//! What Bevy is given to build a pipeline from.

use std::sync::Arc;

use bevy::shader::{Shader, Source};
use shader_kiln::{Defs, Files, Module, WgslOutline};

#[derive(Clone)]
pub(crate) enum Content {
    Spirv(Arc<Module>),
    /// SPIR-V for one stage of one pipeline, which Bevy hands to the driver unread.
    ForDriver(Arc<[u8]>),
    /// One of the game's WGSL files, for Bevy to compose.
    Source(Arc<WgslSource>),
    /// A foreign shader, as it is.
    Stock(Arc<Shader>),
}

#[derive(PartialEq)]
pub(crate) struct WgslSource {
    pub text: Arc<str>,
    pub defs: Defs,
    /// Each after those that it imports.
    pub imports: Vec<Import>,
}

/// A module that a shader needs.
#[derive(Clone, PartialEq)]
pub(crate) struct Import {
    /// As `#import` spells it.
    pub name: String,
    /// The text and defs of one of the game's files. Bevy has the others already.
    pub file: Option<(Arc<str>, Defs)>,
}

impl WgslSource {
    /// Text whose imports and defs have been resolved already.
    pub fn flat(text: String) -> Self {
        Self { text: text.into(), defs: Defs::new(), imports: Vec::new() }
    }

    pub fn new(outline: &WgslOutline, defs: Defs, files: &dyn Files) -> Self {
        let import = |(name, text): &(String, Arc<str>)| {
            let library = files.library(name).unwrap_or_default();
            let file = library.loaded.is_none().then(|| (text.clone(), library.defs));
            Import { name: name.clone(), file }
        };
        Self {
            text: outline.text.clone(),
            defs,
            imports: outline.modules.iter().map(import).collect(),
        }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Spirv(this), Self::Spirv(other)) => {
                Arc::ptr_eq(this, other) || this.spirv() == other.spirv()
            }
            (Self::ForDriver(this), Self::ForDriver(other)) => this == other,
            (Self::Source(this), Self::Source(other)) => this == other,
            (Self::Stock(this), Self::Stock(other)) => {
                Arc::ptr_eq(this, other) || is_same_wgsl(this, other)
            }
            _ => false,
        }
    }
}

fn is_same_wgsl(this: &Shader, other: &Shader) -> bool {
    matches!((&this.source, &other.source), (Source::Wgsl(this), Source::Wgsl(other)) if this == other)
        && this.shader_defs == other.shader_defs
}
