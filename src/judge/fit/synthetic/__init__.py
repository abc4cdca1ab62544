"""Training rows made by script: each fault beside faithful rewordings of the same facts."""

import random

from fit.rows import Row, to_row
from fit.synthetic.records import record_rows
from fit.synthetic.scenarios import scenario_rows


def synthetic_sets(counts: dict[str, int], rng: random.Random) -> dict[str, list[Row]]:
    made = {
        "scripted_en": scenario_rows("en", counts["en"], rng),
        "scripted_ko": scenario_rows("ko", counts["ko"], rng),
        "scripted_records": record_rows(counts["records"], rng),
    }
    return {
        name: [row for line, record in enumerate(records) if (row := to_row(record, name, line))]
        for name, records in made.items()
    }
