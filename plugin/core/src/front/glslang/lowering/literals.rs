//! Numbers as they are written.

use super::{
    Lowering, Value,
    types::{Scalar, Shape, Type},
};

impl Lowering<'_> {
    /// Lowers the number that is next.
    pub(super) fn number(&mut self) -> Value {
        let before = self.cursor.last().text;
        let token = self.cursor.take();
        let text = token.text.to_ascii_lowercase();
        let constant = |ty: Type, range| Value { is_constant: true, ..Value::new(ty, range) };

        // In `0.xxx` the dot starts a swizzle, but glslang reads it as a part of the number.
        let next = self.cursor.peek();
        if let Some(digits) = text.strip_suffix('.')
            && (1..=4).contains(&next.len())
            && next.bytes().all(|letter| b"xr".contains(&letter))
        {
            self.cursor.take();
            self.edits.replace(token.range(), format!("({digits})."));
            let ty = Scalar::Int.with(Shape::vector(next.len() as u8));
            return constant(ty.into(), self.cursor.since(token.start));
        }

        let (radix, digits) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (if text.starts_with('0') { 8 } else { 10 }, &*text),
        };
        if radix != 16 && text.contains(['.', 'e', 'f', 'h']) {
            // A `half` has 32 bits here, but glslang would give this literal 16.
            if let Some(digits) = token.text.strip_suffix(['h', 'H']) {
                self.edits.replace(token.range(), digits);
            }
            let scalar = if text.ends_with('l') || text.ends_with("lf") {
                Scalar::Double
            } else {
                Scalar::Float
            };
            return constant(scalar.alone().into(), token.range());
        }

        let digits = digits.trim_end_matches(['u', 'l']);
        let number = u32::from_str_radix(digits, radix).ok().filter(|_| !text.contains("ll"));
        let Some(number) = number else { return constant(Type::Unknown, token.range()) };
        // glslang would wrap a number that is too large for an `int` around to a negative one.
        let is_least_int = number == 1 << 31 && radix == 10 && before == "-";
        let is_unsigned = text.contains('u') || number >= 1 << 31 && !is_least_int;
        if text.contains('l') || is_unsigned != text.contains('u') {
            self.edits
                .replace(token.range(), format!("{number}{}", if is_unsigned { "u" } else { "" }));
        }
        let scalar = if is_unsigned { Scalar::Uint } else { Scalar::Int };
        Value { integer: Some(number.into()), ..constant(scalar.alone().into(), token.range()) }
    }
}
