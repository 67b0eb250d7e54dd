"""Run in a new network namespace. Prints how many datagrams `check -i` sees, in promiscuous mode and not.

Like a card, and unlike a veth, a bridge hands its host the frames for others only in that mode.
"""
import json
import signal
import socket
import subprocess
import time

from carriers import framed
from games import clean_game
from programs import program

SETUP = """link add mirror up type bridge
link add wire up type veth peer name port
link set port master mirror up
"""


def with_header_checksum(frame):
    """A bridge with a firewall drops a packet without it."""
    return frame[:24] + (-int.from_bytes(frame[14:34], "big") % 0xffff).to_bytes(2, "big") + frame[26:]


def datagrams_seen(*options):
    command = [program("ghost-conform"), "check", "-i", "mirror", "--duration", "1min", "--json", "-", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as check:
        assert b"Listening" in check.stderr.readline()
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:
            for datagram in clean_game()[:20]:
                wire.sendto(with_header_checksum(framed(datagram)), ("wire", 0))
        check.send_signal(signal.SIGINT)
        return json.loads(check.communicate()[0])["datagrams"]


if __name__ == "__main__":
    subprocess.run(["ip", "-batch", "-"], input=SETUP, text=True, check=True)
    # The kernel may take a second to open the port.
    for _ in range(200):
        if "state forwarding" in subprocess.check_output(["ip", "-d", "link", "show", "port"], text=True):
            break
        time.sleep(0.05)
    print(datagrams_seen(), datagrams_seen("--no-promiscuous"))
