//! The bind group that a shader asks of its material, and the bytes that go in it.

use wgpu_types::{
    BindGroupLayoutEntry, BindingType, BufferBindingType, BufferSize, SamplerBindingType,
    ShaderStages, TextureSampleType, TextureViewDimension,
};

use super::{Assignment, Value};
use crate::{
    Code, DefValue, Diagnostic, Module, Request, SampleType, Target,
    diagnostic::nearest,
    engine::pipeline_defs,
    key::KeyHasher,
    limits,
    reflection::{Resource, ShaderTraits, Shape, Uniform},
};

/// The def that a pipeline has if its material's layout comes from reflection. Its value is
/// [`MaterialLayout::def_value`].
pub const LAYOUT_DEF: &str = "SHADER_MATERIAL_LAYOUT";

/// All that a material needs in order to feed a shader.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MaterialLayout {
    /// The asset path of the shader.
    pub shader: String,
    /// The entries of the material's bind group.
    pub entries: Vec<BindGroupLayoutEntry>,
    /// What can be set: the uniforms in the order of their declarations, and then the textures.
    pub parameters: Vec<Parameter>,
    /// The binding of each sampler, with that of the texture whose image it comes from.
    pub samplers: Vec<(u32, Option<u32>)>,
    /// What the shader does that decides how the material is drawn.
    pub traits: ShaderTraits,
    /// The annotations that make no sense.
    pub warnings: Vec<Diagnostic>,
    pub(super) uniforms: Vec<Uniform>,
}

/// Something that a shader declares, and that a material can set by name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name. A member of a struct in a block is `light.color`, or `lights[1].color`.
    pub name: String,
    /// Its type and default.
    pub kind: ParameterKind,
    /// The least and the greatest value that an inspector should offer.
    pub range: Option<(f32, f32)>,
}

/// The type of a [`Parameter`], and what it is until it is set.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum ParameterKind {
    /// Numbers in a uniform buffer. With `is_color`, an inspector should offer a colour.
    Numbers { shape: Shape, default: Value, is_color: bool },
    /// A texture at a binding.
    Texture { binding: u32, dimension: TextureViewDimension, default: DefaultTexture },
}

/// What a texture is until it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DefaultTexture {
    /// White.
    White,
    /// Black.
    Black,
    /// A normal map that bends nothing.
    Normal,
}

impl DefaultTexture {
    /// Its one texel, in linear RGBA.
    pub fn texel(self) -> [u8; 4] {
        match self {
            Self::White => [255; 4],
            Self::Black => [0, 0, 0, 255],
            Self::Normal => [128, 128, 255, 255],
        }
    }
}

/// What came of [`MaterialLayout::fill`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FilledBuffers {
    /// The binding and the bytes of each uniform buffer.
    pub buffers: Vec<(u32, Vec<u8>)>,
    /// An error for each assignment that was left out.
    pub errors: Vec<Diagnostic>,
}

impl Request {
    /// The variant whose reflection gives a material its layout. A 3D material has bind group 3, a
    /// 2D material 2, and a post effect 1.
    #[must_use]
    pub fn for_material_layout(&self, group: u32, target: &Target) -> Self {
        let request = Self { is_unjoined: true, ..self.clone() }.for_target(target);
        request.with_pipeline_defs(pipeline_defs::of_plain_material(group, target))
    }
}

impl MaterialLayout {
    /// The layout of one of a module's bind groups, unless it has a resource that needs a Rust material.
    pub fn of(module: &Module, group: u32) -> Result<Self, Vec<Diagnostic>> {
        let (material, all) = (&module.material, &module.interface.resources);
        if !module.obstacles.is_empty() {
            return Err(module.obstacles.clone());
        }
        if material.uniforms.len() > limits::PARAMETERS {
            let message = format!("the shader has more than {} parameters", limits::PARAMETERS);
            return Err(Diagnostic::error(Code::Limit, &module.path, message).into());
        }
        let own = || all.iter().filter(|resource| resource.group == group);
        let mut entries = own().map(layout_entry).collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(|entry| entry.binding);
        for (place, second) in own().enumerate() {
            if let Some(first) = own().take(place).find(|first| first.binding == second.binding) {
                let message = format!("{} has the binding of {}", second.label(), first.label());
                let error = second.site.place.error(Code::Binding, message);
                return Err(error.with_help("give each parameter a binding of its own").into());
            }
        }

        let uniforms = material.uniforms.iter().filter(|uniform| uniform.group == group);
        let uniforms: Vec<_> = uniforms.cloned().collect();
        let numbers = uniforms.iter().map(|Uniform { name, shape, .. }| {
            (
                name,
                ParameterKind::Numbers {
                    shape: *shape,
                    default: first_value(*shape),
                    is_color: false,
                },
            )
        });
        let textures = own().filter_map(|resource| {
            let BindingType::Texture { view_dimension: dimension, .. } = resource.ty else {
                return None;
            };
            let (binding, default) = (resource.binding, DefaultTexture::White);
            Some((&resource.site.name, ParameterKind::Texture { binding, dimension, default }))
        });
        let (mut parameters, mut warnings) = (Vec::<Parameter>::new(), Vec::new());
        for (name, kind) in numbers.chain(textures) {
            if parameters.iter().any(|earlier| earlier.name == *name) {
                let message = format!("the shader has two parameters named `{name}`");
                return Err(Diagnostic::error(Code::Parameter, &module.path, message).into());
            }
            let mut parameter = Parameter { name: name.clone(), kind, range: None };
            if let Some(annotation) =
                material.annotations.iter().find(|found| found.is_about(name, &material.uniforms))
            {
                warnings.extend(annotation.apply(&mut parameter));
            }
            parameters.push(parameter);
        }

        let pairs = || module.interface.entry_points.iter().flat_map(|entry| &entry.samplings);
        let texture_of = |sampler: &Resource| {
            let mut pairs = pairs().map(|(texture, sampler)| (&all[*texture], &all[*sampler]));
            let (texture, _) =
                pairs.find(|(texture, own)| *own == sampler && texture.group == group)?;
            Some(texture.binding)
        };
        let samplers = own().filter(|resource| matches!(resource.ty, BindingType::Sampler(_)));
        let samplers = samplers.map(|sampler| (sampler.binding, texture_of(sampler))).collect();
        let (shader, traits) = (module.path.clone(), material.traits);
        Ok(Self { shader, entries, parameters, samplers, traits, warnings, uniforms })
    }

    /// The value of [`LAYOUT_DEF`]. It is equal for two layouts if a bind group that was made for one
    /// serves the other's pipelines.
    pub fn def_value(&self) -> DefValue {
        let textures = self.parameters.iter().filter_map(|parameter| match parameter.kind {
            ParameterKind::Texture { binding, .. } => Some((&parameter.name, binding)),
            ParameterKind::Numbers { .. } => None,
        });
        let places = (&self.entries, &self.uniforms, textures.collect::<Vec<_>>());
        let [first, second, third, ..] =
            KeyHasher::default().add("layout", format!("{places:?}")).finish().0;
        DefValue::UInt(u32::from_be_bytes([first, second, third, self.trait_bits()]))
    }

    /// Whether the layout that had this value of [`LAYOUT_DEF`] was drawn by the same stages in the same passes.
    pub fn has_traits_of(&self, def_value: &DefValue) -> bool {
        matches!(def_value, DefValue::UInt(value) if value.to_be_bytes()[3] == self.trait_bits())
    }

    fn trait_bits(&self) -> u8 {
        let ShaderTraits {
            is_surface,
            has_vertex,
            discards,
            needs_forward_pass,
            transmits,
            reads_screen_depth,
        } = self.traits;
        // The first bit keeps the value from being 0, which a material has while its shader has no layout.
        let bits = [
            true,
            is_surface,
            has_vertex,
            discards,
            needs_forward_pass,
            transmits,
            reads_screen_depth,
        ];
        bits.into_iter().fold(0, |bits, bit| bits << 1 | u8::from(bit))
    }

    /// Fills the uniform buffers with the defaults, and then with those assignments that are right.
    pub fn fill(&self, assignments: &[Assignment]) -> FilledBuffers {
        let buffers = self.entries.iter().filter_map(|entry| match entry.ty {
            BindingType::Buffer { min_binding_size, .. } => {
                Some((entry.binding, vec![0; min_binding_size?.get() as usize]))
            }
            _ => None,
        });
        let mut filled = FilledBuffers { buffers: buffers.collect(), errors: Vec::new() };
        for (uniform, parameter) in self.uniforms.iter().zip(&self.parameters) {
            if let ParameterKind::Numbers { default, .. } = &parameter.kind {
                filled.write(uniform, &default.words(uniform.shape).unwrap_or_default());
            }
        }
        for Assignment { name, value, line } in assignments {
            let Some(place) = self.parameters.iter().position(|known| known.name == *name) else {
                let message = format!("{} has no parameter named `{name}`", self.shader);
                filled.errors.push(self.with_suggestion(line.error(message), name));
                continue;
            };
            let (declared, example) = match self.uniforms.get(place) {
                Some(uniform) => match value.words(uniform.shape) {
                    Some(words) => {
                        filled.write(uniform, &words);
                        continue;
                    }
                    None => (uniform.shape.to_string(), example_of(uniform.shape)),
                },
                None if matches!(value, Value::Texture { .. }) => continue,
                None => ("a texture".to_owned(), "\"image.png\"".to_owned()),
            };
            let message = format!(
                "`{name}` is {declared} in {}, and is given {}",
                self.shader,
                value.describe()
            );
            filled
                .errors
                .push(line.error(message).with_help(format!("give it a value such as {example}")));
        }
        filled
    }

    fn with_suggestion(&self, error: Diagnostic, typed: &str) -> Diagnostic {
        let names = || self.parameters.iter().map(|parameter| parameter.name.as_str());
        let listed: Vec<_> = names().take(12).map(|name| format!("`{name}`")).collect();
        let help = match listed.is_empty() {
            true => "it has no uniform or texture in the material's bind group".to_owned(),
            false => format!("it has {}", listed.join(", ")),
        };
        error.with_help(help).suggesting(nearest(typed, names()))
    }
}

impl Parameter {
    /// Its default, unless it is a texture.
    pub fn default_numbers(&self) -> Option<&Value> {
        match &self.kind {
            ParameterKind::Numbers { default, .. } => Some(default),
            ParameterKind::Texture { .. } => None,
        }
    }

    /// Every number that it holds with a value, column by column, or `None` if the value does not fit.
    pub fn numbers_of(&self, value: &Value) -> Option<Vec<f64>> {
        let ParameterKind::Numbers { shape, .. } = self.kind else { return None };
        let number = |word: u32| match shape.scalar {
            SampleType::Int => word.cast_signed().into(),
            SampleType::Uint => word.into(),
            _ => f64::from(f32::from_bits(word)),
        };
        let mut numbers: Vec<f64> = value.words(shape)?.into_iter().map(number).collect();
        numbers.resize((shape.rows * shape.columns * shape.length.unwrap_or(1)) as usize, 0.0);
        Some(numbers)
    }
}

impl FilledBuffers {
    /// Writes all of a uniform. What the words leave out of an array becomes zero.
    fn write(&mut self, uniform: &Uniform, words: &[u32]) {
        let Uniform { shape: Shape { rows, columns, length, .. }, strides, .. } = *uniform;
        let mut buffers = self.buffers.iter_mut();
        let Some((_, bytes)) = buffers.find(|(binding, _)| *binding == uniform.binding) else {
            return;
        };
        let count = u64::from(rows * columns) * u64::from(length.unwrap_or(1));
        for index in 0..count.min(bytes.len() as u64 / 4) as u32 {
            let (row, column, element) =
                (index % rows, index / rows % columns, index / (rows * columns));
            let steps = [(row, strides.row), (column, strides.column), (element, strides.element)];
            let offset = steps
                .iter()
                .map(|(count, stride)| *count as usize * *stride as usize)
                .sum::<usize>();
            let offset = offset + uniform.offset as usize;
            if let Some(place) = bytes.get_mut(offset..offset + 4) {
                place.copy_from_slice(
                    &words.get(index as usize).copied().unwrap_or(0).to_le_bytes(),
                );
            }
        }
    }
}

/// A matrix starts as the identity, and all else as zero.
fn first_value(shape: Shape) -> Value {
    let is_diagonal = |index: u32| shape.columns > 1 && index % shape.rows == index / shape.rows;
    let count = if shape.length.is_some() { 0 } else { shape.rows * shape.columns };
    Value::List((0..count).map(|index| Value::Integer(is_diagonal(index).into())).collect())
}

fn example_of(shape: Shape) -> String {
    let mut example = if shape.scalar == SampleType::Float { "1.0" } else { "1" }.to_owned();
    for count in [shape.rows, shape.columns].into_iter().filter(|count| *count > 1) {
        example = format!("({})", vec![example; count as usize].join(", "));
    }
    if shape.length.is_some() { format!("[{example}, ...]") } else { example }
}

fn layout_entry(resource: &Resource) -> Result<BindGroupLayoutEntry, Diagnostic> {
    let ty = match resource.ty {
        _ if resource.count.is_some() => Err("an array of bindings"),
        BindingType::Buffer { ty: ty @ BufferBindingType::Uniform, min_binding_size, .. } => {
            // WebGL 2 binds only whole multiples of 16 bytes.
            let size = min_binding_size.map_or(16, u64::from).next_multiple_of(16);
            let min_binding_size = BufferSize::new(size);
            let buffer = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
            if size > limits::PARAMETER_BYTES {
                Err("a uniform buffer of over 64 KiB")
            } else {
                Ok(buffer)
            }
        }
        BindingType::Texture {
            sample_type: TextureSampleType::Float { .. },
            view_dimension,
            multisampled: false,
        } => {
            let sample_type = TextureSampleType::Float { filterable: true };
            Ok(BindingType::Texture { sample_type, view_dimension, multisampled: false })
        }
        BindingType::Texture { .. } => {
            Err("a texture of depths, of integers or of several samples")
        }
        BindingType::Sampler(SamplerBindingType::Comparison) => Err("a comparison sampler"),
        BindingType::Sampler(_) => Ok(BindingType::Sampler(SamplerBindingType::Filtering)),
        BindingType::Buffer { .. } => Err("a storage buffer"),
        _ => Err("neither a uniform buffer nor a sampled texture"),
    };
    let ty = ty.map_err(|what| {
        let message = format!("{} is {what}, which cannot be a parameter", resource.label());
        let help = "give the shader a Rust material with `AsBindGroup`, or use a uniform or a texture of floats";
        resource.site.place.error(Code::Parameter, message).with_help(help)
    })?;
    Ok(BindGroupLayoutEntry {
        binding: resource.binding,
        visibility: ShaderStages::VERTEX_FRAGMENT,
        ty,
        count: None,
    })
}
