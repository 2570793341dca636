"""Real tool outputs, read in place from a folder beside the checkout."""

import csv
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "samples"


def samples(*kinds):
    """(path, status) parameters for each sample of these kinds; one skip if there are none."""
    index = FOLDER / "index.tsv"
    if not index.exists():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason="no samples folder"))]
    rows = csv.DictReader(index.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return [
        pytest.param(FOLDER / row["file"], row["verdict"].replace("fault", "fail"), id=row["file"])
        for row in rows
        if row["kind"] in kinds
    ]
