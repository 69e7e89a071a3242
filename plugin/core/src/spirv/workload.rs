//! Refuses a module that would keep naga or a driver busy for too long.
//!
//! A driver's work does not follow a module's size. It inlines every call, and it zeroes and copies
//! an array one element at a time.

use hashbrown::HashMap;
use rspirv::{
    dr::{Function, Instruction, Module, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};

use super::{Index, Operands, Place, with_lines};
use crate::{Code, Diagnostic, engine::wgsl::unmangle, limits, source::size::HELP, unit::Unit};

const SOFTWARE: &str = ", which is the limit on lavapipe, the GPU that Mesa emulates in software";

/// How large a value of a type is.
#[derive(Clone, Copy)]
struct ValueSize {
    /// Its scalars, vectors and columns of matrices.
    elements: u64,
    scalars: u64,
    bytes: u64,
}

impl ValueSize {
    const SCALAR: Self = Self { elements: 1, scalars: 1, bytes: 4 };

    fn times(self, count: u64) -> Self {
        let [elements, scalars, bytes] =
            [self.elements, self.scalars, self.bytes].map(|each| each.saturating_mul(count));
        Self { elements, scalars, bytes }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            elements: self.elements.saturating_add(other.elements),
            scalars: self.scalars.saturating_add(other.scalars),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}

/// A module, with the sizes of its types.
pub(crate) struct Workload<'a> {
    module: &'a Module,
    unit: &'a Unit,
    index: Index<'a>,
    sizes: HashMap<Word, ValueSize>,
}

impl<'a> Workload<'a> {
    pub fn of(module: &'a Module, unit: &'a Unit) -> Self {
        let mut workload = Self { module, unit, index: Index::new(module), sizes: HashMap::new() };
        for ty in &module.types_global_values {
            let first = workload.size(ty.id(0));
            let size = match ty.op() {
                Op::TypeVector => ValueSize { elements: 1, ..first.times(ty.literal(1).into()) },
                Op::TypeMatrix => first.times(ty.literal(1).into()),
                Op::TypeArray => {
                    let length =
                        workload.index.operand(ty, 1).map_or(1, |length| length.literal(0));
                    let stride =
                        workload.index.decoration_number(ty.result(), Decoration::ArrayStride);
                    let bytes = first.bytes.max(stride.unwrap_or(0).into());
                    ValueSize { bytes, ..first }.times(length.max(1).into())
                }
                Op::TypeStruct => {
                    let members = ty.ids(0).into_iter().map(|member| workload.size(member));
                    members.reduce(ValueSize::plus).unwrap_or(ValueSize::SCALAR)
                }
                _ => continue,
            };
            workload.sizes.insert(ty.result(), size);
        }
        workload
    }

    /// Checks what the time of our own steps depends on. This comes before them all.
    pub fn check_as_written(&self) -> Result<(), Diagnostic> {
        let is_too_large = |ty: &&Instruction| self.size(ty.result()).bytes > limits::TYPE_BYTES;
        if let Some(ty) = self.module.types_global_values.iter().find(is_too_large) {
            let message = format!("this type is larger than {} GiB", limits::TYPE_BYTES >> 30);
            let error =
                place_of_type(self.module, self.unit, ty.result()).error(Code::Limit, message);
            return Err(
                error.with_help("for a long array, use a storage buffer and leave the length out")
            );
        }
        self.check_declarations()?;
        let mut code = self.module.functions.iter().flat_map(code_of);
        if let Some(instruction) = code.nth(limits::INSTRUCTIONS) {
            let message = format!("the shader has over {} instructions", limits::INSTRUCTIONS);
            return Err(self.refusal(instruction, message));
        }
        let mut squares_left = (limits::FUNCTION_INSTRUCTIONS as u64).pow(2);
        for function in &self.module.functions {
            let room = squares_left.isqrt();
            if let Some(instruction) = code_of(function).nth(room as usize) {
                let message = format!("this function has over {room} instructions");
                let help = "split it into shorter functions, or put code that repeats in a loop";
                return Err(self.refusal(instruction, message).with_help(help));
            }
            squares_left -= (code_of(function).count() as u64).pow(2);
        }
        // Some of naga's writers go through the whole module for each entry point.
        let entry_points = self.module.entry_points.len();
        let instructions = self.module.all_inst_iter().filter(|found| is_code(found)).count();
        if entry_points.saturating_mul(instructions) > limits::ENTRY_POINT_INSTRUCTIONS {
            let message = format!(
                "{entry_points} entry points times {instructions} instructions is over the limit of {}",
                limits::ENTRY_POINT_INSTRUCTIONS
            );
            let error = Place::of_entry_point(self.unit, self.module).error(Code::Limit, message);
            return Err(error.with_help("move some entry points to other files"));
        }
        Ok(())
    }

    /// Placing resources and laying out a block take time in proportion to the square of these.
    fn check_declarations(&self) -> Result<(), Diagnostic> {
        let globals = || self.module.types_global_values.iter();
        let is_wide =
            |ty: &&Instruction| ty.op() == Op::TypeStruct && ty.operands.len() > limits::MEMBERS;
        if let Some(ty) = globals().find(is_wide) {
            let place = place_of_member(self.module, self.unit, ty.result(), limits::MEMBERS)
                .unwrap_or_else(|| place_of_type(self.module, self.unit, ty.result()));
            let message = format!("a struct or block has over {} members", limits::MEMBERS);
            let error = place.error(Code::Limit, message);
            return Err(error.with_help("use arrays for members that repeat"));
        }
        let is_interface = |variable: &&Instruction| {
            let class = variable.operands.first().filter(|_| variable.op() == Op::Variable);
            let own = [StorageClass::Private, StorageClass::Workgroup].map(Operand::StorageClass);
            class.is_some_and(|class| !own.contains(class))
        };
        let most = limits::INTERFACE_VARIABLES;
        match globals().filter(is_interface).nth(most) {
            Some(variable) => {
                let message = format!("the shader has over {most} resources, inputs and outputs");
                Err(self.refusal(variable, message).with_help("remove those that it does not use"))
            }
            None => Ok(()),
        }
    }

    /// Checks what a driver's time depends on. Gives the error for a software driver, if there is one.
    pub fn check_for_driver(&self) -> Result<Option<Diagnostic>, Diagnostic> {
        let steps = self.steps();
        let over = |limit: u64, remark: &str| {
            let (instruction, _) = steps.iter().find(|(_, so_far)| *so_far > limit)?;
            let message = match self.weight(instruction) {
                weight if weight > limit => {
                    format!("this value has {weight} elements, and the limit is {limit}{remark}")
                }
                _ => format!(
                    "with calls inlined and arrays copied element by element, the shader has over {limit} instructions{remark}"
                ),
            };
            Some(self.refusal(instruction, message))
        };
        match over(limits::INLINED_INSTRUCTIONS, "") {
            Some(error) => Err(error),
            None => Ok(self
                .long_indexed_array()
                .or_else(|| over(limits::SOFTWARE_INSTRUCTIONS, SOFTWARE))),
        }
    }

    /// Each instruction, callees first, with the work in its function up to and including it.
    fn steps(&self) -> Vec<(&'a Instruction, u64)> {
        let id_of = |function: &Function| function.def_id().unwrap_or(0);
        let mut unvisited: HashMap<Word, &Function> =
            self.module.functions.iter().map(|function| (id_of(function), function)).collect();
        let mut steps = Vec::new();
        let mut at_start = 0u64;
        for global in &self.module.types_global_values {
            if global.op() == Op::Variable {
                at_start = at_start.saturating_add(self.weight(global));
                steps.push((global, at_start));
            }
        }

        let (mut totals, mut open) = (HashMap::<Word, u64>::new(), Vec::new());
        for entry_point in &self.module.entry_points {
            let entry = unvisited.remove(&entry_point.id(1));
            open.extend(
                entry.map(|function| (id_of(function), code_of(function).peekable(), at_start)),
            );
            while let Some((id, code, so_far)) = open.last_mut() {
                let Some(&instruction) = code.peek() else {
                    totals.insert(*id, *so_far);
                    open.pop();
                    continue;
                };
                let callee = (instruction.op() == Op::FunctionCall).then(|| instruction.id(0));
                if let Some(function) = callee.and_then(|callee| unvisited.remove(&callee)) {
                    open.push((id_of(function), code_of(function).peekable(), 0));
                    continue;
                }
                let inlined = callee.and_then(|callee| totals.get(&callee)).unwrap_or(&0);
                *so_far = so_far.saturating_add(*inlined).saturating_add(self.weight(instruction));
                steps.push((instruction, *so_far));
                code.next();
            }
        }
        steps
    }

    /// The elements that an instruction zeroes or copies, or 1.
    fn weight(&self, instruction: &Instruction) -> u64 {
        let size = match instruction.op() {
            Op::Variable => self.thread_local_size(instruction).unwrap_or(ValueSize::SCALAR),
            Op::Store => self.size(self.index.operand(instruction, 1).map_or(0, Operands::ty)),
            _ => self.size(instruction.ty()),
        };
        size.elements
    }

    /// The time that lavapipe takes over such an array grows with the square of its length.
    fn long_indexed_array(&self) -> Option<Diagnostic> {
        let most = limits::SOFTWARE_INDEXED_SCALARS;
        let is_variable =
            |id: &Word| self.index.definition(*id).is_some_and(|index| !index.op().is_constant());
        self.module.functions.iter().flat_map(code_of).find_map(|access| {
            let is_access = matches!(access.op(), Op::AccessChain | Op::InBoundsAccessChain);
            let array = is_access.then(|| self.index.operand(access, 0))??;
            let scalars = self.thread_local_size(array)?.scalars;
            (scalars > most && access.ids(1).iter().any(is_variable)).then(|| {
                let message = format!(
                    "an array of {scalars} numbers is indexed at run time, and that is over {most}{SOFTWARE}"
                );
                self.refusal(if self.line_of(access).is_some() { access } else { array }, message)
            })
        })
    }

    fn size(&self, ty: Word) -> ValueSize {
        self.sizes.get(&ty).copied().unwrap_or(ValueSize::SCALAR)
    }

    /// The size of what a pointer leads to, if each invocation has its own.
    fn thread_local_size(&self, pointer: &Instruction) -> Option<ValueSize> {
        let ty = self.index.definition(pointer.ty())?;
        let is_local = matches!(
            ty.operands.first(),
            Some(Operand::StorageClass(StorageClass::Function | StorageClass::Private))
        );
        is_local.then(|| self.size(ty.id(1)))
    }

    fn line_of(&self, instruction: &Instruction) -> Option<Place> {
        let (_, line) =
            with_lines(self.module).find(|(found, _)| std::ptr::eq(*found, instruction))?;
        Place::of_line(self.unit, line?)
    }

    /// An error at a variable's name, or at an instruction's line, or else at its function's name.
    fn refusal(&self, instruction: &Instruction, message: String) -> Diagnostic {
        let named = |id: Word| place_of_name(self.unit, self.index.name(id)?);
        let in_function = || {
            let holds =
                |function: &&Function| code_of(function).any(|own| std::ptr::eq(own, instruction));
            named(self.module.functions.iter().find(holds)?.def_id()?)
        };
        let variable = (instruction.op() == Op::Variable).then(|| {
            named(instruction.result())
                .or_else(|| named(self.index.element_type(instruction)?.result_id?))
        });
        let place = (variable.flatten())
            .or_else(|| self.line_of(instruction))
            .or_else(in_function)
            .unwrap_or_else(|| Place::of_entry_point(self.unit, self.module));
        place.error(Code::Limit, message).with_help(HELP)
    }
}

fn is_code(instruction: &Instruction) -> bool {
    !matches!(instruction.op(), Op::Line | Op::NoLine)
}

fn code_of(function: &Function) -> impl Iterator<Item = &Instruction> {
    function.all_inst_iter().filter(|instruction| is_code(instruction))
}

/// Where the source has a name, without what naga_oil or glslang have added to it.
fn place_of_name(unit: &Unit, name: &str) -> Option<Place> {
    Place::of_word(unit, unmangle(name).trim_start_matches('@').split('(').next()?)
}

fn place_of_member(module: &Module, unit: &Unit, ty: Word, member: usize) -> Option<Place> {
    let is_its_name = |name: &&Instruction| {
        name.op() == Op::MemberName && name.id(0) == ty && name.literal(1) as usize == member
    };
    place_of_name(unit, module.debug_names.iter().find(is_its_name)?.text(2))
}

/// The first member or variable that has a type in it.
fn place_of_type(module: &Module, unit: &Unit, ty: Word) -> Place {
    let index = Index::new(module);
    let mut holders = hashbrown::HashSet::<Word>::from([ty]);
    let place = module.all_inst_iter().find_map(|user| {
        if user.op() == Op::Variable && holders.contains(&user.ty()) {
            return place_of_name(unit, index.name(user.result())?);
        }
        let parts = if user.op().is_type() { user.ids(0) } else { Vec::new() };
        let member = parts.iter().position(|part| holders.contains(part))?;
        holders.insert(user.result());
        place_of_member(module, unit, user.result(), member)
    });
    place.unwrap_or_else(|| Place::of_entry_point(unit, module))
}
