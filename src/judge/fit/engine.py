"""Calls the `evigate` program, which owns all logic about text."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fit.rows import Json, Row


@dataclass(frozen=True)
class Engine:
    program: Path
    model: str | None = None

    def run(self, arguments: Sequence[str], rows: Sequence[Row], config: Json | None = None) -> list[Json]:
        with tempfile.TemporaryDirectory() as folder:
            cases, settings = Path(folder, "cases.jsonl"), Path(folder, "evigate.json")
            cases.write_text("".join(json.dumps(row.case) + "\n" for row in rows))
            settings.write_text(json.dumps(config or {}))
            command = [str(self.program), *arguments, "--config", str(settings)]
            command += ["--judge", self.model] if self.model else []
            done = subprocess.run([*command, str(cases)], stdout=subprocess.PIPE, check=False)
        if done.returncode not in (0, 1):
            raise SystemExit(f"`evigate {arguments[0]}` failed with exit code {done.returncode}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def prepare(self, head: str, rows: Sequence[Row]) -> tuple[Json, list[list[Json]]]:
        """The model's description, and each row's inputs."""
        description, *prepared = self.run(["prepare", "--head", head], rows)
        return description, [each["inputs"] for each in prepared]

    def check(self, rows: Sequence[Row], judge: Json | None = None) -> list[Json]:
        return self.run(["check", "--format", "jsonl"], rows, {"judge": judge or {}})

    def assess(self, head: str, rows: Sequence[Row], judge: Json | None = None) -> list[Json]:
        return self.run(["assess", "--head", head], rows, {"judge": judge or {}})
