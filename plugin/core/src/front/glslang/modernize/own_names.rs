//! Renames what a shader declares under a name that is free in its own version and taken in glslang's.
//!
//! The new name ends in an underscore, unless the shader has that name too. Names that glslang
//! accepts are left as they are.

use std::collections::{BTreeMap, HashSet};

use super::{
    OLD_FUNCTIONS,
    built_ins::{self, Overload},
    present_name,
};
use crate::{
    Stage,
    front::glslang::dialect::{Dialect, Kind},
    source::{
        edits::Edits,
        tokens::{Token, is_word, tokens},
    },
};

/// How the names of the built-in types start.
const TYPES: &[&str] = &[
    "void",
    "float",
    "double",
    "int",
    "uint",
    "bool",
    "vec",
    "ivec",
    "uvec",
    "bvec",
    "dvec",
    "mat",
    "dmat",
    "sampler",
    "isampler",
    "usampler",
    "image",
    "iimage",
    "uimage",
    "ShadertoyChannel",
];

/// Words that may stand before the type of a parameter.
const PARAMETER_QUALIFIERS: &[&str] = &["const", "in", "out", "inout", "lowp", "mediump", "highp"];

/// The overloads that a shader declares of one function.
struct Function<'a> {
    /// The offset at which the first declaration starts.
    start: usize,
    /// The types of each overload's parameters.
    overloads: Vec<Vec<&'a str>>,
}

/// The names that a shader declares.
#[derive(Default)]
struct Declared<'a> {
    functions: BTreeMap<&'a str, Function<'a>>,
    structs: HashSet<&'a str>,
    /// Variables, parameters and members.
    variables: HashSet<&'a str>,
    global_variables: HashSet<&'a str>,
}

impl<'a> Declared<'a> {
    fn of(code: &[Token<'a>]) -> Self {
        let mut declared = Self::default();
        let (mut braces, mut parentheses, mut start) = (0, 0, 0);
        for (index, window) in code.windows(3).enumerate() {
            let [before, word, after] = [0, 1, 2].map(|place| window[place].text);
            braces += i32::from(before == "{") - i32::from(before == "}");
            parentheses += i32::from(before == "(") - i32::from(before == ")");
            if [";", "}"].contains(&before) {
                start = index + 1;
            }
            let follows_type = ["]", "}"].contains(&before) || declared.is_type(before);
            let continues_list = before == "," && (parentheses == 0 || ["=", ";"].contains(&after));
            if !is_word(word) {
                continue;
            } else if before == "struct" || before == "uniform" && after == "{" {
                declared.structs.insert(word);
            } else if after == "(" && follows_type && before != "}" && braces == 0 {
                let first = Function { start: code[start].offset, overloads: Vec::new() };
                let function = declared.functions.entry(word).or_insert(first);
                function.overloads.push(parameter_types(&code[index + 3..]));
            } else if [";", ",", "=", ")", "["].contains(&after) && (follows_type || continues_list)
            {
                declared.variables.insert(word);
                declared.global_variables.extend((braces == 0 && parentheses == 0).then_some(word));
            }
        }
        declared
    }

    fn is_type(&self, word: &str) -> bool {
        self.structs.contains(word) || TYPES.iter().any(|start| word.starts_with(start))
    }
}

/// The type of each parameter, from the tokens behind a function's opening parenthesis.
fn parameter_types<'a>(code: &[Token<'a>]) -> Vec<&'a str> {
    let list = code.split(|token| token.text == ")").next().unwrap_or_default();
    let type_of = |parameter: &[Token<'a>]| {
        let mut words = parameter.iter().map(|token| token.text);
        Some(match words.find(|word| !PARAMETER_QUALIFIERS.contains(word))? {
            "void" => return None,
            "mat2x2" => "mat2",
            "mat3x3" => "mat3",
            "mat4x4" => "mat4",
            other => other,
        })
    };
    list.split(|token| token.text == ",").filter_map(type_of).collect()
}

/// A type without the kind of its scalars, so that two that convert to each other are equal.
fn shape(ty: &str) -> &str {
    match ty {
        "int" | "uint" | "bool" => "float",
        _ if ty.starts_with("mat") => "mat",
        _ => ty.find("vec").map_or(ty, |start| &ty[start..]),
    }
}

/// What decides whether a name is free for one shader.
struct Rules<'a> {
    dialect: Dialect,
    stage: Stage,
    extensions: Vec<&'a str>,
}

impl Rules<'_> {
    fn is_keyword(&self, word: &str) -> bool {
        built_ins::is_vulkan_keyword(word)
            || self.dialect.kind != Kind::Current && built_ins::is_newer_keyword(word)
    }

    fn is_foreign(&self, name: &str) -> bool {
        built_ins::is_foreign(name, self.dialect, &self.extensions)
    }

    /// The overloads that glslang has of a function on numbers, in this stage.
    fn overloads(&self, name: &str) -> Vec<Overload> {
        let is_derivative = ["dFdx", "dFdy", "fwidth"].contains(&name);
        match is_derivative && self.stage != Stage::Fragment {
            true => Vec::new(),
            false => built_ins::overloads(name),
        }
    }

    /// Whether glslang would refuse the shader's function, or call one of its own in its place.
    fn clashes(&self, name: &str, function: &Function<'_>, declared: &Declared<'_>) -> bool {
        if self.is_keyword(name)
            || self.dialect.kind != Kind::Current && present_name(name).is_some()
        {
            return true;
        }
        let (is_foreign, built_in) = (self.is_foreign(name), self.overloads(name));
        if self.dialect.stays_es() {
            return is_foreign;
        }
        function.overloads.iter().any(|own| {
            let shapes = || own.iter().map(|ty| shape(ty));
            let is_same = |other: &Overload| match is_foreign {
                true => shapes().eq(other.parameters.iter().map(|ty| shape(ty))),
                false => *own == other.parameters,
            };
            // Where the overloads are not listed, any that could be one of glslang's counts.
            let could_be_glslangs = !own.iter().any(|ty| declared.structs.contains(ty))
                && (!name.starts_with("tex")
                    || own.first().is_some_and(|ty| ty.contains("sampler")));
            built_in.iter().any(is_same) || built_in.is_empty() && is_foreign && could_be_glslangs
        })
    }

    /// Functions under the new name that call the built-in overloads which the shader has not replaced.
    fn forwarders(&self, name: &str, new_name: &str, function: &Function<'_>) -> String {
        let mut kept = self.overloads(name);
        kept.retain(|overload| {
            overload.since.is_in(self.dialect)
                && !function.overloads.iter().any(|own| *own == overload.parameters)
        });
        let forward = |overload: &Overload| {
            let names = &["a", "b", "c"][..overload.parameters.len()];
            let parameters = overload.parameters.iter().zip(names);
            let parameters: Vec<_> = parameters.map(|(ty, name)| format!("{ty} {name}")).collect();
            let (result, parameters) = (&overload.result, parameters.join(", "));
            format!("{result} {new_name}({parameters}) {{ return {name}({}); }} ", names.join(", "))
        };
        kept.iter().map(forward).collect()
    }

    /// Whether a variable's name is a keyword, or hides a function that glslang must still see.
    fn is_taken(&self, name: &str, is_global: bool) -> bool {
        let replaces_old_function = OLD_FUNCTIONS.iter().any(|(new, _)| *new == name);
        self.is_keyword(name)
            || self.dialect.kind != Kind::Current && replaces_old_function
            || is_global && self.dialect.stays_es() && self.is_foreign(name)
    }
}

/// Adds the edits that rename. `code` is the author's part of the preprocessed `text`.
pub(super) fn rename(
    text: &str,
    code: &[Token<'_>],
    dialect: Dialect,
    stage: Stage,
    edits: &mut Edits,
) {
    let in_directives = tokens(text).filter(|token| token.directive.is_some());
    let extensions = in_directives.map(|token| token.text).filter(|word| word.starts_with("GL_"));
    let rules = Rules { dialect, stage, extensions: extensions.collect() };
    let declared = Declared::of(code);
    let words: HashSet<&str> = code.iter().map(|token| token.text).collect();
    let new_name = |name: &str| match format!("{name}_") {
        short if words.contains(&*short) => format!("kiln_own_{name}"),
        short => short,
    };

    // Each function to rename, with the offset from which calls mean it, and whether a call may
    // still end up at a built-in one.
    let mut functions = BTreeMap::new();
    for (name, function) in &declared.functions {
        if rules.clashes(name, function, &declared) {
            let forwarders = rules.forwarders(name, &new_name(name), function);
            functions.insert(*name, (function.start, !forwarders.is_empty()));
            edits.prepend(function.start, forwarders);
        }
    }
    let is_taken = |name: &&str| rules.is_taken(name, declared.global_variables.contains(name));
    let variables: HashSet<&str> = declared.variables.iter().copied().filter(is_taken).collect();
    let is_taken = |name: &&str| rules.is_taken(name, true);
    let structs: HashSet<&str> = declared.structs.iter().copied().filter(is_taken).collect();

    let (mut in_layout, mut in_constant) = (false, false);
    for (index, token) in code.iter().enumerate() {
        let is_call = code.get(index + 1).is_some_and(|next| next.text == "(");
        match token.text {
            "layout" => in_layout = is_call,
            ")" => in_layout = false,
            // Before 4.20 only a built-in function can give a constant its value.
            "const" => in_constant = dialect.version < 420,
            ";" | "{" => in_constant = false,
            _ => {}
        }
        let is_renamed = match functions.get(token.text) {
            _ if structs.contains(token.text) => true,
            Some(&(start, forwards)) if is_call => {
                token.offset >= start && !(forwards && in_constant)
            }
            _ => !is_call && !in_layout && variables.contains(token.text),
        };
        if is_renamed {
            edits.replace(token.range(), new_name(token.text));
        }
    }
}
