"""Parses SQL of other dialects than PostgreSQL's with sqlglot, for `elineage scan`.

elineage starts this with the dialect's name. The first line written is {"failure": TEXT}, or says how the dialect
treats the case of names. After that each line read is a script, as a JSON string, and gets the list of its statements
as one line. script.py has what is in a statement. Names are resolved by elineage, as they are for PostgreSQL.
"""

import json
import logging
import signal
import sys

OLDEST_SQLGLOT = 28
HOW_TO_GET = (f"run `python3 -m venv DIR && DIR/bin/pip install 'sqlglot>={OLDEST_SQLGLOT}'`, "
              "and set ETIDE_PYTHON=DIR/bin/python")


def answer(message: object) -> None:
    print(json.dumps(message), flush=True)


def why_sqlglot_is_unusable() -> str:
    try:
        import sqlglot
    except ImportError:
        return f"{sys.executable} has no sqlglot"
    version = getattr(sqlglot, "__version__", "0")
    if int(version.split(".")[0]) < OLDEST_SQLGLOT:
        return f"{sys.executable} has sqlglot {version}, which is too old"
    return ""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    # sqlglot takes about 20 frames for each pair of parentheses.
    sys.setrecursionlimit(5000)

    problem = why_sqlglot_is_unusable()
    if problem:
        answer({"failure": f"{problem}; {HOW_TO_GET}"})
        return

    from dialect import Dialect, UnknownDialect
    from script import statements_of

    try:
        dialect = Dialect(sys.argv[1])
    except UnknownDialect as unknown:
        answer({"failure": str(unknown), "is_unknown": True})
        return
    answer({"ignores_case": dialect.ignores_case, "folds_up": dialect.folds_up})
    for line in sys.stdin.buffer:
        answer(statements_of(dialect, json.loads(line)))


main()
