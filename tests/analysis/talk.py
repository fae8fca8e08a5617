"""A small seeded corpus of meetings, with recognisers that make every kind of error."""

from types import SimpleNamespace

import numpy as np


def corpus(seed=0, size=240, meetings=8, **error_rates):
    """Columns of word lists: `references`, and one for each named error rate."""
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(2, 122)

    def words(count):
        return random.choice(len(chances), count, p=chances / chances.sum()).tolist()

    def recognise(document, rate):
        for word in document:
            luck = random.random() / (rate or 1e-12)
            if luck > 1:
                yield word
            elif luck > 0.6:
                yield word + 1  # a habitual mistake
            elif luck > 0.3:
                yield int(random.integers(140))
            elif luck > 0.15:
                yield from (word, *words(1))

    def spelt(documents):
        return [[f"w{word}" for word in document] for document in documents]

    spoken = [words(random.integers(3, 25)) for _ in range(size)]
    rates = error_rates or {"hypotheses": 0.3}
    return SimpleNamespace(
        ids=[f"u{i:04}" for i in range(size)],
        groups=[f"m{i * meetings // size}" for i in range(size)],
        speakers=[f"s{i % 5}" for i in range(size)],
        references=spelt(spoken),
        **{name: spelt(recognise(d, rate) for d in spoken) for name, rate in rates.items()},
    )


def texts(documents):
    return [" ".join(words) for words in documents]


def write_table(path, talk, *systems, labels=("speaker", "group")):
    columns = {"id": talk.ids} | {name: getattr(talk, f"{name}s") for name in labels}
    columns |= {"reference": texts(talk.references)}
    columns |= {name: texts(getattr(talk, name)) for name in systems}
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return path
