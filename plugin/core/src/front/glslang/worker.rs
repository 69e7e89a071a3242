//! Runs glslang in a process of its own, because some broken shaders make it abort.
//!
//! A game should need no second program and no call in its `main`. So the worker is this same
//! executable, started under the name [`MARK`]. One of its initialisers sees that name, and serves
//! calls on standard input in place of ever reaching `main`.
#![expect(unsafe_code, reason = "it takes over the start of a process")]

use std::{
    ffi::{CStr, c_char, c_int, c_short},
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd, RawFd},
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    panic::{self, AssertUnwindSafe},
    process::{Child, Command, Stdio},
    sync::{Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    call::{Answer, Call},
    death::Death,
};
use crate::{cancellation::Cancellation, limits};

const MARK: &CStr = c"shader-kiln-glslang";
/// The memory that a worker may take, with its stack.
const MEMORY: u64 = limits::GLSLANG_MEMORY + limits::COMPILER_STACK as u64;
/// The exit code of a worker that has run out of that memory.
const OUT_OF_MEMORY: c_int = 12;
/// A call that is cancelled may still run this long. A new worker has to build glslang's tables
/// again, which costs more than most calls do.
const GRACE: Duration = Duration::from_secs(1);
/// Tags of an ELF file's dynamic section.
const DT_INIT_ARRAY: u64 = 25;
const DT_INIT_ARRAYSZ: u64 = 27;

type Initialiser = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

unsafe extern "C" {
    /// C++'s `std::set_new_handler`, which names the function to call when an allocation fails.
    #[link_name = "_ZSt15set_new_handlerPFvvE"]
    fn set_new_handler(handler: extern "C" fn()) -> Option<extern "C" fn()>;
}

#[used]
#[unsafe(link_section = ".init_array")]
static HOOK: Initialiser = serve_if_marked;

/// The workers that wait for a call. There are never more than have worked at once.
static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

struct Worker {
    child: Child,
    socket: UnixStream,
}

/// A worker's answer, or how it died. `None` if no worker can be started. `spent` is the
/// processor time that the shader's earlier calls took, and this call's is added to it.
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
    Some(match worker.exchange(call, limits::GLSLANG_TIME.saturating_sub(*spent), cancellation) {
        Ok((answer, time_left)) => {
            *spent = limits::GLSLANG_TIME.saturating_sub(time_left);
            idle().push(worker);
            Ok(answer)
        }
        Err(_) => Err(worker.cause_of_death()),
    })
}

impl Worker {
    fn start() -> Option<Self> {
        // In a shared library, the executable would start as itself.
        later_initialisers()?;
        let (socket, theirs) = UnixStream::pair().ok()?;
        let child = Command::new("/proc/self/exe")
            .arg0(MARK.to_str().ok()?)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let mut worker = Self { child: child.ok()?, socket };
        match read::<()>(&mut worker.socket) {
            Ok(()) => Some(worker),
            Err(_) => {
                worker.cause_of_death();
                None
            }
        }
    }

    /// The answer, and what is left of the processor time that the call may take.
    fn exchange(
        &mut self,
        call: &Call,
        time: Duration,
        cancellation: &Cancellation,
    ) -> io::Result<(Answer, Duration)> {
        write(&mut self.socket, &(call, time))?;
        let start = Instant::now();
        while !wait_for(self.socket.as_raw_fd(), libc::POLLIN, Cancellation::POLL) {
            if cancellation.is_cancelled() && start.elapsed() > GRACE {
                self.child.kill()?;
            }
        }
        read(&mut self.socket)
    }

    fn cause_of_death(mut self) -> Death {
        drop(self.socket);
        match self.child.wait() {
            Ok(status) if status.signal() == Some(libc::SIGPROF) => Death::OutOfTime,
            Ok(status) if status.code() == Some(OUT_OF_MEMORY) => Death::OutOfMemory,
            Ok(status) => Death::Crash(status.to_string()),
            Err(error) => Death::Crash(error.to_string()),
        }
    }
}

/// Whether a socket has one of some events, or loses its other side, within a time.
fn wait_for(socket: RawFd, events: c_short, time: Duration) -> bool {
    let mut request = libc::pollfd { fd: socket, events, revents: 0 };
    let milliseconds = time.as_millis().try_into().unwrap_or(c_int::MAX);
    // SAFETY: the pointer is to one request, as the count says.
    unsafe { libc::poll(&mut request, 1, milliseconds) > 0 }
}

fn write(socket: &mut UnixStream, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    socket.write_all(&[&bytes.len().to_ne_bytes()[..], &bytes].concat())
}

fn read<T: DeserializeOwned>(socket: &mut UnixStream) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    socket.read_exact(&mut length)?;
    socket.take(u64::from_ne_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// The executable's initialisers that come after ours. `None` if ours is not among them.
fn later_initialisers() -> Option<&'static [Initialiser]> {
    // SAFETY: the kernel tells where the executable's program headers are, and those tell where its
    // dynamic section is, which ends in a zero tag. All stay mapped while the process lives.
    let all: &[Initialiser] = unsafe {
        let [start, count] = [libc::AT_PHDR, libc::AT_PHNUM].map(|tag| libc::getauxval(tag));
        let headers: &[libc::Elf64_Phdr] = std::slice::from_raw_parts(start as _, count as usize);
        let address =
            |kind| headers.iter().find(|header| header.p_type == kind).map(|header| header.p_vaddr);
        let base = start - address(libc::PT_PHDR)?;
        let dynamic = (base + address(libc::PT_DYNAMIC)?) as *const [u64; 2];
        let value = |tag| {
            let mut entries =
                (0..).map(|place| *dynamic.add(place)).take_while(|entry| entry[0] != 0);
            Some(entries.find(|entry| entry[0] == tag)?[1])
        };
        let count = value(DT_INIT_ARRAYSZ)? as usize / size_of::<Initialiser>();
        std::slice::from_raw_parts((base + value(DT_INIT_ARRAY)?) as _, count)
    };
    let ours = all.iter().position(|slot| std::ptr::eq(slot, std::hint::black_box(&HOOK)))?;
    Some(&all[ours + 1..])
}

unsafe extern "C" fn serve_if_marked(
    count: c_int,
    arguments: *const *const c_char,
    environment: *const *const c_char,
) {
    // SAFETY: glibc passes an initialiser the arguments of `main`. The later ones, which glslang
    // needs, get the same, and only from here, since this does not return. Standard input is the
    // socket that `Worker::start` made, and nothing else uses it.
    unsafe {
        if count != 1 || CStr::from_ptr(*arguments) != MARK {
            return;
        }
        for initialiser in later_initialisers().unwrap_or_default() {
            initialiser(count, arguments, environment);
        }
        // Each call fails, and leaves the limit alone, if the limit is lower already.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: MEMORY, rlim_max: MEMORY });
        set_new_handler(exit_out_of_memory);
        let mut socket = UnixStream::from_raw_fd(libc::STDIN_FILENO);
        let server = thread::Builder::new().stack_size(limits::COMPILER_STACK).spawn(move || {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| serve(&mut socket)));
            libc::_exit(1)
        });
        // The system closes the other side however its process ends, even in the middle of a call.
        while server.is_ok() && !wait_for(libc::STDIN_FILENO, 0, Duration::MAX) {}
        libc::_exit(1);
    }
}

extern "C" fn exit_out_of_memory() {
    // SAFETY: it ends the process, and runs no code of ours on the way.
    unsafe { libc::_exit(OUT_OF_MEMORY) }
}

/// Answers calls until the other side closes the socket.
fn serve(socket: &mut UnixStream) -> io::Result<()> {
    write(socket, &())?;
    loop {
        let (call, time): (Call, Duration) = read(socket)?;
        limit_processor_time(time.max(Duration::from_micros(1)));
        let answer = call.answer();
        write(socket, &(answer, limit_processor_time(Duration::ZERO)))?;
    }
}

/// Has `SIGPROF` end this process once it has worked this much longer, or never for zero. Gives what
/// was left of the last limit. Time on the clock would refuse a shader because the machine is busy.
fn limit_processor_time(time: Duration) -> Duration {
    let timer = |time: Duration| libc::itimerval {
        it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
        it_value: libc::timeval { tv_sec: time.as_secs() as _, tv_usec: time.subsec_micros() as _ },
    };
    let mut last = timer(Duration::ZERO);
    // SAFETY: both pointers are to whole timers.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer(time), &mut last) };
    Duration::new(last.it_value.tv_sec as u64, last.it_value.tv_usec as u32 * 1000)
}

#[cfg(test)]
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
    fn a_busy_worker_exits_when_its_socket_is_closed_as_by_a_killed_game() {
        let Worker { mut child, mut socket } = Worker::start().unwrap();
        write(&mut socket, &(endless_call(), limits::GLSLANG_TIME)).unwrap();
        drop(socket);
        // Running out of time would give a signal, and no code.
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}
