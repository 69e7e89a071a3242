//! The life of a worker process.

use std::{
    ffi::c_int,
    io,
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use super::{super::call::Call, messages, quota};
use crate::limits;

/// What a worker says first. It differs between builds that could compile differently.
pub(super) const BUILD: &str = env!("KILN_FINGERPRINT");

/// A call, and the processor time that it may take where the worker can limit that.
type LimitedCall = (Call, Option<Duration>);

/// Answers the calls on standard input, and ends the process when that is closed.
pub(super) fn serve() -> ! {
    quota::limit_memory();
    let (sender, calls) = mpsc::channel::<LimitedCall>();
    let compiler = thread::Builder::new().stack_size(limits::COMPILER_STACK).spawn(move || {
        let _ = panic::catch_unwind(AssertUnwindSafe(|| answer(&calls)));
        exit(1)
    });
    // The system closes the other side however its process ends, even in the middle of a call.
    while compiler.is_ok()
        && messages::read(&mut io::stdin().lock()).is_ok_and(|call| sender.send(call).is_ok())
    {}
    exit(1)
}

fn answer(calls: &Receiver<LimitedCall>) -> io::Result<()> {
    messages::write(&mut io::stdout(), &BUILD)?;
    for (call, time) in calls {
        quota::limit_processor_time(time);
        let answer = call.answer();
        messages::write(&mut io::stdout(), &(answer, quota::limit_processor_time(None)))?;
    }
    Ok(())
}

/// Ends the process at once. `std::process::exit` would run glslang's destructors under a call.
#[expect(unsafe_code, reason = "the standard library has no such function")]
pub(super) fn exit(code: c_int) -> ! {
    // SAFETY: it ends the process, and runs no code of ours on the way.
    unsafe { libc::_exit(code) }
}
