# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Has `verbsim check` judge each change of cases.tsv, made from a Linux 6.12 tree, and counts the right verdicts."""

import argparse
import csv
import difflib
import fnmatch
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def diff_for(case: dict[str, str], tree: Path) -> str:
    """Replaces the first match of the case's pattern in its function."""
    name = "drivers/infiniband/" + case["file"]
    before = (tree / name).read_text()
    body = re.search(rf"^(?:\w[^\n;]*[ *])?{case['function']}\([^;{{]*(\{{\n.*?^\}})", before, re.M | re.S)
    changed, count = re.subn(case["pattern"], case["replacement"], body[1], count=1) if body else ("", 0)
    if not body or not count:
        sys.exit(f"{case['name']}: {case['function']}() in {name} has no match of {case['pattern']}")
    after = before[:body.start(1)] + changed + before[body.end(1):]
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `verbsim check`.")
    parser.add_argument("tree", type=Path)
    parser.add_argument("--case", default="*", help="a glob of names")
    parser.add_argument("--verbsim", default=str(HERE.parent.parent / "verbsim"))
    arguments, options = parser.parse_known_args()
    with (HERE / "cases.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        chosen = [case for case in rows if fnmatch.fnmatch(case["name"], arguments.case)]
    cases = [(case, diff_for(case, arguments.tree)) for case in chosen]
    blamed: dict[bool, list[bool]] = {False: [], True: []}
    for case, diff in cases:
        with tempfile.TemporaryDirectory() as folder:
            patch = Path(folder, "change.diff")
            patch.write_text(diff)
            command = [arguments.verbsim, "check", "--linux", str(arguments.tree), str(patch)]
            command += ["--json", "--out", folder]
            report = json.loads(subprocess.run(command + options, stdout=subprocess.PIPE, check=False).stdout)
        kinds = sorted({finding["kind"] for finding in report["findings"]})
        verdict = report.get("error") or ", ".join(kinds) or ("incomplete" if "incomplete" in report else "clean")
        blamed[case["is"] == "harmless"].append(bool(kinds))
        print(f"{case['name']:<20}{case['is']:<25}{report['seconds']:>5.0f} s  {verdict}", flush=True)
    for harmless, results in blamed.items():
        print(f"Blamed {sum(results)} of {len(results)} {'harmless' if harmless else 'one-bug'} changes.")


if __name__ == "__main__":
    main()
