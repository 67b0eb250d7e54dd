"""A lossy network in virtual time. It drives peers and a server through the adapter protocol alone."""

import heapq
import itertools
import json
import os
import random
import subprocess
from collections import defaultdict
from pathlib import Path

from ghostpeer import wire
from ghostpeer.adapter import Adapter
from ghostpeer.trust import Trust

MS = 1_000
SECOND = 1_000_000
SERVER = "192.0.2.1:27474"
REFERENCE = Path(os.environ.get("GHOST_BUILD_DIR", "build")) / "bin" / "ghost"


class Program:
    """An adapter in a process of its own."""

    def __init__(self, *command):
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def answer(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def close(self):
        self._process.communicate(timeout=60)


class Host:
    """`pace` is a pace of the Python peer, or a Program."""

    def __init__(self, network, address, pace):
        self.network = network
        self.address = address
        self.adapter = Adapter(pace) if isinstance(pace, str) else pace
        self.deadline = None
        self.log = []
        self.sent = []
        self.id = None
        self.on_advance = None
        self.on_reply = None

    def request(self, **request):
        reply = self.adapter.answer({"now": self.network.now, **request})
        if "error" in reply:
            raise AssertionError(reply["error"])
        reply = {"datagrams": [], "events": [], **reply}
        self.deadline = reply["deadline"]
        if self.deadline is not None and self.deadline <= self.network.now:
            raise AssertionError("the deadline is not in the future")
        for datagram in reply["datagrams"]:
            self.network.carry(self, datagram["to"], bytes.fromhex(datagram["data"]))
        for event in reply["events"]:
            self.log.append({**event, "at": self.network.now})
            if event["event"] == "joined":
                self.id = event["peer"]
            if event["event"] == "advanced" and self.on_advance:
                self.on_advance()
        if self.on_reply:
            self.on_reply(reply["events"])

    def do(self, name, **keys):
        self.request(op="step", commands=[{"do": name, **keys}])

    def events(self, kind, *keys):
        """One key of each event of this kind, or a tuple of several."""
        found = [tuple(event[key] for key in keys) for event in self.log if event["event"] == kind]
        return [values[0] for values in found] if len(keys) == 1 else found

    def walk(self, position, target, period=16 * MS):
        """Plays a move each frame, stepping along x towards the target and staying there."""
        def play():
            nonlocal position
            self.do("move", position=[position, 0, 0], data=f"{self.id:02x}")
            position += max(-1000, min(1000, target - position))

        self.on_advance = lambda: self.network.later(period, play)
        play()


class Network:
    def __init__(self, loss=0.0, delay=2 * MS, jitter=0, key=None, pace="normal", **game):
        self.now = 7 * SECOND
        self.loss, self.delay, self.jitter = loss, delay, jitter
        self.cut = set()
        self.keeps_datagrams = True
        self.trust = Trust(key)
        self._trust_keys = {"trust": "keyed", "key": key.hex()} if key else {"trust": "open"}
        self._random = random.Random(1)
        self._hosts = {}
        self._numbers = itertools.count(2)
        self._seeds = itertools.count(1)
        self._agenda = []
        self._order = itertools.count()
        self._arrivals = defaultdict(list)
        self.server = self._start(SERVER, pace, role="bootstrap", game_id=9, game={"application": 1, **game})

    def add(self, pace="normal", application=1, address=None, **keys):
        number = next(self._numbers)
        address = address or (f"192.0.2.{number}:4000" if number % 2 else f"[2001:db8::{number}]:4000")
        return self._start(address, pace, role="peer", application=application, bootstrap=SERVER, **keys)

    def _start(self, address, pace, **keys):
        host = self._hosts[address] = Host(self, address, pace)
        host.request(op="reset", seed=next(self._seeds), **self._trust_keys, **keys)
        return host

    def crash(self, host):
        del self._hosts[host.address]
        host.on_reply = host.on_advance = None

    def sever(self, one, *others):
        for other in others:
            self.cut |= {(one.address, other.address), (other.address, one.address)}

    def later(self, delay, action):
        heapq.heappush(self._agenda, (self.now + delay, next(self._order), action))

    def carry(self, source, to, data):
        if self.keeps_datagrams:
            source.sent.append((self.now, to, len(data), wire.decode(self.trust, data)))
        if (source.address, to) not in self.cut and self._random.random() >= self.loss:
            self.inject(source, to, data, self.delay + self._random.randint(0, self.jitter))

    def inject(self, source, to, data, delay):
        self.arrive(source.address, to, data, delay)

    def arrive(self, source, to, data, delay):
        self.later(delay, lambda: self._arrivals[to].append({"from": source, "data": data.hex()}))

    def skip(self, duration):
        """Time passes in which nobody runs, and what was on its way is lost."""
        self.now += duration
        self._agenda.clear()
        for host in self._hosts.values():
            host.request(op="step")

    def run(self, duration):
        end = self.now + duration
        while self.now < end:
            times = [host.deadline for host in self._hosts.values() if host.deadline is not None]
            self.now = min([end, *times, *(item[0] for item in self._agenda[:1])])
            while self._agenda and self._agenda[0][0] == self.now:
                heapq.heappop(self._agenda)[2]()
            for address, host in self._hosts.items():
                if address in self._arrivals or host.deadline == self.now:
                    host.request(op="step", datagrams=self._arrivals.pop(address, []))
