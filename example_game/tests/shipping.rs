//! Records the game, bakes it, deletes the sources, and runs a build that has no compilers.
//!
//! `scripts/test-shipping` makes that build and runs this.

mod support;

use std::{env, fs};

use shader_kiln::{Bake, Target};
use support::{Copy, GAME, assert_jar_and_fern};

#[test]
fn a_build_with_no_compilers_draws_the_same_from_a_pack_on_either_gpu() {
    let need = |name| {
        env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run scripts/test-shipping"))
    };
    let (shipped, other_driver) = (need("KILN_SHIPPED_GAME"), need("KILN_OTHER_DRIVER"));
    let copy = Copy::new();
    let run = |game: &str, gpu: usize, arguments: &str| {
        let mut command = copy.command(game, arguments);
        copy.run(command.envs((gpu == 1).then_some(("VK_ICD_FILENAMES", &other_driver))))
    };
    let pictures = [0, 1].map(|gpu| {
        let (picture, _) = run(GAME, gpu, &format!("--record {gpu}.ron"));
        let bake = Bake::new(copy.path("assets")).with_recording(copy.path(&format!("{gpu}.ron")));
        let targets = ["desktop", "webgpu"].map(|name| Target::built_in(name).unwrap());
        let baked = targets
            .into_iter()
            .fold(bake, Bake::with_target)
            .write(copy.path(&format!("{gpu}.pack")));
        assert!(baked.unwrap().warnings.iter().all(|it| it.code == shader_kiln::Code::Fallback));
        picture
    });
    let is_bindless = |gpu: usize| {
        fs::read_to_string(copy.path(&format!("{gpu}.ron"))).unwrap().contains("BINDLESS")
    };
    assert!(is_bindless(1), "the second driver should have binding arrays");
    fs::remove_dir_all(copy.path("assets")).unwrap();
    fs::create_dir(copy.path("assets")).unwrap();

    for (gpu, recorded_on) in [(0, 0), (1, 1), (0, 1), (1, 0)] {
        let (picture, counters) = run(&shipped, gpu, &format!("--pack {recorded_on}.pack"));
        println!("recorded on GPU {recorded_on}, run on GPU {gpu}: {counters}");
        assert!(picture == pictures[gpu]);
        assert_jar_and_fern(&picture);
        assert!(counters["pack_hits"].as_u64() > Some(5) && counters["cache_hits"] == 0);
        assert!(counters["failed"] == 0 && counters["rejected"] == 0);
        assert_eq!(counters["compiled"], counters["pack_misses"]);
        // Bindless variants cannot be told from a recording that has none.
        assert!(gpu > recorded_on || counters["compiled"] == 0);
    }
}
