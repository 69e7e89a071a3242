//! Generated programs of structured control flow, with their right results.
//!
//! A program hashes each step that it takes, so a wrong path shows in its result. Its shaders read a
//! `vec4` whose first component is 0 at binding 0, and write [`RESULTS`] floats.
#![allow(dead_code, reason = "each test target uses its own part of this")]

mod assembly;
mod evaluate;
mod generate;
mod source;
mod syntax;

use std::{fs, process::Command};

use shader_kiln::{Compiler, Diagnostic, MemoryFiles, Request, Stage, Target};

use generate::Generator;
use source::Language;

/// How many arguments a shader runs its program with, from 0 up.
pub const RESULTS: usize = 16;

/// A shader's file, with what it must give.
pub struct Shader {
    pub path: String,
    pub contents: Vec<u8>,
    /// The text that it comes from, to show when a test fails.
    pub source: String,
    pub expected: Vec<f32>,
    /// Whether it keeps the rules of its language. Compilers do not always keep those of SPIR-V.
    pub is_valid: bool,
}

/// Some programs as compute or fragment shaders in GLSL, HLSL, WGSL and SPIR-V, each also after
/// `spirv-opt -O`. They are the same on every run, unless `KILN_SEED` gives another seed or
/// `KILN_PROGRAMS` another count.
pub fn shaders(count: u64, stage: Stage) -> Vec<Shader> {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (seed, count) = (setting("KILN_SEED", 11), setting("KILN_PROGRAMS", count));
    let mut written = Vec::new();
    for number in 0..count {
        let mut add = |extension: &str, source: String, expected: Vec<f32>| {
            let path = format!("program_{seed}_{number}.{extension}");
            let contents = match extension {
                "spv" => assemble(&source),
                _ => source.clone().into_bytes(),
            };
            written.push(Shader { path, contents, source, expected, is_valid: true });
        };
        let seed = seed << 32 | number;
        let program = Generator::new(seed).program();
        for language in [Language::Glsl, Language::Hlsl, Language::Wgsl] {
            let source = source::write(&program, language, stage);
            add(language.extension(stage), source, evaluate::results(&program));
        }
        let program = Generator::new(!seed).with_loop_exits_in_switches().program();
        add("spv", assembly::write(&program, stage), evaluate::results(&program));
    }
    let mut optimized: Vec<_> = written.iter().filter_map(Shader::optimized).collect();
    assert!(2 * optimized.len() >= written.len(), "most of the shaders were not optimized");
    written.append(&mut optimized);
    written.extend((0..count).map(|number| with_if_exits(seed, number, stage)));
    println!("{} shaders were generated", written.len());
    written
}

/// SPIR-V that leaves an `if` from a construct inside it. `spirv-opt` would refuse it.
fn with_if_exits(seed: u64, number: u64, stage: Stage) -> Shader {
    let generator = Generator::new(seed << 32 | number).with_loop_exits_in_switches();
    let program = generator.with_if_exits().program();
    let source = assembly::write(&program, stage);
    Shader {
        path: format!("program_{seed}_{number}_if_exits.spv"),
        contents: assemble(&source),
        source,
        expected: evaluate::results(&program),
        is_valid: false,
    }
}

impl Shader {
    /// What `spirv-opt -O` makes of the SPIR-V that the shader's own compiler writes.
    ///
    /// Some versions of that tool stumble over code that cannot be reached, and then fail or write
    /// invalid SPIR-V. Invalid SPIR-V may be refused, which gives `None`, but must not run wrongly.
    fn optimized(&self) -> Option<Self> {
        let files = MemoryFiles::default().with(&self.path, self.contents.clone());
        let words = Compiler::default().spirv_as_written(&Request::new(&self.path), &files);
        let words = words.unwrap_or_else(|errors| panic!("{}\n{}", errors[0], self.source));
        let path = format!("{}_optimized.spv", self.path.replace('.', "_"));
        let contents = spirv_tool("spirv-opt", &["-O"], bytemuck::cast_slice(&words));
        let contents = contents.inspect_err(|error| println!("{path}: {error}")).ok()?;
        // With no pass to run, `spirv-opt` only validates.
        let is_valid = spirv_tool("spirv-opt", &[], &contents).is_ok();
        if !is_valid && let Some(refusal) = refusal(&path, &contents) {
            println!("{path} is invalid, and is refused: {}", refusal.message);
            return None;
        }
        let (source, expected) = (self.source.clone(), self.expected.clone());
        Some(Self { path, contents, source, expected, is_valid })
    }
}

/// The first reason why a file cannot run on a desktop.
fn refusal(path: &str, contents: &[u8]) -> Option<Diagnostic> {
    let files = MemoryFiles::default().with(path, contents);
    let errors = match Compiler::default().compile(&Request::new(path), &files).result {
        Ok(module) => Target::built_in("desktop").unwrap().check(&module),
        Err(errors) => errors,
    };
    errors.into_iter().next()
}

/// Assembles SPIR-V 1.3.
fn assemble(text: &str) -> Vec<u8> {
    spirv_tool("spirv-as", &["--target-env", "vulkan1.1"], text.as_bytes()).unwrap()
}

/// Runs one of SPIRV-Tools on some bytes, and gives its output or its complaint.
pub fn spirv_tool(name: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let output = Command::new(name).args(arguments).arg(file.path()).args(["-o", "-"]).output();
    let output = output.unwrap_or_else(|error| panic!("{name} (from spirv-tools): {error}"));
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("{name}: {}", String::from_utf8_lossy(&output.stderr)))
    }
}
