"""Random expressions of each type, in etide's words and in DuckDB's, and rows to compute them over.

A form is one text for both, or a pair where they differ. In it {whole} stands for a random
expression of that type, {unit} for one of the WORDS of that name, and {0} for the first of those
again. No form can fail on these rows, and a double is never used where its last digit would matter.
"""

import datetime
import random
import re
from typing import Any, NamedTuple

COLUMNS = {"id": "bigint", "n": "bigint", "k": "integer", "x": "decimal(9,2)", "s": "text", "u": "text",
           "t": "timestamptz", "w": "timestamptz", "b": "boolean"}
TEXTS = ["", "a", "aa", "banana", "Ab, aB,", " é a ", "/item/17?q=red", "a,b,,c", "Zoë ÅÉ", "日本a語", "x_%y", "a\tb\n"]

Form = str | tuple[str, str]

LEAVES: dict[str, list[Form]] = {
    "whole": ["n", "n", "k", "{count}"],
    "small": ["k", "{count}", "{count}"],
    "decimal": ["x", "x", "0.5", "2.25", "(-7.50)"],
    "real": ["x", "n"],
    "text": ["s", "s", "u", "{word}"],
    "time": ["t", "w", "timestamptz '2026-03-28 23:45:10+00'"],
    "truth": ["b", "(s is null)"],
}
FORMS: dict[str, list[Form]] = {
    "small": ["sign({whole})::integer", "({whole} % 6)::integer", "strpos({text}, {word})::integer"],
    "whole": [
        "({whole} + {whole})", "({whole} - {small} * 3)", "abs({whole})", "length({text})", "strpos({text}, {text})",
        ("floor({decimal})", "floor({0})::bigint"), ("ceil({decimal})", "ceil({0})::bigint"),
        "cast({decimal} as bigint)", "{truth}::bigint", "least({whole}, {whole})", "greatest({whole}, k, {whole})",
        "coalesce({whole}, {whole})", "nullif({whole}, {small})", "case when {truth} then {whole} else {whole} end",
        "{part}({time})", "{part}({time})", "date_diff({unit}, {time}, {time})", "date_diff({unit}, {time}, {time})",
        "epoch_ms({time})", "({whole}::varchar)::bigint",
    ],
    "decimal": [
        "({decimal} + {decimal})", "({decimal} - {whole} % 1000)", "({decimal} * {small})", "round({decimal}, 1)",
        "cast({decimal} as decimal(18,1))", "greatest({decimal}, {decimal})", "({decimal} % 7)",
        "({whole} % 1000)::decimal(9,3)",
    ],
    "real": [
        "sqrt(abs({decimal}))", "ln(abs({decimal}) + 1)", "exp({small})", "pow(abs({decimal}) + 1, {small})",
        "pow(abs({decimal}), 0.3)", ("({decimal} / {small})", "({0} / nullif({1}, 0))"), "{decimal}::double",
        "epoch({time})",
        ("({time} - {time})", "(epoch_us({0}) - epoch_us({1})) / 1e6"),
        ("epoch({time} - {time})", "(epoch_us({0}) - epoch_us({1})) / 1e6"),
    ],
    "text": [
        # For a start before the text's own, DuckDB answers differently when all the text is ASCII.
        "substr({text}, {small})", "substr({text} || 'abcdefghi', {small}, abs({small}))", "left({text}, {small})",
        "right({text}, {small})", "replace({text}, {word}, {text})", "split_part({text}, {separator}, {nonzero})",
        "concat({text}, {whole}, {truth})", "({text} || {text})", "ltrim({text})", "rtrim({text})",
        "ltrim({text}, {word})", "rtrim({text}, {word})", "trim({text}, {word})", "lpad({text}, {small} * 2, 'é-')",
        "rpad({text}, {small} * 2, '.')", "upper({text})", "lower({text})", "coalesce({text}, {word})",
        "{time}::date::varchar",
    ],
    "time": [
        "({time} {plus} {interval})", "({time} {plus} {interval})", "({interval} + {time})",
        "({time} + interval ({small}) {interval_unit})", "({time} - {small} * interval '90 seconds')",
        "date_trunc({unit}, {time})", "date_trunc({unit}, {time})", "least({time}, {time})",
        "to_timestamp(1774740000 + {small} * 3600)", "{time}::timestamptz",
        ("date({time})::timestamp", "date({0})::timestamptz"),
        ("epoch_ms(1774740000250 + {small})", "to_timestamp((1774740000250 + {0}) / 1000)"),
    ],
    "truth": [
        "({whole} {order} {whole})", "({decimal} {order} {whole})", "({time} {order} {time})", "({text} = {text})",
        "({truth} and {truth})", "({truth} or {truth})", "(not {truth})", "({whole} in (1, k, {whole}))",
        "({decimal} between 0 and {whole})", "({text} like {like})", "({text} not ilike {like})",
        "contains({text}, {text})", "starts_with({text}, {word})", "ends_with({text}, {word})", "{small}::boolean",
        ("({time} - w > interval '36 hours')", "(epoch({0}) - epoch(w) > 129600)"),
    ],
}
# Those that `emetric sql` refuses.
FORMS_WITHOUT_SQL: dict[str, list[Form]] = {
    "whole": ["try_cast({text} as bigint)", "array_length(items)", ("items[0].n", "items[1].n"), "items[-2].n"],
    "text": [
        "substr('abcdefghi' || {text}, {small}, {small})", "split_part({text}, {word}, {small})",
        "left(sha256({text}), 9)",
        "regexp_extract({text}, {regex})", "regexp_extract({text}, {regex}, 1, 'i')",
        "regexp_replace({text}, {regex}, '<\\1>')", "regexp_replace({text}, {regex}, '\\0-', 'g')",
        "('at ' || strftime({time}, {format}))", ("items[abs(k)].sku", "items[abs(k) + 1].sku"),
    ],
    "time": [("strptime(strftime({time}, '%d/%m/%Y %I.%M %p %z'), '%d/%m/%Y %I.%M %p %z')",
              "strptime(strftime({0}, '%d/%m/%Y %I.%M %p %z'), '%d/%m/%Y %I.%M %p %z')")],
    "truth": ["regexp_matches({text}, {regex})", "regexp_matches({text}, {regex}, 'is')"],
}
WORDS = {
    "count": ["0", "1", "2", "3", "7", "(-1)", "(-2)", "(-9)"],
    "nonzero": ["1", "2", "3", "-1", "-2", "9"],
    "word": ["''", "'a'", "'an'", "','", "'é '", "'語'", "'A'"],
    "separator": ["','", "'a'", "'an'", "'?'"],
    "like": ["'a%'", "'%a'", "'%A%'", "'_a%'", "'%a_a%'", "'%'", "''", "'zoë%é'"],
    "regex": ["'(a+)'", "'([0-9]*)'", "'(?:(b)|,)'", "'^(.)'", "'(.)$'", "'(\\w+)\\b'", "'(a.*?)a'", "'()'", "'b(.)'"],
    "format": ["'%Y-%m-%d %H:%M:%S.%f'", "'%a %b %-d %I:%M %p'", "'%G-W%V-%u %j'", "'%U %W %w %y %g%%'", "'%c %z'"],
    "order": ["=", "<>", "<", "<=", ">", ">="],
    "plus": ["+", "-"],
    "part": ["year", "month", "day", "hour", "minute", "second", "isodow"],
    "interval": ["interval '90s'", "interval 2 day", "interval '1 day'", "interval '1 month'", "interval 1 year",
                 "interval '1h 30m'", "interval '2 weeks'", "interval '1.5 seconds'", "interval '24 hours'"],
    "interval_unit": ["minute", "hour", "day", "month"],
    "unit": ["'year'", "'quarter'", "'month'", "'week'", "'day'", "'hour'", "'minute'", "'second'", "'millisecond'"],
}


class Expression(NamedTuple):
    ours: str
    theirs: str


class Generator:
    def __init__(self, forms: dict[str, list[Form]], words: dict[str, list[str]]) -> None:
        self.forms = forms
        self.words = words

    def make(self, kind: str, depth: int) -> Expression:
        if kind in self.words:
            word = random.choice(self.words[kind])
            return Expression(word, word)
        form = random.choice(self.forms[kind] if depth > 0 else LEAVES[kind])
        ours, theirs = form if isinstance(form, tuple) else (form, form)
        parts = [self.make(name, random.randrange(max(depth, 1))) for name in re.findall(r"\{(\w+)}", ours)]
        return Expression(fill(ours, [part.ours for part in parts]), fill(theirs, [part.theirs for part in parts]))


def fill(form: str, parts: list[str]) -> str:
    return re.sub(r"\{[a-z_]+}", "{}", form).format(*parts)


def random_time(days: list[str]) -> str:
    start = datetime.datetime.fromisoformat(f"{random.choice(days)}T00:00:00+00:00")
    later = datetime.timedelta(minutes=30 * random.randint(-60, 60), milliseconds=random.choice([0, 0, -1, 61250]))
    return (start + later).isoformat()


def random_row(number: int, days: list[str]) -> dict[str, Any]:
    row = {"n": random.randint(-50, 500), "k": random.randint(-4, 6), "x": random.randint(-2000, 9000) * 5 / 100,
           "s": random.choice(TEXTS), "u": random.choice(TEXTS), "t": random_time(days), "w": random_time(days),
           "b": random.random() < 0.5,
           "items": [{"sku": random.choice(TEXTS), "n": n} for n in range(random.randrange(4))]}
    return {"id": number, **{name: None if random.random() < 0.08 else value for name, value in row.items()}}
