"""adapter.md, "Real sockets"."""

import socket
import time
from contextlib import suppress
from typing import List, Optional, Tuple

from . import addresses
from .signals import MAPPED_PREFIX, Address
from .wire import MAX_DATAGRAM, Packet

_BATCH = 256


def steady_time() -> int:
    return time.monotonic_ns() // 1_000


class Socket:
    def __init__(self, address: Address) -> None:
        self._socket = socket.socket(addresses.family(address), socket.SOCK_DGRAM)
        try:
            self._socket.bind((addresses.host_text(address), address.port))
        except OSError as error:
            self.close()
            raise ValueError(f"cannot bind {addresses.text(address)}: {error.strerror}") from None
        self._socket.setblocking(False)
        self.address = addresses.from_host(*self._socket.getsockname()[:2])

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def receive(self) -> List[Packet]:
        packets: List[Packet] = []
        with suppress(BlockingIOError, ConnectionError):
            while len(packets) < _BATCH:
                # One byte more, so that a datagram that is too long is seen to be.
                data, source = self._socket.recvfrom(MAX_DATAGRAM + 1)
                packets.append((addresses.from_host(*source[:2]), data))
        return packets

    def send(self, packets: List[Packet]) -> None:
        for address, data in packets:
            with suppress(OSError):  # A datagram that cannot be sent is a lost one.
                self._socket.sendto(data, self._destination(address))

    def source_towards(self, address: Address) -> Optional[Address]:
        """Where a datagram to this address leaves from. Connecting finds the route, and sends nothing."""
        with suppress(OSError), socket.socket(self._socket.family, socket.SOCK_DGRAM) as probe:
            probe.bind((self._socket.getsockname()[0], 0))
            probe.connect(self._destination(address))
            return addresses.from_host(probe.getsockname()[0], self.address.port)
        return None

    def _destination(self, address: Address) -> Tuple[str, int]:
        if self._socket.family == socket.AF_INET6 and len(address.host) == 4:
            address = Address(MAPPED_PREFIX + address.host, address.port)
        return addresses.host_text(address), address.port
