"""Issuing, signing and logging receipts, beside the same work in Python into the same kind of store."""

import json
import os
import tempfile
from functools import partial
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key

from harness import PROGRAM, VERBATIM, probe, succeed
from metrics import print_header, print_row, timed
from python_log import PythonLog, keyed
from speed import run

CASE = VERBATIM | {"question": "Is parking free?", "generation": {"model_id": "m", "system_prompt": "Be brief."}}


def python_seconds(store: Path, keys: Path, count: int, batch: int) -> float:
    succeed("check", "--judge", "rules", "--receipts", store, cases=[CASE])
    parts = [
        json.loads(succeed("receipt", "show", store, "--part", part).stdout)
        for part in ("generation", "context", "authorization")
    ]
    secret = (keys / "hmac.key").read_bytes().strip()
    log = PythonLog(store, load_pem_private_key((keys / "signing.key").read_bytes(), None))

    def issue(number: int) -> list[dict]:
        parts[0]["question_hash"] = keyed(secret, "question", CASE["question"])
        parts[0]["output"]["answer_hash"] = keyed(secret, "answer", CASE["answer"])
        parts[0]["prompt"]["system_prompt_hash"] = keyed(secret, "system_prompt", "Be brief.")
        return [parts[0] | {"question_id": str(number)}, *parts[1:]]

    return timed(lambda: [log.append(issue(done + n) for n in range(batch)) for done in range(0, count, batch)])[0]


def report(longest: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ["XDG_CONFIG_HOME"] = folder

        def ours(name: str, count: int, batch: int) -> dict:
            return probe(["receipts"], [{"folder": str(work / name), "case": CASE, "count": count, "batch": batch}])[0]

        print_header("cases a second, each on disk before it is acknowledged", "Evigate", "Python", "ratio")
        for name, count, batch in (("one to a commit", 3000, 1), ("64 to a commit", 19_200, 64)):
            seconds = (
                ours(f"ours{batch}", count, batch)["seconds"],
                python_seconds(work / f"theirs{batch}", work / "evigate", count, batch),
            )
            print_row(f"C++, {name}", *(f"{count / each:,.0f}" for each in seconds), f"{seconds[1] / seconds[0]:.1f}x")
        whole = run([PROGRAM, "check", "--judge", "rules", "--receipts", work / "cli", "-"], [CASE] * count)[0]
        print_row(
            "`evigate check --judge rules`, gates and all",
            f"{count / whole:,.0f}",
            f"{count / seconds[1]:,.0f}",
            f"{seconds[1] / whole:.1f}x",
        )

        print_header("entries in the log", "append, µs", "find and prove, µs", "verify all, seconds")
        size = 0
        for target in (1000, longest // 100, longest):
            ours("long", max(target - size, 1000), 1000)
            times, size = ours("long", 200, 1), max(target, size + 1000)
            verifying, _ = timed(partial(succeed, "receipt", "verify", work / "long"))
            print_row(f"{size:,}", round(1e6 * times["seconds"] / 200), round(1e6 * times["proof_seconds"]), verifying)
