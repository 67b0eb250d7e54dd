#!/usr/bin/env python3
"""Makes a player of any adapter that has real sockets: adapter_client.py SERVER COMMAND..."""
import json
import math
import subprocess
import sys
import time

FRAME_PERIOD = 0.016


def main(server, *command):
    adapter = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(**request):
        print(json.dumps(request), file=adapter.stdin, flush=True)
        reply = json.loads(adapter.stdout.readline())
        return {event["event"] for event in reply.get("events", [])}

    ask(op="hello", protocol=1)
    events = ask(op="reset", role="peer", now=0, seed=1, trust="open", application=0, bootstrap=server,
                 udp="127.0.0.1:0", ghost={"threshold": 150000, "window": 10})
    moves, may_move = 0, False
    while True:
        may_move |= bool(events & {"joined", "advanced"})
        place = [round(2000 * math.cos(moves / 10)), round(2000 * math.sin(moves / 10)), 0]
        events = ask(op="step", commands=[{"do": "move", "position": place, "data": ""}] * may_move)
        moves, may_move = moves + may_move, False
        time.sleep(FRAME_PERIOD)


if __name__ == "__main__":
    main(*sys.argv[1:])
