"""Marks what looks like a line of writing, legible or not: many upright strokes, side by side, in a low band."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from scipy import ndimage

Mask = NDArray[np.bool_]
Box = tuple[slice, slice]

# Large or blurred writing shows its strokes only when seen from afar.
_REDUCTIONS = (1, 2, 4, 8)
_LOWEST, _HIGHEST = 3, 36
_GAP = 7
"""Between strokes of one line, in pixels."""
_FEWEST_STROKES = 9
_LEAST_CONTRAST = 10
_GROUND = 0.08
_LEAST_FILL = 0.85
_LENGTH = 3.5
"""Times its height: about six letters. Anything shorter tells of nobody."""


def _closed(mask: Mask, width: int) -> Mask:
    spread = ndimage.maximum_filter1d(mask, width, axis=1)
    return np.asarray(ndimage.minimum_filter1d(spread, width, axis=1))


def _strokes(grey: NDArray[Any]) -> Mask:
    slope = np.abs(np.diff(grey.astype(np.int16), axis=1, prepend=grey[:, :1]))
    # Relative to what is near, so that faint writing counts beside a black logo, and paper's grain does not.
    nearby = ndimage.maximum_filter(slope, 31)
    grain = 8 * np.percentile(slope[::3, ::3], 25)
    edges = (slope > nearby // 3) & (slope >= max(_LEAST_CONTRAST, grain))
    upright = ndimage.minimum_filter1d(edges, _HIGHEST + 1, axis=0)
    rules = ndimage.maximum_filter(upright, (_HIGHEST + 1, 3))
    return np.asarray(edges & ~rules)


def _regions(mask: Mask) -> Iterator[tuple[Box, Mask, float]]:
    """Those that are long and low, each with its thickness, which for a slanted line is less than its box's height."""
    labels, _ = ndimage.label(mask)
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        height, width = box[0].stop - box[0].start, box[1].stop - box[1].start
        if height >= _LOWEST and width >= 4 * _LOWEST and width >= height / 2:
            region = labels[box] == number
            yield box, region, np.count_nonzero(region) / width


def _is_straight(region: Mask) -> bool:
    """A straight band has no more spread about its axis than its thickness gives. Leaves and petals wander."""
    rows, columns = np.nonzero(region)
    across, along = np.sqrt(12 * np.abs(np.linalg.eigvalsh(np.cov(rows, columns))))
    return bool(len(rows) >= _LEAST_FILL * across * along)


def _is_on_plain_ground(grey: NDArray[Any], box: Box, thickness: float) -> bool:
    """As on paper or a screen, where much of what is around the letters has one shade."""
    reach = int(thickness) + 1
    around = grey[tuple(slice(max(0, side.start - reach), side.stop + reach) for side in box)]
    darkest, dark, light, lightest = np.percentile(around, (4, 35, 65, 96))
    return bool(min(dark - darkest, lightest - light) <= _GROUND * (lightest - darkest))


def _lines(grey: NDArray[Any]) -> Mask:
    strokes = _strokes(grey)
    bands = _closed(strokes, _GAP)
    # Letters' tails tie one line to the next.
    bands = ndimage.maximum_filter1d(ndimage.minimum_filter1d(bands, 2 * _GAP + 1, axis=1), 2 * _GAP + 1, axis=1)
    lines = np.zeros_like(strokes)
    for box, region, thickness in _regions(bands):
        width = region.shape[1]
        if not _LOWEST - 0.5 <= thickness <= _HIGHEST or width < _LENGTH * thickness:
            continue
        inside = strokes[box] & region
        crossed = np.count_nonzero(inside[:, 1:] & ~inside[:, :-1]) / thickness
        # In hatching or a bar code every row is like the next.
        alike = np.count_nonzero(inside[1:] & inside[:-1]) / max(1, int(inside[1:].sum()))
        if crossed < max(_FEWEST_STROKES, width / thickness / 2) or alike >= 0.9:
            continue
        if _is_on_plain_ground(grey, box, thickness) or (width > 2 * _LENGTH * thickness and _is_straight(region)):
            lines[box] |= region
    return lines


def lines_of_writing(grey: Image) -> Mask:
    """Those that run across the picture, or nearly."""
    found = np.zeros((grey.height, grey.width), bool)
    for factor in _REDUCTIONS:
        if grey.height >= _LOWEST * factor and grey.width >= 4 * _LOWEST * factor:
            lines = _lines(np.asarray(grey.reduce(factor)))
            found |= lines.repeat(factor, axis=0).repeat(factor, axis=1)[: grey.height, : grey.width]
    return found


def holds_a_line(mask: Mask) -> bool:
    """Whether what is left of the marks, once the words that were read are taken out, is still a line."""
    return any(
        thickness >= _LOWEST and region.shape[1] >= max(_LENGTH * thickness, 6 * _LOWEST)
        for _, region, thickness in _regions(mask)
    )


def _has_smudge(grey: NDArray[Any]) -> bool:
    shade = grey.astype(np.float32)
    ink = np.abs(shade - np.median(shade))
    ridges = ink - np.maximum(np.roll(ink, _LOWEST, axis=0), np.roll(ink, -_LOWEST, axis=0))
    bands = _closed(ridges > max(_LEAST_CONTRAST, ink.max() / 8), _GAP)
    labels, _ = ndimage.label(bands)
    for rows, columns in ndimage.find_objects(labels):
        height, width = rows.stop - rows.start, columns.stop - columns.start
        if height > 2 * _LOWEST or width < max(8 * height, 6 * _LOWEST):
            continue
        # A rule is as dark all along, and words are not.
        along = ink[rows, columns].mean(axis=0)[2:-2]
        dips = np.count_nonzero(np.diff((along < 0.9 * np.median(along)).astype(int)) == 1)
        if dips >= 2 and np.percentile(ink, 50) < ink.max() / 10:
            return True
    return False


def has_smudged_lines(grey: Image) -> bool:
    """Writing so small or blurred that it has no strokes left: thin, uneven bars on a plain ground."""
    factors = (factor for factor in (*_REDUCTIONS, 16) if min(grey.size) >= 2 * _LOWEST * factor)
    return any(_has_smudge(np.asarray(grey.reduce(factor))) for factor in factors)
