"""The Chroma index of past support tickets."""

from functools import cache
from pathlib import Path

import chromadb

DATA = Path(__file__).resolve().parent / "data"
INDEX = DATA / "tickets"


@cache
def _encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")


def embed(texts):
    return _encoder().encode(texts, normalize_embeddings=True, show_progress_bar=False)


def connect(folder=INDEX):
    return chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
