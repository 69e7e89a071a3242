//! Gathers the file events of one save.

use std::time::{Duration, Instant};

/// A save is often several writes and renames. Files are read once all has been quiet this long.
const QUIET: Duration = Duration::from_millis(10);
/// A folder that is never quiet holds up a save no longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Collects an event and those that follow it, until none has come for 10 ms or 250 ms have passed.
///
/// `receive` waits for the next event for at most the time that it is given.
///
/// ```
/// let (sender, events) = std::sync::mpsc::channel();
/// sender.send("renamed").unwrap();
/// let save = shader_kiln::watch::debounce("written", |time| events.recv_timeout(time).ok());
/// assert_eq!(save, ["written", "renamed"]);
/// ```
pub fn debounce<T>(first: T, mut receive: impl FnMut(Duration) -> Option<T>) -> Vec<T> {
    let start = Instant::now();
    let mut events = vec![first];
    while start.elapsed() <= LONGEST_WAIT
        && let Some(event) = receive(QUIET)
    {
        events.push(event);
    }
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quiet_moment_ends_the_batch() {
        let mut script = [Some(2), None, Some(3)].into_iter();
        assert_eq!(debounce(1, |_| script.next().flatten()), [1, 2]);
    }

    #[test]
    fn events_that_never_stop_end_at_the_longest_wait() {
        let start = Instant::now();
        debounce((), |quiet| {
            std::thread::sleep(quiet / 2);
            Some(())
        });
        assert!(start.elapsed() >= LONGEST_WAIT);
    }
}
