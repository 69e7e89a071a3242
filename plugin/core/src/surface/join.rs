//! Joins a surface shader's functions to the glue, for one pass.

use crate::{
    Diagnostic, Module,
    engine::surface,
    source::SourceFile,
    unit::{Input, Unit},
};

/// Builds the joined shader with `build`. `glue` is the variant of the glue alone.
pub(crate) fn join(
    functions: &Module,
    glue: &Unit,
    build: impl Fn(&Unit) -> Result<Module, Vec<Diagnostic>>,
) -> Result<Module, Vec<Diagnostic>> {
    let (Some(text), Input::Wgsl(imports)) = (&functions.material.surface_text, &*glue.input)
    else {
        return Err(Diagnostic::internal(&glue.path, "a surface shader has no functions").into());
    };
    let mut imports = imports.clone();
    let text = surface::with_entry_points(text, functions.material.traits.has_vertex);
    imports.root = SourceFile::new(surface::JOINED_PATH, text);

    // The functions were valid alone, so no line of the author's is at fault.
    let at_the_shader = |error: Diagnostic| match error.file == surface::JOINED_PATH {
        true => Diagnostic { file: glue.path.clone(), span: None, ..error },
        false => error,
    };
    let mut joined = build(&glue.with_input(Input::Wgsl(imports)))
        .map_err(|errors| errors.into_iter().map(at_the_shader).collect::<Vec<_>>())?;

    // The text that was joined has no lines of the author's, and the functions' own module has.
    for resource in &mut joined.interface.resources {
        let mut own = functions.interface.resources.iter();
        if let Some(own) =
            own.find(|own| (own.group, own.binding) == (resource.group, resource.binding))
        {
            resource.site = own.site.clone();
        }
    }
    for needed in &mut joined.requirements {
        if let Some(own) = functions.requirements.iter().find(|own| own.need == needed.need) {
            (needed.what, needed.place) = (own.what.clone(), own.place.clone());
        }
    }
    for fault in &mut joined.back_end_faults {
        if let Some(own) =
            functions.back_end_faults.iter().find(|own| own.shortfall == fault.shortfall)
        {
            (fault.what, fault.place) = (own.what.clone(), own.place.clone());
        }
    }
    joined.warnings.clone_from(&functions.warnings);
    joined.material = functions.material.clone();
    joined.material.surface_text = None;
    Ok(joined)
}
