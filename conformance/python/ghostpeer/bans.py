"""ghost.md, "Bans", and the tests that take their place in pipeline.md, "What a peer knows"."""

from typing import Optional

from .evidence import Evidence, Pending, distance_squared
from .ghost_wire import GhostMessage, Move


def ban_cause(evidence: Evidence, message: GhostMessage, game: int, origin: int) -> Optional[str]:
    """The first test that the message fails."""
    tests = _pipelined_cause if message.pipelined else _plain_cause
    return tests(evidence, message, game, origin)


def _plain_cause(evidence: Evidence, message: GhostMessage, game: int, origin: int) -> Optional[str]:
    reveal = message.reveals[0] if message.reveals else None
    if evidence.pending:
        if message.frame != evidence.clock or message.plays:
            return "abandoned"
        if reveal and reveal.commitment(game, origin) != evidence.pending[0].commitment:
            return "mismatch"
    if message.frame < evidence.clock or ((reveal or message.plays) and message.frame in evidence.moves):
        return "order"
    return _step_cause(evidence.last_move(), reveal.move if reveal else message.move, evidence.radius)


def _pipelined_cause(evidence: Evidence, message: GhostMessage, game: int, origin: int) -> Optional[str]:
    """PIPELINE-10. It works on copies, since a message that fails has no effect."""
    frame, pending, last = message.frame, list(evidence.pending), evidence.last_move()
    moved = frame in evidence.moves
    if frame < evidence.clock:
        return "order"
    for reveal in evidence.timely(message):
        if not pending or pending[0].frame != reveal.frame:
            return "abandoned"
        if reveal.commitment(game, origin) != pending.pop(0).commitment:
            return "mismatch"
        cause = _step_cause(last, reveal.move, evidence.radius)
        if cause:
            return cause
        last, moved = reveal.move, moved or reveal.frame == frame
    if message.plays:
        if pending and (message.move or len(pending) >= evidence.depth or pending[-1].frame == frame):
            return "abandoned"
        cause = "order" if moved else _step_cause(last, message.move, evidence.radius)
        if cause:
            return cause
    if message.commitment:
        pending.append(Pending(frame, message.commitment))
    if pending and pending[0].frame <= message.advanced:
        return "abandoned"
    played = [*evidence.played, frame] if message.plays else evidence.played
    return "abandoned" if sum(each > message.advanced for each in played) > evidence.depth else None


def _step_cause(last: Optional[Move], move: Optional[Move], radius: int) -> Optional[str]:
    if not (last and move):
        return None
    if move.counter != last.counter + 1:
        return "counter"
    return "speed" if distance_squared(move.position, last.position) > radius**2 else None
