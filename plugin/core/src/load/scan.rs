//! Scans a shader's text for what tells its variants apart.

use std::collections::BTreeSet;

use super::glsl;
use crate::{
    Language,
    defs::CONSTANT_PREFIX,
    engine::{
        MATERIAL_BIND_GROUP, MESH_3D_GROUP, SETS_OVERRIDES, headers,
        wgsl::{self, Imports},
    },
    hlsl,
    source::{Includes, SourceFile, declarations, tokens},
    unit::{SourceScan, stated_stage},
};

/// The qualifiers that make a workgroup's size a constant, which has an id and no name.
const SIZE_IDS: [&str; 3] = ["local_size_x_id", "local_size_y_id", "local_size_z_id"];

impl SourceScan {
    pub(super) fn of_wgsl(imports: &Imports) -> Self {
        let (mentioned, steps) = wgsl::def_uses(imports);
        Self {
            mentioned,
            steps,
            usual_group: usual_group(imports.files()),
            is_library: !wgsl::has_entry_point(&imports.root.text),
            ..Self::default()
        }
    }

    /// The scan of GLSL, HLSL or Slang.
    pub(super) fn of_text(
        includes: &Includes,
        language: Language,
        constants: &BTreeSet<String>,
        is_shadertoy: bool,
    ) -> Self {
        let texts = || includes.files.iter().map(|file| &*file.text);
        let words = texts().flat_map(tokens::tokens).map(|token| token.text);
        let words: hashbrown::HashSet<_> = words.filter(|word| tokens::is_word(word)).collect();
        let scan = Self {
            mentioned: words.into_iter().map(str::to_owned).collect(),
            pastes: texts().any(|text| text.contains("##")),
            usual_group: usual_group(includes.files.iter()),
            may_lack_bindings: match language {
                Language::Glsl => includes.files.iter().any(glsl::has_unplaced),
                _ => language == Language::Hlsl,
            },
            is_shadertoy,
            is_library: !is_shadertoy && !has_entry_point(includes, language),
            ..Self::default()
        };
        let has_unnamed = texts().any(|text| SIZE_IDS.iter().any(|size| text.contains(size)));
        scan.with_implied_mentions(constants, has_unnamed)
    }

    /// The scan of SPIR-V or DXBC, any of whose constants may have lost its name.
    pub(super) fn of_binary(language: Language, constants: &BTreeSet<String>) -> Self {
        let may_lack_bindings = language == Language::Dxbc;
        let scan = Self { usual_group: MESH_3D_GROUP, may_lack_bindings, ..Self::default() };
        scan.with_implied_mentions(constants, true)
    }

    /// Adds the defs that make a difference although no directive tests them.
    fn with_implied_mentions(mut self, constants: &BTreeSet<String>, has_unnamed: bool) -> Self {
        self.mentioned.extend(constants.iter().cloned());
        // A pipeline may set a specialization constant, by its name or by its id.
        if SETS_OVERRIDES && (has_unnamed || !constants.is_empty()) {
            self.mentioned.insert(CONSTANT_PREFIX.to_owned());
        }
        if self.may_lack_bindings {
            self.mentioned.insert(MATERIAL_BIND_GROUP.to_owned());
        }
        self
    }
}

fn usual_group<'a>(mut files: impl Iterator<Item = &'a SourceFile>) -> u32 {
    files.find_map(headers::material_group).unwrap_or(MESH_3D_GROUP)
}

/// Whether something in a file or its name says that it can run.
fn has_entry_point(includes: &Includes, language: Language) -> bool {
    let root = includes.root();
    stated_stage(None, &root.path, &root.text).is_some()
        || declarations::defines(&root.text, "main")
        || language != Language::Glsl && hlsl::has_entry_point(includes)
}
