# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the benchmarks, and prints each figure beside its baseline from the same run, as Markdown.

The status is 0 whether or not the targets are met, 1 if a benchmark failed, and 2 for bad usage or input.
"""

import argparse
import dataclasses
import difflib
import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MOST_BYTES = 16 << 20
NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}
# What the library adds to a benchmark's name.
SETTINGS = re.compile(r"/(iterations:|repeats:|min_time:|threads:|real_time|manual_time|process_time).*")

Json = dict[str, Any]


class BadInput(Exception):
    """The message names the cause."""


class NoFigure(Exception):
    """The message is the row's verdict."""


@dataclasses.dataclass
class Row:
    """A line of the table: what targets.toml says of it, then what a run gave."""

    name: str
    work: str
    figure: str
    baseline: str | None = None
    against: str = ""
    unit: str = "ns"
    at_most: float | None = None
    at_least: float | None = None
    columns: list[str] = dataclasses.field(default_factory=list)

    value: float | None = None
    baseline_value: float | None = None
    ratio: float | None = None
    # Half the range of the repetitions, as a share of their median.
    spread: float | None = None
    baseline_spread: float | None = None
    verdict: str = ""
    members: dict[str, list[float] | str] = dataclasses.field(default_factory=dict)

    def benchmarks(self) -> set[str]:
        return {source.partition(":")[0] for source in (self.figure, self.baseline) if source}


class Results:
    """The library's output, with the repetitions of each benchmark together."""

    def __init__(self, benchmarks: list[Json]) -> None:
        self.runs: dict[str, list[Json]] = {}
        for run in benchmarks:
            if run["run_type"] == "iteration":
                self.runs.setdefault(SETTINGS.sub("", run["name"]), []).append(run)

    def values(self, source: str) -> list[float]:
        name, _, counter = source.partition(":")
        if name not in self.runs:
            raise NoFigure(f"FAILED: there is no benchmark {name}")
        runs = self.runs[name]
        for run in runs:
            if message := run.get("error_message"):
                raise NoFigure(message if message.startswith("skipped") else f"FAILED: {message.splitlines()[0][:80]}")
            if counter and counter not in run:
                raise NoFigure(f"FAILED: {name} has no counter {counter}")
        return [run[counter] if counter else run["real_time"] * NANOSECONDS[run["time_unit"]] for run in runs]

    def median(self, source: str) -> float:
        return float(statistics.median(self.values(source)))

    def spread(self, source: str) -> float | None:
        values, middle = self.values(source), self.median(source)
        return (max(values) - min(values)) / 2 / middle if len(values) > 1 and middle > 0 else None


def judge_family(row: Row, baseline: str, results: Results) -> None:
    """Fills in the row's members, and gives it their geometric means."""
    prefix = row.figure.partition("*")[0]
    pairs = []
    for member in sorted(name.removeprefix(prefix) for name in results.runs if name.startswith(prefix)):
        try:
            row.members[member] = [results.median(f"{prefix}{member}:{column}") for column in row.columns]
            pairs.append([results.median(source.replace("*", member)) for source in (row.figure, baseline)])
        except NoFigure as reason:
            if str(reason).startswith("FAILED"):
                raise
            row.members[member] = str(reason)
    if not pairs:
        raise NoFigure(str(next(iter(row.members.values()), f"FAILED: there is no benchmark {prefix}*")))
    row.value, row.baseline_value = (statistics.geometric_mean(column) for column in zip(*pairs))


def judge(row: Row, results: Results) -> None:
    try:
        if row.baseline and row.columns:
            judge_family(row, row.baseline, results)
        else:
            row.value, row.spread = results.median(row.figure), results.spread(row.figure)
            if row.baseline:
                row.baseline_value, row.baseline_spread = results.median(row.baseline), results.spread(row.baseline)
        judged = row.value or 0.0
        if row.baseline_value is not None:
            if row.baseline_value <= 0:
                raise NoFigure("FAILED: the baseline is too small to measure")
            judged = row.ratio = judged / row.baseline_value
    except NoFigure as reason:
        row.verdict = str(reason)
        return
    if row.at_most is not None:
        row.verdict = "met" if judged <= row.at_most else "**missed**"
    elif row.at_least is not None:
        row.verdict = "met" if judged >= row.at_least else "**missed**"


def rounded(value: float | None) -> str:
    if value is None:
        return ""
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quantity(value: float | None, unit: str, spread: float | None = None) -> str:
    if value is not None and unit == "ns" and value >= 1e4:
        value, unit = value / 1e3, "µs"
    return "" if value is None else f"{rounded(value)} {unit}" + ("" if spread is None else f" ±{spread:.0%}")


def target_of(row: Row) -> str:
    sign, bound = ("≤", row.at_most) if row.at_most is not None else ("≥", row.at_least)
    return "" if bound is None else f"{sign} {rounded(bound) if row.baseline else quantity(bound, row.unit)}"


def print_table(heading: list[str], lines: list[list[str]]) -> None:
    lines = [[cell.replace("|", "\\|") for cell in line] for line in lines]
    widths = [max(len(line[column]) for line in [heading, *lines]) for column in range(len(heading) - 1)] + [0]
    for line in [heading, ["-" * max(width, 3) for width in widths], *lines]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths)) + " |")


def show(machine: str, rows: list[Row]) -> None:
    print(f"{machine}\n")
    print_table(
        ["Work", "verbsim", "Baseline", "Ratio", "Target", "Result"],
        [
            [
                row.work,
                quantity(row.value, row.unit, row.spread),
                "" if row.baseline_value is None
                else f"{quantity(row.baseline_value, row.unit, row.baseline_spread)} ({row.against})",
                rounded(row.ratio),
                target_of(row),
                row.verdict,
            ]
            for row in rows
        ],
    )
    for row in rows:
        if row.members:
            print()
            blanks = [""] * (len(row.columns) - 1)
            print_table(
                [f"Median {row.unit}", *row.columns],
                [
                    [member, *([*blanks, values] if isinstance(values, str) else map(rounded, values))]
                    for member, values in row.members.items()
                ],
            )


def compare(old_path: Path, new_path: Path) -> None:
    (old_machine, old_rows), (new_machine, new_rows) = load(old_path), load(new_path)
    print(f"Old: {old_machine}\n\nNew: {new_machine}\n")
    lines = []
    for name, row in {row.name: row for row in old_rows + new_rows}.items():
        absent = Row(name, "", "", verdict="not run")
        old, new = (next((one for one in rows if one.name == name), absent) for rows in (old_rows, new_rows))
        change = f"{new.value / old.value - 1:+.1%}" if old.value and new.value is not None else ""
        verdict = new.verdict if new.verdict == old.verdict else f"{new.verdict} (was {old.verdict})"
        values = [quantity(old.value, row.unit), quantity(new.value, row.unit)]
        lines.append([name, *values, change, rounded(old.ratio), rounded(new.ratio), verdict])
    print_table(["Row", "Old", "New", "Change", "Old ratio", "New ratio", "Result"], lines)


def is_well_formed(row: Row) -> bool:
    lists = [values for values in row.members.values() if not isinstance(values, str)]
    numbers = [row.value, row.baseline_value, row.ratio, row.at_most, row.at_least, row.spread, row.baseline_spread]
    numbers += [number for values in lists for number in values]
    texts = [row.name, row.work, row.against, row.unit, row.verdict, *row.columns]
    return (
        all(number is None or math.isfinite(number) for number in numbers)
        and all(isinstance(text, str) for text in texts)
        and all(len(values) == len(row.columns) for values in lists)
    )


def load(path: Path) -> tuple[str, list[Row]]:
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise BadInput(f"{path} is larger than the limit of {MOST_BYTES >> 20} MiB")
        saved = json.loads(text)
        rows = [Row(**row) for row in saved["rows"]]
        if saved["version"] == 1 and all(map(is_well_formed, rows)):
            return saved["machine"], rows
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        pass
    raise BadInput(f"{path} is not a run that this bench/run saved")


def choose_rows(patterns: list[str]) -> list[Row]:
    entries = tomllib.loads((ROOT / "bench/targets.toml").read_text("utf-8"))
    rows = [Row(name, **entry) for name, entry in entries.items()]
    for pattern in patterns:
        if not any(pattern in row.name for row in rows):
            near = difflib.get_close_matches(pattern, entries, 1)
            hint = f"did you mean {near[0]}?" if near else "--list shows them"
            raise BadInput(f"no row has '{pattern}' in its name; {hint}")
    return [row for row in rows if not patterns or any(pattern in row.name for pattern in patterns)]


def cpu_seconds_of_others() -> float:
    """Those of other processes, and of the hypervisor's other guests."""
    user, nice, system, _, _, irq, softirq, steal = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + system + irq + softirq + steal) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def describe_machine(quick: bool, other_processors: float) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return (
        f"{processor[1] if processor else 'An unknown processor'}, {cores} cores, Linux {os.uname().release}. "
        f"Other programs used {other_processors:.1f} cores"
        + (", which is **too busy** to trust these figures." if other_processors > max(0.25, cores - 1.75) else ".")
        + (" A quick run: its sizes are smaller than the rows say." if quick else "")
    )


def run_suite(rows: list[Row], quick: bool) -> Json:
    names = sorted(name.replace("*", ".*") for row in rows for name in row.benchmarks())
    with tempfile.NamedTemporaryFile() as output:
        command = [
            str(ROOT / "build/bin/verbsim_bench"),
            f"--benchmark_filter=^({'|'.join(names)})(/|$)",
            f"--benchmark_min_time={0.03 if quick else 0.2}",
            # A figure and its baseline then meet the same drift of the machine's speed.
            "--benchmark_enable_random_interleaving=true",
            "--benchmark_display_aggregates_only=true",
            f"--benchmark_out={output.name}",
        ]
        environment = os.environ | ({"VERBSIM_BENCH_QUICK": "1"} if quick else {})
        if subprocess.run(command, stdout=sys.stderr, env=environment, check=False).returncode != 0:
            sys.exit("bench/run: the suite died")
        # The library writes a mean of nothing as "nan" or "inf", which are not JSON.
        text = re.sub(rb": -?(nan|inf|NaN|Infinity)\b", b": null", output.read())
        results: Json = json.loads(text) if text else {"benchmarks": []}
        return results


def measure(rows: list[Row], quick: bool, path: Path) -> int:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise BadInput(f"cannot write {path}: it is a folder, or its folder is read-only")
        if path.is_symlink() or (path.exists() and (not path.is_file() or path.stat().st_size != 0)):
            # Only an earlier run may be replaced, and this refuses anything else.
            load(path)
        started, others = time.monotonic(), cpu_seconds_of_others()
        suite = run_suite(rows, quick)
        machine = describe_machine(quick, max(cpu_seconds_of_others() - others, 0) / max(time.monotonic() - started, 1))
        results = Results(suite["benchmarks"])
        for row in rows:
            judge(row, results)
        saved = {"version": 1, "machine": machine, "rows": [dataclasses.asdict(row) for row in rows], "suite": suite}
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            partial.write_text(json.dumps(saved, indent=1) + "\n")
            partial.replace(path)
        except OSError:
            partial.unlink(missing_ok=True)
            show(machine, rows)
            raise
    except OSError as error:
        raise BadInput(f"{error.filename or path}: {error.strerror}") from error
    show(machine, rows)
    print(f"\nSaved as {path}", file=sys.stderr)
    return int(any(row.verdict.startswith("FAILED") for row in rows))


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="WORD", help="run only the rows that have one in their names")
    parser.add_argument("--quick", action="store_true", help="smaller sizes and no repetitions: rough figures")
    parser.add_argument(
        "--out", type=Path, default=Path("out/bench.json"), metavar="FILE", help="where to save (default: %(default)s)"
    )
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--list", action="store_true", help="name the rows")
    other.add_argument("--show", type=Path, metavar="FILE", help="print a saved run")
    other.add_argument("--compare", type=Path, nargs=2, metavar=("OLD", "NEW"), help="compare two saved runs")
    options = parser.parse_args()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    status = 0
    try:
        if options.compare:
            compare(*options.compare)
        elif options.show:
            show(*load(options.show))
        elif options.list:
            for row in choose_rows(options.patterns):
                print(f"{row.name:24}{row.work}" + (f", against {row.against}" if row.against else ""))
        else:
            status = measure(choose_rows(options.patterns), options.quick, options.out)
        sys.stdout.flush()
    except OSError as error:
        print(f"bench/run: {error.filename or 'cannot print'}: {error.strerror}", file=sys.stderr)
        # Python would try to flush again as it exits, and change the status.
        os._exit(2)
    except BadInput as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


if __name__ == "__main__":
    sys.exit(main())
