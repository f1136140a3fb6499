import pytest

from tests.following.ticket import Ticket


@pytest.fixture
def ticket(tmp_path):
    return Ticket(tmp_path)
