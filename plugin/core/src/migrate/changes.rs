//! Deals with the uses of Bevy's items that mean something else in Bevy 0.20.

use super::{
    bevy_modules::{ALPHA_DISCARD, CHANGED_ITEMS, REWORKED_CRATE, SPLIT_MEMBERS, look_up},
    imports::Use,
    report::Report,
    resolve::split_first,
    token::{Token, is_name_part},
};

/// Adapts the calls that have one right answer, and reports the other uses.
pub(super) fn apply(tokens: &mut [Token], uses: &[Use], report: &mut Report) {
    for Use { at, item } in uses {
        if let Some(help) = look_up(CHANGED_ITEMS, item)
            && !(item == ALPHA_DISCARD && pass_flags_and_cutoff(&mut tokens[at + 1..]))
        {
            report.error(tokens[*at].line, format!("`{item}` has changed in Bevy 0.20"), help);
        }
    }
    for (item, member) in SPLIT_MEMBERS {
        if uses.iter().any(|used| used.item == *item) {
            report_split_member(tokens, item, member, report);
        }
    }
    if let Some(first) = uses.iter().find(|used| split_first(&used.item).0 == REWORKED_CRATE) {
        report.warning(
            tokens[first.at].line,
            format!("much of `{REWORKED_CRATE}` has changed in Bevy 0.20"),
            "compare what this file uses with that crate's new shaders",
        );
    }
}

/// Turns the arguments `(material, ...` into `(material.flags, material.alpha_cutoff, ...`, if the
/// material is only names and dots, which can be evaluated twice.
fn pass_flags_and_cutoff(call: &mut [Token]) -> bool {
    let [opening, arguments @ ..] = call else {
        return false;
    };
    let is_simple = |token: &&Token| token.is(".") || token.text.starts_with(is_name_part);
    let length = arguments.iter().take_while(is_simple).count();
    if !opening.is("(") || length == 0 || !arguments.get(length).is_some_and(|next| next.is(",")) {
        return false;
    }
    let material: String = arguments[..length].iter().map(|token| &*token.text).collect();
    arguments[length - 1].text += &format!(".flags, {material}.alpha_cutoff");
    true
}

/// Types are not known here, so this only warns if the file declares that name itself.
fn report_split_member(tokens: &[Token], item: &str, member: &str, report: &mut Report) {
    let is_own = tokens.windows(2).any(|pair| pair[0].is(member) && pair[1].is(":"));
    let add = if is_own { Report::warning } else { Report::error };
    for pair in tokens.windows(2).filter(|pair| pair[0].is(".") && pair[1].is(member)) {
        let message = format!("`{item}` has no `{member}` in Bevy 0.20");
        let help = format!("use `{member}_x` and `{member}_y`, which are equal for round corners");
        add(report, pair[1].line, message, help);
    }
}
