#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Searches each litmus test of a Linux tree as a module, which warns when the test's outcome comes about.

Prints a line for each: its name, Linux's verdict, and whether verbsim saw the outcome. The status is 1 if an outcome
that is marked Never was seen, or if fewer than nine were of those marked Sometimes in tools/memory-model.
"""
import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LEAST_SEEN = 9
HEADERS = ("atomic", "completion", "kthread", "module", "rcupdate", "spinlock", "srcu")
MAIN = """
static int __init start(void)
{{
    {spawns}
    for (int i = 0; i < {count}; i++)
        wait_for_completion(&done);
    WARN({condition}, "the outcome\\n");
    return 0;
}}
module_init(start);
MODULE_LICENSE("GPL");
"""


def translate(test: str) -> str:
    """The module for a test. Its variables and registers become globals, with a prefix."""
    test = re.sub(r"\(\*\s.*?\*\)", "", test, flags=re.S)
    initial = test[test.index("{"):test.index("}")]
    threads = re.findall(r"^P(\d+)\((.*?)\)[^{]*\{(.*?)^\}", test, flags=re.S | re.M)
    clauses = re.findall(r"^(?:filter|exists)\s*(.*?)\s*(?=^exists|\Z)", test, flags=re.S | re.M)
    # Each parameter points at the variable of its name.
    types = {name: kind for _, parameters, _ in threads for kind, name in re.findall(r"(\w+ \**)\*(\w+)", parameters)}
    values = dict(re.findall(r"(\w+)\s*=\s*&?([^;]+);", initial))
    types.update({value: "int " for value in values.values() if re.fullmatch("[a-z]+", value) and value not in types})

    def value_of(word: str) -> str:
        return f"&shared_{word}" if word in types else word

    lines = [f"#include <linux/{header}.h>" for header in HEADERS] + ["static DECLARE_COMPLETION(done);"]
    for name, kind in sorted(types.items(), key=lambda item: "*" in item[1]):
        start = f" = {value_of(values[name])}" if name in values else ""
        is_lock = kind.startswith("spinlock_t")
        lines.append(f"static DEFINE_SPINLOCK(shared_{name});" if is_lock else f"{kind}shared_{name}{start};")
    for number, parameters, body in threads:
        lines.append(f"static int thread_{number}(void *unused)\n{{")
        for name in re.findall(r"\*(\w+)", parameters):
            lines.append(f"{types[name]}*const {name} = &shared_{name};")
        lines.append(body)
        for register in sorted(set(re.findall(rf"\b{number}:(\w+)", " ".join(clauses)))):
            lines.insert(len(HEADERS), f"long result_{number}_{register};")
            lines.append(f"result_{number}_{register} = (long){register};")
        lines.append("complete(&done);\nreturn 0;\n}")

    def comparison(match: re.Match[str]) -> str:
        left = f"result_{match[1]}_{match[2]}" if match[1] else f"shared_{match[2]}"
        left += ".counter" if not match[1] and types[match[2]].startswith("atomic_t") else ""
        return f"((long){left} == (long){value_of(match[3])})"

    condition = re.sub(r"(?:(\d+):)?(\w+)=(-?\w+)", comparison, " && ".join(clauses))
    condition = condition.replace("/\\", "&&").replace("\\/", "||").replace("~", "!")
    spawns = "".join(f'kthread_run(thread_{number}, NULL, "P{number}");' for number, _, _ in threads)
    return "\n".join(lines) + MAIN.format(spawns=spawns, count=len(threads), condition=condition)


def shows_outcome(verbsim: str, module: Path, options: list[str]) -> bool:
    command = [verbsim, "explore", str(module), "--json", "--out", str(module.parent), *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode > 1:
        sys.exit(f"{module.stem}: {result.stderr}")
    kinds = [finding["kind"] for finding in json.loads(result.stdout)["findings"]]
    if kinds not in ([], ["warning"]) or bool(kinds) != (result.returncode == 1):
        sys.exit(f"{module.stem}: {result.stdout}")
    return bool(kinds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `verbsim explore`.")
    parser.add_argument("verbsim")
    parser.add_argument("tree", type=Path)
    arguments, options = parser.parse_known_args()
    basic = sorted(arguments.tree.glob("tools/memory-model/litmus-tests/*.litmus"))
    seen = forbidden = 0
    with tempfile.TemporaryDirectory() as folder:
        for path in basic + sorted(arguments.tree.glob("Documentation/litmus-tests/**/*.litmus")):
            verdict = re.search(r"Result: (Never|Sometimes)", path.read_text())
            if verdict is None:
                continue
            module = Path(folder, re.sub(r"\W", "_", path.stem)[:50] + ".c")
            module.write_text(translate(path.read_text()))
            shown = shows_outcome(arguments.verbsim, module, options)
            print(path.stem, verdict[1], "seen" if shown else "not seen", sep="\t", flush=True)
            forbidden += shown and verdict[1] == "Never"
            seen += shown and verdict[1] == "Sometimes" and path in basic
    return int(forbidden != 0 or seen < LEAST_SEEN)


if __name__ == "__main__":
    sys.exit(main())
