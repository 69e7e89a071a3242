//! `shader-kiln inspect`.

use std::io::{self, Write};

use serde_json::json;
use shader_kiln::Reflection;

use crate::{
    Trouble, Verdict,
    args::{InspectArgs, InspectFormat},
    project::Project,
};

pub fn run(args: &InspectArgs) -> Result<Verdict, Trouble> {
    let (project, request) = Project::of_file(&args.file, &args.common)?;
    let module = match project.compile(&request) {
        Ok(module) => module,
        Err(errors) => {
            project.print(&errors);
            return Ok(Verdict::ShaderAtFault);
        }
    };
    project.print(module.warnings());
    let out = &mut io::stdout().lock();
    match args.format {
        InspectFormat::Text => write_text(out, module.reflection())?,
        InspectFormat::Json => writeln!(out, "{:#}", to_json(module.reflection()))?,
    }
    Ok(Verdict::AllWell)
}

fn write_text(out: &mut impl Write, reflection: &Reflection) -> io::Result<()> {
    writeln!(out, "capabilities: {}", reflection.capabilities.join(", "))?;
    writeln!(out, "entry points:")?;
    for entry in &reflection.entry_points {
        writeln!(out, "  {:<9} {}", entry.stage, entry.name)?;
    }
    writeln!(out, "bindings:")?;
    for found in &reflection.bindings {
        writeln!(
            out,
            "  group {} binding {:<4} {:<16} {}",
            found.group, found.binding, found.kind, found.name
        )?;
    }
    Ok(())
}

fn to_json(reflection: &Reflection) -> serde_json::Value {
    let entry_points = reflection
        .entry_points
        .iter()
        .map(|entry| json!({"name": entry.name, "stage": entry.stage.to_string()}));
    let bindings = reflection.bindings.iter().map(|found| {
        json!({
            "group": found.group,
            "binding": found.binding,
            "name": found.name,
            "kind": found.kind.to_string(),
        })
    });
    json!({
        "capabilities": reflection.capabilities,
        "entry_points": Vec::from_iter(entry_points),
        "bindings": Vec::from_iter(bindings),
    })
}
