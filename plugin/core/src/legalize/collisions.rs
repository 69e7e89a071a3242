//! Refuses an entry point that uses two resources at one binding.

use std::collections::HashMap;

use super::{
    dead_functions::ids_used_by,
    editor::{Editor, Outcome},
};
use crate::{Code, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    for entry in &e.module.entry_points {
        let used = ids_used_by(e, vec![entry.id(1)]);
        let mut taken = HashMap::new();
        for variable in e.variables().into_iter().filter(|it| used.contains(&it.id)) {
            let Some((group, binding)) = e.slot(variable.id) else { continue };
            let Some(other) = taken.insert((group, binding), variable) else { continue };
            let (first, second) = (e.variable_name(other), e.variable_name(variable));
            let message =
                format!("`{first}` and `{second}` are both at group {group}, binding {binding}");
            let help = "give one another binding, in the source or with `remap` in kiln.ron";
            return Err(e.declaration(&second).error(Code::Binding, message).with_help(help));
        }
    }
    Ok(())
}
