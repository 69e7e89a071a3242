//! Packs: compiled shaders in one file, for release. `docs/formats.md` describes the bytes.

mod index;
mod lookup;
#[cfg(feature = "bake")]
mod writer;

use std::{
    borrow::Cow,
    collections::HashMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    sync::{Mutex, OnceLock, PoisonError},
};

pub(crate) use index::PackedShader;
pub(crate) use lookup::find;
#[cfg(feature = "bake")]
pub(crate) use writer::PackWriter;

use crate::{
    Code, Diagnostic, Module, key::CacheKey, limits, module::WithoutSpirv, recording::Recording,
};
use index::{ModuleEntries, PackIndex};

const MAGIC: &[u8; 8] = b"KILNPACK";
const VERSION: u32 = 1;
/// The magic, the version, and the index's stored and unpacked sizes.
const HEAD_SIZE: usize = 20;
/// LZ4 cannot shrink anything by more than this.
const BEST_RATIO: usize = 255;

/// The help for a shader that a browser cannot compile.
pub(crate) const BAKE_FOR_THE_WEB: &str = "bake it with `shader-kiln bake assets -o shaders.pack --target webgl2 --target webgpu`, and load that pack with `ShaderPacksPlugin`";

/// The error for a shader that a browser cannot compile, and that no pack has.
pub(crate) fn needs_baking(path: &str) -> Diagnostic {
    let message = "a browser can compile only WGSL, and no pack has this shader";
    Diagnostic::error(Code::Language, path, message).with_help(BAKE_FOR_THE_WEB)
}

/// An open pack. Only its index has been read.
#[derive(Debug)]
pub struct Pack {
    name: String,
    storage: Storage,
    index: PackIndex,
    /// Where each entry starts.
    offsets: Vec<u64>,
    /// This is filled in when a module is first looked for by its key.
    modules_by_key: OnceLock<HashMap<CacheKey, ModuleEntries>>,
}

#[derive(Debug)]
enum Storage {
    File(Mutex<File>),
    Bytes(Cow<'static, [u8]>),
}

/// One variant, as `pack list` shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListedVariant<'a> {
    /// The shader's asset path.
    pub path: &'a str,
    /// Its defs, with any stage and entry point that were asked for. `None` for a file that has no
    /// variants, such as a WGSL module.
    pub variant: Option<String>,
    /// The size of its SPIR-V.
    pub bytes: u32,
}

impl Storage {
    fn size(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => {
                Ok(file.lock().unwrap_or_else(PoisonError::into_inner).metadata()?.len())
            }
            Self::Bytes(bytes) => Ok(bytes.len() as u64),
        }
    }

    /// Reads a range, which the caller has checked against the size.
    fn read(&self, offset: u64, size: usize) -> io::Result<Vec<u8>> {
        fn read_from(
            mut source: impl Read + Seek,
            offset: u64,
            size: usize,
        ) -> io::Result<Vec<u8>> {
            let mut bytes = vec![0; size];
            source.seek(SeekFrom::Start(offset))?;
            source.read_exact(&mut bytes).map(|()| bytes)
        }
        match self {
            Self::File(file) => {
                read_from(&*file.lock().unwrap_or_else(PoisonError::into_inner), offset, size)
            }
            Self::Bytes(bytes) => read_from(io::Cursor::new(bytes), offset, size),
        }
    }
}

fn damaged(name: &str, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Pack, name, format!("the pack is damaged: {what}"))
        .with_help("bake it again, or get a new copy")
}

fn unpack(stored: &[u8], size: usize, limit: usize) -> Option<Vec<u8>> {
    let is_possible = size <= limit.min(stored.len().saturating_mul(BEST_RATIO));
    is_possible
        .then(|| lz4_flex::decompress(stored, size).ok())?
        .filter(|bytes| bytes.len() == size)
}

impl Pack {
    /// Opens a file.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| {
            Diagnostic::error(Code::Unreadable, &name, format!("cannot open the pack: {error}"))
        })?;
        Self::new(name, Storage::File(Mutex::new(file)))
    }

    /// Opens one that is in memory. `name` is for messages.
    pub fn from_bytes(
        name: &str,
        bytes: impl Into<Cow<'static, [u8]>>,
    ) -> Result<Self, Diagnostic> {
        Self::new(name.to_owned(), Storage::Bytes(bytes.into()))
    }

    fn new(name: String, storage: Storage) -> Result<Self, Diagnostic> {
        let unreadable = |error| {
            Diagnostic::error(Code::Unreadable, &name, format!("cannot read the pack: {error}"))
        };
        let size = storage.size().map_err(unreadable)?;
        let cut_short =
            |needed| damaged(&name, format!("it has {size} bytes, and should have {needed}"));
        let start = HEAD_SIZE + blake3::OUT_LEN;
        let head = storage.read(0, size.min(start as u64) as usize).map_err(unreadable)?;
        if !head.starts_with(&MAGIC[..head.len().min(MAGIC.len())]) {
            let help = if head.trim_ascii_start().starts_with(b"<") {
                "it is a web page, which some hosts send in place of a missing file: check that the pack was uploaded to this path"
            } else {
                "`shader-kiln bake` makes one"
            };
            return Err(
                Diagnostic::error(Code::Pack, &name, "this is not a shader pack").with_help(help)
            );
        }
        if head.len() < start {
            return Err(cut_short(format!("at least {start}")));
        }
        let [version, stored, unpacked] =
            [8, 12, 16].map(|at| u32::from_le_bytes(std::array::from_fn(|byte| head[at + byte])));
        if version != VERSION {
            let message =
                format!("the pack has format version {version}; this build reads {VERSION}");
            return Err(Diagnostic::error(Code::Pack, &name, message).with_help(
                "update bevy_shader_kiln, or bake with the version that the game uses",
            ));
        }
        let mut end = start as u64 + u64::from(stored);
        if end > size {
            return Err(cut_short(format!("at least {end}")));
        }
        let too_large = || damaged(&name, "its index has an impossible size");
        if stored as usize > limits::PACK_INDEX_SIZE {
            return Err(too_large());
        }
        let stored = storage.read(start as u64, stored as usize).map_err(unreadable)?;
        if index_checksum(&head[..HEAD_SIZE], &stored).as_bytes() != &head[HEAD_SIZE..] {
            return Err(damaged(&name, "its index fails its checksum"));
        }
        let bytes =
            unpack(&stored, unpacked as usize, limits::PACK_INDEX_SIZE).ok_or_else(too_large)?;
        let index: PackIndex = postcard::from_bytes(&bytes)
            .map_err(|error| damaged(&name, format!("its index cannot be read: {error}")))?;
        let offsets: Vec<_> = index
            .entries
            .iter()
            .map(|entry| {
                end += u64::from(entry.stored);
                end - u64::from(entry.stored)
            })
            .collect();
        if end != size {
            return Err(cut_short(end.to_string()));
        }
        Ok(Self { name, storage, index, offsets, modules_by_key: OnceLock::new() })
    }

    /// Whether it stands in for the file at an asset path.
    pub fn has(&self, path: &str) -> bool {
        self.shader(path).is_some()
    }

    pub(crate) fn shader(&self, path: &str) -> Option<&PackedShader> {
        self.index.shaders.get(path)
    }

    fn entry(&self, number: u32) -> Result<Vec<u8>, Diagnostic> {
        let fault = |what: &str| damaged(&self.name, format!("entry {number} {what}"));
        let entry = self.index.entries.get(number as usize).ok_or_else(|| fault("is missing"))?;
        if entry.stored as usize > limits::ENTRY_SIZE {
            return Err(fault("has an impossible size"));
        }
        let stored = (self.storage.read(self.offsets[number as usize], entry.stored as usize))
            .map_err(|error| fault(&format!("cannot be read: {error}")))?;
        if blake3::hash(&stored) != entry.checksum {
            return Err(fault("fails its checksum"));
        }
        unpack(&stored, entry.unpacked as usize, limits::ENTRY_SIZE)
            .ok_or_else(|| fault("cannot be unpacked"))
    }

    fn module(&self, entries: ModuleEntries) -> Result<Module, Diagnostic> {
        let metadata: WithoutSpirv = ron::de::from_bytes(&self.entry(entries.metadata)?)
            .map_err(|error| damaged(&self.name, format!("entry {}: {error}", entries.metadata)))?;
        let module = metadata.with(self.entry(entries.spirv)?);
        // wgpu panics on what is not even shaped like SPIR-V.
        let is_shaped = module.spirv.len().is_multiple_of(4)
            && module.spirv.starts_with(&rspirv::spirv::MAGIC_NUMBER.to_le_bytes());
        if !is_shaped || !module.interface.is_consistent() {
            return Err(damaged(&self.name, format!("entry {} is not a module", entries.spirv)));
        }
        Ok(module)
    }

    /// The pipelines that it was baked for.
    pub fn recording(&self) -> Result<Recording, Diagnostic> {
        match self.index.recording {
            Some(number) => Recording::parse(&self.name, &self.entry(number)?),
            None => Ok(Recording::default()),
        }
    }

    /// Every variant, by path.
    pub fn list(&self) -> Vec<ListedVariant<'_>> {
        let mut lines = Vec::new();
        for (path, shader) in &self.index.shaders {
            if shader.variants.is_empty() {
                lines.push(ListedVariant { path, variant: None, bytes: 0 });
            }
            lines.extend(shader.variants.iter().map(|variant| {
                let entry = self.index.entries.get(variant.spirv as usize);
                let bytes = entry.map_or(0, |entry| entry.unpacked);
                ListedVariant { path, variant: Some(variant.name.to_string()), bytes }
            }));
        }
        lines
    }

    /// Reads all of it, as a game would over time.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        (0..self.index.entries.len() as u32).try_for_each(|number| self.entry(number).map(drop))?;
        for (path, shader) in &self.index.shaders {
            shader.settings(path)?;
            shader
                .variants
                .iter()
                .try_for_each(|variant| self.module(variant.entries()).map(drop))?;
        }
        self.recording().map(drop)
    }
}

fn index_checksum(head: &[u8], stored: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(head).update(stored).finalize()
}
