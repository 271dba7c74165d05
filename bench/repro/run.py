# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Plants each bug of cases.tsv in a Linux 6.12 tree, and has `verbsim repro` find it from what a real kernel printed.

NAME.txt is that text: Linux 6.12.122 with the bug, under stock programs or a few calls of librdmacm.
"""

import argparse
import csv
import fnmatch
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
diff_for = runpy.run_path(str(HERE.parent / "check/judge.py"))["diff_for"]


def json_from(command: list[str]) -> Any:
    return json.loads(subprocess.run([*command, "--json"], stdout=subprocess.PIPE, check=False).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `verbsim repro`.")
    parser.add_argument("--linux", default=os.environ.get("VERBSIM_LINUX"), help="by default $VERBSIM_LINUX")
    parser.add_argument("--case", default="*", help="a glob of names")
    parser.add_argument("--no-bugs", action="store_true", help="plant nothing, so that nothing may be reproduced")
    parser.add_argument("--verbsim", default=str(HERE.parent.parent / "verbsim"))
    arguments, options = parser.parse_known_args()
    if not arguments.linux:
        parser.error("name a tree with --linux or $VERBSIM_LINUX")
    with (HERE / "cases.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        cases = [case for case in rows if fnmatch.fnmatch(case["name"], arguments.case)]
    right = 0
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            patch = Path(folder, "bug.diff")
            patch.write_text(diff_for(case, Path(arguments.linux)))
            command = [arguments.verbsim, "repro", str(HERE / f"{case['name']}.txt"), "--linux", arguments.linux]
            command += ["--out", folder, *options] + ([] if arguments.no_bugs else ["--patch", str(patch)])
            result = json_from(command)
            verdict = result.get("error") or result["report"]["verdict"]
            if verdict == "reproduced-in-linux":
                found = result["findings"][0]
                replayed = json_from([arguments.verbsim, "replay", found["replay"]])
                if found["kind"] not in [finding["kind"] for finding in replayed.get("findings", [])]:
                    verdict = "its schedule does not replay"
        is_in_linux = verdict == "reproduced-in-linux"
        right += "error" not in result and is_in_linux != arguments.no_bugs
        print(f"{case['name']:<18}{case['is']:<22}{result.get('seconds', 0):>4.0f} s  {verdict}", flush=True)
    print(f"{right} of {len(cases)} are right.")
    sys.exit(right != len(cases))


if __name__ == "__main__":
    main()
