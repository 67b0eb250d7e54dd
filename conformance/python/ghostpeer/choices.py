"""The Ghost parameters that an application chooses, and the defaults of those that it does not."""

from typing import NamedTuple, Optional

from .encoding import var
from .signals import PIPELINE_TAG, Game, Pipeline, Tolerance


class Choices(NamedTuple):
    """PIPELINE-3. None stands for the default, which is not known before the game is."""

    threshold: Optional[int] = None
    max_wait: Optional[int] = None
    reveal_wait: Optional[int] = None
    window: int = Tolerance().window

    def tolerance(self, game: Game) -> Tolerance:
        threshold = self.threshold or (game.pipeline() or Pipeline()).default_threshold
        return Tolerance(threshold, self.max_wait or threshold, self.window)

    def wait_for_move(self, game: Game) -> int:
        """`reveal_wait`, raised to `max_wait` if it is less. A plain game has the one deadline."""
        max_wait = self.tolerance(game).max_wait
        return max(self.reveal_wait or 2 * max_wait, max_wait) if game.pipeline() else max_wait

    def status_extension(self, game: Game) -> bytes:
        return PIPELINE_TAG + var(self.wait_for_move(game)) if game.pipeline() else b""
