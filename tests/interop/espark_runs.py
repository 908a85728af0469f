"""Runs espark again and again in one Java process, which is slow to start.

usage: espark_runs.py ESPARK
Each line of stdin names a folder. Its file `request` has a working folder and arguments, each ending in NUL.
Its file `stderr` gets the messages, and then the named pipe `status` gets the exit status.
"""

import contextlib
import os
import runpy
import sys
import traceback
from pathlib import Path


def run(program: str, arguments: list[str]) -> object:
    sys.argv = [program, *arguments]
    try:
        runpy.run_path(program, run_name="__main__")
    except SystemExit as end:
        return end.code
    except Exception:
        traceback.print_exc()
    return 99


def serve(program: str) -> None:
    for line in sys.stdin:
        folder = Path(line.rstrip("\n"))
        working_folder, *arguments = (folder / "request").read_text().split("\0")[:-1]
        # Java's working folder cannot change.
        assert os.path.samefile(working_folder, ".")
        with open(folder / "stderr", "w") as said, contextlib.redirect_stderr(said):
            status = run(program, arguments)
        (folder / "status").write_text(f"{status}\n")


serve(sys.argv[1])
