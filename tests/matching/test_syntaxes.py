import base64
import json
import quopri
import random
import subprocess
import textwrap
from email.header import Header
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.matching.people import MATCHER, fields, person
from unlearn_audit.matching import Matcher
from unlearn_audit.matching.syntaxes import MARKS, rewrites
from unlearn_audit.matching.views import views

NAMES = ["Zofia Müller", "Frédéric Šimůnek", "Дарья Ветлугина", "𠮷田 花子", "Søren Großmann", "Nguyễn Thảo"]
PEOPLE = Matcher([person(name, id=name) for name in NAMES])


def each_character(write):
    return lambda text: "".join(letter if letter.isascii() else write(letter) for letter in text)


def each_byte(layout):
    return each_character(lambda letter: "".join(map(layout.format, letter.encode())))


def each_code(layout):
    return each_character(lambda letter: layout.format(ord(letter)))


def misread(text):
    return "".join(bytes([code]).decode("cp1252", "ignore") or chr(code) for code in text.encode())


WRITERS = {
    "json": json.dumps,
    "python": ascii,
    "python bytes": lambda text: repr(text.encode()),
    "python names": lambda text: text.encode("ascii", "namereplace").decode(),
    "octal": each_byte("\\{:03o}"),
    "ldap": each_byte("\\{:02X}"),
    "rust": each_code("\\u{{{:x}}}"),
    "perl": each_code("\\x{{{:x}}}"),
    "r": each_code("<U+{:04X}>"),
    "css": each_code("\\{:x} "),
    "sql": each_character(lambda c: f"\\{ord(c):04X}" if ord(c) < 2**16 else f"\\+{ord(c):06X}"),
    "javascript": each_character(lambda letter: json.dumps(letter)[1:-1].replace("\\", "%")),
    "url": quote,
    "xml": lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    "quoted-printable": lambda text: quopri.encodestring(f"{'x' * 68} {text}".encode()).decode(),
    "vcard": lambda text: "".join(map("={:02X}".format, text.encode())),
    "mail header": lambda text: Header(text, "utf-8").encode(maxlinelen=24),
    "misread": misread,
    "misread twice": lambda text: misread(misread(text)),
    "latin-1": lambda text: text.encode().decode("latin-1"),
    "colours": lambda text: f"\x1b[1;38;5;208m{text[:3]}\x1b(B\x1b[m{text[3:]}",
    "overstruck": lambda text: "".join(f"{letter}\b{letter}" for letter in text),
}
WRAPPERS = [str, json.dumps, quote, lambda text: json.dumps(json.dumps(text))]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_name_is_found_and_sifted_however_it_is_escaped_and_wrapped(writer):
    for name in NAMES:
        for wrap in WRAPPERS:
            text = wrap(f"to {WRITERS[writer](name)} today")
            assert {match.subject for match in PEOPLE.find(text)} == {name}, text
            assert PEOPLE.sift(["nobody", text]) == [1], text


@pytest.mark.parametrize(
    "written",
    [
        r"Zofia M\"uller",
        r"Zofia M{\"u}ller",
        r"Zofia M\"{u}ller",
        r"Fr\'ed\'eric \v{S}im\r{u}nek",
        r"Fr{\'e}d{\'{e}}ric {\v S}im{\r u}nek",
        r"S{\o}ren Gro\ss{}mann",
        r"S\o ren Gro{\ss}mann",
        r"S\'f8ren Gro\'dfmann",
        r"Nguy\u7877?n Th\u7843\'3fo",
        r"Zo\b fia\b0  M\u252?ller",
        "Zofia_x0020_M_x00FC_ller",
        "Zofia M&#252ller",
        "Zo<!-- -->fia Müller",
        "=?iso-8859-1?Q?Zofia_M=FCller?=",
        Header("Дарья Ветлугина", "koi8-r").encode(),
        "𠮷\U000e0100田 花子",
        "Zo\x1b]8;;https://example.org\x1b\\fia\x1b]8;;\x07 Müller",
        "Zofia\x1b[12GMüller",
    ],
)
def test_an_escaped_name_is_redacted_whole(written):
    assert PEOPLE.redact(f"to {written} today") in [f"to [{name}] today" for name in NAMES]
    assert PEOPLE.sift([written]) == [0]


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b", "\\x1b", "\\033", "\\e", "^[", "#033", "␛", ""])
def test_colour_codes_are_dropped_however_the_escape_is_shown(escape):
    text = f"user={escape}[36mzm1984@example.org{escape}[0m tel={escape}[1;36m01512{escape}[0m9384756"
    assert fields(text) == {"email", "phone"}
    assert MATCHER.sift([text]) == [0]


def test_what_grep_highlights_is_still_whole():
    line = "Zofia Müller <zm1984@example.org> 015129384756, not 0151293847569"
    shown = subprocess.check_output(["grep", "--color=always", "-E", "fi|84|56"], input=line.encode()).decode()
    assert "\x1b" in shown
    assert [match.field for match in MATCHER.find(shown)] == ["name", "email", "phone"]


def test_a_change_of_colour_parts_two_fields():
    line = "\x1b[32m17\x1b[0m\x1b[36m015129384756\x1b[0m"
    assert fields(line) == fields(json.dumps(line)) == {"phone"}


def test_a_domain_in_punycode():
    matcher = Matcher([person("", x=("email", "kq7@bücher.example"))])
    assert fields("kq7@" + "bücher.example".encode("idna").decode(), matcher) == {"x"}


@pytest.mark.parametrize("indent", [" ", "    ", "> "])
def test_a_value_is_found_across_the_indented_lines_of_base64(indent):
    lines = base64.encodebytes(f"{'so ' * 16}zm1984@example.org is it".encode()).decode()
    text = textwrap.indent(lines, indent)
    assert fields(text) == {"email"}
    assert MATCHER.sift([text]) == [0]


PIECES = r"""\ \u \U00 \x \N{ \' \" { } %u =? utf-8 x ?B? ?Q? ?= = xn-- _x0 &# ; <U+ > [ m ? ff d800 99 - a Ã ¼ ð"""


@given(st.lists(st.sampled_from([*PIECES.split(), "\x1b", "\b", "\n", " ", "\ud800"]), max_size=12).map("".join))
def test_broken_escapes_raise_nothing_and_every_rewrite_has_a_mark(text):
    assert MATCHER.find(text) == []
    if list(rewrites(text)):
        assert not text.isascii() or any(mark in text for mark in MARKS)


def test_a_text_with_every_syntax_has_few_views():
    noise = random.Random(1).randbytes(20_000).decode("latin-1")
    for text, most in ((noise, 25), (Path(__file__).read_text("utf-8"), 80)):
        assert sum(len(view.text) for view in views(text)) < most * len(text)
    assert fields(f"{noise} {json.dumps('Zofia Müller')} {noise}") == {"name"}


def test_a_coloured_value_is_not_read_as_an_escape():
    assert fields("iban=\x1b[36mDE44500105175407324931\x1b[0m") == {"iban"}
    assert fields("\x1b]8;;mailto:zm1984%40example.org\x1b\\write\x1b]8;;\x1b\\") == {"email"}
