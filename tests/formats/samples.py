"""One short invented meeting, in every format, written by code that the readers do not share."""

import csv
import io
import json
from typing import NamedTuple


class Turn(NamedTuple):
    id: str
    speaker: str
    start: float
    end: float
    reference: str
    asr: str


TURNS = [
    Turn(
        "ann-001", "ann", 0.5, 3.25, "It’s the café’s kick-off, said Zoë", "its the cafe kick off"
    ),
    Turn("bob-002", "bob", 3.5, 7.0, '"New" remotes, we need', "new remote we need"),
    Turn("ann-003", "ann", 7.5, 9.0, "NA", "null"),
    Turn("bob-004", "bob", 10.0, 14.5, "the budget is €25; no more", "the budget is 25 no more"),
    Turn("ann-005", "ann", 61.0, 62.0, "thank you all", "thank you"),
]
IDS, SPEAKERS, STARTS, ENDS, REFERENCES, HYPOTHESES = map(list, zip(*TURNS, strict=True))


def delimited(rows, separator=",", **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue()


def clock(seconds):
    return f"{int(seconds // 60):02}:{seconds % 60:06.3f}"


def timed_words(turn, text):
    words = text.split()
    step = (turn.end - turn.start) / len(words)
    return [(w, turn.start + i * step, turn.start + (i + 1) * step) for i, w in enumerate(words)]


def files(column):
    """File names, and the text of the given column as each holds it."""
    pairs = [(turn, getattr(turn, column)) for turn in TURNS]
    words = [(t, *word) for t, text in pairs for word in timed_words(t, text)]
    rows = [("id", "speaker", "group", "start", "end", "text")]
    rows += [(t.id, t.speaker, "meeting", t.start, t.end, text) for t, text in pairs]

    def lines(template):
        return "".join(template(turn, text) + "\n" for turn, text in pairs)

    def dumped(value, **options):
        return json.dumps(value, ensure_ascii=False, **options)

    def segment(t, text):
        spoken = [{"word": f" {w}", "start": a, "end": b} for w, a, b in timed_words(t, text)]
        return {"id": 0, "start": t.start, "end": t.end, "text": f" {text}", "words": spoken}

    def supervision(t, text):
        times = {"start": t.start, "duration": t.end - t.start, "channel": 0}
        labels = {"text": text, "language": "English", "speaker": t.speaker, "custom": {"a": [1]}}
        return dumped({"id": t.id, "recording_id": "meeting", **times, **labels})

    def seglst(t, text):
        times = {"start_time": str(t.start), "end_time": str(t.end)}
        return {"session_id": "meeting", "speaker": t.speaker, **times, "words": text}

    def tier(name):
        turns = [(t.start, t.end, x.replace('"', '""')) for t, x in pairs if t.speaker == name]
        head = f'class = "IntervalTier"\nname = "{name}"\nxmin = 0\nxmax = 62\n'
        body = (f'intervals [1]:\nxmin = {a}\nxmax = {b}\ntext = "{x}"\n' for a, b, x in turns)
        return f"item [1]:\n{head}intervals: size = {len(turns)}\n{''.join(body)}"

    return {
        "lines.txt": lines(lambda t, text: text),
        "keyed.txt": lines(lambda t, text: f"{t.id} {text}"),
        "a.trn": ";; a comment\n" + lines(lambda t, text: f"{text} ({t.id})"),
        "a.stm": lines(lambda t, x: f"meeting 1 {t.speaker} {t.start} {t.end} <o,f0> {x}"),
        "a.ctm": "".join(f"meeting A {a} {b - a} {w} 0.9\n" for _, w, a, b in words),
        "a.tsv": "".join("\t".join(map(str, row)) + "\n" for row in rows),
        "a.csv": delimited(rows),
        "nemo.json": lines(lambda t, x: dumped({"audio_filepath": f"/a/{t.id}.wav", "text": x})),
        "lhotse.jsonl": lines(supervision),
        "seglst.json": dumped([seglst(*pair) for pair in pairs], indent=1),
        "whisper.json": dumped({"text": "", "segments": [segment(*pair) for pair in pairs]}),
        "a.srt": lines(
            lambda t, x: (
                f"7\n00:{clock(t.start)} --> 00:{clock(t.end)}\n".replace(".", ",") + f"{x}\n"
            )
        ),
        "a.vtt": "WEBVTT\n\n"
        + lines(lambda t, x: f"{clock(t.start)} --> {clock(t.end)}\n<v {t.speaker}>{x}\n"),
        "a.nlp": "token|speaker|ts|endTs|punctuation|case|tags\n"
        + "".join(f"{w}|{t.speaker}|{a}|{b}|.|LC|[]\n" for t, w, a, b in words),
        "a.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 62\n'
        f"tiers? <exists>\nsize = 2\nitem []:\n{tier('ann')}{tier('bob')}",
    }


SPOKEN, HEARD = files("reference"), files("asr")


def only(corpus):
    """The text of a corpus's one system."""
    [texts] = corpus.systems.values()
    return texts.to_pylist()
