//! A pack that has been changed, with its checksums made right again.
#![no_main]

mod patch;

use shader_kiln::{Compiler, Context, MemoryFiles, Request, pack::Pack};

const SAMPLE: &[u8] = include_bytes!("../plugin/core/tests/stored/version_1/shaders.pack");

/// Takes one of postcard's numbers off the front.
fn take_number(bytes: &mut &[u8]) -> usize {
    let (number, rest) = bytes.split_at(bytes.iter().position(|byte| *byte < 128).unwrap() + 1);
    *bytes = rest;
    number.iter().rev().fold(0, |sum, byte| sum << 7 | usize::from(byte & 127))
}

fn put_number(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 128 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The sample with one entry, or else its index, changed.
fn forged(which: usize, changes: &[u8]) -> Vec<u8> {
    let size = |at: usize| u32::from_le_bytes(SAMPLE[at..at + 4].try_into().unwrap()) as usize;
    let (stored, mut entries) = SAMPLE[52..].split_at(size(12));
    let old = lz4_flex::decompress(stored, size(16)).unwrap();
    let (mut rest, mut index, mut data) = (&old[..], Vec::new(), Vec::new());
    let count = take_number(&mut rest);
    put_number(&mut index, count);
    for number in 0..count {
        let stored = entries.split_off(..take_number(&mut rest)).unwrap();
        let bytes = lz4_flex::decompress(stored, take_number(&mut rest)).unwrap();
        let bytes = patch::patched(&bytes, if number == which { changes } else { &[] });
        let stored = lz4_flex::compress(&bytes);
        put_number(&mut index, stored.len());
        put_number(&mut index, bytes.len());
        index.extend(blake3::hash(&stored).as_bytes());
        data.extend(stored);
        rest = &rest[32..];
    }
    let index =
        patch::patched(&[&index, rest].concat(), if which >= count { changes } else { &[] });
    let stored = lz4_flex::compress(&index);
    let head =
        [&SAMPLE[..12], &(stored.len() as u32).to_le_bytes(), &(index.len() as u32).to_le_bytes()]
            .concat();
    let checksum = blake3::Hasher::new().update(&head).update(&stored).finalize();
    [&head, &checksum.as_bytes()[..], &stored, &data].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((which, changes)) = bytes.split_first() else { return };
    for bytes in [forged(usize::from(which % 16), changes), patch::patched(SAMPLE, changes)] {
        let Ok(pack) = Pack::from_bytes("a", bytes) else { continue };
        drop((pack.verify(), pack.list()));
        let (no_files, packs) = (MemoryFiles::default(), [pack]);
        let shipped = Context::new(&no_files).with_packs(&packs);
        for request in [
            Request::new("fill.comp").with_def("SCALE", 3u32),
            Request::new("wide.frag"),
            Request::new("sky.wgsl"),
        ] {
            if let Ok(module) = Compiler::default().compile_with(&request, shipped).result {
                patch::use_module(&module);
            }
        }
    }
});
