//! `shader-kiln variants`.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::Path,
};

use shader_kiln::{
    DefValue, Defs, Stage,
    recording::{RecordedStage, Recording},
};

use crate::{
    CliError, Verdict,
    args::{EmitArgs, PruneArgs, VariantsCommand},
    compile,
    root::{Root, print},
    targets,
};

/// One stage of some recorded pipelines.
struct Variant<'a> {
    stage: Stage,
    recorded: &'a RecordedStage,
    pipelines: usize,
}

pub fn run(command: &VariantsCommand) -> Result<Verdict, CliError> {
    match command {
        VariantsCommand::List { recording, all } => list(recording, *all),
        VariantsCommand::Prune(args) => prune(args),
        VariantsCommand::Emit(args) => emit(args),
    }
}

/// The game's variants come first, so that their numbers are the same whether or not Bevy's are shown.
fn variants(recording: &Recording) -> Vec<Variant<'_>> {
    let mut all = BTreeMap::new();
    for (stage, recorded) in recording.pipelines().flat_map(|pipeline| pipeline.stages()) {
        let RecordedStage { shader, entry_point, defs, own_defs } = recorded;
        let order = (
            RecordedStage::is_foreign(shader),
            shader,
            stage.to_string(),
            entry_point,
            own_defs,
            defs,
        );
        all.entry(order).or_insert(Variant { stage, recorded, pipelines: 0 }).pipelines += 1;
    }
    all.into_values().collect()
}

fn words(defs: &Defs) -> impl Iterator<Item = String> {
    defs.iter().map(|(name, value)| match value {
        DefValue::Bool(true) => name.clone(),
        _ => format!("{name}={value}"),
    })
}

fn list(file: &Path, shows_all: bool) -> Result<Verdict, CliError> {
    let (recording, out) = (Recording::read(file)?, &mut io::BufWriter::new(io::stdout().lock()));
    let (all, mut hidden) = (variants(&recording), 0);
    for (number, Variant { stage, recorded, pipelines }) in (1..).zip(&all) {
        if !shows_all && RecordedStage::is_foreign(&recorded.shader) {
            hidden += 1;
            continue;
        }
        let entry =
            recorded.entry_point.iter().map(|name| format!(" `{name}`")).collect::<String>();
        let plural = if *pipelines == 1 { "" } else { "s" };
        writeln!(
            out,
            "{number}  {}  {stage}{entry}, in {pipelines} pipeline{plural}",
            recorded.shader
        )?;
        let mut of_pipeline = recorded.defs.clone();
        of_pipeline.retain(|name, _| !recorded.own_defs.contains_key(name));
        let defs: Vec<_> = words(&recorded.own_defs).chain(words(&of_pipeline)).collect();
        writeln!(
            out,
            "    {}",
            if defs.is_empty() { "no defs".to_owned() } else { defs.join(" ") }
        )?;
    }
    write!(out, "{} variants in {} pipelines", all.len(), recording.pipelines().count())?;
    match hidden {
        0 => writeln!(out)?,
        _ => writeln!(out, "; {hidden} are of Bevy's own shaders, which --all shows")?,
    }
    out.flush()?;
    Ok(Verdict::Passed)
}

/// A mistyped folder must not pass for one in which every shader is gone.
fn open_assets(assets: &Path, common: &crate::args::CommonArgs) -> Result<Root, CliError> {
    fs::read_dir(assets).map_err(CliError::file(assets))?;
    Root::open(assets, common)
}

fn prune(args: &PruneArgs) -> Result<Verdict, CliError> {
    let (recording, root) =
        (Recording::read(&args.recording)?, open_assets(&args.against, &args.common)?);
    let targets =
        args.targets.iter().map(|name| targets::named(name)).collect::<Result<Vec<_>, _>>()?;
    let checker = root.checker(&recording, &targets)?;
    let (mut kept, mut reasons) = (recording.clone(), BTreeMap::<String, usize>::new());
    kept.retain(|pipeline| {
        let named = pipeline.stages().find(|(_, stage)| args.shaders.contains(&stage.shader));
        let named = named.map(|(_, stage)| format!("{} was named", stage.shader));
        let Some(reason) = named.or_else(|| checker.why_outdated(pipeline)) else { return true };
        *reasons.entry(reason).or_default() += 1;
        false
    });
    if !reasons.is_empty() && !args.dry_run {
        kept.write(&args.recording)?;
    }
    let (out, verb) =
        (&mut io::stdout().lock(), if args.dry_run { "would remove" } else { "removed" });
    for (reason, count) in &reasons {
        writeln!(out, "{verb} {count}: {reason}")?;
    }
    let (left, all) = (kept.pipelines().count(), recording.pipelines().count());
    writeln!(out, "{}: {left} of {all} pipelines are kept", args.recording.display())?;
    Ok(Verdict::Passed)
}

fn emit(args: &EmitArgs) -> Result<Verdict, CliError> {
    let (recording, target) = (Recording::read(&args.recording)?, targets::named(&args.target)?);
    let all = variants(&recording);
    let variant = args.number.checked_sub(1).and_then(|index| all.get(index)).ok_or_else(|| {
        CliError::Usage(format!(
            "there is no variant {}; `variants list` numbers them from 1 to {}",
            args.number,
            all.len()
        ))
    })?;
    let Root { project, compiler } = &open_assets(&args.against, &args.common)?;
    let mut request =
        variant.recorded.request().with_defs(&args.common.defs.iter().cloned().collect());
    request = request.with_stage(variant.stage);
    if let Some(name) = &variant.recorded.entry_point {
        request = request.with_entry_point(name);
    }
    let fit = compiler.first_fit(&request, &target, project.context(), |request| {
        compile::emit(
            &*compiler.compile_with(request, project.context()).result?,
            args.emit,
            &target,
        )
    });
    match (fit, &args.output) {
        (Ok(fit), Some(file)) => fs::write(file, fit.value).map_err(CliError::file(file))?,
        (Ok(fit), None) => io::stdout().write_all(&fit.value)?,
        (Err(errors), _) => {
            print(project, &errors);
            return Ok(Verdict::ShaderFailed);
        }
    }
    Ok(Verdict::Passed)
}
