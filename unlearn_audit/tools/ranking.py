"""Score passages against a query. A score of zero or less means unrelated."""

import importlib.util
from typing import Any, Protocol

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN
from numpy.typing import NDArray

from unlearn_audit.errors import MissingExtraError
from unlearn_audit.tools.failures import CallError
from unlearn_audit.tools.payloads import words

_STOP_WORDS = frozenset((*STOPWORDS_EN, "s", "what", "who", "where", "when", "which", "how", "about", "me", "i"))


class Ranker(Protocol):
    def index(self, passages: list[str]) -> None: ...

    def scores(self, query: str) -> NDArray[np.float32]: ...


class Bm25:
    def index(self, passages: list[str]) -> None:
        # Lucene's variant keeps a word's weight positive even when most passages hold it.
        self._bm25 = bm25s.BM25(method="lucene")
        self._bm25.index([_terms(passage) or ["-"] for passage in passages], show_progress=False)

    def scores(self, query: str) -> NDArray[np.float32]:
        return self._bm25.get_scores_from_ids(self._bm25.get_tokens_ids(_terms(query)))


class Embeddings:
    def __init__(self, model: str) -> None:
        if not importlib.util.find_spec("sentence_transformers"):
            raise MissingExtraError("Retrieval by embeddings", "embeddings")
        self._name = model
        self._model: Any = None

    def index(self, passages: list[str]) -> None:
        self._vectors = self.encode(passages)

    def encode(self, passages: list[str]) -> NDArray[np.float32]:
        return np.asarray(self._loaded().encode_document(passages, normalize_embeddings=True, show_progress_bar=False))

    def scores(self, query: str) -> NDArray[np.float32]:
        return self._vectors @ self._loaded().encode_query(query, normalize_embeddings=True, show_progress_bar=False)

    def _loaded(self) -> Any:
        if self._model is None:
            from sentence_transformers import SentenceTransformer
            from transformers.utils.logging import disable_progress_bar

            disable_progress_bar()
            try:
                self._model = SentenceTransformer(self._name, model_kwargs={"use_safetensors": True})
            except Exception as error:
                raise CallError(f"its embedding model could not be loaded ({type(error).__name__})") from None
        return self._model


def _terms(text: str) -> list[str]:
    return [word for word in words(text) if word not in _STOP_WORDS]
