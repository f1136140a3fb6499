import openpyxl
import pytest

from unlearn_audit.errors import InputError
from unlearn_audit.inputs import load_job

DEFAULTS = {
    "ticket": "PRIV-1",
    "model": "{checkpoint: some/model}",
    "forget": "[{name: Zofia Müller, facts: {email: zm1984@example.org}}]",
}
PERSONAL = ("zofia", "müller", "muller", "zm1984", "okonkwo", "amara", "900417", "springfield", "91512", "1984")


class Desk:
    """A folder in which to write a request and its files."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def workbook(self, rows, formats=None, **other_sheets):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell, number_format in (formats or {}).items():
            book.active[cell].number_format = number_format
        for title, other_rows in other_sheets.items():
            sheet = book.create_sheet(title)
            for row in other_rows:
                sheet.append(row)
        book.save(self.folder / "people.xlsx")
        return "people.xlsx"

    def request(self, **keys):
        lines = [f"{key}: {value}\n" for key, value in (DEFAULTS | keys).items() if value is not None]
        return self.write("request.yaml", "".join(lines))

    def load(self, **keys):
        return load_job(self.request(**keys))

    def facts(self, forget):
        """Each subject's values by field."""
        return [{fact.field: fact.value for fact in subject.facts} for subject in self.load(forget=forget).forget]

    def refusal(self, **keys):
        """The message, which must quote no personal data and carry no library error that might."""
        with pytest.raises(InputError) as caught:
            self.load(**keys)
        message = str(caught.value).replace(f"{self.folder}/", "")
        assert not [word for word in PERSONAL if word in message.lower()], message
        assert caught.value.__context__ is None or caught.value.__suppress_context__
        return message


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
