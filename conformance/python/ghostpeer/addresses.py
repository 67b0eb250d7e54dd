"""Addresses as the adapter protocol writes them."""

import socket

from .signals import MAPPED_PREFIX, Address


def from_host(host: str, port: int) -> Address:
    try:
        packed = socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host.partition("%")[0])
    except OSError:
        raise ValueError(f"{host!r} is not an IP address") from None
    return Address(packed[len(MAPPED_PREFIX):] if packed.startswith(MAPPED_PREFIX) else packed, port)


def parse(text: str) -> Address:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{text!r} does not end in a port")
    return from_host(host.strip("[]"), int(port))


def family(address: Address) -> socket.AddressFamily:
    return socket.AF_INET if len(address.host) == 4 else socket.AF_INET6


def host_text(address: Address) -> str:
    return socket.inet_ntop(family(address), address.host)


def text(address: Address) -> str:
    host = host_text(address)
    return f"[{host}]:{address.port}" if ":" in host else f"{host}:{address.port}"
