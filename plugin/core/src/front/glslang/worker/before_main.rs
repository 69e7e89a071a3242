//! Turns a process into a worker before `main`, so that a game on Linux needs no call there.
//!
//! One of the executable's initialisers sees that it was started under the name [`NAME`]. glslang's
//! own initialisers may come later, and no linker option can put ours last, so it runs those itself.
#![expect(unsafe_code, reason = "it takes over the start of a process")]

use std::{
    ffi::{CStr, c_char, c_int},
    os::unix::process::CommandExt,
    process::Command,
};

const NAME: &str = "shader-kiln-glslang";
/// Tags of an ELF file's dynamic section.
const DT_INIT_ARRAY: u64 = 25;
const DT_INIT_ARRAYSZ: u64 = 27;

type Initialiser = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

#[used]
#[unsafe(link_section = ".init_array")]
static HOOK: Initialiser = serve_if_marked;

/// Makes a command start this executable as a worker, and says whether that will work. It will not
/// if this code is in a shared library.
pub(super) fn mark(command: &mut Command) -> bool {
    command.arg0(NAME);
    later_initialisers().is_some()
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
    // SAFETY: glibc passes an initialiser the arguments of `main`. The later ones get the same, and
    // only from here, since this does not return.
    unsafe {
        if count != 1 || CStr::from_ptr(*arguments).to_bytes() != NAME.as_bytes() {
            return;
        }
        for initialiser in later_initialisers().unwrap_or_default() {
            initialiser(count, arguments, environment);
        }
    }
    super::server::serve()
}
