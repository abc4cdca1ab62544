"""`compare`, `calibrate`, `experiment` and the reports, through the command line."""

import csv
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from chat import chatting, completion, refusal
from harness import ROOT, VERBATIM, check, evigate, lines_of, succeed, write_lines

RULES = ("--judge", "rules")
HOSTILE = {
    "id": "<b>|@team\x01",
    "question": "요금은 얼마인가요?",
    "contexts": ["요금은 14,000원입니다."],
    "answer": "요금은 4,000원입니다. </div><script>document.title='taken'</script>"
    "<img src=x onerror=\"document.title='taken'\">",
}


def fees(wrong, model):
    return [
        {
            "question": f"Fee {n}?",
            "contexts": [f"The fee is ${n + 10}."],
            "answer": f"The fee is ${n + 10 + (n < wrong)}.",
            "generation": {"model_id": model},
        }
        for n in range(60)
    ]


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "before").write_text(succeed("check", *RULES, "--format", "jsonl", cases=fees(0, "m1")).stdout)
    shards = [
        evigate("check", *RULES, "--format", "jsonl", "--shard", f"{n}/3", cases=fees(8, "m2")[::-1]).stdout
        for n in (3, 1, 2)
    ]
    (tmp_path / "after").write_text("".join(shards))
    return tmp_path / "before", tmp_path / "after"


def test_compare_takes_joined_shards_and_names_the_cause(runs):
    done = evigate("compare", *runs, "--format", "jsonl")
    found = json.loads(done.stdout)
    assert (done.returncode, found["verdict"], found["pairs"], found["changed_conditions"]) == (
        1,
        "regression",
        60,
        {"model": 60},
    )
    assert [name for name, axis in found["axes"].items() if axis["regressed"]] == ["context_faithfulness"]
    assert found["rates"]["critical_evidence_ignored"] == {"before": 0, "after": pytest.approx(8 / 60)}
    assert evigate("compare", *runs[::-1]).returncode == evigate("compare", *runs, "--min-drop", 0.2).returncode == 0
    for kind in ("text", "markdown", "html", "junit", "sarif"):
        assert "context" in evigate("compare", *runs, "--format", kind).stdout
    results = json.loads(evigate("compare", *runs, "--format", "sarif").stdout)["runs"][0]["results"]
    assert results and all(result["locations"] for result in results)
    done = evigate("compare", runs[0], write_lines(runs[1], [VERBATIM]))
    assert done.returncode == 2 and "after:1" in done.stderr


def test_other_permissions_are_not_blamed_on_generation(tmp_path):
    case = VERBATIM | {
        "id": "a",
        "contexts": [{"text": "Bays are free.", "access": {"tenant": "t", "allow": ["user:1"]}}],
    }
    for user in ("1", "2"):
        write_lines(tmp_path / user, check([case | {"principal": {"id": f"user:{user}", "tenant": "t"}}], *RULES)[1])
    found = json.loads(evigate("compare", tmp_path / "1", tmp_path / "2", "--format", "jsonl").stdout)
    assert (found["verdict"], found["moved"][0]["what"]) == ("inconclusive", "permissions changed, and it now fails")


def test_it_says_which_fields_it_used():
    said = check([{"user_input": "", "retrieved_contexts": ["A b."], "response": "A b."}] * 2, *RULES)[2]
    assert said.count("answer from `response`, contexts from `retrieved_contexts`, question from `user_input`") == 1


def test_a_sample_goes_to_people_and_their_labels_come_back(tmp_path):
    sample = tmp_path / "sample.csv"
    succeed("calibrate", *RULES, "--sample", 12, "--sample-file", sample, cases=fees(6, "m"))
    rows = list(csv.DictReader(sample.read_text("utf-8-sig").splitlines(keepends=True)))
    assert sum(int(row["id"]) <= 6 for row in rows) == 6 and sum(float(row["sample_weight"]) for row in rows) == 60
    with sample.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"human_verdict": "Unfaithful" if int(row["id"]) <= 3 else "faithful"} for row in rows)
    found = json.loads(succeed("calibrate", sample, *RULES, "--format", "jsonl").stdout)
    assert (found["false_accept_rate"]["value"], found["false_reject_rate"]["value"]) == (0, pytest.approx(3 / 57))
    evigate("check", sample, *RULES, "--receipts", tmp_path / "store")
    assert {
        row["validation"]["human_sampled"]
        for row in lines_of(succeed("receipt", "list", tmp_path / "store", "--format", "jsonl").stdout)
    } == {True}
    assert evigate("calibrate", sample, *RULES, "--sample-file", sample).returncode == 2
    assert "no clear label" in evigate("calibrate", *RULES, cases=[VERBATIM | {"label": 1}]).stderr


def test_a_fitted_threshold_holds_its_rate(tmp_path):
    places = ["pool", "gym", "library", "canteen", "garage"]
    endings = ["closes late.", "is open in the evening.", "shuts at night.", "is popular."]
    cases = [
        {"contexts": [f"The {place} is open until ten at night."], "answer": f"The {place} {ending}", "faithful": True}
        for place in places
        for ending in endings
    ]
    succeed("calibrate", "--false-reject-rate", 0.1, "--write", tmp_path / "fitted.yaml", cases=cases)
    rejected = [
        sum(row["result"] == "reject" for row in check(cases, *options)[1])
        for options in ((), ("--config", tmp_path / "fitted.yaml"))
    ]
    assert rejected[0] > 2 >= rejected[1] > 0


def test_reports_keep_text_as_text(tmp_path):
    cases = write_lines(tmp_path / "my cases.jsonl", [VERBATIM, HOSTILE, {"answer": "x"}])
    reports = {
        kind: evigate("check", cases.name, *RULES, "--format", kind, cwd=tmp_path).stdout
        for kind in ("junit", "sarif", "markdown", "html")
    }
    suite = ElementTree.fromstring(reports["junit"])[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert suite[1].get("name") == "<b>|@team\ufffd" and "요금" in suite[1][0].text
    place = json.loads(reports["sarif"])["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": "my%20cases.jsonl"}, "region": {"startLine": 2}}
    braces = evigate("check", *RULES, "--format", "sarif", cases=[HOSTILE | {"id": "{0}[a]"}]).stdout
    assert json.loads(braces)["runs"][0]["results"][0]["message"]["text"].startswith(r"{{0}}\[a\]")
    assert "| \\<b\\>\\|@&#8203;team" in reports["markdown"]
    assert "<mark>4,000" in reports["html"] and reports["html"].count("<script") == 1 and "<img" not in reports["html"]


def test_the_page_works_in_a_browser(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    evigate("check", *RULES, "--format", "html", "--output", tmp_path / "page.html", cases=[VERBATIM, HOSTILE])
    command = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
    ]
    page = subprocess.run(
        [*command, f"file://{tmp_path}/page.html#요금"], capture_output=True, text=True, check=True, timeout=120
    ).stdout
    assert "<title>Evigate</title>" in page and " reject (1)</label>" in page
    assert '<article data-result="accept" hidden="">' in page and '<article data-result="reject">' in page


def test_the_workflow_example_is_sound():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    subprocess.run(["actionlint", ROOT / "examples/github-actions.yml"], check=True)


def experiment(folder, url, **plan):
    write_lines(folder / "probe.jsonl", [{"id": "fee", "question": "Fee?", "contexts": ["The fee is $14."]}])
    (folder / "plan.yaml").write_text(json.dumps({"cases": "probe.jsonl", "repeats": 2} | plan))
    done = evigate("experiment", folder / "plan.yaml", "--generator", url, *RULES, "--format", "jsonl")
    return done.returncode, {row["condition"]: row for row in lines_of(done.stdout)}


def test_an_experiment_resumes_and_imitates_nothing(tmp_path):
    def reply(request, number):
        is_plain = request["messages"][0]["content"] == "Answer the question briefly."
        return (
            refusal(401, "Expired")
            if number == 3
            else completion("The fee is $4." if is_plain and request["seed"] == 1 else "The fee is $14.")
        )

    with chatting(reply) as (url, requests):
        code, rows = experiment(tmp_path, url)
        assert (code, rows["B"]["errors"], rows["A"]["by_repeat"]) == (3, 1, [0, 1])
        assert [name for name, row in rows.items() if "unsupported" in row] == ["D-boost", "D-contrast", "E"]
        with (tmp_path / "plan.runs/journal.jsonl").open("a") as journal:
            journal.write('{"run": "cut sho')
        sample = tmp_path / "plan.runs/human-sample.csv"
        sample.write_text(sample.read_text().replace('.",,', '.",faithful,'))
        write_lines(tmp_path / "recorded.jsonl", [{"id": "fee", "answer": "The fee is $5."}])
        requests.clear()
        code, rows = experiment(tmp_path, url, conditions=list("ABCEFGH"), intervention_answers="recorded.jsonl")
    assert (code, len(requests)) == (0, 1)
    assert {name: row["mean"] for name, row in rows.items()} == {
        "A": 0.5,
        "B": 1,
        "C": 1,
        "E": 0,
        "F": 1,
        "G": 1,
        "H": 1,
    }
    assert rows["G"]["with_people"]["faithful"] == 2


def test_conditions_run_against_a_real_model(tmp_path, llm):
    code, rows = experiment(tmp_path, llm, conditions=list("ABCDF"), repeats=1, max_tokens=8, temperature=0)
    assert code == 0 and [(name, row.get("runs"), row.get("errors")) for name, row in rows.items()] == [
        (name, 1, 0) for name in ("A", "B", "C", "D-boost", "D-contrast", "F")
    ]
