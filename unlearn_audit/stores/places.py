"""Says where something is, twice: in full, and in words that are safe to print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from unlearn_audit.installation import how_to_add
from unlearn_audit.schema.stores import Cleared, Document, Unreadable

Items = Iterator[Document | Unreadable | Cleared]

# No matcher knows the bystanders, so a name shows only if it is made of these words. None is a common personal name.
_GENERIC = frozenset(
    """
    account address agent app archive article attachment audit backup billing cache call chat checkpoint chroma
    client collection comment complaint contact content conversation copy core crm customer data database default
    delivery doc document draft dump email embedding employee error event export faq file final folder help history
    inbox index info invoice item kb knowledge langchain langgraph legacy letter list log mail manual mem memories
    memory message metadata migration note old order output part payment people policies policy prod product qdrant
    readme record refund report request return review sale scan sent session setting shared sheet shipping shop span
    staff storage store subscriber summaries summary support table temp tenant test text ticket tmp trace transcript
    upload user v vector web
    access action activities activity addresses admin alert analytics answer api application appointment approval
    archived asset assignment attempt attribute auth authentication balance basket batch benefit blob blog booking
    branches bucket campaign candidate cart catalog catalogue categories category change channel charge checkout
    claim closed column companies config configuration consent contract conversion countries coupon credential
    current daily dashboard dataset dbo deleted deliveries denied department detail device dim directory discount
    dispute django download enrollment entities entity entries entry expense external fact feature feedback filtered
    form fts histories id identities identity image import incident indexes insurance integration interaction
    internal inventory issue journal label latest ledger license location login mailing main mapping marketing
    member membership metric model monthly new newsletter notification object offer opportunities option
    organisation organization outbox participant partition partner patient payout payroll permission person phone
    photo pipeline plan preference previous private process profile project promotion properties prospect provider
    public purchase question queue quote rating raw receipt recipient reference region registration reminder
    reservation resource response result revision role run salaries sample schedule schema score segment service
    shipment signup site sms snapshot source staging stat state statement status stg subscription supplier survey
    sync system tag task tax team template thread token topic tracking training transaction transfer translation
    type update usage value vendor version view visit visitor voucher warehouse webhook weekly wishlist workflow
    company jobs keys media workspace write
    by fetch find get load look lookup query read recall retrieve retriever search tool up
    bak bin bz csv db docx eml gif gz htm html jpeg jpg json jsonl mbox md msg ndjson odt parquet pdf png pptx rar
    shm sql sqlite tar tgz tsv txt wal xls xlsx xml xz yaml yml z zip zst
    """.split()  # noqa: SIM905 - a list of strings would take a line a word
)
# Over the whole name, so that neither a year nor a date in pieces shows.
_MOST_DIGITS = 3
_ORDINAL = re.compile(
    r", (?:from line|line|row|record|part|page|message|entry|point|span|raw bytes from) \d+(?=$|[,:]| KiB)"
)
_LAST_ORDINAL = re.compile(r", (?:line|row|record|entry|point|span) \d+$")


def without_ordinals(location: str) -> str:
    """Less our own counting, which shifts as records come and go, and in a big file passes every customer number."""
    return _ORDINAL.sub("", location)


def is_generic(name: str) -> bool:
    words = re.findall(r"[a-z]+", name.lower())
    return (
        re.fullmatch(r"[A-Za-z0-9_./ -]{1,80}", name) is not None
        and sum(character.isdigit() for character in name) <= _MOST_DIGITS
        and all(word in _GENERIC or word.removesuffix("s") in _GENERIC for word in words)
    )


def _storable(text: str) -> str:
    """Lone surrogates, from JSON escapes and file names, would break whatever stores the text."""
    try:
        text.encode("utf-16")  # The quickest check for them: ten times as fast as UTF-8.
    except UnicodeError:
        return text.encode(errors="replace").decode()
    return text


@dataclass(frozen=True, slots=True)
class Where:
    place: str = ""
    locator: str = ""
    outer: "Where | None" = field(default=None, compare=False, repr=False)

    def at(self, part: str, private: str | None = None) -> "Where":
        """A step further in. `part` is printed, and `private` stands for it in the locator."""
        private = part if private is None else _storable(private)
        return Where(
            f"{self.place}, {part}" if self.place else part,
            f"{self.locator}, {private}" if self.locator else private,
            self,
        )

    def column(self, label: str) -> "Where":
        """This record's field in all the records beside it, for what is said once of them all."""
        holder = self
        while holder.outer and holder.outer.locator and _LAST_ORDINAL.search(holder.place):
            holder = holder.outer
        if not label:
            return holder
        return holder.at(f"column {label}" if is_generic(label) else "a column (name withheld)", f"column {label}")

    def named(self, noun: str, ordinal: int, name: str) -> "Where":
        """A step into something whose name a person chose."""
        shown = f"{noun} {name}" if is_generic(name) else f"{noun} {ordinal} (name withheld)"
        return self.at(shown, f"{noun} {name}")

    def document(self, text: str = "", **more: Any) -> Document:
        return Document(text=_storable(text), place=self.place, locator=self.locator, **more)

    def unreadable(self, reason: str, error: BaseException | None = None) -> Unreadable:
        """Of an error only the type is kept, since its text may quote data."""
        reason = f"{reason} ({type(error).__name__})" if error else reason
        return Unreadable(place=self.place or "the whole store", reason=reason, locator=self.locator)

    def guard(self, items: Items, reason: str) -> Items:
        """Passes items on, and turns a failure part-way into `Unreadable`."""
        try:
            yield from items
        except CannotRead as error:
            yield self.unreadable(str(error))
        except ModuleNotFoundError as error:
            yield self.unreadable(lacking(error.name or ""))
        except Exception as error:  # Parsers and drivers raise every kind of error on damaged input.
            yield self.unreadable(reason, error)


def lacking(library: str) -> str:
    """Why a file cannot be read where its reader's library is left out, as in the slim distribution."""
    extra = library if library in ("lance", "faiss") else "formats"
    return f"reading it needs the `{extra}` extra. {how_to_add(extra)}"


class CannotRead(Exception):
    """Its message is our own wording, and safe to print."""


def as_residue(items: Items) -> Items:
    for item in items:
        yield item.model_copy(update={"residue": True}) if isinstance(item, Document) else item


def with_remedy(items: Items, remedy: str) -> Items:
    for item in items:
        yield item.model_copy(update={"remedy": remedy}) if isinstance(item, Document) else item
