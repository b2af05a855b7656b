import io
import itertools
import json
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import minsum
from minsum.text.cutting import BLOCK
from minsum_app.cli import main
from minsum_assets import passages

CLEAN = {passage.language: passage.text for passage in reversed(passages())}
RHYME = ["the zorble snarfs a quindle", "a quindle snarfs the zorble", "the quindle glimps"] * 20


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I recieved teh letter.", "I received the letter."),
        ("The goverment is impportant.", "The government is important."),
        ("We went to themarket today.", "We went to the market today."),
        ("We went toxthe market today.", "We went to the market today."),
        ("It was a beauti ful morning.", "It was a beautiful morning."),
        ("Tihs is VERY IMPROTANT news", "This is VERY IMPORTANT news"),
        ("I dont think it’s true", "I don’t think it’s true"),
        ("🧊 Plaese\u00a0wait,\r\n\tthen   retrun 😀", "🧊 Please\u00a0wait,\r\n\tthen   return 😀"),
        ("", ""),
    ],
)
def test_words_are_mended_and_the_rest_stays(typed, meant):
    result = minsum.denoise(typed)
    assert result.text == meant
    for edit in result.edits:
        assert typed[edit.start : edit.end] == edit.original != edit.replacement
        assert 0 < edit.confidence <= 1


def test_context_chooses_between_readings():
    assert minsum.denoise("a letter frm my mother").text == "a letter from my mother"
    assert minsum.denoise("the most common frm of life").text == "the most common form of life"


@pytest.mark.parametrize("decoder", ["words", "skip-chain"])
@pytest.mark.parametrize(
    "text",
    [
        "See https://exmaple.org/teh/pgae?q=wrod and www.exmaple.org",
        "Write to recieve.teh@exmaple.org",
        "Call `recieve thqx` or recieve_teh or os.pathh or wrod() with --qiuet",
        "```\nrecieve teh wrod\n```",
        "    wrod = recieve + teh",
        "import numpyy as nq",
        "Example:\n\n    kubectl get svc\n    mkdir tmpdir\n",
        "```\r~~~\rretrun teh\r```",
        "See [the docs][faq] or [this](recieve).\n\n[faq]: instal",
        "The infor-\r\nmation was here",
        "See p. 4, and choose (b) or (c) at 10 m",
        "The 3rd mp3x weighs 12kgs",
    ],
)
def test_addresses_code_and_numbers_stay(text, decoder):
    assert minsum.denoise(text, decoder=decoder).text == text


@pytest.mark.parametrize(
    "before",
    [
        "Title\n~~~~~\n\n",
        "1. ```sh\n   teh\n   ```\n\n",
        "if you get the letter(s) then ",
        "Das ist ein kurzer Satz. " * 99,
    ],
)
def test_prose_after_something_else_is_still_mended(before):
    assert minsum.denoise(before + "we recieved it from the office.").text == before + "we received it from the office."


def test_names_survive():
    text = "Then Oyelaran and Brzezicka met Thandiwe in Llanberis, with getUserName on a MacBook."
    assert minsum.denoise(text).edits == ()


@pytest.mark.parametrize("language", ["en", "de", "ru"])
def test_most_noise_goes_and_clean_text_stays(language):
    clean = CLEAN[language]
    noisy = minsum.corrupt(clean, minsum.TextModel.of(language), 0.04, seed=1)
    assert Levenshtein.distance(minsum.denoise(noisy, language).text, clean) < 0.4 * Levenshtein.distance(noisy, clean)
    assert minsum.denoise(clean, language).text == clean


def test_sharp_s_and_decomposed_accents():
    typed, meant = "Die große Strsße führt über die Brükce.", "Die große Straße führt über die Brücke."
    for form in ("NFC", "NFD"):
        assert minsum.denoise(unicodedata.normalize(form, typed), "de").text == unicodedata.normalize(form, meant)


def test_other_languages_are_left_alone_with_a_hint():
    result = minsum.denoise(CLEAN["de"])
    assert result.edits == () and "German" in result.hint
    mixed = minsum.denoise("This is teh start of it, and it is all in English.\nWir sind hier und es ist sehr schön.")
    assert [edit.replacement for edit in mixed.edits] == ["the"]


def test_expected_noise_sets_how_bold_it_is():
    noisy = minsum.corrupt(CLEAN["en"], minsum.TextModel.of("en"), 0.05)
    assert len(minsum.denoise(noisy, noise=1e-5).edits) < len(minsum.denoise(noisy).edits)


def test_own_words_are_kept_and_become_corrections():
    model = minsum.TextModel.of("en").with_words(["teh", "Zyntraxia"])
    assert minsum.denoise("We saw teh Zyntarxia", model).text == "We saw teh Zyntraxia"


def test_a_stream_gives_the_same_however_it_is_cut():
    text = "Teh cat is on a mat.\n" * (BLOCK // 8) + "```\n" + "my wrod\n" * (BLOCK // 4) + "```\nin teh end"
    whole = minsum.denoise(text)
    parts = list(minsum.denoise_stream(text[at : at + 9999] for at in range(0, len(text), 9999)))
    assert len(parts) > 1 and "".join(part.text for part in parts) == whole.text
    assert whole.text == text.replace("Teh cat", "The cat").replace("teh end", "the end")
    assert all(text[edit.start : edit.end] == edit.original for edit in whole.edits)


@pytest.mark.parametrize("decoder", ["words", "skip-chain"])
def test_any_text_gives_edits_that_add_up(decoder):
    rng, pieces = np.random.default_rng(0), [*"aeht xZ'’.,\n\r-ßİ\u0301😀한\ud800", "the ", "a" * 60, "ing"]
    for _ in range(150):
        text = "".join(pieces[at] for at in rng.integers(len(pieces), size=rng.integers(40)))
        result, rebuilt = minsum.denoise(text, decoder=decoder, noise=0.2), text
        assert all(a.end <= b.start for a, b in itertools.pairwise(result.edits))
        for edit in reversed(result.edits):
            rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
        assert rebuilt == result.text


def test_threads_agree():
    texts = [minsum.corrupt(CLEAN["en"], minsum.TextModel.of("en"), 0.05, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(minsum.denoise, texts)) == list(map(minsum.denoise, texts))


@pytest.mark.parametrize("method", minsum.METHODS)
def test_skip_chain_is_the_best_of_all_strings(method):
    model = minsum.TextModel.train(["abc ab abc", "abc abc"] * 300)
    chain = minsum.SkipChainProblem("abcbab", model).model
    allowed = [np.flatnonzero(row < np.inf) for row in chain.unary]
    best = min(itertools.product(*allowed), key=chain.energy)
    found = minsum.denoise("abcbab", model, "skip-chain", method)
    assert found.text == "".join(model.symbols.characters[symbol] for symbol in best) != "abcbab"


def test_skip_chain_over_more_than_a_thousand_letters():
    rng = np.random.default_rng(0)
    words = ["".join(map(chr, 0xAC00 + rng.integers(1300, size=4))) for _ in range(900)]
    model = minsum.TextModel.train(" ".join(rng.choice(words, 12)) for _ in range(4000))
    clean = " ".join(words[:40])
    noisy = minsum.corrupt(clean, model, 0.04)
    result = minsum.denoise(noisy, model)
    assert len(model.alphabet) > 1100 and result.decoder == "skip-chain"
    assert Levenshtein.distance(result.text, clean) < Levenshtein.distance(noisy, clean) / 2


def test_a_trained_model_survives_its_file(tmp_path):
    model = minsum.TextModel.train(f"{number}\t{line}" for number, line in enumerate(RHYME)).with_words(["blorp"])
    model.save(tmp_path / "m.npz")
    loaded = minsum.TextModel.load(tmp_path / "m.npz")
    assert (loaded.alphabet, loaded.own_words) == (model.alphabet, ("blorp",))
    assert minsum.denoise("the zorbel snarfs a quinlde", loaded).text == "the zorble snarfs a quindle"


@pytest.mark.parametrize("fault", ["cut", "newer", "index", "pickle"])
def test_bad_model_files_are_refused(tmp_path, fault):
    path = tmp_path / "m.npz"
    minsum.TextModel.train(RHYME).save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    nodes, buffer = np.load(io.BytesIO(members["nodes.npy"])), io.BytesIO()
    nodes["first"] += 10**6 * (fault == "index")
    np.save(buffer, np.array([{}]) if fault == "pickle" else nodes)
    members["nodes.npy"] = buffer.getvalue()
    members["header.json"] = json.dumps(json.loads(members["header.json"]) | {"version": 1 + (fault == "newer")})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    path.write_bytes(path.read_bytes()[: -99 if fault == "cut" else None])
    with pytest.raises(minsum.InputError, match="newer" if fault == "newer" else "damaged"):
        minsum.TextModel.load(path)


@pytest.mark.parametrize(
    "options", [{"language": "xx"}, {"decoder": "x"}, {"method": "x"}, {"noise": 0}, {"text": b"x"}]
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(minsum.InputError):
        minsum.denoise(**{"text": "x"} | options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_keeps_line_ends(tmp_path, capsysbinary, encoding):
    path = tmp_path / "in.txt"
    path.write_bytes('I saw teh "café"\r\nand teh dog'.encode(encoding))
    assert main(["denoise", str(path)]) == 0
    assert capsysbinary.readouterr().out.decode() == 'I saw the "café"\r\nand the dog'
    assert main(["denoise", str(path), "--json"]) == 0
    printed = json.loads(capsysbinary.readouterr().out)
    assert printed["text"].endswith("the dog") and [edit["start"] for edit in printed["edits"]] == [6, 22]


def test_the_commands_train_and_use_a_model(tmp_path, capsys):
    corpus, model, text, out = (tmp_path / name for name in ("c.txt", "m.npz", "in.txt", "out.txt"))
    corpus.write_text("\n".join(RHYME))
    text.write_text("a quindel glimps")
    assert main(["train", str(corpus), "--out", str(model)]) == 0
    assert main(["denoise", str(text), "--model", str(model), "--out", str(out)]) == 0
    assert out.read_text() == "a quindle glimps"
    text.write_bytes("café au lait".encode("cp1252"))
    assert main(["denoise", str(text), "--out", str(out)]) == 1
    assert "UTF-8" in capsys.readouterr().err and out.read_text() == "a quindle glimps"
    assert main(["denoise", str(out), "--out", str(out)]) == 1
