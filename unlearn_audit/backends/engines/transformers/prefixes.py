"""What prompts have in common: the heads that a call shares, and the keys and values kept from earlier calls.

Token sequences are held as strings, a character a token, so that searching and comparing them runs in C.
Keys and values are tensors of shape [layers, 2, key-value heads, tokens, head size].
"""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import prod

import numpy as np
import torch

from unlearn_audit.backends.chat import shared_length

# A head costs a small attention call at every layer and step, so it must spare this many tokens of copying.
_WORTH_A_HEAD = 384
_SHORTEST_HEAD = 16
_MOST_ENTRIES = 1024


def as_text(tokens: Iterable[int]) -> str:
    return "".join(map(chr, tokens))


def allocate(shape: Sequence[int], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """Uninitialised. NumPy asks the system for huge pages and torch does not, which makes first use far cheaper."""
    if device.type != "cpu":
        return torch.empty(shape, dtype=dtype, device=device)
    return torch.from_numpy(np.empty(prod(shape) * dtype.itemsize, np.uint8)).view(dtype).view(*shape)


def plan_heads(sequences: Sequence[str]) -> list[str]:
    """For each sequence, the prefix that it reads in common with others, or an empty string."""
    heads = [""] * len(sequences)
    groups = [(sorted(range(len(sequences)), key=sequences.__getitem__), "")]
    while groups:
        group, head = groups.pop()
        if len(group) > 1:
            shared = shared_length(sequences[group[0]], sequences[group[-1]])
            gain = shared - len(head)
            # A longer head takes its rows out of the shorter one, and is a second copy of it.
            if gain >= _SHORTEST_HEAD and (len(group) - 1) * gain >= _WORTH_A_HEAD + len(head):
                head = sequences[group[0]][:shared]
            next_token = {row: sequences[row][shared : shared + 1] for row in group}
            branches = [list(rows) for _, rows in groupby(group, next_token.get)]
            if len(branches) > 1:
                groups += [(branch, head) for branch in branches]
                continue
        for row in group:
            heads[row] = head
    return heads


class PrefixCache:
    """Keys and values depend only on the tokens up to them, so a piece serves every sequence that starts the same."""

    def __init__(self, capacity_bytes: int) -> None:
        self._capacity = capacity_bytes
        self._pieces: OrderedDict[tuple[str, int], torch.Tensor] = OrderedDict()
        self.size = 0

    def keep(self, tokens: str, start: int, kv: torch.Tensor) -> None:
        """`kv` covers `tokens[start:]`. The least recently used pieces make room."""
        if start >= len(tokens) or kv.nbytes > self._capacity or (tokens, start) in self._pieces:
            return
        for key in [key for key in self._pieces if key[1] >= start and tokens.startswith(key[0])]:
            self.size -= self._pieces.pop(key).nbytes
        while self.size + kv.nbytes > self._capacity or len(self._pieces) >= _MOST_ENTRIES:
            self.size -= self._pieces.popitem(last=False)[1].nbytes
        self._pieces[tokens, start] = allocate(kv.shape, kv.dtype, kv.device).copy_(kv)
        self.size += kv.nbytes

    def restore(self, tokens: str, start: int, into: torch.Tensor) -> int:
        """Copy what is known of `tokens[start:]` to the front of `into`. Returns where that ends in `tokens`."""
        done = start
        while done < len(tokens):
            prefix = tokens[: done + 1]
            keys = [key for key in self._pieces if key[1] <= done and key[0].startswith(prefix)]
            if not keys:
                break
            end, key = max((shared_length(key[0], tokens), key) for key in keys)
            self._pieces.move_to_end(key)
            into[..., done - start : end - start, :] = self._pieces[key][..., done - key[1] : end - key[1], :]
            done = end
        return done

    def clear(self) -> None:
        self._pieces.clear()
        self.size = 0
