//! Makes every use of a texture, sampler, buffer or stage variable name its global directly.
//!
//! naga cannot follow a resource through a local variable, and follows few through a call. So a
//! function that takes resources is copied for each set that it is called with, and keeps only
//! their run-time indices as parameters. Afterwards each use is preceded by its own access chain
//! from the global, which later passes rely on.

use std::mem::take;

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Function, Instruction, Operand},
    spirv::{Op, StorageClass, Word},
};

use super::editor::{Editor, Outcome, Type};
use crate::{Code, Diagnostic, limits::NESTING, spirv::Operands};

/// A global variable, then the indices into it.
type Path = Vec<Word>;

/// What a value or pointer stands for: one path, or a texture's and a sampler's.
type Origin = Vec<Path>;

/// A function, with the origin of each argument that has one. A run-time index is 0 here.
type Instance = (Word, Vec<Option<Origin>>);

pub(super) fn run(e: &mut Editor) -> Outcome {
    let originals = take(&mut e.module.functions);
    let mut stores = HashMap::new();
    for inst in
        originals.iter().flat_map(Function::all_inst_iter).filter(|inst| inst.op() == Op::Store)
    {
        *stores.entry(inst.id(0)).or_insert(0) += 1;
    }
    let mut tracer = Tracer {
        originals: originals
            .iter()
            .filter_map(|function| Some((function.def_id()?, function)))
            .collect(),
        stores,
        statics: HashMap::new(),
        instances: HashMap::new(),
        calling: Vec::new(),
        done: Vec::new(),
    };
    let entry_points: Vec<Word> = e.module.entry_points.iter().map(|entry| entry.id(1)).collect();
    let outcome =
        entry_points.into_iter().try_for_each(|id| tracer.instance(e, (id, Vec::new())).map(drop));
    e.code.clear();
    e.line = None;
    let done = take(&mut tracer.done);
    drop(tracer);
    e.module.functions = if outcome.is_ok() { done } else { originals };
    outcome
}

struct Tracer<'a> {
    originals: HashMap<Word, &'a Function>,
    /// How often each pointer is stored to.
    stores: HashMap<Word, u32>,
    /// What is in the private globals that hold a resource, as HLSL's `static Texture2D` does.
    statics: HashMap<Word, Origin>,
    instances: HashMap<Instance, Word>,
    calling: Vec<Word>,
    done: Vec<Function>,
}

/// What is known inside one function.
#[derive(Default)]
struct Scope {
    origins: HashMap<Word, Origin>,
    /// Local variables that hold a resource.
    holders: HashSet<Word>,
    /// The holders that are assigned more than once. Their contents are known until the block ends.
    reassigned: Vec<Word>,
}

impl Tracer<'_> {
    fn instance(&mut self, e: &mut Editor, instance: Instance) -> Outcome<Word> {
        if let Some(&id) = self.instances.get(&instance) {
            return Ok(id);
        }
        let (original, arguments) = &instance;
        if self.calling.contains(original) {
            return Err(e.refuse(Code::WgpuLacks, "a function calls itself, which no GPU allows"));
        }
        if self.calling.len() >= NESTING {
            return Err(e.refuse(Code::Limit, format!("calls nest over {NESTING} deep")));
        }
        let Some(mut function) = self.originals.get(original).map(|&function| function.clone())
        else {
            let message = format!("the SPIR-V is malformed: %{original} is not a function");
            return Err(e.refuse(Code::Spirv, message));
        };
        let mut scope = Scope::default();
        if arguments.iter().any(Option::is_some) {
            self.renumber(e, &mut function);
            bind_parameters(e, &mut function, arguments, &mut scope);
        }

        self.calling.push(*original);
        let caller = (take(&mut e.code), e.line.take());
        for block in &mut function.blocks {
            for instruction in take(&mut block.instructions) {
                e.follow_line(&instruction);
                e.check_growth()?;
                self.trace(e, &mut scope, instruction)?;
            }
            block.instructions = take(&mut e.code);
            for holder in scope.reassigned.drain(..) {
                scope.origins.remove(&holder);
            }
        }
        (e.code, e.line) = caller;
        self.calling.pop();

        let id = function.def_id().unwrap_or(0);
        self.instances.insert(instance, id);
        self.done.push(function);
        Ok(id)
    }

    /// Gives a copy of a function ids of its own.
    fn renumber(&mut self, e: &mut Editor, function: &mut Function) {
        let mut new_ids = HashMap::new();
        for inst in function.all_inst_iter_mut() {
            // A statement takes an id too, so that it counts towards the limit on growth.
            let (new, ty) = (e.new_id(), inst.ty());
            let Some(id) = &mut inst.result_id else { continue };
            e.set_type_of(new, ty);
            e.copy_name(*id, new);
            self.stores.extend(self.stores.get(id).map(|&count| (new, count)));
            new_ids.insert(std::mem::replace(id, new), new);
        }
        let operands = function.all_inst_iter_mut().flat_map(|inst| &mut inst.operands);
        for id in operands.filter_map(Operand::id_ref_any_mut) {
            *id = new_ids.get(id).copied().unwrap_or(*id);
        }
    }

    fn origin(&self, e: &Editor, scope: &Scope, id: Word) -> Outcome<Option<Origin>> {
        if let Some(origin) = scope.origins.get(&id).or(self.statics.get(&id)) {
            return Ok(Some(origin.clone()));
        }
        if is_holder(e, scope, id) {
            return Err(chosen_at_run_time(e));
        }
        Ok(e.variable(id)
            .filter(|variable| is_traced_class(variable.class))
            .map(|_| vec![vec![id]]))
    }

    fn trace(&mut self, e: &mut Editor, scope: &mut Scope, mut inst: Instruction) -> Outcome {
        match inst.op() {
            Op::Variable if is_resource(e, e.pointee(inst.ty())) => {
                scope.holders.insert(inst.result());
                return Ok(());
            }
            Op::Store if is_resource(e, e.type_of(inst.id(1))) => {
                return self.assign(e, scope, &inst);
            }
            Op::Load if !is_resource(e, inst.ty()) => {}
            Op::Load
            | Op::CopyObject
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::CompositeExtract
            | Op::Image
            | Op::SampledImage => {
                if let Some(origin) = self.derive(e, scope, &inst)? {
                    scope.origins.insert(inst.result(), origin);
                    return Ok(());
                }
            }
            Op::Phi | Op::Select | Op::FunctionCall if is_resource(e, inst.ty()) => {
                return Err(chosen_at_run_time(e));
            }
            Op::FunctionCall => return self.call(e, scope, inst),
            _ => {}
        }
        for id in inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
            if let Some(origin) = self.origin(e, scope, *id)? {
                *id = materialize(e, &origin, e.type_of(*id));
            }
        }
        e.code.push(inst);
        Ok(())
    }

    /// The origin of an instruction's result, if its first operand has one.
    fn derive(&self, e: &mut Editor, scope: &Scope, inst: &Instruction) -> Outcome<Option<Origin>> {
        let Some(mut origin) = self.origin(e, scope, inst.id(0))? else { return Ok(None) };
        match inst.op() {
            Op::AccessChain | Op::InBoundsAccessChain => origin[0].extend(inst.ids(1)),
            Op::CompositeExtract => {
                origin[0].extend((1..inst.operands.len()).map(|at| e.uint(inst.literal(at))));
            }
            Op::Image => origin.truncate(1),
            Op::SampledImage => {
                let sampler = self.origin(e, scope, inst.id(1))?;
                origin.truncate(1);
                origin.push(sampler.ok_or_else(|| chosen_at_run_time(e))?.swap_remove(0));
            }
            _ => {}
        }
        if origin[0].len() > crate::limits::NESTING {
            return Err(e.refuse(Code::Spirv, "the SPIR-V is malformed: it indexes past a type"));
        }
        Ok(Some(origin))
    }

    fn assign(&mut self, e: &Editor, scope: &mut Scope, store: &Instruction) -> Outcome {
        let holder = store.id(0);
        let origin = self.origin(e, scope, store.id(1))?.filter(|_| is_holder(e, scope, holder));
        let origin = origin.ok_or_else(|| chosen_at_run_time(e))?;
        let is_fixed = origin.iter().flatten().all(|&id| e.global(id).is_some());
        if self.stores.get(&holder) != Some(&1) {
            scope.reassigned.push(holder);
        } else if is_fixed && e.variable(holder).is_some() {
            self.statics.insert(holder, origin.clone());
        }
        scope.origins.insert(holder, origin);
        Ok(())
    }

    fn call(&mut self, e: &mut Editor, scope: &Scope, mut call: Instruction) -> Outcome {
        let (mut origins, mut passed) = (Vec::new(), Vec::new());
        for argument in call.ids(1) {
            let mut origin = self.origin(e, scope, argument)?;
            passed.extend(origin.is_none().then_some(argument));
            for index in origin.iter_mut().flatten().flatten() {
                if e.global(*index).is_none() {
                    let uint = e.declare(Type::UINT);
                    let op =
                        if e.width(e.type_of(*index)) == 32 { Op::Bitcast } else { Op::UConvert };
                    let is_uint = e.type_of(*index) == uint;
                    passed.push(if is_uint { *index } else { e.op(op, uint, &[*index]) });
                    *index = 0;
                }
            }
            origins.push(origin);
        }
        if origins.iter().all(Option::is_none) {
            origins.clear();
        }
        let callee = self.instance(e, (call.id(0), origins))?;
        call.operands = [callee].into_iter().chain(passed).map(Operand::IdRef).collect();
        e.code.push(call);
        Ok(())
    }
}

/// Replaces each resource parameter with one parameter for each of its run-time indices.
fn bind_parameters(
    e: &mut Editor,
    function: &mut Function,
    arguments: &[Option<Origin>],
    scope: &mut Scope,
) {
    for (parameter, origin) in take(&mut function.parameters).into_iter().zip(arguments) {
        let Some(mut origin) = origin.clone() else {
            function.parameters.push(parameter);
            continue;
        };
        for index in origin.iter_mut().flatten().filter(|index| **index == 0) {
            let uint = e.declare(Type::UINT);
            *index = e.new_id();
            e.set_type_of(*index, uint);
            let parameter =
                Instruction::new(Op::FunctionParameter, Some(uint), Some(*index), vec![]);
            function.parameters.push(parameter);
        }
        scope.origins.insert(parameter.result(), origin);
    }
    if let Some(def) = &mut function.def {
        let types = [def.ty()].into_iter().chain(function.parameters.iter().map(Operands::ty));
        def.set_id(1, e.intern(Op::TypeFunction, None, types.map(Operand::IdRef).collect()));
    }
}

/// Emits the pointer or the value that an origin stands for.
fn materialize(e: &mut Editor, origin: &Origin, wanted: Word) -> Word {
    let path = &origin[0];
    if let Type::Pointer(..) = e.ty(wanted) {
        return e.access(path[0], &path[1..]);
    }
    let mut value = e.load(path[0], &path[1..]);
    if let Type::SampledImage(image) = e.ty(e.type_of(value))
        && (origin.len() > 1 || matches!(e.ty(wanted), Type::Image(_)))
    {
        value = e.op(Op::Image, image, &[value]);
    }
    let Some(path) = origin.get(1) else { return value };
    let sampler = e.load(path[0], &path[1..]);
    e.sampled_image(value, sampler)
}

fn is_traced_class(class: StorageClass) -> bool {
    use StorageClass::{Function, Image, PhysicalStorageBuffer, Private};
    !matches!(class, Function | Private | Image | PhysicalStorageBuffer)
}

/// Whether a value of this type stands for a global.
fn is_resource(e: &Editor, ty: Word) -> bool {
    e.is_opaque(ty) || matches!(e.ty(ty), Type::Pointer(class, _) if is_traced_class(class))
}

fn is_holder(e: &Editor, scope: &Scope, id: Word) -> bool {
    let is_static = |variable: super::editor::Variable| {
        variable.class == StorageClass::Private && is_resource(e, variable.holds)
    };
    scope.holders.contains(&id) || e.variable(id).is_some_and(is_static)
}

fn chosen_at_run_time(e: &Editor) -> Diagnostic {
    let message = "wgpu must know which texture, sampler or buffer this is before the shader runs";
    e.refuse(Code::WgpuLacks, message).with_help(
        "use the resource by its name or as a parameter; to choose at run time, index a binding array",
    )
}
