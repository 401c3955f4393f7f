"""Converts between the colours of bodies and the ways in which files give them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from sandbox.physics.body import Colour


def from_shares(shares: Sequence[float]) -> Colour:
    """Return the colour whose sRGB red, green and blue are the first three of these numbers from 0 to 1."""
    red, green, blue = np.rint(np.nan_to_num(shares[:3]).clip(0, 1) * 255).astype(int).tolist()
    return red, green, blue


def from_linear(shares: Sequence[float]) -> Colour:
    """Return the colour of red, green and blue that are linear in light, as glTF's are."""
    light = np.clip(shares[:3], 0.0, 1.0)
    return from_shares(np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055).tolist())


def to_linear(colour: Colour) -> list[float]:
    """Return a colour's red, green and blue as shares that are linear in light."""
    shares = np.array(colour) / 255
    light: list[float] = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4).tolist()
    return light


def commonest(runs: Iterable[tuple[Colour | None, int]]) -> Colour | None:
    """Return the colour of most faces, given runs of them, each with its colour or None and its length."""
    counts: Counter[Colour | None] = Counter()
    for colour, length in runs:
        counts[colour] += length
    return max(counts, key=counts.__getitem__, default=None)
