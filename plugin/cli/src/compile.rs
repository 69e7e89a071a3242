//! `shader-kiln compile`.

use std::fs;

use crate::{Trouble, Verdict, args::CompileArgs, project::Project, targets};

pub fn run(args: &CompileArgs) -> Result<Verdict, Trouble> {
    let (project, request) = Project::of_file(&args.file, &args.common)?;
    let for_defs = targets::named(args.target.as_deref().unwrap_or("desktop"))?;
    let gate = if args.target.is_some() { for_defs.clone() } else { targets::named("max")? };
    let fit = project.compiler.first_fit(&request, &for_defs, &project.folder, |request| {
        let module = project.compile(request)?;
        project.print(module.warnings());
        let refusals = gate.check(&module);
        if refusals.is_empty() { Ok(module) } else { Err(refusals) }
    });
    match fit {
        Ok(fit) => {
            project.print(fit.warning.as_slice());
            fs::write(&args.output, fit.value.spirv()).map_err(Trouble::file(&args.output))?;
            Ok(Verdict::AllWell)
        }
        Err(errors) => {
            project.print(&errors);
            Ok(Verdict::ShaderAtFault)
        }
    }
}
