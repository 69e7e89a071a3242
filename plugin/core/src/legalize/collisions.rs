//! Refuses an entry point that uses two resources at one binding, or two variables at one location.

use hashbrown::HashMap;
use rspirv::spirv::{Decoration, StorageClass};

use super::{
    dead_functions::ids_used_by,
    editor::{Editor, Outcome, Variable},
};
use crate::{Code, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    let variables = e.variables();
    for entry in &e.module.entry_points {
        let used = ids_used_by(e, vec![entry.id(1)]);
        let mut taken = HashMap::new();
        for &variable in variables.iter().filter(|variable| used.contains(&variable.id)) {
            let Some((place, help)) = place(e, variable) else { continue };
            let Some(other) = taken.insert(place.clone(), variable) else { continue };
            let (first, second) = (e.variable_name(other), e.variable_name(variable));
            let message = format!("`{first}` and `{second}` are both at {place}");
            // A flattened member is named after its path.
            let word = second.rsplit('.').next().unwrap_or_default();
            return Err(e.declaration(word).error(Code::Binding, message).with_help(help));
        }
    }
    Ok(())
}

/// Where a variable is, and how to move it.
fn place(e: &Editor, variable: Variable) -> Option<(String, &'static str)> {
    if let Some((group, binding)) = e.slot(variable.id) {
        let help = "give one another binding, in the source or with `remap` in kiln.ron";
        return Some((format!("group {group}, binding {binding}"), help));
    }
    let location = e.number(variable.id, None, Decoration::Location)?;
    let direction = match (variable.class, e.number(variable.id, None, Decoration::Index)) {
        (StorageClass::Input, _) => "input",
        (_, Some(1)) => "second-source output",
        _ => "output",
    };
    let help =
        "give every one a location, or none; an HLSL system value that wgpu lacks takes one too";
    Some((format!("{direction} location {location}"), help))
}
