import re
from datetime import date
from io import BytesIO
from pathlib import Path

import pytest
import yaml
from PIL import Image
from pypdf import PdfReader

from tests.certificate import results
from tests.certificate.results import FAIL, INCONCLUSIVE, PASS, QUALIFIED, REMOVED, changed, finding
from tests.certificate.test_pages import USELESS, pages, text_of
from tests.cli.running import run
from tests.scenarios.world import ZOFIA
from unlearn_audit.certificate import check_letter, subject_letter
from unlearn_audit.certificate.letter import letter_html
from unlearn_audit.certificate.rendering import lay_out
from unlearn_audit.errors import InputError
from unlearn_audit.inputs.letter import letter_in, read_letter
from unlearn_audit.inputs.letter_languages import BLANK, sentences_of, shipped_languages
from unlearn_audit.schema.letter import Letter

SETTINGS = {
    "sender": "Example Shop Ltd",
    "address": "1 Example Street\nLondon EC1A 1AA",
    "contact": "privacy@example.com",
    "signed_by": "A. Example, Data Protection Officer",
    "erased": ["Your customer account", "Your support tickets"],
    "kept": [{"what": "Your invoices", "why": "Tax law requires it", "until": date(2032, 12, 31)}],
}
LETTER = Letter(**SETTINGS)
SOUGHT = ("name", "email", "email (2)", "phone", "date of birth", "address", "customer no")
EXEMPT = changed(
    REMOVED,
    sought=SOUGHT,
    exemptions=QUALIFIED.exemptions,
    findings=[finding(at, fact, "exports", standing="exempt") for at, fact in enumerate(("name", "address"))],
)


def said(result, letter=LETTER):
    return text_of(letter_html(result, letter))


@pytest.fixture
def read(tmp_path):
    def read(template=None, **settings):
        if template is not None:
            (tmp_path / "own.html").write_text(template, encoding="utf-8")
            settings["template"] = "own.html"
        (tmp_path / "letter.yaml").write_text(yaml.safe_dump(settings))
        check_letter(letter := read_letter(letter_in(tmp_path / "letter.yaml")))
        return letter

    return read


def test_a_full_letter_is_one_page_that_says_who_writes_what_went_and_what_stays():
    [page] = pages(subject_letter(EXEMPT, LETTER))
    for words in (
        "Example Shop Ltd 1 Example Street London EC1A 1AA",
        "We received your request on 8 September 2026",
        "held them: email address, phone number, date of birth and customer number.",
        "Your support tickets",
        "The erasure does not cover the following.",
        "We still keep your name and postal address. Our reason: Invoices must be kept for ten years.",
        "Your invoices, until 31 December 2032. Our reason: Tax law requires it.",
        "until 1 March 2027. Our reason: To test each new release",
        "reach us at privacy@example.com",
        "A. Example, Data Protection Officer",
    ):
        assert words in page


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (PASS, "does not show whether the system held"),
        (REMOVED, "did get it back before"),
        (FAIL, "The erasure is not complete"),
        (USELESS, "cannot accept the result"),
        (INCONCLUSIVE, "cannot yet tell you"),
        (QUALIFIED, "blocked, not that it is erased. We still hold some of it."),
        (changed(FAIL, audited={"subjects": 3}), "covered other people too"),
    ],
)
def test_letter_is_honest_and_gives_no_detail_of_the_system(result, words):
    text = said(changed(result, sought=SOUGHT))
    assert words in text
    assert [each for each in (result.audited.model.name, *(s.name for s in result.sources)) if each in text] == []
    for claim in ("We erased", "Your customer account"):
        assert (claim in text) == (result.verdict == "PASS" and result.claim == "erased")


def test_every_reason_for_keeping_is_given_in_full():
    crowded = changed(results.crowded(1), audited={"subjects": 1})
    assert all(exemption.ground in said(crowded) for exemption in crowded.exemptions)


def test_letter_to_many_keeps_what_is_one_persons_from_the_others():
    exemptions = [{"store": "exports", "facts": ["name"], "ground": "A lawsuit", "subject": "s1"}]
    result = changed(REMOVED, exemptions=exemptions, sought=["diagnosis"])
    personal = ("Our reason: A lawsuit.", "diagnosis", "Deleted the customer row")
    assert all(words in said(result, Letter()) for words in personal)
    assert not any(words in said(changed(result, audited={"subjects": 2}), Letter()) for words in personal)


def test_character_that_no_font_has_is_marked_and_spoils_no_other_text():
    [page] = pages(subject_letter(changed(PASS, ticket="PRIV-\U0010fff0-Ü")))
    assert "Reference PRIV-?-Ü · 22 September 2026" in page
    assert "? stands for" in page
    assert "stands for" not in pages(subject_letter(PASS))[0]


@pytest.mark.parametrize("language", [each for each in shipped_languages() if each != "en"])
def test_each_language_has_every_sentence_with_the_same_blanks(language):
    english, other = sentences_of(Letter()), sentences_of(Letter(language=language))
    assert {key: set(BLANK.findall(text)) for key, text in other.items()} == {
        key: set(BLANK.findall(text)) for key, text in english.items()
    }
    assert {key for key in english if english[key] == other[key]} <= {"date", "done_on"}


def test_language_wording_and_field_names(read):
    letter = read(language="de-AT", wording={"greeting": "Grüß Gott,"}, fields={"Customer No": "Kundenkonto"})
    for words in ("Grüß Gott,", "am 8. September 2026 bei uns", "Telefonnummer, Geburtsdatum und Kundenkonto"):
        assert words in said(EXEMPT, letter)
    whole = read(language="sv", wording=sentences_of(Letter()) | {"title": "Din begäran"})
    assert "Din begäran" in said(PASS, whole)


def test_the_template_in_the_docs(read):
    template = re.search(r"```html\n(.*?)```", (Path(__file__).parents[2] / "docs/letter.md").read_text(), re.S)[1]
    letter = read(template, language="sv", sender="<i>Exempel</i>")
    assert said(REMOVED, letter).startswith("<i>Exempel</i>: ärende PRIV-4821 Vi tog emot din begäran 2026-09-08. Vårt")
    assert "ännu inte" in said(FAIL, letter)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"language": "sv"}, "line 1: The letter is shipped in de, en, es, fr"),
        ({"wording": {"greting": "Hi"}}, "Did you mean `greeting`"),
        ({"wording": {"tested": "On {day}."}}, "Use {date} in it"),
        ({"wording": {"months": "one, two"}}, "twelve"),
        ({"logo": "letter.yaml"}, "no picture"),
        ({"sendr": "Shop"}, "Did you mean `sender`"),
        ({"template": "Your data is erased."}, "says the same for the outcome `blocked`"),
        ({"template": "{{ outcome }}\n{% if %}"}, "own.html, line 2: The template is not valid Jinja"),
        ({"template": "{{ outcome }}\n{{ sendr if outcome == 'unknown' }}"}, "line 2: .*'sendr' is undefined"),
        ({"template": "{{ sender.__class__ }}"}, "unsafe"),
        ({"template": "{{ '{0.__class__}'.format(sender) }}"}, "unsafe"),
        ({"template": "{{ address.append(1) }}"}, "unsafe"),
        ({"template": "{% include 'letter.yaml' %}"}, "may read no other file"),
        ({"template": "{{ sender * 9 }}"}, "not allowed"),
        ({"template": "{{ sender | center(5000000) }}"}, "would be over"),
    ],
)
def test_bad_settings_are_refused_before_the_audit(read, settings, words):
    with pytest.raises(InputError, match=words):
        read(**settings)


def test_a_template_gets_its_logo_and_no_other_file(read, tmp_path):
    Image.new("RGB", (7, 7)).save(tmp_path / "logo.png")
    Image.new("RGB", (9, 9)).save(other := tmp_path / "other.png")
    links = f'<img src="{other.as_uri()}"><link rel="attachment" href="{other.as_uri()}">'
    letter = read('{{ outcome }}<img src="{{ logo }}">' + links, logo="logo.png")
    pdf = PdfReader(BytesIO(subject_letter(PASS, letter)))
    assert ([each.image.size for each in pdf.pages[0].images], dict(pdf.attachments)) == ([(7, 7)], {})


@pytest.mark.parametrize("key", ["signed_by", "template"])
def test_the_subject_is_not_named_in_the_letter(world, key):
    world.write("own.html", f"Dear {ZOFIA['name']}, {{{{ outcome }}}}")
    world.request["letter"] = {key: "own.html" if key == "template" else ZOFIA["name"]}
    assert "holds the name or a value of subject s1" in run("plan", world.save(), exits=2)


def test_certify_writes_the_letter_and_another_sender_needs_no_new_audit(world, blank_pdf, monkeypatch):
    monkeypatch.setattr("unlearn_audit.certificate.letter.lay_out", lay_out)
    world.request["letter"] = {"sender": "Example Shop Ltd"}
    world.certify()
    assert "Example Shop Ltd" in pages((world.out / "letter.pdf").read_bytes())[0]
    world.request["letter"] = {"sender": "Beispiel GmbH", "language": "de"}
    run("gate", world.out / "certificate.dsse.json", "--request", world.save())
    run("report", world.out, "--letter", world.save())
    assert "Mit freundlichen Grüßen Beispiel GmbH" in pages((world.out / "report/letter.pdf").read_bytes())[0]
