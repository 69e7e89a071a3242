//! Turns bytes into text as the WHATWG standard does: by their byte order mark, or else as UTF-8.

use std::borrow::Cow;

#[cfg(not(all(target_arch = "wasm32", target_os = "unknown")))]
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A browser has this decoder built in. That of `encoding_rs` would add the tables of every East
/// Asian encoding to the game's download.
#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    use wasm_bindgen::prelude::wasm_bindgen;

    #[wasm_bindgen]
    extern "C" {
        type TextDecoder;

        #[wasm_bindgen(constructor)]
        fn new(label: &str) -> TextDecoder;

        // It refuses a view of shared memory, so it is given a copy.
        #[wasm_bindgen(method)]
        fn decode(this: &TextDecoder, bytes: Vec<u8>) -> String;
    }

    let (encoding, _) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    TextDecoder::new(encoding.name()).decode(bytes.to_vec()).into()
}
