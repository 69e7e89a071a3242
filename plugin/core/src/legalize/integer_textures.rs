//! Samples integer textures, which wgpu can only fetch from and gather from.
//!
//! Integers are never filtered, so a sample is one texel. A gather at that texel's far corner finds
//! it with the sampler's own wrapping. Gathers read the base level only.

use rspirv::spirv::{Capability, Dim, GlslStd450Op as Math, ImageOperands, Op};

use super::{
    editor::{Edit, Editor, Outcome, Type},
    sampling::{Access, is_zero, samples},
};
use crate::{Code, spirv::Operands};

/// The component of a gather that comes from the texel with the lower coordinates.
const NEAR_TEXEL: u32 = 3;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, inst| {
        let access =
            Access::of(e, inst).filter(|access| samples(access.op) && access.op != Op::ImageGather);
        let Some(mut access) =
            access.filter(|access| matches!(e.ty(access.image.texel), Type::Int { .. }))
        else {
            return Ok(Edit::Keep);
        };
        let level = access.take(ImageOperands::LOD);
        if !matches!(access.op, Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod)
            || access.image.dim != Dim::Dim2D
            || level.is_some_and(|level| !is_zero(e, level))
            || access.flags().intersects(ImageOperands::BIAS | ImageOperands::GRAD)
        {
            let message = "wgpu can sample an integer texture only in 2D and at its base level";
            return Err(e.refuse(Code::WgpuLacks, message).with_help("use `texelFetch` or `Load`"));
        }

        e.require(Capability::ImageQuery);
        let sampled = access.arguments[0];
        let Type::SampledImage(image) = e.ty(e.type_of(sampled)) else { return Ok(Edit::Keep) };
        let image = e.op(Op::Image, image, &[sampled]);
        let (uint, base) = (e.declare(Type::UINT), e.uint(0));
        let size = e.vector(uint, 2 + u32::from(access.image.arrayed));
        let size = e.op(Op::ImageQuerySizeLod, size, &[image, base]);
        let mut coordinates = e.components(access.arguments[1]);
        for (axis, coordinate) in (0..2).zip(&mut coordinates) {
            let float = e.type_of(*coordinate);
            let texels = e.extract(size, axis);
            let texels = e.op(Op::ConvertUToF, float, &[texels]);
            let scaled = e.binary(Op::FMul, *coordinate, texels);
            let (texel, one) = (e.math(Math::Floor, float, &[scaled]), e.one(float));
            let corner = e.binary(Op::FAdd, texel, one);
            *coordinate = e.binary(Op::FDiv, corner, texels);
        }
        let corner = e.gather(&coordinates);
        access.op = Op::ImageGather;
        let texel = e.compose(inst.ty(), 4, |e, channel| {
            access.arguments = vec![sampled, corner, e.uint(channel)];
            let four = access.emit(e, inst.ty());
            Ok(e.extract(four, NEAR_TEXEL))
        });
        texel.map(Edit::Value)
    })
}
