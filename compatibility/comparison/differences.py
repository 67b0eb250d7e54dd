"""Says where two reports, or two captures, differ."""
from __future__ import annotations

import json
from itertools import zip_longest
from typing import Any, Collection, Iterator

from mutation.pcapng import Capture

# Wording that is quoted from the standard or a case, and what names the program rather than its findings.
NOT_FINDINGS = ("text", "title", "implementation", "rerun", "suite_version")


def labelled(items: list[Any]) -> dict[str, Any]:
    """By name if the items have one, so that one more item does not shift all that follow."""
    labels = []
    for item in items:
        fields = item if isinstance(item, dict) else {}
        labels.append(" ".join(str(fields[key]) for key in ("name", "id", "requirement", "game", "peer")
                               if key in fields))
    seen: dict[str, int] = {}
    result = {}
    for label, item in zip(labels, items):
        seen[label] = seen.get(label, 0) + 1
        result[label if label and seen[label] == 1 else f"{label} #{seen[label]}".strip()] = item
    return result


def shown(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 300 else text[:300] + "..."


def is_unbroken_requirement(path: str, item: Any) -> bool:
    return path == "requirements" and not item.get("violated") and item.get("verdict") not in ("fail", "error")


def report_differences(old: Any, new: Any, ignored: Collection[str], path: str = "") -> Iterator[str]:
    """What only the new report has is no difference if it is a key, or a requirement that is not broken."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in ignored:
                continue
            if key in new:
                yield from report_differences(old[key], new[key], ignored, f"{path}.{key}" if path else key)
            else:
                yield f"{path}.{key}: gone, was {shown(old[key])}"
    elif isinstance(old, list) and isinstance(new, list):
        before, after = labelled(old), labelled(new)
        for label in {**before, **after}:
            if label not in after:
                yield f"{path}[{label}]: gone, was {shown(before[label])}"
            elif label not in before:
                if not is_unbroken_requirement(path, after[label]):
                    yield f"{path}[{label}]: new, {shown(after[label])}"
            else:
                yield from report_differences(before[label], after[label], ignored, f"{path}[{label}]")
    else:
        yield f"{path}: {shown(old)} -> {shown(new)}"


def capture_difference(old: Capture, new: Capture) -> str:
    counts = f"({len(old.packets)} -> {len(new.packets)} packets)"
    for number, (before, after) in enumerate(zip_longest(old.packets, new.packets), 1):
        if before is None or after is None:
            return f"the captures agree until one ends {counts}"
        if before[0] != after[0]:
            return f"packet {number} has the time {before[0]} -> {after[0]} {counts}"
        if before != after:
            at = next(at for at, (one, other) in enumerate(zip(before[1], after[1])) if one != other)
            return (f"packet {number} differs from byte {at} of its block: "
                    f"{before[1][at:at + 16].hex()} -> {after[1][at:at + 16].hex()} {counts}")
    return "the captures differ outside their packets"
