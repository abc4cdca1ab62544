"""The adapter as a safetensors file; docs/judge.md specifies it."""

import json
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from fit.rows import Json

UNCALIBRATED: Json = {
    "calibration": {
        head: {"slope": 1, "length": 0, "intercept": 0} for head in ("support", "answerability", "conflict")
    },
    "thresholds": {
        "balanced": 0.5,
        "lenient": 0.9,
        "strict": 0.1,
        "answerability": 0.5,
        "conflict": 0.5,
        "certain": 0.1,
    },
}


def save(path: Path, tensors: dict[str, Tensor], settings: Json) -> None:
    pending = path.with_suffix(".pending")
    save_file(tensors, pending, metadata={"evigate": json.dumps(settings, sort_keys=True)})
    pending.chmod(0o644)
    pending.replace(path)


def load(path: Path) -> tuple[dict[str, Tensor], Json]:
    with safe_open(path, "pt") as stored:
        names = stored.keys()
        return {name: stored.get_tensor(name) for name in names}, json.loads(stored.metadata()["evigate"])
