//! Turns HLSL semantics into locations. glslang only counts declarations.

use std::collections::HashMap;

use rspirv::{
    dr::Module,
    spirv::{Decoration, StorageClass},
};

use super::locations::{Port, Slots, ports};
use crate::{
    Stage,
    back::varyings::Widths,
    engine::attributes::ATTRIBUTES,
    front::{
        bindings::decorate,
        hlsl::{Entry, Program, Signal},
    },
    unit::Unit,
};

/// A location for each semantic.
type Plan = HashMap<String, u32>;

/// Gives the outputs of Bevy's vertex shader that a pixel shader's inputs were placed at, if the
/// file has no vertex shader of its own for it.
pub(super) fn place(
    module: &mut Module,
    program: &Program<'_>,
    entry: &Entry,
    unit: &Unit,
) -> Widths {
    let mut bevy_varyings = Widths::new();
    let [inputs, outputs] = program.signals(&entry.name).map(user_signals);
    match entry.stage {
        Stage::Vertex => {
            apply(module, StorageClass::Input, &inputs, plan(&inputs, false, unit));
            apply(module, StorageClass::Output, &outputs, plan(&outputs, true, unit));
        }
        Stage::Fragment => {
            spread_targets(module);
            let vertex_shaders =
                program.entries().into_iter().filter(|other| other.stage == Stage::Vertex);
            let mut plans = vertex_shaders.filter_map(|vertex| {
                let [_, outputs] = program.signals(&vertex.name).map(user_signals);
                plan(&outputs, true, unit)
            });
            let feeds_all =
                |plan: &Plan| inputs.iter().all(|input| plan.contains_key(&input.semantic));
            let chosen = plan(&inputs, true, unit).map(|own| {
                plans.find(feeds_all).unwrap_or_else(|| {
                    bevy_varyings.extend(ATTRIBUTES.iter().filter_map(|known| {
                        let location = known.location(unit.options.material_group, true)?;
                        (own.get(known.semantic) == Some(&location))
                            .then_some((location, known.width))
                    }));
                    own
                })
            });
            apply(module, StorageClass::Input, &inputs, chosen);
        }
        _ => {}
    }
    bevy_varyings
}

/// Each input and output of an entry point's module, with the declaration that it was made from.
pub(super) fn declared_ports<'a>(
    module: &Module,
    program: &Program<'a>,
    entry: &Entry,
) -> Vec<(Port, Signal<'a>)> {
    let classes = [StorageClass::Input, StorageClass::Output];
    let mut pairs = Vec::new();
    for (class, mut signals) in classes.into_iter().zip(program.signals(&entry.name)) {
        for port in ports(module, class) {
            if let Some(index) = signals.iter().position(|signal| signal.path == port.name) {
                pairs.push((port, signals.remove(index)));
            }
        }
    }
    pairs
}

/// Gives each element of an array of targets its own location. glslang gives all the first one's.
fn spread_targets(module: &mut Module) {
    let place = |port: Port| {
        let (_, element) = port.name.strip_suffix(']')?.rsplit_once('[')?;
        Some((port.id, port.location?.checked_add(element.parse().ok()?)?))
    };
    let outputs = ports(module, StorageClass::Output).into_iter();
    let moves: Vec<_> = outputs.filter_map(place).collect();
    for (id, location) in moves {
        decorate(module, id, Decoration::Location, location);
    }
}

/// Leaves out system values, and writes `COLOR` as `COLOR0`.
fn user_signals(mut signals: Vec<Signal<'_>>) -> Vec<Signal<'_>> {
    signals.retain(|signal| {
        !signal.semantic.starts_with("SV_") && signal.declaration.attribute("builtin").is_none()
    });
    for signal in &mut signals {
        if signal.semantic.ends_with(|c: char| !c.is_ascii_digit()) {
            signal.semantic.push('0');
        }
    }
    signals
}

/// `None` if the author gave a location, or left a semantic out.
///
/// Signals choose in their order, so a pixel shader that leaves off the last ones, as Direct3D
/// allows, agrees with its vertex shader on the rest.
fn plan(signals: &[Signal<'_>], is_varying: bool, unit: &Unit) -> Option<Plan> {
    let (mut plan, mut slots) = (Plan::new(), Slots::default());
    for signal in signals {
        if signal.semantic.is_empty() || signal.declaration.attribute("location").is_some() {
            return None;
        }
        let (rows, width) = shape(signal.ty);
        // A `float4` in TEXCOORD0 is no texture coordinate: that semantic also stands for anything else.
        let known = ATTRIBUTES.iter().find(|known| {
            known.semantic == signal.semantic && (width <= known.width.into() || !is_varying)
        });
        let usual = known.and_then(|known| known.location(unit.options.material_group, is_varying));
        let size = rows.saturating_mul(length(signal)?);
        if plan
            .insert(signal.semantic.clone(), slots.take(size, usual.into_iter().chain(0..))?)
            .is_some()
        {
            return None;
        }
    }
    Some(plan)
}

/// The rows and columns of a type such as `float3` or `half4x4`.
fn shape(ty: &str) -> (u32, u32) {
    match ty.as_bytes() {
        b"matrix" => (4, 4),
        [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            ((rows - b'0').into(), (columns - b'0').into())
        }
        [.., width @ b'1'..=b'4'] => (1, (width - b'0').into()),
        _ => (1, 1),
    }
}

/// The length of an array, if it is a plain number. Anything else has a length of one.
fn length(signal: &Signal<'_>) -> Option<u32> {
    let after_attributes = signal.declaration.0.iter().skip_while(|node| node.text == "[");
    after_attributes.filter(|node| node.text == "[").try_fold(1u32, |product, bracket| {
        match &bracket.inner[..] {
            [number] => product.checked_mul(number.text.parse().ok()?),
            _ => None,
        }
    })
}

/// Moves every port or, if one is not understood, none.
fn apply(module: &mut Module, class: StorageClass, signals: &[Signal<'_>], plan: Option<Plan>) {
    let Some(plan) = plan else { return };
    let moves = ports(module, class).into_iter().map(|port| {
        // glslang splits some arrays into a variable for each element.
        let (path, element) = port
            .name
            .strip_suffix(']')
            .and_then(|name| name.rsplit_once('['))
            .unwrap_or((&port.name, "0"));
        let signal = signals.iter().find(|signal| signal.path == path)?;
        let offset = element.parse::<u32>().ok()?.checked_mul(shape(signal.ty).0)?;
        Some((port.id, plan.get(&signal.semantic)?.checked_add(offset)?))
    });
    for (id, location) in moves.collect::<Option<Vec<_>>>().unwrap_or_default() {
        decorate(module, id, Decoration::Location, location);
    }
}
