//! Overloads that differ only in precision, such as `half3 f(half3)` and `float3 f(float3)`.
//!
//! Both have the same types here, so glslang takes them for one function that is defined twice.

use std::ops::Range;

use hashbrown::HashMap;

use super::{
    Lowering, Step,
    cursor::Token,
    refuse,
    scopes::Function,
    types::{Numeric, Type},
};

/// The functions that have been defined, by their full names.
#[derive(Default)]
pub(super) struct Definitions(HashMap<String, Vec<Definition>>);

/// The ranges are of the indices of tokens.
struct Definition {
    parameter_types: Vec<Type>,
    parameters: Range<usize>,
    /// The parameters and the body.
    whole: Range<usize>,
}

/// Whether two tokens are the same but for a precision, as `half3` and `float3`, or `1.0h` and `1.0`.
fn is_alike((first, second): (&Token<'_>, &Token<'_>)) -> bool {
    let number = |text: &str| {
        let is_fraction = text.contains('.');
        text.trim_end_matches(['h', 'H', 'f', 'F']).parse::<f64>().ok().filter(|_| is_fraction)
    };
    let [first, second] = [first.text, second.text];
    first == second
        || Numeric::named(first).is_some_and(|ty| Some(ty) == Numeric::named(second))
        || number(first).is_some_and(|value| Some(value) == number(second))
}

impl Lowering<'_> {
    /// Notes the definition that has just been read, and puts it out of use if it repeats an earlier
    /// one in another precision. `parameters` are the indices of the tokens of its parentheses.
    pub(super) fn define(
        &mut self,
        name: &str,
        function: &Function,
        parameters: Range<usize>,
    ) -> Step {
        let new = Definition {
            parameter_types: function
                .parameters
                .iter()
                .map(|parameter| parameter.ty.clone())
                .collect(),
            whole: parameters.start..self.cursor.position,
            parameters,
        };
        let tokens = &self.cursor.tokens;
        let spelled = |definition: &Definition| {
            let words = tokens[definition.parameters.clone()].iter().map(|token| token.text);
            words.filter(|word| Numeric::named(word).is_some())
        };
        let all = self.definitions.0.entry(self.scopes.full_name(name)).or_default();
        let is_twin = |earlier: &&Definition| {
            earlier.parameter_types == new.parameter_types
                && spelled(earlier).count() == spelled(&new).count()
                && !spelled(earlier).eq(spelled(&new))
                && !new
                    .parameter_types
                    .iter()
                    .any(|ty| matches!(ty, Type::Unknown | Type::Resource(..)))
        };
        let Some(earlier) = all.iter().find(is_twin) else {
            all.push(new);
            return Ok(());
        };
        let (name_token, first, second) =
            (tokens[new.whole.start - 1], &tokens[earlier.whole.clone()], &tokens[new.whole]);
        if first.len() != second.len() || !first.iter().zip(second).all(is_alike) {
            let message = format!(
                "glslang cannot tell this `{name}` from the overload for another precision, which does something else"
            );
            return refuse(name_token.start, message);
        }
        let unused = self.helpers.new_name();
        self.edits.replace(name_token.range(), unused);
        Ok(())
    }
}
