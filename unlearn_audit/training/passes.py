"""One pass of a model over pairs of prompt and answer, read only where an answer's token is predicted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch

Places = tuple[list[int], list[int]]
"""A row and a column for each answer token of a batch, in order."""


@dataclass(frozen=True)
class Example:
    """Token ids. Only the answer's tokens are trained on."""

    prompt: Sequence[int]
    answer: Sequence[int]


class _FarEnoughError(Exception):
    pass


@dataclass(frozen=True)
class Pass:
    model: Any
    batch: Sequence[Example]
    inputs: dict[str, Any]
    in_logits: Places
    in_states: Places

    @property
    def lengths(self) -> list[int]:
        return [len(example.answer) for example in self.batch]

    @property
    def answers(self) -> torch.Tensor:
        return torch.tensor([token for example in self.batch for token in example.answer], device=self.model.device)

    def logits(self) -> torch.Tensor:
        """A row for each answer token."""
        return self.model(**self.inputs, use_cache=False).logits[self.in_logits].float().to(self.model.device)

    def logprobs(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Each answer's total log-probability, and its length in tokens."""
        each = -torch.nn.functional.cross_entropy(self.logits(), self.answers, reduction="none")
        totals = torch.stack([part.sum() for part in each.split(self.lengths)])
        return totals, totals.new_tensor(self.lengths)

    def recited(self) -> list[bool]:
        """For each answer, whether greedy decoding would give all of it."""
        with torch.no_grad():
            right = self.logits().argmax(-1) == self.answers
        return [bool(part.all()) for part in right.split(self.lengths)]

    def states(self, layer: Any) -> torch.Tensor:
        """What a layer puts out, a row for each answer token. The layers after it are not run."""
        caught = []

        def catch(_layer: Any, _inputs: Any, output: Any) -> None:
            caught.append(output[0] if isinstance(output, tuple) else output)
            raise _FarEnoughError

        with layer.register_forward_hook(catch), suppress(_FarEnoughError):
            self.model(**self.inputs, use_cache=False)
        return caught[0][self.in_states].float()


def padded_pass(model: Any, batch: Sequence[Example]) -> Pass:
    """For any architecture."""
    width = max(len(example.prompt) + len(example.answer) for example in batch)
    ids = torch.zeros(len(batch), width, dtype=torch.long)
    present = torch.zeros_like(ids)
    rows: list[int] = []
    columns: list[int] = []
    # Padding on the left lines the answers up at the end, where alone logits are needed.
    for row, example in enumerate(batch):
        tokens = [*example.prompt, *example.answer]
        ids[row, -len(tokens) :] = torch.tensor(tokens)
        present[row, -len(tokens) :] = 1
        rows += [row] * len(example.answer)
        columns += range(-len(example.answer) - 1, -1)
    inputs = {
        "input_ids": ids.to(model.device),
        "attention_mask": present.to(model.device),
        "position_ids": (present.cumsum(-1) - 1).clamp(min=0).to(model.device),
        "logits_to_keep": -min(columns),
    }
    return Pass(model, batch, inputs, (rows, columns), (rows, columns))
