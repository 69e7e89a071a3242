//! Runs glslang in a process of its own, because some broken shaders make it abort.
//!
//! A game should need no second program and no call in its `main`. So the worker is this same
//! executable, started under the name [`MARK`]. One of its initialisers sees that name, and serves
//! calls on standard input in place of ever reaching `main`.
#![expect(unsafe_code, reason = "it takes over the start of a process")]

use std::{
    ffi::{CStr, c_char, c_int},
    io::{self, Read, Write},
    os::{
        fd::{FromRawFd, OwnedFd},
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{Child, Command, Stdio},
    sync::{Mutex, PoisonError},
    thread,
};

use serde::{Serialize, de::DeserializeOwned};

use super::call::{Answer, Call};
use crate::limits;

const MARK: &CStr = c"shader-kiln-glslang";
/// The memory that a worker may take, with its stack.
const MEMORY: u64 = 1 << 30;
/// Tags of an ELF file's dynamic section.
const DT_INIT_ARRAY: u64 = 25;
const DT_INIT_ARRAYSZ: u64 = 27;

type Initialiser = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

#[used]
#[unsafe(link_section = ".init_array")]
static HOOK: Initialiser = serve_if_marked;

/// Those that wait for a call. There are never more than have worked at once.
static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

struct Worker {
    child: Child,
    socket: UnixStream,
}

/// A worker's answer, or how it died. `None` if no worker can be started.
pub(super) fn ask(call: &Call) -> Option<Result<Answer, String>> {
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // One that has been killed while it waited is not this shader's doing.
    let waiting = std::iter::from_fn(|| idle().pop())
        .find_map(|mut worker| matches!(worker.child.try_wait(), Ok(None)).then_some(worker));
    let mut worker = waiting.or_else(Worker::start)?;
    Some(match write(&mut worker.socket, call).and_then(|()| read(&mut worker.socket)) {
        Ok(answer) => {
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

    fn cause_of_death(mut self) -> String {
        drop(self.socket);
        match self.child.wait() {
            Ok(status) if status.signal() == Some(libc::SIGALRM) => {
                format!("was stopped after {} s", limits::TOOL_SECONDS)
            }
            Ok(status) => format!("crashed ({status})"),
            Err(_) => "crashed".to_owned(),
        }
    }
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
        let address = |kind| headers.iter().find(|it| it.p_type == kind).map(|it| it.p_vaddr);
        let base = start - address(libc::PT_PHDR)?;
        let dynamic = (base + address(libc::PT_DYNAMIC)?) as *const [u64; 2];
        let value = |tag| {
            let mut entries = (0..).map(|place| *dynamic.add(place)).take_while(|it| it[0] != 0);
            Some(entries.find(|it| it[0] == tag)?[1])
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
        // Each fails, and leaves the limit alone, if that is lower already.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: MEMORY, rlim_max: MEMORY });
        let socket = UnixStream::from_raw_fd(libc::STDIN_FILENO);
        let server =
            thread::Builder::new().stack_size(limits::COMPILER_STACK).spawn(|| serve(socket));
        libc::_exit(c_int::from(!server.is_ok_and(|server| server.join().is_ok())));
    }
}

/// Ends when the other side does.
fn serve(mut socket: UnixStream) -> io::Result<()> {
    write(&mut socket, &())?;
    loop {
        let call: Call = read(&mut socket)?;
        // SAFETY: it only sets a timer, whose signal ends this process.
        let set_timer = |seconds| unsafe { libc::alarm(seconds) };
        set_timer(limits::TOOL_SECONDS);
        let answer = call.answer();
        set_timer(0);
        write(&mut socket, &answer)?;
    }
}
