"""The shapes of results. `evigate schema result` gives every field."""

from typing import Any, Literal, Required, TypedDict

Outcome = Literal["accept", "abstained", "unverified", "reject", "error"]
View = Literal["operator", "end-user"]


class Evidence(TypedDict):
    ref: str
    start: int
    end: int


class Claim(TypedDict, total=False):
    start: Required[int]
    end: Required[int]
    verdict: Required[Literal["supported", "contradicted", "unsupported", "parametric", "unverified", "no_claim"]]
    risk: Required[float | None]
    cited: Required[list[str]]
    evidence: Required[list[Evidence]]
    reason: str
    source_role: str


class Finding(TypedDict, total=False):
    gate: Required[str]
    code: Required[str]
    severity: Required[Literal["fail", "unverified", "note"]]
    message: Required[str]
    claim: int
    start: int
    end: int
    refs: list[str]
    kind: str
    stage: str
    queries: list[str]


class Result(TypedDict, total=False):
    id: Required[str]
    result: Required[Outcome]
    risk: Required[float | None]
    claims: Required[list[Claim]]
    findings: Required[list[Finding]]
    gates: dict[str, str]
    axes: dict[str, str]
    error: dict[str, str]
    expect: Outcome
    receipt_id: str
    extra: dict[str, Any]


class Sentence(TypedDict):
    start: int
    end: int
    text: str
    result: Outcome
