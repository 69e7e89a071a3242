//! Traces a variable, an instruction or a capability back to the author's line.

mod debug_info;

use std::cell::OnceCell;

use rspirv::{dr, spirv::Capability};

use super::words::{self, WgslDeclaration};
use crate::{
    engine::{
        surface::{JOINED_PATH, VERTEX_ENTRY, definer},
        wgsl::unmangle,
    },
    reflection::Site,
    source::SourceFile,
    spirv::Place,
    unit::Unit,
};
use debug_info::{DebugInfo, SpirvDebugInfo};

pub(crate) struct Locator<'a> {
    unit: &'a Unit,
    files: Vec<&'a SourceFile>,
    spirv: Option<Box<dyn DebugInfo + 'a>>,
    declarations: OnceCell<Vec<WgslDeclaration<'a>>>,
}

impl<'a> Locator<'a> {
    /// `module` is the SPIR-V after legalizing, which still has its names and lines.
    pub fn new(unit: &'a Unit, module: &'a dr::Module) -> Self {
        Self { spirv: Some(Box::new(SpirvDebugInfo::new(module))), ..Self::without_spirv(unit) }
    }

    /// A locator that goes by the words of the source alone.
    pub fn without_spirv(unit: &'a Unit) -> Self {
        let mut files = unit.input.files();
        files.retain(|file| file.path != JOINED_PATH);
        Self { unit, files, spirv: None, declarations: OnceCell::new() }
    }

    pub fn path(&self) -> &str {
        &self.unit.path
    }

    /// The first entry point, for a fault that has no better place.
    pub fn whole(&self) -> Place {
        let first = self.spirv.as_ref().and_then(|spirv| spirv.first_entry_point());
        self.entry_point(first.unwrap_or_default())
    }

    pub fn entry_point(&self, name: &str) -> Place {
        // The entry points of a surface shader are ours, so the function that they call stands in.
        let name = match name {
            VERTEX_ENTRY
                if self.unit.options.is_surface && definer(&self.files, "vertex").is_some() =>
            {
                "vertex"
            }
            _ if self.unit.options.is_surface => "surface",
            _ => name,
        };
        let found =
            self.files.iter().find_map(|file| Some(at(file, words::call(&file.text, name)?)));
        found.unwrap_or_else(|| Place::of_unit(self.unit))
    }

    /// The first of some words, from the start of a function if they occur there.
    pub fn words(&self, wanted: &str, function: Option<&str>) -> Place {
        let function = function.map(unmangle);
        let in_function = self.files.iter().find_map(|file| {
            let start = words::call(&file.text, function.as_deref()?)?;
            Some(at(file, words::find(&file.text, wanted).find(|offset| *offset > start)?))
        });
        in_function.or_else(|| self.first(wanted)).unwrap_or_else(|| self.whole())
    }

    /// The last of some words up to a place, as attributes stand before their function.
    pub fn words_before(&self, wanted: &str, end: &Place) -> Place {
        let line = |place: &Place| place.span.as_ref().map(|span| span.line);
        let own_file = self.files.iter().filter(|file| file.path == end.file);
        let all = own_file.flat_map(|file| words::find(&file.text, wanted).map(|to| at(file, to)));
        let before = all.take_while(|place| line(place) <= line(end)).last();
        before.or_else(|| self.first(wanted)).unwrap_or_else(|| end.clone())
    }

    pub fn variable(&self, module: &naga::Module, variable: &naga::GlobalVariable) -> Site {
        let names = [&variable.name, &module.types[variable.ty].name].into_iter().flatten();
        let name = names.map(|name| unmangle(name)).find(|name| !name.is_empty());
        self.declared(name.unwrap_or_default(), variable.binding.map(|at| at.binding), false)
    }

    /// An input or output of an entry point. naga drops the names of SPIR-V outputs.
    pub fn varying(
        &self,
        entry: &naga::EntryPoint,
        name: Option<&str>,
        location: u32,
        is_output: bool,
    ) -> Site {
        let in_spirv = || self.spirv.as_ref()?.varying_name(&entry.name, location, is_output);
        let name = name.or_else(in_spirv).unwrap_or_default();
        // glslang's name for what an HLSL entry point returns.
        let name = name.trim_start_matches("@entryPointOutput").trim_start_matches('.');
        if name.is_empty() {
            return Site { name: entry.name.clone(), place: self.entry_point(&entry.name) };
        }
        // A vertex's attributes are declared before the varyings that often share their names.
        let is_attribute = entry.stage == naga::ShaderStage::Vertex && !is_output;
        self.declared(name.to_owned(), Some(location), !is_attribute)
    }

    /// The line of the SPIR-V instruction that naga read at a span.
    pub fn instruction(&self, span: naga::Span) -> Option<Place> {
        let offset = span.to_range().filter(|_| !self.is_wgsl())?.start / 4;
        self.spirv.as_ref()?.instruction(offset, self.unit)
    }

    /// Where a capability is first used: a resource's declaration, or else a line of code.
    pub fn capability(&self, capability: Capability) -> Option<Site> {
        self.spirv.as_ref()?.capability(capability, self)
    }

    /// The declaration of a name. `number` is its binding or location.
    fn declared(&self, name: String, number: Option<u32>, prefer_last: bool) -> Site {
        let declarations = self.declarations.get_or_init(|| {
            let wgsl = self.files.iter().filter(|_| self.is_wgsl());
            wgsl.flat_map(|file| words::wgsl_declarations(file)).collect()
        });
        let mut found: Vec<_> = declarations.iter().filter(|found| found.name == name).collect();
        if found.iter().any(|found| found.number == number) {
            found.retain(|found| found.number == number);
        }
        let first = found.first().copied();
        let last =
            found.iter().rfind(|last| first.is_some_and(|first| first.file.path == last.file.path));
        let exact = if prefer_last { last.copied() } else { first };
        // Compilers and passes make names such as `input.uv` and `albedo_sampler`.
        let member = name.rsplit('.').next().unwrap_or_default();
        let stem = member.rsplit_once('_').map_or("", |(stem, _)| stem);
        let place = (exact.map(|found| at(found.file, found.offset)))
            .or_else(|| [member, stem].into_iter().find_map(|word| self.first(word)))
            .unwrap_or_else(|| self.whole());
        Site { name, place }
    }

    fn first(&self, wanted: &str) -> Option<Place> {
        self.files.iter().find_map(|file| Some(at(file, words::find(&file.text, wanted).next()?)))
    }

    fn is_wgsl(&self) -> bool {
        self.unit.options.language.is_wgsl()
    }
}

fn at(file: &SourceFile, offset: usize) -> Place {
    Place { file: file.path.clone(), span: file.span_of_offset(offset) }
}
