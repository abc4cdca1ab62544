"""Index files, held against infini-gram's engine and Hugging Face's tokenizers."""

import gzip
import json
import random
import shutil
import subprocess
import time

import numpy
import pytest
import zstandard
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from harness import PROGRAM, ROOT, evigate, lines_of, sidecar, succeed, write_lines
from infinigram import build_reference, open_reference

PROSE = [
    path.read_text() for path in sorted([ROOT / "LICENSE", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/probes/*/*")])
]
ODD = [
    "",
    " ",
    "a  b   \n\n\tc ",
    "it's I'LL 12345 x\u180ey",
    "<|endoftext|>a</s> b",
    "Cafe\u0301 ▁ 🙂\x00",
    "\u1112\u1161\u11ab",
    "=" * 3000,
]


def build(folder, documents, *options):
    corpus = write_lines(folder.with_suffix(".jsonl"), [{"text": text, "n": n} for n, text in enumerate(documents)])
    succeed("index", "build", corpus, "--out", folder, *options)
    return folder


def counts(folder, *queries):
    return [row["count"] for row in lines_of(succeed("index", "count", folder, *queries, "--format", "jsonl").stdout)]


def stored_documents(folder, dtype):
    tokens = numpy.fromfile(folder / "tokenized.0", dtype)
    return [part[1:].tolist() for part in numpy.split(tokens, numpy.flatnonzero(tokens == numpy.iinfo(dtype).max))[1:]]


def trained(shape):
    """OLMo's and Llama's own files need an account, so these are trained here to the same recipes."""
    if shape in ("gpt2", "smollm"):
        return Tokenizer.from_pretrained(
            {"gpt2": "openai-community/gpt2", "smollm": "HuggingFaceTB/SmolLM2-135M-Instruct"}[shape]
        )
    is_llama = shape.startswith("llama")
    tokenizer = Tokenizer(
        models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True) if is_llama else models.BPE()
    )
    if is_llama:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
        tokenizer.train_from_iterator(
            PROSE, trainers.BpeTrainer(vocab_size=2000, special_tokens=pieces, limit_alphabet=200)
        )
        spec = json.loads(tokenizer.to_str())
        tokenizer = Tokenizer.from_str(
            json.dumps(spec | {"added_tokens": spec["added_tokens"][:3], "pre_tokenizer": None})
        )
        if shape == "llama":
            tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        else:
            tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
        return tokenizer
    steps = [pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=shape == "olmo")]
    if shape == "wide":
        words = r"(?i:'s|'ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
        steps.insert(0, pre_tokenizers.Split(Regex(words), "removed", invert=True))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFC(), pre_tokenizers.Sequence(steps)
    trainer = trainers.BpeTrainer(
        vocab_size=2000, special_tokens=["<|endoftext|>"], initial_alphabet=pre_tokenizers.ByteLevel.alphabet()
    )
    tokenizer.train_from_iterator(PROSE, trainer)
    spec = json.loads(tokenizer.to_str())
    if shape == "wide":
        spec["model"]["vocab"] |= {f"unused {n}": n for n in range(2000, 70_000)}
    tokenizer = Tokenizer.from_str(json.dumps(spec))
    tokenizer.add_tokens([AddedToken(" " * n, normalized=True) for n in range(2, 9)])
    return tokenizer


@pytest.mark.parametrize("shape", ["gpt2", "smollm", "olmo", "wide", "llama", "llama-metaspace"])
def test_token_indexes_hold_the_ids_of_tokenizers_and_open_in_infini_gram(shape, tmp_path):
    tokenizer, dtype = trained(shape), "u32" if shape == "wide" else "u16"
    tokenizer.save(str(tmp_path / "spec.json"))
    index = build(tmp_path / "index", PROSE + ODD, "--tokenizer", tmp_path / "spec.json")
    expected = [tokenizer.encode(text, add_special_tokens=False).ids for text in PROSE + ODD]
    assert stored_documents(index, {"u16": numpy.uint16, "u32": numpy.uint32}[dtype]) == expected

    phrases = ["the License", "Derivative Works", "no such phrase here"]
    ids = [
        tokenizer.encode(phrase if "llama" in shape else " " + phrase, add_special_tokens=False).ids
        for phrase in phrases
    ]
    theirs = [open_reference(index, dtype, 0).count(each)["count"] for each in ids]
    assert counts(index, *phrases) == theirs and theirs[0] > 0

    (index / "manifest.json").unlink()
    assert "--tokenizer" in evigate("index", "count", index, "a").stderr
    assert counts(index, *phrases, "--tokenizer", tmp_path / "spec.json") == theirs


def test_a_long_text_file_is_tokenised_as_if_whole_and_words_are_found_after_quotes(tmp_path):
    text = "\n".join(PROSE) * 8 + '"Kaepernick" Kaepernicks'
    (tmp_path / "book.txt").write_text(text)
    succeed("index", "build", tmp_path / "book.txt", "--out", tmp_path / "index", "--tokenizer", "gpt2")
    assert stored_documents(tmp_path / "index", numpy.uint16) == [trained("gpt2").encode(text).ids]
    assert counts(tmp_path / "index", "Kaepernick", "Kaeper", "--whole-words") == [1, 0]


def test_counts_prob_and_ntd_agree_with_infini_gram_on_10_000_queries(tmp_path):
    (tmp_path / "source").mkdir()
    pick = random.Random(1)
    words = " ".join(PROSE).split()
    documents = [" ".join(pick.choices(words, k=pick.randrange(1, 200))) for _ in range(1500)]
    ours = build(tmp_path / "source/ours", documents)
    ours = ours.rename(tmp_path / "ours")
    build_reference(tmp_path / "source", tmp_path / "theirs")
    for name in ("tokenized.0", "table.0", "offset.0"):
        assert (ours / name).read_bytes() == (tmp_path / "theirs" / name).read_bytes()
    engine = open_reference(ours)
    with sidecar("--index", f"theirs={tmp_path / 'theirs'}") as server:

        def ask(kind, ids, **fields):
            return server.call("/", {"index": "theirs", "query_type": kind, "query_ids": ids, **fields})[1]

        for n in range(10_000):
            text = pick.choice(documents).encode()
            start = pick.randrange(len(text))
            ids = list(text[start : start + pick.randint(2, 14)])[:: pick.choice([1, 1, 1, -1])]
            assert ask("count", ids)["count"] == engine.count(ids)["count"]
            assert ask("prob", ids).items() >= engine.prob(ids[:-1], ids[-1]).items()
            if engine.count(ids)["count"] < 300 or n % 50 == 0:  # Its ntd starts a thread for every few occurrences.
                expected = engine.ntd(ids, 10**9)["result_by_token_id"]
                found = {
                    min(int(token), 254): row["cont_cnt"]
                    for token, row in ask("ntd", ids)["result_by_token_id"].items()
                }
                assert found == {token: row["cont_cnt"] for token, row in expected.items()}
            if n % 20 == 0:
                assert ask("infgram_prob", ids).items() >= engine.infgram_prob(ids[:-1], ids[-1]).items()
                assert ask("find", ids)["segment_by_shard"] == [
                    list(each) for each in engine.find(ids)["segment_by_shard"]
                ]
                assert (
                    ask("get_doc_by_rank", ids, s=0, rank=n, max_disp_len=9).items()
                    >= {
                        key: value
                        for key, value in engine.get_doc_by_rank(0, n, 9).items()
                        if key not in ("token_ids", "metadata")
                    }.items()
                )


def test_every_kind_of_corpus_file_gives_the_same_index(tmp_path):
    lines = b'{"text": "Ann was born in Rome."}\n{"text": "Rome"}\n'
    files = {
        "a.jsonl.gz": gzip.compress(lines[:9]) + gzip.compress(lines[9:]),
        "b.jsonl.zst": zstandard.compress(lines),
        "c.JSONL": b"\xef\xbb\xbf\r\n" + lines.replace(b"\n", b"\r\n\r\n").replace(b"text", b"Text").strip(),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        succeed("index", "build", tmp_path / name, "--out", tmp_path / name[0])
        assert (tmp_path / name[0] / "tokenized.0").read_bytes() == b"\xffAnn was born in Rome.\xffRome"
    assert counts(f"{tmp_path / 'a'},{tmp_path / 'b'}", "Rome") == [4]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"body": "b"}\n', "a.jsonl:2: `text` is missing"),
        ("a.jsonl", b'{"text": "a"}\n\n{"text": \n', "a.jsonl:3: the line is not one JSON object"),
        ("a.txt", b"fine\ncaf\xe9\n", "a.txt:2: it is not UTF-8"),
        (
            "a.jsonl.gz",
            gzip.compress(random.Random(1).randbytes(9000).hex().encode())[:-900],
            "a.jsonl.gz: cannot read it",
        ),
        ("a.jsonl", b"", "holds no document"),
    ],
    ids=range(5),
)
def test_a_bad_corpus_is_named_and_leaves_nothing(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    done = evigate("index", "build", tmp_path / name, "--out", tmp_path / "index")
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "index").exists()


def test_little_memory_makes_shards_and_appending_adds_more(tmp_path):
    index = build(tmp_path / "index", PROSE * 5, "--memory", "1M")
    assert len(list(index.glob("table.*"))) > 4
    expected = 5 * sum(text.count("License") for text in PROSE)
    assert counts(index, "License") == [expected] == [open_reference(index).count(list(b"License"))["count"]]
    assert "--append" in evigate("index", "build", index.with_suffix(".jsonl"), "--out", index).stderr
    assert counts(build(index, ["License"], "--append"), "License") == [expected + 1]
    succeed("index", "verify", index)


def test_a_killed_build_leaves_the_index_as_it_was(tmp_path):
    corpus = write_lines(tmp_path / "corpus.jsonl", [{"text": text} for text in PROSE * 20])
    added = 20 * sum(text.count("License") for text in PROSE)
    for n, delay in enumerate((0.03, 0.06, 0.1, 0.2, 0.4, 0.8) * 2):
        index, before = (build(tmp_path / f"i{n}", ["License"]), 1) if n % 2 else (tmp_path / f"i{n}", 0)
        with subprocess.Popen(
            [PROGRAM, "index", "build", corpus, "--out", index, "--append", "--memory", "8M"]
        ) as process:
            time.sleep(delay)
            process.kill()
        done = evigate("index", "count", index, "License")
        found = int(done.stdout.split()[0]) if done.returncode == 0 else None
        assert found in (before or None, before + added)
        assert counts(build(index, ["License"], "--append"), "License") == [(found or 0) + 1]


@pytest.mark.parametrize("has_manifest", [True, False])
def test_damage_is_named(has_manifest, tmp_path):
    good, other = build(tmp_path / "good", PROSE[:1]), build(tmp_path / "other", [PROSE[0][::-1]])
    harms = [
        ("table.0", lambda data: data[:-4]),
        ("table.0", lambda data: bytes(len(data))),
        ("table.0", lambda data: b"\xff" * len(data)),
        ("table.0", lambda _: (other / "table.0").read_bytes()),
        ("tokenized.0", lambda data: data[:-1]),
        ("tokenized.0", lambda data: bytes(len(data))),
        ("offset.0", lambda data: data[:-1]),
    ]
    for n, (name, harm) in enumerate(harms):
        index = shutil.copytree(good, tmp_path / str(n))
        (index / name).write_bytes(harm((index / name).read_bytes()))
        if not has_manifest:
            (index / "manifest.json").unlink()
        done = evigate("index", "count", index, "License")
        assert done.returncode == 2 and name in done.stderr, (n, done.stdout)
