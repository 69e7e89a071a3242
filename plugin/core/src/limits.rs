//! Limits on input. Each is far above real use; `docs/languages.md` lists them.

/// Bytes in one file.
pub(crate) const FILE_SIZE: usize = 16 << 20;
/// Files that one shader reads.
pub(crate) const FILE_COUNT: usize = 4096;
/// Depth of brackets of any kind. The parsers recurse, and a stack overflow cannot be caught.
pub(crate) const NESTING: usize = 256;
/// Depth of includes or imports.
pub(crate) const INCLUDE_DEPTH: usize = 64;
/// `#include` lines carried out in one compile.
#[cfg(feature = "glslang")]
pub(crate) const INCLUDE_COUNT: usize = 10_000;
/// The id bound of a SPIR-V module: the specification's universal limit.
pub(crate) const ID_BOUND: u32 = 4_194_303;
/// The stack that compilers run on. Only the part they use takes memory.
pub(crate) const COMPILER_STACK: usize = 256 << 20;
