"""Checks a large JSON Lines file over partitions, one model for each worker. Needs dask[distributed].

Usage: python on_dask.py CASES OUTPUT_FOLDER [SCHEDULER]. With no scheduler it starts a local cluster.
`evigate compare` takes the output folder as a run. Give every case an `id`, since partitions have no row numbers.
"""

import json
import sys
from pathlib import Path

import dask.bag
from dask.distributed import Client

import evigate

CONFIG = evigate.Config.of(judge={"threads": 1})


def check_partition(lines: list[str], config: evigate.Config) -> list[str]:
    gate = evigate.shared_pipeline(config)
    return [json.dumps(gate.check(json.loads(line))) for line in lines if line.strip()]


if __name__ == "__main__":
    cases, output = Path(sys.argv[1]), Path(sys.argv[2])
    with Client(sys.argv[3]) if sys.argv[3:] else Client(threads_per_worker=1, dashboard_address=None) as client:
        size = cases.stat().st_size // (4 * len(client.nthreads())) + 1
        lines = dask.bag.read_text(cases, blocksize=min(size, 2**24), encoding="utf-8")
        lines.map_partitions(check_partition, CONFIG).to_textfiles(str(output / "*.jsonl"))
