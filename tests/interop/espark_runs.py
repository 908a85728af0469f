"""Runs espark once for each line of stdin, all in one Java process, which is slow to start.

usage: espark_runs.py ESPARK
A line is a name, and arguments quoted as for a shell. The file NAME.said gets stderr and "exit STATUS".
"""

import contextlib
import runpy
import shlex
import sys

program = sys.argv[1]
for line in sys.stdin.readlines():
    name, *arguments = shlex.split(line)
    sys.argv = [program, *arguments]
    with open(f"{name}.said", "w") as said, contextlib.redirect_stderr(said):
        try:
            runpy.run_path(program, run_name="__main__")
        except SystemExit as end:
            print("exit", end.code, file=said)
