"""Measures accuracy and speed. Without a data folder it measures on the fixtures and the licence's text."""

import argparse
import json
import random
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "integration"))

import cedarpy

import accuracy
import corpus
import interfaces
import multihop
import receipts
import speed
import vectors
from access_worlds import cedar_batch, cedar_decisions, make_world
from harness import PROGRAM, ROOT, evigate, probe
from metrics import print_header, print_row


def report_authorization() -> None:
    """Both sides' times take in building their policy and entities, and neither's takes in starting."""
    print_header("items in the pack", "decisions", "Evigate, a second", "Cedar's batch call, a second", "ratio")
    for items, principals in ((5, 1000), (25, 200), (200, 25)):
        world = make_world(random.Random(items), items, principals)
        (ours,), batch = probe(["authorize"], [world]), cedar_batch(world)
        started = time.perf_counter()
        cedarpy.is_authorized_batch(*batch)
        theirs, count = time.perf_counter() - started, len(ours["decisions"])
        assert ours["decisions"] == cedar_decisions(batch)
        rates = [f"{count / seconds:,.0f}" for seconds in (ours["seconds"], theirs)]
        print_row(items, count, *rates, f"{theirs / ours['seconds']:.0f}x")


def answers_to_time(data: Path | None, count: int) -> list[dict]:
    if data:
        rows = [json.loads(line) for line in (data / "labelled/ragtruth.jsonl").read_text().splitlines()]
        chosen = random.Random(1).sample(rows, min(count, len(rows)))
        return [{field: row[field] for field in ("question", "contexts", "answer")} for row in chosen]
    # Paragraphs of the licence, each summed up by sentences of its own with a word left out.
    sentences = " ".join((ROOT / "LICENSE").read_text().split()).split(". ")
    starts = random.Random(1).choices(range(len(sentences) - 12), k=count)
    return [
        {
            "question": "",
            "contexts": [". ".join(sentences[start : start + 12])],
            "answer": " ".join(
                " ".join(each.split()[1:20]).capitalize() + "." for each in sentences[start : start + 7]
            ),
        }
        for start in starts
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "what",
        nargs="?",
        default="all",
        choices=[
            "all",
            "accuracy",
            "speed",
            "gates",
            "corpus",
            "trigger",
            "receipts",
            "vectors",
            "interfaces",
            "scaling",
            "soak",
        ],
    )
    parser.add_argument("--data", type=Path, help="a folder with labelled/, and perhaps abstention/ and conflict/")
    parser.add_argument("--answers", type=int, default=100, help="how many answers to time (100)")
    parser.add_argument("--receipts", type=int, default=1_000_000, help="how long a log to grow (1,000,000)")
    parser.add_argument("--minutes", type=float, default=10, help="of the soak, which `all` leaves out (10)")
    accuracy.add_options(parser)
    arguments = parser.parse_args()
    if arguments.what in ("all", "accuracy") and arguments.data:
        accuracy.report(PROGRAM, arguments)
    elif arguments.what in ("all", "accuracy"):
        print("No --data, so only the fixtures:", evigate("check", ROOT / "examples", ROOT / "tests/fixtures").stderr)
    if arguments.what in ("all", "speed"):
        speed.report_start(PROGRAM)
        speed.report_rate(PROGRAM, answers_to_time(arguments.data, arguments.answers))
    if arguments.what in ("all", "gates"):
        report_authorization()
        sys.stdout.flush()
        subprocess.run([PROGRAM.with_name("evigate_bench")], check=True)
    if arguments.what in ("all", "corpus"):
        corpus.report()
    if arguments.what in ("all", "receipts"):
        receipts.report(arguments.receipts)
    if arguments.what in ("all", "interfaces"):
        interfaces.report_latency(answers_to_time(arguments.data, arguments.answers))
        interfaces.report_deadline(answers_to_time(arguments.data, arguments.answers))
    if arguments.what in ("all", "scaling"):
        interfaces.report_scaling()
    if arguments.what == "soak":
        interfaces.soak(answers_to_time(arguments.data, arguments.answers), arguments.minutes)
    for what, report in {"trigger": multihop.report, "vectors": vectors.report}.items():
        if arguments.what == what and not arguments.data:
            parser.error(f"{what} needs --data")
        if arguments.what in ("all", what) and arguments.data:
            report(arguments.data)


if __name__ == "__main__":
    main()
