//! Finds the names of specialization constants, which defs can set.

use std::collections::BTreeSet;

use rspirv::spirv::{Decoration, MAGIC_NUMBER};

use crate::{
    source::{
        Includes,
        declarations::{self, Declaration},
    },
    spirv,
};

pub(super) fn in_text(includes: &Includes) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let texts = includes.files.iter().map(|file| &*file.text);
    for text in
        texts.filter(|text| text.contains("constant_id") || text.contains("SpecializationConstant"))
    {
        let nodes = declarations::parse(text);
        let constants = declarations::split(&nodes).into_iter().filter(|found| is_constant(*found));
        names.extend(constants.filter_map(|found| found.names().next()).map(str::to_owned));
    }
    names
}

/// Of the binary formats, only SPIR-V has such constants.
pub(super) fn in_binary(bytes: &[u8]) -> BTreeSet<String> {
    let is_spirv = bytes.starts_with(&MAGIC_NUMBER.to_le_bytes());
    let Some(Ok(module)) = is_spirv.then(|| spirv::parse("", bytes)) else {
        return BTreeSet::new();
    };
    let index = spirv::Index::new(&module);
    let ids = module.types_global_values.iter().filter_map(|value| value.result_id);
    let constants = ids.filter(|id| index.decoration(*id, Decoration::SpecId).is_some());
    constants.filter_map(|id| index.name(id)).map(str::to_owned).collect()
}

fn is_constant(declaration: Declaration<'_>) -> bool {
    declaration.qualifiers().any(|word| word == "constant_id")
        || ["constant_id", "SpecializationConstant"]
            .iter()
            .any(|name| declaration.attribute(name).is_some())
}
