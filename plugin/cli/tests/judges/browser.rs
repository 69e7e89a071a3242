//! Chromium, which compiles and runs WGSL in WebGPU and GLSL in WebGL 2, on its software GPU.

use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::chromium::Chromium;

/// How long the page may go without asking for anything, before it is taken to have hung.
const PATIENCE: Duration = Duration::from_secs(300);

/// One thing for the page to do. `browser.html` says how each is done.
pub struct Job(Value);

impl Job {
    /// Compiles WGSL, and makes a pipeline of each entry point.
    pub fn build_wgsl(code: &str) -> Self {
        Self(json!({"kind": "buildWgsl", "code": code}))
    }

    /// Compiles a GLSL vertex or fragment shader, and links it with a shader that fits it.
    pub fn build_glsl(code: &str, is_vertex: bool) -> Self {
        Self(json!({"kind": "buildGlsl", "code": code, "isVertex": is_vertex}))
    }

    /// Runs workgroups of a WGSL compute shader. It reads `input` at binding 0 of group 0, and
    /// writes `count` floats at binding 1.
    pub fn compute(code: &str, input: &[f32], count: usize, workgroups: u32) -> Self {
        Self(
            json!({"kind": "compute", "code": code, "input": input, "count": count, "workgroups": workgroups}),
        )
    }

    /// Draws a row of pixels with a WGSL or GLSL fragment shader, and gives their channels as floats.
    /// Its one uniform buffer holds `input`, and each texture is 2 by 1 with 3 layers, and
    /// red on the left and green on the right. The vertex stage writes a `vec4` at location 0,
    /// which is (0.25, 0.5, 0.75, 1), and a `vec2` at location 2, which goes from 0 to 1.
    pub fn draw(code: &str, input: &[f32], pixels: usize) -> Self {
        let kind = if code.starts_with("#version") { "drawGlsl" } else { "drawWgsl" };
        Self(json!({"kind": kind, "code": code, "input": input, "pixels": pixels}))
    }
}

/// For each job, the floats that it read back or the browser's complaint.
pub fn judge(jobs: impl IntoIterator<Item = Job>) -> Vec<Result<Vec<f32>, String>> {
    let jobs: Vec<_> = jobs.into_iter().map(|job| job.0).collect();
    let server = Server::http("127.0.0.1:0").unwrap();
    let mut browser = Chromium::open(&format!("http://{}/", server.server_addr()));

    let (mut verdicts, mut waited) = (Vec::new(), Duration::ZERO);
    while verdicts.len() < jobs.len() {
        let step = Duration::from_secs(1);
        let Some(mut request) = server.recv_timeout(step).unwrap() else {
            waited += step;
            let is_alive = browser.is_running() && waited < PATIENCE;
            assert!(is_alive, "chromium stopped answering:\n{}", browser.log());
            continue;
        };
        waited = Duration::ZERO;
        let (kind, body) = match request.url() {
            "/" => ("text/html", include_str!("browser.html").to_owned()),
            "/jobs" => ("application/json", json!(jobs).to_string()),
            "/verdict" => {
                verdicts.push(verdict(&serde_json::from_reader(request.as_reader()).unwrap()));
                ("text/plain", String::new())
            }
            _ => ("text/plain", String::new()),
        };
        let header = Header::from_bytes("Content-Type", kind).unwrap();
        request.respond(Response::from_string(body).with_header(header)).unwrap();
    }
    verdicts
}

fn verdict(answer: &Value) -> Result<Vec<f32>, String> {
    if let Some(trouble) = answer["trouble"].as_str() {
        panic!("the browser cannot judge: {trouble}");
    }
    match answer["values"].as_array() {
        Some(values) => {
            Ok(values.iter().map(|bits| f32::from_bits(bits.as_u64().unwrap() as u32)).collect())
        }
        None => Err(answer["complaint"].as_str().unwrap().to_owned()),
    }
}
