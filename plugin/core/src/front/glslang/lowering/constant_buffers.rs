//! `ConstantBuffer<T>`, which glslang gets right only where the shader just reads its members.
//!
//! glslang turns `T` itself into the buffer. So the buffer is no value of `T`, no other `T` can be
//! changed, and the methods and the `row_major` of `T` are lost. Where that matters, the
//! buffer becomes a `cbuffer` of the same name whose one member is a `T`.

use std::ops::Range;

use hashbrown::HashMap;

use super::{
    Lowering, Step,
    cursor::Cursor,
    refuse,
    types::{Struct, Type},
};

/// Counts how often each word stands alone, and not before a member or in angle brackets.
pub(super) fn count_bare_words<'a>(cursor: &Cursor<'a>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for three in cursor.tokens.windows(3) {
        if three[0].text != "." && ![".", ">"].contains(&three[2].text) {
            *counts.entry(three[1].text).or_default() += 1;
        }
    }
    counts
}

impl Lowering<'_> {
    /// Whether any of the tokens at these indices gives the order of a matrix.
    pub(super) fn orders_matrices(&self, indices: Range<usize>) -> bool {
        let is_order = |word: &str| word == "row_major" || self.matrix_orders.contains_key(word);
        self.cursor.tokens[indices].iter().any(|token| is_order(token.text))
    }

    /// Turns the type at these indices of tokens into `T`, if it is a `ConstantBuffer<T>`.
    pub(super) fn unwrap_constant_buffer(&mut self, indices: Range<usize>) {
        if let [keyword, open, .., close] = self.cursor.tokens[indices]
            && keyword.text == "ConstantBuffer"
        {
            self.edits.replace(keyword.start..open.range().end, " ");
            self.edits.replace(close.range(), " ");
        }
    }

    /// Lowers the declaration that has just been read, if it is of one `ConstantBuffer<T>` that
    /// needs it. `indices` are those of the tokens of its type.
    pub(super) fn lower_constant_buffer(&mut self, ty: &Type, indices: Range<usize>) -> Step {
        let (tokens, end) = (&self.cursor.tokens, self.cursor.last());
        let (Type::Struct(index), [keyword, .., element, _], [name, rest @ ..]) =
            (ty, &tokens[indices.clone()], &tokens[indices.end..self.cursor.position])
        else {
            return Ok(());
        };
        let is_single = rest.first().is_some_and(|next| [":", ";"].contains(&next.text));
        let Struct { has_methods, orders_matrices, .. } = self.structs[*index];
        let has_order = orders_matrices || self.packs_matrices;
        match keyword.text {
            "ConstantBuffer" if is_single && end.text == ";" => {}
            "ConstantBuffer" | "TextureBuffer" if has_order => {
                let message =
                    format!("glslang would lose the order of the matrices in `{}`", name.text);
                return refuse(name.start, message);
            }
            _ => return Ok(()),
        }
        // The two declarations account for two uses.
        let uses = |word| self.bare_words.get(word).copied().unwrap_or(0);
        let all_uses =
            uses(name.text) + if element.text == name.text { 0 } else { uses(element.text) };
        let is_needed = all_uses > 2 || has_methods || has_order;
        let (start, name) = (keyword.start, *name);
        if is_needed && let Some(element) = self.spell_any(ty) {
            let member = self.scopes.new_spelling(name.text);
            self.edits.replace(start..name.start, "cbuffer ");
            self.edits.replace(end.range(), format!(" {{ {element} {member}; }};"));
        }
        Ok(())
    }
}
