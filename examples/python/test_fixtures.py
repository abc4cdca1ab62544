"""Fixtures as pytest tests. Needs pytest and PyYAML."""

from pathlib import Path
from typing import Any

import pytest
import yaml

import evigate

FIXTURES = [
    case
    for path in sorted(Path(__file__).parents[1].glob("probes/*/[16]-*.yaml"))
    for case in yaml.safe_load(path.read_text())
]


@pytest.fixture(scope="session")
def gate() -> evigate.Pipeline:
    return evigate.Pipeline()


@pytest.mark.parametrize("case", FIXTURES, ids=lambda case: case["id"])
def test_the_answer_gets_its_expected_result(gate: evigate.Pipeline, case: dict[str, Any]) -> None:
    result = gate.check(case)
    assert result["result"] == case["expect"], result["findings"]
