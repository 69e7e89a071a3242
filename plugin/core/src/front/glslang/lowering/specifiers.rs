//! The part of a declaration that names a type: its qualifiers, and the type itself.

use std::{ops::Range, rc::Rc};

use super::{
    Lowering, Step, Stop,
    cursor::Cursor,
    declarations::{Site, Specifier},
    refuse, resources,
    scopes::Symbol,
    types::{Numeric, Scalar, Shape, Struct, Type},
};
use crate::source::tokens::is_word;

const QUALIFIERS: &str = "static const extern uniform volatile precise shared groupshared inline typedef \
    globallycoherent linear centroid nointerpolation noperspective sample row_major column_major \
    in out inout unorm snorm point line triangle lineadj triangleadj";

/// Words of HLSL for which glslang has no grammar, with what each is.
const LACKING: &[(&str, &str)] = &[
    ("template", "templates"),
    ("enum", "enums"),
    ("operator", "operator overloading"),
    ("using", "`using`"),
    ("interface", "interfaces"),
    ("sizeof", "`sizeof`"),
    ("int64_t", "`int64_t`"),
    ("float16_t", "16-bit types"),
    ("int16_t", "16-bit types"),
    ("uint16_t", "16-bit types"),
    ("RayQuery", "ray tracing"),
    ("RayDesc", "ray tracing"),
    ("RaytracingAccelerationStructure", "ray tracing"),
    ("ResourceDescriptorHeap", "descriptor heaps"),
    ("SamplerDescriptorHeap", "descriptor heaps"),
    ("technique", "the effect framework's techniques"),
    ("technique10", "the effect framework's techniques"),
    ("technique11", "the effect framework's techniques"),
];

/// The structs whose name a global variable has too.
pub(super) fn structs_named_like_globals<'a>(cursor: &Cursor<'a>) -> Vec<&'a str> {
    let (mut structs, mut found) = (hashbrown::HashSet::new(), Vec::new());
    let (mut depth, mut opens_cbuffer) = (0usize, false);
    for tokens in cursor.tokens.windows(3) {
        let [before, word, after] = [0, 1, 2].map(|index| tokens[index].text);
        match before {
            "cbuffer" | "tbuffer" => opens_cbuffer = true,
            "{" | "(" if !opens_cbuffer => depth += 1,
            "{" => opens_cbuffer = false,
            "}" | ")" => depth = depth.saturating_sub(1),
            "struct" => drop(structs.insert(word)),
            _ if depth == 0
                && (before == ">" || before == word)
                && [";", ":", "[", "="].contains(&after)
                && structs.remove(word) =>
            {
                found.push(word);
            }
            _ => {}
        }
    }
    found
}

impl<'a> Lowering<'a> {
    /// Takes the qualifiers that are next. A word such as `sample` may also be a variable's name.
    pub(super) fn qualifiers(&mut self) -> Step<Vec<super::cursor::Token<'a>>> {
        let mut found = Vec::new();
        loop {
            let (word, next) = (self.cursor.peek(), self.cursor.ahead(1).text);
            if word == "layout" && next == "(" {
                self.cursor.take();
                self.cursor.skip_group("(", ")")?;
            } else if is_word(next) && QUALIFIERS.split_whitespace().any(|known| known == word) {
                found.push(self.cursor.take());
            } else {
                return Ok(found);
            }
        }
    }

    /// Takes a name with the namespaces in front of it.
    pub(super) fn path(&mut self) -> Step<String> {
        let mut path = self.cursor.word()?.text.to_owned();
        while self.cursor.take_if("::").is_some() {
            path = format!("{path}::{}", self.cursor.word()?.text);
        }
        Ok(path)
    }

    /// Refuses a word that only other compilers know, unless the shader has declared it.
    pub(super) fn refuse_if_lacking(&self, word: &str, offset: usize) -> Step {
        let unsized_word = word.trim_end_matches(['1', '2', '3', '4', 'x']);
        let found = LACKING
            .iter()
            .find(|(known, _)| *known == word || known.ends_with("_t") && *known == unsized_word);
        match found.filter(|_| self.scopes.find(word).next().is_none()) {
            Some((_, what)) => refuse(offset, format!("`{word}`: glslang's HLSL lacks {what}")),
            None => Ok(()),
        }
    }

    /// Takes a type, if one is next.
    pub(super) fn try_type(&mut self, site: Site) -> Step<Option<Type>> {
        let token = self.cursor.ahead(0);
        if !is_word(token.text) {
            return Ok(None);
        }
        self.refuse_if_lacking(token.text, token.start)?;
        let ty = match token.text {
            "struct" | "class" => self.struct_type()?,
            _ if let Some(ty) = self.declared_type(site)? => ty,
            _ if self.scopes.find(token.text).next().is_some()
                && !is_word(self.cursor.ahead(1).text) =>
            {
                return Ok(None);
            }
            _ if let Some(numeric) = self.numeric_type()? => numeric.into(),
            _ if let Some(ty) = self.resource_type()? => ty,
            _ => return Ok(None),
        };
        Ok(Some(match ty.numeric().filter(|numeric| numeric.is_emulated()) {
            Some(matrix) if site.has_layout() => Type::Unsupported(matrix),
            Some(matrix) => {
                let name = self.spell(matrix);
                self.edits.replace(self.cursor.since(token.start), name);
                ty
            }
            None => ty,
        }))
    }

    /// A struct or a `typedef`, by its name.
    fn declared_type(&mut self, site: Site) -> Step<Option<Type>> {
        let position = self.cursor.position;
        let path = self.path()?;
        // A variable hides a type of its name, except where only a type can stand.
        let must_be_type = is_word(self.cursor.peek()) || self.cursor.peek() == ">";
        let mut symbols = self.scopes.find(&path).take(if must_be_type { usize::MAX } else { 1 });
        let found = symbols.find_map(|symbol| match symbol {
            Symbol::Type(ty) => Some(ty.clone()),
            Symbol::Variable(_) => None,
        });
        drop(symbols);
        if found.is_none() {
            self.cursor.position = position;
            return Ok(None);
        }
        let range = self.cursor.since(self.cursor.tokens[position].start);
        let spelling = self.respell_type(range.clone(), self.scopes.spelling(&path));
        if let Some(order) = self.matrix_orders.get(&spelling).filter(|_| site.has_layout()) {
            self.edits.prepend(range.start, format!("{order} "));
        }
        Ok(found)
    }

    /// Respells the name of a type that was just taken, so that no global variable has that name.
    fn respell_type(&mut self, range: Range<usize>, mut spelling: String) -> String {
        if self.renamed_structs.contains(&self.cursor.last().text) {
            spelling += "_type";
        }
        self.respell(range, spelling)
    }

    /// Notes the `row_major` or `column_major` of a `typedef`, which glslang drops.
    pub(super) fn note_matrix_order(&mut self, typedef: &Specifier<'a>, spelling: String) {
        let own = ["row_major", "column_major"].into_iter().find(|order| typedef.has(order));
        let named = typedef.qualifiers.last().map_or(0, |last| last.start);
        let index = self.cursor.tokens.partition_point(|token| token.start <= named);
        let inherited = || self.matrix_orders.get(self.cursor.tokens.get(index)?.text).copied();
        if let Some(order) = own.or_else(inherited) {
            self.matrix_orders.insert(spelling, order);
        }
    }

    fn numeric_type(&mut self) -> Step<Option<Numeric>> {
        let token = self.cursor.ahead(0);
        let numeric = match token.text {
            "vector" | "matrix" => return self.templated_numeric_type().map(Some),
            "unsigned" => {
                self.cursor.take();
                let signed = Numeric::named(self.cursor.peek());
                if signed.is_some() {
                    self.cursor.take();
                }
                Scalar::Uint.with(signed.map_or(Shape::Scalar, |signed| signed.shape))
            }
            word => {
                let Some(numeric) = Numeric::named(word) else { return Ok(None) };
                self.cursor.take();
                numeric
            }
        };
        // glslang knows none of these spellings.
        if token.text == "unsigned" || token.text.contains("_t") || token.text.starts_with("dword")
        {
            self.edits.replace(self.cursor.since(token.start), numeric.to_string());
        }
        Ok(Some(numeric))
    }

    /// `vector<float, 3>` or `matrix<float, 4, 3>`, or one of those words alone.
    fn templated_numeric_type(&mut self) -> Step<Numeric> {
        let word = self.cursor.take();
        let (mut scalar, mut sizes) = (Scalar::Float, [4, 4]);
        if self.cursor.take_if("<").is_some() {
            let offset = self.cursor.offset();
            scalar = self
                .try_type(Site::Local)?
                .and_then(|ty| ty.numeric())
                .ok_or(Stop::Syntax(offset))?
                .scalar;
            for size in &mut sizes {
                if self.cursor.take_if(",").is_some() {
                    let given = self.unary()?.integer.filter(|size| (1..=4).contains(size));
                    *size = given.ok_or(Stop::Syntax(offset))? as u8;
                }
            }
            let end = self.cursor.close_angle()?;
            self.edits.append(end, " ");
        }
        let [rows, columns] = sizes;
        Ok(scalar.with(match word.text {
            "vector" => Shape::vector(rows),
            _ => Shape::Matrix { rows, columns },
        }))
    }

    fn resource_type(&mut self) -> Step<Option<Type>> {
        let Some(kind) = resources::named(self.cursor.peek()) else { return Ok(None) };
        self.cursor.take();
        let mut element = Scalar::Float.with(Shape::Vector(4)).into();
        if self.cursor.take_if("<").is_some() {
            let qualifiers = self.qualifiers()?;
            let has_order = qualifiers.iter().any(|token| token.text.ends_with("_major"))
                || self.matrix_orders.contains_key(self.cursor.peek());
            if has_order {
                let message = "glslang can order the rows of a buffer's matrix only in a struct";
                return refuse(self.cursor.offset(), message);
            }
            element = self.try_type(Site::Member)?.ok_or(Stop::Syntax(self.cursor.offset()))?;
            if self.cursor.take_if(",").is_some() {
                self.unary()?;
            }
            self.cursor.close_angle()?;
        }
        Ok(Some(match kind {
            resources::Kind::Resource(resource) => Type::Resource(resource, Rc::new(element)),
            resources::Kind::Block => element,
            resources::Kind::Patch => Type::Array(Rc::new(element), None),
            resources::Kind::Opaque => Type::Unknown,
        }))
    }

    /// A struct's definition, or its name behind the word `struct`.
    fn struct_type(&mut self) -> Step<Type> {
        self.cursor.take();
        if !["{", ":"].contains(&self.cursor.ahead(1).text) && self.cursor.peek() != "{" {
            return self.declared_type(Site::Local)?.ok_or(Stop::Syntax(self.cursor.offset()));
        }
        let name = self.cursor.word().ok();
        let spelling =
            name.map(|name| self.respell_type(name.range(), self.scopes.new_spelling(name.text)));
        // glslang would leave out the members of the base.
        if let Some(colon) = self.cursor.take_if(":") {
            return refuse(colon.start, "glslang's HLSL lacks inheritance");
        }
        let (index, written) = (self.structs.len(), name.map_or("", |name| name.text));
        self.structs.push(Struct { path: self.scopes.full_name(written), ..Struct::default() });
        self.scopes.declare(written, Symbol::Type(Type::Struct(index)));
        let first_token = self.cursor.position;
        self.struct_body(index, written, spelling.clone().unwrap_or_default())?;
        self.structs[index].orders_matrices =
            self.orders_matrices(first_token..self.cursor.position);

        let counts = self.structs[index].members.iter().map(|(_, ty)| self.scalar_count(ty));
        self.structs[index].scalar_count =
            counts.into_iter().try_fold(0usize, |sum, count| sum.checked_add(count?));
        if self.scopes.is_global() && self.cursor.peek() == ";" {
            self.structs[index].global_name = spelling;
        }
        Ok(Type::Struct(index))
    }
}
