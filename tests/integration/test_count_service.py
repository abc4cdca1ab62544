"""Infini-gram's HTTP API: our server, and our client."""

import json
import threading
import time

import pytest

from harness import evigate, lines_of, serving, sidecar, succeed, write_lines

DOCUMENTS = ["Rome is old.", "Ann was born in Rome.", "We saw Tom AND Jerry in Rome."]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexes")
    corpus = write_lines(folder / "all.jsonl", [{"text": text, "n": n} for n, text in enumerate(DOCUMENTS)])
    for name in ("bytes", "gpt2"):
        succeed("index", "build", corpus, "--out", folder / name, "--tokenizer", name)
    with sidecar("--index", f"b={folder / 'bytes'}", "--index", f"g={folder / 'gpt2'}") as running:
        yield running


def ask(server, kind, query, **fields):
    return server.call("/", {"index": "g", "query_type": kind, "query": query, **fields})


def count(url, *arguments):
    done = evigate("index", "count", url, *arguments, "--format", "jsonl")
    return done.returncode, [row["count"] for row in lines_of(done.stdout)], done.stderr


def test_replies_have_infini_grams_shapes(server):
    _, reply = ask(server, "count", "born AND Rome OR Paris", max_diff_tokens=1000, max_clause_freq=500_000)
    assert (reply["count"], reply["approx"], reply["tokens"]) == (1, False, [[["Ġborn"]], [["ĠRome"], ["ĠParis"]]])
    _, reply = ask(server, "infgram_ntd", "nobody in Rome.")
    assert (reply["suffix_len"], reply["longest_suffix"]) == (3, " in Rome.")
    assert reply["result_by_token_id"] == {"50256": {"cont_cnt": 2, "prob": 1.0, "token": "<|endoftext|>"}}
    assert ask(server, "prob", "nobody in Rome")[1]["prob"] == -1
    (pointer,) = ask(server, "find_cnf", "born AND Rome")[1]["ptrs_by_shard"][0]
    _, reply = ask(server, "get_doc_by_ptr", "born AND Rome", s=0, ptr=pointer)
    assert reply["spans"] == [["Ann was", None], [" born", "0"], [" in", None], [" Rome", "1"], [".", None]]
    assert json.loads(reply["metadata"]) == {"path": "all.jsonl", "linenum": 1, "metadata": {"n": 1}}
    _, reply = ask(server, "search_docs", "Jerry", maxnum=2)
    assert [document["doc_ix"] for document in reply["documents"]] == [2, 2]
    assert server.call("/") == (200, {"indexes": ["b", "g"]})


@pytest.mark.parametrize(
    ("status", "kind", "query", "fields"),
    [
        (200, "count", "a AND b", {"max_diff_tokens": 1001}),
        (200, "count", "a AND ", {}),
        (200, "count", " AND ".join("abcde"), {}),
        (200, "count", "x" * 1001, {}),
        (200, "get_doc_by_rank", "a", {"s": 0, "rank": 10**6}),
        (200, "get_doc_by_ptr", "a", {"s": -1, "ptr": 0}),
        (400, "count", "a", {"index": "none"}),
        (400, "count", "a", {"query_ids": [1]}),
        (400, "guess", "a", {}),
        (500, "count", "a", {"max_diff_tokens": 10}),
    ],
    ids=range(10),
)
def test_errors_have_infini_grams_statuses(server, status, kind, query, fields):
    found, reply = ask(server, kind, query, **fields)
    assert found == status and "error" in reply


def test_our_client_gets_local_answers_from_our_server(server):
    queries = ["An", "Ann AND Rome", "Ann AND old"]
    assert count(server.url, "--index-name", "b", "--whole-words", "--window", 5000, *queries)[:2] == (0, [0, 1, 0])
    code, _, said = count(server.url, "Ann")
    assert code == 3 and "--index-name" in said


def plain_service(server, answer=lambda request: None):
    """Our server without its batches, unless `answer` steps in."""

    def respond(path, headers, body):
        request = json.loads(body)
        given = answer(request) if request.get("query") not in ("", "th") else None
        status, reply, *headers = given or server.call("/", request)
        return (
            status,
            dict(headers),
            json.dumps({key: value for key, value in reply.items() if key != "evigate"}).encode(),
        )

    return serving(respond)


def test_the_client_speaks_the_plain_api(server):
    with plain_service(server) as url:
        assert count(url, "--index-name", "g", "Rome", "born AND Rome", "born AND old", "Rome OR Tom")[:2] == (
            0,
            [2, 1, 0, 3],
        )


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"error": "too long"}),
        (200, {"count": 0, "approx": True}),
        (200, {"count": "0"}),
        (500, {"error": "down"}),
        (403, {}),
    ],
    ids=range(5),
)
def test_a_failed_count_is_unknown_and_spoils_no_other(server, reply):
    with plain_service(server, lambda request: reply if request["query"] == "bad" else None) as url:
        assert count(url, "--index-name", "g", "bad", "Rome")[:2] == (3, [None, 2])


def test_the_client_backs_off_bounds_its_calls_and_keeps_only_counts(server, tmp_path):
    calls, running, lock = [], [], threading.Lock()

    def answer(request):
        with lock:
            running.append(1)
            calls.append((request["query"], len(running), time.monotonic()))
        time.sleep(0.002)
        running.pop()
        tries = sum(query == request["query"] for query, *_ in calls)
        return {("busy", 1): (429, {}, ("Retry-After", "1")), ("flaky", 1): (200, {"error": "no"})}.get(
            (request["query"], tries)
        )

    lines = ["busy", "flaky", "Rome", *map(str, range(600)), "flaky", "Rome"]
    (tmp_path / "queries").write_text("\r\n".join(lines))
    with plain_service(server, answer) as url:
        _, found, _ = count(url, "--index-name", "g", "--queries", tmp_path / "queries", "--threads", 1)
    assert found[:3] + found[-2:] == [0, None, 2, 0, 2]
    first, second = (when for query, _, when in calls if query == "busy")
    assert second - first >= 1
    assert [query for query, *_ in calls].count("Rome") == 1
    assert 1 < max(count for _, count, _ in calls) <= 4
