//! Keeps a compiler's deep recursion and its panics away from the caller.

use std::{io, panic::AssertUnwindSafe, thread};

use crate::{Diagnostic, limits};

/// Runs compilers on a thread of their own, for a deep stack and to turn a panic into an error.
pub(crate) fn contained<T: Send>(
    path: &str,
    work: impl Fn() -> Result<T, Vec<Diagnostic>> + Sync,
) -> Result<T, Vec<Diagnostic>> {
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .name("shader compiler".to_owned())
            .stack_size(limits::COMPILER_STACK)
            .spawn_scoped(scope, &work);
        let result = match worker {
            Ok(worker) => worker.join(),
            // The web has no threads.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                std::panic::catch_unwind(AssertUnwindSafe(&work))
            }
            Err(error) => return Err(Diagnostic::internal(path, error).into()),
        };
        result.map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            Diagnostic::internal(path, text.unwrap_or("a compiler panicked"))
        })?
    })
}
