//! The messages between a program and its glslang worker, as bytes in a pipe.

use std::io::{self, BufRead, Read, Write};

use serde::{Serialize, de::DeserializeOwned};

/// The line before each message. The game's `main` and glslang can both print to the same pipe.
const START: &[u8] = b"\0shader-kiln message\n";

pub(super) fn write(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&[START, &(bytes.len() as u64).to_le_bytes(), &bytes].concat())?;
    pipe.flush()
}

pub(super) fn read<T: DeserializeOwned>(pipe: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    while !line.ends_with(START) {
        line.clear();
        if pipe.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    pipe.read_exact(&mut length)?;
    pipe.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_others_print_between_messages_is_passed_over() {
        let mut pipe = b"a banner\r\nand half a line".to_vec();
        write(&mut pipe, &"one\n").unwrap();
        pipe.extend(b"more");
        write(&mut pipe, &"two").unwrap();
        let mut pipe = &pipe[..];
        assert_eq!([(); 2].map(|()| read::<String>(&mut pipe).unwrap()), ["one\n", "two"]);
        assert!(read::<String>(&mut pipe).is_err());
    }
}
