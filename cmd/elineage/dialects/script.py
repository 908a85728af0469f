"""Splits a script into statements. Each is an object with these members:

line     Where it starts, from 1.
raw      Its text.
words    Its text as words.py spells it.

It also has one of these:

tree        Its parse tree.
unfollowed  What in it cannot be followed, though it is sound.
failure     Why it does not parse. `line` is then that of the fault.
"""

import itertools
import re

from sqlglot.errors import ParseError, TokenError
from sqlglot.tokens import Token, TokenType

from dialect import Dialect
from nodes import Node, NotFollowed
from queries import Queries
from statements import OTHER, translate
from words import exact_name, is_string, spell_words

JINJA = "this is a Jinja template; run `dbt compile`, and scan target/manifest.json or the files in target/compiled"


def first_line(text: object) -> str:
    return str(text).partition("\n")[0][:200]


def names_in(tokens: list[Token]) -> set[str]:
    """Those in strings count too, since sqlglot makes a string of all that follows a command such as DECLARE."""
    text = " ".join(token.text for token in tokens if is_string(token) or token.token_type in (
        TokenType.VAR, TokenType.IDENTIFIER))
    return set(re.findall(r"[^\W\d]\w*", text.lower()))


class Script:
    def __init__(self, dialect: Dialect, sql: str) -> None:
        self.dialect = dialect
        self.sql = sql
        self.variables: set[str] = set()  # Those that may hold what was read from a table.

    def note_variables(self, tokens: list[Token], raw: str) -> None:
        """A later statement could take such a variable for a column, or for a constant."""
        if tokens[0].text.lower() not in ("begin", "declare", "execute", "for", "let", "set"):
            return
        before, *query = re.split(r"(?i)\bselect\b", raw, maxsplit=1)
        if query or self.variables & names_in(tokens):
            targets = before + " ".join(re.findall(r"(?is)\binto\b.*", raw))
            self.variables |= set(re.findall(r"[^\W\d]\w*", targets.lower())) & names_in(tokens)

    def outcome(self, tokens: list[Token], raw: str) -> Node:
        try:
            tree = translate(Queries(self.dialect, tokens[0].line), self.dialect.parse(tokens, self.sql))
        except ParseError as error:
            detail = error.errors[0] if error.errors else {}
            near = f" at or near \"{first_line(detail['highlight'])}\"" if detail.get("highlight") else ""
            return {"failure": f"this does not parse as {self.dialect.name}{near}",
                    "line": detail.get("line") or tokens[0].line}
        except NotFollowed as reason:
            writes = "".join(f" insert into {exact_name(name)}" for name in reason.written)
            return {"unfollowed": first_line(reason), "words": spell_words(self.dialect, tokens) + writes}
        except RecursionError:
            return {"failure": "the statement is nested too deeply; split it into views"}
        except Exception as error:  # sqlglot raises all kinds on odd text, and the other statements still count.
            return {"failure": f"sqlglot could not read this: {type(error).__name__}: {first_line(error)}"}

        used = self.variables & names_in(tokens)
        if used and tree is not OTHER:
            return {"unfollowed": f"the variable {min(used)}"}
        return {"tree": tree}

    def statement(self, tokens: list[Token]) -> Node:
        raw = self.sql[tokens[0].start:tokens[-1].end + 1]
        result = {"line": tokens[0].line, "raw": raw, "words": spell_words(self.dialect, tokens),
                  **self.outcome(tokens, raw)}
        self.note_variables(tokens, raw)
        return result


def statements_of(dialect: Dialect, sql: str) -> list[Node]:
    whole = {"line": 1, "raw": sql, "words": sql}
    try:
        tokens = dialect.tokenize(sql)
    except TokenError:
        return [{**whole, "failure": "a quote or a comment is not closed"}]
    for token in tokens:
        if sql[token.start:token.start + 2] in ("{{", "{%") and not is_string(token):
            return [{**whole, "failure": JINJA, "line": token.line}]

    script = Script(dialect, sql)
    groups = itertools.groupby(tokens, key=lambda token: bool(token.token_type == TokenType.SEMICOLON))
    return [script.statement(list(group)) for is_semicolon, group in groups if not is_semicolon]
