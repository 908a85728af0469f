"""espark: run a pipeline on Apache Spark. Only this file prints and exits."""

import importlib.util
import os
import signal
import sys
import tempfile
from pathlib import Path

import bundle
import options
import usage
from failure import Failure, UsageError
from release import VERSION

NO_SPARK = """Apache Spark 4 is needed, and {python} does not find it. Get it in one of these ways:
  micromamba create -n spark -c conda-forge pyspark openjdk=17, and activate that environment
  pip install pyspark, with Java 17 or 21 on the PATH
  set SPARK_HOME to where your cluster's Spark is installed"""


def find_spark() -> None:
    if not importlib.util.find_spec("pyspark") and os.environ.get("SPARK_HOME"):
        sys.path += map(str, Path(os.environ["SPARK_HOME"]).glob("python/lib/*.zip"))
    if not importlib.util.find_spec("pyspark"):
        raise Failure(NO_SPARK.format(python=sys.executable))


def run(arguments: list[str]) -> None:
    given = options.parse(arguments)
    if "help" in given.values:
        print(usage.help_text())
    elif "version" in given.values:
        print(f"espark (etide) {VERSION}")
    elif "completions" in given.values:
        print(usage.completions(given.one("completions")))
    else:
        config = options.configure(given)
        if os.environ.get("ETIDE_JOB"):
            raise UsageError("under efollow each batch would replace the last one's result; "
                             "if the input is not from the batch, put ETIDE_JOB= before espark")
        find_spark()
        import job

        with tempfile.TemporaryDirectory(prefix="espark-") as folder:
            warnings = job.run(config, bundle.path_in(Path(folder)))
        for warning in [] if config.quiet else warnings:
            print(warning, file=sys.stderr)


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(sys.argv[1:])
    except UsageError as error:
        print(f"espark: {error}\nTry 'espark --help'.", file=sys.stderr)
        return 2
    except (Failure, OSError) as error:
        print(f"espark: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
