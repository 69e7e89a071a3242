//! Lets a test look into the render world of an app with pipelined rendering.

use std::cell::{OnceCell, RefCell};

use bevy::{
    ecs::schedule::MainThreadExecutor, prelude::*, render::pipelined_rendering::RenderAppChannels,
    tasks::ComputeTaskPool,
};

/// Between frames this holds the app's channels to its render thread, so that the render app can be
/// fetched when a test wants it. Otherwise the two worlds run side by side, as they do in a game.
pub(super) struct RenderThread {
    channels: RefCell<Option<RenderAppChannels>>,
    executor: MainThreadExecutor,
    fetched: OnceCell<SubApp>,
}

impl RenderThread {
    pub fn take_from(app: &mut App) -> Self {
        let channels = app.world_mut().remove_resource().expect("pipelined rendering is on");
        let executor = app.world().resource::<MainThreadExecutor>().clone();
        Self { channels: RefCell::new(Some(channels)), executor, fetched: OnceCell::new() }
    }

    /// Waits for the render thread to finish its frame.
    pub fn wait(&self) -> &SubApp {
        self.fetched.get_or_init(|| self.fetch().expect("the render thread has panicked"))
    }

    fn fetch(&self) -> Option<SubApp> {
        let mut channels = self.channels.borrow_mut();
        let channels = channels.as_mut()?;
        // Some of the render world's systems must run on this thread.
        let mut received =
            ComputeTaskPool::get().scope_with_executor(true, Some(&*self.executor.0), |scope| {
                scope.spawn(channels.recv())
            });
        received.pop()?
    }

    /// Runs the main world's frame, and starts the render world's.
    pub fn run_frame(&mut self, app: &mut App) {
        let mut channels = self.channels.take().expect("no frame has panicked");
        if let Some(mut render_app) = self.fetched.take() {
            // These are the steps of `App::update`, less the wait that has been done already.
            app.main_mut().run_default_schedule();
            render_app.extract(app.world_mut());
            channels.send_blocking(render_app);
            app.world_mut().clear_trackers();
            *self.channels.get_mut() = Some(channels);
        } else {
            app.insert_resource(channels).update();
            *self.channels.get_mut() = app.world_mut().remove_resource();
        }
    }
}

impl Drop for RenderThread {
    fn drop(&mut self) {
        if self.fetched.get().is_none() {
            self.fetch();
        }
    }
}
