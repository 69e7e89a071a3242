//! Limits on input. `docs/limits.md` lists them, with what costly shaders were measured to take.

/// Bytes in one file.
pub(crate) const FILE_SIZE: usize = 16 << 20;
/// Files that one shader reads.
pub(crate) const FILE_COUNT: usize = 4096;
/// Names that symbolic links may give one folder in a walk of the asset folder.
pub(crate) const LINKED_NAMES: usize = 16;
/// Depth of brackets, types or calls. The parsers recurse, and a stack overflow cannot be caught.
pub(crate) const NESTING: usize = 256;
/// Operators in one expression, or `else` branches in one statement. Each is a level of recursion.
pub(crate) const CHAIN: usize = 4096;
/// Tokens that a compiler parses: in GLSL and HLSL after preprocessing, and in WGSL before.
pub(crate) const TOKENS: usize = 250_000;
/// Tokens and lines in a file and its includes, before preprocessing.
pub(crate) const INCLUDED_TOKENS: usize = 1_000_000;
/// Elements of one list. A SPIR-V instruction has 65,535 words at most, and three are not elements.
pub(crate) const LIST_LENGTH: usize = 65_532;
/// Locations that one varying fills. No GPU has a tenth of them.
pub(crate) const LOCATIONS: usize = 1024;
/// Resources, inputs and outputs that a shader declares. wgpu allows 1,000 bindings in a group.
pub(crate) const INTERFACE_VARIABLES: usize = 2048;
/// Members of one struct or block, without those of the structs in it.
pub(crate) const MEMBERS: usize = 4096;
/// Functions in a WGSL shader and its imports. naga's time grows with the square of their number.
pub(crate) const FUNCTIONS: usize = 8192;
/// Warnings that are kept from one call of glslang.
#[cfg(has_glslang)]
pub(crate) const WARNINGS: usize = 100;
/// Bytes in a type. naga takes no larger one.
pub(crate) const TYPE_BYTES: u64 = naga::valid::MAX_TYPE_SIZE as u64;
/// SPIR-V instructions in all of a module's functions.
pub(crate) const INSTRUCTIONS: usize = 200_000;
/// Instructions in one function. naga's time grows with their square, so the squares of all a module's
/// functions may add up to no more than the square of this.
pub(crate) const FUNCTION_INSTRUCTIONS: usize = 60_000;
/// A module's entry points times its instructions.
pub(crate) const ENTRY_POINT_INSTRUCTIONS: usize = 4_000_000;
/// Instructions once every call is inlined, and every array is zeroed and copied by element.
pub(crate) const INLINED_INSTRUCTIONS: u64 = 1 << 20;
/// Inlined instructions on lavapipe, which emulates a GPU in software.
pub(crate) const SOFTWARE_INSTRUCTIONS: u64 = 100_000;
/// On lavapipe, scalars in a table or a local array that is indexed at run time.
pub(crate) const SOFTWARE_INDEXED_SCALARS: u64 = 1024;
/// Tokens that macros may make in one compile.
#[cfg(has_glslang)]
pub(crate) const MACRO_TOKENS: usize = 2_000_000;
/// Numbers that an HLSL shader's casts and initializer lists deal out to members of other shapes.
/// Each takes a generated statement.
#[cfg(has_glslang)]
pub(crate) const REGROUPED_SCALARS: usize = 16_384;
/// Overloads of one HLSL function. Each call is compared with them all.
#[cfg(has_glslang)]
pub(crate) const OVERLOADS: usize = 256;
/// The members of one type, with those of the types in it. An array counts its element once.
pub(crate) const TYPE_SIZE: usize = 1 << 16;
/// A module's functions times its constants and global variables. naga copies all of those into
/// each function that it reads from SPIR-V, at about 200 bytes a copy.
pub(crate) const GLOBAL_COPIES: usize = 2_000_000;
/// Instructions that the legalizer may add to one module.
pub(crate) const GROWTH: u32 = 1 << 20;
/// Bytes in a padded array that a shader copies whole. The copy passes through a local variable.
pub(crate) const COPIED_ARRAY_BYTES: u64 = 4 << 20;
/// Entry points in one HLSL file. Each is a compile of its own.
pub(crate) const ENTRY_POINTS: usize = 64;
/// Seconds that an external compiler may run, unless the settings say otherwise.
pub(crate) const TOOL_SECONDS: u32 = 60;
/// The time that glslang's worker may take over one compile: on Linux, processor time.
#[cfg(has_glslang)]
pub(crate) const GLSLANG_TIME: std::time::Duration = std::time::Duration::from_secs(6);
/// Bytes that glslang's worker may take, besides its stack.
#[cfg(has_glslang)]
pub(crate) const GLSLANG_MEMORY: usize = 512 << 20;
/// Depth of includes or imports.
pub(crate) const INCLUDE_DEPTH: usize = 64;
/// WGSL modules that one shader imports. naga_oil has room for 2,047.
pub(crate) const IMPORTED_MODULES: usize = 1000;
/// Routes of imports that naga_oil is left to walk. Past this, modules are composed one by one.
#[cfg(not(bevy_0_20))]
pub(crate) const IMPORT_ROUTES: usize = 100_000;
/// Values in WGSL constants, counting each use of a constant as a copy.
pub(crate) const CONSTANT_COPIES: usize = 1 << 20;
/// `#include` lines carried out in one compile.
#[cfg(has_glslang)]
pub(crate) const INCLUDE_COUNT: usize = 10_000;
/// Bytes that those lines bring in, counting a file each time.
#[cfg(has_glslang)]
pub(crate) const INCLUDED_SIZE: usize = 64 << 20;
/// The id bound of a SPIR-V module: the specification's universal limit.
pub(crate) const ID_BOUND: u32 = 4_194_303;
/// The stack that compilers run on. Only the part they use takes memory.
pub(crate) const COMPILER_STACK: usize = 128 << 20;
/// Variants that the axes of one shader may declare.
#[cfg(feature = "bake")]
pub(crate) const VARIANTS: u64 = 65_536;
/// Bytes in a pack's index once it is unpacked.
pub(crate) const PACK_INDEX_SIZE: usize = 64 << 20;
/// Bytes in one entry of a pack or of the cache, unpacked.
pub(crate) const ENTRY_SIZE: usize = 64 << 20;
/// Branches of one shader that `check` enters with no recording.
#[cfg(feature = "bake")]
pub(crate) const BRANCHES: usize = 128;
/// Tokens in a shader's own files times the branches that `check` enters.
#[cfg(feature = "bake")]
pub(crate) const BRANCH_TOKENS: usize = 1_000_000;
/// Conditions that are noted for the branches of one file, counting those around each branch.
#[cfg(feature = "bake")]
pub(crate) const BRANCH_CONDITIONS: usize = 50_000;
/// Other branches that a shader's failing branches are tried with, all told, on a mere chance.
#[cfg(feature = "bake")]
pub(crate) const UNLIKELY_COMPANIONS: usize = 48;
/// Other branches that a failing branch is tried with because they have a name that its error has.
#[cfg(feature = "bake")]
pub(crate) const LIKELY_COMPANIONS: usize = 4;
/// Other sets of defs that a failing branch is tried with.
#[cfg(feature = "bake")]
pub(crate) const COMPANIONS: usize = 24;
/// Settings for missing shaders that get a suggestion.
#[cfg(feature = "bake")]
pub(crate) const SUGGESTIONS: usize = 16;

/// The parameters of a material that has no Rust struct, and the bytes of each of its buffers.
pub(crate) const PARAMETERS: usize = 256;
pub(crate) const PARAMETER_BYTES: u64 = 64 << 10;
/// The bytes of a material file.
pub(crate) const MATERIAL_FILE_SIZE: usize = 256 << 10;
