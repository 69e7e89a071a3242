//! Goes from an `#include` or an import to the file that it names.

use std::{fs, path::PathBuf};

use lsp_types::{Location, Position, Range};
use shader_kiln::Outline;

use super::{
    convert::{self, is_in_word},
    workspace::Cursor,
};

pub(super) fn find(cursor: &Cursor<'_>) -> Option<Location> {
    let (project, compiler) = (&cursor.root.project, &cursor.root.compiler);
    let mut request = cursor.args.common.request(cursor.asset_path);
    // A header may have any extension, and its includes are found as a shader's are.
    if shader_kiln::Language::of_path(cursor.asset_path).is_none() {
        request = request.with_language(shader_kiln::Language::Hlsl);
    }
    let outline = compiler.outline(&request, project.context()).ok()?;
    let names = [quoted_name(cursor), module_path(cursor), slang_module(cursor)];
    let (name, path) = names
        .iter()
        .flatten()
        .find_map(|name| Some((name, outline.file_named(cursor.asset_path, name)?)))?;
    let file = project.locate(path).or_else(|| copy_of_built_in(cursor, &outline, path))?;

    let (_, text) = outline.files().find(|(known, _)| *known == path)?;
    let item = name.rsplit_once("::").map_or("", |(_, item)| item);
    let start = Position::new(declaring_line(text, item).unwrap_or(0), 0);
    Some(Location::new(convert::uri_of(&file)?, Range::new(start, start)))
}

fn line<'a>(cursor: &Cursor<'a>) -> &'a str {
    let start = cursor.text[..cursor.offset].rfind('\n').map_or(0, |end| end + 1);
    cursor.text[start..].lines().next().unwrap_or_default()
}

/// The name on the cursor's line that is in quotes or angle brackets, with those.
fn quoted_name(cursor: &Cursor<'_>) -> Option<String> {
    let line = line(cursor);
    let start = line.find(['"', '<'])?;
    let length = line[start + 1..].find(['"', '>'])?;
    Some(line[start..start + length + 2].to_owned())
}

/// The file of Slang's `import a.b;`, as an include would name it.
fn slang_module(cursor: &Cursor<'_>) -> Option<String> {
    let name = line(cursor).trim().strip_prefix("import ")?.split(';').next()?;
    Some(format!("\"{}.slang\"", name.trim().replace('.', "/")))
}

/// The whole path of the name under the cursor: `a::c::d` for the `d` of `import a::{b, c::d}`.
fn module_path(cursor: &Cursor<'_>) -> Option<String> {
    let is_in_path = |letter: char| is_in_word(letter) || letter == ':';
    let path_before = |end: usize| {
        let before = &cursor.text[..end];
        &before[before.trim_end_matches(is_in_path).len()..]
    };
    let rest = &cursor.text[cursor.offset..];
    let end = cursor.text.len() - rest.trim_start_matches(is_in_path).len();
    let (mut path, mut depth) = (path_before(end).to_owned(), 0);
    for (offset, letter) in cursor.text[..end].char_indices().rev() {
        match letter {
            '}' => depth += 1,
            '{' if depth > 0 => depth -= 1,
            '{' if path_before(offset).ends_with("::") => path.insert_str(0, path_before(offset)),
            '{' | ';' | '#' => break,
            _ => {}
        }
    }
    Some(path.trim_end_matches(':').to_owned()).filter(|path| !path.is_empty())
}

/// The line of a module on which an item is declared, counted from 0.
fn declaring_line(text: &str, item: &str) -> Option<u32> {
    let declares = |line: &str| {
        let words: Vec<_> =
            line.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty()).collect();
        let keywords = [
            "fn",
            "struct",
            "const",
            "alias",
            "var",
            "uniform",
            "private",
            "read",
            "storage",
            "read_write",
        ];
        !line.trim_start().starts_with("//")
            && words.windows(2).any(|pair| keywords.contains(&pair[0]) && pair[1] == item)
    };
    Some(text.lines().position(declares)? as u32)
}

/// A built-in header is in no file, so the editor is shown a copy in the cache folder.
fn copy_of_built_in(cursor: &Cursor<'_>, outline: &Outline, path: &str) -> Option<PathBuf> {
    let (_, text) = outline.files().find(|(known, _)| *known == path)?;
    let file = cursor.args.common.cache.path()?.join("headers").join(path.split_once("://")?.1);
    fs::create_dir_all(file.parent()?).and_then(|()| fs::write(&file, text)).ok()?;
    Some(file)
}
