//! `shader-kiln inspect`.

use std::io::{self, Write};

use serde_json::json;
use shader_kiln::{
    Binding, Diagnostic, Module, Severity,
    check::Project,
    reflection::{BufferLayout, Field, UnmetRequirement},
};

use crate::{
    CliError, Verdict,
    args::{InspectArgs, InspectFormat},
    root::{Root, display_path, print},
    targets,
};

pub fn run(args: &InspectArgs) -> Result<Verdict, CliError> {
    let target = targets::named(&args.target)?;
    let (Root { project, compiler }, request) = Root::of_file(&args.file, &args.common, &target)?;
    let module = match compiler.compile_with(&request.for_target(&target), project.context()).result
    {
        Ok(module) => module,
        Err(errors) => {
            print(&project, &errors);
            return Ok(Verdict::ShaderFailed);
        }
    };
    print(&project, module.warnings());
    let needs = module.needs_beyond(&targets::named("webgl2")?);
    let out = &mut io::stdout().lock();
    match args.format {
        InspectFormat::Text => write_text(out, &project, &module, &needs)?,
        InspectFormat::Json => writeln!(out, "{:#}", to_json(&project, &module, &needs))?,
    }
    print(
        &project,
        &targets::named("max")?.check(&module).into_iter().map(as_warning).collect::<Vec<_>>(),
    );
    Ok(Verdict::Passed)
}

/// `inspect` succeeds on any shader that compiles, but says so if wgpu cannot run it.
fn as_warning(mut refusal: Diagnostic) -> Diagnostic {
    refusal.severity = Severity::Warning;
    refusal
}

fn write_text(
    out: &mut impl Write,
    project: &Project,
    module: &Module,
    needs: &[UnmetRequirement<'_>],
) -> io::Result<()> {
    let reflection = module.reflection();
    let (major, minor) = reflection.spirv_version;
    writeln!(out, "SPIR-V {major}.{minor}")?;
    writeln!(out, "capabilities: {}", reflection.capabilities.join(", "))?;
    if !reflection.extensions.is_empty() {
        writeln!(out, "extensions: {}", reflection.extensions.join(", "))?;
    }
    writeln!(out, "entry points:")?;
    for entry in &reflection.entry_points {
        writeln!(out, "  {:<9} {}", entry.stage, entry.name)?;
    }
    writeln!(out, "bindings:")?;
    for found in &reflection.bindings {
        let (group, binding) = (found.group, found.binding);
        write!(out, "  group {group} binding {binding:<4} {:<16} {}", found.kind, found.name)?;
        if let Some(texture) = found.texture {
            let multisampled = if texture.multisampled { ", multisampled" } else { "" };
            write!(out, " ({}, {}{multisampled})", texture.dimension, texture.sample_type)?;
        }
        match buffer(module, found) {
            Some(buffer) => writeln!(out, " ({} bytes)", buffer.min_size)?,
            None => writeln!(out)?,
        }
        for field in fields(module, found) {
            writeln!(out, "      offset {:<5} {}: {}", field.offset, field.name, field.ty)?;
        }
    }
    if !needs.is_empty() {
        writeln!(out, "needs, beyond webgl2:")?;
    }
    for found in needs {
        let line = found.line.map(|line| format!(":{line}")).unwrap_or_default();
        let file = display_path(project, found.file);
        writeln!(out, "  {}: {} ({file}{line})", found.need, found.reason)?;
    }
    Ok(())
}

fn buffer<'a>(module: &'a Module, binding: &Binding) -> Option<BufferLayout<'a>> {
    module.buffers().find(|found| (found.group, found.binding) == (binding.group, binding.binding))
}

fn fields<'a>(module: &'a Module, binding: &Binding) -> &'a [Field] {
    let layout = buffer(module, binding).and_then(|buffer| buffer.structs.first());
    layout.map_or(&[], |layout| &layout.fields)
}

fn to_json(
    project: &Project,
    module: &Module,
    needs: &[UnmetRequirement<'_>],
) -> serde_json::Value {
    let reflection = module.reflection();
    let entry_points = reflection
        .entry_points
        .iter()
        .map(|entry| json!({"name": entry.name, "stage": entry.stage.to_string()}));
    let bindings = reflection.bindings.iter().map(|found| {
        let mut binding = json!({
            "group": found.group,
            "binding": found.binding,
            "name": found.name,
            "kind": found.kind.to_string(),
        });
        if let Some(texture) = found.texture {
            binding["sample_type"] = texture.sample_type.to_string().into();
            binding["dimension"] = texture.dimension.to_string().into();
            binding["multisampled"] = texture.multisampled.into();
        }
        if let Some(buffer) = buffer(module, found) {
            binding["min_size"] = buffer.min_size.into();
            binding["fields"] = fields(module, found).iter().map(
                |field| json!({"name": field.name, "offset": field.offset, "size": field.size, "type": field.ty}),
            ).collect::<serde_json::Value>();
        }
        binding
    });
    let needs = needs.iter().map(|found| {
        json!({
            "need": found.need,
            "reason": found.reason,
            "file": display_path(project, found.file),
            "line": found.line,
            "entry_points": found.entry_points,
        })
    });
    let (major, minor) = reflection.spirv_version;
    json!({
        "spirv_version": format!("{major}.{minor}"),
        "capabilities": reflection.capabilities,
        "extensions": reflection.extensions,
        "entry_points": entry_points.collect::<Vec<_>>(),
        "bindings": bindings.collect::<Vec<_>>(),
        "needs": needs.collect::<Vec<_>>(),
    })
}
