//! What every pass edits a module with.
//!
//! The module may be malformed. A look-up that finds nothing gives id 0 or [`Type::Other`], which no
//! pass acts on and naga refuses afterwards.

mod blocks;
mod code;
mod decorations;
mod refusal;
mod structure;
mod types;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rspirv::{
    binary::Assemble,
    dr::{Instruction, Module, Operand},
    spirv::{Capability, Op, SourceLanguage, StorageClass, Word},
};

pub(super) use blocks::Ending;
pub(super) use code::Edit;
pub(super) use structure::{Construct, Kind, Role, Structure};
pub(super) use types::{Image, Type};

use crate::{Diagnostic, spirv::Operands, unit::Unit};

/// The result of a pass or of a step in one.
pub(super) type Outcome<T = ()> = Result<T, Diagnostic>;

/// A module, with the tables that passes share.
pub(super) struct Editor<'a> {
    /// The module's names and decorations are held here instead, until [`Editor::finish`].
    pub module: &'a mut Module,
    pub unit: &'a Unit,
    /// Instructions made since they were last put into a block.
    pub code: Vec<Instruction>,
    /// The `OpLine` in force at the instruction being edited.
    pub line: Option<Instruction>,
    /// Whether the author wrote GLSL, even if it comes as SPIR-V.
    pub is_glsl: bool,
    /// The variables made for the function being edited, until they are put into its first block.
    locals: Vec<Instruction>,
    /// Ids made and steps counted, against the limit on growth.
    growth: u32,
    next_id: Word,
    globals: HashMap<Word, Instruction>,
    value_types: HashMap<Word, Word>,
    /// Types and constants by their words, since most types may be declared only once.
    interned: HashMap<Vec<Word>, Word>,
    names: BTreeMap<Word, Vec<Instruction>>,
    annotations: BTreeMap<Word, Vec<Instruction>>,
}

/// A global variable.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    pub id: Word,
    pub class: StorageClass,
    /// The type of its contents.
    pub holds: Word,
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a mut Module, unit: &'a Unit) -> Self {
        let by_target = |list: &mut Vec<Instruction>| {
            let mut table = BTreeMap::<_, Vec<_>>::new();
            list.drain(..).for_each(|item| table.entry(item.id(0)).or_default().push(item));
            table
        };
        let glsl = [SourceLanguage::GLSL, SourceLanguage::ESSL].map(Operand::SourceLanguage);
        let mut languages = module.debug_string_source.iter().flat_map(|line| &line.operands);
        let typed = module.all_inst_iter().filter_map(|inst| inst.result_id.zip(inst.result_type));
        let next_id = module.header.as_ref().map_or(1, |header| header.bound);
        let mut editor = Self {
            unit,
            code: Vec::new(),
            line: None,
            is_glsl: languages.any(|operand| glsl.contains(operand)),
            locals: Vec::new(),
            growth: 0,
            next_id,
            globals: HashMap::new(),
            value_types: typed.collect(),
            interned: HashMap::new(),
            names: by_target(&mut module.debug_names),
            annotations: by_target(&mut module.annotations),
            module,
        };
        editor.retain_globals(|_| true);
        editor
    }

    /// Puts back the names and decorations of all that still exists.
    pub fn finish(mut self) {
        for id in self.module.all_inst_iter().filter_map(|inst| inst.result_id).collect::<Vec<_>>()
        {
            self.module.debug_names.extend(self.names.remove(&id).unwrap_or_default());
            self.module.annotations.extend(self.annotations.remove(&id).unwrap_or_default());
        }
        if let Some(header) = &mut self.module.header {
            header.bound = self.next_id;
        }
    }

    pub fn new_id(&mut self) -> Word {
        self.growth += 1;
        self.next_id += 1;
        self.next_id - 1
    }

    /// The type, constant or global variable with this id.
    pub fn global(&self, id: Word) -> Option<&Instruction> {
        self.globals.get(&id)
    }

    /// The type of a value.
    pub fn type_of(&self, value: Word) -> Word {
        self.value_types.get(&value).copied().unwrap_or(0)
    }

    pub fn set_type_of(&mut self, value: Word, ty: Word) {
        self.value_types.insert(value, ty);
    }

    /// Adds a type, constant or variable after all the others.
    pub fn push_global(&mut self, global: Instruction) {
        if let Some(id) = global.result_id {
            if !matches!(global.op(), Op::Variable | Op::TypeStruct) {
                self.interned.entry(identity(&global)).or_insert(id);
            }
            self.value_types.extend(global.result_type.map(|ty| (id, ty)));
            self.globals.insert(id, global.clone());
        }
        self.module.types_global_values.push(global);
    }

    /// Removes every global, so that a pass can push them again in order.
    pub fn take_globals(&mut self) -> Vec<Instruction> {
        self.globals.clear();
        self.interned.clear();
        std::mem::take(&mut self.module.types_global_values)
    }

    pub fn retain_globals(&mut self, keep: impl Fn(&Instruction) -> bool) {
        self.take_globals().into_iter().filter(keep).for_each(|global| self.push_global(global));
    }

    /// Adds a global, even if there is an equal one.
    pub fn add_global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        self.push_global(Instruction::new(op, ty, Some(id), operands));
        id
    }

    /// Finds a type or constant, or adds it.
    pub fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let wanted = Instruction::new(op, ty, None, operands);
        let found = self.interned.get(&identity(&wanted)).copied();
        found.unwrap_or_else(|| self.add_global(op, ty, wanted.operands))
    }

    pub fn variable(&self, id: Word) -> Option<Variable> {
        let global = self.global(id).filter(|global| global.op() == Op::Variable)?;
        let Type::Pointer(class, holds) = self.ty(global.ty()) else { return None };
        Some(Variable { id, class, holds })
    }

    /// The global variables, in the order in which they were made.
    pub fn variables(&self) -> Vec<Variable> {
        let ids = self.module.types_global_values.iter().filter_map(|global| global.result_id);
        let mut variables: Vec<_> = ids.filter_map(|id| self.variable(id)).collect();
        variables.sort_by_key(|variable| variable.id);
        variables
    }

    pub fn add_variable(&mut self, class: StorageClass, holds: Word) -> Word {
        let pointer = self.declare(Type::Pointer(class, holds));
        self.add_global(Op::Variable, Some(pointer), vec![class.into()])
    }

    /// Gives variables another class or type. Their uses are left to the caller.
    pub fn redeclare(&mut self, changed: &[Variable]) {
        if changed.is_empty() {
            return;
        }
        let mut moved = BTreeMap::new();
        for variable in changed {
            let pointer = self.declare(Type::Pointer(variable.class, variable.holds));
            let Some(mut global) = self.global(variable.id).cloned() else { continue };
            global.result_type = Some(pointer);
            global.set(0, variable.class);
            moved.insert(variable.id, global);
        }
        // A variable must follow its type.
        self.module.types_global_values.retain(|global| !moved.contains_key(&global.result()));
        moved.into_values().for_each(|global| self.push_global(global));
    }

    pub fn require(&mut self, capability: Capability) {
        let declaration = Instruction::new(Op::Capability, None, None, vec![capability.into()]);
        if !self.module.capabilities.contains(&declaration) {
            self.module.capabilities.push(declaration);
        }
    }

    pub fn require_extension(&mut self, name: &str) {
        let declaration = Instruction::new(Op::Extension, None, None, vec![name.into()]);
        if !self.module.extensions.contains(&declaration) {
            self.module.extensions.push(declaration);
        }
    }

    pub fn version(&self) -> (u8, u8) {
        self.module.header.as_ref().map_or((1, 0), |header| header.version())
    }

    /// Every instruction inside a block.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let blocks = self.module.functions.iter().flat_map(|function| &function.blocks);
        blocks.flat_map(|block| &block.instructions)
    }
}

/// The words of a global, without its id.
fn identity(global: &Instruction) -> Vec<Word> {
    let mut words = vec![global.op() as Word, global.ty()];
    global.operands.iter().for_each(|operand| operand.assemble_into(&mut words));
    words
}
