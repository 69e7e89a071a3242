//! Traces a variable, an instruction or a capability back to the author's line.

use std::cell::OnceCell;

use rspirv::{
    binary::Assemble,
    dr::{self, Instruction, Operand},
    spirv::{Capability, Decoration, Op, StorageClass},
};

use super::{
    capabilities::{self, CapabilityUse},
    words::{self, WgslDeclaration},
};
use crate::{
    engine::{
        surface::{JOINED_PATH, VERTEX_ENTRY, definer},
        wgsl::unmangle,
    },
    reflection::Site,
    source::SourceFile,
    spirv::{self, Place},
    unit::Unit,
};

pub(crate) struct Locator<'a> {
    unit: &'a Unit,
    files: Vec<&'a SourceFile>,
    /// The module after legalizing, which still has its lines.
    module: &'a dr::Module,
    index: OnceCell<spirv::Index<'a>>,
    uses: OnceCell<Vec<CapabilityUse<'a>>>,
    declarations: OnceCell<Vec<WgslDeclaration<'a>>>,
}

impl<'a> Locator<'a> {
    pub fn new(unit: &'a Unit, module: &'a dr::Module) -> Self {
        let (index, uses, declarations) = Default::default();
        let mut files = unit.input.files();
        files.retain(|file| file.path != JOINED_PATH);
        Self { unit, files, module, index, uses, declarations }
    }

    pub fn path(&self) -> &str {
        &self.unit.path
    }

    /// The first entry point, for a fault that has no better place.
    pub fn whole(&self) -> Place {
        let first = self.module.entry_points.first();
        self.entry_point(first.map_or("", |entry| spirv::describe_entry_point(entry).0))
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
        let class = if is_output { StorageClass::Output } else { StorageClass::Input };
        let in_spirv = || {
            let mut entries = self.module.entry_points.iter();
            let own = entries.find(|own| spirv::describe_entry_point(own).0 == entry.name)?;
            own.operands.iter().skip(3).filter_map(Operand::id_ref_any).find_map(|id| {
                let index = self.index();
                let is_it = index.definition(id)?.operands.first() == Some(&class.into())
                    && index.decoration_number(id, Decoration::Location) == Some(location);
                index.name(id).filter(|_| is_it)
            })
        };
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
        let mut read = self.module.clone();
        spirv::strip_debug(&mut read);
        // Code comes last and loses only its lines, so it is matched by distance from the end.
        let mut distance = read.assemble().len().checked_sub(offset)?;
        let all: Vec<_> = spirv::with_lines(self.module).collect();
        let code = all.into_iter().rev().filter(|(found, _)| !is_line(found));
        for (instruction, line) in code {
            match distance.checked_sub(instruction.assemble().len()) {
                Some(rest) if rest > 0 => distance = rest,
                _ => return Place::of_line(self.unit, line?),
            }
        }
        None
    }

    /// Where a capability is first used: a resource's declaration, or else a line of code.
    pub fn capability(&self, capability: Capability) -> Option<Site> {
        let uses = self.uses.get_or_init(|| capabilities::inferred(self.module));
        let cause = uses.iter().find(|found| found.capability == capability)?.instruction;
        let target = cause.operands.first().filter(|_| cause.class.opcode.is_annotation());
        let origin = target.map_or(cause.result_id, Operand::id_ref_any);
        let mut touched: hashbrown::HashSet<u32> = origin.into_iter().collect();
        let mut named = None;
        for (instruction, line) in spirv::with_lines(self.module) {
            let mut ids = instruction.operands.iter().filter_map(Operand::id_ref_any);
            let is_touched = std::ptr::eq(instruction, cause)
                || instruction.result_id == origin && origin.is_some()
                || instruction.result_type.is_some_and(|id| touched.contains(&id))
                || ids.any(|id| touched.contains(&id));
            if !is_touched {
                continue;
            }
            touched.extend(instruction.result_id);
            if instruction.class.opcode == Op::Variable && named.is_none() {
                named = self.spirv_variable(instruction);
                let id = instruction.result_id?;
                let is_resource = self.index().decoration(id, Decoration::Binding).is_some();
                if is_resource && named.is_some() {
                    return named;
                }
            } else if let Some(place) = line.and_then(|line| Place::of_line(self.unit, line)) {
                return Some(place.into());
            }
        }
        // For WGSL, the word that spells the capability is a better guide than some variable.
        named.filter(|_| !self.is_wgsl())
    }

    fn spirv_variable(&self, variable: &Instruction) -> Option<Site> {
        let index = self.index();
        let block = || index.name(index.element_type(variable)?.result_id?);
        let name = index.name(variable.result_id?).or_else(block)?;
        let binding = index.decoration_number(variable.result_id?, Decoration::Binding);
        Some(self.declared(unmangle(name), binding, false))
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

    fn index(&self) -> &spirv::Index<'a> {
        self.index.get_or_init(|| spirv::Index::new(self.module))
    }

    fn is_wgsl(&self) -> bool {
        self.unit.options.language.is_wgsl()
    }
}

fn is_line(instruction: &Instruction) -> bool {
    matches!(instruction.class.opcode, Op::Line | Op::NoLine)
}

fn at(file: &SourceFile, offset: usize) -> Place {
    Place { file: file.path.clone(), span: file.span_of_offset(offset) }
}
