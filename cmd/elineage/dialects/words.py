"""Spells a statement's words as PostgreSQL would, so that elineage can guess what one that is not followed reads and
writes (lib/ops/lineage/sql/guess.h). The result need not be valid SQL."""

import re

from sqlglot.errors import TokenError
from sqlglot.tokens import Token, TokenType

from dialect import Dialect

# Inside double quotes, this says that the rest is a table's whole name as lineage has it. See SQL_EXACT_NAME.
EXACT = "\x01"

# How deep to look into quotes within quotes, as in a procedure's body that builds a statement.
MOST_QUOTES = 4

# After one of these in ALTER, the table has columns or rows that its definition does not tell of.
ALTERING = frozenset("add append as attach change drop exchange move query rename replace swap switch update "
                     "using".split())

# The words that come before the name of a table that is written, or altered, and those that only seem to be one.
WRITING: tuple[str, ...] = (" insert", " merge", " overwrite", " overwrite table", " cache table", " lazy table")
ALTERED = (" table", " view", " rename to", " swap with", " switch to")
MOVED = {"rename": (" to",), "exchange": (" tables", " and")}  # By the first word of the statement.
NOT_TABLES = frozenset("( * all first ignore into or overwrite row table values".split())


def is_word(token: Token) -> bool:
    if token.token_type == TokenType.IDENTIFIER:
        return True
    return not is_string(token) and re.fullmatch(r"[\w$]+", token.text) is not None


def is_string(token: Token) -> bool:
    return bool(token.token_type.name.endswith("STRING"))


def lower_words(tokens: list[Token]) -> list[str]:
    """For finding keywords, so a token that is in quotes is empty."""
    return ["" if is_string(token) or token.token_type == TokenType.IDENTIFIER else token.text.lower()
            for token in tokens]


def open_commands(dialect: Dialect, tokens: list[Token]) -> list[Token]:
    """sqlglot makes one string of all that follows a word such as REPLACE or FETCH. This puts its tokens back."""
    commands = dialect.rules.tokenizer_class.COMMANDS
    opened = []
    for at, token in enumerate(tokens):
        opens_statement = at == 1 or (at > 1 and tokens[at - 2].token_type in (TokenType.SEMICOLON, TokenType.BEGIN))
        if opens_statement and tokens[at - 1].token_type in commands and is_string(token):
            opened += open_commands(dialect, dialect.tokenize(token.text))
        else:
            opened.append(token)
    return opened


def name_length(dialect: Dialect, tokens: list[Token], start: int) -> int:
    """How many tokens make the name that starts here. BigQuery's may have dashes."""
    end = start + 1
    while end + 1 < len(tokens) and is_word(tokens[end + 1]):
        touches = tokens[end - 1].end + 1 == tokens[end].start
        is_dash = tokens[end].token_type == TokenType.DASH and touches and dialect.name == "bigquery"
        if tokens[end].token_type != TokenType.DOT and not is_dash:
            break
        end += 2
    return end - start


def exact_name(name: str) -> str:
    return '"' + EXACT + name.replace('"', '""') + '"'


def spell_name(dialect: Dialect, tokens: list[Token]) -> str:
    first = tokens[0]
    if len(tokens) == 1 and first.token_type != TokenType.IDENTIFIER:
        is_plain = first.token_type != TokenType.VAR or (first.text.islower() and len(first.text) < 64)
        if is_plain or (not dialect.keeps_case and len(first.text) < 64):
            return str(first.text)
    if dialect.name == "bigquery":
        parts = [(part, False) for part in "".join(token.text for token in tokens).split(".")]
    else:
        parts = [(token.text, token.token_type == TokenType.IDENTIFIER) for token in tokens[::2]]
    return exact_name(".".join(dialect.spell_table(parts)))


def spell_string(dialect: Dialect, text: str, quotes: int) -> str:
    if quotes >= MOST_QUOTES or " " not in text:
        return "''"
    try:
        inside = spell_words(dialect, dialect.tokenize(text), quotes + 1)
    except TokenError:
        inside = text
    return f"$q{quotes}$ {inside} $q{quotes}$"


def with_into(words: list[str]) -> list[str]:
    """Puts INSERT INTO before each table that is written in a way that PostgreSQL does not have."""
    lower = [word.lower() for word in words]
    openings = WRITING
    if lower[:1] == ["alter"] and not ALTERING.isdisjoint(lower):
        openings += ALTERED
    if lower:
        openings += MOVED.get(lower[0], ())
    result = []
    for at, word in enumerate(words):
        before = " " + " ".join(lower[max(at - 2, 0):at])
        if before.endswith(openings) and lower[at] not in NOT_TABLES:
            result.append("insert into")
        is_noise = lower[at] in ("table", "overwrite") and before.endswith((" insert", " into", " overwrite"))
        if lower[at] == "stream" and before.endswith((" create", " replace")):
            result.append("view")
        elif not is_noise:
            result.append(word)
    return result


def spell_words(dialect: Dialect, tokens: list[Token], quotes: int = 0) -> str:
    tokens = open_commands(dialect, tokens)
    words = []
    at = 0
    while at < len(tokens):
        token = tokens[at]
        length = name_length(dialect, tokens, at) if is_word(token) else 1
        if is_word(token):
            words.append(spell_name(dialect, tokens[at:at + length]))
        elif is_string(token):
            words.append(spell_string(dialect, token.text, quotes))
        elif token.token_type != TokenType.HASH:  # SQL Server's #t is named t.
            words.append(token.text)
        at += length
    return " ".join(with_into(words))
