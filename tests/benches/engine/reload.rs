//! From a save to the first frame that shows it.

use std::time::{Duration, Instant};

use kiln_tests::{Launch, Project};

use crate::{median, print_ratio};

const SAVES: u8 = 15;
const FRAME: Duration = Duration::from_millis(4);

/// `level` is new each time, so no cache can have the shader.
fn shader(level: u8) -> String {
    format!(
        "#import bevy_pbr::forward_io::VertexOutput
        @group(#{{MATERIAL_BIND_GROUP}}) @binding(0) var<uniform> tint: vec4<f32>;
        @fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {{
            return tint * vec4({level}.0 / 255.0, in.uv, {}.0 / 1e9 + 1.0);
        }}",
        std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos())
    )
}

/// The median wait, the median of each reload's longest frame, and the frames with no object.
fn measure(launch: impl FnOnce(Launch) -> Launch) -> (Duration, Duration, usize) {
    let project = Project::new().with("a.wgsl", shader(10));
    let mut game = launch(project.launch()).start();
    game.show(game.fragment("a.wgsl"));
    game.settle();
    let (mut waits, mut worst, mut blank) = (Vec::new(), Vec::new(), 0);
    for level in (2..SAVES + 2).map(|step| step * 10) {
        let (start, mut longest) = (Instant::now(), Duration::ZERO);
        project.write("a.wgsl", shader(level));
        loop {
            let frame = Instant::now();
            game.update();
            longest = longest.max(frame.elapsed());
            match game.last_frame().at(32, 32)[0] {
                shown if shown == level => break,
                shown => blank += usize::from(shown == 0),
            }
            assert!(start.elapsed() < Duration::from_secs(30), "the save was not picked up");
            std::thread::sleep(FRAME);
        }
        waits.push(start.elapsed());
        worst.push(longest);
        game.settle();
    }
    (median(waits), median(worst), blank)
}

pub fn run() {
    let stock = measure(|mut launch| {
        launch.assets.watch_for_changes_override = Some(true);
        launch.stock()
    });
    let ours = measure(|launch| launch);
    print_ratio("reload_vs_stock", stock.0, ours.0);
    print_ratio("worst_reload_frame_vs_stock", stock.1, ours.1);
    eprintln!("    frames with the object missing: stock {}, ours {}", stock.2, ours.2);
}
