"""Each interface on the same cases, each command at two sizes, and the server under overload."""

import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import evigate as package
from harness import PROGRAM, VERBATIM, check, evigate, sidecar, write_lines
from metrics import print_header, print_row, timed


def through_pipe(process: subprocess.Popen, case: dict) -> str:
    process.stdin.write(json.dumps(case) + "\n")
    process.stdin.flush()
    return process.stdout.readline()


def report_latency(cases: list[dict]) -> None:
    """One request at a time. The interfaces take turns on each case, so that drift falls on all alike."""
    commands = {
        "C++": [PROGRAM.with_name("evigate_probe"), "check"],
        "C": [PROGRAM.with_name("evigate_c_example")],
        "CLI": [PROGRAM, "check", "--format", "jsonl", "-"],
    }
    processes = {
        name: subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        for name, command in commands.items()
    }
    with sidecar() as server:
        calls = {name: partial(through_pipe, process) for name, process in processes.items()}
        calls |= {"Python": package.Pipeline().check, "HTTP": partial(server.call, "/v1/check")}
        turns = [{name: timed(partial(call, case))[0] for name, call in calls.items()} for case in cases][1:]
        small = [{name: timed(partial(call, VERBATIM))[0] for name, call in calls.items()} for _ in range(300)]
    print_header(
        f"{len(turns)} answers, one at a time",
        "p50, ms",
        "p99, ms",
        "median against C++",
        "a case that rules settle, µs",
    )
    for name in calls:
        seconds = [turn[name] for turn in turns]
        ratio = median(turn[name] / turn["C++"] for turn in turns)
        slowest = quantiles(seconds, n=100, method="inclusive")[98]
        print_row(
            name,
            round(1000 * median(seconds)),
            round(1000 * slowest),
            f"{100 * ratio - 100:+.1f}%",
            round(1e6 * median(turn[name] for turn in small)),
        )
    for process in processes.values():
        process.communicate()


def report_deadline(cases: list[dict]) -> None:
    gate = package.Pipeline()
    long = [case | {"answer": case["answer"] * 3} for case in cases[:20]]
    runs = [timed(partial(gate.check, case, timeout=0.05)) for case in long]
    late = [1000 * (seconds - 0.05) for seconds, result in runs if result["result"] == "unverified"]
    print(f"\nA deadline of 50 ms left {len(late)} of {len(long)} answers unverified, at most {max(late):.0f} ms late.")


def scaling_commands(work: Path, size: int) -> dict[str, list]:
    rows = [
        {
            "id": f"c{n}",
            "question": f"What does Shop{n} Ltd charge?",
            "contexts": [f"Shop{n} Ltd charges ${n} in Oslo."],
            "faithful": n % 3 > 0,
        }
        for n in range(size)
    ]
    rows = [row | {"answer": row["contexts"][0].replace("$", "$" if row["faithful"] else "$9")} for row in rows]
    cases, corpus = (
        write_lines(work / "cases.jsonl", rows),
        write_lines(work / "corpus.jsonl", [{"text": row["contexts"][0] * 4} for row in rows]),
    )
    (work / "cases.csv").write_text(
        "contexts,answer\n" + "".join(f"{row['contexts'][0]},{row['answer']}\n" for row in rows)
    )
    (work / "queries").write_text("".join(f"Shop{n} AND Oslo\n" for n in range(size)))
    items = [{"id": row["id"], "text": row["answer"], "state": "promoted_knowledge"} for row in rows]
    pack = write_lines(work / "pack.json", [{"items": items}])
    rules, store, index, run = ["--judge", "rules"], work / "store", work / "index", work / "run.jsonl"
    return {
        "check": ["check", cases, *rules, "--format", "jsonl", "--output", run],
        "check, from CSV to HTML": ["check", work / "cases.csv", *rules, "--format", "html"],
        "check --receipts": ["check", cases, *rules, "--receipts", store],
        "compare": ["compare", run, run],
        "calibrate": ["calibrate", cases, *rules],
        "pack": ["pack", pack],
        "index build": ["index", "build", corpus, "--out", index],
        "index count": ["index", "count", index, "--queries", work / "queries"],
        "index passages": ["index", "passages", corpus, "--out", work / "passages.db"],
        "trigger": ["trigger", cases, "--index", index, "--extractor", "rules"],
        "receipt verify": ["receipt", "verify", store],
        "receipt diff": ["receipt", "diff", store, store],
        "receipt replay": ["receipt", "replay", store, cases, *rules],
        "receipt expire": ["receipt", "expire", store, "--keep-days", 0],
    }


def report_scaling() -> None:
    times = []
    for size in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            commands = scaling_commands(Path(folder), size)
            runs = {
                name: timed(partial(evigate, *command, env={"XDG_CONFIG_HOME": folder}))
                for name, command in commands.items()
            }
        assert all(done.returncode < 2 for _, done in runs.values()), [done.stderr for _, done in runs.values()]
        times.append({name: seconds for name, (seconds, _) in runs.items()})
    print_header("with no model, seconds", "10,000 rows", "100,000 rows", "ratio")
    for name, small in times[0].items():
        print_row(f"`{name}`", f"{small:.2f}", f"{times[1][name]:.2f}", times[1][name] / small)


def soak(cases: list[dict], minutes: float) -> None:
    """Requests arrive at twice the rate that `check` keeps up, however slowly they are answered."""
    seconds, (_, expected, _) = timed(lambda: check(cases, "--view", "end-user"))
    pause, tally, memory = seconds / len(cases) / 2, Counter(), []
    with sidecar() as server, ThreadPoolExecutor(128) as pool:

        def ask(number: int) -> str:
            status, reply = server.call("/v1/check", cases[number] | {"id": expected[number]["id"]})
            return "429" if status == 429 else "right" if (status, reply) == (200, expected[number]) else "wrong"

        started, calls = time.monotonic(), []
        while (elapsed := time.monotonic() - started) < 60 * minutes:
            calls.append(pool.submit(ask, len(calls) % len(cases)))
            if elapsed >= 60 * len(memory) + 59:
                memory.append(
                    int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) // 1024
                )
            time.sleep(max(0, len(calls) * pause - elapsed))
        tally.update(call.result() for call in calls)
    print(f"\n{minutes} minutes at {1 / pause:.1f} requests a second: {dict(tally)}. MB after each minute: {memory}")
    assert tally["wrong"] == 0
