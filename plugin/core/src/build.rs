//! Turns a unit into a module: it translates, legalizes and reflects.

mod served;

use naga::valid::Capabilities;

use crate::{
    Code, Diagnostic, Module, Reflection, Severity, front,
    gate::{self, Analysis},
    legalize,
    reflect::{Locator, uniforms},
    reflection::MaterialInterface,
    spirv,
    surface::functions,
    unit::Unit,
};
use served::{FormatSelector, Served};

pub(crate) fn build(unit: &Unit) -> Result<Module, Vec<Diagnostic>> {
    let advised = |errors: Vec<Diagnostic>| {
        errors.into_iter().map(|error| front::with_last_advice(error, unit)).collect()
    };
    let module = run_stages(unit).map_err(advised)?;
    Ok(Module { obstacles: advised(module.obstacles), ..module })
}

/// Builds WGSL as a browser needs it, which is as text. With no cache to fill, writing SPIR-V and
/// reading it back would only cost time. What one back end refuses is left for the browser to say.
pub(crate) fn build_without_spirv(unit: &Unit) -> Result<Module, Vec<Diagnostic>> {
    let (source, left_out) = front::compose(unit)?;
    let locator = Locator::without_spirv(unit);
    let analysis = Analysis::of(&source.module, &locator)?;
    let selector = FormatSelector { unit, locator: &locator, needed: analysis.capabilities() };
    Ok(Module {
        material: MaterialInterface::of(
            unit,
            uniforms::of_naga(&source.module, &analysis.interface),
            &analysis.interface,
        ),
        path: unit.path.clone(),
        spirv: Vec::new(),
        wgsl: Some(selector.text_of_source(&source)?),
        reflection: Reflection::of_entry_points(&source.module),
        interface: analysis.interface,
        requirements: analysis.requirements,
        warnings: Vec::new(),
        obstacles: analysis.obstacles,
        back_end_faults: Vec::new(),
        bevy_varyings: Default::default(),
        is_portable: true,
        software_obstacle: None,
        left_out,
    })
}

fn run_stages(unit: &Unit) -> Result<Module, Vec<Diagnostic>> {
    unit.cancellation.check(&unit.path)?;
    let front::Translation {
        mut module,
        mut warnings,
        wgsl,
        bevy_varyings,
        uniforms_as_storage,
        left_out,
    } = front::translate(unit)?;
    unit.cancellation.check(&unit.path)?;
    spirv::Workload::of(&module, unit).check_as_written()?;
    let unlinked: Vec<_> =
        warnings.extract_if(.., |found| found.severity == Severity::Error).collect();
    warnings.extend(legalize::dropped_precision(&module, unit));
    let mut reflection = Reflection::as_written(&module);

    // The legalizer may take a matrix or a vector apart, so the uniforms are read before it runs.
    let declared = wgsl.is_none().then(|| uniforms::of_spirv(&module, unit.options.language));

    let refusal = if spirv::newer_capabilities(&module).is_some() {
        let extensions = reflection.extensions.join(", ");
        let message =
            format!("naga, which reads shaders for wgpu, cannot take one of {extensions}");
        Some(Diagnostic::error(Code::NagaLacks, &unit.path, message))
    } else {
        legalize::run(&mut module, unit, &uniforms_as_storage)
    };
    unit.cancellation.check(&unit.path)?;
    let software_obstacle = if refusal.is_none() || wgsl.is_some() {
        spirv::Workload::of(&module, unit).check_for_driver()?
    } else {
        None
    };
    let declared = declared.map(|declared| uniforms::with_final_bindings(declared, &module));
    let mut uniforms = declared.unwrap_or_default();
    let locator = Locator::new(unit, &module);
    let mut analysis = Analysis::default();
    let served = match (wgsl, refusal) {
        (Some(source), refusal) => {
            analysis = Analysis::of(&source.module, &locator)?;
            uniforms = uniforms::of_naga(&source.module, &analysis.interface);
            let needed = analysis.capabilities();
            let is_readable = refusal.is_none() && !source.gathers_depth();
            let read = is_readable.then(|| spirv::read_back(&module, unit, needed).ok());
            FormatSelector { unit, locator: &locator, needed }.for_wgsl(&source, read.flatten())
        }
        (None, Some(refusal)) => Err(refusal),
        (None, None) => match spirv::read_back(&module, unit, Capabilities::all()) {
            Ok(mut read) => {
                if unit.is_surface_functions() {
                    read = functions::split(read, unit, &locator)?;
                }
                analysis = Analysis::of(&read.module, &locator)?;
                FormatSelector { unit, locator: &locator, needed: analysis.capabilities() }
                    .for_spirv(&read)
            }
            Err(unreadable) => Err(unreadable),
        },
    };
    let (served, mut obstacles) = match served {
        Ok(served) => (served, Vec::new()),
        Err(obstacle) => (Served::default(), vec![obstacle]),
    };
    // That naga cannot read a thing is beside the point if wgpu would not enable it anyway.
    if obstacles.iter().any(|obstacle| obstacle.code == Code::NagaLacks) {
        let never = gate::never_enabled(&module, &locator);
        obstacles = if never.is_empty() { obstacles } else { never };
    }
    obstacles.append(&mut analysis.obstacles);
    obstacles.splice(..0, unlinked);
    drop(locator);
    spirv::strip_debug(&mut module);
    reflection.finish(&module, &analysis.interface);
    let mut material = MaterialInterface::of(unit, uniforms, &analysis.interface);
    if unit.is_surface_functions() {
        reflection.keep_only(&analysis.interface);
        material.surface_text =
            served.text.as_ref().map(|text| functions::as_wgsl_surface(text, unit));
    }

    Ok(Module {
        material,
        path: unit.path.clone(),
        spirv: spirv::to_bytes(&module),
        wgsl: served.text,
        reflection,
        interface: analysis.interface,
        requirements: analysis.requirements,
        warnings,
        obstacles,
        back_end_faults: served.faults,
        bevy_varyings,
        is_portable: true,
        software_obstacle,
        left_out,
    })
}
