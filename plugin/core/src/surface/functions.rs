//! Turns the fragment shader that calls `vertex` and `surface` into a function for each stage.

use std::collections::HashMap;

use naga::{
    AddressSpace, ArraySize, Binding, Block, BuiltIn, EntryPoint, Expression, Function,
    FunctionResult, Handle, Module, SampleLevel, Scalar, ShaderStage, Span, Statement,
    StructMember, Type, TypeInner, VectorSize,
};

use crate::{
    Code, Diagnostic,
    back::validate,
    engine::surface::{
        self,
        slots::{self, RUN_SURFACE, RUN_VERTEX, SLOTS_BINDING, STAND_IN, UNLINKED_BINDING},
    },
    front::surface::definition,
    ir,
    reflect::Locator,
    spirv::ReadBack,
    unit::Unit,
};

const VEC4: TypeInner = TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 };

/// Gives a module whose two entry points only run the author's functions on the slots.
pub(crate) fn split(
    read: ReadBack,
    unit: &Unit,
    locator: &Locator<'_>,
) -> Result<ReadBack, Diagnostic> {
    let internal = |what: &str| Diagnostic::internal(&unit.path, what);
    let mut module = read.module;
    refuse_own_interface(&module, unit, locator)?;
    let named = |module: &Module, wanted: &str| {
        let found = module.functions.iter().find(|(_, function)| name_of(function) == wanted);
        found.map(|(handle, _)| handle).ok_or_else(|| internal("the compiler has inlined a call"))
    };
    let (run_vertex, run_surface) = (named(&module, RUN_VERTEX)?, named(&module, RUN_SURFACE)?);
    refuse_fragment_work(&module, run_vertex, unit)?;
    let main = module.entry_points.pop().ok_or_else(|| internal("there is no `main`"))?;
    let template = EntryPoint { function: Function::default(), ..main.clone() };
    for (_, function) in module.functions.iter_mut() {
        let name = name_of(function).to_owned();
        *function = match name.starts_with(STAND_IN) {
            true => Function { name: Some(name), ..Function::default() },
            // The glue has a `vertex` and a `surface` of its own.
            false => Function { name: Some(format!("own_{name}")), ..std::mem::take(function) },
        };
    }

    // `main` also gives the author's globals their first values, so each stage gets a copy of it.
    let main = module.functions.append(main.function, Span::UNDEFINED);
    let vertex = copy_for_vertex_stage(&mut module, main, run_surface, &mut HashMap::new());
    for (_, function) in module.functions.iter_mut().take(main.index() + 1) {
        retarget_calls(function, &|called| (called != run_vertex).then_some(called));
    }
    module.functions[vertex].name = Some(format!("{RUN_VERTEX}_stage"));
    module.functions[main].name = Some(format!("{RUN_SURFACE}_stage"));

    let unlinked = make_slots_private(&mut module);
    add_entry_points(&mut module, &template, vertex, main);
    let info = validate(&module).map_err(|complaint| internal(&complaint))?;
    if unlinked.is_some_and(|unlinked| !info.get_entry_point(1)[unlinked].is_empty()) {
        return Err(internal("the compiler has inlined a call to one of Bevy's functions"));
    }
    Ok(ReadBack { module, info, is_mended: true })
}

/// The surface shader in WGSL, given the text that naga has written for the module of [`split`].
pub(crate) fn as_wgsl_surface(written: &str, unit: &Unit) -> String {
    let functions = written.rsplit_once("@vertex").map_or(written, |(functions, _)| functions);
    slots::as_wgsl_surface(functions, unit.options.defs.contains_key(surface::USES_VIEW))
}

/// glslang adds the types of the parameters to a function's name.
fn name_of(function: &Function) -> &str {
    function.name.as_deref().and_then(|name| name.split('(').next()).unwrap_or_default()
}

fn refuse_own_interface(
    module: &Module,
    unit: &Unit,
    locator: &Locator<'_>,
) -> Result<(), Diagnostic> {
    let mut mains = module.entry_points.iter().map(|entry| &entry.function);
    if let Some(main) = mains.find(|main| !main.arguments.is_empty() || main.result.is_some()) {
        let name = main.arguments.first().and_then(|input| input.name.as_deref());
        let place = locator.words(name.unwrap_or("out"), None);
        return Err(place
            .error(Code::Source, "a surface shader has no inputs or outputs of its own")
            .with_help(
                "read `SurfaceInput`, write `Surface`, and pass values from `vertex` in `custom`",
            ));
    }
    let group = unit.options.material_group;
    let is_bevys = |at: naga::ResourceBinding| {
        at.group != group
            && (at.group != 0 || ![SLOTS_BINDING, UNLINKED_BINDING].contains(&at.binding))
    };
    let mut variables = module.global_variables.iter().map(|(_, variable)| variable);
    let Some(variable) = variables.find(|variable| variable.binding.is_some_and(is_bevys)) else {
        return Ok(());
    };
    let site = locator.variable(module, variable);
    let message =
        format!("{} is outside the material's bind group, which is {group}", site.label());
    Err(site
        .place
        .error(Code::Binding, message)
        .with_help("leave its binding out, or use `MATERIAL_BIND_GROUP`"))
}

fn calls(function: &Function) -> Vec<Handle<Function>> {
    let mut called = Vec::new();
    ir::walk(&function.body, &mut |statement| {
        if let Statement::Call { function, .. } = statement {
            called.push(*function);
        }
    });
    called
}

/// Refuses a `discard` or a derivative that `vertex` can reach.
fn refuse_fragment_work(
    module: &Module,
    run_vertex: Handle<Function>,
    unit: &Unit,
) -> Result<(), Diagnostic> {
    let (mut seen, mut unvisited) = (vec![run_vertex], vec![run_vertex]);
    while let Some(handle) = unvisited.pop() {
        let function = &module.functions[handle];
        let mut expressions = function.expressions.iter().map(|(_, expression)| expression);
        let mut fault = expressions
            .any(|expression| matches!(expression, Expression::Derivative { .. }))
            .then_some("takes a derivative");
        ir::walk(&function.body, &mut |statement| {
            fault = fault.or(matches!(statement, Statement::Kill).then_some("discards"));
        });
        if let Some(fault) = fault {
            let (name, files) = (name_of(function), unit.input.files());
            let file = surface::definer(&files, name);
            let message = format!("`{name}` {fault}, which cannot be done for a vertex");
            let error = Diagnostic::error(
                Code::Source,
                file.map_or(&unit.path, |file| &file.path),
                message,
            );
            return Err(error
                .at(file.and_then(|file| definition(file, name)))
                .with_help("do that in `surface`"));
        }
        for called in calls(function) {
            if !seen.contains(&called) {
                seen.push(called);
                unvisited.push(called);
            }
        }
    }
    Ok(())
}

/// Copies a function with all that it calls, but for `skipped`. As in a vertex shader, a texture that
/// is sampled with no level is read at level 0.
fn copy_for_vertex_stage(
    module: &mut Module,
    original: Handle<Function>,
    skipped: Handle<Function>,
    copies: &mut HashMap<Handle<Function>, Handle<Function>>,
) -> Handle<Function> {
    let mut copy = module.functions[original].clone();
    if name_of(&copy).starts_with(STAND_IN) {
        return original;
    }
    for called in calls(&copy).into_iter().filter(|called| *called != skipped) {
        if !copies.contains_key(&called) {
            let copy = copy_for_vertex_stage(module, called, skipped, copies);
            copies.insert(called, copy);
        }
    }
    retarget_calls(&mut copy, &|called| copies.get(&called).copied());
    for (_, expression) in copy.expressions.iter_mut() {
        if let Expression::ImageSample {
            level: level @ (SampleLevel::Auto | SampleLevel::Bias(_)),
            ..
        } = expression
        {
            *level = SampleLevel::Zero;
        }
    }
    let span = module.functions.get_span(original);
    module.functions.append(copy, span)
}

/// Has each call go to another function. With none, the call is left out; it must have no result.
fn retarget_calls(
    function: &mut Function,
    target: &dyn Fn(Handle<Function>) -> Option<Handle<Function>>,
) {
    let mut blocks = vec![&mut function.body];
    while let Some(block) = blocks.pop() {
        for statement in block.iter_mut() {
            if let Statement::Call { function: called, .. } = statement {
                match target(*called) {
                    Some(other) => *called = other,
                    None => *statement = Statement::Block(Block::new()),
                }
            }
            blocks.extend(ir::inner_blocks_mut(statement));
        }
    }
    for (_, expression) in function.expressions.iter_mut() {
        if let Expression::CallResult(called) = expression {
            *called = target(*called).unwrap_or(*called);
        }
    }
}

/// Makes plain variables of the header's two buffers, and gives the one that nothing may read now.
fn make_slots_private(module: &mut Module) -> Option<Handle<naga::GlobalVariable>> {
    let mut add = |name: Option<&str>, inner| {
        module.types.insert(Type { name: name.map(str::to_owned), inner }, Span::UNDEFINED)
    };
    let base = add(None, VEC4);
    let size = slots::count().try_into().map_or(ArraySize::Dynamic, ArraySize::Constant);
    let ty = add(None, TypeInner::Array { base, size, stride: 16 });
    let members =
        vec![StructMember { name: Some("slots".to_owned()), ty, binding: None, offset: 0 }];
    let ty =
        add(Some("KilnPrivateSlots"), TypeInner::Struct { members, span: 16 * slots::count() });

    let mut unlinked = None;
    for (handle, variable) in module.global_variables.iter_mut() {
        let name = match variable.binding.map(|at| (at.group, at.binding)) {
            Some((0, SLOTS_BINDING)) => slots::PRIVATE_SLOTS,
            Some((0, UNLINKED_BINDING)) => {
                unlinked = Some(handle);
                "kiln_unlinked"
            }
            _ => continue,
        };
        (variable.name, variable.ty) = (Some(name.to_owned()), ty);
        (variable.space, variable.binding) = (AddressSpace::Private, None);
    }
    unlinked
}

/// Adds entry points that draw nothing, so that the gate can judge each stage's part alone.
fn add_entry_points(
    module: &mut Module,
    template: &EntryPoint,
    vertex: Handle<Function>,
    fragment: Handle<Function>,
) {
    let position = module.types.insert(Type { name: None, inner: VEC4 }, Span::UNDEFINED);
    for (name, stage, called) in [
        (surface::VERTEX_ENTRY, ShaderStage::Vertex, vertex),
        (surface::FRAGMENT_ENTRY, ShaderStage::Fragment, fragment),
    ] {
        let mut function = Function::default();
        let call = Statement::Call { function: called, arguments: Vec::new(), result: None };
        function.body.push(call, Span::UNDEFINED);
        if stage == ShaderStage::Vertex {
            let binding = Some(Binding::BuiltIn(BuiltIn::Position { invariant: false }));
            function.result = Some(FunctionResult { ty: position, binding });
            let zero =
                function.expressions.append(Expression::ZeroValue(position), Span::UNDEFINED);
            function.body.push(Statement::Return { value: Some(zero) }, Span::UNDEFINED);
        }
        module.entry_points.push(EntryPoint {
            name: name.to_owned(),
            stage,
            function,
            ..template.clone()
        });
    }
}
