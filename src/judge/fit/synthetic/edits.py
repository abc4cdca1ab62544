"""Small edits that make a real, faithful answer unfaithful. The unedited answer is fitted on beside them."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fit.rows import Row

NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")
NUMBER = re.compile(r"(?<![\w.,:-])(?<!assage )\d{1,4}(?![\d:]|[.,]\d|[.)] | words)")
NOUN = re.compile(r"\b(?:the|an?|their|its|his|her|of|in) ([a-z]{4,})(?=[,.]| (?:of|and|in|is|was|for|to|that|with)\b)")
AUXILIARY = re.compile(r"\b(is|are|was|were|can|will|should|could|would|has|have|had|did|does|do)( not)?(?= [a-z]+)")
CLOSING_PHRASE = re.compile(r" (?:in|after|during|because of|despite|following|alongside) [^,.;:()\n]{6,40}(?=\.)")
SENTENCE_END = re.compile(r"(?<=[a-z]{3})(?=\.(?:\s|$))")
KOREAN_NOUN = re.compile(r"\b([가-힣]{2,4})(?=(?:의|에서|에게|에|도) )")
CHARACTERS_APART = 140

# Where an edit goes, what it writes there, and whether that contradicts the passages.
Edit = tuple[int, int, str, bool]


def _read_opposites() -> dict[str, list[str]]:
    opposites: dict[str, list[str]] = {}
    text = re.sub("#.*", "", Path(__file__).with_name("opposites.txt").read_text())
    for first, sign, second in re.findall(r"(\w+)([/>])(\w+)", text):
        opposites.setdefault(first, []).append(second)
        if sign == "/":
            opposites.setdefault(second, []).append(first)
    return opposites


class Editor:
    def __init__(self, rows: Sequence[Row], rng: random.Random) -> None:
        self.rng = rng
        self.opposites = _read_opposites()
        answers = "\n".join(row.case["answer"] for row in rows)
        self.names, self.phrases = NAME.findall(answers), CLOSING_PHRASE.findall(answers)
        self.nouns = {pattern: pattern.findall(answers) for pattern in (NOUN, KOREAN_NOUN)}
        self.kinds: list[Callable[[str, str], list[Edit]]] = [
            *[self.opposite] * 4,
            *[self.other_noun] * 3,
            *[self.other_name] * 2,
            self.other_number,
            self.negation,
            self.added_phrase,
        ]

    def _another(self, pool: Sequence[str], answer: str) -> str:
        return next((each for each in self.rng.sample(pool, min(len(pool), 8)) if each not in answer), "")

    def opposite(self, answer: str, _context: str) -> list[Edit]:
        words = [each for each in re.finditer(r"\b[a-z]+\b", answer) if each[0] in self.opposites]
        return [
            (*each.span(), self.rng.choice(self.opposites[each[0]]), True)
            for each in words
            if each[0] not in ("for", "with")
        ]

    def other_noun(self, answer: str, context: str) -> list[Edit]:
        return [
            (
                *each.span(1),
                self._another(pattern.findall(context) if self.rng.random() < 0.3 else nouns, answer),
                False,
            )
            for pattern, nouns in self.nouns.items()
            for each in pattern.finditer(answer)
            if each[1] in context
        ]

    def other_name(self, answer: str, context: str) -> list[Edit]:
        pool = NAME.findall(context) if self.rng.random() < 0.7 else self.names
        return [
            (*each.span(), other, True)
            for each in NAME.finditer(answer)
            if each[0] in context and set((other := self._another(pool, each[0])).split()).isdisjoint(each[0].split())
        ]

    def other_number(self, answer: str, context: str) -> list[Edit]:
        return [
            (*each.span(), self._another([n for n in NUMBER.findall(context) if len(n) == len(each[0])], each[0]), True)
            for each in NUMBER.finditer(answer)
        ]

    def negation(self, answer: str, _context: str) -> list[Edit]:
        return [(*each.span(), each[1] + ("" if each[2] else " not"), True) for each in AUXILIARY.finditer(answer)]

    def added_phrase(self, answer: str, context: str) -> list[Edit]:
        return [(*each.span(), self._another(self.phrases, context), False) for each in SENTENCE_END.finditer(answer)]

    def edited(self, row: Row) -> Row | None:
        """With edits of one kind, far enough apart to fall in different claims."""
        answer = row.case["answer"]
        edits = [edit for edit in self.rng.choice(self.kinds)(answer, " ".join(row.case["contexts"])) if edit[2]]
        chosen: list[Edit] = []
        for edit in self.rng.sample(edits, len(edits)):
            if len(chosen) < 2 and all(abs(edit[0] - other[0]) > CHARACTERS_APART for other in chosen):
                chosen.append(edit)
        text, spans, copied = "", [], 0
        for start, end, words, _ in sorted(chosen):
            text += answer[copied:start]
            spans.append([len(text), len(text) + len(words)])
            text, copied = text + words, end
        if not chosen:
            return None
        case = row.case | {"answer": text + answer[copied:]}
        return replace(row, case=case, bad=True, spans=spans, contradicted=chosen[0][3] or None)

    def starved(self, row: Row) -> Row | None:
        """With every sentence taken from the passages that gives one of the answer's names or figures."""
        answer, contexts = row.case["answer"], row.case["contexts"]
        specifics = [each for pattern in (NAME, NUMBER) for each in pattern.finditer(answer) if len(each[0]) > 3]
        if not specifics or contexts[0].startswith("{"):
            return None
        specific = self.rng.choice(specifics)
        words = specific[0].lower().split()
        sentences = [re.split(r"(?<=[.!?])\s+|\n", context) for context in contexts]
        kept = [[each for each in passage if not any(word in each.lower() for word in words)] for passage in sentences]
        lost = sum(map(len, sentences)) - sum(map(len, kept))
        if not 0 < lost <= 3 or not any(kept) or specific[0].lower() in row.case["question"].lower():
            return None
        spans = [list(each.span()) for each in re.finditer(re.escape(specific[0]), answer)]
        return replace(
            row,
            case=row.case | {"contexts": [" ".join(each) for each in kept]},
            bad=True,
            spans=spans,
            contradicted=False,
        )


def edited_rows(sets: Sequence[Sequence[Row]], count: int, rng: random.Random) -> list[Row]:
    """A set is drawn from by the root of its size, so that the largest does not crowd out the rest."""
    faithful = [
        [row for row in rows if row.head == "support" and not row.bad and len(row.case["answer"]) > 25] for rows in sets
    ]
    if not any(faithful):
        return []
    editor = Editor([row for rows in faithful for row in rows], rng)
    weights = [sum(len(row.case["answer"]) for row in rows) ** 0.5 for rows in faithful]
    made: list[Row] = []
    for _ in range(20 * count):
        original = rng.choice(rng.choices(faithful, weights)[0])
        row = editor.starved(original) if rng.random() < 0.3 else editor.edited(original)
        if row and len(made) < count:
            made.append(replace(row, source="edited", only_faults=True))
    return made
