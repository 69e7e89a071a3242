//! How long `shader-kiln lsp` takes to answer an edit: `cargo bench --bench lsp`. The aim is 200 ms.
//!
//! Each edit changes a number, so nothing is in a cache. The time runs until the first diagnostics
//! of that version, which for a surface shader leave out Bevy's passes.
//! `KILN_COMMAND` may name another build of the command.

use std::{
    env, fs,
    io::BufReader,
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const EDITS: u32 = 15;

const GLSL: &str = "#version 450
#include <bevy/mesh3d_io.glsl>
layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform Paint { vec4 tint; };
layout(set = MATERIAL_BIND_GROUP, binding = 1) uniform sampler2D paint;
layout(location = 0) out vec4 pixel;
void main() { pixel = tint * texture(paint, v_uv + sin(globals.time)) * EDIT; }";

const HLSL: &str = "#include <bevy/mesh3d_io.hlsl>
cbuffer Paint { float4 tint; };
Texture2D paint;
SamplerState paint_sampler;
float4 fragment(VertexOutput input) : SV_Target {
    return tint * paint.Sample(paint_sampler, input.uv + sin(globals.time)) * EDIT;
}";

const SLANG: &str = r#"ConstantBuffer<float4> tint;
[shader("fragment")] float4 fragment(float2 uv : TEXCOORD0) : SV_Target { return tint * uv.x * EDIT; }"#;

const WGSL: &str = "#import bevy_pbr::{forward_io::VertexOutput, mesh_view_bindings::globals}
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> tint: vec4<f32>;
@fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return tint * sin(globals.time + in.world_position.x) * EDIT;
}";

const LIT_WGSL: &str = "#import bevy_pbr::{
    forward_io::VertexOutput,
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions::apply_pbr_lighting,
}
@fragment fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    return apply_pbr_lighting(pbr_input_from_standard_material(in, is_front)) * EDIT;
}";

const SURFACE: &str = "#include <bevy/surface.glsl>
uniform sampler2D paint;
void surface(in SurfaceInput i, inout Surface s) { s.base_color = texture(paint, i.uv) * EDIT; }";

struct Server {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn start(folder: &Path) -> Self {
        let program = env::var_os("KILN_COMMAND");
        let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_shader-kiln").into()));
        command.current_dir(folder).args(["lsp", "--cache-dir", "cache"]);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the command");
        let answers = BufReader::new(process.stdout.take().expect("a pipe"));
        let mut server = Self { process, answers };
        server
            .send(Request::new(0.into(), "initialize".into(), json!({"capabilities": {}})).into());
        server.notify("initialized", json!({}));
        server
    }

    fn send(&mut self, message: Message) {
        message.write(self.process.stdin.as_mut().expect("a pipe")).expect("a running server");
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params).into());
    }

    fn diagnostics(&mut self, version: u32) -> Value {
        loop {
            let message = Message::read(&mut self.answers).ok().flatten().expect("an answer");
            if let Message::Notification(mut news) = message
                && news.params["version"] == version
            {
                return news.params["diagnostics"].take();
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The processor time of a process and of its children, in milliseconds. Only Linux tells it.
fn processor_time(process: u32) -> Option<f64> {
    let process = process.to_string();
    let ticks = fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| {
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let times = fields.get(11..15)?.iter().filter_map(|ticks| ticks.parse::<f64>().ok());
        (entry.file_name() == *process || fields[1] == process).then(|| times.sum::<f64>())
    });
    Some(10.0 * ticks.sum::<f64>())
}

fn measure(name: &str, shader: &str, has_mistake: bool) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut server = Server::start(folder.path());
    let path = folder.path().join(name).display().to_string().replace('\\', "/");
    let uri = format!("file:///{}", path.trim_start_matches('/'));
    let document =
        json!({"uri": uri, "languageId": "", "version": 0, "text": shader.replace("EDIT", "0.5")});
    server.notify("textDocument/didOpen", json!({"textDocument": document}));
    server.diagnostics(0);

    let before = processor_time(server.process.id());
    let edit = |version: u32| {
        let edit = if has_mistake { format!("oops{version}") } else { format!("{version}.5") };
        let params = json!({
            "textDocument": {"uri": uri, "version": version},
            "contentChanges": [{"text": shader.replace("EDIT", &edit)}],
        });
        // The pause is that of a quick typist.
        thread::sleep(Duration::from_millis(100));
        let start = Instant::now();
        server.notify("textDocument/didChange", params);
        let found = server.diagnostics(version);
        assert_eq!(found != json!([]), has_mistake, "{name}: {found}");
        start.elapsed().as_millis()
    };
    let mut times: Vec<_> = (1..=EDITS).map(edit).collect();
    times.sort_unstable();
    let spent = processor_time(server.process.id()).zip(before);
    let spent = spent.map_or(f64::NAN, |(after, before)| (after - before) / f64::from(EDITS));
    let (edit, median) = (if has_mistake { "mistake" } else { "valid" }, times[times.len() / 2]);
    println!("{name:<14}{edit:<9}{median:>9}{:>9}{spent:>11.0}", times[times.len() - 1]);
}

fn main() {
    let mut shaders = vec![
        ("plain.frag", GLSL),
        ("plain.hlsl", HLSL),
        ("plain.slang", SLANG),
        ("surface.frag", SURFACE),
    ];
    if !cfg!(bevy_0_20) {
        shaders.extend([("plain.wgsl", WGSL), ("lit.wgsl", LIT_WGSL)]);
    }
    println!(
        "{:<14}{:<9}{:>9}{:>9}{:>11}  (ms)",
        "shader", "edit", "median", "slowest", "processor"
    );
    for (name, shader) in shaders {
        measure(name, shader, false);
        measure(name, shader, true);
    }
}
