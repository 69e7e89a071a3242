//! Moves resources to the groups and bindings that the settings ask for.

use serde::{Deserialize, Serialize};

use super::{
    editor::{Editor, Outcome},
    register_shifts::Class,
};
use crate::{Code, unit::Unit};

/// One `remap` rule of the settings. It matches a resource that has all the stated properties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Remap {
    name: Option<String>,
    class: Option<Class>,
    group: Option<u32>,
    binding: Option<u32>,

    to_group: Option<u32>,
    to_binding: Option<u32>,
    /// Added to the binding.
    shift: i32,
}

impl Remap {
    fn destination(&self, (group, binding): (u32, u32)) -> Option<(u32, u32)> {
        let binding = self.to_binding.unwrap_or(binding).checked_add_signed(self.shift)?;
        Some((self.to_group.unwrap_or(group), binding))
    }
}

pub(super) fn run(e: &mut Editor) -> Outcome {
    let unit = e.unit;
    for variable in e.variables() {
        let Some((group, binding)) = e.slot(variable.id) else { continue };
        let names = [e.name(variable.id, None), e.name(e.element(variable.holds), None)];
        let class = Class::of(e, variable);
        let rule = unit.options.remap.iter().find(|rule| {
            rule.name.as_deref().is_none_or(|name| names.contains(&Some(name)))
                && rule.class.is_none_or(|wanted| wanted == class)
                && rule.group.is_none_or(|wanted| wanted == group)
                && rule.binding.is_none_or(|wanted| wanted == binding)
        });
        let Some(rule) = rule else { continue };
        let slot = rule.destination((group, binding)).ok_or_else(|| {
            let (name, shift) = (e.variable_name(variable), rule.shift);
            let message =
                format!("a remap shifts `{name}` by {shift}, out of the range of bindings");
            e.declaration(&name).error(Code::Binding, message)
        })?;
        e.set_slot(variable.id, slot);
    }
    Ok(())
}

/// The sampler of a combined sampler follows its texture, unless a rule has its name.
pub(super) fn of_split_sampler(unit: &Unit, name: &str, slot: (u32, u32)) -> (u32, u32) {
    let rule = unit.options.remap.iter().find(|rule| rule.name.as_deref() == Some(name));
    rule.and_then(|rule| rule.destination(slot)).unwrap_or(slot)
}
