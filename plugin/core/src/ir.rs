//! Reads and traverses naga's intermediate representation. naga has no public visitors for it.

use naga::{
    Binding, Block, EntryPoint, Expression, Function, Handle, ImageQuery, Module, SampleLevel,
    Statement, Type, TypeInner,
    valid::{FunctionInfo, ModuleInfo},
};

// naga's SPIR-V reader is generic, and large. A build that is optimised for size takes the copy of
// a crate that it depends on, and makes no second one for `read_spirv`.
#[cfg(target_arch = "wasm32")]
use wgpu_core as _;

use crate::diagnostic::with_causes;

/// Every function of a module, those of its entry points last.
pub(crate) fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    let helpers = module.functions.iter().map(|(_, function)| function);
    helpers.chain(module.entry_points.iter().map(|entry| &entry.function))
}

/// The functions of [`functions`], in the same order, as mutable references.
pub(crate) fn functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let helpers = module.functions.iter_mut().map(|(_, function)| function);
    helpers.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function))
}

/// Each function, with the entry points that naga writes it out for. Its GLSL writer takes every
/// function whose globals an entry point uses, whether or not that calls it, and so does this.
pub(crate) fn written_functions<'a>(
    module: &'a Module,
    info: &'a ModuleInfo,
) -> impl Iterator<Item = (&'a Function, &'a FunctionInfo, Vec<usize>)> {
    let helpers = module.functions.iter().map(|(handle, function)| {
        let writes_it =
            |user: &usize| info.get_entry_point(*user).dominates_global_use(&info[handle]);
        (function, &info[handle], (0..module.entry_points.len()).filter(writes_it).collect())
    });
    let entry_points = module.entry_points.iter().enumerate();
    helpers.chain(
        entry_points.map(|(user, entry)| (&entry.function, info.get_entry_point(user), vec![user])),
    )
}

/// The blocks that stand directly inside a statement.
pub(crate) fn inner_blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        _ => Vec::new(),
    }
}

/// The blocks of [`inner_blocks`], as mutable references.
pub(crate) fn inner_blocks_mut(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        _ => Vec::new(),
    }
}

/// Visits every statement of a block, and of the blocks inside it.
pub(crate) fn walk(block: &Block, visit: &mut impl FnMut(&Statement)) {
    for statement in block {
        visit(statement);
        for block in inner_blocks(statement) {
            walk(block, visit);
        }
    }
}

/// The variable or parameter that a pointer leads into.
pub(crate) fn root_of(function: &Function, mut pointer: Handle<Expression>) -> &Expression {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    &function.expressions[pointer]
}

/// The expressions that an expression is computed from.
pub(crate) fn operands(expression: &Expression) -> Vec<Handle<Expression>> {
    let some = |all: &[Option<Handle<Expression>>]| all.iter().flatten().copied().collect();
    match *expression {
        Expression::Compose { ref components, .. } => components.clone(),
        Expression::AccessIndex { base: only, .. }
        | Expression::Splat { value: only, .. }
        | Expression::Swizzle { vector: only, .. }
        | Expression::Load { pointer: only }
        | Expression::Unary { expr: only, .. }
        | Expression::Derivative { expr: only, .. }
        | Expression::Relational { argument: only, .. }
        | Expression::As { expr: only, .. }
        | Expression::ArrayLength(only) => vec![only],
        Expression::Access { base: left, index: right }
        | Expression::Binary { left, right, .. } => {
            vec![left, right]
        }
        Expression::Select { condition, accept, reject } => vec![condition, accept, reject],
        Expression::Math { arg, arg1, arg2, arg3, .. } => some(&[Some(arg), arg1, arg2, arg3]),
        Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
            some(&[Some(image), Some(coordinate), array_index, sample, level])
        }
        Expression::ImageQuery { image, query: ImageQuery::Size { level } } => {
            some(&[Some(image), level])
        }
        Expression::ImageQuery { image, .. } => vec![image],
        Expression::ImageSample { image, coordinate, array_index, level, depth_ref, .. } => {
            let [first, second] = match level {
                SampleLevel::Exact(only) | SampleLevel::Bias(only) => [Some(only), None],
                SampleLevel::Gradient { x, y } => [Some(x), Some(y)],
                SampleLevel::Auto | SampleLevel::Zero => [None, None],
            };
            some(&[Some(image), Some(coordinate), array_index, depth_ref, first, second])
        }
        _ => Vec::new(),
    }
}

/// The bindings and types in one argument or result, which may be a struct of them.
fn flatten<'a>(
    module: &'a Module,
    binding: &'a Option<Binding>,
    ty: Handle<Type>,
) -> impl Iterator<Item = (&'a Binding, Handle<Type>)> {
    let members = match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => &members[..],
        _ => &[],
    };
    let members = members.iter().filter_map(|member| Some((member.binding.as_ref()?, member.ty)));
    binding.iter().map(move |binding| (binding, ty)).chain(members)
}

/// The binding and type of each of an entry point's inputs.
pub(crate) fn inputs<'a>(
    module: &'a Module,
    entry: &'a EntryPoint,
) -> impl Iterator<Item = (&'a Binding, Handle<Type>)> {
    entry.function.arguments.iter().flat_map(|input| flatten(module, &input.binding, input.ty))
}

/// The binding and type of each of an entry point's outputs.
pub(crate) fn outputs<'a>(
    module: &'a Module,
    entry: &'a EntryPoint,
) -> impl Iterator<Item = (&'a Binding, Handle<Type>)> {
    entry.function.result.iter().flat_map(|output| flatten(module, &output.binding, output.ty))
}

/// The options in wgpu's `create_shader_module`.
pub(crate) const WGPU_OPTIONS: naga::front::spv::Options = naga::front::spv::Options {
    adjust_coordinate_space: false,
    strict_capabilities: true,
    block_ctx_dump_prefix: None,
};

/// Reads SPIR-V as wgpu does, or gives naga's complaint.
pub(crate) fn read_spirv(bytes: &[u8]) -> Result<naga::Module, String> {
    let (words, []) = bytes.as_chunks() else {
        return Err(naga::front::spv::Error::IncompleteData.to_string());
    };
    let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
    #[expect(clippy::cloned_instead_of_copied, reason = "wgpu's reader has this type of iterator")]
    let reader = naga::front::spv::Frontend::new(words.iter().cloned(), &WGPU_OPTIONS);
    reader.parse().map_err(|error| with_causes(&error))
}
