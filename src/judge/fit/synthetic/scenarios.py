"""Fills the scenario templates in en.toml and ko.toml."""

import random
import re
import tomllib
from pathlib import Path

from fit.rows import Json
from fit.synthetic.marked import labelled

# The form after a final consonant, then the form after a vowel.
PARTICLES = {"은": "은는", "이": "이가", "을": "을를", "과": "과와"}


def _ends_in_consonant(word: str) -> bool:
    last = word[-1]
    return (ord(last) - 0xAC00) % 28 != 0 if "가" <= last <= "힣" else last in "013678"


class Filling:
    """One draw of values. `{name}` and `{name2}` differ; `{pair.1}` is the second field of a pair."""

    def __init__(self, slots: Json, rng: random.Random) -> None:
        self.slots, self.rng = slots, rng
        self.drawn: dict[str, str] = {}

    def _value(self, match: re.Match[str]) -> str:
        slot, variant, field = match[1], match[2], int(match[3] or 0)
        if slot + variant not in self.drawn:
            taken = set(self.drawn.values())
            options = self.slots[slot]
            if isinstance(options, dict):
                options = [str(number) for number in range(options["from"], options["to"] + 1)]
            self.drawn[slot + variant] = self.rng.choice([each for each in options if each not in taken])
        return self.drawn[slot + variant].split("/")[field]

    def __call__(self, templates: list[str]) -> str:
        text = re.sub(r"\{([a-z]+)(\d?)(?:\.(\d))?\}", self._value, self.rng.choice(templates))
        text = re.sub(
            r"([^<>])((?:<<|>>)?)\((은|이|을|과)\)",
            lambda match: match[1] + match[2] + PARTICLES[match[3]][not _ends_in_consonant(match[1])],
            text,
        )
        return re.sub(r"(^|(?<!\.m)[.?] )((?:<<)?)([a-z])", lambda match: match[1] + match[2] + match[3].upper(), text)


def _rows_of(scenario: Json, fill: Filling, noise: list[str], rng: random.Random) -> list[Json]:
    facts, question = fill(scenario["context"]).split(" || "), fill(scenario["question"])
    contexts = [*facts, *noise]
    rng.shuffle(contexts)
    if rng.random() < 0.4:
        contexts = [" ".join(contexts)]
    kind = rng.choice([name for name in ("contradicted", "contradicted", "unsupported") if name in scenario])
    rows = [
        labelled(question, contexts, fill(scenario["faithful"])),
        labelled(question, contexts, fill(scenario[kind]), kind == "contradicted"),
    ]
    if not scenario.get("answers_question", True):
        rows.append({"question": question, "contexts": contexts, "answerability": "unanswerable"})
    elif rng.random() < 0.2:
        lacking = [fill(scenario["beside"]), *noise] if "beside" in scenario else noise
        rows.append({"question": question, "contexts": contexts, "answerability": "answerable"})
        rows.append({"question": question, "contexts": lacking, "answerability": "unanswerable"})
    if "rival" in scenario and rng.random() < 0.35:
        agreeing = fill(scenario.get("beside", scenario["context"]) + scenario["context"])
        rows.append({"question": question, "contexts": [facts[0], fill(scenario["rival"])], "conflicting": True})
        rows.append({"question": question, "contexts": [facts[0], agreeing], "conflicting": False})
    return rows


def scenario_rows(language: str, count: int, rng: random.Random) -> list[Json]:
    book = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text(encoding="utf-8"))
    scenarios: list[Json] = book["scenario"]
    rows: list[Json] = []
    while len(rows) < count:
        scenario = rng.choice(scenarios)
        noise = [Filling(book["slots"], rng)(book["noise"]) for _ in range(rng.choice([0, 0, 0, 1, 1, 2]))]
        rows += _rows_of(scenario, Filling(book["slots"], rng), noise, rng)
    return rows
