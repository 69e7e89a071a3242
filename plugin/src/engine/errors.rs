//! Catches an error of a shader's that no check can come before.
//!
//! Where a layout gives a buffer no least size, wgpu compares it with the shader only at draw time.
//! Bevy's default answer to that error is to quit.

use std::error::Error;

use bevy::{
    prelude::*,
    render::error_handler::{RenderError, RenderErrorHandler, RenderErrorPolicy},
};
use wgpu_core::command::{ComputePassErrorInner, DispatchError, DrawError, RenderPassErrorInner};

use super::feeder::Feeder;
use crate::coordinator::{Coordinator, ShortBuffer};

/// The handlers that ours has replaced. The last gets every error that is not about our shaders.
#[derive(Resource, Default)]
struct GameHandlers(Vec<RenderErrorHandler>);

/// Puts our handler in front of the game's, now and whenever the game sets another.
pub(crate) fn take_over_errors(app: &mut App) {
    app.init_resource::<GameHandlers>()
        .add_systems(Last, wrap_handler.run_if(resource_exists_and_changed::<RenderErrorHandler>));
}

fn wrap_handler(mut games: ResMut<GameHandlers>, mut handler: ResMut<RenderErrorHandler>) {
    let ours = RenderErrorHandler(handle);
    if !std::ptr::fn_addr_eq(handler.0, ours.0) {
        let replaced = std::mem::replace(handler.bypass_change_detection(), ours);
        games.0.retain(|known| !std::ptr::fn_addr_eq(known.0, replaced.0));
        games.0.push(replaced);
    }
}

fn handle(
    error: &RenderError,
    main_world: &mut World,
    render_world: &mut World,
) -> RenderErrorPolicy {
    // The error does not name its pipeline, and may be from one that is on its way out. If it is
    // not, it comes again in a later frame.
    let may_be_outdated = || {
        let feeder = render_world.get_resource::<Feeder>();
        feeder.is_some_and(|feeder| feeder.has_outdated_pipelines(render_world.resource()))
    };
    if let Some(buffer) = short_buffer(error)
        && (may_be_outdated() || main_world.resource::<Coordinator>().blame(&buffer))
    {
        return RenderErrorPolicy::Ignore;
    }
    // The game's handler may pass the error on to the one that it replaced, which is ours. Taking it
    // off the list meanwhile makes the error go to the game's handler before it.
    let Some(games) = main_world.resource_mut::<GameHandlers>().0.pop() else {
        return RenderErrorHandler::default().0(error, main_world, render_world);
    };
    let policy = games.0(error, main_world, render_world);
    main_world.resource_mut::<GameHandlers>().0.push(games);
    policy
}

/// The buffer that an error finds too short for a shader, if that is what it is about.
fn short_buffer(error: &RenderError) -> Option<ShortBuffer> {
    let first: &(dyn Error + 'static) = &***error.source.as_ref()?;
    std::iter::successors(Some(first), |cause| (*cause).source()).find_map(|cause| {
        let mismatch = match (cause.downcast_ref(), cause.downcast_ref()) {
            (Some(RenderPassErrorInner::Draw(DrawError::BindingSizeTooSmall(mismatch))), _)
            | (
                _,
                Some(ComputePassErrorInner::Dispatch(DispatchError::BindingSizeTooSmall(mismatch))),
            ) => mismatch,
            _ => return None,
        };
        let (shader_size, bound_size) = (mismatch.shader_size, mismatch.bound_size);
        Some(ShortBuffer { group: mismatch.group_index, shader_size, bound_size })
    })
}
