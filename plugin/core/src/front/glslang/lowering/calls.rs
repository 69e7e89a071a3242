//! Calls of the shader's own functions and methods: which overload is meant, and its arguments.

use std::ops::Range;

use super::{
    Lowering, Step, Stop, Storage, Value,
    helpers::PARAMETERS,
    intrinsics::Call,
    refuse,
    scopes::{Direction, Function},
    static_members,
    types::{Numeric, Scalar, Type},
};

/// What DXC holds against an overload that takes an argument only after a conversion. Each kind
/// weighs more than any number of the kind before it.
const REPEATED: u64 = 1;
const WIDENED: u64 = 1 << 8;
const SIGN_CHANGED: u64 = 1 << 16;
const CONVERTED: u64 = 1 << 24;
const CUT_SHORT: u64 = 1 << 32;

/// `None` if the argument cannot be passed at all.
fn cost(given: &Type, wanted: &Type) -> Option<u64> {
    let (given, wanted) = match (given, wanted) {
        (Type::Numeric(given), Type::Numeric(wanted)) => (given, wanted),
        (Type::Array(given, _), Type::Array(wanted, _)) => return cost(given, wanted),
        (Type::Unknown, _) | (_, Type::Unknown) => return Some(0),
        _ => return (given == wanted).then_some(0),
    };
    let of_shape = match given.shape.converts_to(wanted.shape).then_some(wanted.shape)? {
        shape if shape == given.shape => 0,
        shape if shape.count() < given.shape.count() => CUT_SHORT,
        _ => REPEATED,
    };
    let of_scalar = match (given.scalar, wanted.scalar) {
        (given, wanted) if given == wanted => 0,
        (Scalar::Float, Scalar::Double) => WIDENED,
        (Scalar::Int, Scalar::Uint) | (Scalar::Uint, Scalar::Int) => SIGN_CHANGED,
        _ => CONVERTED,
    };
    Some(of_shape + of_scalar)
}

fn cost_of_call(function: &Function, arguments: &[Value]) -> Option<u64> {
    let left_out = function.parameters.get(arguments.len()..)?;
    left_out.iter().all(|parameter| parameter.has_default).then_some(())?;
    let pairs = arguments.iter().zip(&function.parameters);
    pairs.map(|(argument, parameter)| cost(&argument.ty, &parameter.ty)).sum()
}

/// The overload that fits best, with its cost. `None` if none fits, or if two fit equally well.
fn resolve(overloads: &[Function], arguments: &[Value]) -> Option<(u64, Function)> {
    let costed = |function| Some((cost_of_call(function, arguments)?, function));
    let mut fitting: Vec<(u64, &Function)> = overloads.iter().filter_map(costed).collect();
    fitting.sort_by_key(|(cost, _)| *cost);
    match fitting[..] {
        [(best, _), (second, _), ..] if best == second => None,
        _ => fitting.first().map(|(cost, function)| (*cost, Function::clone(function))),
    }
}

impl Lowering<'_> {
    /// Lowers a call whose arguments have just been taken. `callee` is the range of the name.
    pub(super) fn call(
        &mut self,
        name: &str,
        callee: Range<usize>,
        mut arguments: Vec<Value>,
    ) -> Step<Value> {
        let range = self.cursor.since(callee.start);
        let overloads = self.scopes.overloads(name);
        let (is_declared, resolved) = (!overloads.is_empty(), resolve(overloads, &arguments));
        let meant = resolved.as_ref().map(|(_, function)| function).or(overloads.first());
        let spelling = meant.and_then(|function| function.spelling.clone());
        if resolved.as_ref().is_none_or(|(cost, _)| *cost > 0) {
            let call = Call {
                name,
                callee: callee.clone(),
                range: range.clone(),
                arguments: &mut arguments,
                is_declared,
            };
            if let Some(value) = self.intrinsic(call)? {
                return Ok(value);
            }
        }
        let spelling = self.respell(callee.clone(), spelling.unwrap_or_else(|| name.to_owned()));
        let Some((_, function)) = resolved else {
            self.effects.outside += 1;
            return Ok(Value::new(Type::Unknown, range));
        };
        if self.holds_resource(&function.result) {
            let message =
                format!("`{name}`: glslang cannot return a texture or a buffer from a function");
            return refuse(callee.start, message);
        }
        if self.pass(&function, &mut arguments)? {
            let adapter = self.adapter(&spelling, &function, &arguments, callee.start)?;
            self.edits.replace(callee, adapter);
        }
        Ok(Value::new(function.result, range))
    }

    pub(super) fn method_call(
        &mut self,
        base: &Value,
        name: &str,
        mut arguments: Vec<Value>,
    ) -> Step<Value> {
        let range = self.cursor.since(base.range.start);
        let path = match base.ty {
            Type::Struct(index) => format!("{}::{name}", self.structs[index].path),
            _ => String::new(),
        };
        let Some((_, function)) = resolve(self.scopes.overloads(&path), &arguments) else {
            self.effects.outside += 1;
            return Ok(Value::new(Type::Unknown, range));
        };
        if function.spelling.is_some() {
            return Err(static_members::reached_through_value(&path, range.start));
        }
        // glslang would crash, since it passes `this` by its address.
        if base.storage == Storage::Temporary || base.is_constant {
            return Err(Stop::Refused {
                offset: range.start,
                message: format!("glslang can call the method `{name}` only on a variable"),
                help: Some(
                    "copy the value to a local variable that is not `const`, or use slangc or DXC",
                ),
            });
        }
        if self.pass(&function, &mut arguments)? {
            let message =
                format!("glslang cannot convert an `out` argument of the method `{name}`");
            return refuse(range.start, message);
        }
        Ok(Value::new(function.result, range))
    }

    /// Converts the arguments that go in. Tells whether one that comes out needs converting.
    fn pass(&mut self, function: &Function, arguments: &mut [Value]) -> Step<bool> {
        self.effects.outside += usize::from(function.has_effects);
        let mut converts_on_return = false;
        for (argument, parameter) in arguments.iter_mut().zip(&function.parameters) {
            if parameter.direction == Direction::In {
                self.convert_to_any(argument, &parameter.ty);
            } else {
                self.note_store(argument)?;
                let types = argument.numeric().zip(parameter.ty.numeric());
                let is_plain = |given: Numeric, wanted: Numeric| {
                    given == wanted
                        || parameter.direction == Direction::Out
                            && given.shape == wanted.shape
                            && !given.shape.is_matrix()
                };
                converts_on_return |= types.is_some_and(|(given, wanted)| !is_plain(given, wanted));
            }
        }
        Ok(converts_on_return)
    }

    /// A function that takes the arguments as they are, and passes copies of the right types on.
    fn adapter(
        &mut self,
        name: &str,
        function: &Function,
        arguments: &[Value],
        offset: usize,
    ) -> Step<String> {
        let (mut declared, mut passed) = (Vec::new(), Vec::new());
        let (mut before, mut after) = (String::new(), String::new());
        for (index, (argument, parameter)) in arguments.iter().zip(&function.parameters).enumerate()
        {
            let Some(ty) = self.spell_any(&argument.ty) else {
                let message =
                    format!("glslang cannot convert an `out` argument in this call of `{name}`");
                return refuse(offset, message);
            };
            let own = format!("{}{index}", PARAMETERS[0]);
            let qualifier = if parameter.direction == Direction::In { "" } else { "inout " };
            declared.push(format!("{qualifier}{ty} {own}"));
            match argument
                .numeric()
                .zip(parameter.ty.numeric())
                .filter(|(given, wanted)| given != wanted)
            {
                Some((given, wanted)) => {
                    let copy = format!("{own}_copy");
                    before += &format!("{} {copy}; ", self.spell(wanted));
                    if parameter.direction == Direction::InOut {
                        before += &format!("{copy} = {}; ", self.convert_text(&own, given, wanted));
                    }
                    after += &format!("{own} = {}; ", self.convert_text(&copy, wanted, given));
                    passed.push(copy);
                }
                None => passed.push(own),
            }
        }
        let call = format!("{name}({})", passed.join(", "));
        let (result, body) = match self.spell_any(&function.result) {
            Some(ty) => (ty.clone(), format!("{before}{ty} r = {call}; {after}return r;")),
            None => ("void".to_owned(), format!("{before}{call}; {after}")),
        };
        Ok(self.helpers.function(&result, &declared.join(", "), &body))
    }
}
