//! Reads a shader's own file in its language, with all that it includes or imports.

use std::{collections::BTreeSet, sync::Arc};

use super::{constants, glsl, surface};
use crate::{
    Code, Diagnostic, Language, Settings, Stage,
    engine::{
        surface::first_added_line,
        wgsl::{self, Imports},
    },
    pack::Pack,
    settings::{ShaderSettings, at_value},
    shadertoy::TabRole,
    source::{Includes, Reader, SourceFile},
    tool::Tool,
    unit::{Input, SourceScan},
};

/// What is known of a shader before its file is looked into.
pub(crate) struct Shader<'a> {
    pub path: &'a str,
    pub language: Language,
    /// The stage that the request or the settings give it.
    pub stage: Option<Stage>,
    pub settings: &'a Settings,
    pub own: &'a ShaderSettings,
}

/// A shader's files, and what they say of it.
pub(crate) struct Contents {
    pub input: Input,
    pub scan: SourceScan,
    /// The names of its specialization constants.
    pub constants: BTreeSet<String>,
    /// The program that compiles it. A shader from a pack has none, so no pack can make us run one.
    pub tool: Option<Tool>,
    pub is_surface: bool,
    /// Its role, if it is a tab of a Shadertoy project.
    pub tab: Option<TabRole>,
}

/// The type of [`read_other_language`].
pub(crate) type ReadOtherLanguage =
    fn(&Shader<'_>, Arc<[u8]>, &mut Reader<'_>) -> Result<Contents, Diagnostic>;

impl Contents {
    pub fn new(input: Input, scan: SourceScan) -> Self {
        Self { input, scan, constants: BTreeSet::new(), tool: None, is_surface: false, tab: None }
    }

    pub fn of_wgsl(imports: Imports) -> Self {
        let scan = SourceScan::of_wgsl(&imports);
        let is_surface = first_added_line(&imports.root).is_some();
        Self { is_surface, ..Self::new(Input::Wgsl(imports), scan) }
    }
}

/// Reads a shader in any language but WGSL and WESL.
pub(crate) fn read_other_language(
    shader: &Shader<'_>,
    bytes: Arc<[u8]>,
    reader: &mut Reader<'_>,
) -> Result<Contents, Diagnostic> {
    match shader.language {
        Language::Spirv | Language::Dxbc => shader.read_binary(bytes, reader),
        _ => shader.read_text(&bytes, reader),
    }
}

impl Shader<'_> {
    pub fn read_wgsl(
        &self,
        bytes: &[u8],
        reader: &mut Reader<'_>,
        packs: &[Pack],
    ) -> Result<Contents, Diagnostic> {
        let root = surface::with_entry_points(self.decode(bytes)?);
        let imports = wgsl::gather(root, self.language, reader, &packs)?;
        Ok(Contents { tool: self.tool(reader)?, ..Contents::of_wgsl(imports) })
    }

    fn read_binary(
        &self,
        bytes: Arc<[u8]>,
        reader: &mut Reader<'_>,
    ) -> Result<Contents, Diagnostic> {
        if bytes.is_empty() {
            return Err(self.empty_file());
        }
        let tool = self.tool(reader)?;
        let constants = constants::in_binary(&bytes);
        let scan = SourceScan::of_binary(self.language, &constants);
        Ok(Contents { constants, tool, ..Contents::new(Input::Binary(bytes), scan) })
    }

    fn read_text(&self, bytes: &[u8], reader: &mut Reader<'_>) -> Result<Contents, Diagnostic> {
        let Self { language, stage, settings, own, .. } = *self;
        let (root, is_slang) = (self.decode(bytes)?, language == Language::Slang);
        let mut includes = Includes::gather(root, &settings.include_paths, is_slang, reader)?;
        if is_slang {
            glsl::refuse_stage_pragmas(&includes)?;
        }
        let tool = self.tool(reader)?;
        let is_surface = surface::complete(&mut includes, stage, reader)?;
        let is_plain_glsl = language == Language::Glsl && tool.is_none() && !is_surface;
        let is_shadertoy =
            is_plain_glsl && glsl::complete(&mut includes, stage, own.link.as_deref(), reader)?;
        let tab = if is_shadertoy { glsl::join_project(&mut includes, reader)? } else { None };
        let constants = constants::in_text(&includes);
        let scan = SourceScan::of_text(&includes, language, &constants, is_shadertoy);
        Ok(Contents { input: Input::Text(includes), scan, constants, tool, is_surface, tab })
    }

    fn decode(&self, bytes: &[u8]) -> Result<SourceFile, Diagnostic> {
        let file = SourceFile::decode(self.path, bytes)?;
        if file.text.trim().is_empty() { Err(self.empty_file()) } else { Ok(file) }
    }

    fn tool(&self, reader: &mut Reader<'_>) -> Result<Option<Tool>, Diagnostic> {
        let name = self.own.compiler.as_deref();
        let chosen = Tool::choose(self.path, self.language, name, &self.settings.compilers);
        chosen.map_err(|error| match name {
            Some(name) if error.code == Code::Settings => at_value(error, name, reader),
            _ => error,
        })
    }

    fn empty_file(&self) -> Diagnostic {
        Diagnostic::error(Code::Empty, self.path, "the file is empty")
    }
}
