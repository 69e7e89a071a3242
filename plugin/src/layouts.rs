//! The main world's copy of the layouts that materials take from their shaders' reflection.

use std::{collections::HashMap, sync::Arc};

use bevy::{prelude::*, render::render_resource::BindGroupLayoutDescriptor};
use shader_kiln::{DefValue, material::MaterialLayout, reflection::ShaderTraits};

use crate::assets::ShaderId;

/// A shader, and the bind group that its kind of material has.
pub(crate) type LayoutKey = (ShaderId, u32);

/// What the live version of a shader asks of its material.
#[derive(Debug)]
pub(crate) struct Layout {
    /// This is `None` if the shader has never compiled. Its material then binds nothing.
    pub reflected: Option<MaterialLayout>,
    /// The value of the def that tells its pipelines from those of another layout.
    pub def: DefValue,
    pub descriptor: BindGroupLayoutDescriptor,
}

impl Layout {
    pub fn new(reflected: Option<MaterialLayout>) -> Self {
        let entries = reflected.as_ref().map_or(&[][..], |layout| &layout.entries);
        let descriptor = BindGroupLayoutDescriptor::new("shader_material", entries);
        let def = reflected.as_ref().map_or(DefValue::UInt(0), MaterialLayout::def_value);
        Self { reflected, def, descriptor }
    }

    pub fn traits(&self) -> ShaderTraits {
        self.reflected.as_ref().map(|layout| layout.traits).unwrap_or_default()
    }
}

/// Two layouts are equal if they can share pipelines. Their defaults may differ.
impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        self.def == other.def && self.descriptor == other.descriptor
    }
}

impl Eq for Layout {}

impl std::hash::Hash for Layout {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.def.hash(state);
    }
}

/// Each layout that has been asked for. It is `None` until its shader has been compiled.
#[derive(Resource, Default)]
pub(crate) struct Layouts(pub HashMap<LayoutKey, Option<Arc<Layout>>>);
