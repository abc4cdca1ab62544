"""Training rows made by script: each fault beside faithful rewordings of the same facts."""

import random
from collections.abc import Sequence

from fit.rows import Row, to_row
from fit.synthetic.edits import edited_rows
from fit.synthetic.records import record_rows
from fit.synthetic.scenarios import scenario_rows


def synthetic_sets(counts: dict[str, int], real: Sequence[Sequence[Row]], rng: random.Random) -> list[list[Row]]:
    made = {
        "scripted_en": scenario_rows("en", counts.get("en", 0), rng),
        "scripted_ko": scenario_rows("ko", counts.get("ko", 0), rng),
        "scripted_records": record_rows(counts.get("records", 0), rng),
    }
    scripted = [
        [row for line, record in enumerate(records) if (row := to_row(record, name, line))]
        for name, records in made.items()
    ]
    return [*scripted, edited_rows(real, counts.get("edits", 0), rng)]
