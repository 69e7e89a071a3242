//! What GLSL ES 3.00 cannot say. wgpu has no flag for these: on WebGL 2 they fail when naga
//! writes the GLSL, or when the browser compiles it.

use naga::{
    Expression, ImageClass, ImageQuery, TypeInner,
    valid::{FunctionInfo, ModuleInfo},
};
use wgpu_types::BindingType;

use super::Analysis;
use crate::{
    Stage,
    ir::written_functions,
    reflect::Locator,
    requirement::{Need, Requirement},
};

pub(super) fn apply(
    module: &naga::Module,
    info: &ModuleInfo,
    locator: &Locator<'_>,
    analysis: &mut Analysis,
) {
    let mut found = Vec::new();
    for (user, entry) in analysis.interface.entry_points.iter().enumerate() {
        let mut need = |what: String, place| {
            found.push(Requirement { need: Need::NotWebGl2, what, place, users: vec![user] });
        };
        for index in &entry.resources {
            let texture = &analysis.interface.resources[*index];
            let (name, place) = (texture.label(), &texture.site.place);
            if matches!(texture.ty, BindingType::Texture { multisampled: true, .. }) {
                need(format!("{name} is a multisampled texture"), place.clone());
            }
            if entry.samplings.iter().filter(|(sampled, _)| sampled == index).count() > 1 {
                need(format!("{name} is used with more than one sampler"), place.clone());
            }
        }

        let varyings = if entry.stage == Stage::Vertex { &entry.outputs } else { &entry.inputs };
        for varying in varyings.iter().filter(|varying| varying.interpolation.starts_with("linear"))
        {
            let what = format!("{} is interpolated without perspective", varying.site.label());
            need(what, varying.site.place.clone());
        }
    }
    for (function, uses, users) in written_functions(module, info) {
        for (handle, expression) in function.expressions.iter() {
            let Some((what, words)) = beyond_es_300(module, uses, expression) else { continue };
            let place = locator.instruction(function.expressions.get_span(handle));
            let place = place.unwrap_or_else(|| locator.words(words, function.name.as_deref()));
            found.extend(users.iter().map(|&user| Requirement {
                need: Need::NotWebGl2,
                what: what.to_owned(),
                place: place.clone(),
                users: vec![user],
            }));
        }
    }
    for requirement in found {
        analysis.require(requirement);
    }
}

/// What an expression does that GLSL ES 3.00 cannot, and how WGSL spells it.
fn beyond_es_300(
    module: &naga::Module,
    info: &FunctionInfo,
    expression: &Expression,
) -> Option<(&'static str, &'static str)> {
    Some(match *expression {
        Expression::ImageSample { gather: Some(_), .. } => {
            ("the shader gathers texels", "textureGather*")
        }
        Expression::ImageQuery { query: ImageQuery::NumLevels, .. } => {
            ("the shader counts a texture's mip levels", "textureNumLevels")
        }
        Expression::ImageLoad { image, .. } => match info[image].ty.inner_with(&module.types) {
            TypeInner::Image { class: ImageClass::Depth { .. }, .. } => {
                ("the shader loads a texel from a depth texture", "textureLoad")
            }
            _ => return None,
        },
        _ => return None,
    })
}
