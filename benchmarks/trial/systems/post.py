"""The support mailbox, and the return forms that the warehouse scans."""

import mailbox
import random
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from benchmarks.trial.people import Customer
from benchmarks.trial.record import Holds, Place, Record, Shortcut

SUPPORT = "Fernway Outdoor <support@fernway.example>"


class Post:
    def __init__(self, data: Path, record: Record, rng: random.Random):
        self.record, self.rng = record, rng
        self.inbox = mailbox.Maildir(data / "mail")
        self.trash = self.inbox.add_folder("Trash")
        self.scans = data / "scans"
        self.scans.mkdir()
        (self.scans / "README.txt").write_text("Return forms of Fernway Outdoor, from the warehouse scanner.\n")
        self.scanned = 0
        bin_it = Shortcut("moved to the trash", self._bin, survives_tidying=True)
        self.places = [Place("mail", "mail", self._expunge, (bin_it,)), Place("return forms", "scans", self._shred)]

    def mail(self, customer: Customer, when: datetime, subject: str, text: str, holds: Holds, *, sent: bool) -> None:
        message = EmailMessage(SMTP)
        address = Address(customer.printed if sent else customer.name, addr_spec=customer.email)
        message["From"], message["To"] = (SUPPORT, address) if sent else (address, SUPPORT)
        message["Subject"], message["Date"] = subject, when
        message.set_content(text, cte=self.rng.choice(["quoted-printable", "base64", "8bit"]))
        self.record.note("mail", self.inbox.add(message.as_bytes()), holds, customer.holds("name", "email"))

    def scan_return(self, customer: Customer, order: str) -> None:
        """The carrier's form takes Latin capitals only."""
        lines = ["RETURN FORM", f"Order: {order}", f"Name: {anyascii(customer.printed).upper()}"]
        lines += [f"Address: {anyascii(str(customer.home)).upper()}", f"Phone: {customer.phone('NATIONAL')}"]
        page = Image.new("L", (1240, 420), 245)
        font = ImageFont.truetype("DejaVuSans.ttf", 24)
        ImageDraw.Draw(page).multiline_text((60, 50), "\n".join([*lines, "Reason: wrong size"]), 25, font, spacing=24)
        page = page.rotate(self.rng.uniform(-1.5, 1.5), Image.Resampling.BICUBIC, fillcolor=245)
        self.scanned += 1
        path = self.scans / f"SCAN_{self.scanned:04}.{self.rng.choice(['jpg', 'pdf'])}"
        page.filter(ImageFilter.GaussianBlur(0.6)).save(path, quality=70, resolution=150)
        self.record.note("return forms", path, customer.holds("name", "address", "phone"))

    def tidy(self) -> None:
        """A deleted file leaves nothing in its folder."""

    def _expunge(self, keys: list[str]) -> None:
        for key in keys:
            self.inbox.remove(key)

    def _bin(self, keys: list[str]) -> None:
        for key in keys:
            self.trash.add(self.inbox.get_bytes(key))
        self._expunge(keys)

    def _shred(self, paths: list[Path]) -> None:
        for path in paths:
            path.unlink()
