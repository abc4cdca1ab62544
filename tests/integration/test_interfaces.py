"""C, Python, streaming and the sidecar, held to the command line."""

import json
import multiprocessing
import pickle
import random
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
import yaml

import evigate as package
from chat import chatting, completion
from harness import NEEDS_MODEL, PROGRAM, ROOT, VERBATIM, check, evigate, lines_of, sidecar, succeed, write_lines

PROBES = [
    case
    for path in sorted(ROOT.glob("examples/probes/*/*.yaml"))
    for case in json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str))
]
CASES = [case for case in PROBES if "now" not in case]
EXAMPLES = ROOT / "examples/python"


def long_case(seed, claims=120):
    pick = random.Random(seed)
    words = (ROOT / "LICENSE").read_text().split()
    return {
        "contexts": [" ".join(words)],
        "answer": " ".join("The " + " ".join(pick.choices(words, k=12)).strip(".") + "." for _ in range(claims)),
    }


@pytest.fixture(scope="module")
def gate():
    return package.Pipeline()


def test_every_interface_gives_the_command_lines_result(gate):
    expected = {view: check(CASES, "--view", view)[1] for view in ("operator", "end-user")}
    lines = "".join(json.dumps(case) + "\n" for case in CASES)
    from_c = subprocess.run([PROGRAM.with_name("evigate_c_example")], input=lines, capture_output=True, text=True)
    assert (from_c.returncode, lines_of(from_c.stdout)) == (1, expected["operator"])
    for view, options in {"operator": ("--view", "operator"), "end-user": ()}.items():
        with sidecar(*options) as server, ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda case: server.call("/v1/check", case), CASES)) == [
                (200, row) for row in expected[view]
            ]
            assert list(pool.map(lambda case, view=view: gate.check(case, view=view), CASES)) == expected[view]


def test_python_releases_the_gil_pickles_and_survives_a_fork(gate):
    worker = threading.Thread(target=gate.check, args=[long_case(1, 30)])
    worker.start()
    ticks = 0
    while worker.is_alive():
        time.sleep(0.001)
        ticks += 1
    assert ticks > 20
    rules = package.Pipeline(package.Config.of(judge="rules"))
    assert pickle.loads(pickle.dumps(rules)).check(NEEDS_MODEL)["result"] == "unverified"
    assert rules.check({"answer": "x"})["error"]["code"] == "bad_input"
    with pytest.raises(package.EvigateError, match="did you mean `judge`"):
        package.Pipeline(package.Config.of(juge="rules"))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(gate.check(NEEDS_MODEL)["result"] != "accept"), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_deadline_gives_unverified_and_leaves_the_pipeline_sound(gate):
    before = gate.check(NEEDS_MODEL)
    result = gate.check(long_case(2), timeout=0.1)
    assert (result["result"], result["findings"][0]["code"]) == ("unverified", "deadline_passed")
    assert gate.check(NEEDS_MODEL) == before


def streamed(gate, case, size, **options):
    stream, data = (
        gate.stream({key: value for key, value in case.items() if key != "answer"}, **options),
        case["answer"].encode(),
    )
    early = [sentence for at in range(0, len(data), size) for sentence in stream.feed(data[at : at + size])]
    last, result = stream.finish()
    return early, last, result


def test_a_stream_ends_in_the_one_shot_result(gate):
    for n, case in enumerate(CASES):
        early, last, result = streamed(gate, case, 1 + n % 7)
        assert result == gate.check(case)
        assert "".join(each["text"] for each in early + last) == case["answer"]
        assert all(case["answer"][each["start"] : each["end"]] == each["text"] for each in early + last)


def test_sentences_come_back_as_they_are_checked(gate):
    answer = (
        "<think>Hm. So.</think>Hello! Bays are free. [문서 1] The fee is $4.\n- Bays are free.\n- Bays are free [2]."
    )
    case = {"question": "", "contexts": ["Bays are free.", "The fee is $14."], "answer": answer}
    early, last, result = streamed(gate, case, 2)
    expected = [
        ("Hello! ", "accept"),
        ("Bays are free. [문서 1] ", "accept"),
        ("The fee is $4.\n", "reject"),
        ("- Bays are free.\n", "accept"),
    ]
    assert [(each["text"], each["result"]) for each in early] == expected
    assert ([each["result"] for each in last], result["result"]) == (["reject"], "reject")
    denied = case | {"contexts": [{"text": "Bays are free.", "access": {"tenant": "t", "allow": ["user:1"]}}]}
    early, last, _ = streamed(gate, denied, 2, view="end-user")
    assert {(each["text"], each["result"]) for each in early + last} == {("", "reject")}


def test_the_server_reads_no_path_keeps_its_own_clock_and_limits_sizes(tmp_path):
    (tmp_path / "policy.yaml").write_text("class: context-only")
    expired = {"text": "Bays are free.", "access": {"tenant": "t", "allow": ["*"], "expires": "2001-01-01"}}
    with sidecar("--judge", "rules", cwd=tmp_path) as server:
        status, reply = server.call("/v1/check", VERBATIM | {"task_knowledge_requirement": "policy.yaml"})
        assert (status, reply["result"]) == (400, "error")
        backdated = VERBATIM | {"contexts": [expired], "now": "2000-01-01", "principal": {"id": "u", "tenant": "t"}}
        assert check([backdated], "--judge", "rules")[0] == 0
        assert server.call("/v1/check", backdated) == (
            200,
            {"id": "1", "result": "reject", "risk": None, "claims": [], "findings": []},
        )
        assert [server.call("/v1/check", body)[0] for body in (b"{", b"[]", b"", b" " * (9 << 20))] == [
            400,
            400,
            400,
            413,
        ]
        assert server.call("/v1/check", VERBATIM, {"Content-Type": "application/x-www-form-urlencoded"})[0] == 200
        assert server.call("/v1/check", VERBATIM, {"Host": "example.com"})[0] == 403
        metrics = server.call("/metrics")[1]
        assert (
            'evigate_results_total{result="accept"} 1' in metrics
            and 'evigate_requests_total{route="/v1/check",status="413"} 1' in metrics
        )
        assert evigate("serve", "--judge", "rules", "--port", server.url.rsplit(":")[-1]).returncode == 3


def test_off_loopback_it_needs_a_token():
    assert "needs a token" in evigate("serve", "--judge", "rules", "--host", "0.0.0.0").stderr
    with sidecar("--judge", "rules", env={"EVIGATE_TOKEN": "secret"}) as server:
        statuses = [
            server.call("/v1/check", VERBATIM, headers)[0]
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer secret"})
        ]
        assert (statuses, server.call("/metrics")[0], server.call("/health")[0]) == ([401, 401, 200], 401, 200)


def test_64_wait_the_rest_get_429_and_a_stop_finishes_what_was_taken():
    may_reply = threading.Event()

    def slow(request, _):
        may_reply.wait(60)
        return completion(
            json.dumps(dict.fromkeys(json.loads(request["messages"][-1]["content"])["items"], "unsupported"))
        )

    with chatting(slow) as (url, _), ThreadPoolExecutor(80) as pool, sidecar("--judge", url, "--threads", 1) as server:
        calls = [pool.submit(server.call, "/v1/check", NEEDS_MODEL) for _ in range(80)]
        while sum(call.done() for call in calls) < 15:
            time.sleep(0.01)
        assert "evigate_checks_held 65" in server.call("/metrics")[1]
        server.process.terminate()
        time.sleep(0.2)
        with pytest.raises(ConnectionError):
            socket.create_connection(("127.0.0.1", int(server.url.rsplit(":")[-1])))
        may_reply.set()
        assert sorted(call.result()[0] for call in calls) == [200] * 65 + [429] * 15


def validator(name):
    schema = json.loads(succeed("schema", name).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_init_starts_a_project_that_passes(tmp_path):
    succeed("init", tmp_path)
    assert "2 of 2 as expected" in succeed("check", ".", cwd=tmp_path).stderr
    assert evigate("init", cwd=tmp_path).returncode == 2
    text = (tmp_path / "evigate.yaml").read_text()
    uncommented = "\n".join(
        line.replace("# ", "", 1) if line.strip("# ").split(":")[0].isidentifier() and ": " in line else line
        for line in text.splitlines()
    )
    assert len(yaml.safe_load(uncommented)) == 8
    validator("config").validate(yaml.safe_load(uncommented))


def test_the_schemas_describe_what_is_read_and_written(tmp_path):
    cases, results = validator("case"), validator("result")
    for case, result in zip(PROBES, check(PROBES, "--judge", "rules", "--receipts", tmp_path)[1], strict=True):
        cases.validate(case)
        results.validate(result)
    results.validate(check([{"answer": ""}], "--view", "end-user")[1][0])
    assert not cases.is_valid(VERBATIM | {"principal": {"id": "u", "tennant": "t"}})
    with sidecar("--judge", "rules") as server:
        assert set(server.call("/openapi.json")[1]["paths"]) >= {"/v1/check", "/health", "/metrics", "/"}
        assert server.call("/schemas/case.json")[1] == cases.schema


def blocks_of(schema, root, wrap):
    """Each closed block in a schema, with a function that puts a value in its place."""
    schema = root["$defs"][schema["$ref"].rsplit("/")[-1]] if "$ref" in schema else schema
    for choice in schema.get("anyOf", []):
        yield from blocks_of(choice, root, wrap)
    if "items" in schema:
        yield from blocks_of(schema["items"], root, lambda value: wrap([value]))
    if schema.get("additionalProperties") is False:
        yield set(schema["properties"]), wrap
    for key, member in schema.get("properties", {}).items():
        needed = {name: schema["properties"][name].get("enum", ["x"])[0] for name in schema.get("required", [])}
        yield from blocks_of(member, root, lambda value, key=key, needed=needed: wrap(needed | {key: value}))


@pytest.mark.parametrize("name", ["case", "config"])
def test_the_schemas_list_exactly_the_keys_that_the_reader_takes(name, tmp_path):
    schema = validator(name).schema
    blocks = list(blocks_of(schema, schema, lambda value: value))
    for keys, wrap in blocks:
        path = write_lines(tmp_path / "file.json", [wrap({"zzzzzzzzzzzzzz": 1})])
        said = evigate("prompt", *(["--config"] if name == "config" else []), path).stderr
        assert set(said.strip().partition("use one of ")[2].split(", ")) == keys, said
    assert len(blocks) > 10


def test_the_pytest_example():
    subprocess.run([sys.executable, "-m", "pytest", EXAMPLES / "test_fixtures.py"], check=True)


def test_the_dask_example(tmp_path):
    write_lines(tmp_path / "cases.jsonl", CASES)
    subprocess.run(
        [sys.executable, EXAMPLES / "on_dask.py", tmp_path / "cases.jsonl", tmp_path / "out"], check=True, timeout=300
    )
    parts = sorted((tmp_path / "out").iterdir())
    assert len(parts) > 2 and [row for part in parts for row in lines_of(part.read_text())] == check(CASES)[1]


def test_the_langchain_example(llm):
    def ask(url):
        command = [sys.executable, EXAMPLES / "guarded_chain.py", url, "For how long can laptops be borrowed?"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert "14 days" in ask(llm)
    reply = {"choices": [{"message": {"role": "assistant", "content": "Laptops can be borrowed for up to 30 days."}}]}
    with chatting(lambda *_: (200, {"Content-Type": "application/json"}, json.dumps(reply).encode())) as (url, _):
        assert ask(url) == "I could not find a reliable answer.\n"
