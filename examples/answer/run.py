"""Answers questions in all four retrieval modes against a local language model, and prints a table.

Each row of QUESTIONS has `question`, `gold` and `passages`; all the rows' passages make the corpus.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

from local_model import local_model

HERE = Path(__file__).parent
MODES = ("never", "once", "every-sentence", "quco")


def write_lines(path: Path, rows: list[dict]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="*", type=Path, default=[HERE / "questions.txt"])
    parser.add_argument("--limit", type=int, default=50, help="questions from each file (50)")
    parser.add_argument("--program", default=HERE.parents[1] / "build/bin/evigate")
    arguments = parser.parse_args()
    files = [[json.loads(line) for line in path.read_bytes().splitlines()] for path in arguments.questions]
    passages = {each["text"]: each["title"] for rows in files for row in rows for each in row["passages"]}
    questions = [
        {"question": row["question"], "gold": row["gold"]} for rows in files for row in rows[: arguments.limit]
    ]

    with tempfile.TemporaryDirectory() as folder, local_model() as url:

        def evigate(*words: object) -> str:
            done = subprocess.run(
                [Path(arguments.program).resolve(), *map(str, words)], cwd=folder, stdout=subprocess.PIPE, text=True
            )
            if done.returncode > 1:
                raise SystemExit(done.returncode)
            return done.stdout

        write_lines(Path(folder, "corpus.jsonl"), [{"text": f"{title}\n{text}"} for text, title in passages.items()])
        write_lines(Path(folder, "questions.jsonl"), questions)
        evigate("index", "build", "corpus.jsonl", "--out", "index")
        evigate("index", "passages", "corpus.jsonl", "--out", "passages.db")
        answer = [
            "answer",
            "--config",
            HERE.resolve() / "evigate.yaml",
            "--generator",
            url,
            "--index",
            "index",
            "--retriever",
            "passages.db",
        ]
        print(evigate(*answer, "--question", questions[0]["question"]))
        print(
            f"| {len(questions)} questions | exact match | F1 | retrievals | tokens | seconds | may ship |",
            "|---" * 7 + "|",
            sep="\n",
        )
        for mode in MODES:
            output = evigate(*answer, "questions.jsonl", "--mode", mode, "--format", "jsonl", "--threads", 1)
            rows = [json.loads(line) for line in output.encode().splitlines()]
            cells = [f"{100 * mean(row[key] for row in rows):.1f}" for key in ("exact_match", "f1")]
            cells += [f"{mean(row[key] for row in rows):.2f}" for key in ("retrievals", "tokens", "seconds")]
            shipped = sum(row["result"] in ("accept", "abstained") for row in rows)
            print(f"| `{mode}` | {' | '.join(cells)} | {shipped} |", flush=True)


if __name__ == "__main__":
    main()
