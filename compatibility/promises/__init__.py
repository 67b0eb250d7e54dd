"""What a release offered and wrote, as lists of facts: see docs/compatibility.md."""
