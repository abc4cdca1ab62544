"""The built programs, and a small HTTP server for standing in for others."""

import json
import os
import subprocess
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection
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
    return done.returncode, lines_of(done.stdout), done.stderr


def probe(arguments, values):
    lines = "".join(json.dumps(value) + "\n" for value in values)
    done = subprocess.run(
        [PROGRAM.with_name("evigate_probe"), *arguments], input=lines.encode(), stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextmanager
def sidecar(*arguments, env=None, cwd=None):
    """Runs `evigate serve` on a free port, gives its URL, and holds it to a clean exit."""
    command = [PROGRAM, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {}), cwd=cwd) as server:
        try:
            said = ""
            for line in server.stderr:
                said += line
                if line.startswith("listening on "):
                    break
            assert "listening on " in said, said
            yield Sidecar(said.split()[-1], server)
        finally:
            server.terminate()
        assert server.wait(60) == 0


class Sidecar:
    """One kept-alive connection for each thread."""

    def __init__(self, url, process):
        self.url, self.process, self.local = url, process, threading.local()

    def call(self, path, body=None, headers=None):
        """The status, and the JSON or text of the reply."""
        if time.monotonic() - getattr(self.local, "used", 0) > 1:
            self.local.connection = HTTPConnection(self.url.removeprefix("http://"), timeout=300)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        self.local.connection.request("GET" if data is None else "POST", path, data, headers or {})
        reply = self.local.connection.getresponse()
        text, self.local.used = reply.read().decode(), time.monotonic()
        return reply.status, json.loads(text) if "json" in reply.getheader("Content-Type", "") else text


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return path


def lines_of(text):
    return [json.loads(line) for line in text.split("\n") if line]


def succeed(*arguments, **options):
    done = evigate(*arguments, **options)
    assert done.returncode == 0, done.stderr + done.stdout[:2000]
    return done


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
            if self.command != "HEAD":
                self.wfile.write(body)

        do_POST = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
