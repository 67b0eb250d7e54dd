"""membership.md, "Members": which news is a sign of life."""

import unittest

from ghostpeer.clock import LONG_AGO, SECOND, Clock
from ghostpeer.membership import Roster
from ghostpeer.pace import PACES
from ghostpeer.signals import Game, Row, Status

NOW = 10 * SECOND


def after_statuses(*ages):
    clock = Clock(0)
    clock.begin_step(NOW)
    roster = Roster(1, 9, Game(1), clock, PACES["normal"], lambda event: None)
    roster.admit(roster.contact(2))
    for serial, age in enumerate(ages, 1):
        roster.take_status(Status(2, serial, NOW - age, False, 0, None, None, Row(0, {2: 0}), {}, b""), 3)
    return roster.members[2].news_at, roster.members[2].sign_of_life_at


class SignsOfLife(unittest.TestCase):
    def test_only_an_old_first_status_is_none(self):
        self.assertEqual(after_statuses(2 * SECOND), (NOW, NOW))
        self.assertEqual(after_statuses(2 * SECOND + 1), (NOW, LONG_AGO))
        self.assertEqual(after_statuses(5 * SECOND, 4 * SECOND), (NOW, NOW))
