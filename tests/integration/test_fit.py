"""Fitting an adapter on one's own labels, and using it."""

import json
import os
import subprocess
import sys

import pytest
import torch

from fit import adapter_file
from fit.engine import Engine
from fit.examples import Example
from fit.network import Network
from fit.rows import to_row
from fit.train import to_batch
from harness import NEEDS_MODEL, PROGRAM, ROOT, check

BUILT_IN = ROOT / "src/judge/adapter.safetensors"


def house_rule(shelf, faithful):
    """A label that no model would guess: here "warm" and "heated" are not to be confused."""
    answer = f"On shelf {shelf} everything stays {'warm' if faithful else 'heated'}."
    return {
        "question": "",
        "contexts": [f"Shelf {shelf} is kept warm."],
        "answer": answer,
        "faithful": faithful,
        "group": str(shelf),
    }


def risk_of(case, tmp_path, **judge):
    (tmp_path / "config.json").write_text(json.dumps({"judge": judge}))
    code, (result,), messages = check([case], "--config", tmp_path / "config.json")
    return messages if code == 3 else result["risk"]


def test_an_adapter_learns_its_owners_labels_and_is_tied_to_its_model(tmp_path):
    labels, recipe, adapter = tmp_path / "labels.jsonl", tmp_path / "recipe.toml", tmp_path / "own.safetensors"
    labels.write_text(
        "".join(json.dumps(house_rule(shelf, each)) + "\n" for shelf in range(130) for each in (True, False))
    )
    recipe.write_text(
        "adapted_layers = 6\nrank = 16\n[[stage]]\nseed = 1\nscripted = {en = 8, ko = 8, records = 4, edits = 4}\n"
    )
    command = [
        sys.executable,
        "-m",
        "fit",
        labels,
        "--program",
        PROGRAM,
        "--recipe",
        recipe,
        "--start",
        BUILT_IN,
        "--out",
        adapter,
    ]
    subprocess.run([*command, "--passes", "3"], check=True, env=os.environ | {"PYTHONPATH": str(ROOT / "src/judge")})
    unseen = house_rule(999, False)
    assert risk_of(unseen, tmp_path, adapter=str(adapter)) > max(0.8, risk_of(unseen, tmp_path))
    assert risk_of(house_rule(999, True), tmp_path, adapter=str(adapter)) < 0.2

    tensors, settings = adapter_file.load(adapter)
    assert "labels" in settings["fitted_on"]
    adapter_file.save(adapter, tensors, settings | {"base_sha256": "0" * 64})
    assert "fitted on other weights" in risk_of(unseen, tmp_path, adapter=str(adapter))


def test_the_trainer_and_the_library_compute_the_same_logit(tmp_path):
    case = NEEDS_MODEL | {"answer": "The heated pool shuts at nine or so."}
    description, ((claim,),) = Engine(PROGRAM).prepare("support", [to_row(case | {"faithful": True}, "one", 1)])
    tensors, settings = adapter_file.load(BUILT_IN)
    network = Network(description, 6, 16, exact=True)
    network.restore(tensors)
    logit = network(
        to_batch([Example("one", "support", claim["looks"][:1], bad=False)], description["heads"])
    ).logit.item()
    adapter_file.save(tmp_path / "plain.safetensors", tensors, settings | adapter_file.UNCALIBRATED)
    risk = risk_of(case, tmp_path, adapter=str(tmp_path / "plain.safetensors"), exact=True)
    assert torch.logit(torch.tensor(risk)).item() == pytest.approx(logit, abs=0.02)
