"""The vectors of LOCAL. They have a file of their own, since a reader need not know that signal."""
from valid import CHALLENGE, GAME, JOIN, MATRIX, MEMBER, NOBODY, REFRESH, WELCOME, datagram, handshake, item

LOCAL = item("LOCAL", peer=NOBODY, address="10.0.0.2:4000")
BODY = "ffff0a0000020fa0"  # of that signal

DATAGRAMS = {
    "join-with-a-local": handshake(NOBODY, 0, 0, JOIN, LOCAL),
    "refresh-with-an-ipv6-local": handshake(1, 0, 5, REFRESH, LOCAL | {"peer": 1, "address": "[fd00::2]:4001"}),
    "welcome-with-a-local": handshake(0, 2, 1, WELCOME, GAME, MEMBER,
                                      LOCAL | {"peer": 1, "address": "192.168.1.7:65535"}),
    "short-local": handshake(NOBODY, 0, 0, JOIN, item(0x0a, body=BODY[:-2])),
    "long-local": handshake(NOBODY, 0, 0, JOIN, item(0x0a, body=BODY + "00")),
    "local-after-a-challenge": handshake(0, NOBODY, 0, CHALLENGE, item(0x0a, body=BODY)),
    "local-between-peers": datagram(MATRIX, item(0x0a, body=BODY)),
}
