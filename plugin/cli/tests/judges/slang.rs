//! slangc, as a compiler of HLSL. What it compiles can be run on this machine's Vulkan driver.

use std::{fs, process::Command};

use regex::Regex;
use shader_kiln::Stage;
use wgpu::util::DeviceExt;

/// The name that naga gave the one entry point of a stage, which is the last function that it wrote.
fn entry_point(hlsl: &str) -> String {
    let definition = Regex::new(r"(?m)^[\w ]+ (\w+)\(.*\).*\n\{").unwrap();
    definition.captures_iter(hlsl).last().expect("the text has a function")[1].to_owned()
}

/// Respells things in wgpu's HLSL that FXC and DXC take and Slang does not: a global constant that
/// names a sampler in a heap or is made by a call, and a cast of zero to an array of arrays.
fn in_slangs_dialect(hlsl: &str) -> String {
    let zeroes = Regex::new(r"(=|return) \(\w+(\[\d+\]){2,}\)0;").unwrap();
    let sampler = Regex::new(r"(?m)^static const Sampler\w*State (\w+) = (.*);$").unwrap();
    let mut text = zeroes.replace_all(&sampler.replace_all(hlsl, ""), "$1 {};").into_owned();
    for found in sampler.captures_iter(hlsl) {
        let argument = Regex::new(&format!(r"([( ]){}([,)])", &found[1])).unwrap();
        text = argument.replace_all(&text, format!("${{1}}{}${{2}}", &found[2])).into_owned();
    }
    let called = Regex::new(r"(?m)^static const (.* = (Construct|ZeroValue))").unwrap();
    called.replace_all(&text, "static $1").into_owned()
}

fn slangc(hlsl: &str, stage: Stage, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("shader.hlsl"), in_slangs_dialect(hlsl)).unwrap();
    let mut command = Command::new("slangc");
    command.current_dir(&folder).args(["shader.hlsl", "-entry", &entry_point(hlsl)]);
    super::run(command.args(["-stage", &stage.to_string(), "-o", "output"]).args(arguments))?;
    Ok(fs::read(folder.path().join("output")).unwrap())
}

/// Compiles the last entry point of the text for Direct3D, as far as slangc goes without DXC.
pub fn compile(hlsl: &str, stage: Stage) -> Result<(), String> {
    slangc(hlsl, stage, &["-target", "hlsl"]).map(drop)
}

/// A Vulkan device that takes SPIR-V as it is, so that naga has no further part in the result.
pub struct Driver(wgpu::Device, wgpu::Queue);

impl Driver {
    pub fn open() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: wgpu::Backends::VULKAN,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
        let wanted = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::PASSTHROUGH_SHADERS,
            ..Default::default()
        };
        let device = adapter.expect("there is a Vulkan driver").request_device(&wanted);
        let (device, queue) = pollster::block_on(device).unwrap();
        device.set_device_lost_callback(|_, reason| eprintln!("the device was lost: {reason}"));
        Self(device, queue)
    }

    /// Compiles a compute shader with Direct3D's packing rules, and runs one workgroup. It reads
    /// `input` from `b0` or `t0`, and writes `count` floats to `u0`.
    pub fn compute(&self, hlsl: &str, input: &[f32], count: usize) -> Result<Vec<f32>, String> {
        // Debian's lavapipe refuses the copies that slangc writes for later versions of SPIR-V.
        let to_spirv = ["-target", "spirv", "-profile", "spirv_1_3", "-O0"];
        // naga marks every matrix `row_major`, and slangc overlooks that on an array of them.
        let packing = ["-fvk-use-dx-layout", "-matrix-layout-row-major"];
        let shifts = ["-fvk-b-shift", "0", "0", "-fvk-t-shift", "0", "0", "-fvk-u-shift", "1", "0"];
        let spirv = slangc(hlsl, Stage::Compute, &[&to_spirv[..], &packing, &shifts].concat())?;
        let input_type = if !hlsl.contains("\nByteAddressBuffer ") {
            wgpu::BufferBindingType::Uniform
        } else {
            wgpu::BufferBindingType::Storage { read_only: true }
        };
        Ok(self.dispatch(&self.pipeline(&self.unchecked_module(&spirv), input_type), input, count))
    }

    /// Runs one of our own modules as a game would, through naga. It reads `input` from a uniform
    /// buffer at binding 0, and writes `count` floats to binding 1.
    pub fn compute_ours(&self, spirv: &[u8], input: &[f32], count: usize) -> Vec<f32> {
        let source = wgpu::util::make_spirv(spirv);
        let module =
            self.0.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        self.dispatch(&self.pipeline(&module, wgpu::BufferBindingType::Uniform), input, count)
    }

    #[expect(unsafe_code, reason = "wgpu cannot check such a module")]
    fn unchecked_module(&self, spirv: &[u8]) -> wgpu::ShaderModule {
        let source = wgpu::ShaderModuleDescriptorPassthrough {
            spirv: Some(wgpu::util::make_spirv_raw(spirv)),
            #[cfg(bevy_0_20)]
            entry_points: vec![wgpu::PassthroughShaderEntryPoint {
                name: "main".into(),
                workgroup_size: (0, 0, 0),
            }]
            .into(),
            ..Default::default()
        };
        // SAFETY: slangc wrote it, for the layout that `pipeline` makes.
        unsafe { self.0.create_shader_module_passthrough(source) }
    }

    fn pipeline(
        &self,
        module: &wgpu::ShaderModule,
        input_type: wgpu::BufferBindingType,
    ) -> wgpu::ComputePipeline {
        let Self(device, _) = self;
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let entries = &[
            entry(0, input_type),
            entry(1, wgpu::BufferBindingType::Storage { read_only: false }),
        ];
        let group = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&group)],
            ..Default::default()
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        })
    }

    fn dispatch(&self, pipeline: &wgpu::ComputePipeline, input: &[f32], count: usize) -> Vec<f32> {
        use wgpu::BufferUsages as Usages;
        let Self(device, queue) = self;
        let buffer = |floats: &[f32], usage| {
            let contents = bytemuck::cast_slice(floats);
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let unwritten = vec![-1.0; count];
        let bound = [input, &unwritten]
            .map(|floats| buffer(floats, Usages::UNIFORM | Usages::STORAGE | Usages::COPY_SRC));
        let copy = buffer(&unwritten, Usages::MAP_READ | Usages::COPY_DST);
        let entries = &[0, 1].map(|binding| wgpu::BindGroupEntry {
            binding,
            resource: bound[binding as usize].as_entire_binding(),
        });
        let layout = &pipeline.get_bind_group_layout(0);
        let group =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&bound[1], 0, &copy, 0, None);
        queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let bytes = copy.get_mapped_range(..);
        #[cfg(bevy_0_20)]
        let bytes = bytes.unwrap();
        bytemuck::pod_collect_to_vec(&bytes)
    }
}
