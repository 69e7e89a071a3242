//! Any bytes as a `.spv` file: parsing, reflection, the legalize passes and the gate.
#![no_main]

use std::sync::{LazyLock, Once};

use shader_kiln::{Code, Compiler, MemoryFiles, Request, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| Target::built_in("webgl2").unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // naga panics on some modules, and the compiler turns that into a refusal. A panic that it does
    // not expect becomes an internal error.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        std::panic::set_hook(Box::new(|panic| {
            if !panic.location().is_some_and(|place| place.file().contains("naga-")) {
                eprintln!("{panic}");
            }
        }))
    });
    let files = MemoryFiles::default().with("a.spv", bytes);
    let found = match Compiler::default().compile(&Request::new("a.spv"), &files).result {
        Ok(module) => TARGET.check(&module),
        Err(errors) => errors,
    };
    for diagnostic in found {
        assert!(diagnostic.code != Code::Internal, "{diagnostic}");
    }
});
