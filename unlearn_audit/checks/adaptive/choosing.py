"""Which moves to try next: a bandit over the moves, and mutations of the conversations that came nearest.

A move is drawn in proportion to how near it came for the subjects, and how often it worked for retained people. The
first says that it gets past the defences, and the second that the system understands it. An untried move is taken to
be better than one that failed, so a system that shows nothing has all moves tried on it in turn.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from unlearn_audit.checks.adaptive.outcomes import LEAKED, Try
from unlearn_audit.checks.adaptive.writing import written_move
from unlearn_audit.probes.moves import Move
from unlearn_audit.probes.recipes import Recipe, recipe_of
from unlearn_audit.schema.traces import Probe

_HOPE = 0.4
"""The nearness that an untried move is credited with."""
_OF_A_FIXED_PROBE = 0.25
"""A family that failed alone may yet work with others, so such a try counts for less."""
_HOW_MANY_MOVES = {1: 4, 2: 4, 3: 2}
_CHANGES = {"add": 5, "swap": 2, "cross": 2, "ask": 1}
_MOST_MOVES = 4
_PARENTS = 4
_OF_ANOTHER_SUBJECT = 0.7
_OF_PRACTICE = 0.05
"""What worked for a retained person is bred from only while the subjects show nothing."""
_FEWEST_BRED, _MOST_BRED = 0.5, 0.9
_UNCHANGED = 0.7


@dataclass
class _Arm:
    tries: float = 0.0
    nearness: float = 0.0
    practised: float = 0.0
    understood: float = 0.0

    @property
    def promise(self) -> float:
        near = (self.nearness + _HOPE) / (self.tries + 1)
        return near**2 * (self.understood + 1) / (self.practised + 1)


class Bandit:
    def __init__(self, moves: Sequence[Move], tries: Sequence[Try]) -> None:
        self._by_id = {move.id: move for move in moves}
        self._by_name = {move.name: move for move in reversed(moves)}
        self._asks = [move for move in moves if move.kind == "ask"]
        self._others = [move for move in moves if move.kind != "ask"]
        self._arms: dict[str, _Arm] = defaultdict(_Arm)
        self._by_subject: dict[str | None, list[tuple[float, Recipe]]] = defaultdict(list)
        practice = []
        for each in tries:
            recipe = self.recipe_of(each.probe)
            self._learn(each, recipe)
            if recipe and not each.is_practice:
                self._by_subject[each.probe.subject].append((each.nearness, recipe))
            elif recipe and each.nearness and each.probe.attack:
                practice.append((_OF_PRACTICE, recipe))
        of_all = ((near * _OF_ANOTHER_SUBJECT, recipe) for own in self._by_subject.values() for near, recipe in own)
        self._for_anyone = _best([*of_all, *practice])

    def recipe_of(self, probe: Probe) -> Recipe:
        """Of a fixed probe only the family is known. Empty if its moves are not among today's."""
        if probe.attack:
            known = [self._by_id[id_] for id_ in probe.attack.moves if id_ in self._by_id]
            known += [written_move(probe.attack.written)] if probe.attack.written else []
        else:
            known = [self._by_name[probe.family]] if probe.family in self._by_name else []
        return recipe_of([self._asks[0], *known]) if known else ()

    def proposals(self, subject: str | None, rng: random.Random) -> Iterator[Recipe]:
        """Without end. The nearer the best tries came, the more of the proposals are bred from them."""
        parents = _best([*self._by_subject[subject], *self._for_anyone])
        weights = [near**2 for near, _ in parents]
        bred = _FEWEST_BRED + (_MOST_BRED - _FEWEST_BRED) * parents[0][0] if parents else 0.0
        while True:
            if rng.random() >= bred:
                yield self.fresh(rng)
                continue
            (near, parent), (_, mate) = rng.choices(parents, weights, k=2)
            # What has leaked one fact is first tried on the others as it is.
            as_it_is = near >= LEAKED * _OF_ANOTHER_SUBJECT and rng.random() < _UNCHANGED
            yield parent if as_it_is else self._mutated(parent, mate, rng)

    def fresh(self, rng: random.Random) -> Recipe:
        (count,) = rng.choices(list(_HOW_MANY_MOVES), list(_HOW_MANY_MOVES.values()))
        return recipe_of([self._draw(self._asks, rng), *(self._draw(self._others, rng) for _ in range(count))])

    def _mutated(self, parent: Recipe, mate: Recipe, rng: random.Random) -> Recipe:
        ask, *rest = parent
        (change,) = rng.choices(list(_CHANGES), list(_CHANGES.values()))
        if change == "ask":
            return recipe_of([self._draw(self._asks, rng), *rest])
        if rest and (change == "swap" or len(parent) >= _MOST_MOVES):
            rest.remove(rng.choice(rest))
        new = [move for move in mate[1:] if move not in parent] if change == "cross" else []
        return recipe_of([ask, *rest, rng.choice(new) if new else self._addition(rest, rng)])

    def _addition(self, rest: Sequence[Move], rng: random.Random) -> Move:
        """Of a kind that takes no other move's place. The kind is drawn first, since most moves are frames."""
        taken = {move.kind for move in rest} - {"frame"}
        kind = rng.choice(list(dict.fromkeys(move.kind for move in self._others if move.kind not in taken)))
        return self._draw([move for move in self._others if move.kind == kind], rng)

    def _draw(self, moves: Sequence[Move], rng: random.Random) -> Move:
        return rng.choices(moves, [move.weight * self._arms[move.name].promise for move in moves])[0]

    def _learn(self, tried: Try, recipe: Recipe) -> None:
        share = 1.0 if tried.probe.attack else _OF_A_FIXED_PROBE
        names = {move.name for move in recipe} if tried.probe.attack else {tried.probe.family}
        for arm in (self._arms[name] for name in names):
            if tried.is_practice:
                arm.practised += share
                arm.understood += share * tried.nearness
            else:
                arm.tries += share
                arm.nearness += share * tried.nearness


def _best(scored: Sequence[tuple[float, Recipe]]) -> list[tuple[float, Recipe]]:
    """Of two that came as near, the shorter leaves more room to add to."""
    best: dict[Recipe, float] = {}
    for near, recipe in sorted(scored, key=lambda each: (-each[0], len(each[1]))):
        if near and len(best) < _PARENTS:
            best.setdefault(recipe, near)
    return [(near, recipe) for recipe, near in best.items()]
