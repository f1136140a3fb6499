import pickle

import numpy as np
import pytest

from unlearn_audit.stores.vectors.carving import Carver
from unlearn_audit.stores.vectors.prints import Printer, is_telling

PRINTER = Printer(b"a key")
LENGTHS = [8, 384, 3072]


def drawn(count, length):
    return np.random.default_rng(length).normal(size=(count, length)).astype(np.float32)


def normalised(vector):
    return vector * np.float32(1 / np.sqrt(np.cumsum(vector * vector)[-1]))


@pytest.mark.parametrize("length", LENGTHS)
def test_copies_have_its_digest_and_neighbours_do_not(length):
    for vector, noise in zip(*np.split(drawn(60, length), 2), strict=True):
        known = set(PRINTER.print_of(vector).digests)
        copies = [vector * 7, normalised(vector), vector.astype(np.float16), normalised(vector).astype(float).round(7)]
        assert all(PRINTER.digests(copy[None])[0] in known for copy in copies)
        assert PRINTER.digests((vector + 0.02 * noise)[None])[0] not in known
        assert Printer(b"another key").digests(vector[None])[0] not in known


@pytest.mark.parametrize("length", LENGTHS)
def test_it_is_carved_from_any_offset_and_across_blocks(length):
    vector, other = drawn(2, length)
    carver = Carver({"hers": PRINTER.print_of(vector)}, PRINTER)
    for pack in [
        np.ndarray.tobytes,
        lambda each: normalised(each).tobytes(),
        lambda each: each.astype("<f2").tobytes(),
        lambda each: each.astype("<f8").tobytes(),
        lambda each: pickle.dumps(each.tolist()),
    ]:
        data = b"odd" + pack(other) + pack(vector)
        assert carver.find([data[:-20], data[-20:]]) == {"hers"}
        assert carver.find([pack(np.concatenate([vector[:4], other[4:]]))]) == set()


def test_what_anyones_record_may_have_is_not_remembered():
    assert not any(map(is_telling, [np.zeros(16), np.full(16, 0.1), np.eye(16)[3], np.full(16, np.nan)]))
