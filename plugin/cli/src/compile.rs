//! `shader-kiln compile`.

use std::fs;

use crate::{Trouble, Verdict, args::CompileArgs, project::Project, targets};

pub fn run(args: &CompileArgs) -> Result<Verdict, Trouble> {
    let (project, request) = Project::of_file(&args.file, &args.common)?;
    let errors = match project.compile(&request) {
        Ok(module) => {
            project.print(module.warnings());
            let refusals = targets::named("max")?.check(&module);
            if refusals.is_empty() {
                fs::write(&args.output, module.spirv()).map_err(Trouble::file(&args.output))?;
                return Ok(Verdict::AllWell);
            }
            refusals
        }
        Err(errors) => errors,
    };
    project.print(&errors);
    Ok(Verdict::ShaderAtFault)
}
