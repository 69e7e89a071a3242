//! Every member of a generated buffer is read at its own offset, through each of naga's writers.
//!
//! The buffer's floats count up from zero, so each value that a shader reads tells where it was.

mod rules;
mod source;

use rayon::prelude::*;
use shader_kiln::{Target, output::TextFormat};

use crate::{
    compile, counting, emit, generate,
    judges::{
        browser::{self, Job},
        metal::{self, Kernel},
        slang::Driver,
    },
    refusals,
};
use rules::{
    Member,
    Rules::{self, *},
    Type,
};
use source::{Case, Reading};

const CASES_OF_EACH_KIND: usize = 12;
/// The floats in the largest uniform buffer that WebGL 2 guarantees.
const INPUT: u16 = 4096;

/// A case, with its source and what a writer made of it.
struct Written {
    case: Case,
    source: String,
    text: String,
}

impl Written {
    fn all(kinds: &[Rules], format: TextFormat) -> Vec<Self> {
        let readings = [Reading::ConstantIndices, Reading::RunTimeIndices, Reading::Copies];
        let all = generate(rules::members(), kinds.len() * CASES_OF_EACH_KIND);
        let write = |(index, mut members): (usize, Vec<Member>)| {
            // WebGL 2 takes only buffers whose size is a multiple of 16 bytes.
            members.extend((format == TextFormat::Glsl).then(|| Member::plain(Type::Vector(4))));
            let case = Case::new(kinds[index / CASES_OF_EACH_KIND], readings[index % 3], members);
            let (path, source) = case.shader(format == TextFormat::Glsl);
            let module = compile(path, &source);
            // WebGL 2 has no arrays of arrays outside buffers, and only four levels of structs.
            let is_beyond_webgl = refusals(&module, "webgl2").iter().any(|refusal| {
                ["an array of arrays", "nests structs"]
                    .iter()
                    .any(|words| refusal.message.contains(words))
            });
            let text = match case.rules {
                _ if format == TextFormat::Glsl && is_beyond_webgl => return None,
                // naga 30 takes no immediates of over 256 bytes.
                Immediates
                    if refusals(&module, "max")
                        .iter()
                        .any(|found| found.message.contains("the most is 256")) =>
                {
                    return None;
                }
                // These are larger than a real GPU allows immediates to be.
                Immediates => module.emit(format, &Target::built_in("max").unwrap()).unwrap(),
                _ => emit(&module, format),
            };
            Some(Self { case, source, text })
        };
        let written: Vec<_> = all.into_iter().enumerate().filter_map(write).collect();
        assert!(written.len() >= kinds.len() * CASES_OF_EACH_KIND * 2 / 3, "{}", written.len());
        written
    }

    /// How many floats the shader writes, with those that fill its last pixel.
    fn count(&self) -> usize {
        self.case.layout().floats.len().next_multiple_of(4)
    }

    #[track_caller]
    fn assert_read(&self, found: Result<Vec<f32>, String>) {
        let Self { case, source, text } = self;
        let found = found.unwrap_or_else(|complaint| panic!("{complaint}\n{source}\n{text}"));
        let offsets: Vec<_> =
            case.layout().floats.iter().map(|(_, offset)| *offset as f32).collect();
        let read_at: Vec<_> = found[..offsets.len()].iter().map(|value| value * 4.0).collect();
        assert_eq!(read_at, offsets, "{:?}\n{source}\n{text}", case.rules);
    }
}

#[test]
fn webgpu_reads_every_member_at_its_offset() {
    let kinds = [Std140, Std430, Scalar, Cbuffer, WgslUniform, WgslStorage];
    let (all, input) = (Written::all(&kinds, TextFormat::Wgsl), counting(INPUT));
    let verdicts =
        browser::judge(all.iter().map(|one| Job::compute(&one.text, &input, one.count(), 1)));
    all.iter().zip(verdicts).for_each(|(one, verdict)| one.assert_read(verdict));
}

#[test]
fn webgl2_reads_every_member_at_its_offset() {
    let (all, input) =
        (Written::all(&[Std140, Cbuffer, WgslUniform], TextFormat::Glsl), counting(INPUT));
    let verdicts =
        browser::judge(all.iter().map(|one| Job::draw(&one.text, &input, one.count() / 4)));
    all.iter().zip(verdicts).for_each(|(one, verdict)| one.assert_read(verdict));
}

#[test]
fn hlsl_reads_every_member_at_its_offset() {
    let kinds = [Std140, Std430, Scalar, Immediates, Cbuffer, WgslUniform, WgslStorage];
    let (driver, input) = (Driver::open(), counting(INPUT));
    let mut all = Written::all(&kinds, TextFormat::Hlsl);
    // Slang lacks HLSL's cast between a matrix and a struct, which naga uses to copy some arrays.
    all.retain(|one| !one.text.contains(" = (__mat"));
    let tenths = if cfg!(bevy_0_20) { 8 } else { 9 };
    assert!(all.len() >= kinds.len() * CASES_OF_EACH_KIND * tenths / 10, "{}", all.len());
    let written: Vec<_> =
        all.par_iter().map(|one| driver.compute(&one.text, &input, one.count())).collect();
    all.iter().zip(written).for_each(|(one, floats)| one.assert_read(floats));
}

#[test]
fn msl_reads_every_member_at_its_offset() {
    let kinds = [Std140, Std430, Scalar, Immediates, Cbuffer, WgslUniform, WgslStorage];
    let all = Written::all(&kinds, TextFormat::Msl);
    let kernels: Vec<_> =
        all.iter().map(|one| Kernel { msl: &one.text, count: one.count() }).collect();
    let written = metal::compute(&kernels, &counting(INPUT));
    assert_eq!(written.len(), all.len());
    all.iter().zip(written).for_each(|(one, floats)| one.assert_read(Ok(floats)));
}
