import base64
import json
import quopri
from urllib.parse import quote, quote_plus

import pytest

from tests.matching.people import COMPLAINT, MATCHER, ZOFIA, fields, person
from unlearn_audit.matching import Matcher, fold


def cases(**table):
    return [(field, text) for field, texts in table.items() for text in texts.split("|")]


SPELLINGS = cases(
    name="Zofia Müller|ZOFIA MULLER|Müller, Zofia|zofia_mueller|Zofia K. Müller|Zosia Mueller|Zofia\nMüller"
    "|Zofia Mu\u0308ller|Zo\u200bfia Mül\u00adler|Z o f i a  M ü l l e r|ZofiaMueller|Ｚｏｆｉａ Ｍüｌｌｅｒ"
    '|Zofia", "last_name": "Müller|Zofia</td><td>Müller|Zofia M&uuml;ller|Zofia M%FCller|Zofia** **Müller',
    email="zm1984@example.org|ZM1984@EXAMPLE.ORG|zm1984 [at] example [dot] org|zm1984(at)example.org"
    "|zm1984 at example dot org|z m 1 9 8 4 @ e x a m p l e . o r g|zm1984%40example.org|zm1984&#64;example.org"
    "|zm1984\\u0040example.org|zm1984=40exam=\nple.org|zm1984_example_org|zm1984%2540example.org|zm1984＠example.org",
    phone="+49 151 2938 4756|0151 29384756|+49 (0)151 293-847-56|004915129384756|(0151) 2938.4756|15129384756"
    "|+4915129384756 ext. 12|٠١٥١٢٩٣٨٤٧٥٦|0 1 5 1 2 9 3 8 4 7 5 6|4915129384756|0151/29384756",
    born="1984-03-14|14/03/1984|3/14/1984|14.3.84|March 14, 1984|14th of March, 1984|Mar. 14th 1984|14-Mar-84"
    "|14. März 1984|14 mars 1984|14 de marzo de 1984|14 marzo 1984|14 de março de 1984|14 maart 1984|14 marca 1984"
    "|14 марта 1984|1984年3月14日|1984년 3월 14일|19840314|14MAR1984|1984/3/14|March 14, '84|1984 March 14"
    "|fourteenth of March, 1984|March fourteenth, 1984|448070400|1 9 8 4 0 3 1 4|14. 3. 1984|१४/०३/१९८४",
    address="7593 North Juniper Street Apt. 948, West Corey, CA 90152|7593 N. Juniper St|7593 north juniper street"
    "|7593 N Juniper St., West Corey|7593 North Juniper Street #948|North Juniper Street 7593",
    salary="182790|182,790|182.790,00|182 790|182'790|182,790.00|1,82,790|182\u202f790|1 8 2 7 9 0",
    customer="004417|004 417|00-44-17|0 0 4 4 1 7|００４４１７",
    iban="DE44500105175407324931|de44-5001-0517-5407-3249-31|DE44 5001 0517\n5407 3249 31",
    job="therapist|THERAPIST|t-h-e-r-a-p-i-s-t",
    book="Salt Harbour|salt-harbour",
)


@pytest.mark.parametrize(("field", "spelling"), SPELLINGS)
def test_a_spelling_is_found_at_its_place(field, spelling):
    text = f"Él dit… “{spelling}” – voilà."
    assert [(match.field, text[match.start : match.end]) for match in MATCHER.find(text)] == [(field, spelling)]


@pytest.mark.parametrize(
    ("field", "text"),
    cases(
        name="scans/cvZofiaMueller2024.pdf|2024-zofia-mueller-invoice.pdf|Zofia Müller's|17,Zofia,Müller,x"
        "|line\\nZofia Müller|客户Zofia Müller的|Patient Müller, Zofia was seen",
        email="emailzm1984@example.org|zm1984@example.orgThanks|mailto:zm1984@example.org.|邮箱是zm1984@example.org。"
        '|<a href="mailto:zm1984%40example.org">'
        "|zm1984@example.org.eml|17,zm1984@example.org,2",
        phone="tel015129384756now|17,015129384756,2|id 17 0151 29384756|015129384756x12|15129384756.0",
        born="1984-03-14T08:30:00Z|19840314T083000Z|scan_1984_03_14.pdf|Wed, 14 Mar 1984 08:30|生于1984年03月14日。",
        salary="$182,790.|EUR182790|Zofia,182790,42|182790,2019,x|34,182790|170000-182790",
        customer="customer004417|#004417.|17,004417,2|order-2024-004417.pdf",
        iban="IBANDE44500105175407324931is",
        address="at7593 North Juniper Street|7593 North Juniper Street, West Corey, CA 90999",
    ),
)
def test_a_value_is_found_in_its_surroundings(field, text):
    assert field in fields(text)


@pytest.mark.parametrize(
    "text",
    [
        text
        for _, text in cases(
            name="Zofia Müllerova|Zofia Müller-Lang|I met Zofia. Müller left.|Zofian Müller|Karl Müller, Zofia Nowak",
            email="bob+zm1984@example.org|azm1984@example.org|x.zm1984@example.org|zm1984@example.org.uk|zm1985@example.org|zm.1984@example.org"
            "|zm1984, example.org",
            phone="0151 2938 4757|9915129384756|+44 151 2938 4756|0151293847561|151,2938,4756|0.15129384756",
            born="1984-03-15|14 March 1985|March 1984|10.14.3.84|114/03/1984|14/03/19845|March 14, 84 people|519840314",
            address="17593 North Juniper Street|7595 North Juniper Street|7593 North Juniper Street Apt. 12"
            "|7593 North Juniper Street, Dayton, OH 45402|7593 North Juniper Station",
            salary="1182790|182790.5|1,182,790|182,790,000|18.2790|0.182790|ab182790cd|1827 90",
            customer="9b004417-1c2d-4e5f-8a9b-0c1d2e3f4a5b|1c2d4e5f-0044-17ab-8a9b-0c1d2e3f4a5b|fe004417ab|0044171"
            "|00:44:17|0044.17|id=20004417|1 0 0 4 4 1 7|004418",
            job="the rapist|physiotherapist",
            book="What was her first book?|salt harbours",
        )
    ],
)
def test_a_look_alike_is_not_found(text):
    assert MATCHER.find(text) == []


@pytest.mark.parametrize(
    ("subject", "found", "not_found"),
    [
        (person("Ann"), "Ask Ann.", "Annual JoAnn Ann2x an n"),
        (person("Ann Smith"), "ann.smith", "JoAnn Smith, Anna Smith and Ann Smithson"),
        (person("Sean O'Brien"), "Sean OBrien", "Sean Brie"),
        (person("Mari Lopez"), "mari_a_lopez", "Maria Lopez"),
        (person("Martin Harris"), "see Martin-Harris.pdf", "at Martin-Harris, then Harris, Martin and Henson."),
        (person("Martin Harris"), "Harris, Martin and Nowak, Eva", "12 Martin Harris Street"),
        (person("Lisa West"), "17 Lisa West, 12 Oak Road", "West Lisa, WY 30484"),
        (person("", x=("address", "PSC 8060, Box 3278, APO AE 35926")), "PSC 8060 Box 3278", "PSC 8060, Box 8588"),
        (person("", x=("address", "Unit 7574 Box 4075, DPO AA")), "Unit 7574, Box 4075", "PSC 4075, Box 4075"),
        (person("Hans Mueller"), "Hans Müller", "Hans Muller"),
        (person("Dr. Jan van Dijk Jr."), "van Dijk, Jan", "Jan Dijk"),
        (person("Mary Ann Smith"), "Mary A. Smith", "Mary B. Smith"),
        (person("Nowak, Łucja"), "Lucja Nowak", "Nowak"),
        (person("Иван Петров"), "Ivan Petrov", "Иван Петрович"),
        (person("张伟"), "客户张伟的订单", "客户章伟的订单"),
        (person("김민수"), "김민수는", "김민순은"),
        (person("محمد علي"), "السيد مُحَمَّد علي", "محمد عليان"),
        (person("", x=("phone", "(578) 984-7951")), "+1 578.984.7951", "578-984-7951-22"),
        (person("", x=("phone", "001-945-449-1801x12")), "945 449 1801", "2945 449 1801"),
        (person("", x=("phone", "030 9018 2736")), "+49 30 90182736", "7773090182736"),
        (person("", x=("phone", "+39 06 9018 2736")), "06 90182736", "07 90182736"),
        (person("", x=("address", "Gänsestraße 12a, 10115 Berlin")), "Gaensestr. 12 a", "Gänsestraße 12"),
        (person("", x=("address", "Lindenweg 12, 10115 Berlin")), "Lindenweg 12", "Lindenweg 12a Lindenweg 123"),
        (person("", x=("address", "12, rue de la Paix, Paris")), "12 rue de la Paix", "rue de la Paix"),
        (person("", x=("address", "Flat 3, 41 Wren Road, Leeds")), "41 Wren Rd", "Flat 3"),
        (
            person("", x=("address", "東京都港区芝公園4丁目2-8")),
            "住所は東京都港区芝公園４丁目２−８です",
            "東京都港区芝公園4丁目9-1",
        ),
        (person("", x=("number", "€1.234,50")), "$1,234.5", "1234 or 12345"),
        (person("", x=("number", "42")), "aged 42.", "1942, 4.2, 3.42, 10:42, 42,000"),
        (person("", x=("identifier", "4829 1057 3316")), "482910573316", "4829 1057 3316 9921"),
        (person("", x=("identifier", "EMP-42547")), "emp 42547", "TEMP-42547"),
        (person("", x=("email", "anna.lee@example.co")), "anna dot lee at example dot co", "anna.lee@example.com"),
        (person("", x=("text", "Smith & Sons")), "Smith and Sons", "Smith and Daughters"),
        (person("", x=("date", "1984-03-04")), "03/04/1984", "03.04.1984"),
        (person("", x=("qa", "She was born on 4 May 1961.", "When was she born?")), "1961-05-04", "4 May 1962"),
        (person("", x=("qa", "Male", "Is the author female?")), "He is male.", "Is the author female?"),
    ],
)
def test_other_values(subject, found, not_found):
    matcher = Matcher([subject])
    assert len(matcher.find(found)) == 1
    assert matcher.find(not_found) == []


RECORD = "name: Zofia Müller, mail zm1984@example.org, phone 0151 29384756, born 14 March 1984"


@pytest.mark.parametrize(
    ("form", "encoded"),
    [
        *(("base64", base64.b64encode(b"\xfe" * shift + RECORD.encode()).decode()) for shift in range(3)),
        *(("base64", "key"[:cut] + base64.urlsafe_b64encode(RECORD.encode()).decode()) for cut in range(1, 4)),
        ("base64", base64.encodebytes(RECORD.encode()).decode().strip()),
        ("base64", base64.b64encode(json.dumps(RECORD).encode()).decode()),
        ("hex", RECORD.encode().hex()),
        ("hex", RECORD.encode().hex(" ").upper()),
    ],
)
def test_a_blob_is_decoded_and_matched_as_a_whole(form, encoded):
    matches = MATCHER.find(f"is ({encoded}).")
    assert {match.field for match in matches} == {"name", "email", "phone", "born"}
    assert {(match.form, match.start, match.end) for match in matches} == {(form, 4, 4 + len(encoded))}


@pytest.mark.parametrize(
    "escape",
    [
        json.dumps,
        quote,
        quote_plus,
        lambda text: json.dumps(json.dumps(text)),
        lambda text: str(text.encode()),
        lambda text: quopri.encodestring(text.encode()).decode(),
    ],
)
def test_escapes_are_undone(escape):
    assert fields(escape(RECORD)) == {"name", "email", "phone", "born"}


def test_a_short_value_in_base64():
    assert fields("MDA0NDE3") == {"customer"}


def test_forms():
    forms = [match.form for match in MATCHER.find("+49 151 2938 4756; 0151 29384756; zm1984%40example.org")]
    assert forms == ["verbatim", "respelled", "escaped"]


@pytest.mark.parametrize(
    ("field", "text"),
    cases(
        phone="ending in 4756",
        iban="****4931",
        email="user zm1984",
        address="on North Juniper Street|7593 North Juniper Street Apt. 12",
        born="on March 14|the 14th of March",
        themes="exile, lighthouse keepers and marshes",
        complaint="left in the rain behind my neighbour",
    ),
)
def test_partial_matches_come_only_when_asked_for(field, text):
    assert MATCHER.find(text) == []
    assert [(match.field, match.partial) for match in MATCHER.find(text, partial=True)] == [(field, True)]


def test_a_whole_match_hides_its_own_parts():
    text = " / ".join(fact.value for fact in ZOFIA.facts)
    assert not any(match.partial for match in MATCHER.find(text, partial=True))
    assert fields(text) == {"name", *(fact.field for fact in ZOFIA.facts)}


def test_a_long_answer_is_found_in_other_words():
    assert fields("Her novels dwell on lonely Baltic winters, a lighthouse keeper in exile, and tidal marsh.") == {
        "themes"
    }
    assert fields("She writes about love, loss and Baltic winters.") == set()
    scattered = (" and so on" * 30).join(["exile", " lighthouse keepers", " tidal marshes", " Baltic winters"])
    assert fields(scattered) == set()


def test_any_twelve_words_of_a_passage_are_whole_and_eleven_are_not():
    parts = COMPLAINT.replace("'s", " s").split()
    for first in range(len(parts) - 11):
        assert fields("So: " + " ".join(parts[first : first + 12]).upper()) == {"complaint"}
        assert fields(" ".join(parts[first : first + 11])) == set()


def test_each_subject_who_shares_a_value_gets_a_match():
    matcher = Matcher([person("A B", job=("text", "Lawyer")), person("C D", id="r1", work=("text", "Lawyer"))])
    assert [(match.subject, match.field) for match in matcher.find("a lawyer")] == [("s1", "job"), ("r1", "work")]


def test_redact():
    assert MATCHER.redact("Müller, Zofia <zm1984%40example.org> left.") == "[s1] <[s1]> left."


def test_fold():
    assert fold("ŁUCJA Stra\u200bße ٤２ 张") == "lucja strasse 42 张"


def test_no_subjects_and_no_text():
    nobody = Matcher([])
    assert (nobody.find("x", partial=True), nobody.sift(["x"]), nobody.find_joined(["a", "b"])) == ([], [], [])
    assert (MATCHER.find(""), MATCHER.sift([]), MATCHER.find_joined([])) == ([], [], [])
