"""Evigate beside its Python peers, on the same cases and cores in one run."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from metrics import print_header, print_row

ONE_CASE = {"contexts": ["The pool closes at nine in the evening."], "answer": "The pool shuts at 9 p.m."}
# The kernel charges a child with its parent's memory, so a small process stands between.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(command: Sequence[str | Path], cases: Sequence[dict] = ()) -> tuple[float, float]:
    """Wall seconds and peak megabytes."""
    started = time.perf_counter()
    lines = "".join(json.dumps(case) + "\n" for case in cases)
    done = subprocess.run(
        [sys.executable, "-S", "-c", MEASURE, *command], input=lines, capture_output=True, text=True, check=True
    )
    if "evigate:" in done.stderr or "Traceback" in done.stderr:
        raise SystemExit(done.stderr)
    return time.perf_counter() - started, int(done.stdout) / 1024


def report_start(program: Path) -> None:
    python = [sys.executable, Path(__file__).with_name("peers.py"), ONE_CASE["contexts"][0], ONE_CASE["answer"]]
    # The best of several, so that both find their files in memory.
    ours, theirs = min(run([program, "check", "-"], [ONE_CASE]) for _ in range(4)), min(run(python) for _ in range(2))
    print_header("one case, from a cold process", "seconds", "MB")
    for name, (seconds, megabytes) in {"evigate check": ours, "transformers": theirs}.items():
        print_row(name, f"{seconds:.2f}", round(megabytes))
    print(f"\nStart-up ratio: {theirs[0] / ours[0]:.1f}x", flush=True)


def report_rate(program: Path, cases: Sequence[dict]) -> None:
    """Evigate's time is the whole command's, start-up included; the peers' leaves their loading out."""
    import torch

    import peers

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    ours = run([program, "check", "--format", "jsonl", "-"], cases)[0] / len(cases)
    print_header(f"{len(cases)} answers", "seconds each", "Evigate is faster by")
    print_row("evigate check", f"{ours:.3f}", "")
    for name, peer in {
        "the same model under transformers, bf16": peers.same_model,
        "one ModernBERT-base pass, fp32": lambda: peers.modern_bert(torch.float32),
        "one ModernBERT-base pass, bf16": lambda: peers.modern_bert(torch.bfloat16),
    }.items():
        theirs = peers.seconds_each(peer(), cases)
        print_row(name, f"{theirs:.3f}", f"{theirs / ours:.1f}x")
