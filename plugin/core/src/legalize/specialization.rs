//! Turns specialization constants into plain ones, with the values from the settings and the defs.
//!
//! naga reads neither expressions of them nor array and workgroup sizes. So each set of values,
//! a pipeline's too, makes a variant of its own.

mod fold;

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word},
};

use super::editor::{Editor, Outcome, Type};
use crate::{Code, DefValue, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut outcome = check_keys(e);
    for mut global in e.take_globals() {
        outcome = outcome.and(freeze(e, &mut global));
        e.undecorate(global.result(), Decoration::SpecId);
        e.push_global(global);
    }
    outcome.and(set_workgroup_sizes(e))
}

/// Refuses a pipeline's constant that the shader does not have, as wgpu does.
fn check_keys(e: &Editor) -> Outcome {
    let mut unknown: Vec<_> = e.unit.options.pipeline_constants.keys().collect();
    let mut globals = e.module.types_global_values.iter().map(|global| global.result());
    while let Some(global) = globals.next().filter(|_| !unknown.is_empty()) {
        if let Some(id) = e.number(global, None, Decoration::SpecId) {
            unknown.retain(|key| {
                **key != id.to_string() && Some(key.as_str()) != e.name(global, None)
            });
        }
    }
    let Some(key) = unknown.first() else { return Ok(()) };
    let message = format!(
        "the pipeline sets the constant `{key}`, and the shader has no such specialization constant"
    );
    Err(e.declaration(key).error(Code::Pipeline, message))
}

fn freeze(e: &mut Editor, inst: &mut Instruction) -> Outcome {
    let plain = |op| Instruction::new(op, inst.result_type, inst.result_id, inst.operands.clone());
    let value = match inst.op() {
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            *inst = plain(match inst.op() {
                Op::SpecConstant => Op::Constant,
                Op::SpecConstantTrue => Op::ConstantTrue,
                _ => Op::ConstantFalse,
            });
            let Some(bits) = setting(e, inst)? else { return Ok(()) };
            e.constant(inst.ty(), bits)
        }
        Op::SpecConstantComposite => {
            *inst = plain(Op::ConstantComposite);
            return Ok(());
        }
        Op::SpecConstantOp => fold::evaluate(e, inst).ok_or_else(|| {
            let name = e.name(inst.result(), None).unwrap_or_default();
            let what = if name.is_empty() { "an expression".into() } else { format!("`{name}`") };
            let message = format!("{what} has no value with these specialization constants");
            e.declaration(name)
                .error(Code::Settings, message)
                .with_help("check for a division by zero")
        })?,
        Op::TypeArray => return check_length(e, inst.id(1)),
        _ => return Ok(()),
    };
    if let Some(value) = e.global(value) {
        *inst = Instruction { result_id: inst.result_id, ..value.clone() };
    }
    Ok(())
}

/// The bits that the settings give a constant, by its name or its id.
fn setting(e: &Editor, constant: &Instruction) -> Outcome<Option<u64>> {
    let Some(id) = e.number(constant.result(), None, Decoration::SpecId) else { return Ok(None) };
    let (name, id) = (e.name(constant.result(), None).unwrap_or_default(), id.to_string());
    let constants = &e.unit.options.constants;
    let Some((key, value)) = [&e.unit.options.pipeline_constants, constants]
        .into_iter()
        .find_map(|set| set.get_key_value(name).or(set.get_key_value(&id)))
    else {
        return Ok(None);
    };
    let (bits, wanted) = encode(value, &e.ty(constant.ty()));
    bits.map(Some).ok_or_else(|| {
        let message = format!("the constant `{key}` is set to `{value}`, but it takes {wanted}");
        e.declaration(name).error(Code::Settings, message)
    })
}

/// A value's bits in a type, if it fits, and what the type takes.
fn encode(value: &DefValue, ty: &Type) -> (Option<u64>, String) {
    let text = match value {
        DefValue::Bool(on) => u8::from(*on).to_string(),
        other => other.to_string().trim().to_lowercase(),
    };
    let integer = || {
        let digits = text.trim_end_matches(['u', 'l']);
        digits.strip_prefix("0x").map_or(digits.parse(), |hex| i128::from_str_radix(hex, 16)).ok()
    };
    match *ty {
        Type::Bool => (
            integer().filter(|number| matches!(number, 0 | 1)).map(|number| number as u64),
            "true or false".into(),
        ),
        Type::Int { bits: bits @ 1..=64, signed } => {
            let low = if signed { -(1i128 << (bits - 1)) } else { 0 };
            let high = low + (1 << bits) - 1;
            let fitting = integer().filter(|number| (low..=high).contains(number));
            (fitting.map(|number| number as u64), format!("a whole number from {low} to {high}"))
        }
        Type::Float { bits } => {
            let number = text.trim_end_matches(['f', 'l', 'h']).parse().ok();
            let bits = number.and_then(|number| fold::float_bits(number, bits));
            (bits, "a number in the range of its type".into())
        }
        _ => (None, "no value".into()),
    }
}

fn check_length(e: &Editor, length: Word) -> Outcome {
    let Some(value) = fold::signed(e, length).filter(|value| *value < 1) else { return Ok(()) };
    let name = e.name(length, None).unwrap_or_default();
    let message = format!("an array's length comes to {value}; it must be at least 1");
    Err(e.declaration(name).error(Code::Settings, message))
}

/// Writes each workgroup size as literals. A `WorkgroupSize` constant wins over the modes.
fn set_workgroup_sizes(e: &mut Editor) -> Outcome {
    let mut globals = e.module.types_global_values.iter();
    let built_in = globals.find(|inst| {
        inst.op() == Op::ConstantComposite
            && e.built_in(inst.result(), None) == Some(BuiltIn::WorkgroupSize)
    });
    let built_in = built_in.map(|inst| (inst.result(), inst.ids(0)));
    let mut modes = std::mem::take(&mut e.module.execution_modes);
    let is = |mode: &Instruction, which: ExecutionMode| mode.operands.get(1) == Some(&which.into());
    let mut sizes = Vec::new();
    if let Some((id, size)) = built_in {
        e.undecorate(id, Decoration::BuiltIn);
        modes.retain(|mode| !is(mode, ExecutionMode::LocalSize));
        let is_compute = |entry: &&Instruction| {
            crate::spirv::describe_entry_point(entry).1 == crate::Stage::Compute
        };
        let entry_points = e.module.entry_points.iter().filter(is_compute);
        sizes.extend(entry_points.map(|entry| (entry.id(1), size.clone())));
    } else {
        let by_id = modes.iter().filter(|mode| is(mode, ExecutionMode::LocalSizeId));
        sizes.extend(by_id.map(|mode| (mode.id(0), mode.ids(2))));
    }
    modes.retain(|mode| !is(mode, ExecutionMode::LocalSizeId));
    let mut outcome = Ok(());
    for (function, size) in sizes {
        let mut operands = vec![Operand::IdRef(function), ExecutionMode::LocalSize.into()];
        for axis in (0..3).map(|axis| size.get(axis).and_then(|&id| fold::signed(e, id))) {
            let count = axis.and_then(|count| u32::try_from(count).ok()).unwrap_or(0);
            if count == 0 {
                outcome = Err(e.refuse(Code::Settings, "a workgroup size must be at least 1"));
            }
            operands.push(count.into());
        }
        modes.push(Instruction::new(Op::ExecutionMode, None, None, operands));
    }
    e.module.execution_modes = modes;
    outcome
}
