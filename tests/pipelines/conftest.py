from pathlib import Path

import pytest
from pipelines.speech import corpus

from gsd_engine import ReferenceSpace


@pytest.fixture(autouse=True)
def _programs_find_the_corpus(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")


@pytest.fixture(scope="session")
def texts():
    return corpus(600)


@pytest.fixture(scope="session")
def space(texts):
    return ReferenceSpace(texts[0], ids=[f"u{i}" for i in range(600)], k=[10, 3])


@pytest.fixture(scope="session")
def whole(space, texts):
    """What one call in one process gives."""
    return space.score(texts[1])


@pytest.fixture
def files(texts, tmp_path):
    paths = tmp_path / "ref.txt", tmp_path / "hyp.txt"
    for path, lines in zip(paths, texts, strict=True):
        path.write_text("".join(f"u{i} {line}\n" for i, line in enumerate(lines)))
    return paths
