"""One round, as it is being written: its files, its commands and the random choices behind them."""
import random
import shlex
from dataclasses import dataclass, field
from typing import TypeVar

Choice = TypeVar("Choice")


@dataclass
class Step:
    command: str
    by_old: bool  # The old build runs it on both sides.
    files: dict[str, bytes] = field(default_factory=dict)  # These are written just before it.


class Script:
    def __init__(self, seed: int, tool: str) -> None:
        self.seed = seed
        self.tool = tool
        self.random = random.Random(seed)
        self.steps: list[Step] = []
        self.has_bad_records = self.chance(0.15)
        self.has_awkward_values = self.chance(0.3)
        self.traces_lineage = self.chance(0.15)
        self._pending_files: dict[str, bytes] = {}
        self._names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: Choice) -> Choice:
        return self.random.choice(choices)

    def between(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def maybe(self, probability: float, *choices: str) -> str:
        """One of the choices, or else nothing."""
        return self.pick(*choices) if self.chance(probability) else ""

    def some(self, *choices: str, most: int = 3) -> str:
        """A list of different choices, with commas between them."""
        return ",".join(self.random.sample(choices, self.between(1, min(most, len(choices)))))

    def new_name(self, stem: str, ending: str = "") -> str:
        self._names += 1
        return f"{stem}{self._names}{ending}"

    def write(self, name: str, content: str | bytes) -> str:
        """Has the file written before the next command, and returns its name."""
        self._pending_files[name] = content.encode() if isinstance(content, str) else content
        return name

    def run(self, *parts: str, by_old: bool = False) -> None:
        self.steps.append(Step(words(*parts), by_old, self._pending_files))
        self._pending_files = {}

    def pipe(self, first: str, *others: str) -> None:
        """Runs a pipeline without races: each stage has its own stderr, and none gets SIGPIPE."""
        stages = [f"{first} 2>{self.new_name('stderr')}"]
        for stage in others:
            stages.append(f"({stage} 2>{self.new_name('stderr')}; status=$?; cat >/dev/null; exit $status)")
        self.run(" | ".join(stages))


def words(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def option(name: str, value: str) -> str:
    return f"{name} {shlex.quote(value)}"
