//! How time and memory grow with the number of variants: `cargo bench --bench scale`.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use bevy::{render::render_resource::PipelineCache, shader::ShaderDefVal};
use kiln_tests::{Launch, Project, storage_entry};
use shader_kiln::{Bake, Compiler, Folder, Request, pack::Pack};

/// Counts the bytes that are allocated.
struct Counting;

static HELD: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[expect(unsafe_code, reason = "an allocator is unsafe to implement")]
// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn held() -> usize {
    HELD.load(Ordering::Relaxed)
}

/// A compute shader of about the size of a small material.
fn project(variants: u32) -> Project {
    let steps: String =
        (1..=48).map(|n| format!("x = fract(sin(x * {n}.5 + cells[{n}]) * 43.7);\n")).collect();
    let shader = format!(
        "@group(0) @binding(0) var<storage, read_write> cells: array<f32>;
        @compute @workgroup_size(1) fn main() {{ var x = f32(#{{SEED}});\n{steps} cells[0] = x; }}"
    );
    let seeds = Vec::from_iter(0..variants);
    Project::new()
        .with("a.wgsl", shader)
        .with("kiln.ron", format!(r#"(shaders: {{"a.wgsl": (variants: {{"SEED": {seeds:?}}})}})"#))
}

fn modules(variants: u32) {
    let project = project(variants);
    std::fs::remove_file(project.assets().join("kiln.ron")).expect("it was just written");
    let (compiler, files) = (Compiler::default(), Folder::new(project.assets()));
    let compile = |seed| {
        compiler
            .compile(&Request::new("a.wgsl").with_def("SEED", seed), &files)
            .result
            .expect("valid WGSL")
    };
    compile(variants);
    let (start, before) = (Instant::now(), held());
    let modules = Vec::from_iter((0..variants).map(compile));
    let (bytes, spirv) =
        (held() - before, modules.iter().map(|it| it.spirv().len()).sum::<usize>());
    println!(
        "compile {variants}: {:.2?}, holding {bytes} bytes, {:.2} times their SPIR-V",
        start.elapsed(),
        bytes as f64 / spirv as f64
    );
}

/// The time to make a pipeline for each in a running game, and the bytes that it then holds. The
/// driver's own memory is not counted.
fn make_pipelines(launch: Launch, variants: u32) -> (Duration, usize) {
    let has_plugin = launch.plugin.is_some();
    let mut game = launch.start();
    let _shader = game.load::<bevy::shader::Shader>("a.wgsl");
    game.go_quiet();
    let (start, before) = (Instant::now(), held());
    let queue = |seed| {
        let mut descriptor = game.compute_descriptor("a.wgsl", &[storage_entry(0)]);
        descriptor.shader_defs.push(ShaderDefVal::UInt("SEED".into(), seed));
        if has_plugin {
            bevy_shader_kiln::use_variants(&mut descriptor);
        }
        game.render_world().resource::<PipelineCache>().queue_compute_pipeline(descriptor)
    };
    // One wait for all would outlast the harness's patience.
    for id in Vec::from_iter((0..variants).map(queue)) {
        game.until("the next is ready", |game| {
            game.render_world().resource::<PipelineCache>().get_compute_pipeline(id).is_some()
        });
    }
    let time = start.elapsed();
    game.go_quiet();
    (time, held() - before)
}

fn game(variants: u32) {
    let project = project(1);
    let (stock_time, stock_bytes) = make_pipelines(project.launch().stock(), variants);
    let (time, bytes) = make_pipelines(project.launch(), variants);
    println!("game {variants}: {time:.2?}, holding {bytes} bytes");
    println!("stock game {variants}: {stock_time:.2?}, holding {stock_bytes} bytes");
    println!("memory_over_stock_{variants}: {:.2}x", bytes as f64 / stock_bytes as f64);
}

fn pack(variants: u32) {
    let project = project(variants);
    let (file, start) = (project.root().join("a.pack"), Instant::now());
    let baked = Bake::new(project.assets()).write(&file).expect("valid WGSL");
    let (baking, start) = (start.elapsed(), Instant::now());
    let pack = Pack::open(&file).expect("it was just baked");
    let opening = start.elapsed();
    assert_eq!(pack.list().len(), variants as usize);
    println!("bake {variants}: {baking:.2?}, {} bytes, opened in {opening:.2?}", baked.bytes);
    println!("open_vs_bake_{variants}: {:.0}x", baking.as_secs_f64() / opening.as_secs_f64());
}

fn main() {
    // Cargo passes `--bench`; any other argument picks a part.
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let parts = [("modules", modules as fn(u32)), ("pack", pack), ("game", game)];
    for (name, run) in parts {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            [1_000, 10_000].into_iter().for_each(run);
        }
    }
}
