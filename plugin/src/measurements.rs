//! Sends the counters to Bevy's diagnostics, under `shader_kiln/`.

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    prelude::*,
};

use crate::{status::ShaderKiln, systems::ShaderKilnSystems};

type Reading = fn(&ShaderKiln) -> usize;

static MEASUREMENTS: [(DiagnosticPath, Reading); 12] = [
    (DiagnosticPath::const_new("shader_kiln/compiled"), |kiln| kiln.counters.compiled),
    (DiagnosticPath::const_new("shader_kiln/cache_hits"), |kiln| kiln.counters.cache_hits),
    (DiagnosticPath::const_new("shader_kiln/pack_hits"), |kiln| kiln.counters.pack_hits),
    (DiagnosticPath::const_new("shader_kiln/pack_misses"), |kiln| kiln.counters.pack_misses),
    (DiagnosticPath::const_new("shader_kiln/composed_by_bevy"), |kiln| {
        kiln.counters.composed_by_bevy
    }),
    (DiagnosticPath::const_new("shader_kiln/engine_compiled"), |kiln| {
        kiln.counters.engine_compiled
    }),
    (DiagnosticPath::const_new("shader_kiln/engine_cache_hits"), |kiln| {
        kiln.counters.engine_cache_hits
    }),
    (DiagnosticPath::const_new("shader_kiln/engine_pack_hits"), |kiln| {
        kiln.counters.engine_pack_hits
    }),
    (DiagnosticPath::const_new("shader_kiln/left_to_bevy"), |kiln| kiln.counters.left_to_bevy),
    (DiagnosticPath::const_new("shader_kiln/rejected"), |kiln| kiln.counters.rejected),
    (DiagnosticPath::const_new("shader_kiln/failed"), |kiln| kiln.counters.failed),
    (DiagnosticPath::const_new("shader_kiln/pending"), |kiln| kiln.progress.pending),
];

pub(crate) fn plugin(app: &mut App) {
    for (path, _) in &MEASUREMENTS {
        // An average of a count means nothing.
        app.register_diagnostic(
            Diagnostic::new(path.clone()).with_max_history_length(1).with_smoothing_factor(0.0),
        );
    }
    app.add_systems(
        First,
        measure.after(ShaderKilnSystems::UpdateStatus).run_if(resource_changed::<ShaderKiln>),
    );
}

fn measure(kiln: Res<ShaderKiln>, mut diagnostics: Diagnostics) {
    for (path, read) in &MEASUREMENTS {
        diagnostics.add_measurement(path, || read(&kiln) as f64);
    }
}
