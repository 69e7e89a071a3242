//! Defs that a game sets for all its shaders while it runs.

use bevy::prelude::*;
use shader_kiln::{DefValue, Defs, check_def};

use crate::coordinator::{Coordinator, Message};

/// Defs for every shader of the game's, such as a quality level. Bevy's own shaders do not get them.
///
/// A change rebuilds only the shaders that mention the def, and their objects draw as before until
/// the new pipelines are ready. These win over `kiln.ron`, and lose to the defs that a shader was loaded with.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_shader_kiln::ShaderDefs;
/// fn choose_low_quality(mut defs: ResMut<ShaderDefs>) {
///     defs.set("QUALITY", 0u32);
/// }
/// ```
#[derive(Resource, Clone, Debug, Default)]
pub struct ShaderDefs(Defs);

impl ShaderDefs {
    /// Sets a def. A name that is not an identifier is logged as an error.
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<DefValue>) {
        let (name, value) = (name.into(), value.into());
        match check_def(&name, &value) {
            Ok(()) => _ = self.0.insert(name, value),
            Err(fault) => error!("Cannot set a def, since {fault}."),
        }
    }

    /// Sets a def, for a resource that is inserted while the app is being built.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<DefValue>) -> Self {
        self.set(name, value);
        self
    }

    /// Leaves a def undefined, or as `kiln.ron` has it.
    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// The value that was set here.
    pub fn get(&self, name: &str) -> Option<&DefValue> {
        self.0.get(name)
    }

    pub(crate) fn send(&self, coordinator: &Coordinator) {
        coordinator.send(Message::DefsChanged(self.0.clone()));
    }
}

pub(crate) fn send_changes(defs: Res<ShaderDefs>, coordinator: Res<Coordinator>) {
    defs.send(&coordinator);
}
