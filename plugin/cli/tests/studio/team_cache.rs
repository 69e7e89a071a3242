//! `--team-cache`, with real stores.

use std::{
    env, fs,
    net::TcpListener,
    process::Command,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::{
    program,
    servers::{SECRET, Server},
    support::{glsl, project, run, write},
};

const ALL_COMPILED: &str = "(8 compiled, 0 from the cache)";
const NONE_COMPILED: &str = "(0 compiled, 8 from the cache)";

/// A checkout of the game with an empty cache of its own, and the environment of its user.
struct Checkout {
    folder: TempDir,
    environment: Vec<(&'static str, String)>,
}

impl Checkout {
    fn of(store: &str) -> Self {
        let settings = r#"(shaders: {"a.frag": (variants: {"LEVEL": [1, 2, 3, 4]})})"#;
        let folder = project(&[
            ("assets/a.frag", &glsl("#include \"tone.h\"", "TONE * LEVEL")),
            ("assets/tone.h", "#define TONE 0.5"),
            ("assets/b.hlsl", "float4 fragment() : SV_Target { return 1; }"),
            ("assets/c.wgsl", "@compute @workgroup_size(1) fn main() {}"),
            ("assets/kiln.ron", settings),
        ]);
        let environment = vec![
            ("PATH", env::var("PATH").unwrap()),
            ("RAYON_NUM_THREADS", "2".to_owned()),
            ("SHADER_KILN_TEAM_CACHE", store.to_owned()),
            ("SHADER_KILN_WEBDAV_AUTHORIZATION", format!("Bearer {SECRET}")),
        ];
        Self { folder, environment }
    }

    fn of_s3(server: &Server) -> Self {
        (Self::of("s3://studio/shaders").with("AWS_ENDPOINT", &server.url))
            .with("AWS_ACCESS_KEY_ID", "studio")
            .with("AWS_SECRET_ACCESS_KEY", SECRET)
    }

    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.to_owned()));
        self
    }

    /// Runs the command with no other environment, so that it finds no real credentials. Whatever
    /// happens, it must not print a secret.
    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, words: &[&str]) -> String {
        let mut command = Command::new(program());
        command.current_dir(&self.folder).env_clear().envs(self.environment.iter().cloned());
        let (found, out, err) =
            run(command.args(arguments.split(' ')).args(["--cache-dir", "cache"]));
        let said = out + &err;
        assert!(found == status && !said.contains(SECRET), "{found}: {said}");
        assert!(words.iter().all(|words| said.contains(words)), "not all of {words:?}: {said}");
        said
    }

    #[track_caller]
    fn bake(&self, words: &[&str]) -> String {
        self.expect("bake assets -o a.pack", 0, words)
    }

    #[track_caller]
    fn fill(&self, words: &[&str]) -> String {
        self.expect("bake assets -o a.pack --fill-team-cache", 0, words)
    }

    fn pack(&self) -> Vec<u8> {
        fs::read(self.folder.path().join("a.pack")).unwrap()
    }
}

fn is_shared(checkout: impl Fn() -> Checkout) {
    let [ci, teammate, reviewer] = [(); 3].map(|()| checkout());
    // The ninth entry says that `a.frag` does not compile without `LEVEL`.
    ci.fill(&[ALL_COMPILED, "0 fetched, 9 uploaded"]);
    ci.fill(&[NONE_COMPILED, "0 fetched, 0 uploaded"]);
    teammate.bake(&[NONE_COMPILED, "9 fetched, 0 uploaded"]);
    assert!(teammate.pack() == ci.pack());
    reviewer.expect("check assets --format json", 0, &["\"compiled\": 0"]);

    write(&teammate.folder, "assets/b.hlsl", "float4 fragment() : SV_Target { return 2; }");
    teammate.bake(&["(3 compiled, 5 from the cache)", "0 fetched, 0 uploaded"]);
}

#[test]
fn a_second_checkout_compiles_nothing_with_a_folder() {
    let store = project(&[]);
    is_shared(|| Checkout::of(store.path().join("team").to_str().unwrap()));
}

#[test]
fn a_second_checkout_compiles_nothing_with_webdav() {
    let server = Server::nginx();
    is_shared(|| Checkout::of(&format!("{}/team", server.url)));
}

#[test]
fn a_second_checkout_compiles_nothing_with_s3() {
    let server = Server::seaweedfs();
    // The server opens its port some time before it has made room for a bucket.
    let first = Checkout::of_s3(&server).with("SHADER_KILN_TEAM_CACHE", "s3://studio/first");
    assert!((0..10).any(|_| !first.fill(&[]).contains("warning")));
    is_shared(|| Checkout::of_s3(&server));
    let stranger = Checkout::of_s3(&server).with("AWS_SECRET_ACCESS_KEY", &format!("not-{SECRET}"));
    stranger.fill(&[ALL_COMPILED, "it refuses these credentials"]);
}

#[test]
fn a_machine_with_a_warm_cache_fills_an_empty_store() {
    let store = project(&[]);
    let checkout = || Checkout::of(store.path().to_str().unwrap());
    let ci = checkout();
    ci.bake(&[ALL_COMPILED]);
    assert_eq!(fs::read_dir(&store).unwrap().count(), 0);
    ci.fill(&[NONE_COMPILED, "9 uploaded"]);
    checkout().bake(&[NONE_COMPILED]);
}

#[test]
fn a_slow_or_absent_store_is_given_up_once() {
    let mut server = Server::nginx();
    let url = server.url.clone();
    Checkout::of(&format!("{url}/team")).fill(&[]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let goes_on = |store: &str, reason: &str| {
        let start = Instant::now();
        let said = Checkout::of(store).fill(&[ALL_COMPILED, reason]);
        assert_eq!(said.matches("going on without the team cache").count(), 1, "{said}");
        assert!(start.elapsed() < Duration::from_secs(60));
    };
    goes_on(&format!("{url}/slow"), "it is too slow");
    goes_on(&format!("http://{}/team", silent.local_addr().unwrap()), "it is too slow");
    silent.set_nonblocking(true).unwrap();
    let requests = silent.incoming().take_while(Result::is_ok).count();
    assert!(requests <= 2, "each of the two threads may wait once, and {requests} did");
    server.stop();
    goes_on(&format!("{url}/team"), "it cannot be reached");
    Checkout::of("nowhere").bake(&[ALL_COMPILED, "its folder is missing"]);
}

#[test]
fn a_damaged_entry_is_compiled_again_and_the_next_fill_mends_it() {
    let server = Server::nginx();
    let checkout = || Checkout::of(&format!("{}/team", server.url));
    let (ci, teammate) = (checkout(), checkout());
    ci.fill(&[]);
    let files = fs::read_dir(server.files()).unwrap().map(|entry| entry.unwrap().path());
    let mut of_another_key = Vec::new();
    for (number, file) in files.enumerate() {
        let good = fs::read(&file).unwrap();
        let (last, rest) = good.split_last().unwrap();
        let damaged = match number % 4 {
            0 => Vec::new(),
            1 => rest.to_vec(),
            2 => [rest, &[!last]].concat(),
            _ => of_another_key,
        };
        fs::write(file, damaged).unwrap();
        of_another_key = good;
    }
    teammate.bake(&[ALL_COMPILED]);
    assert!(teammate.pack() == ci.pack());
    checkout().fill(&[ALL_COMPILED, "9 uploaded"]);
    checkout().bake(&[NONE_COMPILED]);
}

#[test]
fn a_teammate_with_no_slangc_is_told_so() {
    let store = project(&[]);
    let checkout = || {
        let checkout = Checkout::of(store.path().to_str().unwrap());
        let shader = r#"[shader("fragment")] float4 fragment() : SV_Target { return 1; }"#;
        write(&checkout.folder, "assets/d.slang", shader);
        checkout
    };
    checkout().fill(&["9 compiled"]);
    checkout().bake(&["0 compiled"]);
    let artist = checkout().with("PATH", "");
    for command in ["check assets", "bake assets -o a.pack"] {
        artist.expect(command, 1, &["d.slang", "needs `slangc`, which was not found"]);
    }
}

#[test]
fn a_refusal_is_told_without_the_credentials() {
    let server = Server::nginx();
    let url = &server.url;
    let stranger = Checkout::of(&format!("{url}/team"));
    let stranger = stranger.with("SHADER_KILN_WEBDAV_AUTHORIZATION", &format!("Basic {SECRET}"));
    stranger.fill(&[ALL_COMPILED, "it refuses these credentials"]);
    Checkout::of(&format!("{url}/echo")).fill(&[ALL_COMPILED, "answers with an error"]);
    Checkout::of(&format!("{url}/read-only")).fill(&["the team cache was not filled"]);

    let in_url = url.replace("://", &format!("://studio:{SECRET}@"));
    for store in [in_url, format!("{url}/team?token={SECRET}")] {
        Checkout::of(&store).expect("check assets", 2, &["must have no user, password or query"]);
    }
    let two_lines = format!("{SECRET}\n");
    let careless = Checkout::of(url).with("SHADER_KILN_WEBDAV_AUTHORIZATION", &two_lines);
    careless.expect("check assets", 2, &["cannot be sent as a header"]);
}
