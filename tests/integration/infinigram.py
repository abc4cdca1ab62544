"""PyPI's infini-gram, as the reference for index files and answers."""

import os
import resource
import subprocess
import sys

from infini_gram.engine import InfiniGramEngine


def build_reference(folder, out):
    """Its own byte index of the JSON Lines in a folder."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    options = {"data_dir": folder, "save_dir": out, "token_dtype": "u8", "mem": 16, "ulimit": limit}
    command = [sys.executable, "-m", "infini_gram.indexing", "--add_metadata", f"--cpus={len(os.sched_getaffinity(0))}"]
    subprocess.run(
        [*command, *(f"--{name}={value}" for name, value in options.items())], check=True, capture_output=True
    )


def open_reference(folder, dtype="u8", end_of_text=254):
    # Reading ahead only slows it on a warm index, and its own server turns that off.
    return InfiniGramEngine(
        str(folder),
        end_of_text,
        end_of_text + 1,
        token_dtype=dtype,
        ds_prefetch_depth=0,
        sa_prefetch_depth=0,
        od_prefetch_depth=0,
    )
