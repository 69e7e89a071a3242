//! Shows the current shader errors over the game.

use bevy::prelude::*;
use shader_kiln::{Diagnostic, Severity};

use crate::status::ShaderKiln;

/// Longer lines, as in generated shaders, are cut.
const MOST_COLUMNS: usize = 400;
/// In a window that is narrower or lower than this, the overlay is compact.
const ROOMY: Vec2 = Vec2::new(720.0, 400.0);

const BACKDROP: Color = Color::srgba(0.07, 0.06, 0.08, 0.97);
const HEADLINE: Color = Color::srgb(1.0, 0.45, 0.42);
const DETAIL: Color = Color::srgb(0.92, 0.92, 0.94);
const FOOTNOTE: Color = Color::srgb(0.62, 0.66, 0.74);

/// How the overlay that shows shader errors is folded away.
#[derive(Resource, Clone, Debug, Reflect)]
#[reflect(Resource, Clone, Debug, Default)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
#[non_exhaustive]
pub struct ErrorOverlay {
    /// Whether it shows only the number of errors, in a corner.
    pub is_folded: bool,
    /// The key that folds and unfolds it. The default is F9.
    pub fold_key: Option<KeyCode>,
}

impl Default for ErrorOverlay {
    fn default() -> Self {
        Self { is_folded: false, fold_key: Some(KeyCode::F9) }
    }
}

/// The root node, with what it shows.
#[derive(Component, PartialEq)]
struct Panel {
    errors: Vec<Diagnostic>,
    is_folded: bool,
    is_compact: bool,
}

pub(crate) fn plugin(app: &mut App) {
    // A panel must also follow the keys and the size of the window.
    let is_due =
        |kiln: Res<ShaderKiln>, panels: Query<&Panel>| kiln.is_changed() || !panels.is_empty();
    app.init_resource::<ErrorOverlay>()
        .register_type::<ErrorOverlay>()
        .add_systems(Update, (fold_on_key, show_errors).chain().run_if(is_due));
}

fn fold_on_key(mut overlay: ResMut<ErrorOverlay>, keys: If<Res<ButtonInput<KeyCode>>>) {
    if overlay.fold_key.is_some_and(|key| keys.just_pressed(key)) {
        overlay.is_folded = !overlay.is_folded;
    }
}

fn show_errors(
    mut commands: Commands,
    (kiln, overlay): (Res<ShaderKiln>, Res<ErrorOverlay>),
    shown: Option<Single<(Entity, &Panel)>>,
    (ui_camera, cameras): (DefaultUiCamera, Query<&Camera>),
) {
    let mut errors = Vec::new();
    // A fault in an include is in the status of every shader that includes it.
    for found in
        kiln.shaders().flat_map(|status| &status.diagnostics).chain(kiln.parameter_errors())
    {
        if found.severity == Severity::Error && !errors.contains(found) {
            errors.push(found.clone());
        }
    }
    let size = ui_camera.get().and_then(|camera| cameras.get(camera).ok()?.logical_viewport_size());
    let is_compact = size.is_some_and(|size| size.cmplt(ROOMY).any());
    let panel = Panel { errors, is_folded: overlay.is_folded, is_compact };
    if let Some((entity, old)) = shown.as_deref() {
        if **old == panel {
            return;
        }
        commands.entity(*entity).despawn();
    }
    if !panel.errors.is_empty() {
        panel.spawn(&mut commands, overlay.fold_key);
    }
}

impl Panel {
    fn spawn(self, commands: &mut Commands, fold_key: Option<KeyCode>) {
        // More errors than this would not fit.
        let (most_errors, font_size, padding) =
            if self.is_compact { (1, 12.0, 6) } else { (3, 15.0, 14) };
        let node = Node {
            position_type: PositionType::Absolute,
            width: if self.is_folded { Val::Auto } else { percent(100) },
            max_height: percent(100),
            flex_direction: FlexDirection::Column,
            padding: px(if self.is_folded { 4 } else { padding }).all(),
            border: px(4).left(),
            overflow: Overflow::clip(),
            ..default()
        };
        let look = (BackgroundColor(BACKDROP), BorderColor::all(HEADLINE), GlobalZIndex(i32::MAX));
        let mut root = commands.spawn((Name::new("Shader errors"), node, look));
        let shown = if self.is_folded { 0 } else { self.errors.len().min(most_errors) };
        for error in &self.errors[..shown] {
            let text = if self.is_compact { compact_text(error) } else { error.to_string() };
            let (headline, detail) = text.split_once('\n').unwrap_or((&text, ""));
            root.with_child(paragraph(headline, HEADLINE, font_size, 0)).with_child(paragraph(
                detail,
                DETAIL,
                font_size,
                padding * 2 / 3,
            ));
        }
        let rest = match self.errors.len() - shown {
            0 => None,
            1 if self.is_folded => Some("1 shader error".to_owned()),
            count if self.is_folded => Some(format!("{count} shader errors")),
            count => Some(format!("and {count} more in the log")),
        };
        let hint = fold_key.map(|key| {
            format!("{key:?} {}", if self.is_folded { "unfolds" } else { "folds this away" })
        });
        let footnote = rest.into_iter().chain(hint).collect::<Vec<_>>().join("; ");
        root.with_child(paragraph(
            &footnote,
            if self.is_folded { HEADLINE } else { FOOTNOTE },
            font_size,
            0,
        ));
        root.insert(self);
    }
}

/// An error with no gutter and no caret, since neither survives the wrapping of lines.
fn compact_text(error: &Diagnostic) -> String {
    let place = error
        .span
        .iter()
        .map(|span| format!(":{}:{}\n{}", span.line, span.column, span.excerpt.trim()));
    let help = error.help.iter().map(|help| format!("\nhelp: {help}"));
    format!("{}\n{}{}", error.message, error.file, place.chain(help).collect::<String>())
}

fn paragraph(text: &str, colour: Color, font_size: f32, gap: u32) -> impl Bundle {
    let lines: Vec<String> =
        text.lines().map(|line| line.chars().take(MOST_COLUMNS).collect()).collect();
    let node = Node { margin: px(gap).bottom(), flex_shrink: 0.0, ..default() };
    let wrapping = TextLayout { linebreak: LineBreak::WordOrCharacter, ..default() };
    (Text(lines.join("\n")), TextFont::from_font_size(font_size), TextColor(colour), wrapping, node)
}
