"""Finds the mutants of a C file with libclang, and rewrites it so that switch.h can turn each one on.

The rewritten code evaluates each operand once, and can tell whether a mutant that is off would have made a difference.
"""
from __future__ import annotations

import hashlib
import re
from collections import Counter
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Diagnostic, Index, TranslationUnit, Type, TypeKind  # type: ignore

from .patches import MutantError
from .program import Generated

# An operator, its replacement, and the name of that change.
RELATIONAL = {"<": ("<=", "lt-to-le"), "<=": ("<", "le-to-lt"), ">": (">=", "gt-to-ge"), ">=": (">", "ge-to-gt"),
              "==": ("!=", "eq-to-ne"), "!=": ("==", "ne-to-eq")}
ARITHMETIC = {"+": ("-", "add-to-sub"), "-": ("+", "sub-to-add"), "*": ("+", "mul-to-add"), "/": ("*", "div-to-mul"),
              "%": ("/", "mod-to-div"), "<<": (">>", "shl-to-shr"), ">>": ("<<", "shr-to-shl"),
              "&": ("|", "bitand-to-bitor"), "|": ("&", "bitor-to-bitand"), "^": ("|", "xor-to-bitor")}
LOGICAL = {"&&": ("||", "and-to-or"), "||": ("&&", "or-to-and")}

UNSIGNED = (TypeKind.UCHAR, TypeKind.USHORT, TypeKind.UINT, TypeKind.ULONG, TypeKind.ULONGLONG)
SIGNED = (TypeKind.SCHAR, TypeKind.SHORT, TypeKind.INT, TypeKind.LONG, TypeKind.LONGLONG)
# Their other children must stay constant, or are types.
LAST_CHILD_ONLY = (CursorKind.CASE_STMT, CursorKind.CSTYLE_CAST_EXPR, CursorKind.COMPOUND_LITERAL_EXPR)
STATEMENT_HOLDERS = (CursorKind.COMPOUND_STMT, CursorKind.CASE_STMT, CursorKind.DEFAULT_STMT)
LOOPS = (CursorKind.FOR_STMT, CursorKind.WHILE_STMT)


class Node:
    """A cursor with its place. A macro's use counts as one piece, with nothing inside it."""

    def __init__(self, cursor: Cursor, macros: list[range]) -> None:
        self.cursor, self.kind, extent = cursor, cursor.kind, cursor.extent
        self.start: int = extent.start.offset
        self.end: int = max([extent.end.offset, *(macro.stop for macro in macros if extent.end.offset in macro)])
        self.is_macro = any(self.start in macro and self.end <= macro.stop for macro in macros)
        self.children = [] if self.is_macro else [Node(child, macros) for child in cursor.get_children()
                                                  if not child.kind.is_reference()]

    def bare(self) -> Node:
        """Without parentheses and implicit conversions."""
        if self.kind in (CursorKind.UNEXPOSED_EXPR, CursorKind.PAREN_EXPR) and len(self.children) == 1:
            return self.children[0].bare()
        return self

    def is_pointer(self) -> bool:
        return bool(self.cursor.type.get_canonical().kind == TypeKind.POINTER)

    def is_constant(self) -> bool:
        if self.is_macro:
            return self.cursor.type.get_canonical().kind in (*UNSIGNED, *SIGNED, TypeKind.BOOL)
        if self.kind == CursorKind.DECL_REF_EXPR:
            return bool(self.cursor.referenced.kind == CursorKind.ENUM_CONSTANT_DECL)
        return self.kind in (CursorKind.INTEGER_LITERAL, CursorKind.CXX_UNARY_EXPR)  # the second is sizeof


def narrower(integer: Type) -> tuple[str, str] | None:
    """The type of half the width, and the name of that change. Sizes are small, so they get one byte."""
    kind = integer.get_canonical().kind
    if kind not in UNSIGNED + SIGNED or integer.get_size() == 1:
        return None
    bits = 8 if integer.spelling.split()[-1] == "size_t" else integer.get_size() * 4
    return f"__{'U' if kind in UNSIGNED else ''}INT{bits}_TYPE__", f"narrow-to-{bits}"


class Rewriter:
    def __init__(self, name: str, source: bytes) -> None:
        self.name, self.source = name, source
        self.mutants: list[Generated] = []
        self.edits: list[tuple[int, int, str]] = []  # start, end and new text; at one offset, in the order made
        self.occurrences: Counter[str] = Counter()
        self.function = self.function_digest = ""

    def between(self, start: int, end: int) -> str:
        return " ".join(re.sub(r"(?s)/\*.*?\*/", " ", self.source[start:end].decode()).split())

    def text(self, node: Node) -> str:
        return self.between(node.start, node.end)

    def digest(self, *nodes: Node) -> str:
        return hashlib.sha256("\n".join(self.text(node).replace(" ", "") for node in nodes).encode()).hexdigest()

    def insert(self, offset: int, text: str) -> None:
        self.edits.append((offset, offset, text))

    def add(self, node: Node, operator: str, differs: str = "1", within: Node | None = None) -> str:
        """Makes a mutant, and returns the C that asks whether it is on."""
        name = f"{self.name}/{self.function}/{operator}-{self.digest(node, within or node)[:5]}"
        self.occurrences[name] += 1
        if self.occurrences[name] > 1:
            name += f"-{self.occurrences[name]}"
        line = self.source.count(b"\n", 0, node.start) + 1
        self.mutants.append(Generated(name, operator, line, self.text(node), self.function_digest))
        return f"MUTANT_IS_ON(MUTANT_FIRST + {len(self.mutants) - 1}, {differs})"

    def result(self, node: Node, changes: dict[str, str], within: Node | None = None) -> str:
        """Ends a statement expression that has its value in m_value; `changes` has each mutant's value."""
        return "".join(f"if ({self.add(node, operator, f'(__typeof__(m_value))({value}) != m_value', within)}) "
                       f"m_value = {value}; " for operator, value in changes.items()) + "m_value; })"

    def is_wrappable(self, node: Node) -> bool:
        """A macro with arguments need not be an expression."""
        return not node.is_macro or self.text(node).isidentifier()

    def condition(self, node: Node, parent: Node, forced: tuple[bool, ...], verb: str = "force") -> None:
        if not self.is_wrappable(node) or node.bare().is_constant():
            return
        self.insert(node.start, "({ int m_value = !!(")
        self.visit(node, parent)
        changes = {f"{verb}-{str(value).lower()}": str(int(value)) for value in forced}
        self.insert(node.end, "); " + self.result(node, changes))

    def constant(self, node: Node, parent: Node) -> None:
        changes = {"plus-one": "m_value + 1", "minus-one": "m_value - 1"}
        if self.text(node) in ("true", "false"):
            changes = {"flip": "!m_value"}
        self.insert(node.start, "({ __auto_type m_value = (")
        self.insert(node.end, "); " + self.result(node, changes, parent if parent.kind.is_expression() else None))

    def stored(self, value: Node, store: Node, target: Type, negate: bool = False) -> None:
        changes = {"negate": "-m_value"} if negate else {}
        narrow = narrower(target)
        if narrow and not value.bare().is_constant() and value.kind != CursorKind.INIT_LIST_EXPR:
            changes[narrow[1]] = f"({narrow[0]})m_value"
        if not changes or not self.is_wrappable(value):
            return self.visit(value, store)
        self.insert(value.start, "({ __auto_type m_value = (0, ")
        self.visit(value, store)
        self.insert(value.end, "); " + self.result(store, changes))

    def logical(self, node: Node, operator: str) -> None:
        """An operand is dropped by giving it the value that leaves the answer to the other."""
        left, right = node.children
        is_and = operator == "&&"
        self.insert(node.start, "({ int m_left = !!(")
        self.condition(left, node, (is_and,), "operand")
        swapped = self.add(node, LOGICAL[operator][1])
        self.edits.append((left.end, right.start, f"); m_left {'!=' if is_and else '=='} {swapped} ? !!("))
        self.condition(right, node, (is_and,), "operand")
        self.insert(node.end, ") : m_left; })")

    def calculation(self, node: Node, parent: Node, operator: str) -> None:
        left, right = node.children
        replacement, name = {**RELATIONAL, **ARITHMETIC}[operator]
        changes = {name: f"m_left {replacement} m_right"}
        narrow = narrower(left.bare().cursor.type)
        if (narrow and operator in RELATIONAL and parent.kind != CursorKind.FOR_STMT
                and not left.bare().is_constant() and not right.bare().is_constant()):
            changes[narrow[1]] = f"({narrow[0]})m_left {operator} ({narrow[0]})m_right"
        self.insert(node.start, "({ __auto_type m_left = (0, ")
        self.visit(left, node)
        self.edits.append((left.end, right.start, "); __auto_type m_right = (0, "))
        self.visit(right, node)
        self.insert(node.end, f"); __auto_type m_value = m_left {operator} m_right; " + self.result(node, changes))

    def binary(self, node: Node, parent: Node) -> None:
        left, right = node.children
        operator = self.between(left.end, right.start)
        if operator in LOGICAL:
            self.logical(node, operator)
        elif operator in RELATIONAL or (operator in ARITHMETIC and not right.is_pointer()):
            self.calculation(node, parent, operator)
        elif operator in ("=", "+=", "-="):
            self.visit(left, node)
            self.stored(right, node, left.cursor.type, negate=operator != "=" and not left.is_pointer())
        else:
            self.visit(left, node)
            self.visit(right, node)

    def statement(self, node: Node, parent: Node) -> None:
        is_jump = node.kind in (CursorKind.BREAK_STMT, CursorKind.CONTINUE_STMT) or self.text(node) == "return"
        if is_jump or (node.kind.is_expression() and node.kind != CursorKind.CSTYLE_CAST_EXPR):
            self.insert(node.start, f"if ({self.add(node, 'drop')}) {{}} else ")
        self.visit(node, parent)

    def loop(self, node: Node) -> None:
        *head, body = node.children
        for part in head:
            if node.kind == CursorKind.WHILE_STMT or (self.between(node.start, part.start).endswith(";")
                                                      and self.between(part.end, body.start).startswith(";")):
                self.condition(part, node, (False,))
            else:
                self.visit(part, node)
        self.statement(body, node)

    def variable(self, node: Node) -> None:
        is_static = node.cursor.storage_class.name == "STATIC"
        if node.children and not is_static and self.between(node.start, node.children[-1].start).endswith("="):
            self.stored(node.children[-1], node, node.cursor.type)

    def visit(self, node: Node, parent: Node) -> None:
        kind, children = node.kind, node.children
        if kind == CursorKind.UNEXPOSED_EXPR and len(children) == 1:  # a conversion, or a field's initialiser
            if not (node.is_pointer() and node.bare().is_constant()):
                self.visit(children[0], node if node.start < children[0].start else parent)
        elif node.is_constant():
            if self.is_wrappable(node):
                self.constant(node, parent)
        elif not children or self.text(node).startswith(("{0}", "__builtin_prefetch")):
            return
        elif kind in (CursorKind.BINARY_OPERATOR, CursorKind.COMPOUND_ASSIGNMENT_OPERATOR):
            self.binary(node, parent)
        elif kind in (CursorKind.IF_STMT, CursorKind.CONDITIONAL_OPERATOR):
            self.condition(children[0], node, (True, False))
            for branch in children[1:]:
                (self.statement if kind == CursorKind.IF_STMT else self.visit)(branch, node)
        elif kind in LOOPS:
            self.loop(node)
        elif kind == CursorKind.VAR_DECL:
            self.variable(node)
        elif not kind.is_declaration():
            is_designator = kind == CursorKind.UNEXPOSED_EXPR and self.text(node)[:1] in ".["
            for child in children[-1:] if kind in LAST_CHILD_ONLY or is_designator else children:
                (self.statement if kind in STATEMENT_HOLDERS else self.visit)(child, node)

    def rewritten(self) -> str:
        pieces, done = [], 0
        for start, end, text in sorted(self.edits, key=lambda edit: edit[0]):
            pieces += [self.source[done:start].decode(), text]
            done = end
        return "".join(pieces) + self.source[done:].decode()


def rewrite(file: Path, name: str, flags: list[str]) -> tuple[list[Generated], str]:
    """The file's mutants, and its new text, in which they are numbered from MUTANT_FIRST."""
    unit = Index.create().parse(str(file), flags, options=TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD)
    for problem in unit.diagnostics:
        if problem.severity >= Diagnostic.Error:
            raise MutantError(f"libclang cannot read {file}: {problem.spelling}")
    own = [cursor for cursor in unit.cursor.get_children()
           if cursor.kind in (CursorKind.MACRO_INSTANTIATION, CursorKind.FUNCTION_DECL)
           and cursor.location.file and cursor.location.file.name == str(file)]
    macros = [range(cursor.extent.start.offset, cursor.extent.end.offset) for cursor in own
              if cursor.kind == CursorKind.MACRO_INSTANTIATION]
    rewriter = Rewriter(name, file.read_bytes())
    for function in own:
        if function.kind == CursorKind.FUNCTION_DECL and function.is_definition():
            body = Node(list(function.get_children())[-1], macros)
            rewriter.function, rewriter.function_digest = function.spelling, rewriter.digest(body)[:8]
            rewriter.visit(body, body)
    return rewriter.mutants, rewriter.rewritten()
