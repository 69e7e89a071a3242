//! Reads `@default(...)`, `@range(...)` and `@color` from the comment on a declaration.

use super::{DefaultTexture, Parameter, ParameterKind, Value};
use crate::{
    Code, Diagnostic, SampleType,
    reflection::{Annotation, Uniform},
};

/// The last two parts of a parameter's name, with no indices: `lights` and `color` of `lights[1].color`.
fn holder_and_member(parameter: &str) -> (Option<&str>, &str) {
    let mut parts = parameter.rsplit('.').filter_map(|part| part.split('[').next());
    let member = parts.next().unwrap_or_default();
    (parts.next(), member)
}

impl Annotation {
    /// Whether it is on the declaration of a parameter, or of the member that the parameter is.
    /// `uniforms` are all of the shader's.
    pub(super) fn is_about(&self, parameter: &str, uniforms: &[Uniform]) -> bool {
        let is_held_here = |name| {
            holder_and_member(name).0.map(|holder| self.holders.iter().any(|own| own == holder))
        };
        // The members of a uniform buffer's own struct are named with no holder.
        let is_in_a_nested_struct =
            || uniforms.iter().any(|uniform| is_held_here(&uniform.name) == Some(true));
        self.words.iter().any(|word| word == holder_and_member(parameter).1)
            && is_held_here(parameter).unwrap_or_else(|| !is_in_a_nested_struct())
    }

    /// What stands between the parentheses after a mark. It is empty if they are not closed.
    fn argument(&self, mark: &str) -> Option<&str> {
        let (_, rest) = self.comment.split_once(mark)?;
        let (rest, mut depth) = (rest.trim_start(), 0);
        let end = rest.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        });
        Some(end.and_then(|end| rest.get(1..end)).unwrap_or_default().trim())
    }

    /// Applies it to a parameter, and gives a warning for each part that makes no sense there.
    pub(super) fn apply(&self, parameter: &mut Parameter) -> Vec<Diagnostic> {
        let (mut faults, name) = (Vec::new(), &parameter.name);
        match &mut parameter.kind {
            ParameterKind::Texture { default, .. } => match self.argument("@default") {
                None | Some("white") => {}
                Some("black") => *default = DefaultTexture::Black,
                Some("normal") => *default = DefaultTexture::Normal,
                Some(_) => faults.push(format!(
                    "the default of the texture `{name}` is not `white`, `black` or `normal`"
                )),
            },
            ParameterKind::Numbers { shape, default, is_color } => {
                if self.comment.contains("@color") {
                    *is_color =
                        shape.scalar == SampleType::Float && shape.columns == 1 && shape.rows >= 3;
                    match *is_color {
                        true if shape.length.is_none() => *default = Value::Color([1.0; 4]),
                        true => {}
                        false => {
                            faults.push(format!("`{name}` is {shape}, so it cannot be a colour"))
                        }
                    }
                }
                if let Some(text) = self.argument("@default") {
                    match ron::from_str::<Value>(&format!("[{text}]")) {
                        Ok(value) if value.words(*shape).is_some() => *default = value,
                        _ => faults.push(format!(
                            "`{name}` is {shape}, so its default cannot be `{text}`"
                        )),
                    }
                }
            }
        }
        if let Some(text) = self.argument("@range") {
            let ends = text.split_once(',').and_then(|(low, high)| {
                Some((low.trim().parse().ok()?, high.trim().parse().ok()?))
            });
            parameter.range = ends.filter(|(low, high)| low <= high);
            if parameter.range.is_none() {
                faults
                    .push(format!("the range of `{name}` is not two numbers, the lower one first"));
            }
        }
        let warning = |message| {
            Diagnostic::warning(Code::Parameter, &self.place.file, message)
                .at(self.place.span.clone())
        };
        faults.into_iter().map(warning).collect()
    }
}
