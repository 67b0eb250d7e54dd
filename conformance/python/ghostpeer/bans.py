"""ghost.md, "Bans"."""

from typing import Optional

from .evidence import Evidence, distance_squared
from .ghost_wire import GhostMessage


def ban_cause(evidence: Evidence, message: GhostMessage, game: int, origin: int,
              radius: int) -> Optional[str]:
    """The first test that the message fails."""
    move, salt, last = message.move, message.salt, evidence.last_move()
    if evidence.pending:
        if message.frame != evidence.clock or message.commitment or (move and not salt):
            return "abandoned"
        if move and salt and move.commitment(game, origin, message.frame, salt) != evidence.pending:
            return "mismatch"
    if message.frame < evidence.clock or ((move or message.commitment) and message.frame in evidence.moves):
        return "order"
    if move and last and move.counter != last.counter + 1:
        return "counter"
    if move and last and distance_squared(move.position, last.position) > radius**2:
        return "speed"
    return None
