//! Each pass, before and after. That the results compute the right values is tested on a GPU.

mod arithmetic;
mod bindings;
mod control_flow;
mod interfaces;
mod malformed;
mod modules;
mod textures;

use std::sync::Arc;

use super::{Editor, PASSES, Pass};
use crate::{
    Code, Compiler, Context, Diagnostic, MemoryFiles, Module, Request, Settings, front, spirv,
    testing, unit::Unit,
};

/// A shader, with its project.
struct Shader {
    path: &'static str,
    files: MemoryFiles,
}

fn shader(path: &'static str, contents: impl Into<Vec<u8>>) -> Shader {
    Shader { path, files: testing::one_file(path, contents) }
}

/// A fragment shader with an input `v` and an output `c`. `code` is line 3.
fn fragment(code: &str) -> Shader {
    let io = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 c;";
    shader("a.frag", format!("#version 460\n{io}\n{code}"))
}

/// A compute shader in SPIR-V 1.6, around some declarations and the start of `main`'s one block.
fn assembly(head: &str, globals: &str, code: &str) -> Shader {
    let (capabilities, annotations) = head.split_once('|').unwrap_or((head, ""));
    let text = format!(
        r#"; Version: 1.6
        OpCapability Shader {capabilities} OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1 {annotations}
        %void = OpTypeVoid %procedure = OpTypeFunction %void %bool = OpTypeBool
        %int = OpTypeInt 32 1 %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
        %true = OpConstantTrue %bool %i1 = OpConstant %int 1 %u1 = OpConstant %uint 1
        %f1 = OpConstant %float 1 {globals}
        %main = OpFunction %void None %procedure %start = OpLabel {code} OpReturn OpFunctionEnd"#
    );
    shader("a.spv", testing::assemble(&text))
}

impl Shader {
    fn with_settings(self, ron: &str) -> Self {
        Self { files: self.files.with("kiln.ron", ron), ..self }
    }

    fn unit(&self) -> Unit {
        let (request, settings) = (Request::new(self.path), Settings::default());
        let compiler = Compiler::default().with_settings(settings);
        Unit::new(&compiler.sources(&request, Context::new(&self.files)).unwrap(), &request)
            .unwrap()
    }

    /// The text of the module once so many passes have run.
    #[track_caller]
    fn after(&self, passes: usize) -> String {
        let unit = self.unit();
        let mut module = front::translate(&unit).unwrap().module;
        let mut editor = Editor::new(&mut module, &unit);
        PASSES[..passes].iter().for_each(|(pass, _)| pass(&mut editor).unwrap());
        editor.finish();
        spirv::strip_debug(&mut module);
        testing::disassemble(&spirv::to_bytes(&module))
    }

    /// Checks what a pass removes and adds, and that both `spirv-val` and naga take the end result.
    #[track_caller]
    fn changes(&self, pass: Pass, removed: &[&str], added: &[&str]) {
        let position =
            PASSES.iter().position(|listed| std::ptr::fn_addr_eq(listed.0, pass)).unwrap();
        let (before, after) = (self.after(position), self.after(position + 1));
        for (patterns, was_there) in [(removed, true), (added, false)] {
            for pattern in patterns.iter().map(|pattern| regex::Regex::new(pattern).unwrap()) {
                assert_eq!(pattern.is_match(&before), was_there, "`{pattern}` before:\n{before}");
                assert_ne!(pattern.is_match(&after), was_there, "`{pattern}` after:\n{after}");
            }
        }
        self.accepted();
    }

    #[track_caller]
    fn compiled(&self) -> Arc<Module> {
        testing::compile_request(&Request::new(self.path), &self.files).unwrap()
    }

    #[track_caller]
    fn accepted(&self) -> Arc<Module> {
        let module = self.compiled();
        assert_eq!(module.obstacles, []);
        module
    }

    /// Checks the refusal's kind, and that its message and help together hold some words.
    #[track_caller]
    fn refused(&self, code: Code, words: &str) -> Diagnostic {
        let refusal = self.compiled().obstacles.first().expect("it was accepted").clone();
        let text = format!("{} {}", refusal.message, refusal.help.as_deref().unwrap_or_default());
        assert!(refusal.code == code && text.contains(words), "{refusal}");
        refusal
    }

    /// Checks the refusal of a [`fragment`], whose code must be the line at fault.
    #[track_caller]
    fn refused_in_code(&self, code: Code, words: &str) {
        assert_eq!(self.refused(code, words).span.map(|span| span.line), Some(3));
    }

    /// Each binding as `group.binding name`.
    #[track_caller]
    fn bindings(&self) -> Vec<String> {
        let module = self.accepted();
        let bindings = module.reflection().bindings.iter();
        bindings.map(|found| format!("{}.{} {}", found.group, found.binding, found.name)).collect()
    }
}
