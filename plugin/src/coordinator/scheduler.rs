//! Collects the jobs to start, each with its context and a way to cancel it.

use std::collections::HashMap;

use shader_kiln::Cancellation;

use crate::{
    assets::ShaderId,
    jobs::{Job, JobContext, Priority},
    tracker::JobId,
};

pub(super) struct ScheduledJob {
    pub job: Job,
    pub context: JobContext,
    pub priority: Priority,
    pub shader: Option<ShaderId>,
}

pub(super) struct Scheduler {
    /// What the next job will be given. Its cancellation flag is never set.
    pub context: JobContext,
    scheduled: Vec<ScheduledJob>,
    /// The tracker's jobs that are in flight, each with its shader.
    tracked: HashMap<JobId, (ShaderId, Cancellation)>,
}

impl Scheduler {
    pub fn new(context: JobContext) -> Self {
        Self { context, scheduled: Vec::new(), tracked: HashMap::new() }
    }

    /// Schedules a job that is never cancelled.
    pub fn add(&mut self, job: Job, priority: Priority) {
        self.add_cancellable(job, priority, &self.context.cancellation.clone());
    }

    pub fn add_cancellable(&mut self, job: Job, priority: Priority, cancellation: &Cancellation) {
        let context = JobContext { cancellation: cancellation.clone(), ..self.context.clone() };
        self.scheduled.push(ScheduledJob { job, context, priority, shader: None });
    }

    /// Schedules one of the tracker's jobs.
    pub fn add_tracked(&mut self, id: JobId, shader: ShaderId, job: Job, priority: Priority) {
        let cancellation = Cancellation::default();
        self.tracked.insert(id, (shader, cancellation.clone()));
        let context = JobContext { cancellation, ..self.context.clone() };
        self.scheduled.push(ScheduledJob { job, context, priority, shader: Some(shader) });
    }

    /// Forgets one of the tracker's jobs. It gives the job's shader, unless it had been cancelled.
    pub fn finish(&mut self, id: JobId) -> Option<ShaderId> {
        self.tracked.remove(&id).map(|(shader, _)| shader)
    }

    pub fn cancel(&mut self, id: JobId) {
        if let Some((_, cancellation)) = self.tracked.remove(&id) {
            cancellation.cancel();
        }
    }

    pub fn cancel_all(&mut self) {
        for (_, (_, cancellation)) in self.tracked.drain() {
            cancellation.cancel();
        }
    }

    pub fn take_scheduled(&mut self) -> Vec<ScheduledJob> {
        std::mem::take(&mut self.scheduled)
    }
}
