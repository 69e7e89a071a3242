//! Decides how much of each frame the jobs may take in a browser, where they share its one thread.

use std::time::Duration;

use bevy::platform::time::Instant;

/// The jobs get this much even between the shortest frames.
const LEAST: Duration = Duration::from_millis(12);
/// They get no more than this, so that a loading screen keeps moving.
const MOST: Duration = Duration::from_millis(50);

/// Gives the jobs as long as the rest of the frame took. With a fixed share, a slow GPU would make
/// a start take many of its long frames.
#[derive(Default)]
pub(super) struct FrameBudget {
    /// When the jobs last gave the thread back.
    last_stop: Option<Instant>,
}

impl FrameBudget {
    /// The time after which no further job starts in this frame.
    pub fn deadline(&self, now: Instant) -> Instant {
        let rest = self.last_stop.map_or(MOST, |stop| now.saturating_duration_since(stop));
        now + rest.clamp(LEAST, MOST)
    }

    pub fn stop(&mut self, now: Instant) {
        self.last_stop = Some(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jobs_get_as_long_as_the_rest_of_the_frame_within_bounds() {
        let (mut budget, start) = (FrameBudget::default(), Instant::now());
        budget.stop(start);
        for (rest, share) in [(1, 12), (30, 30), (900, 50)] {
            let now = start + Duration::from_millis(rest);
            assert_eq!(budget.deadline(now) - now, Duration::from_millis(share));
        }
    }
}
