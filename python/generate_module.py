"""Writes the C source of the cffi module, with its declarations taken from the public headers.

Usage: generate_module.py INCLUDE-FOLDER OUTPUT.c
"""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from cffi import FFI


def declarations(header: str) -> str:
    header = re.sub(r"//.*", "", header)
    header = re.sub(r"^#(.*\\\n)*.*", "", header, flags=re.MULTILINE)
    return header.replace("PARITAS_API ", "")


def main(include: str, output: str) -> None:
    headers = {path.name: path.read_text() for path in sorted(Path(include).glob("paritas/*.h"))}
    needs = {name: re.findall(r'#include "paritas/(.+)"', text) for name, text in headers.items()}
    order = list(TopologicalSorter(needs).static_order())
    ffi = FFI()
    ffi.cdef("void free(void *);\n" + "".join(declarations(headers[name]) for name in order))
    ffi.set_source("paritas._c", "".join(f'#include "paritas/{name}"\n' for name in order))
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
