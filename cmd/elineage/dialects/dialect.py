"""One dialect: sqlglot's tokenizer and parser for it, and the rules by which its names are spelled."""

import string

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import Dialects
from sqlglot.tokens import Token

# dbt's adapters that sqlglot knows by another name.
ADAPTERS = {"glue": "spark", "fabricspark": "spark", "mariadb": "mysql", "sqlserver": "tsql", "synapse": "tsql"}

# elineage compares names with only these letters in either case, so no others may be changed.
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class UnknownDialect(Exception):
    pass


class Dialect:
    def __init__(self, name: str) -> None:
        known = sorted(each.value for each in Dialects if each.value)
        self.name = ADAPTERS.get(name.lower(), name.lower())
        if self.name not in known:
            raise UnknownDialect(f"sqlglot knows no such dialect, only {', '.join(known)}")
        self.rules = sqlglot.Dialect.get_or_raise(self.name)

        strategy = self.rules.normalization_strategy.name
        self.ignores_case: bool = strategy.startswith("CASE_INSENSITIVE") or self.name == "mysql"
        self.folds_up: bool = strategy == "UPPERCASE"
        self.keeps_case: bool = strategy == "CASE_SENSITIVE" and not self.ignores_case

        # sqlglot rewrites calls and paths so that it can translate them, and may drop a column on the way.
        # Without its table of functions it leaves each call as it was written.
        self.rules.parser_class.FUNCTIONS.clear()
        self.rules.parser_class.SUPPORTS_IMPLICIT_UNNEST = False
        setattr(self.rules, "to_json_path", lambda path: path)

    def tokenize(self, sql: str) -> list[Token]:
        return list(self.rules.tokenize(sql))

    def parse(self, tokens: list[Token], sql: str) -> exp.Expression:
        """The tokens are those of one statement in `sql`."""
        tree = self.rules.parser().parse(tokens, sql)[0]
        assert tree is not None
        return tree

    def spell(self, name: str, is_quoted: bool) -> str:
        """A name as lineage has it, which is in lower case unless the engine would then take it for another."""
        if self.keeps_case:
            return name
        if not is_quoted or self.ignores_case or (self.folds_up and name == name.upper()):
            return name.translate(ASCII_LOWER)
        return name

    def name_of(self, identifier: exp.Expression) -> str:
        return self.spell(identifier.name, bool(identifier.args.get("quoted")))

    def spell_table(self, parts: list[tuple[str, bool]]) -> list[str]:
        """Each part is a name, and whether it is in quotes. BigQuery heeds the case of tables, but not of CTEs."""
        if self.name == "bigquery" and len(parts) > 1:
            return [name for name, _ in parts]
        return [self.spell(name, is_quoted) for name, is_quoted in parts]

    def identity_of(self, identifier: exp.Expression) -> str:
        """What the engine itself compares. Unlike `name_of`, it tells Snowflake's "t" from t."""
        return str(self.rules.normalize_identifier(identifier.copy()).name)
