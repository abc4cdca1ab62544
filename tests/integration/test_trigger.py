"""QuCo's two stages, with the real entity model."""

import json
import unicodedata

import pytest
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from chat import chatting, completion
from harness import ROOT, check, evigate, lines_of, probe, serving, sidecar, succeed, write_lines

DOCUMENTS = (ROOT / "tests/fixtures/corpus.txt").read_text().splitlines()

QUESTIONS = {
    "Where was Marie Curie born?": False,
    "Who directed The Mask Of Fu Manchu?": False,
    "Where was Zorblat Quenwick born?": True,
    "Where does Ann live?": True,
    "what is it like?": True,
    **{
        f"{name} 어디에서 태어났나요?": False
        for name in ("봉준호는", "한강은", "봉준호가", "한강이", "소설가 한강은", "봉준호 감독은")
    },
    "삼성전자의 본사는 어디에 있나요?": False,
    "훈민정음을 만든 사람은 누구인가요?": False,
    **{f"{name} 어디에서 태어났나요?": True for name in ("봉준태는", "한강솔은", "박누리가", "최가람이", "봉준은")},
    "구름전자의 본사는 어디에 있나요?": True,
}
ANSWERS = {
    "Marie Curie was born in Warsaw.": False,
    "Marie Curie was born in Lisbon.": True,
    "Marie Curie was a physicist. She was born on November 7, 1867 [1].": False,
    "Marie Curie was a physicist. She was born on November 8, 1867.": True,
    "Marie Curie was a physicist. She was born in Porto.": True,
    "Marie Curie was a violinist.": True,
    "Answer: Marie Curie was born in Lisbon.": True,
    "Answer: Marie Curie was a physicist. She was born in Warsaw.": False,
    '"The Mask Of Fu Manchu" is from the United States.': False,
    '"Tom AND Jerry" was made by William Hanna.': False,
    "<think>Marie Curie, Lisbon?</think>So the answer is Atlantis.": False,
    "봉준호는 대구에서 태어났습니다.": False,
    "봉준호의 고향은 대구입니다.": False,
    "봉준호는 광주에서 태어났습니다.": True,
    "한강이 채식주의자를 썼다. 그녀는 광주 출신이다.": False,
    "한강이 채식주의자를 썼다. 그녀는 대구 출신이다.": True,
    "영화 《기생충》은 2019년 5월 30일에 개봉했어요.": False,
    "기생충은 2019년 6월 30일에 개봉했어요.": True,
    "훈민정음은 세종 대왕이 만들었다.": False,
    "한국의 수도는 서울입니다.": False,
    "삼성전자를 박누리가 설립했다.": True,
    unicodedata.normalize("NFD", "봉준호는 대구에서 태어났습니다."): False,
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trigger")
    succeed(
        "index",
        "build",
        write_lines(folder / "c.jsonl", [{"text": text} for text in DOCUMENTS]),
        "--out",
        folder / "index",
    )
    return folder / "index"


def decide(index, cases, *options):
    done = evigate("trigger", "--index", index, "--format", "jsonl", *options, cases=cases)
    return done.returncode, lines_of(done.stdout)


@pytest.mark.parametrize("options", [[], ["--extractor", "rules"]], ids=["model", "rules"])
def test_known_things_pass_and_invented_ones_retrieve(index, options):
    code, rows = decide(
        index, [{"question": text} for text in QUESTIONS] + [{"answer": text} for text in ANSWERS], *options
    )
    assert code == 0
    assert {text: row["retrieve_first"] for text, row in zip(QUESTIONS, rows, strict=False)} == QUESTIONS
    assert {text: row["retrieve_again"] for text, row in zip(ANSWERS, rows[len(QUESTIONS) :], strict=True)} == ANSWERS


def test_a_name_keeps_its_digits(index):
    (row,) = decide(index, [{"question": "Did R2D2 meet Shop12 Ltd?"}], "--extractor", "rules")[1]
    assert [each["entity"] for each in row["entities"]][-1] == "Shop12 Ltd"
    assert row["entities"][0]["entity"].endswith("R2D2")


def test_a_decision_gives_its_counts_and_queries_and_admits_what_it_did_not_check(index):
    case = {"question": "Where was Marie Curie born?", "answer": "That is easy. Marie Curie was born in Lisbon."}
    (row,) = decide(index, [case])[1]
    assert row["entities"] == [{"entity": "Marie Curie", "count": 1, "fired": False}]
    assert [sentence["checked"] for sentence in row["sentences"]] == [False, True]
    assert row["sentences"][1]["counts"] == [
        {"head": "Marie Curie", "relation": "born", "tail": "Lisbon", "count": 0, "fired": True}
    ]
    assert row["queries"] == ["Marie Curie born"]
    assert decide(index, [case], "--preset", "paper")[1][0]["retrieve_first"]
    with sidecar("--index", f"only={index}") as server:
        assert decide(server.url, [case]) == (0, [row])


def test_an_unknown_count_triggers(index):
    with serving(lambda *_: (200, {}, b'{"error": "overloaded"}')) as url:
        code, (row,) = decide(
            url,
            [{"question": "Who was Marie Curie?", "answer": "Marie Curie was born in Warsaw."}],
            "--extractor",
            "rules",
        )
    assert code == 3 and row["retrieve_first"] and row["retrieve_again"] and row["entities"][0]["count"] is None


def test_terms_that_hold_operators_reach_a_plain_service_as_token_ids(tmp_path):
    succeed(
        "index",
        "build",
        write_lines(tmp_path / "c.jsonl", [{"text": "See Tom AND Jerry by William Hanna."}]),
        "--out",
        tmp_path / "i",
        "--tokenizer",
        "gpt2",
    )
    with sidecar("--index", f"i={tmp_path / 'i'}") as server:

        def plain(path, headers, body):
            status, reply = server.call("/", body or None)
            return status, {}, json.dumps({key: value for key, value in reply.items() if key != "evigate"}).encode()

        with serving(plain) as url:
            cases = [{"answer": f'"{title}" is by William Hanna.'} for title in ("Tom AND Jerry", "Jerry AND Tom")]
            assert [row["retrieve_again"] for row in decide(url, cases, "--extractor", "rules")[1]] == [False, True]


def test_a_language_model_can_extract(index):
    replies = [
        '[["Marie Curie"]]',
        '<think>[["a", "b", "c"]]</think>```json\n[["Marie Curie", "job"]]\n```',
        'Sure: [["She", "born in", "Lisbon"]]',
        "No.",
    ]
    case = {"question": "Who?", "answer": "Marie Curie worked. She was born in Lisbon."}
    with chatting(lambda _, number: completion(replies[min(number, 4) - 1])) as (url, _):
        code, (first, second) = decide(index, [case, case], "--extractor", url, "--threads", 1)
    assert (first["retrieve_first"], first["queries"]) == (False, ["Marie Curie born in"])
    assert code == 3 and second["retrieve_first"] and second["retrieve_again"]


def test_the_corpus_casts_doubt_on_general_knowledge(index):
    policy = {"question": "", "contexts": [], "task_knowledge_requirement": {"class": "parametric-required"}}
    known, doubted = check(
        [policy | {"answer": f"Marie Curie was born in {city}."} for city in ("Warsaw", "Lisbon")], "--index", index
    )[1]
    assert (known["result"], known["claims"][0]["verdict"], known["axes"]["factuality"]) == (
        "accept",
        "parametric",
        "not_checked",
    )
    assert (doubted["result"], doubted["findings"][0]["code"], doubted["findings"][0]["queries"]) == (
        "unverified",
        "corpus_doubt",
        ["Marie Curie born"],
    )


def test_the_tagger_finds_the_words_that_transformers_does():
    name = "dslim/bert-base-NER"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForTokenClassification.from_pretrained(name)
    texts = [
        *DOCUMENTS[:4],
        "Édouard Manet met O'Neill at AT&T in São Paulo and 東京.",
        "Bong Joon-ho, of Daegu, won at Cannes.",
    ]
    for text, mentions in zip(texts, probe(["tag", name], texts), strict=True):
        encoded = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            labels = model(**encoded).logits[0].argmax(-1).tolist()
        first_pieces = {word: labels[encoded.word_ids().index(word)] for word in encoded.word_ids() if word is not None}
        expected = "".join(text[slice(*encoded.word_to_chars(word))] for word, label in first_pieces.items() if label)
        assert "".join(mentions).replace(" ", "") == expected
