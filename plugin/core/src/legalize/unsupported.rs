//! Refuses by name what no pass can repair.

use rspirv::{
    dr::Instruction,
    spirv::{BuiltIn, Dim, GlslStd450Op, ImageFormat, Op, StorageClass},
};

use super::editor::{Edit, Editor, Outcome, Type, Variable};
use crate::{
    Code, Stage,
    spirv::{Operands, describe_entry_point},
};

/// Who lacks something, what it is, and what to do instead.
pub(super) struct Fault(Code, String, &'static str);

fn wgpu(what: impl Into<String>, help: &'static str) -> Option<Fault> {
    Some(Fault(Code::WgpuLacks, format!("wgpu has no {}", what.into()), help))
}

fn naga(what: impl Into<String>, help: &'static str) -> Option<Fault> {
    let message = format!("naga, which reads SPIR-V for wgpu, cannot read {}", what.into());
    Some(Fault(Code::NagaLacks, message, help))
}

const USE_WGSL: &str = "wgpu offers this to WGSL only, so write this shader in WGSL";
const USE_BINDING_ARRAY: &str =
    "index a binding array instead, such as `uniform texture2D pages[64];`, with a 32-bit integer";

/// The built-ins that reach a shader through naga.
const BUILT_INS: &[BuiltIn] = {
    use BuiltIn::*;
    &[
        Position,
        PointSize,
        ClipDistance,
        VertexIndex,
        InstanceIndex,
        ViewIndex,
        FragCoord,
        FragDepth,
        PointCoord,
        FrontFacing,
        PrimitiveId,
        SampleId,
        BaryCoordKHR,
        BaryCoordNoPerspKHR,
        GlobalInvocationId,
        LocalInvocationId,
        LocalInvocationIndex,
        WorkgroupId,
        NumWorkgroups,
        NumSubgroups,
        SubgroupId,
        SubgroupSize,
        SubgroupLocalInvocationId,
    ]
};

pub(super) fn run(e: &mut Editor) -> Outcome {
    for entry in &e.module.entry_points {
        if let Some(Fault(code, message, help)) = fault_of_entry_point(entry) {
            return Err(e.refuse(code, message).with_help(help));
        }
    }
    e.rewrite(|e, inst| {
        let of_variable = |id| {
            let variable = e.variable(id)?;
            let Fault(code, message, help) = fault_of_variable(e, variable)?;
            Some(Fault(code, format!("`{}`: {message}", e.variable_name(variable)), help))
        };
        match inst
            .ids(0)
            .into_iter()
            .find_map(of_variable)
            .or_else(|| fault_of_instruction(e, inst))
        {
            Some(Fault(code, message, help)) => Err(e.refuse(code, message).with_help(help)),
            None => Ok(Edit::Keep),
        }
    })
}

fn fault_of_entry_point(entry: &Instruction) -> Option<Fault> {
    match describe_entry_point(entry).1 {
        Stage::Vertex | Stage::Fragment | Stage::Compute => None,
        stage @ (Stage::Task | Stage::Mesh) => naga(format!("{stage} shaders"), USE_WGSL),
        Stage::Other => {
            let model = entry.operands.first()?;
            wgpu(format!("{model} stage"), "use a vertex, fragment or compute shader")
        }
        Stage::TessellationControl | Stage::TessellationEvaluation => {
            wgpu("tessellation stage".to_owned(), "make the geometry in a compute shader instead")
        }
        stage => wgpu(format!("{stage} stage"), "make the geometry in a compute shader instead"),
    }
}

pub(super) fn fault_of_variable(e: &Editor, variable: Variable) -> Option<Fault> {
    let element = e.element(variable.holds);
    let is_array = element != variable.holds;
    if let Some(image) = e.image(element) {
        return match image.dim {
            _ if variable.class != StorageClass::UniformConstant => {
                wgpu("bindless sampler or image handles", USE_BINDING_ARRAY)
            }
            Dim::DimSubpassData => wgpu(
                "input attachments (subpass inputs)",
                "bind the attachment as a texture, and fetch the texel at the fragment's position",
            ),
            Dim::DimBuffer => wgpu("texel buffers", "use a storage buffer"),
            Dim::DimRect => wgpu("rectangle textures", "use a 2D texture"),
            _ if image.storage && image.format == ImageFormat::Unknown => wgpu(
                "storage images without a format",
                "name the format, as in `layout(rgba8)` or `[[vk::image_format(\"rgba8\")]]`",
            ),
            _ if is_array && e.part(variable.holds, 0) != element => {
                wgpu("binding arrays of more than one dimension", "use one index")
            }
            _ => None,
        };
    }
    match variable.class {
        // naga would take the array for the contents of one buffer.
        StorageClass::Uniform | StorageClass::StorageBuffer if is_array => naga(
            "binding arrays of buffers",
            "put the array inside one buffer, or bind each buffer on its own",
        ),
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => {
            fault_of_contents(e, element)
        }
        StorageClass::UniformConstant => match e.global(element)?.op() {
            Op::TypeSampler => None,
            Op::TypeAccelerationStructureKHR => naga("ray queries", USE_WGSL),
            Op::TypeTensorARM => wgpu("tensors", "use a storage buffer"),
            _ => wgpu("uniforms outside a block", "put it in a uniform block"),
        },
        StorageClass::Input | StorageClass::Output => {
            fault_of_built_in(e.built_in(variable.id, None)?)
        }
        _ => None,
    }
}

fn fault_of_contents(e: &Editor, ty: u32) -> Option<Fault> {
    match e.ty(e.scalar(e.element(ty))) {
        Type::Struct(members) => {
            members.into_iter().find_map(|member| fault_of_contents(e, member))
        }
        Type::Image(_) | Type::Sampler | Type::SampledImage(_) => {
            wgpu("bindless sampler or image handles", USE_BINDING_ARRAY)
        }
        Type::Pointer(..) => wgpu("buffer device addresses", "bind the buffer and index it"),
        Type::Int { bits: bits @ (8 | 16), .. } => {
            wgpu(format!("{bits}-bit integers"), "pack them into 32-bit integers")
        }
        _ => None,
    }
}

fn fault_of_built_in(built_in: BuiltIn) -> Option<Fault> {
    match built_in {
        _ if BUILT_INS.contains(&built_in) => None,
        BuiltIn::BaseVertex | BuiltIn::BaseInstance => naga(
            format!("the built-in {built_in:?} (gl_{built_in:?})"),
            "the vertex and instance indices include the base; to subtract it, pass it in a buffer",
        ),
        BuiltIn::DrawIndex => naga("the built-in DrawIndex (gl_DrawID)", USE_WGSL),
        BuiltIn::SampleMask => {
            naga("the built-in SampleMask (gl_SampleMask, SV_Coverage)", USE_WGSL)
        }
        _ => wgpu(format!("built-in {built_in:?}"), "pass the value in a buffer or a varying"),
    }
}

fn fault_of_instruction(e: &Editor, inst: &Instruction) -> Option<Fault> {
    if let Type::Int { bits: bits @ (8 | 16), .. } = e.ty(e.scalar(inst.ty())) {
        return wgpu(format!("{bits}-bit integers"), "use 32-bit integers");
    }
    match inst.op() {
        Op::ConvertUToImageNV
        | Op::ConvertUToSamplerNV
        | Op::ConvertUToSampledImageNV
        | Op::ConvertImageToUNV
        | Op::ConvertSamplerToUNV
        | Op::ConvertSampledImageToUNV => {
            wgpu("64-bit bindless sampler or image handles", USE_BINDING_ARRAY)
        }
        Op::Bitcast if e.is_opaque(inst.ty()) => {
            wgpu("64-bit bindless sampler or image handles", USE_BINDING_ARRAY)
        }
        Op::AccessChain => {
            let block = e.variable(inst.id(0))?.holds;
            fault_of_built_in(e.built_in(block, Some(e.bits(inst.id(1))? as u32))?)
        }
        Op::ImageTexelPointer => naga(
            "atomic operations on images",
            "use a storage buffer, or write this shader in WGSL",
        ),
        Op::ImageQueryLod => wgpu(
            "query for the level of detail (textureQueryLod, CalculateLevelOfDetail)",
            "compute it from the derivatives of the coordinates and the texture's size",
        ),
        Op::IsHelperInvocationEXT => wgpu("test for helper invocations", "remove the test"),
        Op::ExtInst => match e.math_function(inst)? {
            function @ (GlslStd450Op::InterpolateAtCentroid
            | GlslStd450Op::InterpolateAtSample
            | GlslStd450Op::InterpolateAtOffset) => {
                wgpu(format!("{function:?}"), "declare the input `centroid` or `sample`")
            }
            _ => None,
        },
        _ if inst.class.opname.starts_with("Untyped") => {
            wgpu("descriptor heaps or untyped pointers", "give each resource a group and a binding")
        }
        _ if inst.class.opname.starts_with("ImageSparse") => {
            wgpu("sparse textures (sparse residency)", "use an ordinary texture")
        }
        _ => None,
    }
}
