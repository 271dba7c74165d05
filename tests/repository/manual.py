#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the examples of the manual's pages, and follows their links.

An example is a line of an `sh` block that calls verbsim. A page's examples run in order, in one fresh folder that also
has the checkout's `tests` and `sim`.

- Its status must be 0, or 1 if its comment has the word "fails". With "may fail" it can be either.
- A `text` block holds lines that the examples of the `sh` block before it print.
- A block whose first line is a comment with only a file's name, such as `// flush.c`, is written to that file.
- `~/linux` stands for $VERBSIM_LINUX.

Searches are cut short, and `exec` runs in a network namespace. An example whose tree or tool is missing is skipped.
"""
import argparse
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# As tests/CMakeLists.txt tells CTest.
SKIPPED = 77
# tests/drivers/skeleton follows the tutorial, whose blocks are whole scripts.
TUTORIAL = ROOT / "docs/driver.md"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# `build` is the launcher's own word, and launcher_test.cpp covers it.
EXAMPLE = re.compile(r"(?:^|[ '])(?:\./)?verbsim (?!build\b)")
TOOL = re.compile(r"\b(ibv_\w+|ib_\w+_(?:bw|lat)|rping|rdma(?= )|iwpmd(?= --systemd)|gdb)\b")
ISOLATE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
SHORTER = {"explore": "--schedules 400", "conform": "--schedules 5", "fuzz": "--seconds 1", "check": "--seconds 20"}


def environment(program: Path) -> dict[str, str]:
    return os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}:/usr/sbin"}


@functools.cache
def has_network_namespaces() -> bool:
    return bool(shutil.which("unshare")) and subprocess.run([*ISOLATE, "true"], capture_output=True).returncode == 0


def is_exec(command: str) -> bool:
    return "verbsim exec" in command


def reason_to_skip(command: str, program: Path) -> str | None:
    if "~/linux" in command:
        tree = os.environ.get("VERBSIM_LINUX")
        if not tree:
            return "VERBSIM_LINUX names no tree"
        if "verbsim check" in command and ".patch" not in command:
            base = re.search(r"--base (\S+)", command)
            probe = ["git", "-C", tree, "rev-parse", "--verify", base[1] if base else "HEAD"]
            if not Path(tree, ".git").exists() or subprocess.run(probe, capture_output=True).returncode != 0:
                return "the tree has no such commit"
    for tool in TOOL.findall(command):
        if not shutil.which(tool, path=environment(program)["PATH"]):
            return f"{tool} is not installed"
    if is_exec(command) and not has_network_namespaces():
        return "there are no network namespaces"
    return None


def run(command: str, folder: Path, program: Path) -> subprocess.CompletedProcess[str]:
    command = command.replace("./verbsim ", "verbsim ")
    if (verb := command.split()[1]) in SHORTER:
        command = re.sub(r" --(schedules|seconds) \d+", "", command) + " " + SHORTER[verb]
    command = command.replace("~/linux", shlex.quote(os.path.abspath(os.environ.get("VERBSIM_LINUX", ""))))
    words = [*(ISOLATE if is_exec(command) else []), "bash", "-ec", command]
    return subprocess.run(words, cwd=folder, env=environment(program), stdin=subprocess.DEVNULL, text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def follow_examples(page: Path, folder: Path, program: Path, with_tree: bool) -> list[str]:
    """Runs those that need a tree, or else the others. Each result is a line that starts with ok, skip or FAIL."""
    blocks = BLOCK.findall(page.read_text())
    for name in ("tests", "sim"):
        (folder / name).symlink_to(ROOT / name)
    for _, body in blocks:
        if listed := re.match(r"(?://|#) ([\w-]+\.\w+)\n", body):
            (folder / listed[1]).write_text(body)
    results = []
    printed: list[str] = []
    for language, body in blocks:
        if language == "text" and not with_tree:
            shown = [line for line in body.splitlines() if line]
            rest = iter(printed)
            if missing := next((line for line in shown if line not in rest), None):
                results.append(f"FAIL  the page shows {missing!r}, but the output is:\n" + "\n".join(printed))
        if language != "sh":
            continue
        printed = []
        for line in body.splitlines():
            command, _, comment = (part.strip() for part in line.partition(" # "))
            if not EXAMPLE.search(command) or ("~/linux" in command) != with_tree:
                continue
            if reason := reason_to_skip(command, program):
                results.append(f"skip  {command}: {reason}")
                continue
            outcome = run(command, folder, program)
            printed += outcome.stdout.splitlines()
            statuses = (0, 1) if "may fail" in comment else (1,) if "fails" in comment else (0,)
            # Status 1 must come from a finding, not from a run that tested nothing.
            if outcome.returncode in statuses and not re.search(r"^Incomplete", outcome.stdout, re.MULTILINE):
                results.append(f"ok    {command}")
            else:
                results.append(f"FAIL  {command}: status {outcome.returncode}\n{outcome.stdout}")
    return results


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_text(page: Path) -> list[str]:
    """Finds broken links, and examples in indented blocks, which would not be run."""
    prose = BLOCK.sub("", page.read_text())
    results = [f"FAIL  not in an sh block: {line}" for line in re.findall(r"^    (?:\./)?verbsim .*", prose, re.M)]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            results.append(f"FAIL  broken link: {file}#{anchor}")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="a built verbsim, not the launcher")
    parser.add_argument("pages", nargs="*", type=lambda text: Path(text).resolve(), help="default: all")
    parser.add_argument("--tree", action="store_true", help="run the examples that need a Linux tree, and no others")
    arguments = parser.parse_args()
    # tests/run has the ordinary build's tests run another build's program, or selects among GoogleTest's tests.
    if other_build := os.environ.get("VERBSIM_UNDER_TEST"):
        arguments.program = Path(other_build, "bin/verbsim")
    if "Manual" not in os.environ.get("GTEST_FILTER", "Manual"):
        print("skip  GTEST_FILTER does not name Manual")
        return SKIPPED
    seen = set()
    for page in arguments.pages or [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]:
        results = [] if arguments.tree else check_text(page)
        if page != TUTORIAL:
            with tempfile.TemporaryDirectory() as folder:
                results += follow_examples(page, Path(folder), arguments.program, arguments.tree)
        for result in results:
            print(f"{page.name}: {result}", flush=True)
            seen.add(result.split()[0])
    return 1 if "FAIL" in seen else SKIPPED if "skip" in seen else 0


if __name__ == "__main__":
    sys.exit(main())
