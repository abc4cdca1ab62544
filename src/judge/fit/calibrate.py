"""Fits the calibration and thresholds on groups that the weights never saw, through the real program."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from fit.engine import Engine
from fit.rows import Json, Row

HELD_RATE = 0.05
OVER_REFUSAL_RATE = 0.1
LEAST_ROWS = 30
# A larger set counts for no more than one of this size, so that no one task sets the scale.
LARGEST_SET = 150
# Long answers are what users bring, and few sets have them.
LONG_ANSWER_WEIGHT = 3
PROVEN_WRONG = {"quantity_changed", "condition_dropped", "exception_dropped"}


@dataclass
class Scored:
    source: str
    bad: bool
    risk: float
    claims: int = 1


def _score_support(engine: Engine, rows: Sequence[Row], judge: Json) -> list[Scored]:
    """Only what the model decided: calibration does not touch what rules prove."""
    return [
        Scored(row.source, row.bad, result["risk"], sum(claim["risk"] is not None for claim in result["claims"]))
        for row, result in zip(rows, engine.check(rows, judge), strict=True)
        if result["risk"] is not None and PROVEN_WRONG.isdisjoint(each["code"] for each in result["findings"])
    ]


def _score_questions(engine: Engine, rows: Sequence[Row], judge: Json) -> list[Scored]:
    rows = [row for row in rows if row.case["contexts"]]
    found = engine.assess("answerability", rows, judge) if rows else []
    return [Scored(row.source, row.bad, 1 - each["likelihood"]) for row, each in zip(rows, found, strict=True)]


def _score_conflicts(engine: Engine, rows: Sequence[Row], judge: Json) -> list[Scored]:
    found = engine.assess("conflict", rows, judge) if rows else []
    return [
        Scored(row.source, row.bad, each["likelihood"])
        for row, each in zip(rows, found, strict=True)
        if each["likelihood"]
    ]


def _weights(scored: Sequence[Scored]) -> Tensor:
    """Long answers are real ones, and keep their own share of faults. Elsewhere a set's share is an
    accident of how it was made, so both labels weigh the same."""
    sizes, alike = Counter(each.source for each in scored), Counter((each.source, each.bad) for each in scored)

    def weight(each: Scored) -> float:
        size = sizes[each.source]
        if each.claims > 3:
            return LONG_ANSWER_WEIGHT * 2 * min(size, LARGEST_SET) / size
        return min(size, LARGEST_SET) / max(alike[each.source, each.bad], 10)

    return torch.tensor([weight(each) for each in scored])


def _fit(scored: Sequence[Scored]) -> tuple[Json, Tensor, Tensor, Tensor]:
    """Logistic regression by Newton's method. Gives the calibration, risks, labels and weights."""
    inputs = torch.tensor([[each.risk, math.log(min(each.claims, 8)), 1.0] for each in scored])
    inputs[:, 0] = torch.logit(inputs[:, 0], eps=1e-4)
    labels, weights = torch.tensor([float(each.bad) for each in scored]), _weights(scored)
    start = torch.tensor([1.0, 0.0, 0.0])
    fitted = start / 2
    for _ in range(30):
        risks = torch.sigmoid(inputs @ fitted)
        curvature = inputs.T @ (inputs * (weights * risks * (1 - risks))[:, None]) + 4 * torch.eye(3)
        fitted = (
            fitted - torch.linalg.solve(curvature, inputs.T @ (weights * (risks - labels)) + 4 * (fitted - start)) / 2
        )
    calibration = dict(zip(("slope", "length", "intercept"), (round(each, 4) for each in fitted.tolist()), strict=True))
    return calibration, torch.sigmoid(inputs @ fitted), labels.bool(), weights


def _quantile(risks: Tensor, weights: Tensor, share: float) -> float:
    order = risks.argsort()
    index = int(torch.searchsorted(weights[order].cumsum(0), share * weights.sum()))
    return round(float(risks[order][min(index, len(order) - 1)]), 4)


def _is_enough(scored: Sequence[Scored]) -> bool:
    return len(scored) >= LEAST_ROWS and len({each.bad for each in scored}) == 2


def calibrate(engine: Engine, adapter: Path, rows: Sequence[Row], earlier: Json) -> Json:
    """A head with too few rows keeps what `earlier` says of it."""
    calibration, thresholds = dict(earlier["calibration"]), dict(earlier["thresholds"])
    judge = {"adapter": str(adapter.resolve())}
    scorers = {"support": _score_support, "answerability": _score_questions, "conflict": _score_conflicts}
    for head, score in scorers.items():
        alike = [row for row in rows if row.head == head]
        scored = score(engine, alike, judge) if alike else []
        if not _is_enough(scored):
            print(f"{head}: {len(scored)} calibration rows are too few; its thresholds are not refitted")
            continue
        calibration[head], risks, bad, weights = _fit(scored)
        if head == "support":
            # The margins leave room for the rows that rules decide, and for chance.
            thresholds["lenient"] = min(_quantile(risks[~bad], weights[~bad], 1 - HELD_RATE * 0.7), 0.985)
            thresholds["strict"] = max(_quantile(risks[bad], weights[bad], HELD_RATE * 0.8), 0.01)
        elif head == "answerability":
            thresholds["certain"] = min(_quantile(risks[bad], weights[bad], OVER_REFUSAL_RATE), 0.5)
    return {"calibration": calibration, "thresholds": thresholds}
