//! Real WebDAV and S3 servers, on loopback.

use std::{
    fs::{self, File},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::support::project;

/// The secret that both servers ask for.
pub const SECRET: &str = "open-sesame";

/// `/echo` repeats the credential in an error, as a careless proxy might.
const NGINX: &str = r#"
    daemon off;
    master_process off;
    pid nginx.pid;
    events {}
    http {
        access_log off;
        client_body_temp_path temp;
        fastcgi_temp_path temp;
        proxy_temp_path temp;
        scgi_temp_path temp;
        uwsgi_temp_path temp;
        server {
            listen 127.0.0.1:PORT;
            root files;
            if ($http_authorization != "Bearer SECRET") { return 401 $http_authorization; }
            location /team/ { dav_methods PUT; create_full_put_path on; }
            location /read-only/ { alias files/team/; }
            location /slow/ { alias files/team/; limit_rate 10; }
            location /echo/ { return 500 $http_authorization; }
        }
    }"#;

const S3_USERS: &str = r#"{"identities": [{
    "name": "studio",
    "credentials": [{"accessKey": "studio", "secretKey": "SECRET"}],
    "actions": ["Admin", "Read", "Write", "List"]
}]}"#;

/// A running server. It is killed when a test ends, however it ends.
pub struct Server {
    process: Child,
    folder: TempDir,
    /// The files that it leaves outside its folder when it is killed.
    litter: Vec<String>,
    pub url: String,
}

fn free_ports<const COUNT: usize>() -> [u16; COUNT] {
    let listeners = [(); COUNT].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.each_ref().map(|listener| listener.local_addr().unwrap().port())
}

impl Server {
    pub fn nginx() -> Self {
        let [port] = free_ports();
        let settings = NGINX.replace("PORT", &port.to_string()).replace("SECRET", SECRET);
        let folder = project(&[("nginx.conf", &settings), ("files/index.html", "")]);
        let mut nginx = Command::new("nginx");
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
        Self::start(nginx, folder, port)
    }

    pub fn seaweedfs() -> Self {
        let folder = project(&[("users.json", &S3_USERS.replace("SECRET", SECRET))]);
        let mut weed = Command::new("weed");
        weed.args(["-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
        weed.args(["-master.telemetry=false", "-master.peers=none", "-volume.minFreeSpace=0"]);
        weed.args(["-s3", "-s3.config=users.json", "-s3.port.iceberg=0"]);
        weed.args(["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]);
        let (ports, mut litter) = (free_ports::<8>(), Vec::new());
        for (part, ports) in ["s3", "master", "volume", "filer"].iter().zip(ports.chunks(2)) {
            weed.arg(format!("-{part}.port={}", ports[0]));
            weed.arg(format!("-{part}.port.grpc={}", ports[1]));
            litter.push(format!("/tmp/seaweedfs-{part}-grpc-{}.sock", ports[1]));
        }
        let mut server = Self::start(weed, folder, ports[0]);
        server.litter = litter;
        server
    }

    fn start(mut command: Command, folder: TempDir, port: u16) -> Self {
        let log = folder.path().join("log");
        command.current_dir(&folder).stdout(Stdio::null()).stderr(File::create(&log).unwrap());
        let process = command.spawn().unwrap_or_else(|error| {
            panic!(
                "cannot run {:?}, which scripts/test-studio installs: {error}",
                command.get_program()
            )
        });
        let mut server =
            Self { process, folder, litter: Vec::new(), url: format!("http://127.0.0.1:{port}") };
        let start = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let is_starting =
                server.process.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 120;
            assert!(is_starting, "{}", fs::read_to_string(&log).unwrap());
            thread::sleep(Duration::from_millis(50));
        }
        server
    }

    /// Where nginx keeps what is put under `/team`.
    pub fn files(&self) -> PathBuf {
        self.folder.path().join("files/team")
    }

    pub fn stop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
        for file in &self.litter {
            let _ = fs::remove_file(file);
        }
    }
}
