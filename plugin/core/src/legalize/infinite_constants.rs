//! Makes infinities and NaNs from their bits at run time, since naga refuses them as constants.

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::Operand,
    spirv::{Capability, Op, StorageClass, Word},
};

use super::editor::{Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut infinite = HashSet::new();
    // These are the private variables that start with such a value.
    let mut initialized = Vec::new();
    for global in &e.module.types_global_values {
        let is_infinite = match (global.op(), e.ty(global.ty()), e.bits(global.result())) {
            (_, Type::Float { bits: 32 }, Some(bits)) => !f32::from_bits(bits as u32).is_finite(),
            (_, Type::Float { bits: 64 }, Some(bits)) => !f64::from_bits(bits).is_finite(),
            (Op::ConstantComposite, ..) => global.ids(0).iter().any(|id| infinite.contains(id)),
            (_, Type::Pointer(StorageClass::Private, _), _) if infinite.contains(&global.id(1)) => {
                initialized.push((global.result(), global.id(1)));
                false
            }
            _ => false,
        };
        infinite.extend(is_infinite.then_some(global.result()));
    }
    if infinite.is_empty() {
        return Ok(());
    }
    for mut global in e.take_globals() {
        if global.op() == Op::Variable && initialized.contains(&(global.result(), global.id(1))) {
            global.operands.truncate(1);
        }
        e.push_global(global);
    }

    let entry_points: HashSet<Word> =
        e.module.entry_points.iter().map(|entry| entry.id(1)).collect();
    let mut functions = std::mem::take(&mut e.module.functions);
    let outcome = functions.iter_mut().try_for_each(|function| {
        let mut maker = Maker { infinite: &infinite, made: HashMap::new() };
        let is_entry_point = function.def_id().is_some_and(|id| entry_points.contains(&id));
        for &(variable, constant) in initialized.iter().filter(|_| is_entry_point) {
            let value = maker.value(e, constant);
            e.store(variable, &[], value);
        }
        for inst in function.all_inst_iter_mut() {
            for id in inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                *id = maker.value(e, *id);
            }
            if inst.op() == Op::Variable && inst.id(1) != 0 && e.global(inst.id(1)).is_none() {
                e.store(inst.result(), &[], inst.id(1));
                inst.operands.truncate(1);
            }
        }
        // The start of the function reaches every use, those in an `OpPhi` too.
        if let Some(code) = function.blocks.first_mut().map(|block| &mut block.instructions) {
            let start =
                code.iter().rposition(|inst| inst.op() == Op::Variable).map_or(0, |at| at + 1);
            code.splice(start..start, e.code.drain(..));
        }
        e.check_growth()
    });
    e.module.functions = functions;
    outcome
}

struct Maker<'a> {
    infinite: &'a HashSet<Word>,
    made: HashMap<Word, Word>,
}

impl Maker<'_> {
    fn value(&mut self, e: &mut Editor, id: Word) -> Word {
        if !self.infinite.contains(&id) {
            return id;
        }
        if let Some(&value) = self.made.get(&id) {
            return value;
        }
        let ty = e.type_of(id);
        let value = if let Some(bits) = e.bits(id) {
            if e.width(ty) == 64 {
                e.require(Capability::Int64);
            }
            let integer = e.declare(Type::Int { bits: e.width(ty), signed: false });
            let bits = e.constant(integer, bits);
            e.bitcast(bits, ty)
        } else {
            let parts = e.global(id).map(|constant| constant.ids(0)).unwrap_or_default();
            let parts: Vec<_> = parts.into_iter().map(|part| self.value(e, part)).collect();
            e.op(Op::CompositeConstruct, ty, &parts)
        };
        self.made.insert(id, value);
        value
    }
}
