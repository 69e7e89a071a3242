//! The plugin beside stock Bevy, in one run: `cargo bench --bench engine`.
//!
//! A ratio is stock Bevy's time divided by ours. `docs/performance.md` gives the method.

mod frames;
mod reload;
mod variants;

use std::time::Duration;

fn main() {
    // Cargo passes `--bench`; any other argument picks a part.
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let parts: [(&str, fn()); 5] = [
        ("variants", variants::run),
        ("reload", reload::run),
        ("start", frames::start),
        ("mid_game", frames::mid_game),
        ("idle", frames::idle),
    ];
    for (name, run) in parts {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            run();
        }
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn print_ratio(name: &str, stock: Duration, ours: Duration) {
    println!("{name}: {:.2}x", stock.as_secs_f64() / ours.as_secs_f64());
    eprintln!("    stock {stock:.1?}, ours {ours:.1?}");
}
