//! Writing and replacing the instructions in functions.

use std::mem::take;

use hashbrown::HashMap;
use rspirv::{
    dr::{Block, Function, Instruction, Operand},
    spirv::{FunctionControl, GlslStd450Op, LoopControl, Op, Word},
};

use super::{Editor, Outcome, Type};
use crate::spirv::Operands;

const GLSL: &str = "GLSL.std.450";

/// What becomes of an instruction. Whatever was emitted meanwhile stands before it.
pub(in crate::legalize) enum Edit {
    Keep,
    Remove,
    /// It is removed, and its result is this value.
    Value(Word),
}

/// The global variables that a pointer, a texture or a sampled texture comes from.
#[derive(Clone, Copy)]
pub(in crate::legalize) struct Source {
    pub variable: Word,
    pub sampler: Option<Word>,
}

fn id_operands(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

impl Editor<'_> {
    /// Edits every instruction in turn. One that is refused stays; the first refusal is given.
    pub fn rewrite(
        &mut self,
        mut edit: impl FnMut(&mut Self, &mut Instruction) -> Outcome<Edit>,
    ) -> Outcome {
        let mut functions = take(&mut self.module.functions);
        let mut outcome = Ok(());
        for function in &mut functions {
            self.line = None;
            for block in &mut function.blocks {
                self.code.reserve(block.instructions.len());
                for mut instruction in take(&mut block.instructions) {
                    self.follow_line(&instruction);
                    let start = self.code.len();
                    let edited = match outcome {
                        Ok(()) => self.check_growth().and_then(|()| edit(self, &mut instruction)),
                        Err(_) => Ok(Edit::Keep),
                    };
                    match edited {
                        Ok(Edit::Keep) => self.code.push(instruction),
                        Ok(Edit::Remove) => {}
                        Ok(Edit::Value(value)) => self.define(&instruction, value, start),
                        Err(refusal) => {
                            outcome = Err(refusal);
                            self.code.truncate(start);
                            self.code.push(instruction);
                        }
                    }
                }
                block.instructions = take(&mut self.code);
            }
        }
        self.line = None;
        functions.append(&mut self.module.functions);
        self.module.functions = functions;
        outcome
    }

    /// Gives `value` the id of the instruction that it replaces.
    fn define(&mut self, replaced: &Instruction, value: Word, start: usize) {
        if self.code[start..].last().is_none_or(|last| last.result_id != Some(value)) {
            self.op(Op::CopyObject, replaced.ty(), &[value]);
        }
        if let Some(last) = self.code.last_mut() {
            last.result_id = replaced.result_id;
        }
        self.set_type_of(replaced.result(), self.type_of(value));
    }

    /// Adds a function whose body is the pending code. Each label in that starts a block.
    pub fn add_function(&mut self, returns: Word, parameters: Vec<Instruction>) -> Word {
        let types = [returns].into_iter().chain(parameters.iter().map(Operands::ty));
        let signature = self.intern(Op::TypeFunction, None, types.map(Operand::IdRef).collect());
        let (id, label) = (self.new_id(), self.new_id());
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(signature)];
        let start = Instruction::new(Op::Label, None, Some(label), vec![]);
        let mut blocks: Vec<Block> = Vec::new();
        for instruction in [start].into_iter().chain(take(&mut self.code)) {
            match blocks.last_mut() {
                Some(block) if instruction.op() != Op::Label => {
                    block.instructions.push(instruction)
                }
                _ => blocks.push(Block { label: Some(instruction), instructions: Vec::new() }),
            }
        }
        self.module.functions.push(Function {
            def: Some(Instruction::new(Op::Function, Some(returns), Some(id), operands)),
            parameters,
            blocks,
            end: Some(Instruction::new(Op::FunctionEnd, None, None, vec![])),
        });
        id
    }

    /// Adds a function of the pending code that takes and returns nothing, and ends in `terminator`.
    pub fn add_procedure(&mut self, terminator: Op) -> Word {
        self.statement(terminator, &[]);
        let void = self.intern(Op::TypeVoid, None, vec![]);
        self.add_function(void, Vec::new())
    }

    /// Emits a loop that gives `body` each index below `count`, which is at least 1. `counter` is
    /// a local `uint`. This is only for the code of a function that is about to be added.
    pub fn repeat(
        &mut self,
        counter: Word,
        count: u32,
        body: impl FnOnce(&mut Self, Word) -> Outcome,
    ) -> Outcome {
        let [header, inside, continuing, merge] = [(); 4].map(|()| self.new_id());
        let label = |id| Instruction::new(Op::Label, None, Some(id), vec![]);
        let go_to = |e: &mut Self, block| {
            e.statement(Op::Branch, &[block]);
            e.code.push(label(block));
        };
        let (zero, count) = (self.uint(0), self.uint(count));
        self.store(counter, &[], zero);
        go_to(self, header);
        let operands = [id_operands(&[merge, continuing]), vec![LoopControl::NONE.into()]].concat();
        self.code.push(Instruction::new(Op::LoopMerge, None, None, operands));
        go_to(self, inside);
        let index = self.load(counter, &[]);
        body(self, index)?;
        go_to(self, continuing);
        let next = self.with_constant(Op::IAdd, index, 1);
        self.store(counter, &[], next);
        let goes_on = self.compare(Op::ULessThan, next, count);
        self.statement(Op::BranchConditional, &[goes_on, header, merge]);
        self.code.push(label(merge));
        Ok(())
    }

    pub fn call_procedure(&mut self, function: Word) {
        let void = self.intern(Op::TypeVoid, None, vec![]);
        self.op(Op::FunctionCall, void, &[function]);
    }

    pub fn emit(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        self.set_type_of(id, ty);
        self.code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    /// Emits an instruction whose operands are all ids.
    pub fn op(&mut self, op: Op, ty: Word, ids: &[Word]) -> Word {
        self.emit(op, ty, id_operands(ids))
    }

    /// Emits an instruction that has no result.
    pub fn statement(&mut self, op: Op, ids: &[Word]) {
        self.code.push(Instruction::new(op, None, None, id_operands(ids)));
    }

    /// Emits an operation whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, left: Word, right: Word) -> Word {
        self.op(op, self.type_of(left), &[left, right])
    }

    /// Emits an operation on a value and a constant, whose result has the value's type.
    pub fn with_constant(&mut self, op: Op, left: Word, bits: u64) -> Word {
        let right = self.constant(self.type_of(left), bits);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, op: Op, left: Word, right: Word) -> Word {
        let ty = self.shaped(self.type_of(left), Type::Bool);
        self.op(op, ty, &[left, right])
    }

    pub fn select(&mut self, condition: Word, yes: Word, no: Word) -> Word {
        self.op(Op::Select, self.type_of(yes), &[condition, yes, no])
    }

    /// Selects between two values of any type by one condition. `OpSelect` takes only scalars and
    /// vectors, with a condition for each component.
    pub fn choose(&mut self, condition: Word, yes: Word, no: Word) -> Outcome<Word> {
        let ty = self.type_of(yes);
        match self.part_count(ty).filter(|_| self.lanes(ty) == 1) {
            Some(count) => self.compose(ty, count, |e, index| {
                let (yes, no) = (e.extract(yes, index), e.extract(no, index));
                e.choose(condition, yes, no)
            }),
            None => {
                let condition = self.gather(&vec![condition; self.lanes(ty) as usize]);
                Ok(self.select(condition, yes, no))
            }
        }
    }

    /// Reinterprets the bits of a value as another type.
    pub fn bitcast(&mut self, value: Word, ty: Word) -> Word {
        if self.type_of(value) == ty { value } else { self.op(Op::Bitcast, ty, &[value]) }
    }

    pub fn extract(&mut self, composite: Word, index: u32) -> Word {
        let ty = self.part(self.type_of(composite), index);
        self.emit(Op::CompositeExtract, ty, vec![Operand::IdRef(composite), index.into()])
    }

    /// The components of a vector, or a scalar alone.
    pub fn components(&mut self, value: Word) -> Vec<Word> {
        match self.lanes(self.type_of(value)) {
            1 => vec![value],
            lanes => (0..lanes).map(|lane| self.extract(value, lane)).collect(),
        }
    }

    /// A vector of scalars, or one scalar alone.
    pub fn gather(&mut self, scalars: &[Word]) -> Word {
        let [first, _, ..] = *scalars else { return scalars.first().copied().unwrap_or(0) };
        let ty = self.vector(self.type_of(first), scalars.len() as u32);
        self.op(Op::CompositeConstruct, ty, scalars)
    }

    /// A composite, from a function that makes each part.
    pub fn compose(
        &mut self,
        ty: Word,
        count: u32,
        mut part: impl FnMut(&mut Self, u32) -> Outcome<Word>,
    ) -> Outcome<Word> {
        let parts = (0..count).map(|index| self.count_growth().and_then(|()| part(self, index)));
        let parts = parts.collect::<Outcome<Vec<_>>>()?;
        Ok(self.op(Op::CompositeConstruct, ty, &parts))
    }

    /// A pointer to a part of what `base` points to.
    pub fn access(&mut self, base: Word, indices: &[Word]) -> Word {
        if indices.is_empty() {
            return base;
        }
        let ty = self.access_type(base, indices);
        self.op(Op::AccessChain, ty, &[&[base], indices].concat())
    }

    fn access_type(&mut self, base: Word, indices: &[Word]) -> Word {
        let Type::Pointer(class, whole) = self.ty(self.type_of(base)) else { return 0 };
        let part = self.part_at(whole, indices);
        self.declare(Type::Pointer(class, part))
    }

    pub fn load(&mut self, base: Word, indices: &[Word]) -> Word {
        let pointer = self.access(base, indices);
        self.op(Op::Load, self.pointee(self.type_of(pointer)), &[pointer])
    }

    pub fn store(&mut self, base: Word, indices: &[Word], value: Word) {
        let pointer = self.access(base, indices);
        self.statement(Op::Store, &[pointer, value]);
    }

    pub fn sampled_image(&mut self, image: Word, sampler: Word) -> Word {
        let ty = self.declare(Type::SampledImage(self.type_of(image)));
        self.op(Op::SampledImage, ty, &[image, sampler])
    }

    /// Emits a function of the GLSL library.
    pub fn math(&mut self, function: GlslStd450Op, ty: Word, arguments: &[Word]) -> Word {
        let imports = &self.module.ext_inst_imports;
        let known = imports.iter().find(|import| import.text(0) == GLSL).map(Operands::result);
        let set = known.unwrap_or_else(|| {
            let id = self.new_id();
            let import = Instruction::new(Op::ExtInstImport, None, Some(id), vec![GLSL.into()]);
            self.module.ext_inst_imports.push(import);
            id
        });
        let head = vec![Operand::IdRef(set), Operand::LiteralExtInstInteger(function as u32)];
        self.emit(Op::ExtInst, ty, [head, id_operands(arguments)].concat())
    }

    /// The function of the GLSL library that an instruction calls. Its arguments start at 2.
    pub fn math_function(&self, instruction: &Instruction) -> Option<GlslStd450Op> {
        let &[Operand::IdRef(set), Operand::LiteralExtInstInteger(function), ..] =
            &instruction.operands[..]
        else {
            return None;
        };
        let import = self.module.ext_inst_imports.iter().find(|import| import.result() == set)?;
        GlslStd450Op::from_u32(function).filter(|_| import.text(0) == GLSL)
    }

    /// Corrects the types of pointers and textures after [`Editor::redeclare`].
    pub fn refresh_types(&mut self) -> Outcome {
        self.rewrite(|e, inst| {
            let ty = match inst.op() {
                Op::AccessChain | Op::InBoundsAccessChain => {
                    e.access_type(inst.id(0), &inst.ids(1))
                }
                Op::Load if e.is_opaque(inst.ty()) => e.pointee(e.type_of(inst.id(0))),
                Op::SampledImage => e.declare(Type::SampledImage(e.type_of(inst.id(0)))),
                _ => return Ok(Edit::Keep),
            };
            inst.result_type = Some(ty);
            e.set_type_of(inst.result(), ty);
            Ok(Edit::Keep)
        })
    }

    /// The source of every global variable, and of every pointer or texture made from one.
    pub fn sources(&self) -> HashMap<Word, Source> {
        let variables = self.variables().into_iter();
        let mut sources: HashMap<_, _> = variables
            .map(|variable| (variable.id, Source { variable: variable.id, sampler: None }))
            .collect();
        for inst in self.instructions() {
            let derives = match inst.op() {
                Op::AccessChain | Op::InBoundsAccessChain | Op::SampledImage | Op::Image => true,
                Op::Load => self.is_opaque(inst.ty()),
                _ => false,
            };
            if derives && let Some(&Source { variable, .. }) = sources.get(&inst.id(0)) {
                let sampler = sources.get(&inst.id(1)).filter(|_| inst.op() == Op::SampledImage);
                let sampler = sampler.map(|source| source.variable);
                sources.insert(inst.result(), Source { variable, sampler });
            }
        }
        sources
    }
}
