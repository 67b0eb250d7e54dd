"""adapter.md: the values in a request, checked. A bad one raises ValueError, which names its key."""

from typing import Dict, List, Optional, Type, TypeVar

from . import addresses
from .choices import Choices
from .encoding import MAX_TIME, Dropped, Point, Reader
from .signals import I3P_ALONE, MAX_DELAY, MAX_REVEAL_WAIT, Address, Game, Pipeline

T = TypeVar("T")
_JSON_NAMES = {int: "an integer", str: "a string", list: "a list", dict: "an object"}


def _typed(name: str, value: object, kind: Type[T]) -> T:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise ValueError(f"{name} must be {_JSON_NAMES[kind]}")
    return value


class Fields:
    def __init__(self, name: str, value: object) -> None:
        self._values: Dict[str, object] = _typed(name, value, dict)

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def text(self, key: str, default: Optional[str] = None) -> str:
        return _typed(key, self._values.get(key, default), str)

    def integer(self, key: str, default: Optional[int] = None, low: int = 0, high: int = MAX_TIME) -> int:
        value = _typed(key, self._values.get(key, default), int)
        if not low <= value <= high:
            raise ValueError(f"{key} must be from {low} to {high}")
        return value

    def hex(self, key: str) -> bytes:
        text = self.text(key)
        try:
            return bytes.fromhex(text)
        except ValueError:
            raise ValueError(f"{key} must be hex") from None

    def address(self, key: str) -> Address:
        return addresses.parse(self.text(key))

    def integers(self, key: str) -> List[int]:
        return [_typed(f"each of {key}", item, int) for item in _typed(key, self._values.get(key, []), list)]

    def objects(self, key: str) -> List["Fields"]:
        return [Fields(f"each of {key}", item) for item in _typed(key, self._values.get(key, []), list)]

    def point(self, key: str, limit: int = 2**31) -> Point:
        axes = self.integers(key)
        if len(axes) != 3 or not all(-limit <= axis < limit for axis in axes):
            raise ValueError(f"{key} must be three coordinates")
        return axes[0], axes[1], axes[2]

    def choices(self, key: str) -> Choices:
        fields = Fields(key, self._values.get(key))
        limits = {"threshold": MAX_DELAY, "max_wait": MAX_DELAY, "reveal_wait": MAX_REVEAL_WAIT,
                  "window": 255}
        return Choices(**{name: fields.integer(name, low=1, high=high)
                          for name, high in limits.items() if name in fields})

    def game(self, key: str) -> Game:
        fields = Fields(key, self._values.get(key, {}))
        defaults = Game(0)._asdict()
        del defaults["extension"]
        defaults["boot_radius"] = 2 * fields.integer("radius", defaults["radius"])
        game = Game.from_numbers([fields.integer(name, default) for name, default in defaults.items()])
        pipeline = Pipeline(*(fields.integer(*item) for item in Pipeline()._asdict().items()))
        try:
            game = game._replace(extension=b"" if game.mode == I3P_ALONE else pipeline.encode())
            return Game.read(Reader(Reader(game.encode()).framed()[0][1]))
        except (Dropped, OverflowError, ValueError):
            raise ValueError(f"{key} has a value that is out of range") from None
