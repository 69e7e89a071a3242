//! The inputs that Bevy's view and globals do not have: the mouse and the date.

use std::time::Duration;

use bevy::{prelude::*, render::render_resource::ShaderType, window::PrimaryWindow};
use web_time::SystemTime;

use super::ShadertoyMaterial;

const SECONDS_A_DAY: u64 = 24 * 60 * 60;
/// How far `iDate` may be from the clock, in seconds. Each correction rebuilds a bind group.
const DATE_SLACK: f32 = 0.5;

/// `ShadertoyInputs` in the built-in header.
#[derive(Clone, Default, ShaderType)]
pub(super) struct Uniform {
    pub resolution: Vec2,
    pub srgb_channels: f32,
    pub mouse: Vec4,
    pub date_at_time_zero: Vec4,
}

/// The last drag of the mouse, in parts of the window from its bottom left.
#[derive(Resource, Default)]
pub(super) struct Pointer {
    at: Vec2,
    start: Vec2,
    /// Shadertoy tells whether the button is down, and whether it has just gone down, by two signs.
    signs: Vec2,
    window_size: Vec2,
}

impl Pointer {
    /// `iMouse` for a picture of some size.
    pub fn mouse(&self, size: Vec2) -> Vec4 {
        Vec4::from((self.at * size, self.start * self.signs * size))
    }
}

pub(super) fn follow_pointer(
    mut pointer: ResMut<Pointer>,
    window: Query<&Window, With<PrimaryWindow>>,
    buttons: Option<Res<ButtonInput<MouseButton>>>,
) {
    let window = window.single().ok();
    let is_down = buttons.as_ref().is_some_and(|buttons| buttons.pressed(MouseButton::Left));
    let is_new = buttons.is_some_and(|buttons| buttons.just_pressed(MouseButton::Left));
    if is_down
        && let Some(at) = window.and_then(|window| Some(window.cursor_position()? / window.size()))
    {
        pointer.at = Vec2::new(at.x, 1.0 - at.y);
        if is_new {
            pointer.start = pointer.at;
        }
    }
    pointer.signs = Vec2::select(BVec2::new(is_down, is_new), Vec2::ONE, Vec2::NEG_ONE);
    pointer.window_size = window.map_or(Vec2::ZERO, |window| window.physical_size().as_vec2());
}

/// `iDate` as it is now.
pub(super) fn today() -> Vec4 {
    date(SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
}

pub(super) fn feed(
    mut materials: ResMut<Assets<ShadertoyMaterial>>,
    pointer: Res<Pointer>,
    time: Res<Time>,
) {
    let mouse = |material: &ShadertoyMaterial| {
        pointer.mouse(material.resolution.unwrap_or(pointer.window_size))
    };
    let date = today() - Vec4::W * time.elapsed_secs_wrapped();

    let stale = materials.iter().filter(|(_, material)| {
        material.mouse != mouse(material)
            || !material.date_at_time_zero.abs_diff_eq(date, DATE_SLACK)
    });
    for id in Vec::from_iter(stale.map(|(id, _)| id)) {
        if let Some(mut material) = materials.get_mut(id) {
            (material.mouse, material.date_at_time_zero) = (mouse(&material), date);
        }
    }
}

/// The year, the month from 0, the day from 1 and the seconds since midnight, in UTC.
fn date(since_1970: Duration) -> Vec4 {
    let (mut year, mut month, mut days) = (1970, 0, since_1970.as_secs() / SECONDS_A_DAY);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        let Some(rest) = days.checked_sub(length) else {
            let seconds = since_1970.as_secs_f64() % SECONDS_A_DAY as f64;
            return Vec4::new(year as f32, month as f32, days as f32 + 1.0, seconds as f32);
        };
        (year, month, days) = (year + (month + 1) / 12, (month + 1) % 12, rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leap_day_has_its_date() {
        assert_eq!(
            date(Duration::from_secs(1_709_208_000)),
            Vec4::new(2024.0, 1.0, 29.0, 43_200.0)
        );
    }
}
