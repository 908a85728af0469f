"""Plays a round with one build, and tells how two such plays differ."""
import difflib
import itertools
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import normalise
from script import Script

TIMEOUT_SECONDS = 20
TIMED_OUT = 124
INPUT_FILE_TIME = 1772500000
DIFF_LINES = 12


@dataclass
class Outcome:
    status: int
    texts: dict[str, str]  # Stdout, stderr and each file that the command made, changed or removed.


def execute(command: str, folder: Path, environment: dict[str, str]) -> tuple[int, bytes, bytes]:
    with subprocess.Popen(["bash", "-o", "pipefail", "-c", command], cwd=folder, env=environment,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          start_new_session=True) as shell:
        try:
            stdout, stderr = shell.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return TIMED_OUT, b"", b""
        finally:
            if shell.returncode is None:
                os.killpg(shell.pid, signal.SIGKILL)
        return shell.wait(), stdout, stderr


def read_files(folder: Path) -> dict[str, bytes]:
    files = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            path = Path(parent, name)
            relative = str(path.relative_to(folder))
            if not normalise.is_in_table(relative) and not name.endswith(".segment"):
                files[relative] = path.read_bytes()
    return files


def play(script: Script, destination: Path, programs: Path, old_programs: Path) -> list[Outcome]:
    """Both sides work under the same path, which tools record, and are moved to `destination` after."""
    folder = destination.with_name("work")
    (folder / "tmp").mkdir(parents=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ETIDE_")}
    environment["ETIDE_SEGMENT_BLOCK"] = os.environ.get("ETIDE_SEGMENT_BLOCK", "")
    environment.update(TMPDIR=str(folder / "tmp"), LC_ALL="C.UTF-8", TZ="UTC")
    if script.traces_lineage:
        environment["ETIDE_LINEAGE"] = normalise.LINEAGE_FILE
    outcomes = []
    files: dict[str, bytes] = {}
    for number, step in enumerate(script.steps):
        for name, content in step.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            os.utime(folder / name, (INPUT_FILE_TIME + number,) * 2)
        environment["PATH"] = f"{old_programs if step.by_old else programs}:{os.environ['PATH']}"
        status, stdout, stderr = execute(step.command, folder, environment)
        before, files = {**files, **step.files}, read_files(folder)
        written = {name: content for name, content in files.items() if before.get(name) != content}
        written.update({"stdout": stdout, "stderr": stderr})
        texts = {name: normalise.text(name, content, str(folder)) for name, content in written.items()}
        texts["the list of files"] = "\n".join(sorted(files))
        outcomes.append(Outcome(status, {name: text for name, text in texts.items() if text}))
    folder.rename(destination)
    return outcomes


def short_diff(name: str, old: str, new: str) -> list[str]:
    """Only the first place that differs is shown, and of long lines only the part near it."""
    same = len(os.path.commonprefix([old, new]))
    start = max(old.rfind("\n", 0, same) + 1, same - 150)
    old_lines, new_lines = (text[start:].split("\n")[:50] for text in (old, new))
    hunks = list(difflib.unified_diff(old_lines, new_lines, n=0, lineterm=""))[3:]
    lines = list(itertools.takewhile(lambda line: not line.startswith("@@"), hunks))
    line_number = old.count("\n", 0, same) + 1
    return [f"{name} differs from line {line_number}:"] + [f"  {line[:300]}" for line in lines[:DIFF_LINES]]


def last_line(text: str) -> str:
    return text.rstrip("\n").rpartition("\n")[2]


def differences(old: Outcome, new: Outcome, ignore_warnings: bool) -> list[str]:
    lines = []
    # A crash, a hang or a missing program is a failure even if both sides have it.
    if old.status != new.status or not 0 <= new.status < TIMED_OUT:
        lines.append(f"status: old {old.status}, new {new.status}")
    for name in sorted(old.texts.keys() | new.texts.keys()):
        old_text, new_text = old.texts.get(name, ""), new.texts.get(name, "")
        if ignore_warnings and name.startswith("stderr"):
            # Warnings have no mark of their own, but the reason for a failure comes last.
            old_text, new_text = (last_line(text) if new.status else "" for text in (old_text, new_text))
        if old_text != new_text:
            lines += short_diff(name, old_text, new_text)
    return lines


def describe_difference(script: Script, old: list[Outcome], new: list[Outcome], ignore_warnings: bool) -> str:
    """The report on the first command that differs, or nothing if none does."""
    traits = {"bad records": script.has_bad_records, "awkward values": script.has_awkward_values,
              f"ETIDE_LINEAGE={normalise.LINEAGE_FILE}": script.traces_lineage}
    report = [", ".join([f"FAILED seed {script.seed}: {script.tool}"] + [name for name in traits if traits[name]])]
    for step, old_outcome, new_outcome in zip(script.steps, old, new):
        report.append(f"$ {step.command}{'  # by OLD on both sides' if step.by_old else ''}")
        lines = differences(old_outcome, new_outcome, ignore_warnings)
        if lines:
            return "\n  ".join(report + lines) + "\n"
    return ""
