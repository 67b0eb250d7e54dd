"""trust.md: open and keyed games."""

import hmac
from typing import Optional

from .encoding import require

MAC_SIZE = 16


class Trust:
    def __init__(self, game_key: Optional[bytes] = None) -> None:
        self._key = game_key
        self.mode = 0 if game_key is None else 1
        self.overhead = 0 if game_key is None else MAC_SIZE

    def seal(self, data: bytes) -> bytes:
        """KEYED-1."""
        if self._key is None:
            return data
        return data + hmac.digest(self._key, data, "sha256")[:MAC_SIZE]

    def unseal(self, data: bytes) -> bytes:
        """KEYED-2."""
        if self._key is None:
            return data
        require(hmac.compare_digest(self.seal(data[:-MAC_SIZE]), data), "wrong MAC")
        return data[:-MAC_SIZE]
