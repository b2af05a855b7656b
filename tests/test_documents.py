"""What the text decoder makes of a document as a whole."""

import json

import numpy as np
import pytest

import minsum
from minsum.text.cutting import BLOCK
from minsum_app.cli import main
from prose import PROSE, misread


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Serve the purée with a soupçon of crème brûlée."),
        ("en", "They were tokenised and serialised, then colorized at the center."),
        ("en", "Use the MEDIANX and VARPA functions."),
        ("en", "Who'd have thought that'll do? Mind your p's and q's."),
        ("en", "The lesion was nonpalpable, afebrile and unresectable."),
        ("en", "It shouldn´t be, and it couldn‘t be."),  # noqa: RUF001
        ("en", "Mr Parkes met Holliday, Kenney and Andersson. Parkes left."),
        ("en", "Let $u = ba + tc$ and \\(nd = teh\\) hold."),
        ("en", "It is **G**raphics **I**nterchange and un*believ*able."),
        ("en", "+++\nlastmod = 3\nwrod = 4\n+++\nSome notes."),
        ("en", "<script>\nlet wrod\nteh\n</script>"),
        ("en", "| one | was |\n| --- | --- |\n| two | have |"),
        ("en", "The labor\u2010\r\n  atory and a well-\nknown re\u00adsult of the govern¬\n\fment."),
        ("en", 'The na\\"ive approach of G\\"odel, in \\ref{teh} and un<b>believ</b>able.'),
        ("en", "Choose one: will | can | have"),
        ("en", "The state of-\nthe-art is a self-\nevident end."),
        ("de", "Der Kettenspannradhalter wurde getauscht."),
    ],
)
def test_right_words_stay(language, text):
    assert minsum.denoise(text, language).text == text


@pytest.mark.parametrize(
    ("language", "typed", "meant"),
    [
        ("en", "See you tommorow.", "See you tomorrow."),
        ("en", "Thanks alot for that.", "Thanks a lot for that."),
        ("en", "It is one ofthe best.", "It is one of the best."),
        ("en", "It occured to me.", "It occurred to me."),
        ("en", "I can;t go and I wont be there.", "I can't go and I won't be there."),
        ("en", "I think its a good idea.", "I think it's a good idea."),
        ("en", "l'm sure the govemment knows.", "I'm sure the government knows."),
        ("en", "Many peopLw came.", "Many people came."),
        ("en", "An impor-\ntnat experi¬\r\nmnet ran.", "An impor-\ntant experi¬\r\nment ran."),
        ("en", 'He said: "It is wonderfull."', 'He said: "It is wonderful."'),
        ("en", "<p>Thier house is <b>beutiful</b></p>", "<p>Their house is <b>beautiful</b></p>"),
        (
            "en",
            "\\section{Introducton} A _seperate_ [adress](teh).",
            "\\section{Introduction} A _separate_ [address](teh).",
        ),
        ("en", "Text.\n\n~~~~~~~~~~\n\nI recieve it.", "Text.\n\n~~~~~~~~~~\n\nI receive it."),
        ("fr", "Il faut sasseoir dans lautobus.", "Il faut s'asseoir dans l'autobus."),
        ("de", "Wir wohnen in dieser Strae.", "Wir wohnen in dieser Straße."),
        ("de", "Auf dem Preischild steht es.", "Auf dem Preisschild steht es."),
    ],
)
def test_usual_errors_are_mended(language, typed, meant):
    result = minsum.denoise(typed, language)
    assert result.text == meant
    assert all(typed[edit.start : edit.end] == edit.original for edit in result.edits)


def test_clean_text_needs_stronger_evidence_than_noisy_text():
    doubtful = " We will bind the answer."
    noisy = minsum.corrupt(PROSE, minsum.TextModel.of("en"), 0.06)
    assert minsum.denoise(PROSE + doubtful).edits == ()
    assert minsum.denoise(noisy.rstrip() + doubtful).text.endswith("find the answer.")


def test_rare_words_together_are_not_taken_for_noise():
    text = "There was dysphasia but no dysphagia. The peroneal nerve was spared, and the malar rash resolved."
    assert minsum.denoise(text).edits == ()


def test_a_noisy_passage_in_clean_text_is_mended():
    result = minsum.denoise(PROSE * 5 + "\nWe wnet to teh shpo and bouhgt soem braed.\n" + PROSE * 5)
    assert [edit.replacement for edit in result.edits] == ["went", "the", "shop", "bought", "some", "bread"]


def test_a_repeated_word_is_vocabulary_and_mends_its_own_slips():
    text = PROSE + "We link to libtiffio here. " * 12 + "The libtiffoi library."
    assert minsum.denoise(text).text == text
    result = minsum.denoise(PROSE + "Then Zyntraxia spoke. " * 5 + "So did Zyntarxia.")
    assert [(edit.original, edit.replacement) for edit in result.edits] == [("Zyntarxia", "Zyntraxia")]


@pytest.mark.parametrize(
    ("before", "meant"), [("colour, honour, centre", "flavour"), ("color, honor, center", "flavor")]
)
def test_a_mend_follows_the_documents_spelling(before, meant):
    assert minsum.denoise(f"We like {before}, and the flavoor of it.").edits[0].replacement == meant


@pytest.mark.parametrize(("meant", "read"), [("y", "}'"), ("y", "3^"), ("th", "tb"), ("w", "^v")])
def test_a_scanners_confusions_are_learnt(meant, read):
    scan = misread(PROSE, meant, read)
    result = minsum.denoise(scan)
    wrong = [sum(a != b for a, b in zip(each.split(), PROSE.split(), strict=True)) for each in (scan, result.text)]
    assert wrong[1] < 0.25 * wrong[0]
    assert result.learnt[0].read in read and result.learnt[0].meant in meant


def test_braces_and_file_names_teach_nothing():
    nouns = [
        "path",
        "space",
        "rule",
        "law",
        "type",
        "axiom",
        "family",
        "point",
        "circle",
        "layout",
        "drain",
        "base",
        "clone",
    ]
    text = PROSE + " ".join(f"See {noun}.md and the {{free {noun}}} here." for noun in nouns)
    assert minsum.denoise(text).edits == ()


def test_a_stream_remembers_its_words():
    first = "We link to argmin here, as before.\n" * (BLOCK // 30) + "It is so.\n" * (BLOCK // 4)
    *_, last = minsum.denoise_stream([first, "The zorblax has an argmin."])
    assert [each.original for each in last.unknown] == ["zorblax"] and not last.suggestions


def test_what_is_unsure_is_only_suggested():
    result = minsum.denoise("The statement will bind this value.")
    assert result.edits == () and [each[2:4] for each in result.suggestions] == [("bind", "find")]


def test_a_model_file_without_the_optional_parts_opens(tmp_path):
    header, arrays = minsum.TextModel.train(["the zorble snarfs a quindle"] * 20).contents()
    del header["habits"]
    older = {
        name: array for name, array in arrays.items() if name not in ("usage", "habits", "vowels", "usual_symbols")
    }
    assert (
        minsum.denoise("the zorbel snarfs", minsum.TextModel.from_contents(header, older)).text == "the zorble snarfs"
    )
    arrays["usage"]["first"] = np.iinfo(np.int32).max
    with pytest.raises(ValueError, match="fit"):
        minsum.TextModel.from_contents(header, arrays)


def test_check_lists_findings_and_changes_nothing(tmp_path, capsys):
    bad, good = tmp_path / "bad.txt", tmp_path / "good.txt"
    bad.write_bytes(content := "All is well.\r\n\r\n😀 We recieved\rteh zorblax".encode())
    good.write_text(PROSE)
    assert main(["denoise", "--check", str(good)]) == 0 and not capsys.readouterr().out
    assert main(["denoise", "--check", str(good), str(bad)]) == 3
    places = [line.removeprefix(str(bad)).split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert places == [[":3:6:", "recieved"], [":4:1:", "teh"], [":4:5:", "zorblax"]] and bad.read_bytes() == content


def test_the_command_counts_its_changes(tmp_path, capsys):
    (path := tmp_path / "in.txt").write_text(misread(PROSE, "y", "}'") + " The zorblax.")
    assert main(["denoise", str(path), "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert f"{len(result['edits'])} changes" in printed.err and "y read as }'" in printed.err
    assert result["unknown"][-1]["original"] == "zorblax" and result["learnt"][0]["meant"] == "y"
