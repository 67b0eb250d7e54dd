"""The reference behind a filter that gives it one fault: mock_adapter.py FAULT [ARGUMENT]."""
import json
import os
import random
import signal
import subprocess
import sys
import time

from programs import program

HOSTILE = "<script>alert(1)</script>&\"'\x1b[31m\u202e]]>"
fault, argument = sys.argv[1], "".join(sys.argv[2:])
chance = random.Random(argument)


def say(line):
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def leave_descendants():
    """One in our process group, one in a session of its own, and one whose parent has gone."""
    record = 'echo $$ >> "$0"; exec sleep 600'
    open(argument, "w").close()
    subprocess.Popen(["sh", "-c", record, argument])
    subprocess.Popen(["sh", "-c", record, argument], start_new_session=True)
    subprocess.run(["sh", "-c", 'sh -c "$1" "$0" &', argument, record], start_new_session=True)
    while len(open(argument).read().split()) < 3:
        time.sleep(0.01)
    with open(argument, "a") as pids:
        print(os.getpid(), file=pids)


def break_down():
    print("last words " + HOSTILE, file=sys.stderr, flush=True)
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif fault == "exit":
        sys.exit(0)
    elif fault in ("hang", "descendants-hang"):
        time.sleep(600)
    elif fault == "close":
        os.close(1)
        time.sleep(600)
    elif fault == "junk":
        say("Loading level " + HOSTILE)
    elif fault == "reply":
        say(argument)
    while fault in ("endless-line", "endless-lines", "endless-log"):
        os.write(2 if fault == "endless-log" else 1, (b"{}\n" if fault == "endless-lines" else b"xyz") * 1000)


def alter(request, reply):
    if request["op"] == "hello":
        if fault == "features":
            reply["features"] = argument.split(",")
        reply["name"] = HOSTILE if fault == "hostile" else "mock"
    elif fault in ("hide-event", "hostile"):
        print(HOSTILE, file=sys.stderr, flush=True)
        reply["events"] = [event for event in reply.get("events", []) if event["event"] != argument]
        if fault == "hostile":
            reply["events"].append({"event": "rejected", "do": HOSTILE, "why": HOSTILE})
    elif fault == "garble":
        for datagram in reply.get("datagrams", []):
            data = bytearray.fromhex(datagram["data"])
            if chance.random() < 0.3:
                data[chance.randrange(len(data))] = chance.choice([0, 1, 2, 0x7f, 0xff, chance.randrange(256)])
            datagram["data"] = data.hex()
        for event in reply.get("events", []):
            for key in event.keys() & {"peer", "number", "frame", "first", "last"}:
                event[key] = chance.choice([0, 65534]) if chance.random() < 0.1 else event[key]
    elif fault == "spin":
        reply["deadline"] = request["now"] + 1
    elif fault == "flood" and request["op"] == "step":
        reply["datagrams"] = [{"to": "192.0.2.9:1", "data": "00" * 60000}] * 30
    return reply


def main():
    if fault.startswith("descendants"):
        leave_descendants()
    crashes = fault == "crash-once" and not os.path.exists(argument)
    if crashes:
        open(argument, "w").close()
    reference = subprocess.Popen([program("ghost"), "adapter"], stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, text=True)
    for line in sys.stdin:
        request = json.loads(line)
        if request["op"] == "step":
            if crashes:
                os.abort()
            if fault in ("crash", "exit", "hang", "descendants-hang", "close", "junk", "reply") or "endless" in fault:
                break_down()
                continue
            if fault == "stall" and request["commands"]:
                reference.send_signal(signal.SIGSTOP)
                time.sleep(0.4)
                reference.send_signal(signal.SIGCONT)
        reference.stdin.write(line)
        reference.stdin.flush()
        reply = reference.stdout.readline()
        if fault == "record":
            with open(argument, "a") as log:
                log.write(line + reply)
        say(json.dumps(alter(request, json.loads(reply))))


main()
