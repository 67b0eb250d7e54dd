"""teams.md: refusals, the team radius and offers."""

from typing import FrozenSet, List

from .encoding import MAX_ID, Refused
from .ghost_wire import AGGRIEVED, BOOTED
from .players import Flight, Player, Table

MAX_OFFERS = 32


def refuser(table: Table, peer: int) -> int:
    """A teammate that refuses this peer, or 0 (TEAM-2)."""
    if peer not in table.teammates:
        for teammate in sorted(table.teammates):
            evidence = table.players[teammate].evidence
            if peer in evidence.set(BOOTED) or peer in evidence.set(AGGRIEVED):
                return teammate
    return 0


def _inside_team_radius(table: Table, player: Player) -> bool:
    return player.evidence.within(table.team_radius, table.frame, table.before)


def holders(table: Table, flight: Flight) -> List[int]:
    """The teammates whose sets the frame has to wait for (TEAM-5)."""
    def inside(peer: int) -> bool:
        return table.players[peer].evidence.within(table.team_radius, flight.frame, flight.before)

    teammates = [table.players[peer] for peer in sorted(table.teammates)]
    behind = [player.id for player in teammates if player.evidence.clock < flight.frame - 1
              and player.echoed < flight.previous_opening and inside(player.id)]
    return behind if behind and any(map(inside, flight.active - table.teammates)) else []


def check_offers(table: Table, peers: FrozenSet[int]) -> None:
    """TEAM-1 and TEAM-4."""
    if len(peers) > MAX_OFFERS or table.roster.id in peers or not all(1 <= peer <= MAX_ID for peer in peers):
        raise Refused(f"a team is at most {MAX_OFFERS} other peers")
    if table.teammates - peers and any(_inside_team_radius(table, table.players[p]) for p in table.teammates):
        raise Refused("a teammate is inside the team radius")


def set_offers(table: Table, peers: FrozenSet[int]) -> None:
    changed, table.offers = table.offers ^ peers, peers
    for peer in sorted(changed):
        table.review_bond(peer)
