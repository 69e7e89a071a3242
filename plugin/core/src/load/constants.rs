//! Finds the names of specialization constants, which defs can set.

use std::collections::BTreeSet;

use rspirv::spirv::{Decoration, MAGIC_NUMBER};

use crate::{
    source::declarations::{self, Declaration},
    spirv,
    unit::Input,
};

pub(super) fn names(input: &Input) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut note = |name: &str| _ = names.insert(name.to_owned());
    match input {
        Input::Wgsl(_) | Input::Sealed => {}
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
            if bytes.starts_with(&MAGIC_NUMBER.to_le_bytes())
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
