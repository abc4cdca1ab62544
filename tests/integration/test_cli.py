"""The command line's contract: results, exit codes, receipts and the other commands."""

import json
import random
import resource
import subprocess

import pytest
import rfc8785

from harness import NEEDS_MODEL, PROGRAM, ROOT, VERBATIM, check, evigate, probe

WRONG_FLOOR = {"question": "", "contexts": ["카페는 2층에 있다."], "answer": "☕🙂 카페는 8층에 있습니다."}
RULES = ("--judge", "rules")
DEMO_PACK = ROOT / "examples/demo/pack.yaml"
OPERATOR = {"id": "user:1", "tenant": "plant", "groups": ["operations"]}


@pytest.mark.parametrize(
    ("cases", "code"),
    [
        ([VERBATIM], 0),
        ([WRONG_FLOOR | {"expect": "reject"}, VERBATIM | {"answer": " ", "expect": "error"}], 0),
        ([VERBATIM | {"expect": "reject"}], 1),
        ([VERBATIM | {"answer": "Parking costs nothing at all."}], 1),
        ([VERBATIM | {"answer": "Thanks for asking!"}], 1),
        ([WRONG_FLOOR, "{broken"], 2),
    ],
)
def test_exit_codes(cases, code):
    assert check(cases, *RULES)[0] == code


def test_bad_usage_is_exit_2(tmp_path):
    for arguments in (
        ["check"],
        ["check", tmp_path],
        ["check", tmp_path / "none.json"],
        ["check", "--shard", "3/2", "-"],
    ):
        assert evigate(*arguments).returncode == 2


def test_a_broken_row_is_named_and_the_rest_keep_their_order():
    cases = [VERBATIM | {"id": str(i)} for i in range(200)]
    _, results, messages = check([*cases[:100], '{"answer": 1', *cases[100:]], *RULES, "--threads", 4)
    assert "<stdin>:101: not valid JSON" in messages and "<stdin>:101" in results.pop(100)["error"]["message"]
    assert [(result["id"], result["result"]) for result in results] == [(case["id"], "accept") for case in cases]


def test_shards_cover_every_case_once():
    ids = [
        result["id"] for shard in ("1/3", "2/3", "3/3") for result in check([VERBATIM] * 7, *RULES, "--shard", shard)[1]
    ]
    assert sorted(ids) == list("1234567")


def test_offsets_count_code_points_and_unknown_fields_are_carried():
    (result,) = check([WRONG_FLOOR | {"slice": "ko"}], *RULES)[1]
    finding = result["findings"][0]
    assert WRONG_FLOOR["answer"][finding["start"] : finding["end"]] == "8층"
    assert result["claims"][0]["evidence"] == [{"ref": "1", "start": 0, "end": 11}]
    assert result["extra"] == {"slice": "ko"}


def test_the_terminal_marks_the_fault_by_columns_and_passes_no_escape_on():
    shown = evigate("check", *RULES, cases=[WRONG_FLOOR | {"id": "\x1b[2J"}]).stdout
    assert "    > 카페는 8층에 있습니다.\n             ^^^\n    | [1] 카페는 2층에 있다.\n" in shown
    assert "\x1b" not in shown


def test_the_output_never_replaces_an_input(tmp_path):
    cases = tmp_path / "cases.jsonl"
    cases.write_text(json.dumps(VERBATIM))
    assert evigate("check", cases, "--output", cases).returncode == 2
    assert json.loads(cases.read_text()) == VERBATIM
    assert evigate("check", tmp_path, "--format", "jsonl", "--output", tmp_path / "results.jsonl").returncode == 0
    assert evigate("check", cases, "--output", "/dev/full").returncode == 3


def test_the_configuration_wins_over_the_case(tmp_path):
    (tmp_path / "evigate.yaml").write_text("judge: rules\ntask_knowledge_requirement: {require_citations: true}\n")
    (result,) = check([VERBATIM | {"task_knowledge_requirement": {"require_citations": False}}], cwd=tmp_path)[1]
    assert [finding["code"] for finding in result["findings"]] == ["citation_missing"]


def test_canonical_json_agrees_with_rfc8785():
    rng = random.Random(3)
    numbers = [rng.uniform(-10, 10) * 10.0 ** rng.randint(-30, 30) for _ in range(5000)]
    values = [*numbers, {chr(code): '\x00\x7f\u2028"/' for code in (0x61, 0xE9, 0xE000, 0xFFFD, 0x10000, 0x1F600)}]
    assert probe(["canonical"], values) == [rfc8785.dumps(value).decode() for value in values]


def test_pack_names_a_fault_with_its_file_and_line(tmp_path):
    assert evigate("pack", DEMO_PACK).returncode == 0
    spoilt = tmp_path / "pack.yaml"
    spoilt.write_text(DEMO_PACK.read_text().replace("counterevidence: [outage]", "counterevidence: [outgae]"))
    done = evigate("pack", spoilt)
    assert done.returncode == 1 and f"{spoilt}:4: change_rule has outgae" in done.stdout


def test_a_compiled_bundle_passes():
    request = {"pack": str(DEMO_PACK), "principal": OPERATOR, "retrieved": ["old_change_rule"], "now": "2026-09-01"}
    contexts = json.loads(evigate("compile", "--budget", 500, cases=[request]).stdout)["contexts"]
    assert [passage["id"] for passage in contexts] == ["change_rule", "outage"]
    (result,) = check([request | {"contexts": contexts, "answer": contexts[0]["text"]}], *RULES)[1]
    assert set(result["gates"].values()) == {"pass"}


def test_the_end_user_cannot_tell_denied_from_absent():
    secret = {
        "id": "layoffs",
        "text": "Forty posts will go in June.",
        "access": {"tenant": "plant", "allow": ["group:board"]},
    }
    case = {
        "contexts": [secret],
        "answer": "Forty posts will go in June [layoffs].",
        "principal": OPERATOR,
        "note": secret["text"],
    }
    denied, absent = (check([each], *RULES, "--view", "end-user")[1] for each in (case, case | {"contexts": []}))
    assert denied == absent and denied[0]["result"] == "reject"
    for form in ("text", "jsonl"):
        assert "Forty" not in evigate("check", *RULES, "--format", form, cases=[case]).stdout


def test_prompt_prints_the_policy():
    policy = {"class": "mixed", "prohibited_sources": ["forum"]}
    assert (
        'Never use sources of these classes: ["forum"]'
        in evigate("prompt", cases=[{"task_knowledge_requirement": policy}]).stdout
    )


def test_avx2_alone_gives_the_same_risks():
    case = NEEDS_MODEL | {
        "contexts": [" ".join(f"Room {n} has {n % 7} desks." for n in range(60)), *NEEDS_MODEL["contexts"]]
    }
    (usual,), (capped,) = (check([case], env=env)[1] for env in ({}, {"ONEDNN_MAX_CPU_ISA": "AVX2"}))
    assert capped["risk"] == pytest.approx(usual["risk"], abs=0.03)


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 20))


@pytest.mark.parametrize(
    ("name", "opening", "repeated", "times", "said"),
    [
        ("aliases.yaml", ALIASES, "", 0, "64 MiB"),
        ("deep.yaml", "", "[", 20_000_000, "nested"),
        ("deep.json", "", "[", 20_000_000, "nested"),
        ("long.csv", 'contexts,answer\n"', "a", 140_000_000, "128 MiB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_input_past_a_limit_is_refused_within_a_cap(tmp_path, name, opening, repeated, times, said):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (800 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    (tmp_path / name).write_text(opening + repeated * times)
    command = [PROGRAM, "check", *RULES, "--threads", "1", tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2 and said in done.stderr
