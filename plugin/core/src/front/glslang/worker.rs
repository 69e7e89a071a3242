//! Runs glslang in a process of its own, because some broken shaders make it abort.
//!
//! A game should need no second program. So the worker is this same executable, started with the
//! argument [`MARK`], and it answers calls on its standard input and output. It gets there through
//! [`isolate_glslang`] at the top of `main`, or on Linux through an initialiser that needs no call.

#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
mod before_main;
mod messages;
mod quota;
mod server;

use std::{
    env,
    io::BufReader,
    process::{Child, ChildStdin, Command, Stdio},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use super::{
    call::{Answer, Call},
    death::Death,
};
use crate::{cancellation::Cancellation, limits, tool::without_console};

const MARK: &str = "--shader-kiln-glslang";
/// A call that is cancelled may still run this long. A new worker has to build glslang's tables
/// again, which costs more than most calls do.
const GRACE: Duration = Duration::from_secs(1);

/// Whether `main` has called [`isolate_glslang`], and so would serve if it were started as a worker.
static MAIN_SERVES: AtomicBool = AtomicBool::new(false);

/// The workers that wait for a call. There are never more than have worked at once.
static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

struct Worker {
    child: Child,
    calls: ChildStdin,
    /// Each answer, and the processor time that was left after it. A pipe cannot be read with a
    /// time limit, so a thread reads it.
    answers: Receiver<(Answer, Duration)>,
}

/// Serves and never returns if this process is a worker. Otherwise it lets workers be started.
pub(crate) fn isolate_glslang() {
    if env::args_os().skip(1).eq([MARK]) {
        server::serve();
    }
    MAIN_SERVES.store(true, Ordering::Relaxed);
}

/// Whether glslang runs in a worker.
pub(crate) fn is_glslang_isolated() -> bool {
    worker_command().is_some()
}

/// The command that starts this executable as a worker, unless it would start as itself.
fn worker_command() -> Option<Command> {
    let mut command = if cfg!(target_os = "linux") {
        // This is the running program even after a new build has replaced its file.
        Command::new("/proc/self/exe")
    } else {
        Command::new(env::current_exe().ok()?)
    };
    if MAIN_SERVES.load(Ordering::Relaxed) {
        command.arg(MARK);
        return Some(command);
    }
    #[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
    if before_main::mark(&mut command) {
        return Some(command);
    }
    None
}

/// A worker's answer, or how it died. `None` if no worker can be started. `spent` is the time that
/// the shader's earlier calls took, and this call's is added to it.
pub(super) fn ask(
    call: &Call,
    spent: &Mutex<Duration>,
    cancellation: &Cancellation,
) -> Option<Result<Answer, Death>> {
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // If a worker was killed while it waited, that is not this shader's fault.
    let waiting = std::iter::from_fn(|| idle().pop())
        .find_map(|mut worker| matches!(worker.child.try_wait(), Ok(None)).then_some(worker));
    let mut worker = waiting.or_else(Worker::start)?;
    let mut spent = spent.lock().unwrap_or_else(PoisonError::into_inner);
    let time = limits::GLSLANG_TIME.saturating_sub(*spent);
    let answered = worker.exchange(call, time, quota::CLOCK, cancellation);
    Some(answered.map(|(answer, time_left)| {
        *spent = limits::GLSLANG_TIME.saturating_sub(time_left);
        idle().push(worker);
        answer
    }))
}

impl Worker {
    fn start() -> Option<Self> {
        let mut command = worker_command()?;
        without_console(&mut command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        let (calls, mut output) = (child.stdin.take()?, BufReader::new(child.stdout.take()?));
        let (sender, answers) = mpsc::channel();
        // The program's file may have been replaced by a build with other compilers.
        let is_ours =
            messages::read::<String>(&mut output).is_ok_and(|build| build == server::BUILD);
        let forward = move || {
            while messages::read(&mut output).is_ok_and(|answer| sender.send(answer).is_ok()) {}
        };
        let reader = thread::Builder::new().name("glslang's answers".to_owned());
        let mut worker = Self { child, calls, answers };
        if is_ours && reader.spawn(forward).is_ok() {
            return Some(worker);
        }
        worker.kill();
        None
    }

    /// The answer, and what is left of the time that the call may take.
    fn exchange(
        &mut self,
        call: &Call,
        time: Duration,
        clock: quota::Clock,
        cancellation: &Cancellation,
    ) -> Result<(Answer, Duration), Death> {
        let processor_time = matches!(clock, quota::Clock::Processor).then_some(time);
        if messages::write(&mut self.calls, &(call, processor_time)).is_err() {
            return Err(self.kill());
        }
        let start = Instant::now();
        loop {
            match (self.answers.recv_timeout(Cancellation::POLL), clock) {
                (Ok(answered), quota::Clock::Processor) => return Ok(answered),
                (Ok((answer, _)), quota::Clock::Wall) => {
                    return Ok((answer, time.saturating_sub(start.elapsed())));
                }
                (Err(RecvTimeoutError::Disconnected), _) => return Err(self.kill()),
                (_, quota::Clock::Wall) if start.elapsed() > time => {
                    self.kill();
                    return Err(Death::OutOfTime);
                }
                _ if cancellation.is_cancelled() && start.elapsed() > GRACE => {
                    return Err(self.kill());
                }
                _ => {}
            }
        }
    }

    /// Ends the process unless it has ended, and says how it died.
    fn kill(&mut self) -> Death {
        let _ = self.child.kill();
        match self.child.wait() {
            Ok(status) => quota::exceeded(status).unwrap_or(Death::Crash(status.to_string())),
            Err(error) => Death::Crash(error.to_string()),
        }
    }
}

/// A test's `main` is not ours, so these need the initialiser. The command's tests go through `main`.
#[cfg(all(test, target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
mod tests {
    use super::*;
    use crate::{Language, Stage, front::glslang::ffi::Source};

    /// A call that takes no memory and never ends.
    fn endless_call() -> Call {
        let ladder: String = (0..60).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
        Call::Compile(vec![Source {
            language: Language::Glsl,
            stage: Stage::Fragment,
            entry_point: "main".to_owned(),
            is_relaxed: false,
            preamble: String::new(),
            text: format!("#version 450\n#define M0\n{ladder}M60\n"),
        }])
    }

    #[test]
    fn a_call_that_never_ends_runs_out_of_time() {
        let spent = Mutex::new(limits::GLSLANG_TIME - Duration::from_millis(100));
        let result = ask(&endless_call(), &spent, &Cancellation::default());
        assert!(matches!(result, Some(Err(Death::OutOfTime))));
    }

    #[test]
    fn a_cancelled_call_kills_its_worker() {
        let cancellation = Cancellation::default();
        cancellation.cancel();
        let result = ask(&endless_call(), &Mutex::default(), &cancellation);
        assert!(matches!(result, Some(Err(Death::Crash(status))) if status.contains("SIGKILL")));
    }

    #[test]
    fn where_processor_time_cannot_be_limited_the_clock_ends_a_call() {
        let mut worker = Worker::start().unwrap();
        let result = worker.exchange(
            &endless_call(),
            Duration::ZERO,
            quota::Clock::Wall,
            &Default::default(),
        );
        assert!(matches!(result, Err(Death::OutOfTime)));
        assert!(worker.child.try_wait().unwrap().is_some());
    }

    #[test]
    fn a_busy_worker_exits_when_its_input_is_closed_as_by_a_killed_game() {
        let Worker { mut child, mut calls, .. } = Worker::start().unwrap();
        messages::write(&mut calls, &(endless_call(), Some(limits::GLSLANG_TIME))).unwrap();
        drop(calls);
        // Running out of time would give a signal, and no code.
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}
