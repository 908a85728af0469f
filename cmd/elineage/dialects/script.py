"""Splits a script into statements. Each is an object with these members:

line     Where it starts, from 1.
raw      Its text.
words    Its text as words.py spells it.

It also has one of these:

tree        Its parse tree.
unfollowed  What in it cannot be followed, though it is sound.
failure     Why it does not parse. `line` is then that of the fault.
"""

from collections.abc import Iterator

from sqlglot.errors import ParseError, TokenError
from sqlglot.tokens import Token, TokenType

from dialect import Dialect
from nodes import Node, NotFollowed, depth_of, node, strings
from queries import Queries
from routines import function_defined, open_blocks
from statements import OTHER, translate
from variables import Variables
from words import exact_name, is_string, open_commands, spell_words

JINJA = "this is a Jinja template; run `dbt compile`, and scan target/manifest.json or the files in target/compiled"

# It is SQL_TOO_DEEP in tree.h.
TOO_DEEP = "the statement is nested too deeply, or has too many joins or unions; split it into views"

# jansson reads no JSON that is deeper than 2,048, and the answer has two levels around the tree.
MOST_DEPTH = 2040


def first_line(text: object) -> str:
    return str(text).partition("\n")[0][:200]


class Script:
    def __init__(self, dialect: Dialect, sql: str) -> None:
        self.dialect = dialect
        self.sql = sql
        self.variables = Variables(dialect)

    def tree_of(self, tokens: list[Token]) -> Node:
        """sqlglot parses few functions, and none need be: what one reads is judged from its words."""
        function = function_defined(tokens)
        if function:
            return node("CreateFunctionStmt", funcname=strings([function]))
        if tokens[0].text.lower() in ("call", "exec", "execute"):
            return node("OtherStmt", is_call=True)
        tree = translate(Queries(self.dialect, tokens[0].line), self.dialect.parse(tokens, self.sql))
        used = self.variables.used_by(tokens)
        if used and tree is not OTHER:
            raise NotFollowed(f"the variable {min(used)}")
        return tree

    def outcome(self, tokens: list[Token]) -> Node:
        try:
            tree = self.tree_of(tokens)
        except ParseError as error:
            detail = error.errors[0] if error.errors else {}
            near = f" at or near \"{first_line(detail['highlight'])}\"" if detail.get("highlight") else ""
            return {"failure": f"this does not parse as {self.dialect.name}{near}",
                    "line": detail.get("line") or tokens[0].line}
        except NotFollowed as reason:
            writes = "".join(f" insert into {exact_name(name)}" for name in reason.written)
            return {"unfollowed": first_line(reason), "words": spell_words(self.dialect, tokens) + writes}
        except RecursionError:
            return {"failure": TOO_DEEP}
        except Exception as error:  # sqlglot raises all kinds on odd text, and the other statements still count.
            return {"failure": f"sqlglot could not read this: {type(error).__name__}: {first_line(error)}"}
        return {"tree": tree} if depth_of(tree) <= MOST_DEPTH else {"failure": TOO_DEEP}

    def statement(self, tokens: list[Token]) -> Node:
        raw = self.sql[tokens[0].start:tokens[-1].end + 1]
        self.variables.note(open_commands(self.dialect, tokens), raw)
        return {"line": tokens[0].line, "raw": raw, "words": spell_words(self.dialect, tokens), **self.outcome(tokens)}


def split(dialect: Dialect, tokens: list[Token]) -> Iterator[list[Token]]:
    """A semicolon ends a statement, unless it is in the body of a function."""
    statement: list[Token] = []
    for token in tokens:
        if token.token_type != TokenType.SEMICOLON:
            statement.append(token)
        elif function_defined(statement) and open_blocks(dialect, statement):
            statement.append(token)
        elif statement:
            yield statement
            statement = []
    if statement:
        yield statement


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
    return [script.statement(statement) for statement in split(dialect, tokens)]
