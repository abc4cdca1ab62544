"""Receipts as an auditor meets them."""

import hashlib
import json
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
import rfc8785
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from harness import PROGRAM, ROOT, VERBATIM, check, evigate, lines_of, succeed, write_lines
from python_log import PythonLog, keyed, seal

RULES = ("--judge", "rules")
SAMPLES = ROOT / "tests/samples/receipts"
SAMPLE_KEY = {"EVIGATE_HMAC_KEY": "a-key-for-these-samples-and-nothing-else"}
CASE = {
    "id": "acme-ticket",
    "question": "Is parking free?",
    "contexts": [
        {
            "id": "hr/pay.md",
            "text": "Bays are free.",
            "access": {"tenant": "acme", "allow": ["group:payroll"], "expires": "2099-01-01"},
        }
    ],
    "answer": "Bays are free [hr/pay.md].",
    "principal": {"id": "user:mallory", "tenant": "acme", "groups": ["payroll"]},
    "obligations": {"required": [{"role": "evidence", "ref": "hr/pay.md"}]},
    "generation": {
        "model_id": "m1",
        "system_prompt": "Be brief.",
        "template_version": "prompts/v1.txt",
        "temperature": 0,
    },
}


@pytest.fixture(autouse=True)
def keys(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "config/evigate"


def fill(store, cases, *options, **more):
    return [row["receipt_id"] for row in check(cases, *RULES, "--receipts", store, *options, **more)[1]]


def numbered(count):
    return [VERBATIM | {"id": f"q{n}"} for n in range(count)]


def show(ref, part="generation"):
    return succeed("receipt", "show", ref, "--part", part).stdout


def verify(path, *options, **more):
    done = evigate("receipt", "verify", path, "--format", "jsonl", *options, **more)
    assert done.returncode in (0, 1), done.stderr
    report = json.loads(done.stdout)
    assert report["verified"] == (done.returncode == 0)
    return report


def stored_bytes(store):
    return b"".join(path.read_bytes() for path in store.iterdir())


def test_three_receipts_are_linked_canonical_and_keyed(tmp_path, keys):
    (name,) = fill(tmp_path / "store", [CASE])
    texts = [show(tmp_path / "store" / name[7:19], part) for part in ("generation", "context", "authorization")]
    generation, context, authorization = map(json.loads, texts)
    assert seal(generation, "generation_receipt_id") == (name, texts[0].encode())
    assert seal(context, "compiler_receipt_id") == (generation["context"]["compiler_receipt_id"], texts[1].encode())
    assert seal(authorization, "authorization_receipt_id") == (
        generation["authorization"]["authorization_receipt_id"],
        texts[2].encode(),
    )
    secret = (keys / "hmac.key").read_bytes().strip()
    assert generation["output"]["answer_hash"] == keyed(secret, "answer", CASE["answer"])
    assert context["obligations_kept"] == [{"role": "evidence", "ref": keyed(secret, "ref", "hr/pay.md")}]
    assert [(each["action"], each["decision"]) for each in authorization["decisions"]] == [
        ("read", "allowed"),
        ("cite", "allowed"),
    ]
    assert authorization["expires"] == "2099-01-01T00:00:00Z"
    fill(tmp_path / "lost", [CASE | {"contexts": []}])
    assert len(json.loads(show(tmp_path / "lost", "context"))["obligations_lost"]) == 1


def test_a_store_tells_nothing_and_is_private(tmp_path, keys):
    fill(tmp_path / "store", [CASE])
    stored = stored_bytes(tmp_path / "store")
    for secret in (
        CASE["question"],
        CASE["answer"],
        "Bays",
        "Be brief.",
        "acme",
        "mallory",
        "user:mallory",
        "payroll",
        "hr/pay.md",
        "prompts/",
    ):
        digest = hashlib.sha256(secret.encode())
        assert not any(form in stored for form in (secret.encode(), digest.digest(), digest.hexdigest().encode())), (
            secret
        )
    paths = [tmp_path / "store", *(tmp_path / "store").iterdir(), *keys.glob("*.key")]
    assert len(paths) == 4 and all(path.stat().st_mode & 0o077 == 0 for path in paths)


def test_other_tools_verify_our_envelopes_and_we_verify_a_log_that_python_extended(tmp_path, keys):
    store = tmp_path / "store"
    fill(store, [CASE])
    for name, text in {
        "envelope.json": show(store, "envelope"),
        "receipt.json": show(store),
        "k.pub": succeed("receipt", "key").stdout,
    }.items():
        (tmp_path / name).write_text(text)
    envelope = Envelope.from_dict(json.loads(show(store, "envelope")))
    assert envelope.verify(
        [SSlibKey.from_crypto(load_pem_public_key((tmp_path / "k.pub").read_bytes()), next(iter(envelope.signatures)))],
        1,
    )
    assert rfc8785.dumps(json.loads(envelope.payload)) == envelope.payload
    parts = [json.loads(show(store, part)) for part in ("generation", "context", "authorization")]
    PythonLog(store, load_pem_private_key((keys / "signing.key").read_bytes(), None)).append([parts] * 6)
    assert verify(store) == {"verified": True, "receipts": 7, "expired": 0, "unsigned": 0, "faults": []}
    if not shutil.which("cosign"):
        pytest.skip("cosign is not installed")
    command = [
        "cosign",
        "verify-blob-attestation",
        "--key",
        "k.pub",
        "--insecure-ignore-tlog",
        "--type",
        "urn:evigate:receipt",
    ]
    codes = [
        subprocess.run([*command, "--signature", "envelope.json", name], cwd=tmp_path).returncode
        for name in ("receipt.json", "k.pub")
    ]
    assert codes == [0, 1]


def swap(table):
    return "".join(
        f"UPDATE {table} SET position = {to} WHERE position = {at};" for at, to in ((4, -1), (6, 4), (-1, 6))
    )


@pytest.mark.parametrize(
    ("position", "harm"),
    [
        (4, "UPDATE bodies SET receipt = replace(receipt, 'accept', 'reject') WHERE position = 4"),
        (4, "UPDATE bodies SET context = replace(context, 'skipped', 'pass') WHERE position = 4"),
        (4, "UPDATE bodies SET authorization = '' WHERE position = 4"),
        (
            4,
            "UPDATE bodies SET (receipt, signature) = (SELECT receipt, signature FROM bodies WHERE position = 2)"
            " WHERE position = 4",
        ),
        (4, "UPDATE log SET logged_at = 0 WHERE position = 4"),
        (4, "DELETE FROM bodies WHERE position = 4"),
        (4, "DELETE FROM bodies WHERE position = 4; DELETE FROM log WHERE position = 4"),
        (8, "DELETE FROM bodies WHERE position = 8; DELETE FROM log WHERE position = 8"),
        (4, swap("bodies")),
        (5, swap("bodies") + swap("log")),
        (9, "INSERT INTO log SELECT 9, logged_at, commitment, nodes FROM log WHERE position = 0"),
        (None, "UPDATE head SET checkpoint = replace(checkpoint, char(10) || '9', char(10) || '8')"),
        (None, "DROP TABLE bodies"),
    ],
    ids=range(13),
)
def test_tampering_is_found_and_located(tmp_path, position, harm):
    fill(tmp_path, numbered(9))
    with closing(sqlite3.connect(tmp_path / "receipts.db")) as database:
        database.executescript(harm)
    assert verify(tmp_path)["faults"][0]["position"] == position
    assert evigate("receipt", "expire", tmp_path, "--keep-days", 0).returncode == 2


def test_trust_comes_from_the_users_key_and_never_from_the_store(tmp_path):
    other = {"XDG_CONFIG_HOME": tmp_path / "other"}
    fill(tmp_path / "ours", [CASE])
    fill(tmp_path / "theirs", [CASE], env=other)
    (tmp_path / "k.pub").write_text(succeed("receipt", "key").stdout)
    assert (
        not verify(tmp_path / "theirs")["verified"]
        and not verify(tmp_path / "theirs", "--key", tmp_path / "k.pub", env=other)["verified"]
    )
    assert verify(tmp_path / "ours", "--key", tmp_path / "k.pub", env=other)["verified"]
    assert evigate("receipt", "verify", tmp_path / "ours", env={"XDG_CONFIG_HOME": tmp_path / "none"}).returncode == 2
    assert check([CASE], *RULES, "--receipts", tmp_path / "theirs")[0] == 3


def test_proofs_travel_and_a_kept_checkpoint_shows_a_rollback(tmp_path):
    store, kept, proof = tmp_path / "store", tmp_path / "kept", tmp_path / "proof.json"
    names = fill(store, numbered(5))
    backup = shutil.copytree(store, tmp_path / "backup")
    fill(store, numbered(2))
    kept.write_text(succeed("receipt", "checkpoint", store).stdout, newline="\r\n")
    fill(store, numbered(4))
    assert verify(store, "--checkpoint", kept)["verified"] and verify(backup)["verified"]
    assert "rolled back" in verify(backup, "--checkpoint", kept)["faults"][0]["message"]
    for text in (show(store / names[4], "proof"), succeed("receipt", "checkpoint", store, "--since", kept).stdout):
        proof.write_text(text)
        assert verify(proof)["verified"]
        proof.write_text(json.dumps(json.loads(text) | {"path": json.loads(text)["path"][::-1]}))
        assert not verify(proof)["verified"]


def test_expiry_erases_bodies_from_the_disk_and_the_rest_verifies(tmp_path):
    store = tmp_path / "store"
    old = fill(store, numbered(300))
    time.sleep(1.05)
    boundary = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    (recent,) = fill(store, [CASE])
    assert succeed("receipt", "expire", store, "--keep-days", 30).stdout == "erased 0 receipts\n"
    with closing(sqlite3.connect(store / "receipts.db")) as bystander:
        bystander.execute("SELECT count(*) FROM log").fetchall()
        assert succeed("receipt", "expire", store, "--before", boundary).stdout == "erased 300 receipts\n"
        stored = stored_bytes(store)
    assert recent.encode() in stored and b'"q1"' not in stored and not any(name.encode() in stored for name in old)
    assert verify(store) == {"verified": True, "receipts": 1, "expired": 300, "unsigned": 0, "faults": []}
    (tmp_path / "proof.json").write_text(show(store, "proof"))
    assert verify(tmp_path / "proof.json")["verified"]


def assert_nothing_acknowledged_is_lost(store, outputs):
    rows = [row for output in outputs for row in lines_of(output[: output.rfind("\n") + 1])]
    acknowledged = {row["receipt_id"] for row in rows if "receipt_id" in row}
    stored = {
        row["generation_receipt_id"] for row in lines_of(succeed("receipt", "list", store, "--format", "jsonl").stdout)
    }
    assert acknowledged and acknowledged <= stored
    assert verify(store)["verified"]
    return rows


def test_200_kills_among_several_writers_lose_nothing(tmp_path):
    pick, outputs = random.Random(1), []
    for turn in range(50):
        writers = []
        for n in range(4):
            cases = write_lines(
                tmp_path / f"{n}.jsonl", [VERBATIM | {"id": f"t{turn}w{n}c{case}"} for case in range(3000)]
            )
            with (tmp_path / f"{n}.out").open("w") as out:
                writers.append(
                    subprocess.Popen(
                        [PROGRAM, "check", *RULES, "--format", "jsonl", "--receipts", tmp_path / "store", cases],
                        stdout=out,
                    )
                )
        time.sleep(0.004 * turn)
        for writer in writers:
            time.sleep(pick.uniform(0, 0.02))
            writer.kill()
        assert all(writer.wait() in (0, -signal.SIGKILL) for writer in writers)
        outputs += [(tmp_path / f"{n}.out").read_text() for n in range(4)]
    assert_nothing_acknowledged_is_lost(tmp_path / "store", outputs)


def test_a_full_disk_fails_the_case_and_loses_nothing(tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    command = [
        PROGRAM,
        "check",
        *RULES,
        "--format",
        "jsonl",
        "--receipts",
        tmp_path / "store",
        write_lines(tmp_path / "c.jsonl", numbered(1500)),
    ]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_files)
    rows = assert_nothing_acknowledged_is_lost(tmp_path / "store", [done.stdout])
    assert done.returncode == 3 and len(rows) == 1500
    assert all(("receipt_id" in row) == (row["result"] == "accept") for row in rows)
    assert fill(tmp_path / "store", [CASE]) and verify(tmp_path / "store")["verified"]


def generated(**changes):
    return {"generation": CASE["generation"] | changes}


@pytest.mark.parametrize(
    ("name", "change", "options"),
    [
        ("model", generated(model_revision="2"), ()),
        ("prompt", generated(system_prompt="Be kind."), ()),
        ("decoding", generated(temperature=0.7), ()),
        ("authority_policy", {"task_knowledge_requirement": {"class": "context-only", "require_citations": True}}, ()),
        ("judge", {}, ("--judge", "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7")),
        ("principal_scope", {"principal": CASE["principal"] | {"id": "user:7"}}, ()),
        ("bundle", {"contexts": [CASE["contexts"][0] | {"revision": "2"}]}, ()),
    ],
)
def test_diff_names_exactly_what_changed(tmp_path, name, change, options):
    (first,) = fill(tmp_path / "a", [CASE])
    second = check([CASE | change], *(options or RULES), "--receipts", tmp_path / "a")[1][0]["receipt_id"]
    diff = json.loads(succeed("receipt", "diff", tmp_path / "a", first, second, "--format", "jsonl").stdout)
    assert (diff["changed"], diff["texts_changed"], diff["not_comparable"]) == ([name], [], [])


def test_hashes_under_another_key_are_not_comparable(tmp_path):
    fill(tmp_path / "a", [CASE])
    fill(tmp_path / "b", [CASE | generated(model_id="m2")], env=SAMPLE_KEY)
    diff = json.loads(succeed("receipt", "diff", tmp_path / "a", tmp_path / "b", "--format", "jsonl").stdout)
    assert diff["changed"] == ["model"] and {"prompt", "principal_scope", "answer"} <= set(diff["not_comparable"])


def test_replay_proves_the_inputs_and_reproduces_the_result(tmp_path):
    def replay(*cases):
        done = evigate("receipt", "replay", tmp_path, *RULES, "--format", "jsonl", cases=cases)
        return done.returncode, [row["inputs_changed"] for row in lines_of(done.stdout)]

    fill(tmp_path, [CASE, *numbered(2)])
    assert replay(CASE, *numbered(2)) == (0, [[], [], []])
    assert replay(CASE | {"answer": "Bays are free."}, CASE | {"reference": "No."}) == (
        1,
        [["answer"], ["other_inputs"]],
    )
    assert verify(tmp_path)["receipts"] == 3


@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_stored_samples_of_every_format_still_open(tmp_path, version):
    store = shutil.copytree(SAMPLES / version, tmp_path / "store")
    original = show(store)
    assert verify(store, env=SAMPLE_KEY)["unsigned"] == (version == "version-1")
    assert verify(store, "--key", SAMPLES / "key.pub")["verified"] == (version != "version-1")
    succeed("receipt", "replay", store, SAMPLES / "case.jsonl", *RULES, env=SAMPLE_KEY)
    fill(store, [CASE], env=SAMPLE_KEY)
    assert verify(store, "--key", SAMPLES / "key.pub")["receipts"] == 2
    assert show(store / json.loads(original)["generation_receipt_id"]) == original
    succeed("receipt", "expire", store, "--keep-days", 0, env=SAMPLE_KEY)
    assert b'"q1"' not in stored_bytes(store) and verify(store, env=SAMPLE_KEY)["verified"]


@pytest.mark.parametrize("name", ["envelope.json", "inclusion-proof.json", "consistency-proof.json"])
def test_stored_samples_of_every_proof_still_verify(name):
    assert verify(SAMPLES / name, "--key", SAMPLES / "key.pub")["verified"]
