//! The bytes of one cache entry.

use crate::{
    Diagnostic, Module,
    module::{MetadataOf, WithoutSpirv},
};

/// A cache entry: the metadata or the errors in postcard, and then any SPIR-V.
pub fn encode(result: Result<&Module, &Vec<Diagnostic>>) -> Vec<u8> {
    let head = postcard::to_stdvec(&result.map(MetadataOf)).unwrap_or_default();
    [&head[..], result.map_or(&[][..], Module::spirv)].concat()
}

/// What is in a cache entry, if it is one.
pub fn decode(entry: Vec<u8>) -> Option<Result<Module, Vec<Diagnostic>>> {
    let (head, spirv) = postcard::take_from_bytes::<Result<WithoutSpirv, _>>(&entry).ok()?;
    let result = head.map(|metadata| metadata.with(spirv.to_vec()));
    result.iter().all(|module| module.interface.is_consistent()).then_some(result)
}
