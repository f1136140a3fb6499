import random

import phonenumbers
import pytest

from tests.matching.people import assert_one_value, matcher_for


@pytest.mark.parametrize(
    ("same", "others"),
    [
        (
            "+54 9 11 4821 7736|+54 11 4821-7736|011 15-4821-7736|5491148217736@s.whatsapp.net|5491148217736",
            "+56 9 11 4821 7736|011 16-4821-7736|15-4821-7736",
        ),
        ("+54 9 351 482 7736|0351 15 482-7736", "0341 15 482-7736"),
        ("+52 1 55 4821 7736|+52 55 4821 7736|044 55 4821 7736|5215548217736@c.us|55 4821 7736", "+52 33 4821 7736"),
        (
            "+55 11 98421-7736|+55 11 8421-7736|(11) 98421-7736|0 21 11 98421-7736|551184217736@s.whatsapp.net",
            "+55 21 98421-7736|+55 11 88421-7736",
        ),
        ("+55 11 3421-7736|(11) 3421-7736", "+55 11 93421-7736"),
        ("+7 912 482-17-36|8 (912) 482-17-36|89124821736|79124821736|912 482 17 36", "+1 912 482 17 37|59124821736"),
        ("+375 29 482-17-36|8 029 482-17-36", "+380 29 482-17-36"),
        ("+36 30 482 1736|06 30 482 1736|06-30/482-1736|0036304821736", "07304821736"),
        ("+39 06 4821 7736|06 48217736|390648217736|0039 06 48217736", "+39 02 4821 7736"),
        ("+49 151 2938 4700|011 49 151 29384700|4915129384700|4915129384700.0|015129384700", "+49 151 2938 47"),
    ],
)
def test_a_phone_number_as_its_country_varies_it(same, others):
    assert_one_value("phone", same, others)


def test_a_phone_number_stored_as_a_float():
    matcher = matcher_for("phone", "+49 151 2938 4700")
    for written in ("4.9151293847e+12", "4.9151293847E12", f"{4915129384700:.18e}", "1.51293847e10", "15129384700.00"):
        assert matcher.redact(f"7,{written},x") in ("7,[s1],x", "7,[s1].00,x")
        assert matcher.sift([written]) == [0]
    assert matcher.find("4.9151293847e+11 4.9151293847e-12 4.4151293847e12 4.9151293847 4.91513E+12") == []


def test_a_short_number_of_a_guessed_country_needs_its_code():
    matcher = matcher_for("phone", "06 14 82 17 36")
    assert matcher.find("+33 6 14 82 17 36") and matcher.find("+36 1 482 1736")
    assert matcher.find("order 14821736") == []


def test_every_country_s_mobile_is_found_as_dialled_at_home_and_from_abroad():
    chance = random.Random(0)
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
        if number is None or number.national_number < 10**6:
            continue
        number.national_number += chance.randrange(100)
        matcher = matcher_for("phone", phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164))
        for caller in (region, "US", "DE", "RU", "AU", "JP"):
            dialled = phonenumbers.format_out_of_country_calling_number(number, caller).replace("~", " ")
            for written in (dialled, phonenumbers.normalize_digits_only(dialled)):
                assert matcher.find(f"call {written} now"), (region, written)


@pytest.mark.parametrize(
    ("same", "others"),
    [
        (
            "orla.vex82@gmail.com|orlavex82@gmail.com|O.rla.Vex82+shop@googlemail.com|orlavex82+a.b+c@gmail.com",
            "orla_vex82@gmail.com|x.orlavex82@gmail.com|shop+orlavex82@gmail.com|orlavex82@gmail.com.example",
        ),
        ("orla.vex82@outlook.com|orla.vex82+shop@outlook.com", "orlavex82@outlook.com|orla.vex82@hotmail.com"),
        ("orla.vex82@example.org|orla.vex82+x@example.org", "orlavex82@example.org|orla.vex82-x@example.org"),
        ("orla.vex82@proton.me|orla_vex82@pm.me|orlavex82@protonmail.com", "orlavex82@pm.media"),
        ("orla.vex82@yandex.ru|orla-vex82@ya.ru", "orlavex82@yandex.ru"),
        ("orla.vex82@icloud.com|orla.vex82@me.com", "orlavex82@icloud.com"),
        ("support+4821@example.org", "support@example.org|support+4822@example.org"),
        ("kq7@xn--bcher-kva.example|kq7@bücher.example", "kq7@bcher.example"),
    ],
)
def test_a_mailbox_as_its_provider_reads_it(same, others):
    assert_one_value("email", same, others)


def test_a_tagged_address_is_redacted_whole_and_called_respelled():
    matcher = matcher_for("email", "kq7@example.org")
    assert matcher.redact("<kq7+shop@example.org> ?to=kq7%2Bshop%40example.org") == "<[s1]> ?to=[s1]"
    assert [match.form for match in matcher.find("kq7+shop@example.org")] == ["respelled"]


def test_a_mailbox_inside_a_list_s_bounce_address():
    matcher = matcher_for("email", "kq7@example.org")
    assert matcher.find("news-bounces+kq7=example.org@lists.example")
    assert matcher.find("news-bounces+x.kq7=example.org@lists.example") == []
