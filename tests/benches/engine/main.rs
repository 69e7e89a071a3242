//! The plugin beside stock Bevy, in one run: `cargo bench --bench engine`.
//!
//! A ratio is stock Bevy's time divided by ours. `docs/performance.md` gives the method.

mod frames;
mod materials;
mod reload;
mod variants;

use std::time::{Duration, Instant};

use kiln_tests::Game;

/// The time of one frame on a display of 60 Hz.
const FRAME: Duration = Duration::from_micros(16_667);

fn main() {
    // Cargo passes `--bench`; any other argument picks a part.
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let parts: [(&str, fn()); 6] = [
        ("variants", variants::run),
        ("reload", reload::run),
        ("start", frames::start),
        ("mid_game", frames::mid_game),
        ("idle", frames::idle),
        ("materials", materials::run),
    ];
    for (name, run) in parts {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            run();
        }
    }
}

/// Drops what the games that have run in this process would pass on to the next.
fn forget_earlier_games() {
    shader_kiln::unstable::forget_composers();
    // Bevy's threads outlive a game, and ours do not. Without this, only stock Bevy would find the
    // driver's memory mapped already, which saves it a third of its time.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "it is a function of the C library")]
    // SAFETY: it only gives memory that has been freed back to the system.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Runs frames, no faster than a display would let a game, until something is so.
fn play_until(game: &mut Game, is_so: impl Fn(&Game) -> bool) {
    let start = Instant::now();
    loop {
        let frame = Instant::now();
        game.update();
        if is_so(game) {
            return;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "the game never got there");
        std::thread::sleep(FRAME.saturating_sub(frame.elapsed()));
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn print_ratio(name: &str, stock: Duration, ours: Duration) {
    println!("{name}: {:.2}x", stock.as_secs_f64() / ours.as_secs_f64());
    eprintln!("    stock {stock:.2?}, ours {ours:.2?}");
}
