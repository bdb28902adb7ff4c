"""Wind on a grid: where it carries a move."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symbellman.model import entries
from symbellman.model.layout import DIRECTIONS, Cell
from symbellman.model.places import ModelError
from symbellman.readers.grid.cells import Map

COMPASS = ("up", "down", "left", "right")
_PATH = ("grid", "wind")


def _moved(cell: Cell, step: Cell, times: int = 1) -> Cell:
    return cell[0] + step[0] * times, cell[1] + step[1] * times


class Wind:
    """It has a direction, and a strength in each column that it blows along, or each row."""

    def __init__(self, data: Any, grid: Map) -> None:
        fields = data if isinstance(data, Mapping) else {"up": data}
        entries.check_keys(fields, COMPASS, _PATH)
        if len(fields) != 1:
            raise ModelError(_PATH, "give one direction, as in {up: [0, 1, 0]}.")
        ((name, listed),) = fields.items()
        self.step = DIRECTIONS[name]
        self.strengths = [
            entries.whole_number(n, _PATH) for n in entries.sequence(listed, _PATH, "[0, 1, 0]")
        ]
        lanes, count = ("column", grid.columns) if self.step[0] else ("row", grid.rows)
        if (given := len(self.strengths)) != count:
            raise ModelError(_PATH, f"give {count} strengths, one for each {lanes}, not {given}.")
        self.room: dict[Cell, int] = {}
        """How many cells lie downwind of each, before a wall or the edge."""
        for cell in sorted(grid.kinds, reverse=sum(self.step) > 0):
            self.room[cell] = self.room.get(_moved(cell, self.step), -1) + 1

    def blown(self, cell: Cell, step: Cell) -> tuple[Cell, Cell]:
        """The end of a move to which the wind of its first cell is added, and their sum."""
        upright = self.step[0] != 0
        if not (strength := self.strengths[cell[upright]]):
            return _moved(cell, step), step
        net = _moved(step, self.step, strength)
        if (aside := _moved(cell, (0, step[1]) if upright else (step[0], 0))) in self.room:
            cell = aside
        downwind = net[0] * self.step[0] + net[1] * self.step[1]
        return _moved(cell, self.step, min(downwind, self.room[cell])), net
