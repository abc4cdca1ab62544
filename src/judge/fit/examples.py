"""Gives each prepared input its label and weight."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fit.rows import Json, Row

Prepared = Sequence[tuple[Row, list[Json]]]

# Most claims of a long answer are fine. Fewer of them, weighted up, teach as much in less time.
SOUND_CLAIMS_KEPT = 0.45
UNSOUND_CLAIM_WEIGHT = 1.5
EDITED_CLAIM_WEIGHT = 0.5
WIDE_LOOK_SHARE = 0.15


@dataclass
class Example:
    """One label for one or more looks: a bad example has at least one bad look."""

    source: str
    head: str
    looks: list[Json]
    bad: bool
    weight: float = 1.0
    bad_tokens: list[bool] | None = None
    contradicted: bool | None = None

    @property
    def length(self) -> int:
        return max(len(look["ids"]) for look in self.looks)


def _overlaps(span: Sequence[int], spans: Sequence[Sequence[int]]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in spans)


def _look(claim: Json, rng: random.Random, wide_share: float = WIDE_LOOK_SHARE) -> Json:
    look: Json = claim["looks"][-1 if rng.random() < wide_share else 0]
    return look


def _from_spans(row: Row, claims: list[Json], rng: random.Random) -> Iterator[Example]:
    spans = row.spans or []
    for claim in claims:
        bad = _overlaps(claim["span"], spans)
        thinned = not bad and len(claims) > 3
        if (row.only_faults and not bad) or (thinned and rng.random() > SOUND_CLAIMS_KEPT):
            continue
        weight = 1 / SOUND_CLAIMS_KEPT if thinned else UNSOUND_CLAIM_WEIGHT if len(claims) > 3 else 1.0
        weight = EDITED_CLAIM_WEIGHT if row.only_faults else weight
        tokens = [_overlaps(token, spans) for token in claim["tokens"]]
        yield Example(row.source, row.head, [_look(claim, rng)], bad, weight, tokens, row.contradicted)


def _from_answer_labels(prepared: Prepared, rng: random.Random) -> Iterator[Example]:
    """A claim that also stands in a faithful answer to the same passages is not the one at fault."""
    sound: dict[str, set[str]] = defaultdict(set)
    for row, claims in sorted(prepared, key=lambda pair: pair[0].bad):
        known = sound[row.case["question"] + "\n".join(row.case["contexts"])]
        fresh = [claim for claim in claims if claim["text"] not in known]
        if row.bad and fresh:
            looks = [_look(claim, rng) for claim in fresh]
            yield Example(row.source, row.head, looks, bad=True, contradicted=row.contradicted)
        for claim in [] if row.bad else fresh:
            known.add(claim["text"])
            tokens = [False] * len(claim["tokens"])
            yield Example(row.source, row.head, [_look(claim, rng)], bad=False, bad_tokens=tokens)


def _pair_conflicts(row: Row, pair: Json) -> bool | None:
    """None where the row's label does not tell."""
    if not row.bad:
        return False
    if row.passage_answers:
        first, second = (row.passage_answers[index] for index in pair["passages"])
        if first is None or second is None or first == second:
            return False
        answers = [first, second]
    elif len(row.case["contexts"]) == 2:
        return True
    else:
        answers = row.answers
    left, right = ({each for each in answers if each.lower() in text.lower()} for text in pair["texts"])
    return left.isdisjoint(right) if left and right else None


def _from_pairs(prepared: Prepared, rng: random.Random) -> list[Example]:
    labelled = [
        Example(row.source, row.head, pair["looks"], bad)
        for row, pairs in prepared
        for pair in pairs
        if (bad := _pair_conflicts(row, pair)) is not None
    ]
    conflicting = [example for example in labelled if example.bad]
    agreeing = [example for example in labelled if not example.bad]
    return conflicting + rng.sample(agreeing, min(len(agreeing), 2 * len(conflicting) + 50))


def _balanced(examples: list[Example]) -> list[Example]:
    """Equal weight for both labels, so that no set's base rate is learnt from its style."""
    bad = sum(example.bad for example in examples)
    for example in examples:
        alike = bad if example.bad else len(examples) - bad
        example.weight = min(len(examples) / (2 * alike), 3.0)
    return examples


def _one_pass(prepared: Prepared, rng: random.Random) -> list[Example]:
    def of(head: str) -> Prepared:
        return [(row, [each for each in inputs if each["looks"]]) for row, inputs in prepared if row.head == head]

    support = of("support")
    questions = [
        Example(row.source, row.head, each["looks"], row.bad) for row, inputs in of("answerability") for each in inputs
    ]
    return [
        *(each for row, claims in support if row.spans is not None for each in _from_spans(row, claims, rng)),
        *_balanced(list(_from_answer_labels([pair for pair in support if pair[0].spans is None], rng))),
        *_balanced(questions),
        *_balanced(_from_pairs(of("conflict"), rng)),
    ]


def draw_examples(prepared: Prepared, passes: float, rng: random.Random) -> list[list[Example]]:
    """One list for each pass over a set; a fraction of a pass is a sample of it."""
    drawn = []
    while passes > 0:
        examples = _one_pass(prepared, rng)
        drawn.append(rng.sample(examples, round(len(examples) * min(passes, 1))))
        passes -= 1
    return drawn
