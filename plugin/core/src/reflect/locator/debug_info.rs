//! What the names and lines in a SPIR-V module tell a [`Locator`].

use std::cell::OnceCell;

use rspirv::{
    binary::Assemble,
    dr::{self, Instruction, Operand},
    spirv::{Capability, Decoration, Op, StorageClass},
};

use super::Locator;
use crate::{
    engine::wgsl::unmangle,
    reflect::capabilities::{self, CapabilityUse},
    reflection::Site,
    spirv::{self, Place},
    unit::Unit,
};

/// This is a trait so that the linker can drop the code behind it from a game in a browser, whose
/// compiler writes no SPIR-V.
pub(super) trait DebugInfo {
    fn first_entry_point(&self) -> Option<&str>;

    /// The name of an entry point's input or output.
    fn varying_name(&self, entry_point: &str, location: u32, is_output: bool) -> Option<&str>;

    /// The line of the instruction that starts at a word of the module, once that is stripped.
    fn instruction(&self, offset: usize, unit: &Unit) -> Option<Place>;

    /// See [`Locator::capability`].
    fn capability(&self, capability: Capability, locator: &Locator<'_>) -> Option<Site>;
}

pub(super) struct SpirvDebugInfo<'a> {
    module: &'a dr::Module,
    index: OnceCell<spirv::Index<'a>>,
    uses: OnceCell<Vec<CapabilityUse<'a>>>,
}

impl<'a> SpirvDebugInfo<'a> {
    pub fn new(module: &'a dr::Module) -> Self {
        Self { module, index: OnceCell::new(), uses: OnceCell::new() }
    }

    fn index(&self) -> &spirv::Index<'a> {
        self.index.get_or_init(|| spirv::Index::new(self.module))
    }

    fn variable(&self, variable: &Instruction, locator: &Locator<'_>) -> Option<Site> {
        let index = self.index();
        let block = || index.name(index.element_type(variable)?.result_id?);
        let name = index.name(variable.result_id?).or_else(block)?;
        let binding = index.decoration_number(variable.result_id?, Decoration::Binding);
        Some(locator.declared(unmangle(name), binding, false))
    }
}

impl DebugInfo for SpirvDebugInfo<'_> {
    fn first_entry_point(&self) -> Option<&str> {
        Some(spirv::describe_entry_point(self.module.entry_points.first()?).0)
    }

    fn varying_name(&self, entry_point: &str, location: u32, is_output: bool) -> Option<&str> {
        let class = if is_output { StorageClass::Output } else { StorageClass::Input };
        let mut entries = self.module.entry_points.iter();
        let own = entries.find(|own| spirv::describe_entry_point(own).0 == entry_point)?;
        own.operands.iter().skip(3).filter_map(Operand::id_ref_any).find_map(|id| {
            let index = self.index();
            let is_it = index.definition(id)?.operands.first() == Some(&class.into())
                && index.decoration_number(id, Decoration::Location) == Some(location);
            index.name(id).filter(|_| is_it)
        })
    }

    fn instruction(&self, offset: usize, unit: &Unit) -> Option<Place> {
        let mut read = self.module.clone();
        spirv::strip_debug(&mut read);
        // Code comes last and loses only its lines, so it is matched by distance from the end.
        let mut distance = read.assemble().len().checked_sub(offset)?;
        let all: Vec<_> = spirv::with_lines(self.module).collect();
        let code = all.into_iter().rev().filter(|(found, _)| !is_line(found));
        for (instruction, line) in code {
            match distance.checked_sub(instruction.assemble().len()) {
                Some(rest) if rest > 0 => distance = rest,
                _ => return Place::of_line(unit, line?),
            }
        }
        None
    }

    fn capability(&self, capability: Capability, locator: &Locator<'_>) -> Option<Site> {
        let uses = self.uses.get_or_init(|| capabilities::inferred(self.module));
        let cause = uses.iter().find(|found| found.capability == capability)?.instruction;
        let target = cause.operands.first().filter(|_| cause.class.opcode.is_annotation());
        let origin = target.map_or(cause.result_id, Operand::id_ref_any);
        let mut touched: hashbrown::HashSet<u32> = origin.into_iter().collect();
        let mut named = None;
        for (instruction, line) in spirv::with_lines(self.module) {
            let mut ids = instruction.operands.iter().filter_map(Operand::id_ref_any);
            let is_touched = std::ptr::eq(instruction, cause)
                || instruction.result_id == origin && origin.is_some()
                || instruction.result_type.is_some_and(|id| touched.contains(&id))
                || ids.any(|id| touched.contains(&id));
            if !is_touched {
                continue;
            }
            touched.extend(instruction.result_id);
            if instruction.class.opcode == Op::Variable && named.is_none() {
                named = self.variable(instruction, locator);
                let id = instruction.result_id?;
                let is_resource = self.index().decoration(id, Decoration::Binding).is_some();
                if is_resource && named.is_some() {
                    return named;
                }
            } else if let Some(place) = line.and_then(|line| Place::of_line(locator.unit, line)) {
                return Some(place.into());
            }
        }
        // For WGSL, the word that spells the capability is a better guide than some variable.
        named.filter(|_| !locator.is_wgsl())
    }
}

fn is_line(instruction: &Instruction) -> bool {
    matches!(instruction.class.opcode, Op::Line | Op::NoLine)
}
