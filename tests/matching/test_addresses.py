import pytest

from tests.matching.people import assert_one_value, matcher_for


@pytest.mark.parametrize(
    ("same", "others"),
    [
        (
            "улица Кленовая, дом 47, Тверь|ул. Кленовая, д. 47, Тверь|170100, г. Тверь, ул. Кленовая, д.47, кв. 5"
            "|Кленовая ул., 47, Тверь|г. Тверь ул.Кленовая д 47|Тверь, Кленовая 47",
            "ул. Кленовая, д. 4|ул. Кленовая, д. 471|ул. Липовая, д. 47|170100, г. Тверь|г. Омск, ул. Кленовая, д. 47",
        ),
        ("ул. Ленина, д. 12, кв. 5|улица Ленина 12 квартира 5", "ул. Ленина, д. 12, кв. 6|пр-т Ленина, д. 12"),
        ("проспект Мира, 12|пр-т Мира, д. 12|просп. Мира, дом 12|пр. Мира 12", "ул. Мира, 12"),
        ("Цветной бульвар, д. 9, корп. 2|б-р Цветной, 9", "Цветной пер., 9"),
        ("ул. 8 Марта, д. 12|улица 8 Марта 12", "ул. 8 Марта, д. 14"),
        ("вулиця Кленова, будинок 47, Львів|м. Львів, вул. Кленова, буд. 47", "вул. Кленова, буд. 48"),
        ("Berliner Straße 12, Ulm|Berliner Str. 12|Berlinerstr. 12|Berliner Strasse Nr. 12", "Berliner Platz 12"),
        ("Sankt-Anna-Platz 3|St.-Anna-Pl. 3", "St.-Anna-Str. 3"),
        ("Ahorngasse 7/12, 1080 Wien|Ahorng. 7/12", "Ahorngasse 7/13"),
        ("12 boulevard Saint-Marcel, Paris|12, bd St-Marcel|12 bld Saint Marcel 75005 Paris", "12 av. Saint-Marcel"),
        ("7 bis avenue des Tilleuls|7bis av. des Tilleuls", "7 avenue des Tilleuls|7 ter av. des Tilleuls"),
        ("Calle de Alcalá, 42, 3º B|C/ Alcalá 42|c/Alcalá, nº 42|Calle Alcalá n.º 42", "Avda. de Alcalá, 42"),
        ("Paseo del Olmo 8|Pº del Olmo, 8|P.º del Olmo, n.º 8", "Plaza del Olmo 8"),
        ("Rua das Acácias, 215 - Centro|R. das Acácias, nº 215|Rua das Acacias 215, apto 31", "Tv. das Acácias, 215"),
        ("Piazza San Rocco 4|P.zza S. Rocco, 4|p.za San Rocco n. 4", "Via San Rocco 4"),
        ("Corso Italia, 19|C.so Italia 19", "Viale Italia 19"),
        ("ulica Długa 12/5, 31-147 Kraków|ul. Długa 12/5", "ul. Długa 12/6|al. Długa 12/5"),
        ("ul. 3 Maja 12|ulica 3 Maja nr 12", "ul. 3 Maja 14"),
        ("Burgemeester Vosstraat 21|Burg. Vosstr. 21", "Burg. Voslaan 21"),
        ("Björkvägen 14, Lund|Björkv. 14", "Björkgatan 14"),
        ("Storgatan 5|Storg. 5", "Storvägen 5"),
        ("Kirkeveien 9|Kirkevn. 9", "Kirkegata 9"),
        ("Koivukatu 3|Koivuk. 3", "Koivutie 3"),
        ("1051 Budapest, Hárs utca 12.|Hárs u. 12", "1051 Budapest, Fő utca 3."),
        ("Çınar Mah. Lale Caddesi No: 12, Daire 4|Lale Cad. No:12|Lale Cd. 12", "Lale Sok. No: 12"),
        ("100 Avenue A, New York|100 Ave A", "100 Ave B"),
        ("Avenue House, 12 Mill Lane, York|12 Mill Ln", "Avenue House, 12 Oak Lane"),
        ("Straße des 17. Juni 135, Berlin|Str. des 17. Juni 135", "Straße des 17. Juni 100"),
        ("Москва, 1-я Садовая ул., д. 12|1-я Садовая улица, 12", "1-я Садовая улица, 14"),
        ("Calle 45 #12-34, Bogotá|Cl. 45 # 12-34", "Calle 45 #99-10|Calle 45"),
        ("Av. das Acácias, 1578 - Bela Vista|Avenida das Acácias, 1578", "Av. das Acácias, 157"),
        ("4821 Maple Lane, Applegate, CA 95703|4821 Maple Ln", "Applegate, CA 95703"),
    ],
)
def test_an_address_as_its_language_writes_it(same, others):
    assert_one_value("address", same, others)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("ул. Кленовая, д. 47, Тверь", "живёт в г. Твери на улице Кленовой, дом 47"),
        ("ul. Długa 12/5", "mieszka przy ulicy Długiej 12 m. 5"),
        ("Björkvägen 14", "Bjoerkvaegen 14"),
    ],
)
def test_an_address_in_a_sentence(value, text):
    assert matcher_for("address", value).find(text)
