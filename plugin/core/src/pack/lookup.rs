//! Finds a request's module in a stack of packs.

use super::{
    Pack,
    index::{ModuleEntries, PackedVariant, VariantName},
};
use crate::{
    Code, Diagnostic, Module, Request,
    engine::{self, BEVY_VERSION, wgsl::PackedModules},
    key::{CacheKey, KeyHasher},
    unit::Sources,
};

pub(crate) struct FoundVariant<'a> {
    pack: &'a Pack,
    variant: &'a PackedVariant,
}

impl FoundVariant<'_> {
    pub fn key(&self) -> CacheKey {
        self.pack.key_of(self.variant.entries())
    }

    pub fn read(&self) -> Result<Module, Diagnostic> {
        self.pack.module(self.variant.entries())
    }
}

impl Pack {
    /// The key is the same for equal modules, whichever pack holds them.
    fn key_of(&self, module: ModuleEntries) -> CacheKey {
        let entry = |number| self.index.entries.get(number as usize);
        let entries = [module.spirv, module.metadata].into_iter().filter_map(entry);
        let checksums: Vec<_> = entries.flat_map(|entry| entry.checksum).collect();
        KeyHasher::default().add("packed", checksums).finish()
    }

    /// The module that has this key, unless the pack lacks it or is damaged there.
    pub(crate) fn module_with_key(&self, key: CacheKey) -> Option<Module> {
        let modules = self.modules_by_key.get_or_init(|| {
            let variants = self.index.shaders.values().flat_map(|shader| &shader.variants);
            variants.map(|variant| (self.key_of(variant.entries()), variant.entries())).collect()
        });
        self.module(*modules.get(&key)?).ok()
    }
}

/// Finds a request's variant, or gives `None` if there are no packs. A miss is an error that says
/// why.
pub(crate) fn find<'a>(
    packs: &'a [Pack],
    sources: &Sources,
    request: &Request,
) -> Result<Option<FoundVariant<'a>>, Diagnostic> {
    if packs.is_empty() {
        return Ok(None);
    }
    let wanted = VariantName::of(sources, request);
    let known = packs.iter().rev().filter_map(|pack| Some((pack, pack.shader(&request.path)?)));
    let current = known.clone().filter(|(_, shader)| shader.digest == sources.digest());
    let candidates = current.clone().flat_map(|(pack, shader)| {
        let first = shader.variants.partition_point(|variant| variant.name.choice < wanted.choice);
        let alike = shader.variants[first..]
            .iter()
            .take_while(|variant| variant.name.choice == wanted.choice);
        alike.map(move |variant| FoundVariant { pack, variant })
    });
    // No pack can hold a variant for every GPU. One for a GPU that has no more than this will do.
    let fits = |found: &FoundVariant<'_>| {
        let device = &found.variant.name.device;
        let is_within = |(name, least)| wanted.device.get(name).is_some_and(|has| has >= least);
        *device == wanted.device || sources.is_packed && device.iter().all(is_within)
    };
    let strength = |found: &FoundVariant<'_>| {
        let device = &found.variant.name.device;
        std::cmp::Reverse((device.len(), device.values().copied().map(u64::from).sum::<u64>()))
    };
    if let Some(found) = candidates.filter(fits).min_by_key(strength) {
        return Ok(Some(found));
    }
    let mut baked_for = known
        .clone()
        .flat_map(|(_, shader)| &shader.variants)
        .map(|variant| engine::bevy_of_variant(&variant.name.choice));
    if let Some(other) =
        baked_for.clone().next().filter(|_| baked_for.all(|bevy| bevy != BEVY_VERSION))
    {
        let message =
            format!("this shader was baked for Bevy {other}, and the game has Bevy {BEVY_VERSION}");
        return Err(Diagnostic::error(Code::PackMiss, &request.path, message).with_help(format!(
            "record and bake again, with the `shader-kiln` for Bevy {BEVY_VERSION}"
        )));
    }
    let (reason, help) = match (known.count(), current.count()) {
        (0, _) => ("no pack has this shader", "record the game, and bake again with `--variants`"),
        (_, 0) => {
            ("this shader, or a file that it uses, has changed since it was baked", "bake again")
        }
        _ => (
            "no pack has this variant",
            "record it, or declare it under `variants` in kiln.ron, and bake again",
        ),
    };
    Err(Diagnostic::error(
        Code::PackMiss,
        &request.path,
        format!("{reason}; it is needed with {wanted}"),
    )
    .with_help(help))
}

/// A later pack wins.
impl PackedModules for &[Pack] {
    fn text(&self, path: &str) -> Option<&str> {
        self.iter().rev().find_map(|pack| pack.shader(path)?.wgsl.as_deref())
    }

    fn path_of(&self, name: &str) -> Option<&str> {
        self.iter().rev().find_map(|pack| pack.index.modules.get(name)).map(String::as_str)
    }
}
