#!/usr/bin/env python3
"""Usage: tamperer.py FAULT COMMAND...

Stands in front of an adapter, and gives it one fault:
  i3p        it declares no other feature
  plain-only it declares all its features but `pipeline`
  crash      it ends at its first datagram that has a private signal
  misreport  it tells a wrong wait for each frame from the 150th on
"""
import json
import subprocess
import sys

fault = sys.argv[1]
inner = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
for line in sys.stdin:
    if fault == "crash" and '700100"' in line:
        sys.exit("an unknown signal")
    print(line, end="", file=inner.stdin, flush=True)
    reply = json.loads(inner.stdout.readline())
    if fault == "i3p" and '"hello"' in line:
        reply["features"] = ["i3p"]
    if fault == "plain-only" and '"hello"' in line:
        reply["features"].remove("pipeline")
    for event in reply.get("events", []):
        if fault == "misreport" and event["event"] == "advanced" and event["frame"] >= 150:
            event["wait"] += 1
    print(json.dumps(reply), flush=True)
