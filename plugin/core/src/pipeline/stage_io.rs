//! Vertex attributes, varyings and colour targets.

use wgpu_types::{TextureFormat, TextureSampleType, VertexFormat};

use super::{Misfit, PipelineInterface};
use crate::{
    Code, Diagnostic, Stage,
    diagnostic::Place,
    reflection::{EntryPointInterface, Numeric, SampleType, Varying},
};

fn subject(varying: &Varying) -> String {
    format!("{} (location {}) is {}", varying.site.label(), varying.location, varying.ty)
}

/// The end of a sentence about a location that is not among these.
fn only(locations: impl Iterator<Item = u32>) -> String {
    let mut locations: Vec<_> = locations.collect();
    locations.sort_unstable();
    match locations.iter().map(u32::to_string).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "nothing at any location".to_owned(),
        some => format!("nothing there, only at {some}"),
    }
}

pub(super) fn attributes(
    pipeline: &PipelineInterface<'_>,
    vertex: &EntryPointInterface,
) -> Vec<Misfit> {
    let given = || pipeline.vertex_attributes.iter();
    let errors = vertex.inputs.iter().filter_map(|input| {
        let found = given().find(|found| found.shader_location == input.location);
        let (has, help) = match found {
            // Missing components are filled in, so only the kind of number matters.
            Some(found) if attribute_kind(found.format) == input.ty.kind => return None,
            Some(found) => {
                (format!("{:?} there", found.format), "declare it with the attribute's number type")
            }
            None => (
                only(given().map(|found| found.shader_location)),
                "give the mesh that attribute, or read it only under the def that Bevy sets for it",
            ),
        };
        let message = format!("{}, but the vertex buffers have {has}", subject(input));
        Some(Misfit {
            stage: Stage::Vertex,
            error: input.site.place.error(Code::Pipeline, message).with_help(help),
            in_vertex_stage: None,
            missing_input: found.is_none().then_some(input.location),
        })
    });
    errors.collect()
}

pub(super) fn varyings(
    vertex: &EntryPointInterface,
    fragment: &EntryPointInterface,
) -> Vec<Misfit> {
    let misfits = fragment.inputs.iter().filter_map(|input| {
        let output = vertex.outputs.iter().find(|output| output.location == input.location);
        let (wants, has) = match output {
            None => (String::new(), only(vertex.outputs.iter().map(|output| output.location))),
            Some(output) if !input.ty.is_within(output.ty) => {
                (String::new(), format!("{} as {} there", output.site.label(), output.ty))
            }
            Some(output) if output.interpolation != input.interpolation => (
                format!(" with {} interpolation", input.interpolation),
                format!("{} with {} interpolation", output.site.label(), output.interpolation),
            ),
            Some(_) => return None,
        };
        let message = format!(
            "the fragment input {}{wants}, but the vertex stage writes {has}",
            subject(input)
        );
        let error = |place: &Place| {
            let help = "declare the location in the same way in both stages";
            place.error(Code::Pipeline, &message).with_help(help)
        };
        Some(Misfit {
            stage: Stage::Fragment,
            error: error(&input.site.place),
            in_vertex_stage: Some(error(output.map_or(&vertex.place, |found| &found.site.place))),
            missing_input: output.is_none().then_some(input.location),
        })
    });
    misfits.collect()
}

pub(super) fn targets(
    pipeline: &PipelineInterface<'_>,
    fragment: &EntryPointInterface,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for output in &fragment.outputs {
        if let Some(Some(target)) = pipeline.color_targets.get(output.location as usize)
            && let Some(texel) = texel(target.format)
            && !texel.is_within(output.ty)
        {
            let format = target.format;
            let message = format!(
                "the output {}, but the colour target is {format:?}, which takes {texel}",
                subject(output)
            );
            let error = output.site.place.error(Code::Pipeline, message);
            errors.push(error.with_help(format!("write {texel}")));
        }
    }

    let mut complain = |message: &str, help: &str| {
        errors.push(fragment.place.error(Code::Pipeline, message).with_help(help));
    };
    if fragment.writes_depth && !pipeline.has_depth {
        complain(
            "the shader writes the fragment's depth, but the pipeline has no depth attachment",
            "write the depth only in passes that have one",
        );
    }
    let blend = pipeline.color_targets.first().and_then(|target| target.as_ref()?.blend);
    let components = blend.into_iter().flat_map(|blend| [blend.color, blend.alpha]);
    let mut factors = components.flat_map(|part| [part.src_factor, part.dst_factor]);
    if factors.any(|factor| factor.ref_second_blend_source()) && !fragment.has_second_source {
        complain(
            "the pipeline blends with a second source, but the shader writes only one",
            "write `@blend_src(0)` and `@blend_src(1)` at location 0",
        );
    }
    errors
}

/// What a shader must write to a colour target.
fn texel(format: TextureFormat) -> Option<Numeric> {
    let kind = match format.sample_type(None, None)? {
        TextureSampleType::Sint => SampleType::Int,
        TextureSampleType::Uint => SampleType::Uint,
        _ => SampleType::Float,
    };
    let bytes = if format == TextureFormat::R64Uint { 8 } else { 4 };
    Some(Numeric { kind, bytes, components: format.components() })
}

fn attribute_kind(format: VertexFormat) -> SampleType {
    use VertexFormat::*;
    match format {
        Uint8 | Uint8x2 | Uint8x4 | Uint16 | Uint16x2 | Uint16x4 | Uint32 | Uint32x2 | Uint32x3
        | Uint32x4 => SampleType::Uint,
        Sint8 | Sint8x2 | Sint8x4 | Sint16 | Sint16x2 | Sint16x4 | Sint32 | Sint32x2 | Sint32x3
        | Sint32x4 => SampleType::Int,
        _ => SampleType::Float,
    }
}
