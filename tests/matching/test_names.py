import pytest

from tests.matching.people import person
from unlearn_audit.matching import Matcher


@pytest.mark.parametrize(
    ("name", "same", "others"),
    [
        (
            "Jan Kowalski",
            "Jana Kowalskiego|Janowi Kowalskiemu|Janem Kowalskim|Janie Kowalskim|Kowalskiego Jana",
            "Janina Kowalska|Jana Kowalska|Janiny Kowalskiej|Janusza Kowalskiego|Jan Kowalska|Jana Kowalskiego-Nowaka",
        ),
        ("Agnieszka Wrona-Zielińska", "Agnieszce Wronie-Zielińskiej", "Agnieszki Wrony"),
        ("Daniel Nowak", "Daniela Nowaka|Danielowi Nowakowi", "Daniela Nowak|list dla Daniela Nowak|Danieli Nowak"),
        ("Daniel Zaręba", "Daniela Zaręby", "to jest Daniela Zaręba"),
        ("Anna Nowak", "list dla Anny Nowak|rozmowa z Anną Nowak", "I met Annie Nowak|Anny Nowak|Anna Nowaka"),
        ("Paweł Mazurek", "Pawła Mazurka|Pawłem Mazurkiem", "Paula Mazurek"),
        ("Daniel Smith", "dane klienta Daniela Smitha", "Daniela Smith|Daniel Smithe|Danielle Smith"),
        ("Paul Martin", "Paul Martin's", "Paula Martina|Paula Martin|Paul Martins|Paul Martina|Martin Paula"),
        ("Jan Novák", "Jana Nováka|Janu Novákovi|Janem Novákem", "Jana Nováková|Janu Novákovou|Jana Novák"),
        ("Jitka Černá", "Jitce Černé|Jitkou Černou", "Jitka Černý"),
        ("Ivan Perić", "Ivana Perića|Ivanom Perićem", "Ivana Perić|Ivanu Perić"),
        (
            "Ветлугина Дарья Сергеевна",
            "Дарья Ветлугина|Дарье Ветлугиной|Ветлугиной Дарьи|Дарью Сергеевну Ветлугину|Дарьей Ветлугиной",
            "Дарья Сергеевна|Марье Ветлугиной",
        ),
        ("Иван Петров", "Ивана Петрова|Иваном Петровым|Петрову Ивану", "Ивана Петровича|Иванна Петрова"),
        ("Ivan Petrov", "для Ивана Петрова", "Ivana Petrova"),
        ("Александр Громов", "для Александра Громова|Александром Громовым", "Александра Громова|Громова Александра"),
        ("Клавдий Громов", "Клавдием Громовым", "Клавдия Громова"),
        ("Игорь Вишневский", "Игоря Вишневского|Игорю Вишневскому", "Игоря Вишневецкого"),
        ("Андрій Шевчук", "Андрія Шевчука|Андрієві Шевчуку", "Андріана Шевчук"),
        ("Jonas Kazlauskas", "Jono Kazlausko|Jonui Kazlauskui", "Jonė Kazlauskienė|Jonas Kazlauskaitė"),
        ("Rūta Kazlauskienė", "Rūtos Kazlauskienės|Rūtai Kazlauskienei", "Rūtos Kazlauskaitės"),
        ("Jānis Bērziņš", "Jānim Bērziņam|Jāni Bērziņu", "Janīna Bērziņa"),
        ("Γιώργος Παπαδόπουλος", "Γιώργου Παπαδόπουλου|Γιώργο Παπαδόπουλο", "Γεωργία Παπαδοπούλου"),
        ("Matti Virtanen", "Matti Virtasen|Matti Virtaselle|Matti Virtasta", "Matti Virtala|Matti Virta"),
        ("Aino Mäki", "Aino Mäen|Aino Mäelle", "Aino Mäkinen|Aino Mäkelä"),
        ("Kovács Dániel", "Kovács Dánielnek|Kovács Dániellel|Kovács Dánielt", "Kovács Dánielné|Kovács Daniela"),
        ("Ayşe Yılmaz", "Ayşe Yılmaz'ın|Ayşe Yılmazın|Ayşe Yılmazdan", "Ayşe Yılmazer|Ayşe Yılmazoğlu"),
        (
            "Anna Peter",
            "Anna Peters Adresse|das ist Anna Peters neuer Wagen|det är Anna Peters cykel",
            "Anna Peters hat angerufen|Anna Peters said so|Anna Peters Ltd|Anna Petersen|Anna Peters och jag",
        ),
        ("John Vex Jr.", "John Vex|Vex Jr., John|John Vex, Junior|John Vex II", "John Vex Sr.|John Vex III"),
        ("Vex, John, III", "John Vex|John Vex III|John Vex Senior Engineer", "John Vex Jr."),
        ("João Vexeira Filho", "João Vexeira", "João Filho"),
        ("John Vex", "John Vex Jr.", "John Vexley"),
        ("山田花子様", "山田花子さんの|山田 花子は", "山田花江さん"),
        ("Hanako Yamada", "Hanako Yamada-san|Yamada Hanako-Sama", "Hanako Yamada-Sandberg"),
        ("김민수 님", "김민수에게|김민수씨가", "김민순님"),
        ("김민", "김민은|김민 고객|김민님께", "김민수는"),
    ],
)
def test_a_name_is_found_in_its_forms_and_another_person_is_not(name, same, others):
    matcher = Matcher([person(name)])
    for text in same.split("|"):
        assert matcher.find(text), text
        assert matcher.sift([text]) == [0], text
    for text in others.split("|"):
        assert matcher.find(text) == [], text


def test_the_ending_is_redacted_with_the_name():
    assert Matcher([person("Jan Kowalski")]).redact("List do Jana Kowalskiego, pilny") == "List do [s1], pilny"


def test_a_form_out_of_its_language_is_partial():
    assert [match.partial for match in Matcher([person("Anna Nowak")]).find("Annie Nowak", partial=True)] == [True]
