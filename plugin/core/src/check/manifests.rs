//! Checks the RON files that name shaders: materials, and Shadertoy projects.

use super::{Checker, Project};
use crate::{
    Code, Diagnostic, Files, Request, Severity, Target,
    engine::MESH_3D_GROUP,
    material::{MaterialFile, MaterialLayout, Value},
    settings::error_at,
    shadertoy::ShadertoyProject,
    source::SourceFile,
};

impl Project {
    /// Whether a path is that of a material file or of a Shadertoy project.
    pub fn is_manifest(path: &str) -> bool {
        MaterialFile::is_named_by(path) || ShadertoyProject::is_named_by(path)
    }

    fn manifest_bytes(&self, path: &str) -> Result<Vec<u8>, Diagnostic> {
        let unreadable = |error| format!("cannot read the file: {error}");
        self.read(path)
            .map_err(|error| Diagnostic::error(Code::Unreadable, path, unreadable(error)))
    }

    /// The shader that a material file names, unless the file has an error.
    pub(crate) fn shader_of_material(&self, path: &str) -> Option<String> {
        Some(MaterialFile::parse(path, &self.manifest_bytes(path).ok()?).ok()?.shader)
    }

    /// Whether a file is known not to exist. Only the game knows where its named sources are.
    fn lacks(&self, path: &str) -> bool {
        let file = path.split_once('#').map_or(path, |(file, _label)| file);
        !path.contains("://") && !self.has_file(file)
    }
}

impl Checker<'_> {
    pub(super) fn check_manifest(&self, request: &Request) -> Vec<Diagnostic> {
        let path = request.path();
        let found = self.project.manifest_bytes(path).and_then(|bytes| {
            if MaterialFile::is_named_by(path) {
                return Ok(self.check_material(&MaterialFile::parse(path, &bytes)?, request));
            }
            let (project, file) =
                (ShadertoyProject::parse(path, &bytes)?, SourceFile::decode(path, &bytes)?);
            let missing = project.files().filter(|named| self.project.lacks(named)).map(|named| {
                let written = named.rsplit('/').next().unwrap_or(named);
                Diagnostic {
                    code: Code::Unreadable,
                    ..error_at(&file, written, format!("there is no file {named}"))
                }
            });
            Ok(missing.collect())
        });
        found.unwrap_or_else(Vec::from)
    }

    fn check_material(&self, material: &MaterialFile, request: &Request) -> Vec<Diagnostic> {
        let unreadable = |error: Diagnostic| Diagnostic { code: Code::Unreadable, ..error };
        if !self.project.has_file(&material.shader) {
            let (shaders, line) = (self.project.shaders(), &material.shader_line);
            let near =
                crate::diagnostic::nearest(&material.shader, shaders.iter().map(String::as_str));
            let error = line.error(format!("there is no shader {}", material.shader));
            return unreadable(error)
                .with_help("the path starts at the asset root")
                .suggesting(near)
                .into();
        }
        let mut found = Vec::new();
        for assignment in &material.assignments {
            if let Value::Texture { path, .. } = &assignment.value
                && self.project.lacks(path)
            {
                let error = assignment.line.error(format!("there is no image {path}"));
                found.push(unreadable(error).with_help("the path starts at the asset root"));
            }
        }
        let shader = Request::new(&material.shader).with_defs(&request.defs);
        let context = self.project.context();
        if let Some(warning) = self
            .compiler
            .sources(&shader, context)
            .ok()
            .and_then(|sources| self.lacks_bevy(&sources, &shader))
        {
            return found.into_iter().chain([warning]).collect();
        }
        let Some(target) = self.targets.first().cloned().or_else(|| Target::built_in("desktop"))
        else {
            return found;
        };
        match self.material_layout(&shader, &target) {
            Ok(layout) => found.extend(
                layout.fill(&material.assignments).errors.into_iter().chain(layout.warnings),
            ),
            Err(errors) => {
                found.extend(errors.into_iter().filter(|error| error.severity == Severity::Error))
            }
        }
        found
    }

    /// A material file does not say whether it is for 3D or for 2D, so its shader's bindings must.
    fn material_layout(
        &self,
        shader: &Request,
        target: &Target,
    ) -> Result<MaterialLayout, Vec<Diagnostic>> {
        let context = self.project.context();
        let in_group = |group| {
            let request = shader.for_material_layout(group, target);
            MaterialLayout::of(&*self.compile(&request)?, group)?.within_limits_of(target)
        };
        let sources = self.compiler.sources(shader, context)?;
        if sources.scan.usual_group != MESH_3D_GROUP {
            return in_group(sources.scan.usual_group);
        }
        let has_parameters = |layout: &MaterialLayout| !layout.parameters.is_empty();
        match in_group(MESH_3D_GROUP) {
            Ok(layout) if has_parameters(&layout) || layout.traits.is_surface => Ok(layout),
            in_3d => in_group(2)
                .ok()
                .filter(|layout| has_parameters(layout) || in_3d.is_err())
                .map_or(in_3d, Ok),
        }
    }
}
