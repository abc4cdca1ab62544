import shutil

import pytest

from local_model import local_model


@pytest.fixture(scope="session", autouse=True)
def own_keys(tmp_path_factory):
    """Keeps the tests away from the user's own keys."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        for name in ("EVIGATE_HMAC_KEY", "EVIGATE_SIGNING_KEY", "EVIGATE_TOKEN"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def llm():
    """The URL of a real language model."""
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not installed")
    with local_model() as url:
        yield url
