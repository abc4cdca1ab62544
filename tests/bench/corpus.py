"""The count backend beside infini-gram and tokengrams, on Debian's dictionaries and kernel documentation."""

import gzip
import os
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy
import tokengrams

from harness import PROGRAM, probe, sidecar, write_lines
from infinigram import build_reference, open_reference
from metrics import print_header, print_row, timed
from speed import run

WINDOW = 1000
NAME = re.compile(r"\b[A-Z][a-z]{3,}\b")


def real_documents() -> list[str]:
    def read(path: Path) -> str:
        return gzip.decompress(path.read_bytes()).decode(errors="ignore")

    entries = [
        each for path in Path("/usr/share/dictd").glob("*.dict.dz") for each in re.split(r"\n(?=\S)", read(path))
    ]
    pages = sorted(Path("/usr/share/doc").glob("linux-doc-*/Documentation/**/*.gz"))
    return entries + [read(path) for path in pages if re.search(r"\.(rst|txt|yaml)\.gz$", path.name)]


def sample_queries(documents: list[str], seed: int) -> tuple[list[str], list[list[str]]]:
    """Phrases of one to five words, a fifth of them scrambled; and pairs of names, half from one document."""
    pick = random.Random(seed)
    phrases, pairs = [], []
    while len(phrases) < 200_000:
        words = pick.choice(documents)[:4000].split()
        start = pick.randrange(len(words) + 1)
        phrase = words[start : start + pick.randint(1, 5)]
        if phrase and not {"AND", "OR"} & set(phrase):
            phrases.append(" ".join(phrase[::-1] if pick.random() < 0.2 else phrase))
    while len(pairs) < 2000:
        first = pick.choice(documents)[:WINDOW]
        names = [NAME.findall(text) for text in (first, first if len(pairs) % 2 else pick.choice(documents)[:WINDOW])]
        if all(names) and len(set(pair := [pick.choice(each) for each in names])) == 2:
            pairs.append(pair)
    return phrases, pairs


def evict(folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def report_building(work: Path) -> tokengrams.MemmapIndex:
    source = work / "corpus/all.jsonl"
    print_header("building", "seconds", "against ours", "peak bytes a token")
    ours, megabytes = run([PROGRAM, "index", "build", source, "--out", work / "ours"])
    tokens = numpy.fromfile(work / "ours/tokenized.0", numpy.uint8)
    print_row(f"Evigate, {len(tokens) / 1e6:.0f} MB", ours, "", megabytes * 2**20 / len(tokens))
    theirs, _ = timed(lambda: build_reference(work / "corpus", work / "theirs"))
    print_row("infini-gram", theirs, f"{theirs / ours:.1f}x", "")
    assert (work / "ours/table.0").read_bytes() == (work / "theirs/table.0").read_bytes()
    tokens.astype(numpy.uint16).tofile(work / "tokens")
    theirs, index = timed(lambda: tokengrams.MemmapIndex.build(str(work / "tokens"), str(work / "grams")))
    print_row("tokengrams, from tokens", theirs, f"{theirs / ours:.1f}x", "")
    seconds, megabytes = run([PROGRAM, "index", "build", source, "--out", work / "gpt2", "--tokenizer", "gpt2"])
    count = (work / "gpt2/tokenized.0").stat().st_size // 2
    print_row(f"Evigate, {count / 1e6:.0f}M GPT-2 tokens", seconds, "", megabytes * 2**20 / count)
    seconds, megabytes = run([PROGRAM, "index", "build", source, "--out", work / "small", "--memory", "128M"])
    print_row(
        f"Evigate, `--memory 128M`: {len(list((work / 'small').glob('table.*')))} shards, {megabytes:.0f} MB",
        seconds,
        "",
        "",
    )
    return index


def report_counting(work: Path, grams: tokengrams.MemmapIndex, phrases: list[str], pairs: list[list[str]]) -> None:
    """Each side runs its queries once first, so that its pages are mapped."""
    engine = open_reference(work / "ours")

    def ours(queries: list[str], **job: int) -> tuple[float, list[int]]:
        result = probe(["count", work / "ours"], [{"queries": queries, "window": WINDOW, **job}] * 2)[1]
        return 1e6 * result["seconds"] / len(queries), result["counts"]

    def theirs(ask, queries: list) -> tuple[float, list[int]]:
        seconds, counts = [timed(lambda: [ask(query) for query in queries]) for _ in range(2)][1]
        return 1e6 * seconds / len(queries), counts

    def command(queries: list[str], *options: str) -> float:
        (work / "queries").write_text("\n".join(queries))
        arguments = [PROGRAM, "index", "count", work / "ours", "--queries", work / "queries", "--window", str(WINDOW)]
        return 1e6 * min(run([*arguments, "--format", "jsonl", *options])[0] for _ in range(2)) / len(queries)

    def row(name: str, micros: float, *peers: float) -> None:
        print_row(
            name, f"{micros:.2f}", *[f"{peer:.1f} µs, {peer / micros:.1f}x" for peer in peers], *[""] * (2 - len(peers))
        )

    ids = [list(phrase.encode()) for phrase in phrases]
    reference, expected = theirs(lambda query: engine.count(query)["count"], ids[:10_000])
    rust, counted = theirs(grams.count, ids)
    print_header("a query, warm", "µs", "infini-gram", "tokengrams")
    for name, batch in (("count, C++, one at a time", 1), ("count, C++, in batches", 256)):
        micros, counts = ours(phrases, batch=batch)
        assert counts == counted and counts[:10_000] == expected
        row(name, micros, reference, rust)
    # tokengrams slows with the number of matches, so rare phrases are its best case.
    rare = [phrase for phrase, count in zip(phrases, counted, strict=True) if count <= 100]
    rare_ids = [list(phrase.encode()) for phrase in rare]
    peers = theirs(lambda query: engine.count(query)["count"], rare_ids[:10_000])[0], theirs(grams.count, rare_ids)[0]
    row("count of a rare phrase, C++, one at a time", ours(rare, batch=1)[0], *peers)
    row(f"count of a rare phrase, the whole command on {len(rare):,}", command(rare), *peers)
    row(f"count, the whole command on {len(phrases):,}", command(phrases), reference, rust)
    clauses = [[[list(name.encode())] for name in pair] for pair in pairs]
    reference, expected = theirs(lambda query: engine.count_cnf(query, 500_000, WINDOW)["count"], clauses)
    joined = [" AND ".join(pair) for pair in pairs]
    micros, exact = ours(joined, batch=1)
    row("AND, C++, one at a time", micros, reference)
    row(f"AND, the whole command on {len(joined):,}", command(joined), reference)
    micros, any_match = ours(joined, batch=1, enough=1)
    assert any_match == [min(count, 1) for count in exact] and all(exact[1::2])
    row("at least one, C++, one at a time", micros, reference)
    row(f"at least one, the whole command on {len(joined):,}", command(joined, "--at-least", "1"), reference)
    print(f"\ninfini-gram gave zero for {sum(count == 0 for count in expected[1::2])} of {len(pairs) // 2} true pairs.")

    print_header("200 counts, cold cache", "ms each")
    del engine
    evict(work / "ours")
    cold = probe(["count", work / "ours"], [{"queries": phrases[:200], "window": WINDOW, "batch": 1}])[0]["seconds"]
    print_row("Evigate", f"{cold * 5:.2f}")
    evict(work / "theirs")
    engine = open_reference(work / "theirs")
    print_row("infini-gram", f"{timed(lambda: [engine.count(query) for query in ids[:200]])[0] * 5:.2f}")


def report_serving(work: Path, phrases: list[str]) -> None:
    write_lines(
        work / "bodies", [{"index": "d", "query_type": "count", "query": phrase} for phrase in phrases[:20_000]]
    )
    (work / "load.lua").write_text(
        f"local bodies, n = {{}}, 0\nfor line in io.lines('{work}/bodies') do bodies[#bodies + 1] = line end\n"
        "function request() n = n % #bodies + 1 return wrk.format('POST', '/', nil, bodies[n]) end\n"
    )
    with sidecar("--index", f"d={work / 'ours'}") as server:
        for seconds in ("3s", "5s"):
            command = ["wrk", "-t1", "-c8", "-d", seconds, "--latency", "-s", work / "load.lua", server.url]
            said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            time.sleep(0.5)
    assert "Non-2xx" not in said
    rate, p99 = re.search(r"Requests/sec:\s*(\d+)", said)[1], re.search(r"99%\s+(\S+)", said)[1]
    print(f"\nThe server, with wrk's 8 connections on the same cores: {int(rate):,} counts a second, p99 {p99}.")


def report() -> None:
    documents = real_documents()
    phrases, pairs = sample_queries(documents, seed := random.randrange(10**6))
    print(f"\n{len(documents):,} documents; queries from seed {seed}.")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "corpus").mkdir()
        write_lines(work / "corpus/all.jsonl", ({"text": text} for text in documents))
        grams = report_building(work)
        report_counting(work, grams, phrases, pairs)
        report_serving(work, phrases)
