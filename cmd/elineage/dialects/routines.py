"""Recognises the definition of a function by its words, and finds where its body ends."""

from sqlglot.tokens import Token

from dialect import Dialect
from words import lower_words, open_commands

# The words that may come between CREATE and FUNCTION. MySQL also has DEFINER = user@host there.
MODIFIERS = frozenset("aggregate alter editionable external or replace secure temp temporary".split())


def function_defined(tokens: list[Token]) -> str:
    """The name, less its schema, of the function or macro that the statement creates. It is empty for any other."""
    words = lower_words(tokens[:40])
    if words[:1] != ["create"]:
        return ""
    for at, word in enumerate(words[1:], start=1):
        if word in ("function", "macro"):
            start = at + 4 if words[at + 1:at + 4] == ["if", "not", "exists"] else at + 1
            return last_part(tokens[start:])
        if word in ("(", "as") or (word not in MODIFIERS and "definer" not in words[:at + 1]):
            break
    return ""


def last_part(tokens: list[Token]) -> str:
    """Of the name that the tokens start with. BigQuery's may have dashes, or be all in one pair of backticks."""
    at = 0
    while at + 2 < len(tokens) and tokens[at + 1].text in (".", "-"):
        at += 2
    return str(tokens[at].text).lower().split(".")[-1] if tokens else ""


def open_blocks(dialect: Dialect, tokens: list[Token]) -> int:
    """How many of BEGIN and CASE have yet to meet their END."""
    words = lower_words(open_commands(dialect, tokens))
    if dialect.name == "oracle" and "begin" not in words:  # It declares its variables before BEGIN.
        return 1
    count = 0
    for before, word, after in zip(["", *words], words, [*words[1:], ""]):
        if word == "begin" or (word == "case" and before != "end"):
            count += 1
        elif word == "end" and after not in ("for", "if", "loop", "repeat", "while"):
            count -= 1
    return max(count, 0)
