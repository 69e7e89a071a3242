//! What Bevy's pipeline cache holds on our behalf, and the orders that keep it so.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use bevy::{
    asset::uuid::Uuid,
    prelude::*,
    shader::{ShaderImport, Source},
};
use shader_kiln::{Defs, Module};

use super::Id;
use crate::{
    defs,
    draft::{Draft, Subject},
    job::{Content, Import},
};

/// The upper half of the id of every module and bundle.
const MODULE_PREFIX: u64 = u64::from_be_bytes(*b"kiln.lib");
/// Ends the import path of an asset that our loader made, so that nothing can import it.
const ASSET_MARK: &str = "#compiled";

/// A change to Bevy's pipeline cache.
pub(crate) enum Order {
    Set(Id, Box<Shader>),
    Remove(Id),
}

#[derive(Default)]
pub(super) struct Slots {
    /// Each content, and whether it is the real thing and not an error look.
    filled: HashMap<Id, (Content, bool)>,
    /// The copies of the game's files that Bevy's `#import` finds, by name.
    modules: HashMap<String, (Arc<str>, Defs)>,
    /// The ids of those and of the bundles. Bevy forgets a name when its id is removed, so they stay.
    ids: HashMap<String, Id>,
    /// Every import among the modules that Bevy has seen. It never forgets one.
    edges: HashMap<ShaderImport, HashSet<ShaderImport>>,
    orders: Vec<Order>,
}

impl Slots {
    pub fn get(&self, slot: Id) -> Option<&Content> {
        self.filled.get(&slot).map(|(content, _)| content)
    }

    pub fn is_genuine(&self, slot: Id) -> bool {
        self.filled.get(&slot).is_some_and(|(_, is_genuine)| *is_genuine)
    }

    pub fn module_text(&self, name: &str) -> Option<&Arc<str>> {
        self.modules.get(name).map(|(text, _)| text)
    }

    pub fn take_orders(&mut self) -> Vec<Order> {
        std::mem::take(&mut self.orders)
    }

    /// Bevy has removed or replaced it by itself.
    pub fn forget(&mut self, slot: Id) {
        self.filled.remove(&slot);
    }

    /// Empties a new pipeline cache of the game's shaders.
    pub fn start_over(&mut self, assets: impl Iterator<Item = Id>) {
        let orders = assets.chain(self.filled.keys().copied()).map(Order::Remove).collect();
        *self = Self { orders, ids: std::mem::take(&mut self.ids), ..default() };
    }

    pub fn set(&mut self, slot: Id, subject: &Subject, content: Option<Content>, is_genuine: bool) {
        let old = match &content {
            Some(content) => self.filled.insert(slot, (content.clone(), is_genuine)),
            None => self.filled.remove(&slot),
        };
        if old.map(|(old, _)| old) == content {
            return;
        }
        let path = subject.path().to_owned();
        let mut shader = match content {
            None => return self.orders.push(Order::Remove(slot)),
            Some(Content::Spirv(module)) => Shader::from_spirv(module.spirv().to_vec(), path),
            Some(Content::ForDriver(bytes)) => Shader::from_spirv(bytes.to_vec(), path),
            Some(Content::Stock(shader)) => Shader::clone(&shader),
            Some(Content::Source(source)) => Shader {
                imports: vec![self.bundle(slot, &source.imports)],
                ..Shader::from_wgsl_with_defs(
                    source.text.to_string(),
                    path,
                    defs::to_bevy(&source.defs),
                )
            },
        };
        if let Subject::Foreign(original) = subject {
            shader.validate_shader = original.validate_shader.clone();
        }
        // Bevy lets anything be imported by its path, and panics if that is SPIR-V. WESL finds its
        // own imports from that path.
        if !matches!(shader.source, Source::Wesl(_)) {
            shader.import_path = ShaderImport::AssetPath(format!("{slot}{ASSET_MARK}"));
        }
        self.orders.push(Order::Set(slot, Box::new(shader)));
    }

    /// An empty module that brings in all that a shader needs, in order.
    ///
    /// Bevy waits until a shader has as many path imports as it has ever had, so dropping one would
    /// stop it for good. It does not count a module's.
    fn bundle(&mut self, slot: Id, imports: &[Import]) -> ShaderImport {
        let id = self.id(&format!("{slot}{ASSET_MARK}"));
        let name = format!("shader_kiln::imports_{}", number(id));
        let mut bundle = Shader::from_wgsl(format!("#define_import_path {name}"), &name);
        bundle.imports = imports.iter().map(|import| import_of(&import.name)).collect();
        self.orders.push(Order::Set(id, Box::new(bundle)));
        ShaderImport::Custom(name)
    }

    /// Gives Bevy's `#import` one of the game's files.
    pub fn set_module(&mut self, import: &Import) {
        let Import { name, file: Some(file) } = import else { return };
        if self.modules.insert(name.clone(), file.clone()).as_ref() == Some(file) {
            return;
        }
        let (text, defs) = file;
        let mut shader = Shader::from_wgsl_with_defs(
            text.to_string(),
            name.trim_matches('"'),
            defs::to_bevy(defs),
        );
        shader.import_path = import_of(name);
        // Bevy would follow a loop for ever, even one of imports that never stood together.
        shader.imports.retain(|imported| !self.reaches(imported, &shader.import_path));
        self.edges
            .entry(shader.import_path.clone())
            .or_default()
            .extend(shader.imports.iter().cloned());
        let id = self.id(name);
        self.orders.push(Order::Set(id, Box::new(shader)));
    }

    fn reaches(&self, from: &ShaderImport, to: &ShaderImport) -> bool {
        let (mut seen, mut open) = (HashSet::from([from]), vec![from]);
        while let Some(import) = open.pop() {
            open.extend(
                self.edges.get(import).into_iter().flatten().filter(|next| seen.insert(next)),
            );
        }
        seen.contains(to)
    }

    fn id(&mut self, name: &str) -> Id {
        let fresh = Id::Uuid { uuid: Uuid::from_u64_pair(MODULE_PREFIX, self.ids.len() as u64) };
        *self.ids.entry(name.to_owned()).or_insert(fresh)
    }
}

fn number(id: Id) -> u64 {
    match id {
        Id::Uuid { uuid } => uuid.as_u64_pair().1,
        Id::Index { index, .. } => index.to_bits(),
    }
}

fn import_of(name: &str) -> ShaderImport {
    match name.starts_with('"') {
        true => ShaderImport::AssetPath(name.trim_matches('"').to_owned()),
        false => ShaderImport::Custom(name.to_owned()),
    }
}

/// What `Assets<Shader>` holds for one of the game's files. It is for the game to look at:
/// pipelines get their shaders through [`Order`]s.
pub(super) fn asset(
    subject: &Subject,
    draft: Option<&Draft>,
    module: Option<Arc<Module>>,
) -> Shader {
    let path = subject.path();
    let module = draft.and_then(|draft| draft.alone.get()?.module.clone()).or(module);
    let mut shader = match (draft.and_then(Draft::wgsl), module) {
        (wgsl, Some(module)) if wgsl.is_none_or(|wgsl| !wgsl.needs_pipeline) => {
            Shader::from_spirv(module.spirv().to_vec(), path)
        }
        (wgsl, _) => {
            Shader::from_wgsl(wgsl.map_or(String::new(), |wgsl| wgsl.text.to_string()), path)
        }
    };
    shader.import_path = ShaderImport::AssetPath(format!("{path}{ASSET_MARK}"));
    shader.imports.clear();
    shader.shader_defs = defs::to_bevy(&subject.defs());
    shader
}

/// Whether [`asset`] made this.
pub(crate) fn is_our_asset(shader: &Shader) -> bool {
    matches!(&shader.import_path, ShaderImport::AssetPath(path) if path.ends_with(ASSET_MARK))
}
