//! A pack's index. It is stored in postcard, so every field's place here is part of the format.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    Code, DefValue, Diagnostic, Request, Settings, Target,
    defs::Defs,
    engine,
    key::KeyHasher,
    settings::ShaderSettings,
    shadertoy::TabRole,
    unit::{Input, SourceScan, Sources},
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct PackIndex {
    /// The entries, in the order in which they follow the index.
    pub entries: Vec<EntryInfo>,
    /// The shaders, by asset path.
    pub shaders: BTreeMap<String, PackedShader>,
    /// The asset paths of WGSL modules, by the names that `#import` knows.
    pub modules: BTreeMap<String, String>,
    /// The entry that holds the recording.
    pub recording: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct EntryInfo {
    pub stored: u32,
    pub unpacked: u32,
    /// The checksum of the stored bytes.
    pub checksum: [u8; 32],
}

/// What a pack holds in the place of one shader's files.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct PackedShader {
    /// The digest of the files that the shader was baked from.
    pub digest: [u8; 32],
    /// In RON: the project's defs, and its own part of `kiln.ron` with the project's rules added.
    pub(super) settings: String,
    /// The scan of its text, which is needed only where the pack does not hold the text.
    pub scan: SourceScan,
    /// The text of one of the project's WGSL files, to compose variants that were not baked.
    pub wgsl: Option<String>,
    /// The variants, sorted by name.
    pub(super) variants: Vec<PackedVariant>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PackedVariant {
    pub name: VariantName,
    /// The numbers of the entries that hold the SPIR-V and the metadata.
    pub spirv: u32,
    pub metadata: u32,
}

/// The numbers of the entries that make up one module.
#[derive(Clone, Copy, Debug)]
pub(super) struct ModuleEntries {
    pub spirv: u32,
    pub metadata: u32,
}

impl PackedVariant {
    pub fn entries(&self) -> ModuleEntries {
        ModuleEntries { spirv: self.spirv, metadata: self.metadata }
    }
}

/// What tells one of a shader's variants from the others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct VariantName {
    /// The version of Bevy unless it is 0.19, the stage and entry point if they were asked for, and
    /// the defs that matter, as text.
    pub(super) choice: String,
    /// The defs that matter and describe the GPU. A feature that it has is 1.
    pub(super) device: BTreeMap<String, u32>,
}

impl VariantName {
    pub fn of(sources: &Sources, request: &Request) -> Self {
        let mut device = BTreeMap::new();
        let stage = request.stage.or(sources.own.stage).map(|stage| format!("[{stage}]"));
        let entry = request.entry_point.as_ref().or(sources.own.entry_point.as_ref());
        let engine = engine::VARIANT_MARK.map(str::to_owned);
        let mut words: Vec<_> =
            engine.into_iter().chain(stage).chain(entry.map(|name| format!("[{name}]"))).collect();
        // A shader's digest is of its own files, so a pack that outlives Bevy's modules keeps its functions.
        words.extend(
            sources.glue_for(request).map(|glue| {
                format!("[lit by {}]", &blake3::Hash::from(glue.digest()).to_hex()[..8])
            }),
        );
        for (name, value) in sources.all_defs(request) {
            match value {
                DefValue::Bool(true) if Target::is_def(&name) => _ = device.insert(name, 1),
                DefValue::UInt(number) if Target::is_def(&name) => _ = device.insert(name, number),
                DefValue::Bool(true) => words.push(name),
                DefValue::Text(text) => {
                    words.push(format!("{name}=\"{}\"", text.replace('"', "\"\"")))
                }
                _ => words.push(format!("{name}={value}")),
            }
        }
        Self { choice: words.join(" "), device }
    }
}

impl fmt::Display for VariantName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.device.iter().map(|(name, value)| {
            if name.starts_with("GPU_HAS_") { name.clone() } else { format!("{name}={value}") }
        });
        let choice = engine::without_variant_mark(&self.choice);
        let choice = Some(choice.to_owned()).filter(|choice| !choice.is_empty());
        let words: Vec<_> = choice.into_iter().chain(device).collect();
        f.pad(&if words.is_empty() { "no defs".to_owned() } else { words.join(" ") })
    }
}

impl PackedShader {
    /// Whether its settings mean the same as some that a bake has just written.
    #[cfg(feature = "bake")]
    pub fn has_settings(&self, text: &str) -> bool {
        let other = Self { settings: text.to_owned(), ..Self::default() };
        self.settings("") == other.settings("")
    }

    #[cfg(feature = "bake")]
    pub fn has_variants(&self) -> bool {
        !self.variants.is_empty()
    }

    /// What stands in for the project's settings. They cannot name a program.
    pub fn settings(&self, path: &str) -> Result<Settings, Diagnostic> {
        let (defs, own): (Defs, ShaderSettings) = match self.settings.as_str() {
            "" => Default::default(),
            text => ron::from_str(text).map_err(|error| {
                Diagnostic::error(
                    Code::Pack,
                    path,
                    format!("its settings in the pack are damaged: {error}"),
                )
            })?,
        };
        Ok(Settings { defs, shaders: [(path.to_owned(), own)].into(), ..Settings::default() })
    }
}

impl Sources {
    /// A hash of the files and of the settings other than defs. Unlike the cache key, it is the
    /// same in every release, and wherever the files were found.
    pub(crate) fn digest(&self) -> [u8; 32] {
        *self.digest.get_or_init(|| {
            let mut hasher = KeyHasher::default();
            hasher.add("language", self.language.to_string());
            match &*self.input {
                Input::Wgsl(imports) => {
                    hasher.add("text", &*imports.root.text);
                    // `bake` sees all of Bevy's modules, and a game only those of its features.
                    let modules = imports.modules.iter().filter(|module| !module.is_optional);
                    let modules = modules.map(|module| (&module.name, &module.file.text));
                    for (name, text) in modules.collect::<BTreeMap<_, _>>() {
                        hasher.add("module", name).add("text", &**text);
                    }
                }
                Input::Text(includes) => {
                    for file in &includes.files {
                        hasher.add("text", &*file.text);
                    }
                }
                Input::Binary(bytes) => _ = hasher.add("binary", bytes),
                Input::Sealed => {}
            }
            if let Some(TabRole { is_buffer, cubes, .. }) = &self.tab {
                hasher.add("tab", format!("{is_buffer} {cubes:?}"));
            }
            for rule in self.remap() {
                hasher.add("remap", ron::to_string(&rule).unwrap_or_default());
            }
            let constants: BTreeMap<_, _> =
                self.settings.constants.iter().chain(&self.own.constants).collect();
            for (name, value) in constants {
                hasher.add("constant", name).add("value", value.to_string());
            }
            hasher.finish().0
        })
    }
}
