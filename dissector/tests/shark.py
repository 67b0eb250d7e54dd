"""Writes small captures, and reads what real tshark makes of them."""
import atexit
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from programs import SOURCE, program

sys.path.append(str(SOURCE / "scripts/vectors"))

FOLDER = Path(tempfile.mkdtemp(prefix="ghost-dissector-"))
atexit.register(shutil.rmtree, FOLDER)
ENVIRONMENT = {"HOME": str(FOLDER), "PATH": os.environ["PATH"], "LANG": "C.UTF-8",
               "WIRESHARK_ABORT_ON_DISSECTOR_BUG": "1"}
NO_RULES = ("-o", "i3p.check_rules:FALSE")
PAYLOAD_OFFSET = 28
FORWARD_LINKS = {"i3p.echoed_in", "i3p.message.forwarded_in", "i3p.message.acked_in", "i3p.message.ack_time",
                 "ghost.commit.revealed_in", "ghost.drop.respawned_in", "ghost.reveal.committed_in",
                 "ghost.drop.cause", "ghost.expert.cause"}
# The fields and expert items whose values some test has asked for, and got.
EXAMINED = set()


def ipv4(protocol, payload, source=1, destination=2):
    return struct.pack(">BxH4xBB2x2I", 0x45, 20 + len(payload), 64, protocol, 0xC0000200 + source % 256,
                       0xC0000200 + destination % 256) + payload


def udp(payload, source=1, destination=2, port=40000):
    return ipv4(17, struct.pack(">4H", port, port, 8 + len(payload), 0) + payload, source, destination)


def write_capture(name, packets):
    """Raw IP, one packet each millisecond. A packet is its bytes, or those and how many were captured."""
    data = bytearray(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101))
    for index, packet in enumerate(packets):
        packet, captured = packet if isinstance(packet, tuple) else (packet, len(packet))
        data += struct.pack("<4I", index // 1000, index % 1000 * 1000, captured,
                            len(packet)) + packet[:captured]
    (FOLDER / name).write_bytes(data)
    return FOLDER / name


def run(*command, expect=(0,)):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace",
                            env=ENVIRONMENT, cwd=FOLDER, timeout=800)
    assert result.returncode in expect, f"{command} exited with {result.returncode}: {result.stderr[-3000:]}"
    return result


def shark(*arguments):
    """`--lua` may stand anywhere."""
    arguments = sorted(arguments, key=lambda argument: argument != "--lua")
    result = run(program("ghost-shark"), *arguments, *(["-n"] if "-G" not in arguments else []))
    assert not result.stderr, result.stderr[-3000:]
    return result.stdout


def table(capture, names, *arguments):
    """One dictionary a packet, of lists of text."""
    options = [word for name in names for word in ("-e", name)]
    lines = shark("-r", capture, "-T", "fields", "-E", "aggregator=|", *options, *arguments).splitlines()
    return [{name: cell.split("|") if cell else []
             for name, cell in zip(names, line.split("\t"))} for line in lines]


def plain(text):
    """A field's value in the same form from every version of tshark."""
    if re.fullmatch(r"-?\d+|0x[0-9a-f]+", text):
        return int(text, 16 if text.startswith("0x") else 10)
    return {"True": 1, "False": 0}.get(text, text)


class Node:
    """A packet, or one item of it with all below."""

    def __init__(self, element):
        self.element = element
        self.text = element.get("showname") or element.get("show")

    def nodes(self, name):
        found = [Node(each) for each in self.element.iter() if each.get("name") == name]
        if found:
            EXAMINED.add(name)
        return found

    def __getitem__(self, name):
        return [plain(node.element.get("show", "")) for node in self.nodes(name)]

    def hex(self, name):
        return [node.element.get("show").replace(":", "") for node in self.nodes(name)]

    def texts(self, name):
        return [node.text for node in self.nodes(name)]

    def experts(self):
        names = [each.get("name") for each in self.element.iter()]
        names = [name for name in names if re.match(r"(i3p|ghost)\.expert\.|_ws\.malformed\.", name or "")]
        EXAMINED.update(names)
        return [name.replace(".expert.", ".") for name in names]

    def fields(self):
        return [(each.get("name"), each.get("show")) for each in self.element.iter("field")
                if re.match(r"(i3p|ghost)\.", each.get("name"))]


def dissect(capture, *arguments):
    """By packet number."""
    packets = map(Node, ElementTree.fromstring(shark("-r", capture, "-T", "pdml", *arguments)).iter("packet"))
    return {packet["frame.number"][0]: packet for packet in packets}


def info_column(capture, *arguments):
    lines = shark("-r", capture, "-o", 'gui.column.format:"No","%m","Info","%i"', *arguments).splitlines()
    return {int(line.split()[0]): line.strip().partition(" ")[2] for line in lines}


def statistics(output):
    """The lines of a statistics tree by their path, each as its cells by heading."""
    rows, path, columns = {}, [], []
    for line in output.splitlines():
        if line.startswith("Topic / Item"):
            columns = [(match.group().strip(), match.start(), match.end())
                       for match in re.finditer(r"\S+( \S+)*\s*", line)]
        elif line.startswith("==="):
            columns = []
        elif columns and line.strip(" -="):
            depth = len(line) - len(line.lstrip())
            path[depth:] = [line[:columns[0][2]].strip()]
            rows[tuple(path)] = {name.lower(): line[start:end].strip() for name, start, end in columns[1:]}
    return rows


def count_matches(capture, filters, *arguments, column="FRAMES(){0}"):
    """For each filter, in one run of tshark. A filter that does not compile fails it."""
    output = shark("-r", capture, "-q", "-z", "io,stat,0," + ",".join(map(column.format, filters)),
                   *arguments)
    counts = [int(cell) for cell in output.splitlines()[-2].split("|")[2:-1] if cell.strip()]
    assert len(counts) == len(filters), output
    return dict(zip(filters, counts))


def simulate(name, scenario, *arguments):
    (FOLDER / f"{name}.scenario").write_text(scenario)
    run(program("ghost"), "sim", f"{name}.scenario", "--write", f"{name}.pcapng", *arguments)
    return FOLDER / f"{name}.pcapng"
