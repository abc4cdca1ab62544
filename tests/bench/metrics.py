"""Rates for a yes-or-no decision, where "bad" is the positive class."""

import time
from collections.abc import Callable, Sequence
from typing import Any


def rate(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / len(flags) if flags else float("nan")


def error_rates(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float]:
    """False rejects and false accepts, from (bad, flagged) pairs."""
    return rate([flagged for bad, flagged in pairs if not bad]), rate([not flagged for bad, flagged in pairs if bad])


def balanced_accuracy(pairs: Sequence[tuple[bool, bool]]) -> float:
    return 100 - sum(error_rates(pairs)) / 2


def f1(pairs: Sequence[tuple[bool, bool]]) -> float:
    return 200 * sum(bad and flagged for bad, flagged in pairs) / max(sum(bad + flagged for bad, flagged in pairs), 1)


def auroc(pairs: Sequence[tuple[bool, float]]) -> float:
    good = [risk for bad, risk in pairs if not bad]
    wins = [(risk > other) + (risk == other) / 2 for bad, risk in pairs if bad for other in good]
    return 100 * sum(wins) / len(wins) if wins else float("nan")


def calibration_error(pairs: Sequence[tuple[bool, float]], bins: int = 10) -> float:
    """The expected gap, in points, between a risk and the share of bad rows near it."""
    gaps = [0.0] * bins
    for bad, risk in pairs:
        gaps[min(int(risk * bins), bins - 1)] += risk - bad
    return 100 * sum(map(abs, gaps)) / len(pairs)


def print_row(*cells: object) -> None:
    """A row of a Markdown table, with fractions to one decimal."""
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result
