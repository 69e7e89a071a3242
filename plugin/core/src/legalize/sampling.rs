//! Takes an image instruction apart and puts it together again. This is not a pass.

use std::collections::BTreeMap;

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{ImageOperands, Op, Word},
};

use super::editor::{Editor, Image};
use crate::spirv::Operands;

/// An instruction that reads or writes texels.
#[derive(Clone)]
pub(super) struct Access {
    pub op: Op,
    pub image: Image,
    /// The image or sampled image, the coordinates, then any reference, component or texel.
    pub arguments: Vec<Word>,
    /// The image operands, by their bits, which is also their order.
    operands: BTreeMap<u32, Vec<Word>>,
}

/// Whether an instruction compares with a reference depth.
pub(super) fn compares(op: Op) -> bool {
    matches!(
        op,
        Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageDrefGather
    )
}

/// Whether an instruction uses a sampler.
pub(super) fn samples(op: Op) -> bool {
    compares(op)
        || matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleExplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjExplicitLod
                | Op::ImageGather
        )
}

impl Access {
    pub fn of(e: &Editor, inst: &Instruction) -> Option<Self> {
        let op = inst.op();
        if !samples(op) && !matches!(op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite) {
            return None;
        }
        let count = 2 + usize::from(compares(op) || matches!(op, Op::ImageGather | Op::ImageWrite));
        let mut operands = BTreeMap::new();
        if let Some(Operand::ImageOperands(flags)) = inst.operands.get(count) {
            let mut ids = inst.ids(count + 1).into_iter();
            for flag in flags.iter() {
                let wanted = Operand::ImageOperands(flag).additional_operands().len();
                operands.insert(flag.bits(), ids.by_ref().take(wanted).collect());
            }
        }
        let arguments = (0..count).map(|position| inst.id(position)).collect();
        Some(Self { op, image: e.image(e.type_of(inst.id(0)))?, arguments, operands })
    }

    pub fn flags(&self) -> ImageOperands {
        ImageOperands::from_bits_retain(self.operands.keys().sum())
    }

    pub fn get(&self, flag: ImageOperands) -> &[Word] {
        self.operands.get(&flag.bits()).map_or(&[], Vec::as_slice)
    }

    /// Removes an operand, and gives its id.
    pub fn take(&mut self, flag: ImageOperands) -> Option<Word> {
        self.operands.remove(&flag.bits())?.first().copied()
    }

    pub fn put(&mut self, flag: ImageOperands, id: Word) {
        self.operands.insert(flag.bits(), vec![id]);
    }

    pub fn to_operands(&self) -> Vec<Operand> {
        let flags = (!self.operands.is_empty()).then(|| self.flags().into());
        let rest = self.operands.values().flatten().copied().map(Operand::IdRef);
        self.arguments.iter().copied().map(Operand::IdRef).chain(flags).chain(rest).collect()
    }

    pub fn emit(&self, e: &mut Editor, ty: Word) -> Word {
        e.emit(self.op, ty, self.to_operands())
    }
}

/// Whether this is a constant that is 0 in every component.
pub(super) fn is_zero(e: &Editor, id: Word) -> bool {
    match e.global(id) {
        Some(inst) if inst.op() == Op::ConstantComposite => {
            inst.ids(0).iter().all(|&part| e.bits(part) == Some(0))
        }
        _ => e.bits(id) == Some(0),
    }
}
