"""The words of street addresses, and how they are shortened. Words joined by `/` mean the same."""

import re
from collections import defaultdict

from unlearn_audit.matching.folding import fold, skeleton, words


def _groups(table: str) -> list[list[str]]:
    return [[" ".join(words(word)) for word in group.split("/")] for group in table.split()]


def _words_in(*tables: str) -> frozenset[str]:
    return frozenset(skeleton(word) for table in tables for group in _groups(table) for word in group)


def _any_of(table: str) -> str:
    return "|".join(map(re.escape, fold(table).split()))


_ENGLISH_TYPES = """
street/st/str avenue/ave/av road/rd boulevard/blvd/bd drive/dr lane/ln court/ct place/pl square/sq terrace/ter
highway/hwy parkway/pkwy circle/cir trail/trl
"""
# These stand before the street's name.
_FRENCH_TYPES = """
rue/r avenue/av boulevard/bd/bld/boul/bvd place/pl allée/all impasse/imp chemin/ch/chem route/rte quai/qu
faubourg/fbg/fg passage/pass cours/crs chaussée/chée
"""
_SPANISH_TYPES = """
calle/c/cl/cll avenida/av/avda/avd plaza/pl/pza/plza paseo/p.º/pso carretera/ctra carrera/cra/kr camino/cno
ronda/rda travesía/trav pasaje/pje glorieta/gta calzada/calz bulevar/blvr carrer/c passeig/pg avinguda/av
"""
_LEADING_TYPES = f"""
{_FRENCH_TYPES} {_SPANISH_TYPES}
rua/r travessa/tv/trav praça/pç/pça/pc alameda/al estrada/estr/est rodovia/rod largo/lgo/lg
via/v viale/v.le piazza/p.za/p.zza piazzale/p.le corso/c.so vicolo/v.lo strada/str straße/str
ulica/ul aleja/aleje/al plac/pl osiedle/os náměstí/nám třída/tř bulevardul/bd/b-dul jalan/jl/jln
"""
# These stand before it or after it.
_CYRILLIC_TYPES = """
улица/ул проспект/пр/пр-т/просп/пр-кт переулок/пер бульвар/б-р/бул площадь/пл набережная/наб шоссе/ш проезд/пр-д
вулиця/вул провулок/пров
"""
# These stand after it.
_TRAILING_TYPES = """
utca/u körút/krt tér/tere caddesi/cad/cd/cadde sokak/sokağı/sok/sk bulvarı/blv/bulv gatvė/g iela
"""
# These are glued to its end.
_GLUED_TYPES = """
straße/str gasse/g platz/pl weg allee straat/str laan/ln plein/pln gracht/gr gatan/gata/g vägen/vaegen/väg/v
vej/v gade/g veien/vegen/vei/vn/v gate/gata/gaten/gt katu/k
"""
_OTHER_WORDS = """
saint/st crescent/cres close/cl gardens/gdns heights/hts mount/mt mountain/mtn fort/ft point/pt plaza/plz alley/aly
center/centre/ctr crossing/xing junction/jct expressway/expy freeway/fwy turnpike/tpke ridge/rdg valley/vly village/vlg
creek/crk grove/grv harbor/hbr north/n south/s east/e west/w northeast/ne northwest/nw southeast/se southwest/sw
first/1st second/2nd third/3rd fourth/4th fifth/5th
"""
_TITLES = """
sainte/ste sankt/st sint/st santa/sta/s santo/sto/s san/s são/s świętego/św świętej/św doctor/dr doktor/dr docteur/dr
doutor/dr professor/prof general/gen/gral generała/gen maréchal/mal presidente/pres burgemeester/burg
bürgermeister/bgm академика/ак/акад большая/б/бол малая/м/мал
"""

ENGLISH_TYPES = _words_in(_ENGLISH_TYPES)
SPANISH_TYPES = _words_in(_SPANISH_TYPES)
FRENCH_TYPES = _words_in(_FRENCH_TYPES)
CYRILLIC_TYPES = _words_in(_CYRILLIC_TYPES)
LEADING_TYPES = _words_in(_LEADING_TYPES, _CYRILLIC_TYPES)
TRAILING_TYPES = _words_in(_TRAILING_TYPES, "út")
PLAIN_STREET = _words_in("ulica/ul calle/c/cl/cll улица/ул вулиця/вул")
"""The types that go without saying."""
CONNECTORS = _words_in("de del la las los el da das do dos du des")
COMPOUND = re.compile(rf"(\w{{3,}}?)({'|'.join(word for word in _words_in(_GLUED_TYPES) if len(word) > 2)})")
SHORT_COMPOUND = re.compile(r"(?<=[a-z]{3})(g|v|vn|gt|pl|ln|gr|k)\.(?= ?\d)")
"""As in `Storg. 12`. Only the dot tells it from any other word."""

_NUMBER_SIGNS = "д дом буд будинок n no n.º nr num numero čp"
NUMBER_SIGN = re.compile(rf"(?<!\d )\b(?:{_any_of(_NUMBER_SIGNS)})[.: ]{{0,3}}(?=\d+[a-z]?\b)")
_UNIT_WORDS = """
apt apartment suite ste unit flat floor room studio whg wohnung app appt appartement apto ap apartamento piso
depto dpto int interno lok lgh bus daire кв квартира оф офис
"""
UNIT_WORDS = frozenset(fold(_UNIT_WORDS).split())
UNIT = re.compile(rf"(?:\b(?:{_any_of(_UNIT_WORDS)})(?![a-z])[. #:]*|# ?|(?<=\d )m\.? ?(?=\d))(\d\w*|[a-z]\d*\b)")


def _synonyms(*tables: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for table in tables:
        for group in _groups(table):
            for word in group:
                found[skeleton(word)] += group
    return {word: list(dict.fromkeys(same)) for word, same in found.items()}


# `Pl` is a place in Leeds, a Platz in Graz and a plac in Łódź. One table for all would multiply the keys.
IN_ENGLISH = _synonyms(_ENGLISH_TYPES, _OTHER_WORDS, "doctor/dr")
IN_FRENCH = _synonyms(_FRENCH_TYPES)
IN_CYRILLIC = _synonyms(_CYRILLIC_TYPES)
AS_LEADING = _synonyms(_LEADING_TYPES, _CYRILLIC_TYPES)
AS_TRAILING = _synonyms(_TRAILING_TYPES, _GLUED_TYPES, _ENGLISH_TYPES)
IN_A_NAME = _synonyms(_TITLES, "saint/st faubourg/fbg/fg")
BEFORE_A_TYPE = _synonyms(_ENGLISH_TYPES, _OTHER_WORDS, _TITLES, "straße/str västra/v östra/ö norra/n södra/s")
