//! Uses of textures for which naga writes a call that the back end's language does not have.

use naga::{
    Arena, Expression, Function, Handle, ImageClass, ImageDimension, ImageQuery, Literal, Module,
    SampleLevel, TypeInner, valid::FunctionInfo,
};

use super::{FaultFinder, FaultText};
use crate::{
    back_end::BackEnd::{self, Dx12Dxc, Dx12Fxc, Gl, Metal, WebGl2, WebGpu},
    ir::{operands, written_functions},
};

const USE_2D: &str = "use a 2D texture that is one texel high";

pub(super) fn find(finder: &mut FaultFinder<'_, '_>) {
    let FaultFinder { module, info, locator, .. } = *finder;
    for (function, uses, users) in written_functions(module, info) {
        for (handle, expression) in function.expressions.iter() {
            let Some((back_ends, words)) = fault(module, function, uses, expression) else {
                continue;
            };
            let place = locator.instruction(function.expressions.get_span(handle));
            let spellings = "textureSample* textureNum* textureLoad";
            let place = place.unwrap_or_else(|| locator.words(spellings, function.name.as_deref()));
            for user in &users {
                finder.add(back_ends, *user, place.clone(), words);
            }
        }
    }
}

fn fault(
    module: &Module,
    function: &Function,
    info: &FunctionInfo,
    expression: &Expression,
) -> Option<(&'static [BackEnd], FaultText<'static>)> {
    use ImageDimension::{D1, D3};
    let (Expression::ImageSample { image, .. }
    | Expression::ImageLoad { image, .. }
    | Expression::ImageQuery { image, .. }) = expression
    else {
        return None;
    };
    let TypeInner::Image { dim, class, .. } = info[*image].ty.inner_with(&module.types) else {
        return None;
    };
    const MISWRITTEN: &str = "naga writes a wrong call for";
    Some(match (dim, class, expression) {
        (D1, ImageClass::Depth { .. }, _) => {
            (&[Metal, WebGpu], ["the shader reads a 1D depth texture", "has none", USE_2D])
        }
        (D1, _, Expression::ImageSample { offset: Some(_), .. }) => (
            &[Dx12Fxc, Dx12Dxc, Metal, WebGpu],
            ["the shader samples a 1D texture with an offset", MISWRITTEN, USE_2D],
        ),
        (D1, _, Expression::ImageSample { level: SampleLevel::Gradient { .. }, .. }) => (
            &[WebGpu],
            ["the shader samples a 1D texture with gradients", "has no such function", USE_2D],
        ),
        (D1, _, Expression::ImageQuery { query: ImageQuery::NumLevels, .. }) => (
            &[Dx12Fxc, Dx12Dxc],
            ["the shader counts a 1D texture's mip levels", MISWRITTEN, USE_2D],
        ),
        (D3, _, Expression::ImageSample { offset: Some(_), .. }) => (
            &[Dx12Fxc, Dx12Dxc],
            [
                "the shader samples a 3D texture with an offset",
                MISWRITTEN,
                "add the offset to the coordinates",
            ],
        ),
        (
            _,
            ImageClass::Storage { .. },
            Expression::ImageQuery { query: ImageQuery::NumLayers, .. },
        ) => (
            &[Dx12Fxc, Dx12Dxc],
            [
                "the shader counts a storage texture's layers",
                MISWRITTEN,
                "pass the count in a buffer",
            ],
        ),
        (
            _,
            ImageClass::Depth { .. },
            Expression::ImageSample { depth_ref: None, gather: None, .. },
        ) => (
            &[Gl, WebGl2],
            [
                "the shader samples a depth texture with no comparison",
                MISWRITTEN,
                "declare it as a texture of floats",
            ],
        ),
        (_, _, Expression::ImageSample { offset: Some(offset), gather, .. })
            if is_far(module, &function.expressions, *offset) =>
        {
            (
                if gather.is_some() { &[WebGpu] } else { &[Dx12Fxc, Dx12Dxc, WebGpu, WebGl2] },
                [
                    "the shader samples at a large offset",
                    "allows offsets from -8 to 7",
                    "add the offset to the coordinates",
                ],
            )
        }
        _ => return None,
    })
}

/// Whether a constant offset has a component outside the range that every GPU allows.
fn is_far(module: &Module, expressions: &Arena<Expression>, offset: Handle<Expression>) -> bool {
    match &expressions[offset] {
        Expression::Literal(Literal::I32(texels)) => !(-8..=7).contains(texels),
        Expression::Constant(constant) => {
            is_far(module, &module.global_expressions, module.constants[*constant].init)
        }
        other => operands(other).into_iter().any(|part| is_far(module, expressions, part)),
    }
}
