//! Mends what naga's reader makes of an array texture's layer count.
//!
//! In SPIR-V the count is the last component of the texture's size. naga's size has no such
//! component, so its reader writes an index that is out of range.

use naga::{Expression, Function, Handle, ImageDimension, ImageQuery, Module, TypeInner};

/// Turns each such index into naga's own query. Says whether there was one, in which case wgpu
/// cannot read the SPIR-V itself.
pub(super) fn restore(module: &mut Module) -> bool {
    let mut found_any = false;
    for index in 0..module.functions.len() {
        let Some((handle, function)) = module.functions.iter().nth(index) else { break };
        let counts: Vec<_> = (function.expressions.iter())
            .filter_map(|(count, _)| Some((count, counted_texture(module, function, count)?)))
            .collect();
        for (count, image) in counts {
            module.functions[handle].expressions[count] =
                Expression::ImageQuery { image, query: ImageQuery::NumLayers };
            found_any = true;
        }
    }
    found_any
}

/// The texture whose layers an expression counts, if it does.
fn counted_texture(
    module: &Module,
    function: &Function,
    count: Handle<Expression>,
) -> Option<Handle<Expression>> {
    let expressions = &function.expressions;
    let Expression::AccessIndex { base, index: 2 } = expressions[count] else { return None };
    let Expression::ImageQuery { image, query: ImageQuery::Size { .. } } = expressions[base] else {
        return None;
    };
    let variable = match expressions[image] {
        Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => base,
        _ => image,
    };
    let Expression::GlobalVariable(variable) = expressions[variable] else { return None };
    let mut ty = &module.types[module.global_variables[variable].ty].inner;
    if let TypeInner::BindingArray { base, .. } = ty {
        ty = &module.types[*base].inner;
    }
    use ImageDimension::{Cube, D2};
    matches!(ty, TypeInner::Image { dim: D2 | Cube, arrayed: true, .. }).then_some(image)
}
