//! Shows the current shader errors over the game.

use bevy::prelude::*;
use shader_kiln::{Diagnostic, Severity};

use crate::status::ShaderKiln;

/// More than this would not fit on a screen.
const MOST_ERRORS: usize = 3;
/// Longer lines, as in generated shaders, are cut.
const MOST_COLUMNS: usize = 400;

const BACKDROP: Color = Color::srgba(0.07, 0.06, 0.08, 0.97);
const HEADLINE: Color = Color::srgb(1.0, 0.45, 0.42);
const DETAIL: Color = Color::srgb(0.92, 0.92, 0.94);
const FOOTNOTE: Color = Color::srgb(0.62, 0.66, 0.74);

/// The root node, with what it shows.
#[derive(Component)]
struct Overlay(Vec<Diagnostic>);

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, show_errors.run_if(resource_changed::<ShaderKiln>));
}

fn show_errors(
    mut commands: Commands,
    kiln: Res<ShaderKiln>,
    shown: Option<Single<(Entity, &Overlay)>>,
) {
    let mut errors = Vec::new();
    // A fault in an include is in the status of every shader that includes it.
    for found in kiln.shaders().flat_map(|status| &status.diagnostics) {
        if found.severity == Severity::Error && !errors.contains(found) {
            errors.push(found.clone());
        }
    }
    if let Some((entity, overlay)) = shown.as_deref() {
        if overlay.0 == errors {
            return;
        }
        commands.entity(*entity).despawn();
    }
    if errors.is_empty() {
        return;
    }

    let panel = Node {
        position_type: PositionType::Absolute,
        width: percent(100),
        max_height: percent(100),
        flex_direction: FlexDirection::Column,
        padding: px(14).all(),
        border: px(4).left(),
        overflow: Overflow::clip(),
        ..default()
    };
    let look = (BackgroundColor(BACKDROP), BorderColor::all(HEADLINE), GlobalZIndex(i32::MAX));
    let mut overlay = commands.spawn((Name::new("Shader errors"), panel, look));
    for error in errors.iter().take(MOST_ERRORS) {
        let text = error.to_string();
        let (headline, detail) = text.split_once('\n').unwrap_or((&text, ""));
        overlay
            .with_child(paragraph(headline, HEADLINE, 0))
            .with_child(paragraph(detail, DETAIL, 10));
    }
    if errors.len() > MOST_ERRORS {
        let rest = format!("and {} more in the log", errors.len() - MOST_ERRORS);
        overlay.with_child(paragraph(&rest, FOOTNOTE, 0));
    }
    overlay.insert(Overlay(errors));
}

fn paragraph(text: &str, colour: Color, gap: u32) -> impl Bundle {
    let lines: Vec<String> =
        text.lines().map(|line| line.chars().take(MOST_COLUMNS).collect()).collect();
    let node = Node { margin: px(gap).bottom(), flex_shrink: 0.0, ..default() };
    (Text(lines.join("\n")), TextFont::from_font_size(15.0), TextColor(colour), node)
}
