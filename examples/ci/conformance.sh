#!/bin/sh
# Usage: conformance.sh ARCHIVE ADAPTER-COMMAND...
# One step for any CI system: unpacks ghost-conform, and runs the suite on your implementation. It needs no root, and
# fails if a case does. Publish conformance/junit.xml as the test report, and keep the folder as an artifact.
set -eu
archive=$1
shift

suite=$(mktemp -d)
trap 'rm -rf "$suite"' EXIT
tar -xzf "$archive" -C "$suite" --strip-components=1
mkdir -p conformance

# --require keeps an adapter that declares no features from passing with nothing judged. Add the levels that you claim.
"$suite/bin/ghost-conform" run --require i3p --junit conformance/junit.xml --html conformance/report.html -- "$@"
