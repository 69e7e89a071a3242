//! Calls into glslang.
//!
//! The `glslang` crate starts the library and supplies its limits. The compile itself goes through
//! that crate's raw bindings, because its safe `Program` cannot emit `OpLine`, which gives a
//! refusal its line.
#![expect(unsafe_code, reason = "glslang has a C interface")]

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    ptr,
};

use glslang::limits::ResourceLimits;
use glslang_sys::{
    self as sys, glslang_messages_t as Messages, glslang_shader_options_t as ShaderOptions,
};

use serde::{Deserialize, Serialize};

use crate::{Language, Stage};

/// Given the including file's name, the name as written and the depth: the included file's name and text.
pub(super) type Include<'a> = dyn FnMut(&str, &str, usize) -> Option<(String, String)> + 'a;

/// A text, and what to compile it as.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Source {
    pub language: Language,
    pub stage: Stage,
    pub entry_point: String,
    /// Whether OpenGL's loose uniforms, `atomic_uint` and `gl_VertexID` are allowed.
    pub is_relaxed: bool,
    /// glslang reads this after `#version` and before the rest of the text.
    pub preamble: String,
    pub text: String,
}

/// The output of a step, unless it failed, and its log either way.
#[derive(Serialize, Deserialize)]
pub(super) struct Step<T> {
    pub output: Option<T>,
    pub log: String,
}

struct Shader(*mut sys::glslang_shader_t);
struct Program(*mut sys::glslang_program_t);

impl Drop for Shader {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `glslang_shader_create`, and only this value owns it.
        unsafe { sys::glslang_shader_delete(self.0) }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `glslang_program_create`, and only this value owns it.
        unsafe { sys::glslang_program_delete(self.0) }
    }
}

/// Text that reaches here has no zero bytes; if it had, it would end there.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// # Safety
/// `text` is null, or points to a string that ends in a zero byte.
unsafe fn copy_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: promised by the caller.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// Compiles preprocessed sources, each of another stage, as one program. Gives the log of each that
/// was reached, then their SPIR-V with line information, and the linker's log.
pub(super) fn compile(sources: &[&Source]) -> (Vec<String>, Step<Vec<Vec<u32>>>) {
    let limits = ResourceLimits::default();
    let strings: Vec<_> =
        sources.iter().map(|source| (c_string(&source.text), c_string(&source.preamble))).collect();
    let inputs: Vec<_> = sources
        .iter()
        .zip(&strings)
        .map(|(source, (text, _))| source.input(text, &limits))
        .collect();
    let (mut shaders, mut logs) = (Vec::new(), Vec::new());
    // SAFETY: the inputs and strings are declared before the shaders, and those before the program
    // that borrows them, so each outlives its users. Code is only generated for stages that linked.
    // Zeroes are valid options: they are booleans and optional pointers.
    unsafe {
        for ((source, (text, preamble)), input) in sources.iter().zip(&strings).zip(&inputs) {
            let shader = source.shader(input, preamble);
            sys::glslang_shader_set_preprocessed_code(shader.0, text.as_ptr());
            let parsed = sys::glslang_shader_parse(shader.0, input) != 0;
            logs.push(copy_string(sys::glslang_shader_get_info_log(shader.0)));
            if !parsed {
                return (logs, Step { output: None, log: String::new() });
            }
            shaders.push(shader);
        }

        let program = Program(sys::glslang_program_create());
        for shader in &shaders {
            sys::glslang_program_add_shader(program.0, shader.0);
        }
        let linked = inputs
            .first()
            .is_some_and(|input| sys::glslang_program_link(program.0, input.messages.0) != 0);
        let log = copy_string(sys::glslang_program_get_info_log(program.0));
        let generate = |input: &sys::glslang_input_t| {
            let mut options = sys::glslang_spv_options_t {
                generate_debug_info: true,
                disable_optimizer: true,
                ..std::mem::zeroed()
            };
            sys::glslang_program_set_source_file(program.0, input.stage, c"0".as_ptr());
            sys::glslang_program_SPIRV_generate_with_options(program.0, input.stage, &mut options);
            let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program.0)];
            sys::glslang_program_SPIRV_get(program.0, words.as_mut_ptr());
            words
        };
        (logs, Step { output: linked.then(|| inputs.iter().map(generate).collect()), log })
    }
}

impl Source {
    /// Runs the preprocessor.
    pub fn preprocess(&self, include: &mut Include<'_>) -> Step<String> {
        let (source, preamble, limits) =
            (c_string(&self.text), c_string(&self.preamble), ResourceLimits::default());
        let mut include = include;
        let mut input = self.input(&source, &limits);
        input.callbacks_ctx = (&raw mut include).cast();
        // SAFETY: glslang keeps pointers to `input`, the strings and `include`. All are declared
        // before the shader, so they outlive it.
        unsafe {
            let shader = self.shader(&input, &preamble);
            let done = sys::glslang_shader_preprocess(shader.0, &input) != 0;
            Step {
                output: done
                    .then(|| copy_string(sys::glslang_shader_get_preprocessed_code(shader.0))),
                log: copy_string(sys::glslang_shader_get_info_log(shader.0)),
            }
        }
    }

    /// # Safety
    /// `input`, all that it points to, and `preamble` outlive the shader.
    unsafe fn shader(&self, input: &sys::glslang_input_t, preamble: &CStr) -> Shader {
        glslang::Compiler::acquire().expect("glslang's start-up cannot fail");
        // These only let the parser accept what has no place. glslang's mapper is never run.
        let mut options = ShaderOptions::AUTO_MAP_BINDINGS | ShaderOptions::AUTO_MAP_LOCATIONS;
        if self.is_relaxed {
            options |= ShaderOptions::VULKAN_RULES_RELAXED;
        }
        // SAFETY: promised by the caller. glslang copies the entry point's name.
        unsafe {
            let shader = Shader(sys::glslang_shader_create(input));
            sys::glslang_shader_set_preamble(shader.0, preamble.as_ptr());
            sys::glslang_shader_set_options(shader.0, options.0);
            sys::glslang_shader_set_entry_point(shader.0, c_string(&self.entry_point).as_ptr());
            if self.language == Language::Glsl {
                sys::glslang_shader_set_source_entry_point(shader.0, c"main".as_ptr());
            }
            shader
        }
    }

    fn input(&self, source: &CStr, limits: &ResourceLimits) -> sys::glslang_input_t {
        let messages =
            Messages::SPV_RULES | Messages::VULKAN_RULES | Messages::DISPLAY_ERROR_COLUMN;
        let (language, messages) = match self.language {
            Language::Hlsl => (
                sys::glslang_source_t::HLSL,
                messages | Messages::READ_HLSL | Messages::HLSL_OFFSETS,
            ),
            _ => (sys::glslang_source_t::GLSL, messages),
        };
        sys::glslang_input_t {
            language,
            stage: match self.stage {
                Stage::Vertex => sys::glslang_stage_t::Vertex,
                Stage::Fragment => sys::glslang_stage_t::Fragment,
                Stage::Compute => sys::glslang_stage_t::Compute,
                Stage::Geometry => sys::glslang_stage_t::Geometry,
                Stage::TessellationControl => sys::glslang_stage_t::TesselationControl,
                Stage::TessellationEvaluation => sys::glslang_stage_t::TesselationEvaluation,
                Stage::Task => sys::glslang_stage_t::Task,
                Stage::Mesh => sys::glslang_stage_t::Mesh,
                Stage::Other => sys::glslang_stage_t::RayGeneration,
            },
            client: sys::glslang_client_t::Vulkan,
            client_version: sys::glslang_target_client_version_t::Vulkan1_1,
            target_language: sys::glslang_target_language_t::SPIRV,
            // From 1.4 on, glslang uses instructions that naga does not read.
            target_language_version: sys::glslang_target_language_version_t::SPIRV1_3,
            code: source.as_ptr(),
            default_version: 100,
            default_profile: sys::glslang_profile_t::None,
            force_default_version_and_profile: 0,
            forward_compatible: 0,
            messages,
            // `ResourceLimits` is a transparent wrapper.
            resource: ptr::from_ref(limits).cast(),
            callbacks: sys::glsl_include_callbacks_t {
                include_local: Some(include::<'"', '"'>),
                include_system: Some(include::<'<', '>'>),
                free_include_result: Some(free_include),
            },
            callbacks_ctx: ptr::null_mut(),
        }
    }
}

/// An include's result, followed by the strings that it points into.
#[repr(C)]
struct Included {
    result: sys::glsl_include_result_t,
    strings: [CString; 2],
}

unsafe extern "C" fn include<const OPEN: char, const CLOSE: char>(
    context: *mut c_void,
    name: *const c_char,
    from: *const c_char,
    depth: usize,
) -> *mut sys::glsl_include_result_t {
    // SAFETY: only `preprocess` lets glslang call this, with its callback as the context.
    let (callback, name, from) =
        unsafe { (&mut *context.cast::<&mut Include<'_>>(), copy_string(name), copy_string(from)) };
    let Some((name, text)) = callback(&from, &format!("{OPEN}{name}{CLOSE}"), depth) else {
        return ptr::null_mut();
    };
    let strings = [c_string(&name), c_string(&text)];
    let result = sys::glsl_include_result_t {
        header_name: strings[0].as_ptr(),
        header_data: strings[1].as_ptr(),
        header_length: strings[1].count_bytes(),
    };
    Box::into_raw(Box::new(Included { result, strings })).cast()
}

unsafe extern "C" fn free_include(
    _: *mut c_void,
    result: *mut sys::glsl_include_result_t,
) -> c_int {
    // SAFETY: glslang hands back, once, what `include` returned.
    drop(unsafe { Box::from_raw(result.cast::<Included>()) });
    0
}
