"""adapter.md: one JSON request a line in, one reply a line out."""

import argparse
import json
import os
import random
import select
import sys
from typing import Callable, Dict, List, Optional, Sequence, Union

from . import addresses, udp
from .bootstrap import Server
from .clock import SECOND, Clock
from .encoding import MAX_TIME, MAX_VAR, Refused
from .pace import PACES
from .peer import Peer, Settings
from .requests import Fields
from .signals import Address
from .trust import Trust
from .wire import Packet

PROTOCOL = 1
FEATURES = ["i3p", "bootstrap", "keyed", "ghost", "teams", "cells", "pipeline", "udp", "parallel"]
_KEY_SIZE = 32

Node = Union[Peer, Server]
Reply = Dict[str, object]
Command = Callable[[Peer], None]


def _trust(request: Fields) -> Trust:
    mode = request.text("trust", "open")
    if mode not in ("open", "keyed"):
        raise ValueError(f"trust {mode!r} is not supported")
    if mode == "keyed" and len(request.hex("key")) != _KEY_SIZE:
        raise ValueError(f"key must be {_KEY_SIZE} bytes")
    return Trust(request.hex("key") if mode == "keyed" else None)


def _command(fields: Fields) -> Command:
    """Reads a command now and runs it later, so that a bad request has no effect."""
    name = fields.text("do")
    data = fields.hex("data") if name in ("broadcast", "move", "digest") else b""
    peers = fields.integers("peers") if name in ("team", "together") else []
    frame = fields.integer("frame", low=-MAX_TIME) if name in ("digest", "together") else 0
    position = fields.point("position", MAX_TIME) if name == "move" else (0, 0, 0)
    cell = fields.point("cell") if name == "cell" else (0, 0, 0)
    actions: Dict[str, Command] = {
        "broadcast": lambda peer: peer.broadcast(data),
        "move": lambda peer: peer.move(position, data),
        "team": lambda peer: peer.offer_team(frozenset(peers)),
        "digest": lambda peer: peer.publish_digest(frame, data),
        "together": lambda peer: peer.ask_together(peers, frame),
        "cell": lambda peer: peer.enter_cell(cell),
        "leave": Peer.leave,
    }

    def run(peer: Peer) -> None:
        try:
            if name not in actions:
                raise Refused("no such command")
            actions[name](peer)
        except Refused as why:
            peer.events.append({"event": "rejected", "do": name, "why": str(why)})

    return run


class Adapter:
    def __init__(self, pace: str) -> None:
        self._pace = pace
        self.node: Optional[Node] = None
        self._socket: Optional[udp.Socket] = None
        self._now = 0

    def answer(self, request: object) -> Reply:
        try:
            fields = Fields("a request", request)
            handlers = {"hello": self._hello, "reset": self._reset, "step": self._step}
            if fields.text("op") not in handlers:
                raise ValueError(f"op {fields.text('op')!r} is unknown")
            return handlers[fields.text("op")](fields)
        except ValueError as why:
            return {"error": str(why)}

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self.node = self._socket = None

    def wait_for_input(self, descriptor: int) -> None:
        """With a real socket, runs the peer or server until there is a request to read."""
        while self._socket and self.node:
            deadline = self.node.clock.deadline()
            timeout = None if deadline is None else max(0, deadline - udp.steady_time()) / SECOND
            if descriptor in select.select([descriptor, self._socket.fileno()], [], [], timeout)[0]:
                return
            self._run_on_socket(self.node, self._socket, ())

    def source_towards(self, address: Address) -> Optional[Address]:
        """In virtual time a peer is not told its own address."""
        return self._socket.source_towards(address) if self._socket else None

    def _hello(self, request: Fields) -> Reply:
        if request.integer("protocol") != PROTOCOL:
            raise ValueError(f"only protocol {PROTOCOL} is supported")
        return {"protocol": PROTOCOL, "name": f"ghost-peer (Python, {self._pace})", "features": FEATURES}

    def _reset(self, request: Fields) -> Reply:
        self.close()
        self._now = udp.steady_time() if "udp" in request else request.integer("now")
        role, trust = request.text("role"), _trust(request)
        clock, pace = Clock(self._now), PACES[self._pace]
        randomness = random.Random(request.integer("seed")) if "seed" in request else random.SystemRandom()
        node: Node
        if role == "peer":
            settings = Settings(request.address("bootstrap"), request.integer("application", high=MAX_VAR),
                                request.choices("ghost") if "ghost" in request else None,
                                request.point("cell") if "cell" in request else None, self.source_towards)
            node = Peer(settings, randomness, trust, clock, pace)
        elif role == "bootstrap":
            node = Server(request.integer("game_id", low=1, high=MAX_VAR), request.game("game"),
                          randomness.randbytes(_KEY_SIZE), trust, clock, pace)
        else:
            raise ValueError(f"role {role!r} is unknown")
        self._socket = udp.Socket(request.address("udp")) if "udp" in request else None
        self.node = node
        reply = self._reply(node, (), ())
        return {**reply, "address": addresses.text(self._socket.address)} if self._socket else reply

    def _step(self, request: Fields) -> Reply:
        if self.node is None:
            raise ValueError("a step needs a reset first")
        commands = [_command(fields) for fields in request.objects("commands")]
        if commands and isinstance(self.node, Server):
            raise ValueError("a server takes no commands")
        if self._socket:
            return self._reply(self.node, (), commands)
        arrivals = [(fields.address("from"), fields.hex("data")) for fields in request.objects("datagrams")]
        self._now = request.integer("now", low=self._now)
        return self._reply(self.node, arrivals, commands)

    def _reply(self, node: Node, arrivals: Sequence[Packet], commands: Sequence[Command]) -> Reply:
        reply: Reply = {"datagrams": [], "events": [], "deadline": None}
        if self._socket:
            self._run_on_socket(node, self._socket, commands)
        else:
            packets = self._run(node, self._now, arrivals, commands)
            reply["datagrams"] = [{"to": addresses.text(to), "data": data.hex()} for to, data in packets]
            reply["deadline"] = node.clock.deadline()
        if isinstance(node, Peer):
            reply["events"] = node.events[:]
            node.events.clear()
        return reply

    def _run_on_socket(self, node: Node, socket: udp.Socket, commands: Sequence[Command]) -> None:
        arrivals = socket.receive()
        socket.send(self._run(node, udp.steady_time(), arrivals, commands))

    @staticmethod
    def _run(node: Node, now: int, arrivals: Sequence[Packet], commands: Sequence[Command]) -> List[Packet]:
        node.clock.begin_step(now)
        for source, data in arrivals:
            node.receive(source, data)
        if isinstance(node, Peer):
            for command in commands:
                command(node)
        return node.act()


def _answer_line(adapter: Adapter, line: bytes) -> Reply:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError) as why:
        return {"error": f"the line is not JSON: {why}"}
    return adapter.answer(request)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="ghost-peer", description="A Ghost/I3P peer and bootstrap server that speaks the adapter "
        "protocol of spec/adapter.md on standard input and output.")
    parser.add_argument("--pace", choices=list(PACES), default="normal",
                        help="act in good time (the default), as early as allowed, or as late as allowed")
    adapter = Adapter(parser.parse_args().pace)
    unfinished = b""
    try:
        while True:
            adapter.wait_for_input(sys.stdin.fileno())
            chunk = os.read(sys.stdin.fileno(), 1 << 16)
            *lines, unfinished = (unfinished + (chunk or b"\n")).split(b"\n")
            for line in filter(bytes.strip, lines):
                # Unbuffered, print() would write the newline apart and could wake the runner twice.
                sys.stdout.write(json.dumps(_answer_line(adapter, line), separators=(",", ":")) + "\n")
                sys.stdout.flush()
            if not chunk:
                return
    except (BrokenPipeError, KeyboardInterrupt):
        os._exit(1)  # A normal exit would try to flush the closed pipe again.
    finally:
        adapter.close()
