//! Compiles from memory, with `spirv-val` as the judge.

use std::{fs, path::Path, process::Command, sync::Arc};

use rspirv::{
    dr::{self, Operand},
    spirv::{Decoration, Op, StorageClass},
};
use shader_kiln::{Compiler, Diagnostic, MemoryFiles, Module, Request, Target};

pub fn files(list: &[(&str, &str)]) -> MemoryFiles {
    list.iter().fold(MemoryFiles::default(), |files, (path, text)| files.with(*path, *text))
}

/// A file of the workspace's `tests/cases`.
pub fn case(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").join(name)).unwrap()
}

/// The module, if wgpu can run it on some GPU.
pub fn attempt(request: &Request, files: &MemoryFiles) -> Result<Arc<Module>, Vec<Diagnostic>> {
    let module = Compiler::default().compile(request, files).result?;
    let refusals = Target::built_in("max").unwrap().check(&module);
    if !refusals.is_empty() {
        return Err(refusals);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, module.spirv()).unwrap();
    let judged =
        Command::new("spirv-val").args(["--target-env", "vulkan1.2"]).arg(file.path()).output();
    let judged = judged.expect("spirv-val comes with spirv-tools");
    assert!(
        judged.status.success(),
        "{}: {}",
        request.path(),
        String::from_utf8_lossy(&judged.stderr)
    );
    Ok(module)
}

#[track_caller]
pub fn build(request: &Request, files: &MemoryFiles) -> Arc<Module> {
    attempt(request, files).unwrap_or_else(|errors| panic!("{}", errors.last().unwrap()))
}

/// Compiles the first of the files.
#[track_caller]
pub fn compile(list: &[(&str, &str)]) -> Arc<Module> {
    build(&Request::new(list[0].0), &files(list))
}

/// The one error that the first of the files gives.
#[track_caller]
pub fn error(list: &[(&str, &str)]) -> Diagnostic {
    let Err(mut errors) = attempt(&Request::new(list[0].0), &files(list)) else {
        panic!("{} compiled", list[0].0)
    };
    assert_eq!(errors.len(), 1, "{errors:#?}");
    errors.remove(0)
}

/// Like `tint 3.0, paint 3.1`.
pub fn bindings(module: &Module) -> String {
    let all = module.reflection().bindings.iter();
    all.map(|found| format!("{} {}.{}", found.name, found.group, found.binding))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Like `vertex place, fragment shade`.
pub fn entry_points(module: &Module) -> String {
    let all = module.reflection().entry_points.iter();
    all.map(|entry| format!("{} {}", entry.stage, entry.name)).collect::<Vec<_>>().join(", ")
}

/// The inputs or outputs in the order of their locations, like `position 0, uv 2`.
pub fn locations(module: &Module, class: StorageClass) -> String {
    let module = dr::load_bytes(module.spirv()).unwrap();
    let mut all = Vec::new();
    for variable in module
        .types_global_values
        .iter()
        .filter(|global| global.class.opcode == Op::Variable && global.operands[0] == class.into())
    {
        let id = Operand::IdRef(variable.result_id.unwrap());
        let name = module.debug_names.iter().find(|name| name.operands[0] == id);
        let location = module
            .annotations
            .iter()
            .find(|note| note.operands[..2] == [id.clone(), Decoration::Location.into()]);
        if let (Some(name), Some(location)) = (name, location) {
            let name = name.operands[1].unwrap_literal_string().rsplit('.').next().unwrap();
            all.push((location.operands[2].unwrap_literal_bit32(), name));
        }
    }
    all.sort();
    all.iter().map(|(location, name)| format!("{name} {location}")).collect::<Vec<_>>().join(", ")
}
