import pytest

from unlearn_audit.matching import Matcher
from unlearn_audit.schema.subjects import Subject


def forms(name, text):
    matcher = Matcher([Subject(id="s1", name=name, facts=())])
    found = [match.form for match in matcher.find(text)]
    assert not found or list(matcher.sift([text])) == [0]
    return found


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("王小明", "Cardholder: WANG XIAOMING"),
        ("王小明", "Dear Xiao-Ming Wang,"),
        ("小明 王", "Wang, Xiaoming"),
        ("曾小明", "Xiaoming Zeng"),
        ("欧阳明", "Ming Ouyang"),
        ("김민준", "KIM MINJUN"),
        ("김민준", "Min-jun Gim"),
        ("이영수", "Young-Soo Lee"),
        ("やまだ はなこ", "Hanako Yamada"),
        ("ヤマダ・ハナコ", "YAMADA HANAKO"),
        ("王小明", "Q2FyZGhvbGRlcjogV0FORyBYSUFPTUlORw=="),
    ],
)
def test_a_name_is_found_in_latin_letters(name, text):
    assert forms(name, text) == ["romanised"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("李娜", "Lina called"), ("何曼", "He man the fort"), ("王小明", "Wang Xiaomingzhu"), ("김민준", "Kim Minsu")],
)
def test_what_only_looks_like_it_is_not(name, text):
    assert forms(name, text) == []
