"""Usage: unfinalized.py SCRIPT [ARGUMENT...]. Runs it, and exits without shutting the interpreter down.

Arrow's threads may abort the process during that shutdown, after the script has succeeded.
"""

import os
import sys
import traceback

del sys.argv[0]
status = 0
try:
    with open(sys.argv[0]) as script:
        exec(compile(script.read(), sys.argv[0], "exec"), {"__name__": "__main__", "__file__": sys.argv[0]})
except SystemExit as end:
    if end.code:
        print(end.code, file=sys.stderr)
        status = 1
except Exception:
    traceback.print_exc()
    status = 1
sys.stdout.flush()
sys.stderr.flush()
os._exit(status)
