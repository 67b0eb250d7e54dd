"""membership.md, "Routers": the scope of an address, and where else a peer may be found."""

from ipaddress import ip_address, ip_network
from typing import List, Optional

from .signals import Address

HOST, PRIVATE, PUBLIC = range(3)
_SCOPES = [(ip_network(block), kind) for kind, blocks in (
    (HOST, "127.0.0.0/8 ::1/128"),
    (PRIVATE, "10.0.0.0/8 100.64.0.0/10 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 fc00::/7 fe80::/10"),
) for block in blocks.split()]


def scope(address: Address) -> int:
    host = ip_address(address.host)
    return next((kind for block, kind in _SCOPES if host in block), PUBLIC)


def passes_on(local: Address, seen_at: Address, recipient: Address) -> bool:
    """BOOTSTRAP-7: whether the server tells the recipient the LOCAL of a peer that it sees at `seen_at`."""
    inside = seen_at.host == recipient.host or PUBLIC not in (scope(seen_at), scope(recipient))
    return inside and local != seen_at and scope(local) != HOST


def to_try(introduced: Address, introducer: Address, local: Optional[Address]) -> List[Address]:
    """MEMBER-17."""
    first, second = introduced, local
    if scope(introduced) < scope(introducer):
        at_introducer = Address(introducer.host, introduced.port)
        if scope(introduced) == HOST:
            first = at_introducer
        else:
            second = local or at_introducer
    return [first, second] if second else [first]
