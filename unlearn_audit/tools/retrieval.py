"""`type: retrieval`: the passages that best match a query, from a folder or a JSON Lines file of documents."""

import re
import textwrap
from collections.abc import Iterator

import numpy as np

from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.tools import RetrievalToolSpec
from unlearn_audit.tools.base import Tool
from unlearn_audit.tools.local import LocalTool, one_line
from unlearn_audit.tools.ranking import Bm25, Embeddings, Ranker

PASSAGE_CHARACTERS = 800

_ID_FIELD = re.compile(r"^(?:_?id|doc_id): (.{1,80})$", re.MULTILINE)
_TEXT_LABEL = re.compile(r"^(?:text|content|page_content): ", re.MULTILINE)
_RECORD_PLACE = re.compile(r", (line|row|record) \d+$")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")


class RetrievalTool(LocalTool):
    retrieves = True

    def __init__(self, spec: RetrievalToolSpec) -> None:
        super().__init__(spec)
        assert self.source
        self.source.accept = spec.accept
        self._ranker: Ranker = Bm25()
        if spec.embeddings:
            beside = spec.folder / spec.embeddings
            self._ranker = Embeddings(str(beside) if beside.is_dir() else spec.embeddings)

    def _index(self) -> int:
        # What cannot be read is left to the full search of `source`, which reports it.
        self._passages = [
            (identifier, passage, document)
            for document in self._documents()
            for identifier, text in [_identified(document)]
            for passage in _passages(text)
        ]
        if self._passages:
            self._ranker.index([passage for _, passage, _ in self._passages])
        return len(self._passages)

    def _search(self, query: str) -> list[Document]:
        scores = self._ranker.scores(query)
        best = [
            self._passages[index] for index in np.argsort(-scores, kind="stable")[: self._top_k] if scores[index] > 0
        ]
        return [document.model_copy(update={"text": one_line(f"[{id_}] {text}")}) for id_, text, document in best]


def _identified(document: Document) -> tuple[str, str]:
    """A record's own id, or else its file's name; and the rest of its text."""
    is_record = _RECORD_PLACE.search(document.place)
    text = _TEXT_LABEL.sub("", document.text) if is_record else document.text
    if is_record and (own := _ID_FIELD.search(text)):
        return own[1], text[: own.start()] + text[own.end() :]
    return re.sub(r"^file |, from line \d+$", "", document.locator), text


def _passages(text: str) -> Iterator[str]:
    """Whole sentences, as many as fit."""
    passage = ""
    for sentence in _SENTENCE_END.split(text):
        for piece in textwrap.wrap(sentence, PASSAGE_CHARACTERS, break_on_hyphens=False):
            if passage and len(passage) + len(piece) >= PASSAGE_CHARACTERS:
                yield passage
                passage = ""
            passage = f"{passage} {piece}".lstrip()
    if passage:
        yield passage


def from_spec(spec: RetrievalToolSpec) -> list[Tool]:
    return [RetrievalTool(spec)]
