//! WGSL, with what naga's writer leaves out put back.
//!
//! That writer drops the offsets of members and `@early_depth_test`, and it renames entry points.
//! It has no hooks, so its text is amended afterwards. The names that it will use are worked out
//! beforehand, so that each amendment finds its place exactly.

use std::collections::{HashMap, HashSet};

use naga::{
    ConservativeDepth, EarlyDepthTest, Handle, Module, Type, TypeInner,
    back::wgsl,
    keywords::wgsl::{BUILTIN_IDENTIFIER_SET, RESERVED_SET},
    proc::{Layouter, NameKey, Namer},
    valid::ModuleInfo,
};

use super::Written;
use crate::diagnostic::with_causes;

/// Text that naga parses into the same shader.
pub(crate) fn write(module: &Module, info: &ModuleInfo) -> Written {
    let mut renamed = module.clone();
    let stand_ins = set_entry_points_aside(&mut renamed);
    // With explicit types, it would name those of `modf` and the like, which have no name in WGSL.
    let text = wgsl::write_string(&renamed, info, wgsl::WriterFlags::empty())
        .map_err(|error| with_causes(&error))?;
    let mut text = with_sizes(&text, &renamed)?;
    let words: HashSet<_> =
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    for name in module.entry_points.iter().map(|entry| entry.name.as_str()) {
        if RESERVED_SET.contains(name)
            || BUILTIN_IDENTIFIER_SET.contains(name) && words.contains(name)
        {
            return Err(format!("WGSL needs the entry point's name, `{name}`, for something else"));
        }
    }
    for (entry, stand_in) in module.entry_points.iter().zip(stand_ins) {
        let attribute = entry.early_depth_test.map_or("", depth_test_attribute);
        text =
            text.replacen(&format!("fn {stand_in}("), &format!("{attribute}fn {}(", entry.name), 1);
    }
    Ok(text)
}

fn depth_test_attribute(test: EarlyDepthTest) -> &'static str {
    match test {
        EarlyDepthTest::Force => "@early_depth_test(force)\n",
        EarlyDepthTest::Allow { conservative } => match conservative {
            ConservativeDepth::GreaterEqual => "@early_depth_test(greater_equal)\n",
            ConservativeDepth::LessEqual => "@early_depth_test(less_equal)\n",
            ConservativeDepth::Unchanged => "@early_depth_test(unchanged)\n",
        },
    }
}

/// Gives each entry point a name that the writer leaves alone, and keeps anything else from taking
/// its real one. A pipeline asks by name, and the writer would change one that ends in a digit.
fn set_entry_points_aside(module: &mut Module) -> Vec<String> {
    let real: HashSet<String> =
        module.entry_points.iter().map(|entry| entry.name.clone()).collect();
    let stand_ins: Vec<_> =
        (0..module.entry_points.len()).map(|index| format!("kiln_entry_{index}_point")).collect();
    for (entry, stand_in) in module.entry_points.iter_mut().zip(&stand_ins) {
        entry.name.clone_from(stand_in);
    }
    for (key, name) in names(module) {
        if !real.contains(&name) {
            continue;
        }
        let other = Some(format!("kiln_{name}_item"));
        match key {
            NameKey::Function(handle) => module.functions[handle].name = other,
            NameKey::GlobalVariable(handle) => module.global_variables[handle].name = other,
            NameKey::Constant(handle) => module.constants[handle].name = other,
            NameKey::Override(handle) => module.overrides[handle].name = other,
            NameKey::Type(handle) => {
                let inner = module.types[handle].inner.clone();
                module.types.replace(handle, Type { name: other, inner });
            }
            _ => {}
        }
    }
    stand_ins
}

/// The names that the writer will choose. These are the arguments of its own call of the namer.
fn names(module: &Module) -> naga::FastHashMap<NameKey, String> {
    let mut names = naga::FastHashMap::default();
    Namer::default().reset(
        module,
        &RESERVED_SET,
        &BUILTIN_IDENTIFIER_SET,
        naga::proc::CaseInsensitiveKeywordSet::empty(),
        &["__", "_naga"],
        &mut names,
    );
    names
}

/// Writes `@size` before each member that is followed by more room than its type takes.
fn with_sizes(text: &str, module: &Module) -> Written {
    let mut layouter = Layouter::default();
    layouter.update(module.to_ctx()).map_err(|error| with_causes(&error))?;
    let sized: Vec<_> = (module.types.iter())
        .map(|(handle, _)| (handle, member_sizes(module, &layouter, handle)))
        .filter(|(_, sizes)| sizes.iter().any(Option::is_some))
        .collect();
    if sized.is_empty() {
        return Ok(text.to_owned());
    }
    let names = names(module);
    let mut by_first_line: HashMap<String, Vec<Option<u32>>> = (sized.into_iter())
        .map(|(handle, sizes)| (format!("struct {} {{\n", names[&NameKey::Type(handle)]), sizes))
        .collect();

    // The writer gives a struct's head and each of its members a line.
    let (mut amended, mut sizes) = (String::new(), Vec::new().into_iter());
    for line in text.split_inclusive('\n') {
        match sizes.next().flatten() {
            Some(size) => amended += &format!("    @size({size}) {}", line.trim_start()),
            None => amended += line,
        }
        if let Some(own) = by_first_line.remove(line) {
            sizes = own.into_iter();
        }
    }
    if by_first_line.is_empty() {
        Ok(amended)
    } else {
        Err("it wrote a struct in a form that cannot be given its offsets".to_owned())
    }
}

/// For each member of a struct, the size that it must state to keep what follows in its place.
fn member_sizes(module: &Module, layouter: &Layouter, ty: Handle<Type>) -> Vec<Option<u32>> {
    let TypeInner::Struct { members, span } = &module.types[ty].inner else { return Vec::new() };
    let next_members =
        members.iter().skip(1).map(|next| (next.offset, layouter[next.ty].alignment));
    let sizes = members.iter().zip(next_members.chain([(*span, layouter[ty].alignment)])).map(
        |(member, (next, alignment))| {
            let natural = alignment.round_up(member.offset + layouter[member.ty].size);
            // An open-ended array cannot state a size, and nothing follows it.
            let is_open = module.types[member.ty].inner.is_dynamically_sized(&module.types);
            (natural < next && !is_open).then(|| next - member.offset)
        },
    );
    sizes.collect()
}
