//! GLSL and HLSL, through glslang.

mod array_sizes;
mod attributes;
mod bevy_dialect;
mod call;
mod cbuffer_packing;
mod death;
mod dialect;
mod directives;
mod expansion;
mod ffi;
mod gathers;
mod hlsl;
mod includer;
mod locations;
mod log;
mod lowering;
mod modernize;
mod remainders;
mod resources;
mod sampler_members;
mod semantics;
mod short_circuits;
mod struct_sizes;
mod system_values;
pub(crate) mod worker;

use std::rc::Rc;

use rspirv::{
    dr::{self, Operand},
    spirv::{Decoration, Op},
};

use super::{Translation, bindings::Bindings, macros, unknown_stage, unread_inputs};
use crate::{
    Code, Diagnostic, Language, Severity, Stage,
    back::varyings::Widths,
    source::{
        Includes, declarations, depth,
        edits::{Edits, Rewritten},
        size,
    },
    spirv,
    unit::{Input, Unit},
};
use call::{Answer, Call};
use dialect::Dialect;
use ffi::Source;
use log::Seen;

/// Lets GLSL use `#include` without asking, and `#line` name a file.
const EXTENSIONS: &str = "#extension GL_GOOGLE_include_directive : enable\n";
/// Lets GLSL use `[[unroll]]` and the other control-flow attributes without asking.
const ATTRIBUTES: &str = "#extension GL_EXT_control_flow_attributes : enable\n";

/// glslang lacks this intrinsic, and naga finds non-uniform indices for itself.
const NON_UNIFORM: &str = "#define NonUniformResourceIndex(index) (index)\n";

/// The state of one shader's compile with glslang.
struct Session<'a> {
    unit: &'a Unit,
    includes: &'a Includes,
    diagnostics: Vec<Diagnostic>,
    bevy_varyings: Widths,
}

/// A file that is preprocessed and edited, as glslang is to compile it.
#[derive(Clone)]
struct Prepared {
    /// The file's index among the includes.
    root: usize,
    source: Source,
    /// Maps positions in the source's text back to the preprocessor's output.
    rewritten: Rc<Rewritten>,
}

impl Prepared {
    /// Makes the edits to the text of a preprocessed source.
    fn new(root: usize, source: Source, edits: Edits) -> Self {
        let rewritten = Rc::new(edits.apply(source.text));
        Self { root, source: Source { text: rewritten.text.clone(), ..source }, rewritten }
    }
}

pub(super) fn translate(unit: &Unit, includes: &Includes) -> Result<Translation, Vec<Diagnostic>> {
    expansion::check(unit, includes)?;
    let mut session =
        Session { unit, includes, diagnostics: Vec::new(), bevy_varyings: Widths::new() };
    let mut module = match unit.options.language {
        Language::Glsl => session.glsl(),
        _ => session.hlsl(),
    }?;
    // wgpu has no use for `RelaxedPrecision`, and logs a warning for each such decoration.
    module.annotations.retain(|annotation| {
        !annotation.operands.contains(&Operand::Decoration(Decoration::RelaxedPrecision))
    });
    Ok(Translation {
        bevy_varyings: session.bevy_varyings,
        ..Translation::new(module, session.diagnostics)
    })
}

/// HLSL or Slang as the preprocessor leaves it, unless that finds an error.
pub(super) fn preprocessed(unit: &Unit, includes: &Includes) -> Option<String> {
    let mut unit = unit.with_input(Input::Text(includes.clone()));
    unit.options.language = Language::Hlsl;
    expansion::check(&unit, includes).ok()?;
    let mut session =
        Session { unit: &unit, includes, diagnostics: Vec::new(), bevy_varyings: Widths::new() };
    Some(session.preprocess_hlsl().ok()?.text)
}

impl Session<'_> {
    /// Compiles a GLSL shader, after the vertex shader that it is linked with if there is one.
    fn glsl(&mut self) -> Result<dr::Module, Vec<Diagnostic>> {
        let unit = self.unit;
        let stage = unit.options.is_shadertoy.then_some(Stage::Fragment).or(unit.stated_stage());
        let stage = stage.ok_or_else(|| unknown_stage(unit))?;
        let vertex = self.includes.vertex_shader();
        let mut shaders = Vec::new();
        for (root, stage) in
            vertex.map(|root| (root, Stage::Vertex)).into_iter().chain([(0, stage)])
        {
            shaders.push(self.prepare_glsl(root, stage)?);
        }
        // Under its relaxed rules, glslang loses an element of an array of samplers that is a parameter.
        let takes_array = |shader: &Prepared| resources::takes_sampler_array(&shader.source.text);
        let strict = shaders.iter().any(takes_array).then(|| {
            let mut strict = shaders.clone();
            for shader in &mut strict {
                shader.source.is_relaxed = false;
            }
            let mut session =
                Session { diagnostics: Vec::new(), bevy_varyings: Widths::new(), ..*self };
            let modules = session.compile(&strict).ok()?;
            self.note(session.diagnostics);
            Some(modules)
        });
        let mut modules = strict.flatten().map_or_else(|| self.compile(&shaders), Ok)?;

        let mut bindings = Bindings::default();
        let mut linker =
            locations::Linker::new(unit, vertex.map(|root| &*self.includes.files[root].path));
        for (shader, module) in shaders.iter().zip(&mut modules) {
            let nodes = declarations::parse(&shader.source.text);
            sampler_members::remove(module);
            resources::place(module, &nodes, unit, &mut bindings);
            self.diagnostics.extend(linker.place(module, &nodes, shader.source.stage));
        }
        self.bevy_varyings = linker.bevy_varyings;
        let mut module = modules.pop().unwrap_or_default();
        unread_inputs::remove(&mut module);
        Ok(module)
    }

    /// Preprocesses one GLSL shader, and brings it from its dialect to glslang's.
    fn prepare_glsl(&mut self, root: usize, stage: Stage) -> Result<Prepared, Vec<Diagnostic>> {
        let includes = self.includes;
        let dialect = Dialect::of(&includes.files[root].text, &self.unit.options);
        let mut files = Vec::new();
        for (index, file) in includes.files.iter().enumerate() {
            let mut edits = Edits::default();
            bevy_dialect::make_plain_macros(&file.text, &mut edits);
            dialect.edit_file(&file.text, &mut edits);
            if index == root {
                dialect.edit_root(&file.text, includes, self.unit.options.tab.as_ref(), &mut edits);
            }
            files.push(edits.apply(&*file.text));
        }
        let mut source = self.preprocess(root, stage, &files)?;
        let mut edits = Edits::default();
        source.preamble += &modernize::edit(&source.text, dialect, stage, &mut edits);
        bevy_dialect::make_blocks(&source.text, &mut edits);
        Ok(Prepared::new(root, source, edits))
    }

    /// Runs the preprocessor. `edited` holds the text of each file.
    fn preprocess(
        &mut self,
        root: usize,
        stage: Stage,
        edited: &[Rewritten],
    ) -> Result<Source, Vec<Diagnostic>> {
        let mut includes = self.includes.clone();
        for (file, edited) in includes.files.iter_mut().zip(edited) {
            file.text = edited.text.as_str().into();
        }
        let language = self.unit.options.language;
        let extensions = if language == Language::Glsl { EXTENSIONS } else { "" };
        let mut defines: String =
            macros(self.unit).map(|(name, value)| format!("#define {name} {value}\n")).collect();
        defines += if language == Language::Hlsl { NON_UNIFORM } else { "" };
        let entry_point =
            self.unit.options.entry_point.clone().unwrap_or_else(|| "main".to_owned());
        let mut source = Source {
            language,
            stage,
            entry_point,
            is_relaxed: language == Language::Glsl,
            preamble: format!("{extensions}{defines}"),
            text: includes.files[root].text.to_string(),
        };

        let call = Call::Preprocess { source: source.clone(), includes, root };
        let Answer::Preprocessed(step, refusal) = self.send(&call)? else {
            return Err(self.failure("glslang gave no text"));
        };
        let found = includer::explain(
            refusal,
            log::parse(&step.log, self.includes, root, Seen::Files(edited)),
        );
        self.note(found);
        let text = step.output.ok_or_else(|| self.failure(&step.log))?;
        // The preprocessor echoes the preamble's directive, which would then stand before `#version`.
        source.text = includer::with_named_root(text.strip_prefix(extensions).unwrap_or(&text));
        source.preamble = if language == Language::Glsl {
            format!("{EXTENSIONS}{ATTRIBUTES}")
        } else {
            String::new()
        };

        // The limits are checked again, because macros can make text that is in no file.
        let refuse = |(offset, message): (usize, String)| {
            let (file, line) = log::origin(&source.text, offset, root);
            let file = self.includes.files.get(file).unwrap_or(self.includes.root());
            Diagnostic::error(Code::Limit, &file.path, message).at(file.span_at(line, 1))
        };
        depth::check(&source.text).map_err(|found| refuse(found).with_help(depth::HELP))?;
        struct_sizes::check(&source.text)
            .map_err(|found| refuse(found).with_help(struct_sizes::HELP))?;
        size::check(&source.text)
            .and_then(|()| array_sizes::check_varyings(&source.text))
            .map_err(|found| refuse(found).with_help(size::HELP))?;
        Ok(source)
    }

    /// Compiles shaders as one program, and gives a module for each.
    fn compile(&mut self, shaders: &[Prepared]) -> Result<Vec<dr::Module>, Vec<Diagnostic>> {
        let call = Call::Compile(shaders.iter().map(|shader| shader.source.clone()).collect());
        let Answer::Compiled(logs, step) = self.send(&call)? else {
            return Err(self.failure("glslang gave no SPIR-V"));
        };
        for (shader, log) in shaders.iter().zip(&logs) {
            let mut found =
                log::parse(log, self.includes, shader.root, Seen::Preprocessed(&shader.rewritten));
            // The vertex shader gives its own warnings.
            found.retain(|found| shader.root == 0 || found.severity == Severity::Error);
            self.note(found);
        }
        self.note(log::parse(&step.log, self.includes, 0, Seen::Files(&[])));
        let binaries = step.output.ok_or_else(|| self.failure(&(logs.concat() + &step.log)))?;
        let parse = |(words, shader): (Vec<u32>, &Prepared)| {
            let mut module = spirv::parse(&self.unit.path, bytemuck::cast_slice(&words))?;
            name_files(&mut module, self.includes, shader.root);
            spirv::Workload::of(&module, self.unit).check_as_written()?;
            Ok(module)
        };
        binaries.into_iter().zip(shaders).map(parse).collect()
    }

    fn send(&self, call: &Call) -> Result<Answer, Diagnostic> {
        call.send(self.unit)
    }

    fn note(&mut self, found: Vec<Diagnostic>) {
        for diagnostic in found {
            if !self.diagnostics.contains(&diagnostic) {
                self.diagnostics.push(diagnostic);
            }
        }
    }

    /// The diagnostics of a failed step, sure to hold an error even if the log had no known form.
    fn failure(&mut self, log: &str) -> Vec<Diagnostic> {
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        if !diagnostics.iter().any(|found| found.severity == Severity::Error) {
            diagnostics.push(Diagnostic::error(Code::Source, &self.unit.path, log.trim()));
        }
        diagnostics
    }
}

/// glslang knows files by their numbers; the rest of the compiler knows them by their paths.
fn name_files(module: &mut dr::Module, includes: &Includes, root: usize) {
    let strings =
        module.debug_string_source.iter_mut().filter(|line| line.class.opcode == Op::String);
    for string in strings {
        if let Some(Operand::LiteralString(name)) = string.operands.first_mut()
            && let Some(file) = includes.files.get(includer::file_index(name, root))
        {
            name.clone_from(&file.path);
        }
    }
}
