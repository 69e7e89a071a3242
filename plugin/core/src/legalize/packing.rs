//! Spells out bit casts between one wide value and two narrow ones. naga casts lane by lane only.

use rspirv::spirv::{Capability, GlslStd450Op as Math, Op, Word};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

const UINT64: Type = Type::Int { bits: 64, signed: false };

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, inst| {
        let value = match (inst.op(), e.math_function(inst)) {
            (Op::Bitcast, _) => inst.id(0),
            (_, Some(Math::PackDouble2x32 | Math::UnpackDouble2x32)) => inst.id(2),
            _ => return Ok(Edit::Keep),
        };
        let widths = (e.width(e.type_of(value)), e.width(inst.ty()));
        let lanes: Vec<Word> = match widths {
            (16, 32) | (32, 64) => {
                e.components(value).as_chunks().0.iter().map(|&pair| join(e, pair)).collect()
            }
            (32, 16) | (64, 32) => {
                e.components(value).into_iter().flat_map(|lane| split(e, lane)).collect()
            }
            _ => return Ok(Edit::Keep),
        };
        let lanes = e.gather(&lanes);
        Ok(Edit::Value(e.bitcast(lanes, inst.ty())))
    })
}

fn join(e: &mut Editor, pair: [Word; 2]) -> Word {
    let uint = e.declare(Type::UINT);
    if e.width(e.type_of(pair[0])) == 16 {
        let float = e.declare(Type::FLOAT);
        let pair = pair.map(|half| e.op(Op::FConvert, float, &[half]));
        let pair = e.gather(&pair);
        return e.math(Math::PackHalf2x16, uint, &[pair]);
    }
    e.require(Capability::Int64);
    let wide = e.declare(UINT64);
    let [low, high] = pair.map(|half| {
        let half = e.bitcast(half, uint);
        e.op(Op::UConvert, wide, &[half])
    });
    let high = e.with_constant(Op::ShiftLeftLogical, high, 32);
    e.binary(Op::BitwiseOr, low, high)
}

fn split(e: &mut Editor, value: Word) -> [Word; 2] {
    let uint = e.declare(Type::UINT);
    if e.width(e.type_of(value)) == 32 {
        let (float, half) = (e.declare(Type::FLOAT), e.declare(Type::Float { bits: 16 }));
        let (bits, pair) = (e.bitcast(value, uint), e.vector(float, 2));
        let pair = e.math(Math::UnpackHalf2x16, pair, &[bits]);
        return [0, 1].map(|lane| {
            let lane = e.extract(pair, lane);
            e.op(Op::FConvert, half, &[lane])
        });
    }
    e.require(Capability::Int64);
    let wide = e.declare(UINT64);
    let low = e.bitcast(value, wide);
    let high = e.with_constant(Op::ShiftRightLogical, low, 32);
    [low, high].map(|half| e.op(Op::UConvert, uint, &[half]))
}
