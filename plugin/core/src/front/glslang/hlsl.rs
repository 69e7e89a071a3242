//! Lowers an HLSL file once, and then compiles it with glslang for each entry point.

use rspirv::dr;

use super::{
    Prepared, Session, attributes, cbuffer_packing, directives,
    ffi::Source,
    gathers, log,
    lowering::{self, Stop},
    remainders, resources, semantics, short_circuits, system_values,
};
use crate::{
    Code, Diagnostic, Severity, Stage,
    front::{
        bindings::Bindings,
        hlsl::{Entry, Program},
        merge::merge,
        unread_inputs,
    },
    limits,
    source::{declarations, edits::Edits},
};

/// The advice for HLSL that only another compiler can take.
const OTHER_COMPILERS: &str =
    "use slangc or DXC for this shader: choose `slangc` or `dxc` under `compilers` in kiln.ron";
const SYNTAX_HELP: &str = "look here for a stray or missing word; if DXC takes this, choose `dxc` \
    or `slangc` under `compilers` in kiln.ron";
const UNIFORM_HELP: &str =
    "the value comes from the material's buffer: set it there, or make this `static const`";
const NOT_LOWERED: &str = "this does not look like HLSL; glslang takes it, but from here on it may \
    apply GLSL's rules to matrices and conversions";

fn is_placed_error(found: &Diagnostic) -> bool {
    found.severity == Severity::Error && found.span.is_some()
}

impl Session<'_> {
    pub(super) fn preprocess_hlsl(&mut self) -> Result<Source, Vec<Diagnostic>> {
        let files = self.includes.files.iter().map(|file| directives::relax(&file.text));
        self.preprocess(0, Stage::Fragment, &files.collect::<Vec<_>>())
    }

    pub(super) fn hlsl(&mut self) -> Result<dr::Module, Vec<Diagnostic>> {
        let source = self.preprocess_hlsl()?;
        let text = source.text.clone();
        let nodes = declarations::parse(&text);
        let program = Program::new(&nodes);
        let entries = program.choose(self.unit);
        let (shader, syntax_error) = self.lower(source, entries.as_deref().unwrap_or_default())?;
        attributes::check_thread_counts(&nodes, self.unit)?;

        let result = match entries {
            Ok(entries) => self.entry_points(shader, &program, &entries),
            // A syntax error may be what hides the entry point.
            Err(error) => {
                let errors = self.compile(&[shader]).err().into_iter().flatten();
                let placed: Vec<_> = errors.filter(is_placed_error).collect();
                Err(if placed.is_empty() { error.into() } else { placed })
            }
        };
        // Where the lowering found a syntax error, glslang has the last word, unless it names no line.
        let mut module = match (result, syntax_error) {
            (Err(found), Some(error)) if !found.iter().any(is_placed_error) => {
                return Err(error.into());
            }
            (Ok(module), Some(error)) => {
                let warning = Diagnostic::warning(Code::Unchecked, &error.file, NOT_LOWERED);
                self.diagnostics.push(warning.at(error.span).with_help(SYNTAX_HELP));
                module
            }
            (result, _) => result?,
        };
        resources::place(&mut module, &nodes, self.unit, &mut Bindings::default());
        Ok(module)
    }

    /// Lowers a preprocessed source. If a syntax error ended that early, gives the error too.
    fn lower(
        &mut self,
        source: Source,
        entries: &[Entry],
    ) -> Result<(Prepared, Option<Diagnostic>), Diagnostic> {
        let mut edits = Edits::default();
        attributes::respell(&source.text, &mut edits);
        let error_at = |offset, message: &str, help| {
            let (file, span) = log::locate(&source.text, offset, self.includes, 0);
            Diagnostic::error(Code::Source, &file.path, message).at(span).with_help(help)
        };
        let mut ignored_values = Vec::new();
        let outcome = lowering::lower(&source.text, entries, &mut edits, &mut ignored_values);
        for offset in ignored_values.into_iter().take(limits::WARNINGS) {
            let found = error_at(offset, "the first value of a uniform is ignored", UNIFORM_HELP);
            self.diagnostics.push(Diagnostic { severity: Severity::Warning, ..found });
        }
        let syntax_error = match outcome {
            Ok(()) => None,
            Err(Stop::Syntax(offset)) => Some(error_at(offset, "syntax error", SYNTAX_HELP)),
            Err(Stop::Refused { offset, message, help }) => {
                return Err(error_at(offset, &message, help.unwrap_or(OTHER_COMPILERS)));
            }
            Err(Stop::Limit { offset, message, help }) => {
                return Err(Diagnostic { code: Code::Limit, ..error_at(offset, &message, help) });
            }
        };
        Ok((Prepared::new(0, source, edits), syntax_error))
    }

    /// Compiles each entry point, since glslang takes one at a time, and merges the results.
    fn entry_points(
        &mut self,
        mut shader: Prepared,
        program: &Program<'_>,
        entries: &[Entry],
    ) -> Result<dr::Module, Vec<Diagnostic>> {
        let mut modules = Vec::new();
        for entry in entries {
            (shader.source.stage, shader.source.entry_point) = (entry.stage, entry.name.clone());
            for mut module in self.compile(std::slice::from_ref(&shader))? {
                attributes::apply_built_ins(&mut module, program, entry, self.unit)?;
                short_circuits::make_branches(&mut module);
                remainders::correct(&mut module);
                gathers::correct(&mut module);
                cbuffer_packing::correct(&mut module, &shader.rewritten.original);
                self.bevy_varyings.extend(semantics::place(&mut module, program, entry, self.unit));
                unread_inputs::remove(&mut module);
                system_values::refuse_unknown(&module, program, entry, self.unit)?;
                modules.push(module);
            }
        }
        Ok(merge(modules))
    }
}
