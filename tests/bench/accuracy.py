"""The judge's accuracy on labelled sets, from groups that it was neither fitted nor calibrated on."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from fit.engine import Engine
from fit.rows import REPORT, Json, Row, read_rows
from metrics import auroc, balanced_accuracy, calibration_error, error_rates, f1, print_header, print_row, rate

Judged = Sequence[tuple[Row, Json]]
SPAN_KINDS = ("evidence_ignored", "memory_mixed_unmarked")


def risk_of(result: Json) -> float:
    return float(result["risk"] or 0)


def is_refused(result: Json) -> bool:
    return result["result"] not in ("accept", "abstained")


def print_figures(name: str, judged: Judged) -> None:
    decisions = [(row.bad, is_refused(result)) for row, result in judged]
    figures = [
        balanced_accuracy(decisions),
        *error_rates(decisions),
        f1(decisions),
        auroc([(row.bad, risk_of(result)) for row, result in judged]),
    ]
    print_row(name, len(judged), *figures)


def span_f1(judged: Judged) -> float:
    """By character, over the findings of rejected answers."""
    pairs = []
    for row, result in judged:
        found = [(each["start"], each["end"]) for each in result["findings"] if each.get("kind") in SPAN_KINDS]
        labelled, marked = (
            {i for start, end in spans for i in range(start, end)} for spans in (row.spans or [], found)
        )
        pairs += [(i in labelled, i in marked) for i in labelled | marked]
    return f1(pairs)


def report_profiles(judged: Judged, adapter: Path) -> None:
    """All profiles share one risk, so one run gives all three."""
    with adapter.open("rb") as stored:
        header = json.loads(stored.read(int.from_bytes(stored.read(8), "little")))
    thresholds = json.loads(header["__metadata__"]["evigate"])["thresholds"]
    long_answers = [pair for pair in judged if pair[0].source.startswith("ragtruth")]
    print_header(
        "profile", "threshold", "false rejects", "false accepts", "RAGTruth false rejects", "RAGTruth false accepts"
    )
    for profile in ("balanced", "lenient", "strict"):
        rates = [
            figure
            for rows in (judged, long_answers)
            for figure in error_rates([(row.bad, risk_of(result) >= thresholds[profile]) for row, result in rows])
        ]
        print_row(profile, f"{thresholds[profile]:.2f}", *rates)


def report_support(engine: Engine, sets: dict[str, list[Row]], judge: Json, arguments: argparse.Namespace) -> None:
    print_header("set", "rows", "balanced accuracy", "false rejects", "false accepts", "F1", "AUROC")
    everything: list[tuple[Row, Json]] = []
    accuracies = []
    for name, rows in sets.items():
        judged = list(zip(rows, engine.check(rows, judge), strict=True))
        everything += judged
        print_figures(name, judged)
        if name == "ragtruth":
            for task in sorted({row.task for row in rows}):
                print_figures(f"ragtruth: {task}", [pair for pair in judged if pair[0].task == task])
        if name != "orsharc":
            accuracies.append(balanced_accuracy([(row.bad, is_refused(result)) for row, result in judged]))
    if arguments.keep:
        arguments.keep.write_text("".join(json.dumps([vars(row), result]) + "\n" for row, result in everything))
    risks = [(row.bad, result["risk"]) for row, result in everything if result["risk"] is not None]
    print(f"\nMean balanced accuracy, orsharc aside: {sum(accuracies) / max(len(accuracies), 1):.1f}")
    print(f"Calibration error, all rows: {calibration_error(risks):.1f}")
    if with_spans := [pair for pair in everything if pair[0].source == "ragtruth"]:
        risks = [(row.bad, risk_of(result)) for row, result in with_spans]
        print(f"Calibration error, ragtruth: {calibration_error(risks):.1f}")
        print(f"Span F1, ragtruth: {span_f1(with_spans):.1f}")
    if not arguments.judge and arguments.adapter != "none":
        report_profiles(
            everything, Path(arguments.adapter or Path(__file__).parents[2] / "src/judge/adapter.safetensors")
        )


def report_other_heads(engine: Engine, sets: dict[str, list[Row]], judge: Json) -> None:
    print_header("set", "question", "rows", "balanced accuracy", "false alarms", "misses", "AUROC")
    for name, rows in sets.items():
        head = rows[0].head
        found = engine.assess(head, rows, judge)
        flags = [bool(each["conflicts"]) if head == "conflict" else not each["answerable"] for each in found]
        risks = [each["likelihood"] if head == "conflict" else 1 - each["likelihood"] for each in found]
        labels = [row.bad for row in rows]
        decisions = list(zip(labels, flags, strict=True))
        figures = [balanced_accuracy(decisions), *error_rates(decisions), auroc(list(zip(labels, risks, strict=True)))]
        print_row(name, head, len(rows), *figures)
        if head == "answerability":
            blamed = [(row.bad, each["answerable"] and each["certain"]) for row, each in zip(rows, found, strict=True)]
            caught, wrong = (rate([sure for bad, sure in blamed if bad is label]) for label in (False, True))
            print_row(name, "over-refusal", len(rows), (100 + caught - wrong) / 2, wrong, 100 - caught, "")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sets", nargs="+", help="only these, by file name without .jsonl")
    parser.add_argument("--splits", nargs="+", default=[REPORT], choices=["fit", "calibrate", REPORT])
    parser.add_argument("--unfitted", nargs="*", default=["attributionbench"], help="sets to use whole")
    parser.add_argument("--judge", help="another model")
    parser.add_argument("--adapter", help="another adapter, or none")
    parser.add_argument("--exact", action="store_true", help="32-bit floats")
    parser.add_argument("--keep", type=Path, help="write each row with its result here, to read the mistakes")


def report(program: Path, arguments: argparse.Namespace) -> None:
    files = [
        path
        for folder in ("labelled", "abstention", "conflict")
        for path in sorted((arguments.data / folder).glob("*.jsonl"))
    ]
    sets = {
        path.stem: [row for row in read_rows(path) if row.split in arguments.splits or path.stem in arguments.unfitted]
        for path in files
        if not arguments.sets or path.stem in arguments.sets
    }
    if not any(sets.values()):
        raise SystemExit(f"{arguments.data} holds no labelled rows")
    engine = Engine(program, arguments.judge)
    judge: Json = {"exact": arguments.exact}
    if arguments.adapter:
        judge["adapter"] = "none" if arguments.adapter == "none" else str(Path(arguments.adapter).resolve())
    if support := {name: rows for name, rows in sets.items() if rows and rows[0].head == "support"}:
        report_support(engine, support, judge, arguments)
    others = {name: rows for name, rows in sets.items() if rows and rows[0].head != "support"}
    if others and not arguments.judge and arguments.adapter != "none":
        report_other_heads(engine, others, judge)
