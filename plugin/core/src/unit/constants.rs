//! Finds the defs that name specialization constants.

use std::collections::BTreeSet;

use rspirv::spirv::{Decoration, MAGIC_NUMBER};

use super::Input;
use crate::{
    defs::Defs,
    source::declarations::{self, Declaration},
    spirv,
};

/// The names in `defs` that are also those of specialization constants.
pub(super) fn among(input: &Input, defs: &Defs) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut note = |name: &str| names.extend(defs.contains_key(name).then(|| name.to_owned()));
    match input {
        Input::Wgsl(_) => {}
        Input::Text(includes) => {
            let texts = includes.files.iter().map(|file| &*file.text);
            for text in texts.filter(|text| {
                text.contains("constant_id") || text.contains("SpecializationConstant")
            }) {
                let nodes = declarations::parse(text);
                let constants =
                    declarations::split(&nodes).into_iter().filter(|found| is_constant(*found));
                constants.filter_map(|found| found.names().next()).for_each(&mut note);
            }
        }
        Input::Binary(bytes) => {
            // This runs before the cache is asked, so a module is parsed only if it has such a name.
            let holds = |name: &String| {
                bytes.windows(name.len().max(1)).any(|part| part == name.as_bytes())
            };
            if bytes.starts_with(&MAGIC_NUMBER.to_le_bytes())
                && defs.keys().any(holds)
                && let Ok(module) = spirv::parse("", bytes)
            {
                let index = spirv::Index::new(&module);
                let ids = module.types_global_values.iter().filter_map(|value| value.result_id);
                let constants =
                    ids.filter(|id| index.decoration(*id, Decoration::SpecId).is_some());
                constants.filter_map(|id| index.name(id)).for_each(&mut note);
            }
        }
    }
    names
}

fn is_constant(declaration: Declaration<'_>) -> bool {
    declaration.qualifiers().any(|word| word == "constant_id")
        || ["constant_id", "SpecializationConstant"]
            .iter()
            .any(|name| declaration.attribute(name).is_some())
}
