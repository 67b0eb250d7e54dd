#!/usr/bin/env python3
"""The start of an implementation: it joins a game, and does nothing else (docs/validate/README.md)."""
import json
import random
import struct
import sys
from typing import Any, Optional

Json = dict[str, Any]
HEADER = struct.Struct(">HBBHIHHIIIII")  # spec/wire.md, Datagram
JOIN, CHALLENGE, WELCOME, DENY = 0x90, 0x91, 0x92, 0x93


class Peer:
    def __init__(self, reset: Json) -> None:
        self.server, self.application = reset["bootstrap"], reset["application"]
        self.nonce, self.cookie = random.Random(reset["seed"]).randbytes(8), bytes(16)
        self.next_join: Optional[int] = reset["now"]  # None once it has an answer

    def receive(self, now: int, data: bytes) -> list[Json]:
        recipient, signal = HEADER.unpack_from(data)[6], data[HEADER.size]
        body = data[HEADER.size + 2:]
        if self.next_join is None or body[:8] != self.nonce:
            return []
        if signal == CHALLENGE:
            self.cookie, self.next_join = body[8:24], now
            return []
        self.next_join = None
        return [{"event": "joined", "peer": recipient} if signal == WELCOME else {"event": "denied", "reason": body[8]}]

    def join(self) -> bytes:
        body = self.nonce + self.cookie + struct.pack(">I", self.application)
        header = HEADER.pack(0xC933, 1, 0, HEADER.size + 2 + len(body), 0, 65535, 0, 0, 0, 0, 0, 0)
        return header + bytes([JOIN, len(body)]) + body

    def step(self, request: Json) -> Json:
        now, events, datagrams = request["now"], [], []
        for datagram in request.get("datagrams", []):
            events += self.receive(now, bytes.fromhex(datagram["data"]))
        if self.next_join is not None and now >= self.next_join:
            datagrams.append({"to": self.server, "data": self.join().hex()})
            self.next_join = now + 1_000_000  # MEMBER-1
        return {"datagrams": datagrams, "events": events, "deadline": self.next_join}


for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "hello":
        reply = {"protocol": 1, "name": "my-peer", "features": ["i3p"]}
    else:
        if request["op"] == "reset":
            peer = Peer(request)
        reply = peer.step(request)
    print(json.dumps(reply), flush=True)
