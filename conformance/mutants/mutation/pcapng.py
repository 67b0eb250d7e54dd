"""Just enough pcapng to spoil the simulator's captures as real ones are spoilt."""
from __future__ import annotations

import random
import struct
from dataclasses import dataclass
from pathlib import Path

ENHANCED_PACKET = 6
LITTLE_ENDIAN_MAGIC = bytes.fromhex("4d3c2b1a")


@dataclass
class Capture:
    head: bytes  # every block that is not a packet
    packets: list[tuple[int, bytes]]  # the time in the file's units, and the whole block

    @staticmethod
    def read(path: Path) -> Capture:
        data = path.read_bytes()
        order = "<" if data[8:12] == LITTLE_ENDIAN_MAGIC else ">"
        capture = Capture(b"", [])
        at = 0
        while at < len(data):
            kind, size = struct.unpack_from(order + "II", data, at)
            if kind == ENHANCED_PACKET:
                high, low = struct.unpack_from(order + "II", data, at + 12)
                capture.packets.append((high << 32 | low, data[at:at + size]))
            else:
                capture.head += data[at:at + size]
            at += size
        return capture

    def write(self, path: Path) -> Path:
        path.write_bytes(self.head + b"".join(block for _, block in self.packets))
        return path

    def span(self) -> int:
        return self.packets[-1][0] - self.packets[0][0] if self.packets else 0

    def late_and_lossy(self, chance: random.Random) -> Capture:
        """Starts a third of the way in, and lacks 5% of the rest."""
        return Capture(self.head, [packet for packet in self.packets[len(self.packets) // 3:]
                                   if chance.random() >= 0.05])

    def merged(self, other: Capture, skew: int) -> Capture:
        """In the order that mergecap gives when the other host's clock is off by `skew`."""
        shifted = [(time + skew, block) for time, block in other.packets]
        return Capture(self.head, sorted(self.packets + shifted, key=lambda packet: packet[0]))
