//! Gives a location to GLSL inputs and outputs that have none.
//!
//! OpenGL links stages by name, but wgpu gets them one at a time. So a vertex shader's locations
//! depend on nothing else, and a fragment shader looks its inputs up in its vertex shader.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};

use crate::{
    Code, Diagnostic, Stage,
    back::varyings::Widths,
    diagnostic::nearest,
    engine::attributes::{Attribute, FIRST_FREE},
    front::bindings::decorate,
    source::declarations::{self, Node},
    spirv::{Index, Operands, Place},
    unit::Unit,
};

/// Every GPU has this many locations.
const PORTABLE: u32 = 15;

/// The locations in use on one side of a stage.
#[derive(Default)]
pub(super) struct Slots(HashSet<u32>);

impl Slots {
    /// Takes the first of the candidates that has room for `size` locations.
    pub fn take(&mut self, size: u32, candidates: impl IntoIterator<Item = u32>) -> Option<u32> {
        // No GPU has nearly this many, so the gate refuses the shader wherever the rest go.
        let span = |first: u32| first..first.saturating_add(size.min(256));
        let first = candidates
            .into_iter()
            .find(|first| !span(*first).any(|slot| self.0.contains(&slot)))?;
        self.0.extend(span(first));
        Some(first)
    }
}

/// An input or an output of a module.
pub(super) struct Port {
    pub id: Word,
    /// The variable's name, or its block's.
    pub name: String,
    pub location: Option<u32>,
    size: u32,
    is_used: bool,
}

/// A module's inputs or outputs, without the built-in ones and blocks that place their members.
pub(super) fn ports(module: &Module, class: StorageClass) -> Vec<Port> {
    let index = Index::new(module);
    let blocks = module.functions.iter().flat_map(|function| &function.blocks);
    let used: HashSet<Word> = blocks
        .flat_map(|block| &block.instructions)
        .flat_map(|instruction| instruction.ids(0))
        .collect();
    let describe = |variable: &Instruction| {
        let (id, held) = (variable.result(), index.element_type(variable)?.result());
        let is_placed = |decoration| index.decoration(held, decoration).is_some();
        if index.decoration(id, Decoration::BuiltIn).is_some()
            || is_placed(Decoration::BuiltIn)
            || is_placed(Decoration::Location)
        {
            return None;
        }
        Some(Port {
            id,
            name: index.name(if is_placed(Decoration::Block) { held } else { id })?.to_owned(),
            location: index.decoration_number(id, Decoration::Location),
            size: size(&index, index.definition(variable.ty())?.id(1)),
            is_used: used.contains(&id),
        })
    };
    let is_port = |global: &&Instruction| {
        global.op() == Op::Variable
            && global.operands.first() == Some(&Operand::StorageClass(class))
    };
    module.types_global_values.iter().filter(is_port).filter_map(describe).collect()
}

fn size(index: &Index<'_>, ty: Word) -> u32 {
    let Some(ty) = index.definition(ty) else { return 1 };
    match ty.op() {
        Op::TypeMatrix => ty.literal(1),
        Op::TypeArray => size(index, ty.id(0))
            .saturating_mul(index.operand(ty, 1).map_or(1, |length| length.literal(0))),
        Op::TypeStruct => {
            ty.ids(0).into_iter().map(|member| size(index, member)).fold(0, u32::saturating_add)
        }
        _ => 1,
    }
}

/// Places the ports of a shader, or of a vertex shader and then of its fragment shader.
pub(super) struct Linker<'a> {
    unit: &'a Unit,
    vertex_path: Option<&'a str>,
    vertex_outputs: HashMap<String, u32>,
    /// The outputs of Bevy's vertex shader that fragment inputs were placed at by their names.
    pub bevy_varyings: Widths,
}

impl<'a> Linker<'a> {
    pub fn new(unit: &'a Unit, vertex_path: Option<&'a str>) -> Self {
        Self { unit, vertex_path, vertex_outputs: HashMap::new(), bevy_varyings: Widths::new() }
    }

    /// Gives a diagnostic for each input that has nothing to link with.
    pub fn place(
        &mut self,
        module: &mut Module,
        nodes: &[Node<'_>],
        stage: Stage,
    ) -> Vec<Diagnostic> {
        let declared: Vec<_> =
            declarations::split(nodes).into_iter().flat_map(|found| found.names()).collect();
        let mut unlinked = Vec::new();
        for class in [StorageClass::Input, StorageClass::Output] {
            let is_fragment_input = (stage, class) == (Stage::Fragment, StorageClass::Input);
            let is_varying =
                is_fragment_input || (stage, class) == (Stage::Vertex, StorageClass::Output);
            let mut ports = ports(module, class);
            let mut slots = Slots::default();
            for port in &ports {
                slots.take(port.size, port.location);
            }
            ports.sort_by_cached_key(|port| match is_varying {
                true => (None, port.name.clone()),
                false => (declared.iter().position(|name| *name == port.name), String::new()),
            });

            let is_linked = is_fragment_input && self.vertex_path.is_some();
            for port in ports.iter_mut().filter(|port| port.location.is_none()) {
                port.location = if is_linked {
                    self.vertex_outputs.get(&port.name).copied()
                } else if is_varying || stage == Stage::Vertex {
                    let known = Attribute::named(&port.name);
                    let usual = known.and_then(|known| {
                        known.location(self.unit.options.material_group, is_varying)
                    });
                    let location = slots.take(port.size, usual);
                    if is_fragment_input {
                        self.bevy_varyings.extend(location.zip(known.map(|known| known.width)));
                    }
                    location
                } else {
                    None
                };
            }
            for port in ports {
                let size = port.size;
                let location = port.location.or_else(|| match is_varying {
                    true => {
                        slots.take(size, (FIRST_FREE..=PORTABLE.saturating_sub(size)).chain(0..))
                    }
                    false => slots.take(size, 0..),
                });
                let location = location.unwrap_or(0);
                decorate(module, port.id, Decoration::Location, location);
                if is_fragment_input && port.location.is_none() && port.is_used {
                    unlinked.push(match self.vertex_path {
                        Some(path) => self.not_an_output(&port.name, path),
                        None => self.guessed(&port.name, location),
                    });
                } else if is_varying && !is_fragment_input {
                    self.vertex_outputs.insert(port.name, location);
                }
            }
        }
        unlinked
    }

    fn not_an_output(&self, name: &str, vertex_path: &str) -> Diagnostic {
        self.place_of(name)
            .error(Code::Source, format!("`{name}` is not an output of {vertex_path}"))
            .with_help("declare it there, or name another vertex shader with `link` in kiln.ron")
            .suggesting(nearest(name, self.vertex_outputs.keys().map(String::as_str)))
    }

    fn guessed(&self, name: &str, location: u32) -> Diagnostic {
        let Place { file, span } = self.place_of(name);
        let message = format!(
            "`{name}` has no location and no vertex shader to link with, so it gets location {location}"
        );
        Diagnostic::warning(Code::Source, &file, message).at(span).with_help(
            "give it a `layout(location = ...)`, or name the vertex shader with `link` in kiln.ron",
        )
    }

    fn place_of(&self, name: &str) -> Place {
        Place::of_word(self.unit, name).unwrap_or_else(|| Place::of_unit(self.unit))
    }
}
