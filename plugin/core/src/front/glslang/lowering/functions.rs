//! Functions and methods: their parameters and their bodies.

use super::{
    Lowering, Step, Stop, Storage, Value,
    declarations::{Site, Specifier},
    refuse,
    scopes::{Direction, Function, Parameter, Symbol},
    types::Type,
};
use crate::limits;

const MESH_QUALIFIERS: &[&str] = &["vertices", "indices", "primitives", "payload"];

/// A method whose body is read once all the members of its struct are known.
struct Method<'a> {
    name: String,
    function: Function,
    parameter_names: Vec<&'a str>,
    /// The index of the body's opening brace.
    position: usize,
}

/// A struct whose body is being read.
pub(super) struct OpenStruct<'a> {
    pub index: usize,
    /// The name that glslang sees.
    pub spelling: String,
    methods: Vec<Method<'a>>,
}

impl<'a> Lowering<'a> {
    /// Lowers the braces of a struct with all that they hold.
    pub(super) fn struct_body(&mut self, index: usize, name: &str, spelling: String) -> Step {
        let mut open = OpenStruct { index, spelling, methods: Vec::new() };
        self.scopes.namespaces.push(name.to_owned());
        self.cursor.expect("{")?;
        while self.cursor.take_if("}").is_none() {
            let moved = self.member_declaration(Some(&mut open))?;
            self.helpers.declare(&moved);
        }
        self.structs[index].has_methods = !open.methods.is_empty();
        let end = self.cursor.position;
        self.scopes.open_block();
        let this = ("this".to_owned(), Type::Struct(index));
        for (name, ty) in self.structs[index].members.iter().chain([&this]) {
            let member = Value { storage: Storage::Other, ..Value::new(ty.clone(), 0..0) };
            self.scopes.declare(name, Symbol::Variable(member));
        }
        for method in open.methods {
            self.cursor.position = method.position;
            let function = self.function_body(method.function, &method.parameter_names)?;
            self.scopes.declare_function(&method.name, function);
        }
        self.scopes.close_block();
        self.cursor.position = end;
        self.scopes.namespaces.pop();
        Ok(())
    }

    /// Lowers a function from its parameters on.
    pub(super) fn function(
        &mut self,
        name: String,
        spelling: Option<String>,
        result: Type,
        open: Option<&mut OpenStruct<'a>>,
    ) -> Step {
        let (mut parameters, mut parameter_names, mut unnamed) = (Vec::new(), Vec::new(), None);
        let first_token = self.cursor.position;
        self.cursor.expect("(")?;
        if self.cursor.ahead(1).text == ")" {
            self.cursor.take_if("void");
        }
        while self.cursor.take_if(")").is_none() {
            if !parameters.is_empty() {
                self.cursor.expect(",")?;
            }
            let (parameter, name) = self.parameter()?;
            unnamed = unnamed.or(name.err());
            parameters.push(parameter);
            parameter_names.push(name.unwrap_or_default());
        }
        let parameter_tokens = first_token..self.cursor.position;
        self.cursor.take_if("const");
        self.skip_semantics()?;
        let function = Function { parameters, result, has_effects: true, spelling };
        self.scopes.declare_function(&name, function.clone());
        if self.scopes.overloads(&name).len() > limits::OVERLOADS {
            let message = format!("`{name}` has over {} overloads", limits::OVERLOADS);
            let help = "give some of them another name";
            return Err(Stop::Limit { offset: self.cursor.last().start, message, help });
        }
        if self.cursor.peek() == ";" && open.is_some() {
            let message = format!("glslang needs the body of the method `{name}` in its struct");
            return refuse(self.cursor.offset(), message);
        }
        if self.cursor.peek() != "{" {
            return self.cursor.expect(";").map(drop);
        }
        if let Some(offset) = unnamed {
            self.refuse_unnamed_input(offset)?;
        }
        if let Some(open) = open {
            let position = self.cursor.position;
            open.methods.push(Method { name, function, parameter_names, position });
            return self.cursor.skip_group("{", "}").map(drop);
        }
        if self.entries.iter().any(|entry| function.spelling.as_ref() == Some(&entry.name)) {
            if self.scopes.overloads(&name).len() > 1 {
                let message = format!("the entry point `{name}` is overloaded");
                let help = Some("give the other function another name");
                return Err(Stop::Refused { offset: self.cursor.offset(), message, help });
            }
            self.entry_bodies.push(self.cursor.ahead(0).range().end);
        }
        let function = self.function_body(function, &parameter_names)?;
        self.define(&name, &function, parameter_tokens)?;
        self.scopes.declare_function(&name, function);
        Ok(())
    }

    /// Refuses an input that has a semantic and no name, on which glslang would crash.
    fn refuse_unnamed_input(&self, offset: usize) -> Step {
        let index = self.cursor.tokens.partition_point(|token| token.start < offset);
        if self.cursor.tokens.get(index).is_none_or(|token| token.text != ":") {
            return Ok(());
        }
        let message = "this parameter has no name".to_owned();
        Err(Stop::Refused {
            offset,
            message,
            help: Some("put one between its type and its semantic"),
        })
    }

    /// A parameter with its name, or else with the offset at which the name is missing.
    fn parameter(&mut self) -> Step<(Parameter, Result<&'a str, usize>)> {
        self.cursor.skip_attributes()?;
        let mut qualifiers = self.qualifiers()?;
        let word = self.cursor.ahead(0);
        if MESH_QUALIFIERS.contains(&word.text) && self.scopes.find(word.text).next().is_none() {
            return refuse(
                word.start,
                format!("`{}`: glslang's HLSL lacks mesh shaders", word.text),
            );
        }
        let first_token = self.cursor.position;
        let ty = self.try_type(Site::Local)?.ok_or(Stop::Syntax(self.cursor.offset()))?;
        self.unwrap_constant_buffer(first_token..self.cursor.position);
        qualifiers.extend(self.cursor.take_if("const"));
        // glslang gives a `const` parameter no address, and crashes on a call of its method.
        if matches!(ty, Type::Struct(index) if self.structs[index].has_methods) {
            for constant in qualifiers.iter().filter(|token| token.text == "const") {
                self.edits.replace(constant.range(), "");
            }
        }
        let specifier = Specifier { qualifiers, ty };
        let name = self.cursor.word().map(|name| name.text).map_err(|_| self.cursor.offset());
        let (ty, _) = self.array_lengths(&specifier.ty)?;
        self.skip_semantics()?;
        let has_default = self.cursor.take_if("=").is_some();
        if has_default {
            self.initializer(&ty, false)?;
        }
        let direction = match (specifier.has("in"), specifier.has("out")) {
            _ if specifier.has("inout") => Direction::InOut,
            (true, true) => Direction::InOut,
            (false, true) => Direction::Out,
            (_, false) => Direction::In,
        };
        Ok((Parameter { ty, direction, has_default }, name))
    }

    fn function_body(&mut self, function: Function, parameter_names: &[&str]) -> Step<Function> {
        self.scopes.open_block();
        for (name, parameter) in parameter_names.iter().zip(&function.parameters) {
            let is_resource = matches!(parameter.ty, Type::Resource(..));
            let storage = if is_resource { Storage::Other } else { Storage::Local };
            let variable = Value { storage, ..Value::new(parameter.ty.clone(), 0..0) };
            self.scopes.declare(name, Symbol::Variable(variable));
        }
        let (effects, outer_result) =
            (self.effects, std::mem::replace(&mut self.result, function.result.clone()));
        self.statement()?;
        self.result = outer_result;
        self.scopes.close_block();
        Ok(Function { has_effects: self.effects.outside != effects.outside, ..function })
    }
}
