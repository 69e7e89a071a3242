//! The last line of defence: wgpu errors that no check could come before.
//!
//! A pipeline that is first asked for while its shader is already in use is created at once, and
//! some buffers are only measured at draw time. Bevy's default answer to either error is to quit.

use std::time::Duration;

use bevy::{
    platform::time::Instant,
    prelude::*,
    render::error_handler::{ErrorType, RenderError, RenderErrorHandler, RenderErrorPolicy},
};
use shader_kiln::{Module, reflection::BufferLayout};

use super::{Pipeline, survey};
use crate::kiln::{Kiln, Suspicion};

/// How long the game may stand still for a check that decides whose error it is.
const PATIENCE: Duration = Duration::from_secs(20);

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
    if matches!(error.ty, ErrorType::Validation | ErrorType::Internal)
        && is_ours(error, main_world, render_world)
    {
        return RenderErrorPolicy::Ignore;
    }
    // If it passes the error on to the handler that it found, which is ours, the one before gets it.
    let Some(games) = main_world.resource_mut::<GameHandlers>().0.pop() else {
        return RenderErrorHandler::default().0(error, main_world, render_world);
    };
    let policy = games.0(error, main_world, render_world);
    main_world.resource_mut::<GameHandlers>().0.push(games);
    policy
}

/// Withdraws the shader at fault, if it is one of the game's.
fn is_ours(error: &RenderError, main_world: &World, render_world: &World) -> bool {
    let report = &error.description;
    let short_buffer = ShortBuffer::in_report(report);
    let could_be = |pipeline: &Pipeline| {
        let label = pipeline.descriptor.label().unwrap_or_default();
        match short_buffer {
            Some(_) => true,
            None => {
                report.contains(&format!("Pipeline with '{label}' label is invalid"))
                    || report.contains(&format!("_pipeline, label = '{label}'"))
                    || label.is_empty() && report.contains("_pipeline\n")
            }
        }
    };
    let explain = |module: &Module| {
        let short = short_buffer.as_ref()?;
        let BufferLayout { name, group, binding, min_size, .. } = short.wanted_by(module)?;
        Some(format!(
            "`{name}` (group {group}, binding {binding}) needs {min_size} bytes, but the buffer bound there has {}",
            short.bound_size
        ))
    };
    let suspicion = Suspicion { could_be: &could_be, explain: &explain };

    let kiln = main_world.resource::<Kiln>();
    kiln.with(|state| survey(render_world.resource(), state));
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(is_ours) = kiln.with(|state| state.blame(&suspicion)) {
            return is_ours;
        }
        bevy::platform::thread::sleep(Duration::from_millis(1));
    }
    false
}

/// A buffer that was bound at draw time, and is smaller than a shader needs.
struct ShortBuffer {
    group: u32,
    shader_size: u64,
    bound_size: u64,
}

impl ShortBuffer {
    fn in_report(report: &str) -> Option<Self> {
        let after = |words: &str| {
            let (_, rest) = report.split_once(words)?;
            rest.split(|letter: char| !letter.is_ascii_digit()).next()
        };
        Some(Self {
            group: after("In bind group index ")?.parse().ok()?,
            bound_size: after("is bound with size ")?.parse().ok()?,
            shader_size: after("the shader expects ")?.parse().ok()?,
        })
    }

    /// The buffer, if a module is one that needs this much of it. The binding number in the report
    /// is a place among the layout's unsized buffers, so it is no help.
    fn wanted_by<'a>(&self, module: &'a Module) -> Option<BufferLayout<'a>> {
        module
            .buffers()
            .find(|buffer| (buffer.group, buffer.min_size) == (self.group, self.shader_size))
    }
}
