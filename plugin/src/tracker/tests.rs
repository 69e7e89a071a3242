//! Drives the tracker through a model of a game: files that are saved, and jobs that end in any order.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{prelude::*, test_runner::RngSeed};

use super::{Domain, Effect, Event, JobId, Owner, PipelineId, Tracker};

const SHADERS: usize = 4;
/// The shaders that import the one WGSL module.
const IMPORTERS: [usize; 2] = [0, 2];

/// One save of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Save {
    /// It counts all saves of all files.
    number: u32,
    text: Text,
    /// How often the module had been edited, if the file imports it.
    module_edits: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Text {
    Good,
    Broken,
    /// It imports a module that never loads.
    Unresolved,
}

#[derive(Clone, Debug, PartialEq)]
struct ModelBuild {
    saves: Vec<Save>,
    works: Vec<bool>,
}

struct Model;

impl Domain for Model {
    type ShaderId = usize;
    type Snapshot = Save;
    type Build = ModelBuild;

    fn misses_a_module(save: &Save) -> bool {
        save.text == Text::Unresolved
    }

    fn edited_modules(old: &Save, new: &Save) -> Vec<String> {
        Vec::from_iter((old.module_edits != new.module_edits).then(|| "module".to_owned()))
    }

    fn imports(save: &Save, _: &str) -> bool {
        save.module_edits.is_some()
    }

    fn stage_works(build: &ModelBuild, stage: usize) -> bool {
        build.works[stage]
    }
}

enum ModelJob {
    /// It sees the file as it is when the job starts.
    Read {
        found: Save,
        known: Option<Save>,
    },
    Compile,
    Build(Vec<Save>),
}

#[derive(Clone, Debug)]
enum Step {
    /// Saves these files at once, as an edit to a header that they share does.
    Save(Vec<usize>, Text),
    /// Edits the module, which leaves each of its importers good or not.
    EditModule([Text; 2]),
    Queue(Vec<usize>),
    /// Ends one of the jobs in flight. It may be one that was cancelled.
    EndJob(usize),
    /// The same, but a build panics.
    Panic(usize),
    FailAtDraw(usize),
    Unload(usize),
    LoseDevice,
    SettleModules,
}

struct Game {
    tracker: Tracker<Model>,
    files: [Save; SHADERS],
    save_count: u32,
    module_edits: u32,
    /// The saves that have failed at draw time.
    condemned: BTreeSet<Save>,
    pipelines: Vec<Vec<usize>>,
    jobs: Vec<(JobId, ModelJob)>,
    served: BTreeMap<PipelineId, ModelBuild>,
    announced: BTreeMap<usize, Save>,
}

fn works(build: &ModelBuild) -> bool {
    build.works.iter().all(|works| *works)
}

impl Game {
    /// The last shader is foreign.
    fn new() -> Self {
        let mut game = Self {
            tracker: Tracker::default(),
            files: [Save { number: 0, text: Text::Good, module_edits: None }; SHADERS],
            save_count: 0,
            module_edits: 0,
            condemned: BTreeSet::new(),
            pipelines: Vec::new(),
            jobs: Vec::new(),
            served: BTreeMap::new(),
            announced: BTreeMap::new(),
        };
        for shader in 0..SHADERS {
            game.write(shader, Text::Good);
        }
        game.send((0..SHADERS).map(Self::added).chain([Event::Started]).collect());
        game
    }

    fn added(shader: usize) -> Event<Model> {
        let owner = if shader == SHADERS - 1 { Owner::Foreign } else { Owner::Game };
        Event::ShaderAdded(shader, owner)
    }

    fn write(&mut self, shader: usize, text: Text) {
        self.save_count += 1;
        let module_edits = IMPORTERS.contains(&shader).then_some(self.module_edits);
        self.files[shader] = Save { number: self.save_count, text, module_edits };
    }

    fn send(&mut self, events: Vec<Event<Model>>) {
        for effect in self.tracker.handle(events) {
            match effect {
                Effect::Read { job, shader, known } => {
                    self.jobs.push((job, ModelJob::Read { found: self.files[shader], known }));
                }
                Effect::Compile { job, .. } => self.jobs.push((job, ModelJob::Compile)),
                Effect::Build { job, snapshots, .. } => {
                    self.jobs.push((job, ModelJob::Build(snapshots)));
                }
                Effect::Serve(pipeline, build) => {
                    self.served.insert(pipeline, build);
                }
                Effect::Withdraw(pipeline) => {
                    self.served.remove(&pipeline);
                }
                Effect::Announce { shader, .. } => {
                    self.announced.insert(shader, *self.tracker.saved(shader).unwrap());
                }
                Effect::Cancel(_) | Effect::Loaded(_) => {}
            }
        }
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Save(shaders, text) => {
                for shader in &shaders {
                    self.write(*shader, text);
                }
                self.send(shaders.into_iter().map(Event::ShaderChanged).collect());
            }
            Step::EditModule(texts) => {
                self.module_edits += 1;
                for (shader, text) in IMPORTERS.into_iter().zip(texts) {
                    self.write(shader, text);
                }
                self.send(IMPORTERS.map(Event::ShaderChanged).into());
            }
            Step::Queue(shaders) => {
                // Pipelines of two stages stand for materials, which have variants.
                let has_variants = shaders.len() == 2;
                self.pipelines.push(shaders.clone());
                self.send(vec![Event::PipelineQueued { shaders, has_variants }]);
            }
            Step::EndJob(choice) => self.end_job(choice, false),
            Step::Panic(choice) => self.end_job(choice, true),
            Step::FailAtDraw(shader) => {
                if self.tracker.is_in_use(shader) {
                    self.condemned.extend(self.tracker.live(shader));
                    self.send(vec![Event::LiveVersionFailed(shader)]);
                }
            }
            Step::Unload(shader) => {
                self.send(vec![Event::ShaderRemoved(shader)]);
                self.send(vec![Self::added(shader)]);
            }
            Step::LoseDevice => {
                self.served.clear();
                self.send(vec![Event::DeviceChanged]);
                for shaders in std::mem::take(&mut self.pipelines) {
                    self.step(Step::Queue(shaders));
                }
            }
            Step::SettleModules => self.send(vec![Event::ModulesSettled]),
        }
    }

    fn end_job(&mut self, choice: usize, panics: bool) {
        if self.jobs.is_empty() {
            return;
        }
        let (id, job) = self.jobs.remove(choice % self.jobs.len());
        let event = match job {
            ModelJob::Read { found, known } => {
                Event::ReadEnded(id, Some(found).filter(|found| Some(*found) != known))
            }
            ModelJob::Compile => Event::CompileEnded(id),
            ModelJob::Build(saves) => {
                let is_good =
                    |save: &Save| save.text == Text::Good && !self.condemned.contains(save);
                let works = saves.iter().map(|save| !panics && is_good(save)).collect();
                Event::BuildEnded(id, ModelBuild { saves, works })
            }
        };
        self.send(vec![event]);
    }

    /// Ends every job, in an order that the seed decides. `check` sees each state on the way.
    fn settle_checking(&mut self, mut seed: usize, mut check: impl FnMut(&Self)) {
        for _ in 0..10_000 {
            if self.jobs.is_empty() {
                self.step(Step::SettleModules);
                if self.jobs.is_empty() {
                    return;
                }
            }
            seed = seed.wrapping_mul(31).wrapping_add(7);
            self.end_job(seed >> 3, false);
            check(self);
        }
        panic!("the jobs never ended");
    }

    fn settle(&mut self, seed: usize) {
        self.settle_checking(seed, |_| {});
    }

    fn newest_saves(&self, pipeline: PipelineId) -> Vec<Save> {
        self.pipelines[pipeline].iter().map(|shader| self.files[*shader]).collect()
    }
}

fn shaders(most: usize) -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..SHADERS, 1..=most)
}

/// What an artist and a game do, with no accidents.
fn ordinary_step() -> impl Strategy<Value = Step> {
    let text = prop::sample::select(&[Text::Good, Text::Good, Text::Broken, Text::Unresolved][..]);
    prop_oneof![
        1 => [text.clone(), text.clone()].prop_map(Step::EditModule),
        3 => (shaders(3), text).prop_map(|(shaders, text)| Step::Save(shaders, text)),
        2 => shaders(2).prop_map(Step::Queue),
        14 => any::<usize>().prop_map(Step::EndJob),
        1 => Just(Step::SettleModules),
    ]
}

fn any_steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        40 => ordinary_step(),
        2 => any::<usize>().prop_map(Step::Panic),
        2 => (0..SHADERS).prop_map(Step::FailAtDraw),
        1 => (0..SHADERS).prop_map(Step::Unload),
        1 => Just(Step::LoseDevice),
    ];
    prop::collection::vec(step, 0..120)
}

fn after(steps: Vec<Step>) -> Game {
    let mut game = Game::new();
    for step in steps {
        game.step(step);
    }
    game
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pending_always_reaches_zero(steps in any_steps(), seed: usize) {
        let mut game = after(steps);
        game.settle(seed);
        prop_assert!(game.tracker.is_idle());
        for pipeline in 0..game.pipelines.len() {
            prop_assert!(!game.tracker.is_pending(pipeline));
            prop_assert_eq!(game.served.get(&pipeline), game.tracker.served(pipeline));
            prop_assert!(game.served.contains_key(&pipeline));
        }
        for shader in 0..SHADERS - 1 {
            prop_assert!(!game.tracker.is_busy(shader));
            prop_assert_eq!(game.announced[&shader], game.files[shader]);
        }
    }

    #[test]
    fn the_newest_good_save_wins(steps in any_steps(), seed: usize) {
        let mut game = after(steps);
        game.step(Step::Save((0..SHADERS).collect(), Text::Good));
        game.settle(seed);
        for pipeline in 0..game.pipelines.len() {
            let build = &game.served[&pipeline];
            prop_assert!(works(build));
            prop_assert_eq!(&build.saves, &game.newest_saves(pipeline));
        }
    }

    #[test]
    fn no_save_breaks_a_pipeline_that_works(steps in prop::collection::vec(ordinary_step(), 0..150)) {
        let mut game = Game::new();
        for step in steps {
            let before = game.served.clone();
            game.step(step);
            for (pipeline, old) in before.iter().filter(|(_, old)| works(old)) {
                let new = &game.served[pipeline];
                prop_assert!(works(new), "{old:?} became {new:?}");
                prop_assert!(old.saves.iter().zip(&new.saves).all(|(old, new)| old <= new));
            }
        }
    }

    #[test]
    fn stages_that_change_together_swap_together(steps in any_steps(), edited in shaders(4), seed: usize) {
        let mut game = after(steps);
        game.step(Step::Save((0..SHADERS).collect(), Text::Good));
        game.settle(seed);
        let before = game.served.clone();
        game.step(Step::Save(edited, Text::Good));
        game.settle_checking(seed, |game| {
            for (pipeline, old) in &before {
                let saves = &game.served[pipeline].saves;
                assert!(*saves == old.saves || *saves == game.newest_saves(*pipeline), "{saves:?}");
            }
        });
    }
}

fn drawing_with(shaders: Vec<usize>) -> Game {
    let mut game = after(vec![Step::Queue(shaders)]);
    game.settle(0);
    game
}

#[test]
fn a_good_save_waits_for_the_broken_stage_that_changed_with_it() {
    let mut game = drawing_with(vec![0, 1]);
    let before = game.served[&0].clone();
    game.step(Step::Save(vec![1], Text::Broken));
    game.step(Step::Save(vec![0], Text::Good));
    game.settle(0);
    assert_eq!((&game.served[&0], game.tracker.held_by(0)), (&before, Some(1)));

    game.step(Step::Save(vec![1], Text::Good));
    game.settle(0);
    assert_eq!(game.served[&0].saves, game.newest_saves(0));
}

#[test]
fn an_edit_to_a_shared_module_goes_live_in_all_its_importers_or_in_none() {
    for seed in 0..16 {
        let mut game = after(IMPORTERS.map(|shader| Step::Queue(vec![shader])).into());
        game.settle(seed);
        let before = game.served.clone();
        game.step(Step::EditModule([Text::Good, Text::Broken]));
        game.settle(seed);
        assert_eq!((&game.served, game.tracker.held_by(0)), (&before, Some(2)));

        game.step(Step::EditModule([Text::Good; 2]));
        game.settle_checking(seed, |game| {
            let [first, second] = [0, 1].map(|id| game.served[&id].saves[0].module_edits);
            assert_eq!(first, second);
        });
        assert_eq!(game.served[&0].saves, game.newest_saves(0));
    }
}

#[test]
fn a_failure_at_draw_time_goes_back_one_version_whichever_build_ends_first() {
    for seed in 0..16 {
        let mut game = drawing_with(vec![0]);
        let before = game.served[&0].clone();
        game.step(Step::Save(vec![0], Text::Good));
        game.settle(seed);
        game.step(Step::FailAtDraw(0));
        assert!(game.served.is_empty());
        game.settle(seed);
        assert_eq!(game.served[&0], before);
    }
}

#[test]
fn a_build_that_never_ends_does_not_keep_out_the_next_save() {
    let mut game = drawing_with(vec![0]);
    game.step(Step::Save(vec![0], Text::Good));
    game.step(Step::EndJob(0));
    assert!(matches!(game.jobs.drain(..).as_slice(), [(_, ModelJob::Build(_))]));

    game.step(Step::Save(vec![0], Text::Good));
    game.settle(0);
    assert_eq!(game.served[&0].saves, game.newest_saves(0));
    assert!(game.tracker.is_idle());
}

#[test]
fn a_foreign_shader_is_read_only_once_a_pipeline_uses_it() {
    let mut game = drawing_with(vec![0]);
    assert!(game.tracker.last_read(SHADERS - 1).is_none());
    game.step(Step::Queue(vec![SHADERS - 1]));
    game.settle(0);
    assert!(works(&game.served[&1]));
}
