"""Evigate as others build and install it, from a copy of the checkout that is then removed."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import NEEDS_MODEL, ROOT, lines_of

CASE = json.dumps(NEEDS_MODEL) + "\n"


def run(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def as_built():
    """The settings of the build under test, so that its compiler cache serves these builds too."""
    names = (
        "CMAKE_BUILD_TYPE|CMAKE_CXX_FLAGS_RELEASE|CMAKE_CXX_COMPILER(?:_LAUNCHER)?"
        "|EVIGATE_WARNINGS_AS_ERRORS|OpenVINO_DIR"
    )
    return re.findall(rf"^({names}):\w+=(.*)$", (ROOT / "build/CMakeCache.txt").read_text(), re.MULTILINE)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("EVIGATE_LIBRARY", raising=False)
    copy = shutil.copytree(ROOT, tmp_path / "checkout", ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "Copy")):
        run(*git, *command)
    return copy


def consume(folder, build, program, **settings):
    project = shutil.copytree(ROOT / "tests/consumer", folder / "consumer", dirs_exist_ok=True)
    run(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        project,
        "-B",
        build,
        f"-DPROGRAM={shutil.copy(ROOT / program, folder)}",
        *(f"-D{name}={value}" for name, value in settings.items()),
    )
    run("cmake", "--build", build, "--target", "consumer", "--parallel", len(os.sched_getaffinity(0)))
    return build / "consumer"


def test_add_subdirectory(checkout, tmp_path):
    program = consume(
        tmp_path,
        checkout / "build",
        "examples/embed.cpp",
        HOW="subdirectory",
        PART="evigate",
        SOURCE=checkout,
        **dict(as_built()),
    )
    assert "condition_dropped" in run(program, code=1)


def test_fetch_content_of_the_core_needs_no_model_runtime(checkout, tmp_path):
    program = consume(
        tmp_path,
        tmp_path / "build",
        "tests/consumer/core_only.cpp",
        HOW="git",
        PART="core",
        SOURCE=checkout,
        EVIGATE_CORE_ONLY="ON",
    )
    assert run(program) == "error\n"
    assert "OpenVINO" not in (tmp_path / "build/CMakeCache.txt").read_text()


def test_the_archive_moves_and_serves_find_package(tmp_path):
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", tmp_path / "packages", cwd=tmp_path)
    run("tar", "-xf", next(tmp_path.glob("packages/*.tar.gz")), "-C", tmp_path)
    prefix = next(tmp_path.glob("evigate-*")).rename(tmp_path / "moved here")
    (deb,) = tmp_path.glob("packages/*.deb")
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert "libsqlite3" in run("dpkg-deb", "--field", deb, "Depends")
    for home in (prefix, tmp_path / "root/usr"):
        loaded = subprocess.run(
            [home / "bin/evigate", "check", "-"],
            input=CASE,
            capture_output=True,
            text=True,
            env=os.environ | {"LD_DEBUG": "libs"},
        )
        libraries = re.findall(r"calling init: (.*(?:openvino|tbb).*)", loaded.stderr)
        assert (
            loaded.stdout.startswith("accept")
            and len(libraries) > 2
            and all(path.startswith(str(home)) for path in libraries)
        )
    assert not any(str(ROOT) in path.read_text() or ".cache" in path.read_text() for path in prefix.rglob("*.cmake"))
    programs = {
        "core": ("tests/consumer/core_only.cpp", "error"),
        "evigate": ("examples/embed.cpp", "condition_dropped"),
        "c": ("examples/c/check.c", '"accept"'),
    }
    for part, (source, expected) in programs.items():
        program = consume(tmp_path, tmp_path / part, source, HOW="package", PART=part, CMAKE_PREFIX_PATH=prefix)
        assert expected in run(program, input=CASE, code=int(part == "evigate"))
    assert "openvino" not in run("ldd", tmp_path / "core/consumer")


@pytest.mark.parametrize("source", ["{}", "git+file://{}"], ids=["folder", "git"])
def test_pip_installs_the_package_and_the_command(checkout, tmp_path, source):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    settings = [
        f"--config-settings=cmake.define.{name}={value}" for name, value in as_built() if name != "CMAKE_BUILD_TYPE"
    ]
    run(venv / "bin/pip", "install", source.format(checkout), "--config-settings=build-dir=wheel", *settings)
    shutil.rmtree(checkout)
    (result,) = lines_of(run(venv / "bin/evigate", "check", "--format", "jsonl", "-", input=CASE))
    script = "import evigate as e, json; print(json.dumps(e.Pipeline().check(json.loads(input())))); print(e.__file__)"
    same, place = run(venv / "bin/python", "-c", script, input=CASE, cwd=tmp_path).splitlines()
    assert json.loads(same) == result and Path(place).with_name("py.typed").exists() and place.startswith(str(venv))
