//! Shader defs, between Bevy's form and the core's.

use bevy::shader::ShaderDefVal;
use shader_kiln::{DefValue, Defs};

/// Of two defs with one name the later wins, as in Bevy.
pub(crate) fn from_bevy(defs: &[ShaderDefVal]) -> Defs {
    let convert = |def: &ShaderDefVal| match def.clone() {
        ShaderDefVal::Bool(name, value) => (name, value.into()),
        ShaderDefVal::Int(name, value) => (name, value.into()),
        ShaderDefVal::UInt(name, value) => (name, value.into()),
    };
    defs.iter().map(convert).collect()
}

/// Leaves out text, which no WGSL shader that compiles can be using.
pub(crate) fn to_bevy(defs: &Defs) -> Vec<ShaderDefVal> {
    let convert = |(name, value): (&String, &DefValue)| match *value {
        DefValue::Bool(value) => Some(ShaderDefVal::Bool(name.clone(), value)),
        DefValue::Int(value) => Some(ShaderDefVal::Int(name.clone(), value)),
        DefValue::UInt(value) => Some(ShaderDefVal::UInt(name.clone(), value)),
        _ => None,
    };
    defs.iter().filter_map(convert).collect()
}

/// The defs of several pipelines that must make do with one module.
#[derive(PartialEq)]
pub(crate) struct SharedDefs {
    /// Those that every pipeline has, with the same value.
    pub agreed: Defs,
    pub disputed: Defs,
}

impl SharedDefs {
    pub fn of(defs: &Defs) -> Self {
        Self { agreed: defs.clone(), disputed: Defs::new() }
    }

    /// These, with one more pipeline's.
    pub fn with(&self, defs: &Defs) -> Self {
        let mut agreed = self.agreed.clone();
        agreed.retain(|name, value| defs.get(name) == Some(value));
        let mut disputed: Defs =
            [defs, &self.agreed, &self.disputed].into_iter().flat_map(Defs::clone).collect();
        disputed.retain(|name, _| !agreed.contains_key(name));
        Self { agreed, disputed }
    }
}
