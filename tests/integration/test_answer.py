"""The retrieval loop, its generator and its retrievers."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from chat import chatting, completion, refusal, stream
from harness import ROOT, evigate, lines_of, succeed, write_lines

ROWS = [
    {"id": f"d{n}", "text": text}
    for n, text in enumerate((ROOT / "tests/fixtures/corpus.txt").read_text().splitlines())
]
LABELS = {"tenant": "acme", "allow": ["user:1"]}
SECRETS = [{"id": f"s{n}", "text": "Marie Curie born born: classified.", "access": LABELS} for n in range(30)]
ASKED = {"question": "Where was Marie Curie born?", "gold": ["Warsaw"]}
RIGHT = "Marie Curie was born in Warsaw on 7 November 1867."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answer")
    corpus = write_lines(folder / "corpus.jsonl", ROWS + SECRETS)
    succeed("index", "build", corpus, "--out", folder / "index")
    succeed("index", "passages", corpus, "--out", folder / "passages.db")
    (folder / "evigate.yaml").write_text(
        "{judge: rules, corpus: index, retriever: passages.db, trigger: {extractor: rules},"
        " answer: {top_k: 1, max_rounds: 2, max_tokens: 24}}"
    )
    return folder


def answer(folder, url, *options, case=ASKED):
    done = evigate("answer", "--generator", url, "--format", "jsonl", *options, cases=[case], cwd=folder)
    return done.returncode, lines_of(done.stdout)[0]


def knowing(request, _):
    is_told = "Warsaw" in request["messages"][-1]["content"]
    return stream(RIGHT if is_told else "Marie Curie was born in Lisbon. She loved it there.")


def test_quco_discards_a_doubted_sentence_and_checks_its_replacement(folder, tmp_path):
    with chatting(knowing) as (url, requests):
        code, row = answer(folder, url, "--receipts", tmp_path)
    assert (code, row["result"], row["answer"], row["retrievals"]) == (0, "accept", RIGHT, 1)
    assert [(step["step"], step["decision"]["retrieve"]) for step in row["trace"]] == [
        ("question", False),
        ("discarded", True),
        ("kept", False),
    ]
    assert "classified" not in json.dumps(requests) + json.dumps(row)
    receipt = json.loads(succeed("receipt", "show", tmp_path).stdout)
    assert [decision["retrieve"] for decision in receipt["trigger"]] == [False, True, False]
    assert "Curie" not in json.dumps(receipt)


@pytest.mark.parametrize(
    ("mode", "retrievals", "result"), [("never", 0, "reject"), ("once", 1, "accept"), ("every-sentence", 2, "accept")]
)
def test_modes(folder, mode, retrievals, result):
    with chatting(knowing) as (url, _):
        row = answer(folder, url, "--mode", mode)[1]
    assert (row["retrievals"], row["result"]) == (retrievals, result)


def test_rounds_are_capped_and_the_doubt_stays_on_the_answer(folder):
    heads = ["Lisbon", "William Hanna", "Charles Brabin", "Porto"]
    with chatting(lambda _, number: stream(f"{heads[number - 1]} met Zorblat. So the answer is Warsaw.")) as (
        url,
        requests,
    ):
        row = answer(folder, url)[1]
    assert (len(requests), row["retrievals"], row["exact_match"], row["f1"]) == (3, 2, True, 1)
    assert row["result"] != "accept"


def test_a_principal_gets_what_it_may_read(folder):
    with chatting(knowing) as (url, _):
        row = answer(folder, url, "--mode", "once", case=ASKED | {"principal": {"id": "user:1", "tenant": "acme"}})[1]
        other = answer(folder, url, "--mode", "once", case=ASKED | {"principal": {"id": "user:2", "tenant": "acme"}})[1]
    assert ([each["id"] for each in row["contexts"]], other["contexts"]) == (["s0"], [])


@pytest.mark.parametrize(
    ("question", "found"),
    [("기생충이 개봉한 날은?", "d4"), ("삼성전자가 있는 곳은?", "d7"), ('cartoons" OR (NEAR *', "d3")],
    ids=range(3),
)
def test_bm25_reads_korean_and_takes_no_syntax_from_a_question(folder, question, found):
    with chatting(knowing) as (url, _):
        row = answer(folder, url, "--mode", "once", "--retriever", "corpus.jsonl", case={"question": question})[1]
    assert [each["id"] for each in row["contexts"]] == [found]


def test_a_slip_in_access_opens_no_document(tmp_path):
    done = evigate(
        "index",
        "passages",
        write_lines(tmp_path / "c.jsonl", [{"text": "a", "acess": LABELS}]),
        "--out",
        tmp_path / "p.db",
    )
    assert done.returncode == 2 and "c.jsonl:1" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["c.jsonl"]


FAULTS = {
    "does not stream": (lambda request, n: completion(RIGHT), 0),
    "thinks first": (lambda request, n: stream("<think>Marie Curie was born in Lisbon. No. </think>\n" + RIGHT), 0),
    "refuses temperature": (
        lambda request, n: refusal(400, "Unsupported: 'temperature'") if "temperature" in request else stream(RIGHT),
        0,
    ),
    "renames max_tokens": (
        lambda request, n: refusal(400, "Use max_completion_tokens") if "max_tokens" in request else stream(RIGHT),
        0,
    ),
    "is busy once": (lambda request, n: refusal(429, "Slow down", Retry_After=1) if n == 1 else stream(RIGHT), 0),
    "is always busy": (lambda request, n: refusal(429, "Slow down", Retry_After=30), 3),
    "gives null": (lambda request, n: completion(None, "length"), 3),
    "breaks off": (lambda request, n: stream(RIGHT, ending=""), 3),
    "fails in the stream": (lambda request, n: stream(RIGHT, ending='data: {"error": {"message": "lost"}}\n\n'), 3),
    "gives a web page": (lambda request, n: (200, {}, b"<html>"), 3),
    "hangs": (lambda request, n: time.sleep(4) or stream(RIGHT), 3),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_generator_that(folder, fault):
    reply, expected = FAULTS[fault]
    with chatting(reply) as (url, _):
        settings = {"judge": "rules", "retriever": "passages.db", "generator": {"url": url, "timeout_ms": 2000}}
        (folder / "brief.json").write_text(json.dumps(settings))
        code, row = answer(folder, url, "--mode", "once", "--config", "brief.json")
    assert (code, row["result"]) == (expected, "error" if expected else "accept")


def test_the_loop_runs_against_a_real_model(folder, llm):
    for mode in ("never", "once", "every-sentence", "quco"):
        code, row = answer(folder, llm, "--mode", mode)
        assert code < 2 and row["answer"] and row["tokens"] > 0
        assert row["generation"]["model_id"] == "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def opensearch():
    if not (program := shutil.which("opensearch")):
        pytest.skip("OpenSearch is not installed")
    with tempfile.TemporaryDirectory() as folder:
        # It writes into its own folder, and must not run as root.
        prefix = Path(folder, "copy")
        subprocess.run(["cp", "-a", Path(program).parents[1], prefix], check=True)
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            subprocess.run(["chown", "-hR", user, folder], check=True)
        yield from run_opensearch(prefix, user)


def run_opensearch(prefix, user):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"http.port": port, "network.host": "127.0.0.1", "discovery.type": "single-node"}
    settings["cluster.routing.allocation.disk.threshold_enabled"] = "false"
    command = [prefix / "bin/opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
    env = {"PATH": os.defpath, "OPENSEARCH_JAVA_HOME": f"{prefix}/lib/jvm", "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m"}
    with subprocess.Popen(command, env=env, user=user, cwd=prefix, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with (
                    suppress(OSError),
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/_cluster/health?wait_for_status=yellow"),
                ):
                    break
                time.sleep(0.3)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def test_opensearch_retrieves_behind_the_same_filter(folder, opensearch):
    lines = "".join(json.dumps({"index": {"_id": row["id"]}}) + "\n" + json.dumps(row) + "\n" for row in ROWS + SECRETS)
    request = urllib.request.Request(
        f"{opensearch}/wiki/_bulk?refresh=true", lines.encode(), {"Content-Type": "application/x-ndjson"}
    )
    assert not json.load(urllib.request.urlopen(request))["errors"]
    with chatting(knowing) as (url, _):
        code, row = answer(folder, url, "--retriever", f"{opensearch}/wiki")
        assert (code, [each["id"] for each in row["contexts"]]) == (0, ["d0"])
        assert answer(folder, url, "--retriever", f"{opensearch}/missing")[0] == 3
