"""pipeline.md, "State digests"."""

from typing import Dict

from .ghost_wire import Digest

_HELD = 64


class Digests:
    """The newest digests of one peer."""

    def __init__(self) -> None:
        self.newest = 0
        self._held: Dict[int, bytes] = {}
        self._differed = False

    def add(self, digest: Digest) -> bool:
        """Tells whether it was new enough to be held."""
        if digest.frame <= self.newest:
            return False
        self.newest = digest.frame
        self._held[digest.frame] = digest.data
        if len(self._held) > _HELD:
            del self._held[next(iter(self._held))]
        return True

    def diverges(self, own: "Digests", frame: int) -> bool:
        """PIPELINE-17: compares the two for this frame, and tells whether a difference begins here."""
        if frame not in self._held or frame not in own._held:
            return False
        before, self._differed = self._differed, self._held[frame] != own._held[frame]
        return self._differed and not before
