"""The Python peer and the reference are given the same scripted opponents, and must tell the same story.

Everything happens on ticks that are longer than the 20 ms for which a reveal may be held. That freedom can
still, rarely, move an advance past a drop, so a difference is a question for the standard and no verdict.
"""

import itertools
import json
import random
import unittest

from ghostpeer import ghost_wire
from ghostpeer.encoding import framed, stepped, u32, var
from ghostpeer.ghost_wire import ADVANCED, COMMIT, ECHO, MOVE, Digest, Echo, Move, Reveal
from ghostpeer.membership import GHOST_CHANNEL
from network import MS, REFERENCE, SECOND, Network, Program

TICK = 40 * MS
TICKS = 60


class Opponent:
    """A Python peer with I3P alone, which broadcasts Ghost messages that are drawn at random."""

    def __init__(self, host, subject, seed, depth):
        self.host, self.subject, self.depth = host, subject, depth
        self.roster = host.adapter.node._session.roster
        self.random = random.Random(seed)
        self.frame = self.counter = self.digested = self.asleep = self.delay = 0
        self.x = self.random.choice([0, 3_000, 9_000])
        self.hidden = []
        self.sets = {ghost_wire.ACTIVE: {subject.id}, ghost_wire.TEAM: set(), ghost_wire.BOOTED: set()}

    def chance(self, percent):
        return self.random.random() * 100 < percent

    def tick(self, due, others):
        self.asleep = max(0, self.asleep - 1) or self.chance(4) * self.random.randint(1, 8)
        self.delay = 200 * MS * self.chance(85 if self.delay else 5)
        for kind, peers in self.sets.items():
            if self.chance(5):
                peers ^= {self.random.choice(others + [self.subject.id] * (kind != ghost_wire.BOOTED))}
        for _ in range(0 if self.asleep else self.random.choice([1, 1, 2, 3])):
            self.issue(due)

    def issue(self, due):
        reveals = [self.hidden.pop(0) for _ in range(len(self.hidden)) if self.chance(70)]
        play = b""
        if self.frame < due + self.chance(10) and len(self.hidden) < self.depth:
            self.frame = max(self.frame + 1, due * self.chance(20))
            self.counter += 1 + self.chance(0.7)
            self.x += self.random.randint(-1_000, 1_001 - (self.x > 0) * 300)
            reveal = Reveal(self.frame, bytes(12), Move(self.counter, 0, (self.x, 0, 0), b""))
            if self.chance(1 if self.hidden else 30):
                play = framed(MOVE, reveal.move.encode())
            else:
                play = framed(COMMIT, reveal.commitment(self.roster.game_id, self.host.id))
                self.hidden.append(reveal)
        oldest = self.hidden[0].frame if self.hidden else self.frame
        fields = [framed(ADVANCED, var(self.frame - max(0, oldest - self.random.choice([1, 1, 2]))))]
        fields += [ghost_wire.set_field(kind, peers) for kind, peers in self.sets.items()]
        fields += [reveal.encode(self.frame) for reveal in reveals]
        if self.chance(40):
            self.digested = max(1, self.digested + self.random.randint(0, 2))
            fields.append(Digest(self.digested, bytes([self.chance(40)] * 8)).encode())
        now = self.roster.clock.now
        echo = Echo(self.roster.members[self.subject.id].queue.entry, now - self.delay, 0)
        fields += [framed(ECHO, stepped([(self.subject.id, echo.encode())])), play]
        fields += [framed(0xF0, b"")] * self.chance(1)
        self.roster.broadcast(GHOST_CHANNEL, u32(now) + var(self.frame) + b"".join(fields))
        self.host.request(op="step")


def story(adapter, seed):
    """The subject's events, tick by tick."""
    draw = random.Random(seed)
    depth, reach = draw.choice([1, 2, 4, 8]), draw.choice([0, 2_000, 2**31])
    network = Network(delay=MS, depth=depth, frame_period=TICK, range=reach, ping_deadline=30 * MS,
                      mode=draw.choice([1, 1, 1, 2, 3]), rejoin_after=draw.choice([0, TICK, TICK, 3 * TICK]),
                      default_threshold=draw.choice([1, 2, 3]) * TICK + 4 * MS, min_samples=1,
                      stall_limit=4 * TICK + 4 * MS, stale_limit=3_999_999)
    network.keeps_datagrams = False
    subject = network.add(adapter, ghost={"window": 1})
    hosts = [network.add() for _ in range(2)]
    network.run(5 * TICK + 5 * MS)
    opponents = [Opponent(host, subject, draw.random(), depth) for host in hosts]
    ids = [host.id for host in hosts]
    network.run(SECOND)
    subject.do("team", peers=ids[:draw.randint(0, 2)])
    ticks, x = [], 0
    for tick in range(TICKS):
        due = (network.now - 7 * SECOND) // TICK
        subject.log.clear()
        if draw.random() < 0.9:
            x += draw.randint(-500, 500)
            subject.do("move", position=[x, 0, 0], data="")
        subject.do("digest", frame=tick + draw.randint(0, 1), data="00" * 8)
        network.run(MS)
        for opponent in opponents:
            opponent.tick(due, [peer for peer in ids if peer != opponent.host.id])
            network.run(MS)
        network.run(TICK - 3 * MS)
        ticks.append(events_of(subject, *([] if reach == 2**31 else ["moves"])))
    subject.log.clear()
    network.run(SECOND)
    subject.request(op="step", commands=[
        {"do": "together", "peers": list(pair), "frame": frame}
        for pair in itertools.combinations([subject.id, *ids], 2) for frame in range(25, due + 3)])
    return ticks + [[event for event in events_of(subject) if "together" in event]]


def events_of(host, *ignored):
    """Without what depends on how long a reveal was held, such as the moves of a peer that is far."""
    ignored += "at", "wait", "why"
    return sorted(json.dumps({key: value for key, value in event.items() if key not in ignored},
                             sort_keys=True) for event in host.log)


@unittest.skipUnless(REFERENCE.exists(), "GHOST_BUILD_DIR holds no bin/ghost")
class Differences(unittest.TestCase):
    def test_both_tell_the_same_story(self):
        reference = Program(REFERENCE, "adapter")
        self.addCleanup(reference.close)
        kinds = set()
        for seed in range(4):
            for tick, (ours, theirs) in enumerate(zip(story("eager", seed), story(reference, seed))):
                self.assertEqual(ours, theirs, f"seed {seed}, tick {tick}")
                kinds.update(json.loads(event)["event"] for event in ours)
        self.assertLessEqual({"advanced", "drop", "respawn", "ban", "diverged", "together", "bond"}, kinds)
