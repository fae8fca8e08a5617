"""What the aligner is checked against: the whole table, the sclite binary, and random inputs."""

import re
import subprocess

import numpy as np


def full_table(reference, hypothesis, sclite=False):
    """The tags of the path through the whole table, filled a row at a time."""
    hypothesis = np.asarray(hypothesis)
    n, m = len(reference), len(hypothesis)
    gap = 3 if sclite else n + m + 1
    above = ramp = np.arange(m + 1) * gap
    moves = np.full((n + 1, m + 1), 3, np.uint8)
    moves[1:, 0] = 2
    for i, word in enumerate(reference, 1):
        wrong = hypothesis != word
        diagonal, row = above[:-1] + wrong * (gap + 1), above + gap
        row[1:] = np.minimum(row[1:], diagonal)
        above = row = np.minimum.accumulate(row - ramp) + ramp
        gaps = np.where(row[1:] == row[:-1] + gap, 3, 2)
        moves[i, 1:] = np.where(row[1:] == diagonal, wrong, gaps)
    tags = []
    while n or m:
        tags.append(int(moves[n, m]))
        n, m = n - (tags[-1] != 3), m - (tags[-1] != 2)
    return tags[::-1]


def random_pair(random, longest):
    """Word ids: unrelated, nearly disjoint, a noisy copy, or a noisy copy with a part missing."""
    words, shape = random.choice([1, 2, 3, 10, 1000]), random.integers(4)
    a = random.integers(words, size=random.integers(longest + 1))
    if shape < 2:
        b = random.integers(words, size=random.integers(longest + 1)) + shape * (words - 1)
    else:
        b = np.repeat(a, random.choice(3, len(a), p=[0.1, 0.85, 0.05]))
        changed = random.random(len(b)) < random.random() / 2
        b = np.where(changed, random.integers(2 * words, size=len(b)), b)
        if shape == 3:
            b = np.delete(b, slice(*sorted(random.integers(len(b) + 1, size=2))))
    a, b = a.astype(np.int32), b.astype(np.int32)
    return (a, b) if random.integers(2) else (b, a)


def random_markup(random, longest, depth=2):
    """Well-formed NIST markup over very few words, so that ties abound."""
    items = []
    for _ in range(random.integers(longest + 1)):
        if depth and random.random() < 0.2:
            count = random.integers(1, 4)
            branches = [random_markup(random, 2, depth - 1) or "@" for _ in range(count)]
            items.append(f"{{ {' / '.join(branches)} }}")
        else:
            word = random.choice(["a", "a", "b", "b", "ab", "ba", "A", "a-", "-a", "ab-"])
            items.append(f"({word})" if random.random() < 0.2 else word)
    return " ".join(items)


def read_pra(text):
    """From sclite's `pra` report: each id's counts, reference words and hypothesis words."""
    found = {}
    for block in re.split(r"^id: ", text, flags=re.MULTILINE)[1:]:
        counts = re.search(r"#I\) (.*)", block)[1].split()
        sides = [re.findall(rf"^(?:>> )?{side}: (.*)", block, re.M) for side in ("REF", "HYP")]
        words = [" ".join(lines).lower().split() for lines in sides]
        found[block[1 : block.index(")")]] = list(map(int, counts)), *words
    return found


def as_pra(alignment, document):
    """A document in the form that `comparable` gives."""
    _, *sides = list(zip(*alignment.pairs(document), strict=True)) or [(), (), ()]
    words = [["*" if word is None else word for word in side if word != ""] for side in sides]
    return comparable((alignment.counts[document].tolist(), *words))


def comparable(entry):
    """An entry of `read_pra` with one star for a gap, and no parentheses around words."""
    counts, *sides = entry
    plain = [[re.sub(r"^\*+$", "*", re.sub(r"^\((.+)\)$", r"\1", w)) for w in s] for s in sides]
    return counts, *plain


def run_sclite(folder, references, hypotheses, flags):
    """What the binary makes of each pair, in the form that `comparable` gives."""
    for name, texts in (("ref", references), ("hyp", hypotheses)):
        (folder / name).write_text("".join(f"{t} (s_{i})\n" for i, t in enumerate(texts)), "utf-8")
    command = f"sctk sclite -r ref trn -h hyp trn -i spu_id -e utf-8 {flags} -f 0 -o pra stdout"
    limited = [
        "sh",
        "-c",
        f"ulimit -v 1000000; ulimit -t 20; {command}",
    ]  # some markup sends it astray
    output = subprocess.check_output(limited, cwd=folder, encoding="utf-8")
    found = read_pra(output)
    return [comparable(found[f"s_{i}"]) for i in range(len(references))]
