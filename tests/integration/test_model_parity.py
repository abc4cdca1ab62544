"""Our tokenizer and graph against Python's `tokenizers` and `transformers`."""

import random

import pytest
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification

from harness import MODEL, NEEDS_MODEL, REVISION, ROOT, check, probe

OTHER_MODEL = "cross-encoder/nli-deberta-v3-base"
MODELS = [(MODEL, REVISION), (OTHER_MODEL, "main")]
PIECES = [
    *[
        "the",
        "Café",
        "naïve",
        "don't",
        "U.S.",
        "3.5%",
        "$1,200",
        "foo_bar()",
        "https://example.org/a?b=c",
        "ＡＢＣ１２３",
        "ﬁne",
        "½",
        "㈜",
        "Ⅷ",
    ],
    *[
        "도서관은",
        "휴관합니다",
        "3만원",
        "ㅋㅋㅋ",
        "뷁",
        "東京都",
        "ひらがな",
        "Привет",
        "مرحبا",
        "हिन्दी",
        "ไทย",
        "🙂",
        "☕",
        "👍🏽",
        "“quoted”",
        "—",
        "…",
    ],
    *["  ", "\t", "\n", "\u00a0", "\u3000", "\u200b"],
]


def reference_tokenizer(model, revision):
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json", revision=revision))
    tokenizer.no_truncation()
    return tokenizer


def varied_strings():
    rng = random.Random(5)
    files = [*ROOT.glob("examples/**/*.yaml"), *ROOT.glob("src/judge/fit/synthetic/*.toml"), ROOT / "LICENSE"]
    real = [line for path in sorted(files) for line in path.read_text().splitlines() if line.strip()]
    mixed = [rng.choice(["", " "]).join(["x", *rng.choices(PIECES, k=rng.randint(1, 12)), "y"]) for _ in range(2000)]
    hangul = [
        "".join(rng.choice([" ", chr(rng.randint(0xAC00, 0xD7A3))]) for _ in range(12)) + "다" for _ in range(1000)
    ]
    return real + mixed + hangul


@pytest.mark.parametrize(("model", "revision"), MODELS)
def test_token_ids_equal_those_of_tokenizers(model, revision):
    texts = varied_strings()
    expected = reference_tokenizer(model, revision).encode_batch(texts, add_special_tokens=False)
    ours = probe(["tokenize", model], texts)
    assert len(texts) > 3500
    pairs = [([token for token, _ in tokens], theirs.ids) for tokens, theirs in zip(ours, expected, strict=True)]
    differing = [pair for pair in pairs if pair[0] != pair[1]]
    # The same pieces in another order score exactly the same, and rounding breaks that tie: "|---|---|---|".
    assert all(sorted(one) == sorted(other) for one, other in differing)
    assert len(differing) <= len(texts) // 1000


def test_offsets_cover_the_text_and_special_tokens_stay_text():
    text = "☕ 카페는  ＡＢ층 [SEP] [CLS]"
    (tokens,) = probe(["tokenize", MODEL], [text])
    assert "".join(surface for _, surface in tokens) == text.replace(" ", "")
    assert {1, 2}.isdisjoint(token for token, _ in tokens)


@pytest.mark.parametrize(("model", "revision"), MODELS)
def test_logits_match_transformers(model, revision):
    tokenizer = reference_tokenizer(model, revision)
    licence = " ".join((ROOT / "LICENSE").read_text().split())
    pairs = [
        ("A dog runs.", "An animal moves."),
        ("카페는 2층에 있다.", "카페는 지하에 있다."),
        (licence[:1900], "The licence is free."),
    ]
    sequences = [tokenizer.encode(*pair).ids for pair in pairs]
    assert len(sequences[-1]) > 300  # Far enough for the logarithmic position buckets.
    network = AutoModelForSequenceClassification.from_pretrained(model, revision=revision, dtype=torch.float32).eval()
    order = [network.config.label2id[name] for name in ("entailment", "neutral", "contradiction")]
    with torch.inference_mode():
        expected = torch.cat([network(input_ids=torch.tensor([ids])).logits[:, order] for ids in sequences])
    torch.testing.assert_close(torch.tensor(probe(["exact", model], sequences)), expected, atol=1e-3, rtol=0)
    torch.testing.assert_close(
        torch.tensor(probe(["fast", model], sequences)).softmax(-1), expected.softmax(-1), atol=0.1, rtol=0
    )


def test_another_model_can_judge():
    wrong = NEEDS_MODEL | {"answer": "The pool never closes."}
    _, results, _ = check([NEEDS_MODEL, wrong], "--judge", OTHER_MODEL)
    assert [result["result"] for result in results] == ["accept", "reject"]
