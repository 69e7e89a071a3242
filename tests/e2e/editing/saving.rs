//! The ways in which editors and tools write files.

use std::{fs, io::Write, path::Path, thread, time::Duration};

use bevy::{asset::io::AssetSourceBuilder, prelude::*, render::render_resource::PipelineCache};
use bevy_shader_kiln::{ShaderState, ShaderStatus};

use super::{USES_HEADER, assert_goes_straight, header};
use crate::harness::{
    BLUE, GREEN, Game, Project, RED, flat_glsl, flat_wgsl, in_dialect, storage_entry,
};

/// Longer than the watcher waits for a save to end.
const PAUSE: Duration = Duration::from_millis(80);

type Save = fn(&Path, &str);

const SAVES: [(&str, Save); 6] = [
    ("in place", |path, text| fs::write(path, text).unwrap()),
    ("truncate, then write in two parts", |path, text| {
        let mut file = fs::File::create(path).unwrap();
        for part in text.as_bytes().chunks(text.len() / 2 + 1) {
            thread::sleep(PAUSE);
            file.write_all(part).unwrap();
        }
    }),
    ("rename over", |path, text| {
        fs::write(path.with_extension("tmp"), text).unwrap();
        fs::rename(path.with_extension("tmp"), path).unwrap();
    }),
    ("rename over, slowly", |path, text| {
        fs::write(path.with_extension("tmp"), text).unwrap();
        thread::sleep(PAUSE * 5);
        fs::rename(path.with_extension("tmp"), path).unwrap();
    }),
    ("as vim does", |path, text| {
        let (probe, backup) = (path.with_file_name("4913"), path.with_extension("wgsl~"));
        fs::write(&probe, "").and_then(|()| fs::remove_file(probe)).unwrap();
        fs::rename(path, &backup).unwrap();
        thread::sleep(PAUSE);
        fs::write(path, text).and_then(|()| fs::remove_file(backup)).unwrap();
    }),
    ("replace its folder", |path, text| replace_folder(path.parent().unwrap(), "a.wgsl", text)),
];

fn replace_folder(folder: &Path, file: &str, text: &str) {
    let (fresh, file) = (folder.with_extension("new"), &in_dialect(file));
    fs::create_dir_all(fresh.join(file).parent().unwrap()).unwrap();
    fs::write(fresh.join(file), text).unwrap();
    fs::remove_dir_all(folder).unwrap();
    fs::rename(fresh, folder).unwrap();
}

/// A shader that nothing draws with. Watchers report saves in order, so once a save of this one has
/// had its effect, so has every save before it.
struct Sentinel<'a> {
    project: &'a Project,
    shader: Handle<Shader>,
    saves: u32,
}

impl<'a> Sentinel<'a> {
    const PATH: &'static str = "sentinel.wgsl";

    fn new(project: &'a Project, game: &mut Game) -> Self {
        project.write(Self::PATH, "fn unsaved() {}");
        let shader = game.load(Self::PATH);
        game.settle();
        Self { project, shader, saves: 0 }
    }

    /// Waits until every save so far has had its effect. It gives the changes of other shaders.
    fn catch_up(&mut self, game: &mut Game) -> Vec<ShaderStatus> {
        self.saves += 1;
        let text = format!("fn save_{}_done() {{}}", self.saves);
        self.project.write(Self::PATH, &text);
        game.until("the sentinel has reloaded", |game| {
            let assets = game.world().resource::<Assets<Shader>>();
            assets.get(&self.shader).is_some_and(|shader| shader.source.as_str() == text)
        });
        game.settle();
        game.take_changes()
            .into_iter()
            .filter(|status| status.path != in_dialect(Self::PATH))
            .collect()
    }
}

#[test]
fn every_way_of_saving_works() {
    let project = Project::warm().with("fx/a.wgsl", flat_wgsl(RED));
    let path = project.file("fx/a.wgsl");
    let mut game = project.start();
    game.show_2d(game.fragment("fx/a.wgsl"));
    game.picture().assert_centre(RED);
    let mut colour = RED;
    let mut check = |game: &mut Game, save: &(dyn Fn(&str) + Sync)| {
        let before = colour;
        colour.rotate_right(1);
        let after = colour;
        thread::scope(|scope| {
            scope.spawn(|| save(&flat_wgsl(after)));
            assert_goes_straight(game, before, after);
        });
        assert_eq!(game.status("fx/a.wgsl").state, ShaderState::Ready);
    };
    // The plain save after each shows that the file is still watched.
    for (name, save) in SAVES {
        println!("{name}");
        check(&mut game, &|text| save(&path, text));
        check(&mut game, &|text| fs::write(&path, text).unwrap());
    }
    check(&mut game, &|text| replace_folder(&project.assets(), "fx/a.wgsl", text));
    check(&mut game, &|text| fs::write(&path, text).unwrap());

    // Of saves that overlap, the newest wins.
    let mut sentinel = Sentinel::new(&project, &mut game);
    for step in 0..40u8 {
        fs::write(&path, flat_wgsl([f32::from(step) / 39.0; 3])).unwrap();
        thread::sleep(Duration::from_millis(step.into()));
    }
    sentinel.catch_up(&mut game);
    game.picture().assert_centre([1.0; 3]);

    game.take_changes();
    let counters = game.counters();
    fs::write(&path, fs::read(&path).unwrap()).unwrap();
    for litter in ["fx/.a.wgsl.swp", "fx/a.wgsl~", "fx/#a.wgsl#", "fx/a.wgsl.bak", "fx/unused.wgsl"]
    {
        project.write(litter, "litter");
    }
    assert_eq!((sentinel.catch_up(&mut game), game.counters()), (vec![], counters));
}

#[test]
fn a_checkout_of_hundreds_of_files_compiles_only_what_changed() {
    let text = |number: u32| {
        format!("@compute @workgroup_size(1) fn main() {{ var number = {number}u; }}")
    };
    let paths = Vec::from_iter((0..300).map(|number| format!("many/{}/{number}.wgsl", number % 7)));
    let project = paths.iter().fold(Project::warm(), |project, path| project.with(path, text(0)));
    let mut game = project.start();
    let _shaders = Vec::from_iter(paths.iter().map(|path| game.load::<Shader>(path)));
    game.until("all have loaded", |game| game.kiln().shaders().count() == paths.len());
    let mut sentinel = Sentinel::new(&project, &mut game);
    let compiled = game.counters().compiled;
    for (number, path) in paths.iter().enumerate() {
        fs::remove_file(project.file(path)).unwrap();
        project.write(path, text(number as u32 % 2));
    }
    sentinel.catch_up(&mut game);
    assert_eq!(game.counters().compiled, compiled + 150);
    assert!(game.kiln().shaders().all(|status| status.state == ShaderState::Ready));
}

#[cfg(unix)]
#[test]
fn links_and_named_sources_are_followed() {
    use std::os::unix::fs::symlink;

    let project =
        Project::warm().with("mods/a.frag", USES_HEADER).with("mods/colour.glsl", header(RED));
    let project = project
        .with("far/b.frag", flat_glsl(RED))
        .with("lone.frag", flat_glsl(RED))
        .with("real/c.frag", flat_glsl(RED));
    let outside = project.root().join("outside");
    fs::rename(project.assets(), &outside).unwrap();
    symlink(outside.join("real"), project.assets()).unwrap();
    symlink(outside.join("far"), outside.join("real/linked")).unwrap();
    symlink(outside.join("lone.frag"), outside.join("real/link.frag")).unwrap();

    let mut launch = project.launch();
    launch.app.register_asset_source(
        "mods",
        AssetSourceBuilder::platform_default(outside.join("mods").to_str().unwrap(), None),
    );
    let mut game = launch.start();
    for (path, file, text) in [
        ("c.frag", "real/c.frag", flat_glsl(GREEN)),
        ("linked/b.frag", "far/b.frag", flat_glsl(GREEN)),
        ("link.frag", "lone.frag", flat_glsl(GREEN)),
        ("mods://a.frag", "mods/colour.glsl", header(GREEN)),
    ] {
        let shown = game.show_2d(game.fragment(path));
        game.picture().assert_centre(RED);
        fs::write(outside.join(file), text).unwrap();
        assert_goes_straight(&mut game, RED, GREEN);
        game.world().despawn(shown);
    }
}

#[test]
fn bevys_own_watcher_causes_no_second_reload() {
    let add = |amount: u32| {
        format!(
            "#version 450\nlayout(binding = 0) buffer B {{ uint cell; }};\nvoid main() {{ cell += {amount}; }}"
        )
    };
    let project = Project::warm().with("add.comp", add(1));
    image::RgbImage::new(1, 1).save(project.file("late.png")).unwrap();
    let mut launch = project.launch();
    launch.assets.watch_for_changes_override = Some(true);
    let mut game = launch.start();
    let late = game.load::<Image>("late.png");
    let pipeline = game.queue_compute(game.compute_descriptor("add.comp", &[storage_entry(0)]));
    let built = |game: &Game| {
        game.render_world()
            .resource::<PipelineCache>()
            .get_compute_pipeline(pipeline)
            .map(|built| built.id())
    };

    let (compiled, first) = (game.counters().compiled, built(&game));
    game.take_changes();
    project.write("add.comp", add(2));
    game.until("it has reloaded", |game| built(game) != first);
    let second = built(&game);
    // Only Bevy's watcher follows an image, and it reports saves in order too.
    image::RgbImage::new(2, 2).save(project.file("late.png")).unwrap();
    game.until("Bevy's watcher has caught up", |game| {
        game.world().resource::<Assets<Image>>().get(&late).is_some_and(|image| image.width() == 2)
    });
    game.settle();
    assert_eq!(
        (built(&game), game.counters().compiled, game.take_changes().len()),
        (second, compiled + 1, 1)
    );
    assert_eq!(game.run(pipeline, &[1u32]), [3]);
}

#[test]
fn a_shader_that_is_missing_at_first_is_picked_up() {
    let project = Project::warm();
    let mut game = project.start();
    let shaders = game.fragment("late/a.frag");
    game.show_2d(shaders.clone());
    assert!(game.picture().is_error_look());
    game.edit("late/a.frag", || project.write("late/a.frag", flat_glsl(BLUE)));
    game.picture().assert_centre(BLUE);
    let handle = shaders.fragment.unwrap();
    game.until("Bevy has it", |game| game.world().resource::<AssetServer>().is_loaded(&handle));
}
