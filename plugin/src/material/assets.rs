//! What the 3D and the 2D material share: binding them as they, their shaders and their images change.

use std::{collections::HashSet, sync::Arc};

use bevy::{
    asset::AssetEventSystems,
    prelude::*,
    render::{RenderApp, render_resource::RenderPipelineDescriptor},
    shader::ShaderDefVal,
};
use shader_kiln::material::{LAYOUT_DEF, MaterialFile};

use super::{
    Parameters, bind_group,
    bound::{Binder, Bound},
    loader::MaterialLoader,
};
use crate::{coordinator::Coordinator, engine, layouts::Layout, status::ParameterOwner};

/// A material whose layout comes from its shader's reflection.
pub(super) trait ReflectedMaterial: Asset {
    /// The number of its bind group.
    const GROUP: u32;

    fn from_file(file: &MaterialFile, shader: Handle<Shader>, parameters: Parameters) -> Self;
    fn parts(&self) -> (&Handle<Shader>, &Parameters, Option<&Arc<Bound>>);
    fn parts_mut(&mut self) -> (&Handle<Shader>, &mut Parameters, &mut Option<Arc<Bound>>);
}

/// The materials that wait for their shader or for an image.
#[derive(Resource)]
struct Waiting<M: Asset>(HashSet<AssetId<M>>);

pub(super) fn install<M: ReflectedMaterial>(app: &mut App) {
    let systems = (wake::<M>.before(AssetEventSystems), bind_changed::<M>.after(AssetEventSystems));
    app.register_asset_loader(MaterialLoader::<M>::default())
        .insert_resource(Waiting::<M>(HashSet::new()))
        .add_systems(PostUpdate, systems.run_if(resource_exists::<Coordinator>));
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        bind_group::install(render_app);
        engine::free_replaced_bind_groups::<M>(render_app);
    }
}

/// Marks as changed each material whose wait is over, or whose shader has a new version.
fn wake<M: ReflectedMaterial>(
    mut materials: ResMut<Assets<M>>,
    waiting: Res<Waiting<M>>,
    mut binder: Binder,
) {
    let candidates: Vec<_> = match binder.has_new_layouts() {
        true => materials.ids().collect(),
        false => waiting.0.iter().copied().collect(),
    };
    for id in candidates {
        let Some((shader, parameters, bound)) = materials.get(id).map(M::parts) else { continue };
        let is_due = binder.ready_layout(shader, parameters, M::GROUP).is_some_and(|layout| {
            waiting.0.contains(&id)
                || bound.is_some_and(|bound| !Arc::ptr_eq(&bound.layout, &layout))
        });
        if is_due && let Some(mut material) = materials.get_mut(id) {
            material.parts_mut();
        }
    }
}

/// Binds the materials that have changed in this frame, before the render world takes them.
fn bind_changed<M: ReflectedMaterial>(
    mut events: MessageReader<AssetEvent<M>>,
    mut materials: ResMut<Assets<M>>,
    mut waiting: ResMut<Waiting<M>>,
    mut binder: Binder,
) {
    for event in events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id }) =
            *event
        else {
            continue;
        };
        let owner = ParameterOwner::Material(id.untyped());
        waiting.0.remove(&id);
        let Some((shader, parameters, bound)) = materials.get_mut_untracked(id).map(M::parts_mut)
        else {
            binder.report(owner, Vec::new());
            continue;
        };
        match binder.ready_layout(shader, parameters, M::GROUP) {
            Some(layout) => *bound = Some(binder.bind(owner, shader, parameters, layout)),
            None => _ = waiting.0.insert(id),
        }
    }
}

/// What tells the pipelines of two materials apart, besides their alpha mode and their sides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShaderKey {
    pub(super) shader: Handle<Shader>,
    pub(super) layout: Arc<Layout>,
}

impl ShaderKey {
    pub(super) fn of(material: &impl ReflectedMaterial) -> Self {
        match material.parts() {
            (_, _, Some(bound)) => {
                Self { shader: bound.shader.clone(), layout: bound.layout.clone() }
            }
            (shader, ..) => Self { shader: shader.clone(), layout: Arc::new(Layout::new(None)) },
        }
    }

    /// Gives a pipeline the shader's stages.
    pub(super) fn use_shader(&self, descriptor: &mut RenderPipelineDescriptor) {
        let traits = self.layout.traits();
        if traits.is_surface || traits.has_vertex {
            (descriptor.vertex.shader, descriptor.vertex.entry_point) = (self.shader.clone(), None);
        }
        if let Some(fragment) = &mut descriptor.fragment {
            (fragment.shader, fragment.entry_point) = (self.shader.clone(), None);
        }
        add_def(descriptor, engine::to_bevy_def(LAYOUT_DEF, &self.layout.def));
    }

    pub(super) fn use_layout(&self, descriptor: &mut RenderPipelineDescriptor, group: u32) {
        if let Some(layout) = descriptor.layout.get_mut(group as usize) {
            layout.clone_from(&self.layout.descriptor);
        }
    }
}

/// Gives a def to both stages.
pub(super) fn add_def(descriptor: &mut RenderPipelineDescriptor, def: ShaderDefVal) {
    descriptor.fragment.iter_mut().for_each(|fragment| fragment.shader_defs.push(def.clone()));
    descriptor.vertex.shader_defs.push(def);
}
