//! From a variant being asked for to its wgpu module existing.

use std::{
    collections::HashSet,
    fs,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use bevy::{
    asset::{AssetId, uuid::Uuid},
    prelude::*,
    render::{
        render_resource::{PipelineCache, PipelineDescriptor},
        renderer::{RenderAdapter, RenderDevice},
    },
    shader::{ShaderCache, ShaderCacheError, ShaderCacheSource, ShaderDefVal, ValidateShader},
};
use bevy_shader_kiln::{CacheLocation, ShaderKilnPlugin, bench::Start};
use kiln_tests::{Game, Project, View};

use crate::{median, print_ratio};

const ROUNDS: usize = 7;

type Modules = ShaderCache<wgpu::ShaderModule, RenderDevice>;

/// What Bevy's pipeline cache does with a shader, which it keeps private.
#[expect(unsafe_code, reason = "Bevy makes its modules unchecked")]
fn load_module(
    device: &RenderDevice,
    source: ShaderCacheSource,
    _: &ValidateShader,
) -> Result<wgpu::ShaderModule, ShaderCacheError> {
    let source = match source {
        ShaderCacheSource::SpirV(bytes) => wgpu::util::make_spirv(bytes),
        ShaderCacheSource::Wgsl(text) => wgpu::ShaderSource::Wgsl(text.into()),
        ShaderCacheSource::Naga(module) => {
            wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module))
        }
    };
    // SAFETY: the module never runs.
    Ok(unsafe { device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }) })
}

fn stages(descriptor: &PipelineDescriptor) -> Vec<(AssetId<Shader>, Vec<ShaderDefVal>)> {
    let PipelineDescriptor::RenderPipelineDescriptor(it) = descriptor else { return Vec::new() };
    let fragment = it.fragment.iter().map(|it| (it.shader.id(), it.shader_defs.clone()));
    [(it.vertex.shader.id(), it.vertex.shader_defs.clone())].into_iter().chain(fragment).collect()
}

/// Stock Bevy after it has drawn the scene, and the material pipelines that it used.
struct Scene {
    game: Game,
    pipelines: Vec<PipelineDescriptor>,
}

impl Scene {
    fn new(project: &Project, passthrough: bool) -> Self {
        let launch = project.launch().stock();
        let mut game = if passthrough { launch.with_passthrough() } else { launch }.start();
        for view in [View::Forward, View::Deferred] {
            game.show_pbr(view);
            let camera = game.camera_3d();
            game.world().entity_mut(camera).insert(if view == View::Forward {
                Msaa::Sample4
            } else {
                Msaa::Off
            });
            game.settle();
        }
        let is_material = |def: &ShaderDefVal| matches!(def, ShaderDefVal::UInt(name, _) if name == "MATERIAL_BIND_GROUP");
        let mut seen = HashSet::new();
        let all =
            game.render_world().resource::<PipelineCache>().pipelines().map(|it| &it.descriptor);
        let distinct = all.filter(|it| {
            stages(it).iter().any(|(_, defs)| defs.iter().any(is_material))
                && seen.insert(stages(it))
        });
        let copy = |descriptor: &PipelineDescriptor| match descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(it) => {
                Some(PipelineDescriptor::RenderPipelineDescriptor(it.clone()))
            }
            PipelineDescriptor::ComputePipelineDescriptor(_) => None,
        };
        let pipelines = distinct.filter_map(copy).collect();
        Self { game, pipelines }
    }

    fn global_def(&self) -> ShaderDefVal {
        let buffers = self.game.device().limits().max_storage_buffers_per_shader_stage;
        ShaderDefVal::UInt("AVAILABLE_STORAGE_BUFFER_BINDINGS".into(), buffers)
    }

    /// Bevy's shader cache as it is at start-up.
    fn modules(&self) -> Modules {
        let (device, adapter) =
            (self.game.device(), self.game.render_world().resource::<RenderAdapter>());
        let mut modules = Modules::new(
            device.clone(),
            device.features(),
            adapter.get_downlevel_capabilities().flags,
            load_module,
        );
        for (id, shader) in self.game.app.world().resource::<Assets<Shader>>().iter() {
            let mut shader = shader.clone();
            shader.shader_defs.push(self.global_def());
            modules.set_shader(id, shader);
        }
        modules
    }

    /// Bevy holds one lock for the whole of each, so more threads would only wait.
    fn stock(&self) -> Duration {
        let mut modules = self.modules();
        let start = Instant::now();
        for (id, defs) in self.pipelines.iter().flat_map(stages) {
            modules.get(0, id, &defs).expect("Bevy's own shader");
        }
        start.elapsed()
    }

    /// Our work is shared among threads. Bevy's part of it is under its lock, as above.
    fn ours(&self, project: &Project, threads: usize) -> Duration {
        let plugin = ShaderKilnPlugin::default().with_cache(CacheLocation::Folder(project.cache()));
        let kiln = Start::new(&plugin, self.game.app.world(), self.game.render_world());
        shader_kiln::unstable::forget_composers();
        let (modules, next) = (Mutex::new(self.modules()), AtomicUsize::new(0));
        let (pipelines, global_def) = (&self.pipelines, self.global_def());
        let work = || loop {
            let place = next.fetch_add(1, Ordering::Relaxed);
            let Some(pipeline) = pipelines.get(place) else { return };
            for ((stage, mut shader), (_, defs)) in
                (0..).zip(kiln.shaders(pipeline).expect("it compiles")).zip(stages(pipeline))
            {
                let (id, mut modules) = (
                    Uuid::from_u64_pair(place as u64, stage).into(),
                    modules.lock().expect("no panic"),
                );
                shader.shader_defs.push(global_def.clone());
                modules.set_shader(id, shader);
                modules.get(0, id, &defs).expect("wgpu takes it");
            }
        };
        let start = Instant::now();
        thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
        start.elapsed()
    }
}

pub fn run() {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let project = Project::new();
    for passthrough in [false, true] {
        let scene = Scene::new(&project, passthrough);
        let variants = HashSet::<_>::from_iter(scene.pipelines.iter().flat_map(stages)).len();
        assert!(variants >= 48, "{variants}");
        eprintln!("{variants} variants in {} pipelines, {cores} cores", scene.pipelines.len());
        for (suffix, threads) in [("", cores), ("_on_one_thread", 1)] {
            let [mut stock, mut cold, mut warm] = [const { Vec::new() }; 3];
            for _ in 0..ROUNDS {
                let _ = fs::remove_dir_all(project.cache());
                stock.push(scene.stock());
                cold.push(scene.ours(&project, threads));
                warm.push(scene.ours(&project, threads));
            }
            let [stock, cold, warm] = [stock, cold, warm].map(median);
            let names =
                if passthrough { ["passthrough_cold", "passthrough"] } else { ["cold", "warm"] };
            print_ratio(&format!("{}_vs_stock{suffix}", names[0]), stock, cold);
            print_ratio(&format!("{}_vs_stock{suffix}", names[1]), stock, warm);
        }
    }
}
