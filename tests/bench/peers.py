"""What the same job costs from Python. Run alone, it answers one case, to time the start."""

import re
import sys
import time
from collections.abc import Callable, Sequence

import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    ModernBertConfig,
    ModernBertForTokenClassification,
)

MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
REVISION = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
CHUNK_TOKENS = 400

Peer = Callable[[dict], object]


def same_model() -> Peer:
    """The judge's model in bf16: each sentence against each 400-token chunk of the context."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
    model = AutoModelForSequenceClassification.from_pretrained(MODEL, revision=REVISION, dtype=torch.bfloat16).eval()

    def judge(case: dict) -> float:
        ids = tokenizer("\n".join(case["contexts"]), add_special_tokens=False, verbose=False)["input_ids"]
        chunks = [tokenizer.decode(ids[start : start + CHUNK_TOKENS]) for start in range(0, len(ids), CHUNK_TOKENS)]
        sentences = [each for each in re.split(r"(?<=[.!?])\s+|\n+", case["answer"]) if each.strip()]
        entailed = [
            model(**tokenizer([chunk] * len(sentences), sentences, padding=True, return_tensors="pt")).logits.softmax(
                -1
            )
            for chunk in chunks
        ]
        return float(torch.stack(entailed)[..., 0].amax(0).min())

    return judge


def modern_bert(dtype: torch.dtype) -> Peer:
    """One ModernBERT-base pass over context, question and answer, as LettuceDetect makes.

    Random weights take the same time. GPT-2's vocabulary is of the same size and kind as ModernBERT's.
    """
    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    model = ModernBertForTokenClassification(ModernBertConfig(num_labels=2)).to(dtype).eval()

    def judge(case: dict) -> object:
        text = "\n".join([*case["contexts"], case["question"], case["answer"]])
        return model(input_ids=tokenizer(text, return_tensors="pt", verbose=False)["input_ids"]).logits.argmax(-1)

    return judge


@torch.inference_mode()
def seconds_each(peer: Peer, cases: Sequence[dict]) -> float:
    peer(cases[0])
    started = time.perf_counter()
    for case in cases:
        peer(case)
    return (time.perf_counter() - started) / len(cases)


if __name__ == "__main__":
    with torch.inference_mode():
        same_model()({"contexts": [sys.argv[1]], "answer": sys.argv[2]})
