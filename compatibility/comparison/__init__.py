"""Compares the current build with a release: see docs/compatibility.md."""
