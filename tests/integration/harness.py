"""The built programs, and a small HTTP server for standing in for others."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAM = ROOT / "build/bin/evigate"
MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
REVISION = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"

VERBATIM = {"question": "", "contexts": ["Bays are free."], "answer": "Bays are free."}
NEEDS_MODEL = {"question": "", "contexts": ["The pool closes at nine."], "answer": "At nine the pool shuts."}


def evigate(*arguments, cases=None, env=None, cwd=None):
    lines = "".join((case if isinstance(case, str) else json.dumps(case)) + "\n" for case in cases or [])
    return subprocess.run(
        [PROGRAM, *map(str, arguments), *(["-"] if cases else [])],
        input=lines,
        capture_output=True,
        text=True,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        cwd=cwd,
        timeout=900,
    )


def check(cases, *arguments, **options):
    """The exit code, the results and the messages."""
    done = evigate("check", "--format", "jsonl", *arguments, cases=cases, **options)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def probe(arguments, values):
    lines = "".join(json.dumps(value) + "\n" for value in values)
    done = subprocess.run(
        [PROGRAM.with_name("evigate_probe"), *arguments], input=lines.encode(), stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextmanager
def serving(respond):
    """Serves `respond(path, headers, body) -> (status, headers, body)` on loopback, and gives its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = respond(
                self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0)))
            )
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
