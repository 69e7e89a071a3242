//! The gate against wgpu itself: whatever we pass, wgpu must build, and whatever we refuse, it
//! must refuse too.

mod devices;
mod features;
mod interface;
mod limits;
mod oracle;

use std::{collections::BTreeSet, sync::Arc};

use shader_kiln::{Code, Compiler, MemoryFiles, Module, Request, Stage};

use devices::Gpu;
use oracle::Pipeline;

/// Covers the whole screen, for fragment shaders that bring no vertex stage.
const PLAIN_VERTEX: &str = "@vertex fn plain() -> @builtin(position) vec4f { return vec4f(); }";

#[track_caller]
fn compile(path: &str, source: impl Into<Vec<u8>>) -> Arc<Module> {
    let mut source = source.into();
    // naga 30 asks for this directive, which naga 29 does not know.
    if cfg!(bevy_0_20) && String::from_utf8_lossy(&source).contains("binding_array<") {
        source.splice(..0, *b"enable wgpu_binding_array; ");
    }
    let files = MemoryFiles::default().with(path, source.clone());
    let result = Compiler::default().compile(&Request::new(path), &files).result;
    result.unwrap_or_else(|errors| panic!("{}\n{}", errors[0], String::from_utf8_lossy(&source)))
}

/// A shader, in a pipeline that fits it.
struct Case {
    name: String,
    pipeline: Pipeline,
}

impl Case {
    /// `path` is a file name, for the language and for messages.
    #[track_caller]
    fn new(path: &str, source: impl Into<Vec<u8>>) -> Self {
        let module = compile(path, source);
        let entry_points = module.reflection().entry_points.iter();
        let mut stages = Vec::from_iter(entry_points.map(|entry| (entry.stage, module.clone())));
        if stages[0].0 == Stage::Fragment {
            stages.insert(0, (Stage::Vertex, compile("plain.wgsl", PLAIN_VERTEX)));
        }
        Self { name: path.to_owned(), pipeline: Pipeline::new(stages) }
    }

    fn with(mut self, change: impl FnOnce(&mut Pipeline)) -> Self {
        change(&mut self.pipeline);
        self
    }
}

/// Tries every case on every device, and gives the names of those that some devices run and
/// others do not.
fn cross(cases: &[Case], gpus: impl IntoIterator<Item = Gpu>) -> BTreeSet<&str> {
    let (mut ran, mut refused, mut wrong) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    let mut devices = 0;
    for gpu in gpus {
        devices += 1;
        for Case { name, pipeline } in cases {
            let modules = pipeline.stages.iter().map(|(_, module)| module);
            let ours = Vec::from_iter(modules.flat_map(|module| gpu.target.check(module)));
            let device = gpu.target.name();
            match (ours.first(), gpu.build(pipeline)) {
                (None, Ok(())) => ran.extend([name.as_str()]),
                (Some(refusal), Err(_)) => {
                    let is_placed = refusal.span.is_some() || name.ends_with(".spv");
                    let is_helpful = refusal.help.is_some() || refusal.code == Code::NagaLacks;
                    assert!(is_placed && is_helpful, "{name} on {device}: {refusal}");
                    refused.insert(name.as_str());
                }
                (None, Err(error)) => {
                    wrong.push(format!("{name} on {device}: passed, but {error}"))
                }
                (Some(refusal), Ok(())) => {
                    wrong.push(format!("{name} on {device}: wgpu built it, but {refusal}"));
                }
            }
        }
    }
    println!("{} shaders on {devices} devices", cases.len());
    assert!(wrong.is_empty(), "{} verdicts differ:\n{}", wrong.len(), wrong.join("\n"));
    &ran & &refused
}
