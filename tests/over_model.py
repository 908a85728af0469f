"""Holds eover against a brute-force scan, over seeded rounds. usage: over_model.py batch|stream ROUNDS

The scan lists each record's frame, and ewindow aggregates those lists, so the results must agree to the byte. The
calls that ewindow cannot answer are worked out here.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from decimal import Decimal

AGGREGATES = [
    "count(*)", "count(v)", "sum(v)", "avg(v)", "stddev(v)", "min(v)", "max(v)", "max(s)", "first(s)", "last(v)",
    "count(distinct s)", "median(v)", "p90(v)", "collect(s)", "arg_min(id, v)", "arg_max(s, v)", "bool_and(v > 0)",
    "bool_or(v > 5)", "sum(v * 2) filter (where s <> 'b')", "max(v) - min(v)",
]
NUMBERS = ["1", "1.0", "2.50", "2.5", "-3", "7.125", "0", "1e2", "123456789012345678901234567890.5", "null"]
TIMES = ["-t", "t", "--time-format", "s"]


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, (words, done.stderr)
    return [json.loads(line, parse_float=str, parse_int=str) for line in done.stdout.splitlines()]


def write(name, records):
    with open(name, "w") as file:
        for record in records:
            rest = json.dumps({name: value for name, value in record.items() if name != "v"})
            print(f'{rest[:-1]}, "v": {record["v"]}}}', file=file)
    return name


class Round:
    def __init__(self, seed, streams):
        self.random = pick = random.Random(seed)
        self.streams = streams
        self.has_right = pick.random() < 0.4
        self.has_time = streams or self.has_right or pick.random() < 0.8
        self.strict = pick.random() < 0.4
        self.ranges, self.rows = [None], None
        if self.has_time and pick.random() < 0.5:
            self.ranges = pick.sample([0, 1, 3, 10, 40], pick.randint(1, 2))
        elif pick.random() < 0.6:
            self.rows = pick.choice([1, 2, 7, "all"])
        self.availability = pick.choice([None, "field", "lag"]) if self.has_right else None
        self.aggregates = pick.sample(AGGREGATES, pick.choice([0, 1, 3, 8]))
        calls = ["lag(s)", "lag(v, 3)", "row_number()"]
        calls += ["ewma(t, 0.25)", "increase(c)"] * (self.availability != "field")
        calls += ["lead(s)", "lead(id, 2)"] * (not streams and not self.has_right)
        self.calls = pick.sample(calls, pick.choice([0, 0, 2]) if self.aggregates else 3)
        self.left = self.make_records()
        self.facts = self.make_records() if self.has_right else self.left

    def make_records(self):
        pick, now, records = self.random, 100, []
        for number in range(pick.choice([1, 12, 70])):
            now += pick.choice([0, 0, 1, 2, 9])
            time = now - pick.randint(0, 5 if self.streams else 30)
            records.append({"id": number, "t": time, "k": pick.choice(["a", "a", "b", None]),
                            "s": pick.choice(["a", "b", 'c"', None]), "v": pick.choice(NUMBERS),
                            "c": pick.choice([None, 0, 3, 4, 9]), "known": time + pick.choice([-2, 0, 1, 4, 25])})
        return records

    def options(self):
        named = [f"r{i}={text}" for i, text in enumerate(self.aggregates + self.calls)]
        words = ["eover", "-q", "-k", "k", "-a", ", ".join(named), *TIMES * self.has_time, *["--strict"] * self.strict]
        if self.ranges != [None]:
            words += ["--range", ",".join(f"{seconds}s" for seconds in self.ranges)]
        if self.rows:
            words += ["--rows", str(self.rows)]
        words += {None: [], "field": ["--available-at", "known"], "lag": ["--lag", "3s"]}[self.availability]
        return words + ["--delay", "5s"] * self.streams + self.random.choice([[], ["--memory", "1"]])

    def order(self, record):
        return (record["t"] if self.has_time else 0, record["id"])

    def of_key(self, subject, records):
        return sorted((record for record in records if record["k"] == subject["k"]), key=self.order)

    def is_known(self, fact, time):
        available = {None: fact["t"], "field": fact["known"], "lag": fact["t"] + 3}[self.availability]
        return available <= time and (fact["t"] < time if self.strict else fact["t"] <= time)

    def before(self, subject):
        """All that the subject may count, oldest first."""
        facts = self.of_key(subject, self.facts)
        if self.has_right and subject["k"] is None:
            return []
        if self.has_right or (self.has_time and not self.rows):
            return [fact for fact in facts if self.is_known(fact, subject["t"])]
        return facts[:facts.index(subject) + (not self.strict)]

    def frame(self, subject, seconds):
        facts = self.before(subject)
        if seconds is not None:
            return [fact for fact in facts if fact["t"] >= subject["t"] - seconds]
        return facts[-self.rows:] if self.rows not in (None, "all") else facts

    def increase(self, subject, seconds):
        inside, steps, last = self.frame(subject, seconds), [], None
        for fact in self.before(subject):
            if fact["c"] is None:
                continue
            step = 0 if last is None else fact["c"] - (last if fact["c"] >= last else 0)
            steps += [step] * (fact in inside)
            last = fact["c"]
        return sum(steps) if steps else None

    def call(self, text, subject):
        own = self.of_key(subject, self.left)
        place = own.index(subject)
        earlier = self.before(subject) if self.has_right else own[:place]
        if text == "row_number()":
            return place + 1
        if text.startswith("ewma"):
            average = None
            for fact in earlier + [subject] * (not self.has_right):
                average = fact["t"] if average is None else 0.25 * fact["t"] + 0.75 * average
            return average
        name, arguments = text[:-1].split("(")
        field, distance = (arguments + ", 1").split(", ")[:2]
        others = earlier[::-1] if name == "lag" else own[place + 1:]
        value = others[int(distance) - 1][field] if len(others) >= int(distance) else None
        return None if value == "null" else value

    def aggregate(self, seconds):
        """The results of each subject's frame, by its id. Empty frames are left out."""
        listed = [{**fact, "subject": subject["id"], "t": fact["t"] * self.has_time}
                  for subject in self.left for fact in self.frame(subject, seconds)]
        if not self.aggregates or not listed:
            return {}
        named = [f"r{i}={text}" for i, text in enumerate(self.aggregates)]
        rows = run("ewindow", "-k", "subject", *TIMES, "-a", ", ".join(named), write("frames", listed))
        return {int(row["subject"]): row for row in rows}

    def check(self, rows):
        subjects = sorted(self.left, key=self.order) if self.streams else self.left
        assert [int(row["id"]) for row in rows] == [subject["id"] for subject in subjects]
        for seconds in self.ranges:
            suffix = f"_{seconds}s" * (len(self.ranges) > 1)
            results = self.aggregate(seconds)
            for subject, row in zip(subjects, rows):
                for i, text in enumerate(self.aggregates):
                    empty = "0" if text.startswith("count") else [] if text.startswith("collect") else None
                    expected = results[subject["id"]][f"r{i}"] if subject["id"] in results else empty
                    assert row[f"r{i}{suffix}"] == expected, (text, row, expected)
                for i, text in enumerate(self.calls, len(self.aggregates)):
                    has_frame = text.startswith("increase")
                    expected = self.increase(subject, seconds) if has_frame else self.call(text, subject)
                    got = row[f"r{i}{suffix * has_frame}"]
                    assert got == expected or Decimal(got) == Decimal(str(expected)), (text, row, expected)

    def inputs(self, left, facts):
        return ["-w", write("right", facts)] * self.has_right + [write("left", left)]

    def cut(self, records, count):
        cuts = [0, *sorted(self.random.randint(0, len(records)) for _ in range(count - 1)), len(records)]
        return [records[start:end] for start, end in zip(cuts, cuts[1:])]

    def in_batches(self):
        shutil.rmtree("state", ignore_errors=True)
        count, rows = self.random.randint(2, 4), []
        for number, (left, facts) in enumerate(zip(self.cut(self.left, count), self.cut(self.facts, count)), 1):
            rows += run(*self.options(), "--state", "state", "--batch", str(number), *["--flush"] * (number == count),
                        *self.inputs(left, facts))
        return rows

    def play(self):
        rows = run(*self.options(), *self.inputs(self.left, self.facts))
        self.check(rows)
        assert not self.streams or self.in_batches() == rows


def main(mode, rounds):
    first = int(os.environ.get("ETIDE_TEST_SEED", 1)) * 1000000
    for seed in range(first, first + int(rounds)):
        played = Round(seed, mode == "stream")
        try:
            played.play()
        except Exception:
            print(f"round {seed}:", played.options(), file=sys.stderr)
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
