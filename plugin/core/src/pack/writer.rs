//! Lays a pack out. The bytes depend on what is added, and not on the order.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use rayon::prelude::*;

use super::{
    MAGIC, VERSION,
    index::{EntryInfo, PackIndex, PackedShader, PackedVariant, VariantName},
    index_checksum,
};
use crate::{
    Code, Diagnostic, Module, Request,
    engine::wgsl::module_name,
    limits,
    module::MetadataOf,
    recording::Recording,
    settings::ShaderSettings,
    unit::{Input, Sources},
};

#[derive(Default)]
pub(crate) struct PackWriter {
    index: PackIndex,
    variants: BTreeMap<(String, VariantName), Arc<Module>>,
}

/// An entry with its stored bytes.
type CompressedEntry = (EntryInfo, Vec<u8>);

fn compress(bytes: &[u8], path: &str) -> Result<CompressedEntry, Diagnostic> {
    let stored = lz4_flex::compress(bytes);
    if bytes.len().max(stored.len()) > limits::ENTRY_SIZE {
        let message = format!("it takes more than {} MiB in a pack", limits::ENTRY_SIZE >> 20);
        return Err(Diagnostic::error(Code::Limit, path, message));
    }
    let checksum = blake3::hash(&stored).into();
    Ok((EntryInfo { stored: stored.len() as u32, unpacked: bytes.len() as u32, checksum }, stored))
}

impl PackWriter {
    /// A shader's settings as a pack stores them.
    pub fn settings_of(sources: &Sources, request: &Request) -> String {
        let mut own = ShaderSettings {
            language: request.language.or(sources.own.language),
            stage: request.stage.or(sources.own.stage),
            entry_point: request.entry_point.clone().or(sources.own.entry_point.clone()),
            defs: sources.own.defs.clone(),
            remap: sources.remap(),
            constants: sources.settings.constants.clone(),
            fallbacks: sources.own.fallbacks.clone(),
            ..ShaderSettings::default()
        };
        own.defs.extend(request.defs.clone());
        own.constants.extend(sources.own.constants.clone());
        ron::to_string(&(&sources.settings.defs, own)).unwrap_or_default()
    }

    /// Adds what stands in for a shader's files. What `request` sets becomes part of its settings.
    pub fn add_shader(&mut self, sources: &Sources, request: &Request) {
        let mut packed = PackedShader { digest: sources.digest(), ..PackedShader::default() };
        if !request.is_foreign {
            packed.settings = Self::settings_of(sources, request);
            match &*sources.input {
                Input::Wgsl(imports) => packed.wgsl = Some(imports.root.text.to_string()),
                _ => packed.scan = sources.scan.clone(),
            }
        }
        self.index.shaders.insert(request.path.clone(), packed);

        let Input::Wgsl(imports) = &*sources.input else { return };
        let own_name = module_name(&imports.root).filter(|_| !request.is_foreign);
        let modules = imports.modules.iter().filter(|module| module.is_the_games());
        for module in modules.clone() {
            let packed = || PackedShader {
                wgsl: Some(module.file.text.to_string()),
                ..PackedShader::default()
            };
            self.index.shaders.entry(module.file.path.clone()).or_insert_with(packed);
        }
        let names = modules.map(|module| (module.name.clone(), &module.file.path));
        for (name, path) in names.chain(own_name.map(|name| (name, &request.path))) {
            // Of two files with one name, the first by path is the one that was compiled against.
            if !name.starts_with('"')
                && self.index.modules.get(&name).is_none_or(|known| known > path)
            {
                self.index.modules.insert(name, path.clone());
            }
        }
    }

    pub fn has_shader(&self, path: &str) -> bool {
        self.index.shaders.get(path).is_some_and(|shader| shader.digest != [0; 32])
    }

    /// Adds one variant of a shader that has been added.
    pub fn add_variant(&mut self, sources: &Sources, request: &Request, module: Arc<Module>) {
        self.variants
            .entry((request.path.clone(), VariantName::of(sources, request)))
            .or_insert(module);
    }

    /// How many shaders and variants it has.
    pub fn counts(&self) -> (usize, usize) {
        (self.index.shaders.len(), self.variants.len())
    }

    /// Gives the pack's bytes. `name` is for messages.
    pub fn finish(self, recording: &Recording, name: &str) -> Result<Vec<u8>, Diagnostic> {
        let Self { mut index, variants } = self;
        let compressed = variants.into_par_iter().map(|((path, name), module)| {
            let metadata = ron::to_string(&MetadataOf(&module))
                .map_err(|error| Diagnostic::internal(&path, error))?;
            Ok((
                compress(module.spirv(), &path)?,
                compress(metadata.as_bytes(), &path)?,
                path,
                name,
            ))
        });
        let (mut data, mut numbers, mut entries) = (Vec::new(), HashMap::new(), Vec::new());
        let mut store = |(entry, stored): CompressedEntry| {
            *numbers.entry(entry.checksum).or_insert_with(|| {
                data.extend(stored);
                entries.push(entry);
                entries.len() as u32 - 1
            })
        };
        for (spirv, metadata, path, name) in compressed.collect::<Result<Vec<_>, Diagnostic>>()? {
            let variant = PackedVariant { name, spirv: store(spirv), metadata: store(metadata) };
            index.shaders.entry(path).or_default().variants.push(variant);
        }
        if recording.pipelines().next().is_some() {
            index.recording = Some(store(compress(recording.to_ron().as_bytes(), name)?));
        }
        index.entries = entries;

        let unpacked =
            postcard::to_stdvec(&index).map_err(|error| Diagnostic::internal(name, error))?;
        let stored = lz4_flex::compress(&unpacked);
        if unpacked.len().max(stored.len()) > limits::PACK_INDEX_SIZE {
            let message =
                format!("the pack's index is larger than {} MiB", limits::PACK_INDEX_SIZE >> 20);
            return Err(
                Diagnostic::error(Code::Limit, name, message).with_help("bake several packs")
            );
        }
        let numbers = [VERSION, stored.len() as u32, unpacked.len() as u32].map(u32::to_le_bytes);
        let head = [&MAGIC[..], numbers.as_flattened()].concat();
        Ok([&head, &index_checksum(&head, &stored).as_bytes()[..], &stored, &data].concat())
    }
}
