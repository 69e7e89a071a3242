//! Loads `*.material.ron`.

use std::marker::PhantomData;

use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, io::Reader},
    image::ImageLoaderSettings,
    prelude::*,
};
use shader_kiln::material::{MaterialFile, SourceLine, Value};

use super::{ParameterValue, Parameters, assets::ReflectedMaterial};
use crate::assets::path_text;

#[derive(TypePath)]
pub(super) struct MaterialLoader<M>(PhantomData<fn() -> M>);

impl<M> Default for MaterialLoader<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<M: ReflectedMaterial> AssetLoader for MaterialLoader<M> {
    type Asset = M;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<M> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let file = MaterialFile::parse(&path_text(context.path()), &bytes)?;
        let mut parameters = Parameters::default();
        for assignment in &file.assignments {
            let value = load_value(&assignment.value, &assignment.line, context)?;
            parameters.set_at(&assignment.name, value, assignment.line.clone());
        }
        let shader = context.load(asset_path(&file.shader, &file.shader_line)?);
        Ok(M::from_file(&file, shader, parameters))
    }

    fn extensions(&self) -> &[&str] {
        &["material.ron"]
    }
}

/// Bevy would panic on a path that it cannot parse.
fn asset_path(path: &str, line: &SourceLine) -> Result<AssetPath<'static>> {
    let parsed = AssetPath::try_parse(path)
        .map_err(|error| line.error(format!("`{path}` is no asset path: {error}")))?;
    Ok(parsed.into_owned())
}

fn load_value(
    value: &Value,
    line: &SourceLine,
    context: &mut LoadContext<'_>,
) -> Result<ParameterValue> {
    Ok(match *value {
        Value::Bool(is_set) => is_set.into(),
        Value::Integer(number) => i32::try_from(number)
            .map(ParameterValue::Int)
            .or_else(|_| u32::try_from(number).map(ParameterValue::UInt))
            .unwrap_or(ParameterValue::Float(number as f32)),
        Value::Float(number) => number.into(),
        Value::Color(rgba) => LinearRgba::from_f32_array(rgba).into(),
        Value::List(ref items) => items
            .iter()
            .map(|item| load_value(item, line, context))
            .collect::<Result<Vec<_>>>()?
            .into(),
        Value::Texture { ref path, is_srgb: true } => {
            context.load::<Image>(asset_path(path, line)?).into()
        }
        Value::Texture { ref path, is_srgb: false } => {
            let as_data = |settings: &mut ImageLoaderSettings| settings.is_srgb = false;
            context
                .load_builder()
                .with_settings(as_data)
                .load::<Image>(asset_path(path, line)?)
                .into()
        }
        _ => return Err(line.error("this kind of value cannot be loaded").into()),
    })
}
