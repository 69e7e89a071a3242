//! Moves resources to the groups and bindings that the settings ask for.

use super::editor::{Editor, Outcome};
use crate::{Code, settings::Class, unit::Unit};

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
