"""Hand-made traffic, in which every derived value can be worked out on paper."""
import hashlib
from collections import Counter

from shark import udp, write_capture

import encode

GAME = 0x1A2B3C4D
PARAMETERS = {"type": "GAME", "application": 7, "ack_deadline": 50000, "forward_deadline": 250000,
              "member_timeout": 5000000, "queue_limit": 1024, "rate_limit": 500000, "cell_size": 0, "mode": 1,
              "frame_period": 16000, "radius": 1000, "boot_radius": 2000, "stall_limit": 2000000,
              "stale_limit": 1000000, "ping_deadline": 100000, "echo_deadline": 250000, "clock_lead": 500000,
              "min_samples": 4}
PIPELINED = {**PARAMETERS, "depth": 32, "range": 0, "rejoin_after": 1000000, "default_threshold": 250000}


def row(entries):
    entries = entries if isinstance(entries, dict) else dict(enumerate(entries, 1))
    return {"version": 1, "peers": list(entries), "entries": list(entries.values())}


def status(owner, entries=(0, 0, 0), **changes):
    return {
        "type": "STATUS", "owner": owner, "serial": 1, "time": 0, "leaving": False, "capabilities": 0,
        "threshold": 25000, "max_wait": 30000, "window": 50, "metric": 0, "row": row(entries), "marks": [],
        **changes}


def message(origin, number, payload=b"hello", channel=0):
    return {
        "type": "MESSAGE", "origin": origin, "number": number, "channel": channel, "payload": payload.hex()}


def ghost(origin, number, frame, *fields, active=(), timestamp=0):
    record = {
        "timestamp": timestamp, "frame": frame, "fields": [{"type": "ACTIVE", "peers": active}, *fields]}
    return message(origin, number, encode.joined(encode.ghost_message(record)), channel=1)


def move(x, counter=1, wait=0, data=""):
    return {"type": "MOVE", "counter": counter, "wait": wait, "position": [x, 0, 0], "data": data}


def reveal(x, **details):
    return {**move(x, **details), "type": "REVEAL", "salt": "5a" * 16}


def commit(origin, frame, revealed):
    digest = hashlib.sha256(encode.commitment_input(GAME, origin, frame, revealed))
    return {"type": "COMMIT", "commitment": digest.hexdigest()}


def grounds(kind, peer, samples, consumed=0, basis=0, age=0, **change):
    if kind == "DROP":
        change = {"detail": 0, "last_shared": 0, **change}
    return {"type": kind, "peer": peer, "consumed": consumed, "basis": basis, "count": len(samples),
            "sum": sum(samples), "squares": sum(sample**2 for sample in samples), "age": age, **change}


class Traffic:
    def __init__(self):
        self.packets = []
        self.numbers = Counter()

    def datagram(self, sender, recipient, *signals, entries=(0, 0, 0), relayed=None, heard=(), key=b"",
                 **header):
        link = header.get("game", GAME), sender, recipient
        self.numbers[link] += 1
        matrix = {"type": "MATRIX", "row": row(entries), "heard": heard,
                  "relayed": [{"owner": owner, "entries": cells} for owner, cells in (relayed or {}).items()]}
        record = {"trust": "open", "urgent": False, "game": GAME, "sender": sender, "recipient": recipient,
                  "number": self.numbers[link], "timestamp": len(self.packets), "echo_number": 0,
                  "echo_timestamp": 0, "echo_held": 0, "signals": [matrix, *signals], **header}
        return encode.joined(encode.datagram(record, key))

    def add(self, packet):
        """Returns the packet's number."""
        self.packets.append(packet)
        return len(self.packets)

    def send(self, sender, recipient, *signals, **details):
        return self.add(udp(self.datagram(sender, recipient, *signals, **details), sender, recipient))

    def write(self, name):
        return write_capture(name, self.packets)
