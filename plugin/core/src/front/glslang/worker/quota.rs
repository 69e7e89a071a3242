//! The limits on a worker's time and memory. Only Linux enforces them inside the worker.

pub(super) use system::{exceeded, limit_memory, limit_processor_time};

/// What a call's time is measured by.
#[derive(Clone, Copy)]
pub(super) enum Clock {
    /// The worker's processor time, which does not grow when the machine is busy.
    Processor,
    /// The time that the program has waited.
    Wall,
}

pub(super) const CLOCK: Clock =
    if cfg!(target_os = "linux") { Clock::Processor } else { Clock::Wall };

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library cannot set these limits")]
mod system {
    use std::{ffi::c_int, os::unix::process::ExitStatusExt, process::ExitStatus, time::Duration};

    use super::super::{Death, server};
    use crate::limits;

    /// The memory that a worker may take, with its stack.
    const MEMORY: libc::rlim_t = (limits::GLSLANG_MEMORY + limits::COMPILER_STACK) as _;
    /// The exit code of a worker that has run out of that memory.
    const OUT_OF_MEMORY: c_int = 12;

    unsafe extern "C" {
        /// C++'s `std::set_new_handler`, which names the function to call when an allocation fails.
        #[link_name = "_ZSt15set_new_handlerPFvvE"]
        fn set_new_handler(handler: extern "C" fn()) -> Option<extern "C" fn()>;
    }

    extern "C" fn exit_out_of_memory() {
        server::exit(OUT_OF_MEMORY)
    }

    pub fn limit_memory() {
        // SAFETY: the pointers are to whole limits. Each call fails, and leaves the limit alone, if
        // the limit is lower already.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::setrlimit(
                libc::RLIMIT_DATA,
                &libc::rlimit { rlim_cur: MEMORY, rlim_max: MEMORY },
            );
            set_new_handler(exit_out_of_memory);
        }
    }

    /// Has `SIGPROF` end this process once it has worked this much longer, or never. It gives what
    /// was left of the last limit.
    pub fn limit_processor_time(time: Option<Duration>) -> Duration {
        let timer = |time: Duration| libc::itimerval {
            it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
            it_value: libc::timeval {
                tv_sec: time.as_secs() as _,
                tv_usec: time.subsec_micros() as _,
            },
        };
        // A timer that is set to zero is off.
        let time = time.map_or(Duration::ZERO, |time| time.max(Duration::from_micros(1)));
        let mut last = timer(Duration::ZERO);
        // SAFETY: both pointers are to whole timers.
        unsafe { libc::setitimer(libc::ITIMER_PROF, &timer(time), &mut last) };
        Duration::new(last.it_value.tv_sec as u64, last.it_value.tv_usec as u32 * 1000)
    }

    /// The limit that a worker has died of, if it has.
    pub fn exceeded(status: ExitStatus) -> Option<Death> {
        match (status.signal(), status.code()) {
            (Some(libc::SIGPROF), _) => Some(Death::OutOfTime),
            (_, Some(OUT_OF_MEMORY)) => Some(Death::OutOfMemory),
            _ => None,
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::{process::ExitStatus, time::Duration};

    pub fn limit_memory() {}

    pub fn limit_processor_time(_: Option<Duration>) -> Duration {
        Duration::ZERO
    }

    pub fn exceeded(_: ExitStatus) -> Option<super::super::Death> {
        None
    }
}
