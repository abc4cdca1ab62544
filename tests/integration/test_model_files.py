"""Fetching, caching and refusing models, against a stand-in hub on loopback."""

import hashlib
import json
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from harness import MODEL, NEEDS_MODEL, REVISION, VERBATIM, check, serving

COMMIT = "c" * 40
FILES = ("config.json", "tokenizer.json", "model.safetensors")


@pytest.fixture(scope="module")
def real_files():
    return {name: Path(hf_hub_download(MODEL, name, revision=REVISION)) for name in FILES}


class Hub:
    """Small files come with Git's hash, and large ones by a redirect with their SHA-256."""

    def __init__(self, files, spoil=None):
        self.files, self.spoil, self.tokens = files, spoil, []

    def __call__(self, path, headers, _body):
        self.tokens.append(headers.get("Authorization"))
        name = path.rsplit("/", 1)[1]
        body = self.files[name].read_bytes()
        if name == "config.json":
            digest = hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
            return 200, {"ETag": f'"{digest}"', "X-Repo-Commit": COMMIT}, body
        if not path.startswith("/store/"):
            return (
                302,
                {
                    "Location": f"/store/{name}",
                    "X-Linked-Etag": f'"{hashlib.sha256(body).hexdigest()}"',
                    "X-Repo-Commit": COMMIT,
                },
                b"",
            )
        if self.spoil == "cut":
            return 200, {"Content-Length": len(body)}, body[:1000]
        return 200, {"ETag": '"not-the-hash"'}, b"x" + body[1:] if self.spoil else body


def environment(home, url, **more):
    return {"HF_HOME": home, "HF_HUB_CACHE": "", "HF_ENDPOINT": url, "HF_HUB_OFFLINE": "", "HF_TOKEN": "", **more}


def test_a_model_is_downloaded_once_into_the_usual_cache(tmp_path, real_files):
    hub = Hub(real_files)
    with serving(hub) as url:
        env = environment(tmp_path, url, HF_TOKEN="secret")
        code, _, messages = check([NEEDS_MODEL], "--judge", "some/model", env=env)
        assert (code, "downloading model.safetensors" in messages, set(hub.tokens)) == (0, True, {"Bearer secret"})
        hub.tokens.clear()
        assert check([NEEDS_MODEL], "--judge", "some/model", env=env)[0] == 0
        assert hub.tokens == []
        weights = Path(try_to_load_from_cache("some/model", "model.safetensors", cache_dir=tmp_path / "hub"))
        with weights.open("r+b") as stored:
            stored.seek(300_000_000)
            stored.write(b"rot")
        code, results, messages = check([NEEDS_MODEL], "--judge", "some/model", env=env)
    assert (code, results[0]["result"], results[0]["gates"]["generation"]) == (3, "error", "unverified")
    assert "corrupt" in messages and "delete it" in messages


@pytest.mark.parametrize("spoil", ["changed", "cut"])
def test_a_bad_download_is_not_kept(tmp_path, real_files, spoil):
    with serving(Hub(real_files, spoil)) as url:
        code, _, messages = check([NEEDS_MODEL], env=environment(tmp_path, url))
    assert code == 3 and "cannot download tokenizer.json" in messages
    assert [path.stat().st_size for path in tmp_path.glob("hub/models--*/blobs/*")] == [
        real_files["config.json"].stat().st_size
    ]


def test_offline_only_what_needs_the_model_fails(tmp_path):
    with serving(lambda *_: pytest.fail("it went online")) as url:
        code, results, messages = check([VERBATIM, NEEDS_MODEL], env=environment(tmp_path, url, HF_HUB_OFFLINE="1"))
    assert (code, [result["result"] for result in results]) == (3, ["accept", "error"])
    assert "HF_HUB_OFFLINE" in messages


def test_a_folder_is_the_same_judge_and_a_cut_one_is_refused(tmp_path, real_files):
    for name, path in real_files.items():
        (tmp_path / name).symlink_to(path)
    (expected,) = check([NEEDS_MODEL])[1]
    expected["judge"]["name"] = "local folder"
    assert check([NEEDS_MODEL], "--judge", tmp_path)[1] == [expected]
    (tmp_path / "model.safetensors").unlink()
    with real_files["model.safetensors"].open("rb") as whole:
        (tmp_path / "model.safetensors").write_bytes(whole.read(100_000))
    code, _, messages = check([NEEDS_MODEL], "--judge", tmp_path)
    assert code == 3 and "cut short" in messages


def test_an_architecture_that_we_do_not_build_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["BartForSequenceClassification"]}))
    code, _, messages = check([NEEDS_MODEL], "--judge", tmp_path)
    assert code == 3 and "BartForSequenceClassification is not supported" in messages
