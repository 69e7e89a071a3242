//! Keeps a compiler's deep recursion and its panics away from the caller.

use std::{
    cell::Cell,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use crate::{Diagnostic, limits};

thread_local! {
    /// Whether this thread has the stack that compilers need.
    static HAS_DEEP_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Starts a thread on which many shaders can be compiled cheaply.
///
/// Compilers need a very deep stack. Any thread may call a [`Compiler`](crate::Compiler), but on
/// other threads each compile starts one more thread to get that stack.
pub fn spawn_compiler_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let thread = deep_thread(name).spawn(|| {
        HAS_DEEP_STACK.set(true);
        work();
    });
    thread.map(drop)
}

fn deep_thread(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.replace('\0', "")).stack_size(limits::COMPILER_STACK)
}

/// Runs compilers on a deep stack, and turns a panic into an error.
pub(crate) fn contained<T: Send>(
    path: &str,
    work: impl Fn() -> Result<T, Vec<Diagnostic>> + Sync,
) -> Result<T, Vec<Diagnostic>> {
    let on_this_thread = || catch_unwind(AssertUnwindSafe(&work));
    let result = if HAS_DEEP_STACK.get() {
        on_this_thread()
    } else {
        thread::scope(|scope| match deep_thread("shader compiler").spawn_scoped(scope, &work) {
            Ok(worker) => Ok(worker.join()),
            // The web has no threads.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(on_this_thread()),
            Err(error) => Err(Diagnostic::internal(path, error)),
        })?
    };
    result.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Diagnostic::internal(path, text.unwrap_or("a compiler panicked"))
    })?
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_compiler_thread_runs_compilers_itself_and_survives_their_panics() {
        let (sender, results) = mpsc::channel();
        let work = move || {
            let failure = contained::<()>("a.wgsl", || panic!("on purpose"));
            let place = contained("a.wgsl", || Ok(thread::current().id()));
            sender.send((failure, place == Ok(thread::current().id()))).unwrap();
        };
        spawn_compiler_thread("test", work).unwrap();
        let (failure, has_stayed) = results.recv().unwrap();
        assert!(failure.unwrap_err()[0].message.contains("on purpose") && has_stayed);
    }
}
