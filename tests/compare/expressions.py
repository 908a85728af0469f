"""Random expressions over the fields of records.Events. Most are well typed, so that they give values."""
from script import Script

NUMBERS = "0 1 2 3 7 -1 0.5 0.10 2.50 100 1e2".split()
HUGE_NUMBERS = "9223372036854775807 9007199254740993 1e-9 1e30 99999999999999999999.99 null '12'".split()
TEXTS = ["'north'", "'u1'", "''", "' a b '", "'it''s'", "'Éß'", "'007'", "'7'", "'sale'"]
TIMES = ["'2024-03-31'", "'2024-03-31T00:56:00Z'", "'2024-03-31 00:57:30'", "'2024-03-31T03:00:00+02:00'"]
COMPARISONS = "= <> != < <= > >=".split()


def expand(script: Script, form: str, depth: int) -> str:
    """Replaces each of the words N, T and C in the form with a number, a text or a condition."""
    makers = {"N": number, "T": text, "C": condition}
    parts = []
    for word in form.split(" "):
        if word not in makers:
            parts.append(word)
            continue
        is_mistyped = script.has_awkward_values and script.chance(0.02)
        parts.append((anything if is_mistyped else makers[word])(script, depth - 1))
    return " ".join(parts).replace("( ", "(").replace(" )", ")").replace(" ,", ",")


def number(script: Script, depth: int = 2) -> str:
    if depth > 0 and script.chance(0.8):
        return expand(script, script.pick(
            "N + N", "N - N", "N * N", "N / N", "N % N", "( N + N ) * N", "-( N )", "abs( N )", "round( N )",
            f"round( N , {script.between(-1, 4)} )", "length( T )", "coalesce( N , N )", "nullif( N , N )",
            "case when C then N else N end", "case when C then N when C then N end"), depth)
    if script.chance(0.6):
        return script.pick("amount", "amount", "n", "id", '"n"')
    return script.pick(*NUMBERS, *(HUGE_NUMBERS if script.has_awkward_values else []))


def text(script: Script, depth: int = 2) -> str:
    if depth > 0 and script.chance(0.8):
        return expand(script, script.pick(
            "T || T", "T || ( N )", "lower( T )", "UPPER( T )", "trim( T )", "coalesce( T , T , T )",
            "nullif( T , T )", "case when C then T else T end", "date(ts)"), depth)
    return script.pick("user", "shop", "note") if script.chance(0.6) else script.pick(*TEXTS)


def condition(script: Script, depth: int = 2) -> str:
    compare, negated = script.pick(*COMPARISONS), script.maybe(0.3, "not ")
    if depth <= 0:
        return script.pick("ok", "true", "ok = false", f"n {compare} 4", "shop <> 'web'", "note is null")
    pattern = script.pick("'u%'", "'%a%'", "'_1'", "'%'", "'caf_'", "'n%h'")
    return expand(script, script.pick(
        "C and C", "C or C", "( C or C ) and C", "not ( C )", f"N {compare} N", f"N {compare} N", f"T {compare} T",
        f"N is {negated}null", f"T is {negated}null", f"N {negated}in ( N , 3 , N )", f"T {negated}in ( T , 'web' )",
        f"n {negated}in (1, null)", f"T {negated}like {pattern}", f"N {negated}between N and N",
        f"ts {compare} {script.pick(*TIMES)}", f"ts {compare} seen", f"date(ts) {compare} '2024-03-31'"), depth)


def anything(script: Script, depth: int = 3) -> str:
    return script.pick(number, text, condition)(script, depth)


def generous_condition(script: Script) -> str:
    """A condition that keeps enough records for the rest of the command to work on."""
    return f"{condition(script)} or id % 3 = 1"
