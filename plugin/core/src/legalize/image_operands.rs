//! Keeps every operand of a texture instruction, or refuses it.
//!
//! naga skips the operands that it does not know, takes the level of a comparison to be 0, and
//! truncates array layers and the levels of depth textures, all with at most a line in the log.

use hashbrown::HashSet;
use rspirv::spirv::{GlslStd450Op as Math, ImageOperands as Flag, Op, Word};

use super::{
    editor::{Edit, Editor, Outcome, Type},
    sampling::{Access, compares, is_zero, samples},
};
use crate::{Code, spirv::Operands};

/// These change nothing in wgpu, where a texture's type says how its texels extend.
const HINTS: Flag = Flag::SIGN_EXTEND.union(Flag::ZERO_EXTEND).union(Flag::NONTEMPORAL);
/// The operands that naga keeps.
const KEPT: Flag =
    Flag::BIAS.union(Flag::LOD).union(Flag::GRAD).union(Flag::CONST_OFFSET).union(Flag::SAMPLE);

pub(super) fn run(e: &mut Editor) -> Outcome {
    // These floats are known to be whole numbers.
    let mut whole = HashSet::new();
    e.rewrite(|e, inst| {
        if matches!(inst.op(), Op::ConvertSToF | Op::ConvertUToF) {
            whole.insert(inst.result());
        }
        let Some(mut access) = Access::of(e, inst) else { return Ok(Edit::Keep) };
        for hint in HINTS.iter() {
            access.take(hint);
        }
        if samples(access.op) {
            round_layer(e, &mut access);
            if let &[offset] = access.get(Flag::OFFSET)
                && e.global(offset).is_some()
            {
                access.take(Flag::OFFSET);
                access.put(Flag::CONST_OFFSET, offset);
            }
        } else {
            fold_offset(e, &mut access);
        }
        if access.op == Op::ImageFetch
            && !access.image.multisampled
            && access.get(Flag::LOD).is_empty()
        {
            access.put(Flag::LOD, e.uint(0));
        }
        let offsets = access.take(Flag::CONST_OFFSETS);
        check(e, &access, &whole)?;

        if let Some(offsets) = offsets.and_then(|offsets| e.global(offsets)).map(|list| list.ids(0))
        {
            return gather_each(e, access, &offsets, inst.ty()).map(Edit::Value);
        }
        if access.op == Op::ImageRead && e.lanes(inst.ty()) < 4 {
            // naga always reads four channels.
            let texel = e.vector(e.scalar(inst.ty()), 4);
            let texel = access.emit(e, texel);
            let lanes: Vec<_> =
                (0..e.lanes(inst.ty())).map(|lane| e.extract(texel, lane)).collect();
            return Ok(Edit::Value(e.gather(&lanes)));
        }
        inst.operands = access.to_operands();
        Ok(Edit::Keep)
    })
}

/// Sampling takes the nearest layer.
fn round_layer(e: &mut Editor, access: &mut Access) {
    if access.image.arrayed {
        let mut coordinates = e.components(access.arguments[1]);
        if let Some(layer) = coordinates.get_mut(access.image.axes() as usize) {
            *layer = e.math(Math::RoundEven, e.type_of(*layer), &[*layer]);
        }
        access.arguments[1] = e.gather(&coordinates);
    }
}

/// Where coordinates are texels, an offset is a plain sum.
fn fold_offset(e: &mut Editor, access: &mut Access) {
    let Some(offset) = access.take(Flag::CONST_OFFSET).or(access.take(Flag::OFFSET)) else {
        return;
    };
    let mut coordinates = e.components(access.arguments[1]);
    for (coordinate, step) in coordinates.iter_mut().zip(e.components(offset)) {
        *coordinate = e.binary(Op::IAdd, *coordinate, step);
    }
    access.arguments[1] = e.gather(&coordinates);
}

/// A gather with four offsets takes the last texel of four gathers with one each.
fn gather_each(e: &mut Editor, mut access: Access, offsets: &[Word], ty: Word) -> Outcome<Word> {
    e.compose(ty, 4, |e, index| {
        // A null array has no operands.
        if let Some(&offset) = offsets.get(index as usize) {
            access.put(Flag::CONST_OFFSET, offset);
        }
        let four = access.emit(e, ty);
        Ok(e.extract(four, 3))
    })
}

fn check(e: &Editor, access: &Access, whole: &HashSet<Word>) -> Outcome {
    let lacks = |what: &str, help: &str| {
        Err(e.refuse(Code::WgpuLacks, format!("wgpu has no {what}")).with_help(help))
    };
    let is_whole = |level: &Word| {
        let constant = e.bits(*level).filter(|_| e.ty(e.type_of(*level)) == Type::FLOAT);
        whole.contains(level)
            || constant.is_some_and(|bits| f32::from_bits(bits as u32).fract() == 0.0)
    };
    let (flags, is_gather) =
        (access.flags(), matches!(access.op, Op::ImageGather | Op::ImageDrefGather));
    let levels = [Flag::LOD, Flag::GRAD].map(|flag| access.get(flag)).concat();
    if flags.intersects(Flag::OFFSET | Flag::OFFSETS) {
        lacks("texture offset that is not a constant", "add offset / size to the coordinates")
    } else if flags.contains(Flag::MIN_LOD) {
        lacks(
            "clamp on the level of detail (MinLod) in a shader",
            "set `lod_min_clamp` on the sampler",
        )
    } else if let Some((name, _)) = flags.difference(KEPT).iter_names().next() {
        lacks(&format!("image operand {name}"), "use the GLSL450 memory model")
    } else if is_gather && flags.intersects(Flag::LOD | Flag::BIAS) {
        lacks("gather from a level of detail other than 0", "use `texelFetch` or `Load`")
    } else if access.image.storage && flags.contains(Flag::LOD) {
        lacks("levels of detail in a storage image", "bind a view of that level")
    } else if access.image.depth && flags.contains(Flag::BIAS) {
        lacks("bias on the level of detail of a depth texture", "leave out the bias")
    } else if compares(access.op) && !levels.iter().all(|&level| is_zero(e, level)) {
        lacks("depth comparison at a level of detail other than 0", "pass the constant 0")
    } else if access.image.depth && access.op == Op::ImageGather {
        let message =
            "naga, which reads SPIR-V for wgpu, cannot read a plain gather from a depth texture";
        Err(e
            .refuse(Code::NagaLacks, message)
            .with_help("bind it again as a float texture, and gather from that"))
    } else if access.image.depth
        && samples(access.op)
        && !access.get(Flag::LOD).iter().all(is_whole)
    {
        lacks("fractional level of detail in a depth texture", "convert the level from an integer")
    } else {
        Ok(())
    }
}
