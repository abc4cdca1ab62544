"""The trigger on recorded closed-book reasoning, over an index of each set's own passages."""

import re
import string
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
from transformers import pipeline

from harness import lines_of, probe, succeed, write_lines
from infinigram import open_reference
from metrics import print_header, print_row, rate, timed

SETS = {"HotpotQA": "hotpotqa", "2Wiki": "2wikimultihopqa"}


def is_right(answer: str, gold: list[str]) -> bool:
    def words(text: str) -> list[str]:
        return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(str.maketrans("", "", string.punctuation))).split()

    return any(words(answer) == words(each) for each in gold)


def prepare(data: Path, name: str, work: Path) -> list[dict]:
    """Writes the set's corpus and index into `work`, and gives its rows."""
    rows = lines_of((data / f"multihop/{name}.jsonl").read_text())
    passages = {each["text"]: each["title"] for row in rows for each in row["passages"]}
    write_lines(work / "passages.jsonl", [{"title": title, "text": text} for text, title in passages.items()])
    write_lines(work / "corpus.jsonl", [{"text": f"{title}\n{text}"} for text, title in passages.items()])
    succeed("index", "build", work / "corpus.jsonl", "--out", work / "index")
    return rows


def decide(rows: list[dict], index: Path, *options: str) -> list[dict]:
    cases = [{"question": row["question"], "answer": row["closed_book_reasoning"]} for row in rows]
    return lines_of(succeed("trigger", "--index", index, "--format", "jsonl", *options, cases=cases).stdout)


def figures(rows: list[dict], flags: list[bool]) -> tuple[float, ...]:
    """Wrong less right answers flagged; exact match, retrieving when flagged and always; retrievals saved."""
    right = [is_right(row["closed_book_answer"], row["gold"]) for row in rows]
    after = [is_right(row["one_retrieval_answer"], row["gold"]) for row in rows]
    flagged = [rate([flag for flag, good in zip(flags, right, strict=True) if good == kind]) for kind in (False, True)]
    chosen = [second if flag else first for flag, first, second in zip(flags, right, after, strict=True)]
    return flagged[0] - flagged[1], rate(chosen), rate(after), 100 - rate(flags)


def report(data: Path) -> None:
    print_header("set", "stage", "wrong less right flagged", "exact match", "always retrieving", "retrievals saved, %")
    for title, name in SETS.items():
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            rows = prepare(data, name, work)
            decisions = decide(rows, work / "index")
            (work / "years.yaml").write_text("trigger: {years: true}")
            variants = {
                "2, `years: true`": decide(rows, work / "index", "--config", work / "years.yaml"),
                "2, `--extractor rules`": decide(rows, work / "index", "--extractor", "rules"),
            }
        first, again = ([each[key] for each in decisions] for key in ("retrieve_first", "retrieve_again"))
        either = [one or other for one, other in zip(first, again, strict=True)]
        for stage, flags in {"1": first, "2": again, "both": either}.items():
            print_row(title, stage, *figures(rows, flags))
        for stage, variant in variants.items():
            print_row(title, stage, *figures(rows, [each["retrieve_again"] for each in variant]))
    report_speed(data)


def python_trigger(index: Path, dtype: torch.dtype):
    """The same model and infini-gram, pairing each entity with the next, as QuCo-RAG drives them."""
    tagger = pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="first", dtype=dtype)
    engine = open_reference(index)

    def run(sentences: list[str], batch: int) -> None:
        for entities in tagger(sentences, batch_size=batch):
            for pair in pairwise(each["word"] for each in entities):
                engine.count_cnf([[list(name.encode())] for name in pair], 500_000, 1000)

    return run


def report_speed(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows, index = prepare(data, "hotpotqa", Path(folder)), Path(folder) / "index"
        ours, decisions = timed(lambda: decide(rows, index))
        # Conclusions need no model, so neither side is credited with them.
        texts = [row["question"] for row in rows] + [
            each["text"] for row in decisions for each in row["sentences"] if each["checked"]
        ]
        print_header(f"{len(texts):,} sentences", "a second", "Evigate is faster by")
        print_row("`evigate trigger`, with its start-up", len(texts) / ours, "")
        for dtype, batch in ((torch.float32, 1), (torch.bfloat16, 1), (torch.bfloat16, 16)):
            peer = python_trigger(index, dtype)
            peer(texts[:32], batch)
            theirs, _ = timed(partial(peer, texts, batch))
            print_row(
                f"transformers and infini-gram, {str(dtype)[6:]}, {batch} at a time",
                len(texts) / theirs,
                f"{theirs / ours:.1f}x",
            )
        tallies = [count for row in decisions for each in row["sentences"] for count in each["counts"]]
        queries = [" AND ".join(filter(None, (each["head"], each["tail"]))) for each in tallies]
        queries += [each["entity"] for row in decisions for each in row["entities"]]
        counting = probe(["count", index], [{"queries": queries, "window": 4000, "enough": 1, "batch": 1}])[0][
            "seconds"
        ]
        without_model, _ = timed(lambda: decide(rows, index, "--extractor", "rules"))
        print(
            f"\nCounting as written takes {100 * counting / ours:.2f}% of the time;",
            f"the whole command with no model, {100 * without_model / ours:.1f}%.",
        )
