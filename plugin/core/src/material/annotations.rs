//! Reads `@default(...)`, `@range(...)` and `@color` from the comment on a declaration.

use super::{DefaultTexture, Parameter, ParameterKind, Value};
use crate::{Code, Diagnostic, SampleType, reflection::Annotation};

impl Annotation {
    /// Whether it is on the declaration of a parameter, or of the member that the parameter is.
    pub(super) fn is_about(&self, parameter: &str) -> bool {
        let member = parameter.rsplit('.').next().and_then(|last| last.split('[').next());
        self.words.iter().any(|word| Some(word.as_str()) == member)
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
