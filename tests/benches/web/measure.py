"""Records and bakes the game in a folder, then times it in Chromium beside stock Bevy.

Usage: measure.py SITE API SHADER_KILN
"""

import json
import os
import queue
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROUNDS = 5
PATIENCE_SECONDS = 300
FLAGS_FILE = Path(__file__).resolve().parents[3] / "plugin/cli/tests/judges/chromium_flags.txt"
FLAGS = [line for line in FLAGS_FILE.read_text().splitlines() if line.startswith("--")]
FLAGS += ["--no-sandbox"] if os.getuid() == 0 else []

site, api, shader_kiln = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
results = queue.Queue()


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, *request):
        super().__init__(*request, directory=site)

    def do_POST(self):
        result = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(204)
        self.end_headers()
        results.put(result)

    def log_message(self, *message):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()


def play(mode):
    """One visit with a new profile, so that the browser has no shader cached."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        url = f"http://127.0.0.1:{server.server_port}/?{mode}"
        command = [os.environ.get("CHROMIUM", "chromium"), *FLAGS, f"--user-data-dir={profile}", url]
        browser = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
        try:
            return results.get(timeout=PATIENCE_SECONDS)
        finally:
            os.killpg(browser.pid, signal.SIGKILL)
            browser.wait()


recording, pack = site / "variants.ron", site / "assets/shaders.pack"
recording.write_text(play("record")["recording"])
bake = ["bake", site / "assets", "-o", pack, "--variants", recording, "--target", api]
subprocess.run([shader_kiln, *bake], check=True)

rounds = [(play("stock"), play("pack")) for _ in range(ROUNDS)]
for stock, ours in rounds:
    if max(abs(theirs - mine) for theirs, mine in zip(stock["pixels"], ours["pixels"])) > 2:
        sys.exit("The two games ended on different pictures.")
for name in ["first_frame", "longest_frame"]:
    stock, ours = (statistics.median(visit[name] for visit in side) for side in zip(*rounds))
    print(f"{api}_{name}_vs_stock: {stock / ours:.2f}x ({stock:.0f} ms, {ours:.0f} ms)")
