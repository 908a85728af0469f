"""The variables of a script that may hold what was read from a table.

A statement that uses one is not followed, since it would take the variable for a column or for a constant.
"""

import re

from sqlglot.tokens import Token, TokenType

from dialect import Dialect
from words import is_string, lower_words

DECLARING = ("begin", "declare", "execute", "for", "let", "set")

# After one of these, @v = x is a comparison.
COMPARING = ("(", "and", "having", "if", "not", "on", "or", "when", "where", "while")

# In these dialects SELECT INTO makes a table, unless the name has an @.
INTO_MAKES_TABLE = ("fabric", "postgres", "redshift", "tsql")


def names_in(tokens: list[Token]) -> set[str]:
    """Those in strings count too, as in DuckDB's getvariable('v'). After a sign such as @, even a keyword is a name."""
    texts = []
    for at, token in enumerate(tokens):
        follows_sign = at > 0 and tokens[at - 1].text in ("@", "$", ":")
        if follows_sign or is_string(token) or token.token_type in (TokenType.VAR, TokenType.IDENTIFIER):
            texts.append(token.text)
    return set(re.findall(r"[^\W\d]\w*", " ".join(texts).lower()))


def set_by_operator(words: list[str]) -> set[str]:
    """As in MySQL's `select @v := x from t`, and SQL Server's `select @v = x from t`."""
    if "from" not in words and "update" not in words:
        return set()
    return {name for before, sign, name, operator in zip(words, words[1:], words[2:], words[3:])
            if sign == "@" and (operator == ":=" or (operator == "=" and before not in COMPARING))}


class Variables:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.names: set[str] = set()

    def used_by(self, tokens: list[Token]) -> set[str]:
        return self.names & names_in(tokens)

    def set_by_into(self, tokens: list[Token]) -> set[str]:
        """As in `select x into v from t`, and `fetch c into v`."""
        words = lower_words(tokens)
        names: set[str] = set()
        for at in range(1, len(words) - 1):
            if words[at] != "into" or words[at - 1] in ("insert", "merge"):
                continue
            if "select" not in words[:at] and "fetch" not in words[:at]:
                continue
            if words[at + 1] == "@" or self.dialect.name not in INTO_MAKES_TABLE:
                end = words.index("from", at) if "from" in words[at:] else len(words)
                names |= names_in(tokens[at:end])
        return names

    def set_by_declaration(self, tokens: list[Token], raw: str) -> set[str]:
        """All the names before the first SELECT, and after INTO, in a statement such as DECLARE or SET."""
        before, *query = re.split(r"(?i)\bselect\b", raw, maxsplit=1)
        if tokens[0].text.lower() not in DECLARING or not (query or self.used_by(tokens)):
            return set()
        targets = before + " ".join(re.findall(r"(?is)\binto\b.*", raw))
        return set(re.findall(r"[^\W\d]\w*", targets.lower())) & names_in(tokens)

    def note(self, tokens: list[Token], raw: str) -> None:
        """Adds those that a statement sets. It may use them too, so this comes before `used_by`."""
        self.names |= self.set_by_declaration(tokens, raw)
        self.names |= self.set_by_into(tokens) | set_by_operator(lower_words(tokens))
