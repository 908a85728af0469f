"""Help and completions, from the option table."""

import textwrap

from options import GROUPS, OPTIONS, Option

OPENING = """espark: run a pipeline on Apache Spark, partitioned by key

Examples:
  # Each click with its shop's rating at the time, as Parquet in a folder for each shop.
  # Add --master URL for a cluster.
  espark -k shop -n 2 -w ratings.csv --to parquet --partition-by shop clicks.csv training -- \\
    easof-join -k shop -t ts -w right.ndjson --take rating
  eselect --limit 3 training

Usage: espark -k KEY [OPTIONS] INPUT OUTPUT -- PIPELINE"""

CLOSING = """INPUT and RIGHT are NDJSON, CSV, TSV or Parquet that all executors can read: a file, a quoted
pattern, or a folder with all below it. The pipeline gets their records as NDJSON.
OUTPUT is a folder of part-* files, replaced only if every partition succeeds.
PIPELINE is one word of bash, or the words of a command, with '|' between commands. It runs
once for each partition. The etide programs that it names are shipped to the executors.

Exit status: 0 done, 1 bad data, I/O or a failed pipeline, 2 bad usage.
More in espark(1) and etide(7)."""


def help_line(option: Option) -> str:
    text = option.help + (f": {', '.join(option.choices)}" if option.choices else "")
    flags = f"  {', '.join(option.flags)} {option.value}".ljust(26)
    return textwrap.fill(text, 79, initial_indent=flags, subsequent_indent=" " * 26)


def help_text() -> str:
    groups = ["\n".join([f"{title}:", *map(help_line, group)]) for title, group in GROUPS.items()]
    return "\n\n".join([OPENING, *groups, CLOSING])


def bash_case(option: Option) -> str:
    action = ""
    if option.takes_path:
        action = "return "
    elif option.choices:
        action = f"words='{' '.join(option.choices)}' "
    return f"    {' | '.join(option.flags)}) {action};;"


def bash() -> list[str]:
    return [
        "_espark() {",
        "    local words=",
        "    case $3 in",
        *(bash_case(option) for option in OPTIONS if option.value),
        "    *)",
        "        [[ $2 == -* ]] || return 0",
        f"        words='{' '.join(option.flags[-1] for option in OPTIONS)}'",
        "        ;;",
        "    esac",
        "    compopt +o default 2>/dev/null || true",
        '    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")',
        "}",
        "complete -o default -F _espark espark",
    ]


def zsh_line(option: Option) -> str:
    flags = [flag + ("" if not option.value else "=" if flag[1] == "-" else "+") for flag in option.flags]
    names = "{" + ",".join(flags) + "}" if option.letter else flags[0]
    action = "_files" if option.takes_path else f"({' '.join(option.choices)})" if option.choices else " "
    text = f"[{option.help}]".replace("'", "'\\''") + (f":{option.value}:{action}" if option.value else "")
    star = "'*'" if option.repeats else ""
    return f"    {star}{names}'{text}' \\"


def fish_line(option: Option) -> str:
    letter = f" -s {option.letter}" if option.letter else ""
    value = " -r" if option.takes_path else " -x" if option.value else ""
    choices = f" -a '{' '.join(option.choices)}'" if option.choices else ""
    text = option.help.replace("'", "\\'")
    return f"complete -c espark -l {option.name}{letter}{value}{choices} -d '{text}'"


def completions(shell: str) -> str:
    note = f"# Written by `espark --completions {shell}`."
    return "\n".join({
        "bash": [note, *bash()],
        "zsh": ["#compdef espark", note, "_arguments -s -S \\", *map(zsh_line, OPTIONS), "    '*:file:_files'"],
        "fish": [note, *map(fish_line, OPTIONS)],
    }[shell])
