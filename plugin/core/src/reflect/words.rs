//! Finds words in source. Declarations have no line in SPIR-V, and WGSL has none at all.

use crate::source::SourceFile;

/// A WGSL name that has a `@binding` or a `@location`.
pub(super) struct WgslDeclaration<'a> {
    pub file: &'a SourceFile,
    pub name: &'a str,
    pub offset: usize,
    /// The attribute's number, if it is written out.
    pub number: Option<u32>,
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Each word and its offset, outside comments and the directives that only switch things on.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let start = offset + text[offset..].find(|c| is_word(c) || c == '/')?;
            let rest = &text[start..];
            let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            let until = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
            let opens_line =
                |with: &str| text[..start].rsplit('\n').next().map(str::trim) == Some(with);
            offset = start
                + match &rest[..length] {
                    "" if rest.starts_with("//") => until("\n"),
                    "" if rest.starts_with("/*") => until("*/"),
                    "" => 1,
                    "enable" if opens_line("") => until(";"),
                    "extension" | "import" if opens_line("#") => until("\n"),
                    word => {
                        offset = start + length;
                        return Some((start, word));
                    }
                };
        }
    })
}

/// The offsets of any of some words, given with spaces between. A `*` at the end matches any rest.
pub(super) fn find<'a>(text: &'a str, wanted: &'a str) -> impl Iterator<Item = usize> + 'a {
    let matches = move |word: &str| {
        wanted
            .split(' ')
            .any(|one| one.strip_suffix('*').map_or(word == one, |stem| word.starts_with(stem)))
    };
    words(text)
        .take_while(|_| !wanted.is_empty())
        .filter(move |(_, word)| matches(word))
        .map(|(at, _)| at)
}

/// Where a function's name first stands before a bracket.
pub(super) fn call(text: &str, name: &str) -> Option<usize> {
    if !text.contains(name) {
        return None;
    }
    let opens = |at: &usize| text[at + name.len()..].trim_start().starts_with('(');
    words(text).filter(|(_, word)| *word == name).map(|(at, _)| at).find(opens)
}

/// Looks only at each `@`, since a shader that imports Bevy's modules has half a megabyte of text.
pub(super) fn wgsl_declarations(file: &SourceFile) -> impl Iterator<Item = WgslDeclaration<'_>> {
    let text = &*file.text;
    text.match_indices('@').filter_map(move |(start, _)| {
        let rest = &text[start..];
        let arguments = rest.strip_prefix("@binding").or(rest.strip_prefix("@location"))?;
        let before = &text[text.floor_char_boundary(start.saturating_sub(200))..start];
        if before.rsplit('\n').next()?.contains("//") {
            return None;
        }
        let head = rest[..rest[..rest.floor_char_boundary(400)].find(':')?].trim_end();
        let name = head.rsplit(|c| !is_word(c)).next()?;
        let number =
            arguments.split(['(', ')']).nth(1).and_then(|digits| digits.trim().parse().ok());
        Some(WgslDeclaration { file, name, offset: start + head.len() - name.len(), number })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_switches_are_passed_over() {
        let text = "enable f16;\n// f16\n/* f16\n*/ é / my_f16 f16vec2";
        assert_eq!(find(text, "f64 f16*").collect::<Vec<_>>(), [text.find("f16vec2").unwrap()]);
    }
}
