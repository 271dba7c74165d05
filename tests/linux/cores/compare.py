# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Compares the built-in RDMA core with a Linux 6.12 tree's, with that tree's rxe as the driver on both.

It fails if they differ in a way that docs/limits.md does not list.
"""
import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
# The locks outside the core under which, or inside which, it matters to a module what the core does.
OUTER_LOCKS = {"fs_reclaim", "rtnl_mutex", "net_rwsem", "&mm->mmap_lock"}


@dataclass
class Locks:
    """What the validator learnt. A class goes by its name without the #N, which depends on the order of first use."""

    images: dict[str, set[int]] = field(default_factory=dict)
    orders: dict[str, set[str]] = field(default_factory=dict)

    def read(self, log: str) -> None:
        log = re.sub(r"#\d+", "", log)
        for name, image in re.findall(r"lock class: (.*) in image (-?\d+)", log):
            self.images.setdefault(name, set()).add(int(image))
        for held, wanted in re.findall(r"lock order: (.*) => (.*)", log):
            self.orders.setdefault(held, set()).add(wanted)

    def implies(self, held: str, wanted: str) -> bool:
        seen: set[str] = set()
        pending = [held]
        while pending:
            fresh = self.orders.get(pending.pop(), set()) - seen
            seen |= fresh
            pending += fresh
        return wanted in seen


@dataclass
class Core:
    name: str
    verbsim: str
    driver: str
    options: list[str]
    folder: str
    locks: Locks = field(default_factory=Locks)

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [self.verbsim, *arguments, *self.options]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def log_of(self, *arguments: str) -> str:
        """Runs a workload that must be clean."""
        result = self.run("run", str(HERE / "lock_orders.c"), *arguments, "--device", self.driver,
                          "--suppressions", str(HERE.parent / "rxe.suppressions"))
        if result.returncode != 0:
            sys.exit(f"{' '.join(arguments)} is not clean on {self.name}:\n{result.stdout[-4000:]}{result.stderr}")
        self.locks.read(result.stdout)
        return result.stdout

    def sequence(self, seed: int) -> list[str]:
        lines = re.findall(r"\] seq (.*)", self.log_of(str(HERE / "sequence.c"), "--param", f"seed={seed}"))
        if lines[-1:] != ["done"]:
            sys.exit(f"the sequence of seed {seed} did not end on {self.name}")
        return lines

    def conformance(self) -> dict[str, str]:
        result = self.run("conform", self.driver, "--format", "ktap", "--schedules", "1", "--seed", "1",
                          "--suppressions", str(HERE.parent / "rxe.suppressions"))
        cases = re.findall(r"^ *(ok|not ok) \d+ (\S+)( # SKIP)?", result.stdout, re.MULTILINE)
        if not cases:
            sys.exit(f"no conformance case ran on {self.name}:\n{result.stderr}")
        return {case: "skipped" if skipped else verdict for verdict, case, skipped in cases}

    def scenario(self, name: str) -> set[str] | None:
        """The kinds of its findings, or None if this core refuses it."""
        result = self.run("repro", name, "--json", "--schedules", "500")
        return None if result.returncode > 1 else {finding["kind"] for finding in json.loads(result.stdout)["findings"]}


Differences = dict[str, str]


def compare_sequences(ours: Core, theirs: Core, seeds: int) -> Differences:
    found: Differences = {}
    for seed in range(1, seeds + 1):
        one, other = ours.sequence(seed), theirs.sequence(seed)
        for number, (left, right) in enumerate(zip(one, other)):
            if left != right:
                found[f"seed {seed}"] = f"after '{one[number - 1]}' comes '{left}' here and '{right}' in Linux"
                break
    print(f"sequences: {seeds} compared")
    return found


def compare_locks(ours: Locks, theirs: Locks) -> Differences:
    # Image 0 is a tree's vmlinux. A workqueue's key is on the heap, which is in no image.
    cores = {name for name, images in theirs.images.items()
             if max(images) > 0 or re.match(r"\(wq_completion\)(ib|rdma|iw|infiniband|gid)", name)}
    found = {name: "only Linux has this lock class" for name in cores - ours.images.keys()}
    found |= {name: "only the built-in core has this lock class" for name in ours.images.keys() - theirs.images.keys()}
    shared = cores & ours.images.keys()
    count = 0
    for one, other, whose in ((theirs, ours, "Linux"), (ours, theirs, "the built-in core")):
        for held in shared | OUTER_LOCKS:
            for wanted in one.orders.get(held, set()) & (shared | OUTER_LOCKS if held in shared else shared):
                count += one is theirs
                if not other.implies(held, wanted):
                    found[f"{held} => {wanted}"] = f"only {whose} has this lock order"
    print(f"locks: {len(shared)} of Linux's {len(cores)} classes are in both, with {count} orders")
    return found


def compare_conformance(ours: Core, theirs: Core) -> Differences:
    one, other = ours.conformance(), theirs.conformance()
    both = [case for case in one if "skipped" not in (one[case], other.get(case, "skipped"))]
    print(f"conformance: {len(both)} cases ran on both")
    return {case: f"{one[case]} here and {other[case]} in Linux" for case in both if one[case] != other[case]}


def compare_scenarios(ours: Core, theirs: Core) -> Differences:
    found: Differences = {}
    count = 0
    for scenario in json.loads(ours.run("list", "--json").stdout)["scenarios"]:
        name = scenario["name"]
        if (other := theirs.scenario(name)) is not None:
            count += 1
            if (one := ours.scenario(name)) != other:
                found[name] = f"it finds {one} here and {other} in Linux"
    print(f"scenarios: {count} ran on both")
    return found


def listed_differences() -> set[str]:
    """What is in backquotes in the first column of the page's table."""
    section = (ROOT / "docs/limits.md").read_text().split("## The built-in core and Linux's")[1].split("\n## ")[0]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`([^`]+)`", cell)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=lambda text: Path(text).resolve(), help="a Linux 6.12 source tree")
    parser.add_argument("--seeds", type=int, default=20, help="how many random sequences to run (default: 20)")
    parser.add_argument("--short", action="store_true", help="leave out the conformance suite and the scenarios")
    arguments = parser.parse_args()
    verbsim = os.path.abspath(os.environ.get("VERBSIM", ROOT / "build/bin/verbsim"))
    with tempfile.TemporaryDirectory() as folder:
        ours = Core("the built-in core", verbsim, str(arguments.tree / "drivers/infiniband/sw/rxe"), [], folder)
        theirs = Core("Linux's core", verbsim, "rxe", ["--linux", str(arguments.tree)], folder)
        found = compare_sequences(ours, theirs, arguments.seeds)
        for core in (ours, theirs):
            core.log_of(str(HERE.parent / "exchange.c"))
        found |= compare_locks(ours.locks, theirs.locks)
        if not arguments.short:
            found |= compare_conformance(ours, theirs) | compare_scenarios(ours, theirs)
    unlisted = sorted(found.keys() - listed_differences())
    for name in unlisted:
        print(f"FAIL  {name}: {found[name]}")
    print(f"{len(found) - len(unlisted)} differences are listed, and {len(unlisted)} are not")
    return 1 if unlisted else 0


if __name__ == "__main__":
    sys.exit(main())
