//! Serves the game on loopback, and has Chromium play it until it has taken its screenshot.

use std::{
    fs::{self, File},
    net::TcpStream,
    path::Path,
    time::{Duration, Instant},
};

use image::RgbImage;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::chromium::Chromium;

/// How long one visit may take, before the game is taken to have hung.
const PATIENCE: Duration = Duration::from_secs(400);
const PAGE: &str = include_str!("page.html");

/// What a host does when it is asked for a file that it does not have.
#[derive(Clone, Copy)]
pub enum WhenMissing {
    NotFound,
    /// It answers with its index page and a status of 200, as hosts of single-page apps do.
    IndexPage,
}

/// What the page and the server saw.
pub struct Visit {
    pub picture: RgbImage,
    pub counters: Value,
    pub console: String,
    /// The paths under the asset folder that the game asked for, in order.
    pub requests: Vec<String>,
    /// For each pipeline that the browser was asked to make, the number of the frame.
    pub pipeline_frames: Vec<u64>,
    pub recording: Option<String>,
}

/// `game` is the folder with the wasm file, and `flags` are as on the command line.
pub fn visit(game: &Path, assets: &Path, when_missing: WhenMissing, flags: &str) -> Visit {
    let server = Server::http("127.0.0.1:0").unwrap();
    let mut browser = Chromium::open(&format!("http://{}/", server.server_addr()));
    let flags = Vec::from_iter(flags.split_whitespace().chain(["--screenshot=screenshot.png"]));
    let (mut picture, mut requests, start) = (None, Vec::new(), Instant::now());
    loop {
        let is_in_time = start.elapsed() < PATIENCE;
        assert!(browser.is_running() && is_in_time, "no screenshot came:\n{}", browser.log());
        let Some(mut request) = server.recv_timeout(Duration::from_secs(1)).unwrap() else {
            // tiny_http can leave one of several new connections waiting until another one closes.
            drop(TcpStream::connect(server.server_addr().to_string()));
            continue;
        };
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).unwrap();
        let url = request.url().to_owned();
        match url.as_str() {
            "/" => send_text(request, "text/html", PAGE),
            "/flags" => send_text(request, "application/json", &json!(flags).to_string()),
            "/crash" => panic!("the game has crashed:\n{}", String::from_utf8_lossy(&body)),
            "/screenshot" => {
                picture = Some(image::load_from_memory(&body).unwrap().into_rgb8());
                send_text(request, "text/plain", "");
            }
            "/report" => {
                return Visit::new(
                    picture.unwrap(),
                    requests,
                    serde_json::from_slice(&body).unwrap(),
                );
            }
            _ => match url.strip_prefix("/assets/") {
                Some(path) => {
                    requests.push(path.to_owned());
                    send_file(request, &assets.join(path), when_missing);
                }
                None => send_file(request, &game.join(&url[1..]), WhenMissing::NotFound),
            },
        }
    }
}

impl Visit {
    fn new(picture: RgbImage, requests: Vec<String>, report: Value) -> Self {
        let lines: Vec<String> = serde_json::from_value(report["consoleLines"].clone()).unwrap();
        let visit = Self {
            picture,
            counters: report["counters"].clone(),
            console: lines.join("\n"),
            requests,
            pipeline_frames: serde_json::from_value(report["pipelineFrames"].clone()).unwrap(),
            recording: report["recording"].as_str().map(str::to_owned),
        };
        // The test harness shows this if a test fails.
        println!("{}\n{}\n{:?}", visit.console, visit.counters, visit.requests);
        visit
    }

    /// Leaves the picture in a folder, for a person to look at.
    pub fn keep_picture(&self, folder: &Path, name: &str) {
        fs::create_dir_all(folder).unwrap();
        self.picture.save(folder.join(name).with_extension("png")).unwrap();
    }
}

fn content_type(kind: &str) -> Header {
    Header::from_bytes("Content-Type", kind).unwrap()
}

fn send_text(request: Request, kind: &str, text: &str) {
    request.respond(Response::from_string(text).with_header(content_type(kind))).unwrap();
}

fn send_file(request: Request, path: &Path, when_missing: WhenMissing) {
    let kind = match path.extension().and_then(|extension| extension.to_str()) {
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    match (File::open(path), when_missing) {
        (Ok(file), _) => {
            request.respond(Response::from_file(file).with_header(content_type(kind))).unwrap();
        }
        (Err(_), WhenMissing::NotFound) => request.respond(Response::empty(404)).unwrap(),
        (Err(_), WhenMissing::IndexPage) => send_text(request, "text/html", PAGE),
    }
}
