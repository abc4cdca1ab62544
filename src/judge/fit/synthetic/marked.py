"""Answers in which `<<` and `>>` enclose the words at fault."""

import re

from fit.rows import Json


def labelled(question: str, contexts: list[str], marked: str, contradicted: bool | None = None) -> Json:
    answer, spans = "", []
    for index, piece in enumerate(re.split("<<|>>", marked)):
        if index % 2:
            spans.append([len(answer), len(answer) + len(piece)])
        answer += piece
    record = {"question": question, "contexts": contexts, "answer": answer, "faithful": not spans, "spans": spans}
    return record if contradicted is None else {**record, "contradicted": contradicted}
