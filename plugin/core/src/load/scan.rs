//! Scans a shader's text for what tells its variants apart.

use std::collections::{BTreeMap, BTreeSet};

use super::glsl;
use crate::{
    Language,
    defs::CONSTANT_PREFIX,
    engine::{MATERIAL_BIND_GROUP, MESH_3D_GROUP, SETS_OVERRIDES, headers, wgsl},
    hlsl,
    source::{declarations, tokens},
    unit::{Input, SourceScan, stated_stage},
};

impl SourceScan {
    pub(super) fn of(
        input: &Input,
        language: Language,
        constants: &BTreeSet<String>,
        is_shadertoy: bool,
    ) -> Self {
        let files = input.files();
        let texts = || files.iter().map(|file| &*file.text);
        let may_lack_bindings = match language {
            Language::Wgsl | Language::Wesl | Language::Spirv | Language::Slang => false,
            Language::Glsl => files.iter().copied().any(glsl::has_unplaced),
            Language::Hlsl | Language::Dxbc => true,
        };
        let (mut mentioned, steps): (BTreeSet<String>, _) = match input {
            Input::Wgsl(imports) => wgsl::def_uses(imports),
            _ => {
                let words = texts().flat_map(tokens::tokens).map(|token| token.text);
                let words: hashbrown::HashSet<_> =
                    words.filter(|word| tokens::is_word(word)).collect();
                (words.into_iter().map(str::to_owned).collect(), BTreeMap::new())
            }
        };
        mentioned.extend(constants.iter().cloned());
        // A pipeline may set a specialization constant.
        mentioned.extend(
            (SETS_OVERRIDES && has_constants(input, constants)).then(|| CONSTANT_PREFIX.to_owned()),
        );
        mentioned.extend(may_lack_bindings.then(|| MATERIAL_BIND_GROUP.to_owned()));
        let usual_group = files.iter().copied().find_map(headers::material_group);
        Self {
            mentioned,
            steps,
            pastes: matches!(input, Input::Text(_)) && texts().any(|text| text.contains("##")),
            usual_group: usual_group.unwrap_or(MESH_3D_GROUP),
            may_lack_bindings,
            is_shadertoy,
            is_library: !is_shadertoy && lacks_entry_point(input, language),
        }
    }
}

/// A binary's constants and a workgroup's size may have no names, and be set by their ids.
fn has_constants(input: &Input, names: &BTreeSet<String>) -> bool {
    let sizes = ["local_size_x_id", "local_size_y_id", "local_size_z_id"];
    !names.is_empty()
        || matches!(input, Input::Binary(_))
        || input.files().iter().any(|file| sizes.iter().any(|size| file.text.contains(size)))
}

/// Whether nothing in a file or its name says that it can run.
fn lacks_entry_point(input: &Input, language: Language) -> bool {
    match input {
        Input::Wgsl(imports) => !wgsl::has_entry_point(&imports.root.text),
        Input::Text(includes) => {
            let root = includes.root();
            let has_entry_point = stated_stage(None, &root.path, &root.text).is_some()
                || declarations::defines(&root.text, "main")
                || language != Language::Glsl && hlsl::has_entry_point(includes);
            !has_entry_point
        }
        Input::Binary(_) | Input::Sealed => false,
    }
}
