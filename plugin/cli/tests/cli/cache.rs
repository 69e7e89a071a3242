//! The cache, in trouble and among other processes.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, SystemTime},
};

use crate::support::{KILN, Watching, command, glsl, json, kiln, project, run, write};

/// How many modules a `check` compiled, and how many it found.
#[track_caller]
fn work(folder: impl AsRef<Path>, arguments: &str) -> (u64, u64) {
    let report = json(folder, &format!("check {arguments} --cache-dir cache"));
    assert!(
        report["shaders"].as_array().unwrap().iter().all(|shader| shader["status"] == "ok"),
        "{report}"
    );
    (report["compiled"].as_u64().unwrap(), report["cache_hits"].as_u64().unwrap())
}

fn shaders(count: usize) -> tempfile::TempDir {
    let folder = project(&[]);
    (0..count).for_each(|n| write(&folder, &format!("assets/{n}.frag"), glsl("", &n.to_string())));
    folder
}

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let files =
        fs::read_dir(folder.as_ref().join("cache")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "kiln")).collect()
}

fn age(file: &Path, hours: u64) {
    let time = SystemTime::now() - Duration::from_secs(hours * 3600);
    fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

#[test]
fn damaged_entries_are_misses_and_are_mended() {
    let folder = shaders(4);
    assert_eq!(work(&folder, "assets"), (4, 0));
    let files = entries(&folder);
    let mut flipped = fs::read(&files[0]).unwrap();
    flipped[100] ^= 1;
    fs::write(&files[1], &flipped[..50]).unwrap();
    fs::copy(&files[3], &files[2]).unwrap();
    fs::write(&files[0], flipped).unwrap();
    assert_eq!(work(&folder, "assets"), (3, 1));
    assert_eq!(work(&folder, "assets"), (0, 4));
}

#[test]
fn it_serves_another_checkout_from_another_place() {
    let (first, second) = (shaders(2), shaders(2));
    assert_eq!(work(&first, "assets"), (2, 0));
    for entry in entries(&first) {
        write(
            second.path().join("cache"),
            entry.file_name().unwrap().to_str().unwrap(),
            fs::read(&entry).unwrap(),
        );
    }
    assert_eq!(work(&second, "assets"), (0, 2));
}

#[test]
fn a_folder_that_cannot_be_made_costs_one_warning() {
    let folder = shaders(3);
    write(&folder, "cache", "a file");
    let (status, _, err) = kiln(&folder, "check assets --cache-dir cache --deny-warnings");
    assert_eq!((status, err.matches("cannot write to the cache").count()), (0, 1));
}

#[test]
#[cfg(unix)]
fn a_full_disk_and_a_death_while_writing_leave_no_bad_entry() {
    let folder = shaders(1);
    // Past the limit on a file's size, a write fails if the signal is ignored, and otherwise kills.
    let limited = |trap: &str| {
        let mut shell = Command::new("sh");
        let script =
            format!("{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" check assets --cache-dir cache");
        shell.current_dir(&folder).args(["-c", &script, KILN]).output().unwrap()
    };
    write(
        &folder,
        "assets/0.frag",
        glsl("", &"sin(gl_FragCoord.x) + ".repeat(100).chars().chain(['1']).collect::<String>()),
    );
    let full = limited("trap '' XFSZ;");
    assert!(
        full.status.success()
            && String::from_utf8_lossy(&full.stderr).contains("cannot write to the cache")
    );
    assert_eq!(limited("").status.code(), None);

    let left: Vec<_> = fs::read_dir(folder.path().join("cache"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!((left.len(), entries(&folder).len()), (1, 0));
    age(&left[0], 1);
    assert_eq!(work(&folder, "assets"), (1, 0));
    assert!(!left[0].exists());
}

#[test]
fn several_processes_share_it() {
    let folder = shaders(12);
    let start = |_| {
        command(&folder, "check assets --cache-dir cache").stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..4).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(work(&folder, "assets"), (0, 12));
    assert_eq!(fs::read_dir(folder.path().join("cache")).unwrap().count(), 12);
}

#[test]
fn what_was_used_least_recently_goes_first_and_other_files_stay() {
    let folder = shaders(3);
    assert_eq!(work(&folder, "assets/0.frag assets/1.frag"), (2, 0));
    for entry in &entries(&folder) {
        age(entry, 9);
    }
    let ballast = format!("cache/{}.kiln", "0".repeat(64));
    write(&folder, &ballast, vec![0; 1 << 20]);
    age(&folder.path().join(ballast), 5);
    for name in ["cache/notes.kiln", "cache/save.dat", "cache/sub/a.kiln"] {
        write(&folder, name, vec![0; 1 << 20]);
        age(&folder.path().join(name), 99);
    }
    assert_eq!(work(&folder, "assets/0.frag"), (0, 1));
    assert_eq!(work(&folder, "assets/2.frag --cache-limit 1"), (1, 0));
    assert!(kiln(&folder, "cache stats --cache-dir cache").1.contains("2 entries"));
    assert_eq!(work(&folder, "assets/0.frag assets/2.frag"), (0, 2));

    assert!(
        run(&mut command(&folder, "cache clean --cache-dir cache")).1.contains("deleted 2 entries")
    );
    assert_eq!(fs::read_dir(folder.path().join("cache")).unwrap().count(), 3);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_warm_run_never_starts_glslang() {
    let folder = shaders(1);
    write(&folder, "assets/broken.frag", glsl("", "typo"));
    let workers = || {
        let mut watching = Watching::start(&folder, "check assets --cache-dir cache");
        watching.until("1 ok");
        let parent = format!("\nPPid:\t{}\n", watching.child.id());
        let all = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .flat_map(|process| fs::read_to_string(process.path().join("status")));
        all.filter(|status| status.contains(&parent)).count()
    };
    assert!(workers() > 0);
    assert_eq!(workers(), 0);
}

#[test]
#[cfg(not(feature = "team_cache"))]
fn a_build_with_no_team_cache_says_which_feature_gives_one() {
    let game = project(&[("a.frag", &glsl("", "1"))]);
    let (status, _, err) = kiln(&game, "check a.frag --no-cache --team-cache store");
    assert!(status == 2 && err.contains("--features team_cache"), "{err}");
}
