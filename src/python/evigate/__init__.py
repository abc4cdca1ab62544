"""Decides whether a RAG answer may ship."""

from evigate._library import EvigateError, version
from evigate._pipeline import Config, Pipeline, Stream, may_ship, shared_pipeline
from evigate._types import Claim, Finding, Outcome, Result, Sentence, View

__version__ = version()
__all__ = [
    "Claim",
    "Config",
    "EvigateError",
    "Finding",
    "Outcome",
    "Pipeline",
    "Result",
    "Sentence",
    "Stream",
    "View",
    "may_ship",
    "shared_pipeline",
]
