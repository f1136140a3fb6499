import pytest

from tests.certificate.browser import CHROMIUM, chromium
from tests.cli.running import run


@pytest.fixture(scope="session")
def page_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "verify.html"
    run("verify-page", path)
    return path


@pytest.fixture(scope="session")
def browser(page_file, tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium(tmp_path_factory.mktemp("profile")) as page:
        page.open(page_file)
        yield page
