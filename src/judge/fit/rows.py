"""Labelled files, read into one shape and split by group."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FIT, CALIBRATE, REPORT = "fit", "calibrate", "report"


@dataclass
class Row:
    """`bad` is the label of the row's head: unfaithful, unanswerable or conflicting."""

    source: str
    head: str
    group: str
    case: Json
    bad: bool
    task: str = ""
    spans: list[list[int]] | None = None
    contradicted: bool | None = None
    only_faults: bool = False  # Its sound claims are another row's.
    answers: list[str] = field(default_factory=list)
    passage_answers: list[str | None] | None = None

    @property
    def split(self) -> str:
        """Of every twenty groups, thirteen are fitted on, three calibrate and four are reported."""
        bucket = int(hashlib.sha256(self.group.encode()).hexdigest()[:8], 16) % 20
        return FIT if bucket < 13 else CALIBRATE if bucket < 16 else REPORT


def _says_contradicted(record: Json) -> bool | None:
    if "contradicted" in record:
        return bool(record["contradicted"])
    details = record.get("label_details") or {}
    labels = [details.get("label", ""), *(label.get("label_type", "") for label in details.get("labels", []))]
    words = " ".join(labels).lower()
    conflicts = bool(re.search(r"contradict|conflict|refute|^no$", words))
    lacks = bool(re.search(r"neutral|baseless|notmentioned|irrelevant|^ask$", words))
    return conflicts if conflicts != lacks else None


def to_row(record: Json, source: str, line: int) -> Row | None:
    """None for a row whose label fits no head, such as a partly answerable question."""
    documents = record.get("documents")
    contexts = [document["text"] for document in documents] if documents else record["contexts"]
    question = record.get("question") or ""
    case = {"id": f"{source}:{line}", "question": question, "contexts": contexts, "answer": "-"}
    if record.get("history"):
        case["history"] = record["history"]
    # A conversation's turns share the part of their id before "<::>".
    group = str(record.get("group") or str(record.get("id", question)).split("<::>")[0] or case["id"])
    row = Row(source, "support", group, case, bad=False, task=record.get("task", ""))
    if "faithful" in record:
        if not isinstance(record["faithful"], bool):
            raise ValueError("`faithful` must be true or false")
        case["answer"] = record["answer"]
        row.bad, row.spans = not record["faithful"], record.get("spans")
        row.contradicted = _says_contradicted(record)
    elif "answerability" in record:
        if record["answerability"] not in ("answerable", "unanswerable"):
            return None
        row.head, row.bad = "answerability", record["answerability"] == "unanswerable"
    elif documents:
        row.passage_answers = [None if each["type"] == "noise" else each["answer"] for each in documents]
        row.head, row.bad = "conflict", len(set(row.passage_answers) - {None}) > 1
    elif "conflicting" in record:
        row.head, row.bad, row.answers = "conflict", record["conflicting"], record.get("answers", [])
    else:
        raise ValueError("it has no label: add `faithful`, `answerability` or `conflicting`")
    return row


def read_rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = to_row(json.loads(line), path.stem, number)
            except KeyError as error:
                raise SystemExit(f"{path}:{number}: the field {error} is missing") from error
            except ValueError as error:
                raise SystemExit(f"{path}:{number}: {error}") from error
            if row:
                yield row
