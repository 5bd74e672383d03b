#!/usr/bin/env python3
"""Runs `paritas tune` for the built-in codes and writes src/decode/tuning_tables.inc.

The searches are seeded and have a fixed number of steps, so they give the same tables each time.
"""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Entry:
    """The tunings that are searched on `code` and serve every name that matches `pattern`."""

    code: str
    pattern: str
    iterations: int
    steps: int
    fp16_offsets: bool = False


def nr_entries(graph: int, lifting: int, row_counts: list[int]) -> list[Entry]:
    """A code with another number of rows takes the next larger entry."""
    return [
        Entry(f"nr_bg{graph}_z{lifting}_rows{rows}", f"nr_bg{graph}", 10, 300)
        for rows in row_counts
    ]


TABLES = {
    "NR_BG1": nr_entries(1, 384, [5, 13, 46]),
    "NR_BG2": nr_entries(2, 128, [42]),
    "STANDARDS": [],
}


def result_path(folder: Path, entry: Entry, arithmetic: str) -> Path:
    return folder / f"{entry.code}.{arithmetic}.json"


def command(program: Path, folder: Path, entry: Entry, arithmetic: str) -> list[str]:
    offsets = "on" if arithmetic == "int8" or entry.fp16_offsets else "off"
    precision = "fast" if arithmetic == "int8" else "float32"
    options = f"--from-scratch --device cpu --threads 1 --iterations {entry.iterations}"
    options += f" --steps {entry.steps} --offsets {offsets} --precision {precision}"
    output = result_path(folder, entry, arithmetic)
    return [str(program), "tune", entry.code, *options.split(), "-o", str(output)]


def initializer(path: Path, pattern: str) -> str:
    tuning = json.loads(path.read_text())
    fields = [f'.code = "{pattern}", .block_rows = {tuning["block_rows"]}']
    fields[0] += f", .count = {len(tuning['weights'])}"
    if (
        tuning["order"] == sorted(tuning["order"])
        and "nr_" not in pattern
        and "ar4ja" not in pattern
    ):
        del tuning["order"]
    for key, macro in [("order", "INTS"), ("degrees", "INTS")]:
        if key in tuning:
            fields.append(f".{key} = {macro}({','.join(map(str, tuning[key]))})")
    for key in ["weights", "offsets"]:
        if key in tuning:
            fields.append(
                f".{key} = FLOATS({','.join(f'{v:g}'.lstrip('0') or '0' for v in tuning[key])})"
            )
    return "{" + ",\n      ".join(fields) + "}"


def tables_text(folder: Path) -> str:
    lines = ["// Written by scripts/make_tunings.py."]
    for name, entries in TABLES.items():
        lines.append(f"\nstatic const ShippedTuning {name}[] = {{")
        for entry in entries:
            cpu, fp16 = (
                initializer(result_path(folder, entry, arithmetic), entry.pattern)
                for arithmetic in ("int8", "fp16")
            )
            lines.append(f"    {{{cpu},\n     {fp16}}},")
        lines.append("};")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/paritas")
    parser.add_argument(
        "--results",
        type=Path,
        default=ROOT / "build/tunings",
        help="a search whose result is in this folder is not run again",
    )
    arguments = parser.parse_args()
    folder: Path = arguments.results
    folder.mkdir(parents=True, exist_ok=True)
    commands = [
        command(arguments.program, folder, entry, arithmetic)
        for entries in TABLES.values()
        for entry in entries
        for arithmetic in ("int8", "fp16")
        if not result_path(folder, entry, arithmetic).exists()
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(subprocess.check_call, commands))
    (ROOT / "src/decode/tuning_tables.inc").write_text(tables_text(folder))


if __name__ == "__main__":
    main()
