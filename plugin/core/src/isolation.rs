//! Lets a program keep glslang's crashes out of its own process.

/// Lets glslang run in a process of its own on every system, so that a shader which crashes it is
/// an error and not the end of the program. Call it first in `main`.
///
/// That process is this same executable, in which this call does not return. On 64-bit Linux with
/// glibc, glslang gets its process without the call. In a build with no glslang it does nothing.
pub fn isolate_glslang() {
    #[cfg(has_glslang)]
    crate::front::glslang::worker::isolate_glslang();
}

/// Whether a crash of glslang would end this program, which [`isolate_glslang`] prevents.
pub fn can_glslang_end_the_program() -> bool {
    #[cfg(has_glslang)]
    return !crate::front::glslang::worker::is_glslang_isolated();
    #[cfg(not(has_glslang))]
    false
}
