import wave

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from gsd_engine import InputError, error_factors, read_corpus
from gsd_engine.factors import FactorStudy

RATE = 16_000


def tone(hertz, decibels, seconds=0.5):
    """Praat takes a sample for a pressure in pascals, and 0 dB for 20 micropascals."""
    size = int(RATE * seconds)
    hertz, decibels = (np.linspace(*np.broadcast_to(v, 2), size) for v in (hertz, decibels))
    return 2e-5 * 2**0.5 * 10 ** (decibels / 20) * np.sin(2 * np.pi * hertz.cumsum() / RATE)


def save(path, *channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
        file.writeframes((np.column_stack(channels) * 32768).round().astype("<i2").tobytes())


def measured(audio, starts, channels=None, **options):
    """Words of 0.4 s, in the document "u"."""
    words = list("abcdef"[: len(starts)])
    times = {
        "id": ["u"] * len(words),
        "word": words,
        "start": starts,
        "duration": [0.4] * len(words),
    }
    times |= {"channel": channels} if channels else {}
    text = [" ".join(words)]
    study = FactorStudy(
        text, ids=["u"], word_table=times, audio=audio, **options.get("document", {})
    )
    return study.table(text).arrow.to_pylist()


def test_tones_of_known_pitch_and_level(tmp_path):
    noise = np.random.default_rng(0).normal(0, 2e-5 * 10**3, RATE // 2)
    parts = (
        tone(120, 70),
        tone(300, 60),
        tone((150, 250), 75),
        tone(200, (55, 80)),
        noise,
        0 * noise,
    )
    save(tmp_path / "u.wav", np.concatenate(parts))
    low, high, glide, swell, hiss, silence = measured(tmp_path, np.arange(6) / 2 + 0.05)
    for word, hertz, decibels in (low, 120, 70), (high, 300, 60):
        assert [word[f"pitch_{n}"] for n in ("min", "mean", "max")] == pytest.approx(
            [hertz] * 3, abs=0.2
        )
        assert [word[f"intensity_{n}"] for n in ("min", "mean", "max")] == pytest.approx(
            [decibels] * 3, abs=0.1
        )
    assert [glide[f"pitch_{n}"] for n in ("min", "mean", "max")] == pytest.approx(
        [160, 200, 240], abs=2.1
    )
    assert glide["log_pitch_range"] == pytest.approx(np.log(80), abs=0.04)
    assert swell["intensity_range"] == pytest.approx(20, abs=0.6)
    assert (hiss["pitch_mean"], hiss["intensity_mean"]) == (None, pytest.approx(60, abs=0.3))
    assert (silence["pitch_mean"], silence["intensity_mean"]) == (None, None)


def test_each_word_is_measured_in_its_own_channel(tmp_path):
    save(tmp_path / "u.wav", tone(120, 70, 1), tone(300, 60, 1))
    words = measured({"u": tmp_path / "u.wav"}, [0.05, 0.55], ["B", "1"])
    assert [word["pitch_mean"] for word in words] == pytest.approx([300, 120], abs=0.2)
    with pytest.raises(InputError, match="channels 1 to 2, but a word is in 'C'"):
        measured(tmp_path, [0.05], ["C"])


def test_times_in_a_recording_serve_for_it_and_for_a_clip_of_it(tmp_path):
    document = {"groups": ["meeting"], "starts": [1], "ends": [1.5]}
    save(tmp_path / "meeting.wav", np.append(tone(120, 70, 1), tone(300, 70)))
    assert measured(tmp_path, [1.05], document=document)[0]["pitch_mean"] == pytest.approx(
        300, abs=0.2
    )
    save(tmp_path / "u.wav", tone(200, 70))
    for start in (1.05, 0.05):
        assert measured(tmp_path, [start], document=document)[0]["pitch_mean"] == pytest.approx(
            200, abs=0.2
        )


def test_bad_audio(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        measured(tmp_path / "absent", [0])
    with pytest.raises(InputError, match="no audio file is named after a document, such as 'u'"):
        measured(tmp_path, [0])
    save(tmp_path / "u.wav", tone(120, 70))
    with pytest.raises(InputError, match=r"u\.wav: it lasts 0.50 s, but a word in it ends at 5.40"):
        measured(tmp_path, [5])
    (tmp_path / "u.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"u\.wav: Praat cannot read it"):
        measured(tmp_path, [0])


def test_librispeech_from_end_to_end(data):
    folder = data / "audio_librispeech"
    result = error_factors(
        read_corpus(folder / "utterances.tsv.gz"),
        "rnnt",
        word_table=folder / "native/reference_words.ctm",
        speaker_table=folder / "native/SPEAKERS.TXT",
        audio=folder / "audio",
        lexicon="cmudict",
    )
    words = result.to_frame()
    assert words.pitch_mean.notna().mean() > 0.95
    pitch = words.groupby("male").pitch_mean.median()
    assert pitch[True] + 30 < pitch[False]
    assert {"pitch_mean", "intensity_range", "speech_rate"} <= set(result.curves)
    assert result.model.comparison["full"].df - result.model.comparison["no prosodic"].df == 12

    # The same as a Praat user's queries, which interpolate at a word's edges.
    first = words[words.id == words.id[0]].dropna(subset="pitch_mean")
    sound = parselmouth.Sound(str(folder / "audio" / f"{words.id[0]}.flac"))
    pitch, intensity = sound.to_pitch(), sound.to_intensity()
    spans = list(zip(first.start, first.end, strict=True))
    highest = [call(pitch, "Get maximum", *span, "Hertz", "None") for span in spans]
    levels = [call(intensity, "Get mean", *span, "energy") for span in spans]
    assert np.median(np.abs(first.pitch_max - highest)) < 0.01
    assert np.median(np.abs(first.intensity_mean - levels)) < 0.1
