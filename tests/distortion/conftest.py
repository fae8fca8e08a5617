import csv
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/talk.tsv"


@pytest.fixture(scope="session")
def talk():
    """The example corpus, by column."""
    with EXAMPLE.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {name: [row[name] for row in rows] for name in rows[0]}
