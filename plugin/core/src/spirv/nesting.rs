//! Checks that types and constants can be walked: they have no cycles, and a bounded size.

use hashbrown::{HashMap, HashSet};
use rspirv::{dr::Module, spirv::Op};

use super::Operands;
use crate::{
    Code,
    limits::{self, TYPE_SIZE},
};

pub(super) fn check(module: &Module) -> Result<(), (Code, String)> {
    let malformed = |id, what| (Code::Spirv, format!("the SPIR-V is malformed: %{id} {what}"));
    // The depth and size of each global so far.
    let mut measures = HashMap::new();
    let mut announced = HashSet::new();
    for global in &module.types_global_values {
        if global.op() == Op::TypeForwardPointer {
            announced.insert(global.id(0));
            measures.insert(global.id(0), (1, 1));
        }
        let Some(id) = global.result_id else { continue };
        if announced.contains(&id) && global.op() != Op::TypePointer {
            return Err(malformed(id, "is announced as a pointer, but is none"));
        }
        if matches!(global.op(), Op::TypeVector | Op::TypeMatrix)
            && !(2..=16).contains(&global.literal(1))
        {
            return Err(malformed(id, "has an impossible number of components"));
        }
        let (mut depth, mut size) = (1, 1);
        for part in global.ids(0) {
            let (its_depth, its_size) = measures
                .get(&part)
                .ok_or_else(|| malformed(part, "is used before it is defined"))?;
            if global.op().is_type() || global.op() == Op::ConstantComposite {
                depth = depth.max(its_depth + 1);
            }
            if global.op().is_type() && global.op() != Op::TypeFunction {
                size += its_size;
            }
        }
        if depth > limits::NESTING || size > TYPE_SIZE {
            let nesting = limits::NESTING;
            let message =
                format!("a type nests over {nesting} deep or has over {TYPE_SIZE} members");
            return Err((Code::Limit, message));
        }
        measures.insert(id, (depth, size));
    }
    let is_scalar = |op| matches!(op, Op::TypeBool | Op::TypeInt | Op::TypeFloat);
    let globals = module.types_global_values.iter();
    let scalars: HashSet<_> =
        globals.clone().filter(|global| is_scalar(global.op())).map(Operands::result).collect();
    match globals
        .into_iter()
        .find(|global| global.op() == Op::TypeVector && !scalars.contains(&global.id(0)))
    {
        Some(vector) => {
            Err(malformed(vector.result(), "is a vector of something else than scalars"))
        }
        None => Ok(()),
    }
}
