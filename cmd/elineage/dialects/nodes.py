"""The parse trees that elineage reads: libpg_query's, with the additions that lib/ops/lineage/sql/tree.h lists."""

from collections.abc import Iterable

from sqlglot import exp

Node = dict[str, object]

STAR: Node = {"A_Star": {}}

# The name of a column that the engine names by a rule of its own. It is UNNAMED_COLUMN in unnamed.h.
UNNAMED = "(unnamed)"


class NotFollowed(Exception):
    """The statement is sound, but its lineage cannot be told.

    `what` completes "... is not followed". `written` names the tables that it may write, if its words do not tell.
    """

    def __init__(self, what: str, written: Iterable[str] = ()) -> None:
        super().__init__(what)
        self.written = list(written)


def body(**fields: object) -> Node:
    """Like libpg_query, leaves out whatever is empty or false."""
    return {name: value for name, value in fields.items() if value}


def node(kind: str, /, **fields: object) -> Node:
    return {kind: body(**fields)}


def strings(names: Iterable[str]) -> list[Node]:
    return [{"String": {"sval": name}} for name in names]


def target(name: str, value: object) -> Node:
    return node("ResTarget", name=name, val=value)


def computed(*arguments: object, **clauses: object) -> Node:
    """A value that is computed from the arguments, as a call of a function with no name."""
    return node("FuncCall", funcname=strings([""]), args=list(arguments), **clauses)


def depth_of(tree: Node) -> int:
    """How many levels of objects and lists it has as JSON."""
    depth = 0
    level: list[object] = [tree]
    while level:
        depth += 1
        members = [member for each in level if isinstance(each, dict) for member in each.values()]
        level = members + [item for each in level if isinstance(each, list) for item in each]
    return depth


def expect_only(tree: exp.Expression, parts: str) -> None:
    """Any part of a clause that is not known here may bring in columns, so it must not be passed over."""
    for name, value in tree.args.items():
        if value and name not in parts.split():
            raise NotFollowed(f"{name.strip('_').upper().replace('_', ' ')} in this {tree.key.upper()}")
