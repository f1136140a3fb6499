"""Generation on packed batches, with guesses.

An agent mostly copies: from its instructions, from the question, from what a tool returned. So each step also feeds
the tokens that followed the row's last few tokens earlier on. A guess is kept only if it is the very token that the
model then picks, so the output is what one token a step would give, for greedy and for seeded sampling alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite

from unlearn_audit.backends.engines.transformers.batch import DecodingBatch, DecodingRow
from unlearn_audit.backends.engines.transformers.packed import PackedModel
from unlearn_audit.backends.engines.transformers.prefixes import as_text
from unlearn_audit.backends.engines.transformers.tokens import BrokenLogitsError, IsFinished, Sampler, likeliest
from unlearn_audit.backends.local import Decode

_LONGEST_GUESS = 8
_MATCH_LENGTHS = (12, 8, 5, 3, 2, 1)


@dataclass(eq=False, kw_only=True)
class _Reply(DecodingRow):
    job: Decode
    sampler: Sampler | None
    new: list[int] = field(default_factory=list)


class Guesser:
    """Guesses as far as is likely to pay, going by how often guesses after a match of that length have held."""

    def __init__(self, model: PackedModel) -> None:
        # A pass costs as much as this many tokens before it computes any, mostly to read the weights.
        self._fixed_cost = 200 if model.device.type == "cuda" else 24
        self._held = {length: length / 2 for length in _MATCH_LENGTHS}
        self._tried = {length: length / 2 + 1.5 for length in _MATCH_LENGTHS}

    def guess(self, tokens: str, rows: int) -> tuple[str, int]:
        """A guess, and the length of the match that it follows. `rows` is the size of the batch."""
        # The chance at which one more token in this pass costs what it saves in later ones.
        worthwhile = min(0.8, max(0.15, rows / (rows + self._fixed_cost)))
        for length in _MATCH_LENGTHS:
            if (found := tokens.rfind(tokens[-length:], 0, -1)) >= 0:
                count, chance = 0, 1.0
                while count < _LONGEST_GUESS and (chance := chance * self._rate(length + count)) >= worthwhile:
                    count += 1
                # A match near the end means a loop, which is guessed to go round again.
                return (tokens[found + length :][:count] * count)[:count], length
        return "", 0

    def learn(self, matched: int, held: bool) -> None:
        self._held[_bucket(matched)] += held
        self._tried[_bucket(matched)] += 1

    def _rate(self, matched: int) -> float:
        return self._held[_bucket(matched)] / self._tried[_bucket(matched)]


def _bucket(matched: int) -> int:
    return next(length for length in _MATCH_LENGTHS if length <= matched)


def decode_packed(
    model: PackedModel, jobs: Sequence[Decode], heads: Sequence[str], is_finished: IsFinished
) -> list[list[int]]:
    replies = [
        _Reply(as_text(job.prompt), head, job=job, sampler=Sampler(job, model.device) if job.temperature > 0 else None)
        for job, head in zip(jobs, heads, strict=True)
    ]
    batch = DecodingBatch(model, replies, max(len(row.tokens) - len(row.head) + row.job.max_tokens for row in replies))
    batch.fill(leave=1)
    guesser = Guesser(model)
    while batch.rows:
        _step(batch, guesser, is_finished)
    return [row.new for row in replies]


def _step(batch: DecodingBatch[_Reply], guesser: Guesser, is_finished: IsFinished) -> None:
    guesses = {row: guesser.guess(row.tokens, len(batch.rows)) for row in batch.rows}
    feeds = {row: (row.tokens[-1] + guesses[row][0])[: row.job.max_tokens - len(row.new)] for row in batch.rows}
    places = batch.advance(dict(feeds.items()), logits=True)
    peaks, best = likeliest(batch.logits)
    for row, feed in feeds.items():
        for offset, place in enumerate(places[row]):
            if not isfinite(peaks[place]):
                raise BrokenLogitsError
            token = row.sampler.draw(batch.logits[place]) if row.sampler else best[place]
            row.done = len(row.tokens)
            row.tokens += chr(token)
            row.new.append(token)
            if is_finished(row.job, row.new):
                batch.retire(row)
                break
            if guessed := feed[offset + 1 : offset + 2]:
                guesser.learn(guesses[row][1] + offset, guessed == chr(token))
            if guessed != chr(token):
                break
