"""Usage: man_page.py PROGRAM SUMMARY VERSION PAGE

Writes a man page from what PROGRAM --help and each PROGRAM COMMAND --help print, so that it cannot go stale.
"""
import re
import subprocess
import sys
from pathlib import Path

PROGRAMS = ("ghost", "ghost-conform", "ghost-shark", "ghost-bench")
LIST_HEADINGS = ("Options:", "Commands:")


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("~", r"\(ti")
    text = "".join(letter if letter.isascii() else rf"\[u{ord(letter):04X}]" for letter in text)
    return r"\&" + text if text.startswith(".") else text


def paragraphs(*command: str) -> list[list[str]]:
    text = subprocess.run([*command, "--help"], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return [block.splitlines() for block in re.split(r"\n\s*\n", text.strip())]


def entries(lines: list[str]) -> list[tuple[str, str]]:
    """The terms of a two-column list, each with its text, which may run over several lines."""
    found: list[tuple[str, str]] = []
    for line in lines:
        if match := re.fullmatch(r" {2,6}(\S.*?) {2,}(\S.*)", line):
            found.append((match[1], match[2]))
        else:
            found[-1] = (found[-1][0], f"{found[-1][1]} {line.strip()}")
    return found


def synopsis(lines: list[str]) -> list[str]:
    return [".nf", *(rf"\fB{escaped(line.removeprefix('Usage:').strip())}\fP" for line in lines), ".fi"]


def body(blocks: list[list[str]]) -> list[str]:
    page = []
    for lines in blocks:
        if lines[0] in LIST_HEADINGS:
            for term, text in entries(lines[1:]):
                page += [".TP", rf"\fB{escaped(term)}\fP", escaped(text)]
            continue
        page.append(".PP")
        for line in lines:
            page += [".EX", escaped(line), ".EE"] if line.startswith(" ") else [escaped(line)]
    return page


def man_page(program: str, summary: str, version: str) -> list[str]:
    name = Path(program).name
    usage, *blocks = paragraphs(program)
    page = [f'.TH {escaped(name.upper())} 1 "" "Ghost {version}" "Ghost/I3P"', ".nh", ".ad l",
            ".SH NAME", rf"{escaped(name)} \- {escaped(summary)}",
            ".SH SYNOPSIS", *synopsis(usage), ".SH DESCRIPTION", *body(blocks)]
    for command in (term for lines in blocks if lines[0] == "Commands:" for term, _ in entries(lines[1:])):
        command_usage, *command_blocks = paragraphs(program, command)
        page += [".SH " + escaped(f"{name} {command}".upper()), *synopsis(command_usage)]
        page += body(command_blocks)
    others = ", ".join(rf"\fB{escaped(other)}\fP(1)" for other in PROGRAMS if other != name)
    return [*page, ".SH SEE ALSO", others, ".PP", "The manual and the standard are in share/doc/ghost."]


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    Path(sys.argv[4]).write_text("\n".join(man_page(*sys.argv[1:4])) + "\n", encoding="ascii")
