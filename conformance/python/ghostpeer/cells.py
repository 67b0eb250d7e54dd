"""cells.md: the geometry. The rules that use it stand beside those that they narrow."""

from typing import Optional

from .encoding import Cell, Point


def neighbours(one: Optional[Cell], other: Optional[Cell]) -> bool:
    if one is None or other is None:
        return False
    return all(abs(a - b) <= 1 for a, b in zip(one.place, other.place))


def place_of(position: Point, cell_size: int) -> Point:
    return position[0] // cell_size, position[1] // cell_size, position[2] // cell_size
