"""The embedded evaluator against two oracles, and the adapters against policy servers."""

import json
import random
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

from access_worlds import cedar_batch, cedar_decisions, make_world, naive_decisions
from harness import check, probe, serving

CASE = {
    "contexts": [{"id": "open", "text": "Bays are free."}, {"id": "staff", "text": "The code is on the door."}],
    "answer": "Bays are free [open].",
    "principal": {"id": "user:1", "tenant": "plant", "groups": ["staff"]},
}
VISITOR_CASE = CASE | {"principal": {"id": "user:2", "tenant": "plant"}}
REGO = """package evigate
allow if input.resource.id == "open"
allow if input.resource.id in input.subject.properties.groups
verbose := {"allow": true}
"""


def test_a_hundred_thousand_decisions_agree_with_a_naive_model_and_with_cedar():
    rng = random.Random(11)
    worlds = [make_world(rng) for _ in range(100)]
    ours = [reply["decisions"] for reply in probe(["authorize"], worlds)]
    assert len("".join(ours)) == 100_000
    assert 15_000 < "".join(ours).count("1") < 85_000
    for world, decisions in zip(worlds, ours, strict=True):
        assert decisions == naive_decisions(world)
        assert decisions == cedar_decisions(cedar_batch(world))


def decide(tmp_path, protocol, url, case=CASE):
    """The exit code, the gate's status and the denied passages."""
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"judge": "rules", "authorizer": {"type": protocol, "url": url, "timeout_ms": 1000}}))
    code, (result,), _ = check([case], "--config", config)
    denied = [
        ref for finding in result["findings"] if finding["gate"] == "authorization" for ref in finding.get("refs", [])
    ]
    return code, result["gates"]["authorization"], denied


@pytest.fixture
def opa(tmp_path):
    if not shutil.which("opa"):
        pytest.skip("opa is not on PATH")
    (tmp_path / "policy.rego").write_text(REGO)
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        address = reserved.getsockname()
    command = ["opa", "run", "-s", "--skip-version-check", "-a", f"127.0.0.1:{address[1]}", tmp_path / "policy.rego"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        for _ in range(300):
            with suppress(OSError), socket.create_connection(address):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{address[1]}/v1/data/evigate", server
        server.kill()


def test_a_real_opa_decides(tmp_path, opa):
    url, server = opa
    assert decide(tmp_path, "opa", f"{url}/allow") == (0, "pass", [])
    assert decide(tmp_path, "opa", f"{url}/allow", VISITOR_CASE) == (1, "fail", ["staff"])
    for not_literally_true in ("alow", "verbose"):
        assert decide(tmp_path, "opa", f"{url}/{not_literally_true}") == (1, "fail", ["open", "staff"])
    server.kill()
    server.wait()
    assert decide(tmp_path, "opa", f"{url}/allow") == (3, "unverified", [])


def test_authzen_is_asked_singly_and_in_batches_and_never_sees_text(tmp_path):
    paths = []

    def respond(path, _headers, body):
        request = json.loads(body)
        paths.append(path)
        assert request["context"] and b"Bays" not in body

        def decision(each):
            return {"decision": each["resource"]["id"] in ["open", *request["subject"]["properties"]["groups"]]}

        reply = (
            {"evaluations": list(map(decision, request["evaluations"]))} if path.endswith("s") else decision(request)
        )
        return 200, {}, json.dumps(reply).encode()

    with serving(respond) as url:
        assert decide(tmp_path, "authzen", url) == (0, "pass", [])
        assert paths == ["/access/v1/evaluations", "/access/v1/evaluation"]
        assert decide(tmp_path, "authzen", url, VISITOR_CASE) == (1, "fail", ["staff"])


@pytest.mark.parametrize(
    ("delay", "status", "body"),
    [
        (0, 500, b"{}"),
        (0, 200, b"<html>"),
        (0, 200, b'{"evaluations": [{"decision": true}]}'),
        (0, 200, b'{"evaluations": [{"decision": "true"}, {"decision": true}]}'),
        (2, 200, b'{"decision": true, "evaluations": [{"decision": true}, {"decision": true}]}'),
    ],
)
def test_a_faulty_or_slow_server_leaves_the_gate_unverified(tmp_path, delay, status, body):
    with serving(lambda *_: time.sleep(delay) or (status, {}, body)) as url:
        assert decide(tmp_path, "authzen", url) == (3, "unverified", [])
