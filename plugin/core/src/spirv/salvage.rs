//! Reads what it can of a module that uses SPIR-V newer than rspirv's grammar.
//!
//! wgpu enables none of that, so such a module is only ever inspected and refused. Its
//! declarations are kept and its code is dropped.

use hashbrown::HashSet;
use rspirv::{
    dr::{self, Builder, Instruction, Module, Operand},
    spirv::{Capability, FunctionControl, Op, Word},
};

use super::load::HEADER_WORDS;

/// Starts the `OpSourceExtension` that marks a salvaged module. Capability names follow.
const MARK: &str = "shader_kiln: declarations only;";

/// The capabilities in glslang's SPIR-V headers that rspirv's lack.
const NEWER: &[(Word, &str)] = &[
    (4228, "Float6EXT"),
    (4229, "Float4EXT"),
    (4230, "Float8UnsignedE8M0EXT"),
    (4231, "MXInt8EXT"),
    (4232, "BitcastExtractEXT"),
    (4539, "MultipleWaitQueuesQCOM"),
    (4543, "ImageGatherLinearQCOM"),
    (4544, "ImageGatherExtendedModesQCOM"),
    (5120, "AbortKHR"),
    (5146, "ConstantDataKHR"),
    (5156, "PoisonFreezeKHR"),
    (5181, "WeakLinkageAMD"),
    (5429, "CooperativeMatrixConversionsEXT"),
    (5438, "CooperativeMatrixGetCoordinateEXT"),
    (5447, "CooperativeMatrixDecodeVectorNV"),
    (6032, "RayTracingOpacityMicromapExecutionModeKHR"),
    (6257, "PredicatedIOINTEL"),
    (6265, "RoundedDivideSqrtINTEL"),
    (6912, "DotProductFloat16AccFloat32VALVE"),
    (6913, "DotProductFloat16AccFloat16VALVE"),
    (6914, "DotProductBFloat16AccVALVE"),
    (6915, "DotProductFloat8AccFloat32VALVE"),
    (7041, "IntrinsicSAMSUNG"),
];

/// For a salvaged module, the names of its capabilities that rspirv has no value for.
pub(crate) fn newer_capabilities(module: &Module) -> Option<impl Iterator<Item = &str>> {
    let names = module.debug_string_source.iter().find_map(|note| match &note.operands[..] {
        [Operand::LiteralString(text)] => text.strip_prefix(MARK),
        _ => None,
    });
    names.map(str::split_whitespace)
}

/// The declarations of a module that does not load. `None` unless it is whole and declares an
/// extension that naga does not know, since it is then more likely broken than new.
pub(super) fn salvage(words: &[Word]) -> Option<Module> {
    let (header, mut rest) = words.split_at_checked(HEADER_WORDS)?;
    if rest.last() != Some(&(1 << 16 | Op::FunctionEnd as Word))
        || header[3] > crate::limits::ID_BOUND
    {
        return None;
    }
    // A constant can only be read after its type, so each instruction is tried after the scalars.
    let (mut scalars, mut kept, mut mark) = (header.to_vec(), header.to_vec(), MARK.to_owned());
    let mut defined = HashSet::new();
    while let Some(head) = rest.first().filter(|head| **head & 0xffff != Op::Function as Word) {
        let instruction;
        (instruction, rest) = rest.split_at_checked((*head as usize >> 16).max(1))?;
        let opcode = Op::from_u32(head & 0xffff);
        if let (Some(Op::Capability), &[_, number]) = (opcode, instruction)
            && Capability::from_u32(number).is_none()
        {
            let known = NEWER.iter().find(|(known, _)| *known == number);
            mark += &known.map_or(format!(" {number}"), |(_, name)| format!(" {name}"));
        }
        let alone = [&scalars, instruction].concat();
        let Ok(Ok(read)) = std::panic::catch_unwind(|| dr::load_words(&alone)) else { continue };
        if let Some(last) = read.types_global_values.last().filter(|_| is_global_value(opcode)) {
            if !is_closed(last, &defined) || !last.result_id.is_none_or(|id| defined.insert(id)) {
                continue;
            }
            if matches!(opcode, Some(Op::TypeInt | Op::TypeFloat)) && scalars.len() < 256 {
                scalars = alone;
            }
        }
        kept.extend(instruction);
    }

    let mut module = dr::load_words(&kept).ok()?;
    let is_foreign = |extension: &Instruction| {
        let known = naga::front::spv::SUPPORTED_EXTENSIONS;
        matches!(&extension.operands[..], [Operand::LiteralString(name)] if !known.contains(&&**name))
    };
    if !module.extensions.iter().any(is_foreign) || module.entry_points.is_empty() {
        return None;
    }
    let mut functions = Vec::new();
    for entry in &mut module.entry_points {
        let function = entry.operands.get(1)?.id_ref_any()?;
        functions.extend(defined.insert(function).then_some(function));
        entry.operands.retain(|part| part.id_ref_any().is_none_or(|id| defined.contains(&id)));
    }
    for section in [&mut module.execution_modes, &mut module.debug_names, &mut module.annotations] {
        section.retain(|instruction| is_closed(instruction, &defined));
    }

    // The dropped code leaves ids free, so the bound stays.
    let taken: HashSet<Word> =
        module.all_inst_iter().filter_map(|instruction| instruction.result_id).collect();
    let mut free = (1..header[3]).filter(|id| !taken.contains(id) && !defined.contains(id));
    let mut builder = Builder::new_from_module(module);
    builder.source_extension(mark);
    let declared = builder.module_ref().types_global_values.iter();
    let void = declared.clone().find(|global| global.class.opcode == Op::TypeVoid)?.result_id?;
    let takes_nothing = |global: &&Instruction| {
        global.class.opcode == Op::TypeFunction && global.operands == [Operand::IdRef(void)]
    };
    let signature = declared.clone().find(takes_nothing)?.result_id?;
    for function in functions {
        builder.begin_function(void, Some(function), FunctionControl::NONE, signature).ok()?;
        builder.begin_block(Some(free.next()?)).ok()?;
        builder.ret().ok()?;
        builder.end_function().ok()?;
    }
    Some(builder.module())
}

fn is_global_value(opcode: Option<Op>) -> bool {
    opcode.is_some_and(|op| {
        op.is_type() || op.is_constant() || matches!(op, Op::Variable | Op::Undef | Op::Line)
    })
}

/// Whether every id that an instruction uses is defined.
fn is_closed(instruction: &Instruction, defined: &HashSet<Word>) -> bool {
    let operands = instruction.operands.iter().filter_map(Operand::id_ref_any);
    operands.chain(instruction.result_type).all(|id| defined.contains(&id))
}
