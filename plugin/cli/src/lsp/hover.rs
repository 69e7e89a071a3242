//! Says where the resource or the field under the cursor is bound.

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use shader_kiln::{
    Binding, Module,
    recording::Recording,
    reflection::{BufferLayout, Field},
};

use super::{
    convert::is_in_word,
    workspace::{Cursor, includers},
};

pub(super) fn describe(cursor: &Cursor<'_>) -> Option<Hover> {
    let (before, after) = cursor.text.split_at(cursor.offset);
    let start = before.trim_end_matches(is_in_word).len();
    let word = &cursor.text[start..cursor.text.len() - after.trim_start_matches(is_in_word).len()];
    if word.is_empty() {
        return None;
    }
    let (project, compiler) = (&cursor.root.project, &cursor.root.compiler);
    let recording = Recording::default();
    let checker = cursor.root.checker(&recording, &[]).ok()?;
    let compile = |request| {
        let request = checker.with_usual_defs(request, cursor.target).for_target(cursor.target);
        compiler.compile_with(&request, project.context()).result.ok()
    };
    let module = compile(cursor.args.common.request(cursor.asset_path))
        .or_else(|| compile(includers(cursor.root, cursor.args, cursor.asset_path).next()?))?;

    let value = resource(&module, word).or_else(|| field(&module, word))?;
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: None,
    })
}

fn fields<'a>(buffer: &BufferLayout<'a>) -> &'a [Field] {
    buffer.structs.last().map_or(&[], |layout| &layout.fields)
}

/// A resource by its own name or by that of its block, and the sampler that was split from it.
fn resource(module: &Module, word: &str) -> Option<String> {
    let buffer_of = |found: &Binding| {
        module
            .buffers()
            .find(|buffer| (buffer.group, buffer.binding) == (found.group, found.binding))
    };
    let is_named = |found: &&Binding| {
        let mut structs = buffer_of(found).into_iter().flat_map(|buffer| buffer.structs);
        found.name == word
            || found.name == format!("{word}_sampler")
            || structs.any(|layout| layout.name == word)
    };
    let describe = |found: &Binding| {
        let mut text = format!(
            "`{}`: {}, group {}, binding {}",
            found.name, found.kind, found.group, found.binding
        );
        text.extend(
            found
                .texture
                .map(|texture| format!(", {}, {}", texture.dimension, texture.sample_type)),
        );
        if let Some(buffer) = buffer_of(found) {
            text += &format!(
                ", {} bytes\n\n| Offset | Size | Field | Type |\n|---|---|---|---|",
                buffer.min_size
            );
            for Field { name, offset, size, ty, .. } in fields(&buffer) {
                text += &format!("\n| {offset} | {size} | `{name}` | `{ty}` |");
            }
        }
        text
    };
    let found: Vec<_> =
        module.reflection().bindings.iter().filter(is_named).map(describe).collect();
    (!found.is_empty()).then(|| found.join("\n\n"))
}

/// A field of a buffer. The material's buffers come before Bevy's, which have lower groups.
fn field(module: &Module, word: &str) -> Option<String> {
    let mut buffers: Vec<_> = module.buffers().collect();
    buffers.sort_by_key(|buffer| std::cmp::Reverse(buffer.group));
    buffers.iter().find_map(|buffer| {
        let Field { name, offset, size, ty, .. } = fields(buffer).iter().find(|field| field.name == word)?;
        let BufferLayout { name: owner, group, binding, .. } = buffer;
        Some(format!("`{name}`: `{ty}`, {size} bytes at offset {offset} of `{owner}`, group {group}, binding {binding}"))
    })
}
