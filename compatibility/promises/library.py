"""The library's headers. Clang lists what a release declares; any C compiler checks later headers against that.

The list holds types and no offsets, so it is good for every processor."""
from __future__ import annotations

import json
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any, Iterator


def includes(headers: list[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)


def enum_constants(node: dict[str, Any]) -> Iterator[str]:
    value = -1
    for constant in node["inner"]:
        if constant["kind"] == "EnumConstantDecl":
            given = [part["value"] for part in constant.get("inner", []) if part["kind"] == "ConstantExpr"]
            value = int(given[0]) if given else value + 1
            if constant["name"].startswith("GHOST_"):
                yield f"constant {constant['name']} {value}"


def declarations(include: Path) -> Iterator[str]:
    headers = sorted(path.relative_to(include).as_posix() for path in include.glob("ghost/*.h"))
    yield from (f"header {header}" for header in headers)

    def clang(*options: str) -> str:
        return subprocess.run(["clang", "-xc", "-std=c11", f"-I{include}", *options, "-"], input=includes(headers),
                              stdout=subprocess.PIPE, text=True, check=True).stdout

    for node in json.loads(clang("-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
        name = node.get("name", "")
        if node["kind"] == "EnumDecl":
            yield from enum_constants(node)
        elif name.startswith("ghost_") and node["kind"] == "RecordDecl":
            yield from (f"field {name}.{field['name']} {field['type']['qualType']}"
                        for field in node.get("inner", []) if field["kind"] == "FieldDecl")
        elif name.startswith("ghost_"):
            yield f"{'typedef' if node['kind'] == 'TypedefDecl' else 'function'} {name} {node['type']['qualType']}"
    for name, takes_arguments, body in sorted(re.findall(r"^#define (ghost_\w+)(\(?)(.*)$", clang("-E", "-dM"),
                                                         re.MULTILINE | re.IGNORECASE)):
        if takes_arguments:
            yield f"macro {name} ({body}"
        elif body.strip() and name != "GHOST_API":
            yield f"constant {name} {body.strip()}"


def assertion(condition: str, what: str) -> str:
    return f'_Static_assert({condition}, "changed: {what}");'


def same_type(expression: str, released: str) -> str:
    return f"__builtin_types_compatible_p(__typeof__({expression}), {released})"


def layout_assertions(struct: str, structs: dict[str, dict[str, str]]) -> Iterator[str]:
    fields = structs[struct]
    yield f"struct released_{struct} {{"
    for name, kind in fields.items():
        is_struct = kind.split("[")[0] in structs
        yield f"__typeof__({'struct released_' if is_struct else ''}{kind}) {name};"
    yield "};"
    for name, kind in fields.items():
        yield assertion(same_type(f"(({struct} *)0)->{name}", kind), f"the type of {struct}.{name}")
        yield assertion(f"offsetof({struct}, {name}) == offsetof(struct released_{struct}, {name})",
                        f"the offset of {struct}.{name}")
    if next(iter(fields)) != "size":
        yield assertion(f"sizeof({struct}) == sizeof(struct released_{struct})", f"the size of {struct}")


def checking_source(released: list[str]) -> Iterator[str]:
    structs: dict[str, dict[str, str]] = {}
    for line in released:
        kind, name, detail = f"{line} ".split(" ", 2)
        detail = detail.strip()
        if kind == "header":
            yield includes([name])
        elif kind == "constant":
            yield assertion(f"{name} == {detail}", name)
        elif kind == "macro":
            yield f"#ifndef {name}\n#error gone: {name}\n#endif\n#define {name}{detail}"
        elif kind == "field":
            struct, field = name.split(".")
            structs.setdefault(struct, {})[field] = detail
        else:
            yield assertion(same_type(name, detail), f"the type of {name}")
    for struct in structs:
        yield from layout_assertions(struct, structs)


def breaches(released: list[str], include: Path, compiler: str) -> list[str]:
    command = [*shlex.split(compiler), "-xc", "-std=c11", "-Werror", "-fsyntax-only", f"-I{include}", "-"]
    result = subprocess.run(command, input="\n".join(checking_source(released)), capture_output=True, text=True)
    errors = [line for line in result.stderr.splitlines() if "error" in line]
    return (errors or [f"{compiler} failed: {result.stderr}"]) if result.returncode else []
