//! Asks for the width and height of an array texture apart from its layer count.
//!
//! naga's reader gives the size without the layers. A count that is used gets a query of its own,
//! which is mended after reading, and the shader is then served as WGSL. Most shaders that ask for
//! the size never use the count, and those stay SPIR-V.

use hashbrown::HashMap;
use rspirv::{
    dr::Instruction,
    spirv::{Op, Word},
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

/// Times that a count may be carried backwards through variables before it is taken as used.
const ROUNDS: usize = 8;

pub(super) fn run(e: &mut Editor) -> Outcome {
    if !e.instructions().any(|inst| is_layered_query(e, inst)) {
        return Ok(());
    }
    let is_counted = uses_layer_count(e);
    // The instruction keeps its type, as SPIR-V demands; naga goes by what the texture gives.
    e.rewrite(|e, inst| {
        if !is_layered_query(e, inst) {
            return Ok(Edit::Keep);
        }
        let size = e.emit(inst.op(), inst.ty(), inst.operands.clone());
        let (last, scalar) = (e.lanes(inst.ty()) - 1, e.scalar(inst.ty()));
        let filled = e.compose(inst.ty(), last + 1, |e, lane| {
            Ok(match lane {
                _ if lane < last => e.extract(size, lane),
                _ if is_counted => {
                    let unsigned = e.shaped(inst.ty(), Type::UINT);
                    let query = e.emit(inst.op(), unsigned, inst.operands.clone());
                    let count = e.extract(query, last);
                    e.bitcast(count, scalar)
                }
                _ => e.one(scalar),
            })
        });
        filled.map(Edit::Value)
    })
}

fn uses_layer_count(e: &Editor) -> bool {
    let mut flow = Flow::default();
    for _ in 0..ROUNDS {
        let before = flow.lanes.clone();
        if !e.instructions().all(|instruction| flow.follow(e, instruction)) {
            return true;
        }
        if flow.lanes == before {
            return false;
        }
    }
    true
}

fn is_layered_query(e: &Editor, inst: &Instruction) -> bool {
    matches!(inst.op(), Op::ImageQuerySize | Op::ImageQuerySizeLod)
        && e.image(e.type_of(inst.id(0))).is_some_and(|image| image.arrayed)
}

/// Where layer counts go.
#[derive(Default)]
struct Flow {
    /// For each value and local variable, a bit for each component that depends on a count.
    lanes: HashMap<Word, u32>,
    /// Pointers to a local scalar or vector, or to one component: the variable and the component.
    pointers: HashMap<Word, (Word, Option<u32>)>,
}

impl Flow {
    fn of(&self, id: Word) -> u32 {
        self.lanes.get(&id).copied().unwrap_or(0)
    }

    /// Notes what an instruction does with counts. `false` if it uses one.
    fn follow(&mut self, e: &Editor, inst: &Instruction) -> bool {
        let bit = |lanes: u32, lane: u32| lanes.checked_shr(lane).unwrap_or(0) & 1;
        let (first, pointer) = (self.of(inst.id(0)), self.pointers.get(&inst.id(0)).copied());
        let (target, lanes) = match (inst.op(), pointer) {
            _ if is_layered_query(e, inst) => (inst.result(), 1 << (e.lanes(inst.ty()) - 1)),
            (Op::Variable, _) if e.width(e.pointee(inst.ty())) != 0 => {
                self.pointers.insert(inst.result(), (inst.result(), None));
                return true;
            }
            (Op::AccessChain, Some((variable, None))) if e.bits(inst.id(1)).is_some() => {
                let lane = e.bits(inst.id(1)).map(|lane| lane as u32 & 15);
                self.pointers.insert(inst.result(), (variable, lane));
                (inst.result(), bit(first, lane.unwrap_or(0)))
            }
            (Op::Store, Some((variable, lane))) => {
                (variable, self.of(inst.id(1)) << lane.unwrap_or(0) & 0xffff)
            }
            (Op::CompositeExtract, _) => (inst.result(), bit(first, inst.literal(1))),
            (Op::VectorShuffle, _) => {
                let both = first | self.of(inst.id(1)) << e.lanes(e.type_of(inst.id(0)));
                let picks = (2..inst.operands.len().min(18))
                    .map(|at| bit(both, inst.literal(at)) << (at - 2));
                (inst.result(), picks.sum())
            }
            (Op::Load | Op::CopyObject | Op::Bitcast | Op::ConvertSToF | Op::ConvertUToF, _) => {
                (inst.result(), first)
            }
            (Op::IAdd | Op::ISub | Op::IMul | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, _) => {
                (inst.result(), first | self.of(inst.id(1)))
            }
            _ => return inst.ids(0).iter().all(|&id| self.of(id) == 0),
        };
        if lanes != 0 {
            *self.lanes.entry(target).or_default() |= lanes;
        }
        true
    }
}
