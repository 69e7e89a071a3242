//! Gives every language the vertex and instance indices of wgpu, which include the draw's base.
//!
//! Slang and vkd3d write `SV_VertexID` as `VertexIndex - BaseVertex`. naga cannot read a base, and
//! Bevy's mesh data is indexed with it included, so the subtraction goes, as glslang and DXC leave
//! it out. In GLSL the author asked for it; there the base stays, to be refused.

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::{BuiltIn, Decoration, Op};

use super::editor::{Edit, Editor, Outcome};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    // The built-in that each variable or value is.
    let mut values = HashMap::new();
    for variable in e.variables() {
        let built_in = match e.built_in(variable.id, None) {
            // These are OpenGL's names for the two indices.
            Some(BuiltIn::VertexId) => BuiltIn::VertexIndex,
            Some(BuiltIn::InstanceId) => BuiltIn::InstanceIndex,
            Some(built_in) => built_in,
            None => continue,
        };
        e.decorate(variable.id, None, vec![Decoration::BuiltIn.into(), built_in.into()]);
        values.insert(variable.id, built_in);
    }
    let is_base =
        |built_in: &BuiltIn| matches!(built_in, BuiltIn::BaseVertex | BuiltIn::BaseInstance);
    if e.is_glsl || !values.values().any(is_base) {
        return Ok(());
    }
    let is_copy = |op| matches!(op, Op::Load | Op::Bitcast | Op::CopyObject);
    e.rewrite(|e, inst| {
        match (inst.op(), values.get(&inst.id(0)).copied(), values.get(&inst.id(1))) {
            (op, Some(built_in), _) if is_copy(op) => drop(values.insert(inst.result(), built_in)),
            (Op::ISub, Some(BuiltIn::VertexIndex), Some(BuiltIn::BaseVertex))
            | (Op::ISub, Some(BuiltIn::InstanceIndex), Some(BuiltIn::BaseInstance)) => {
                return Ok(Edit::Value(e.bitcast(inst.id(0), inst.ty())));
            }
            _ => {}
        }
        Ok(Edit::Keep)
    })?;

    values.retain(|_, built_in| is_base(built_in));
    let others = e.instructions().filter(|inst| !is_copy(inst.op()));
    let used: HashSet<_> =
        others.flat_map(|inst| inst.ids(0)).filter_map(|id| values.get(&id)).collect();
    e.rewrite(|_, inst| match values.get(&inst.result()) {
        Some(base) if !used.contains(base) => Ok(Edit::Remove),
        _ => Ok(Edit::Keep),
    })
}
