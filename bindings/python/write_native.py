"""Writes the C source of runnel._native from the public headers: write_native.py OUT HEADER..."""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import cffi

# cffi parses plain declarations only, so preprocessor lines and attributes are removed.
UNSUPPORTED_SYNTAX = re.compile(
    r"^#.*$|\bRN_(API|NODISCARD)\b|__attribute__\(\(.*\)\)", re.MULTILINE
)
WASM_ONLY_BLOCK = re.compile(r"#ifdef __wasm__.*?#endif", re.DOTALL)
INCLUDE = re.compile(r'#include "runnel/(.+)"')


def write_module(output_path: str, paths: list[Path]) -> None:
    headers = {path.name: path.read_text(encoding="utf-8") for path in paths}
    includes = {name: INCLUDE.findall(text) for name, text in headers.items()}
    ffi = cffi.FFI()
    for name in TopologicalSorter(includes).static_order():
        ffi.cdef(UNSUPPORTED_SYNTAX.sub("", WASM_ONLY_BLOCK.sub("", headers[name])))
    ffi.cdef('extern "Python" void write_log_line(void *user, const char *line);')
    ffi.set_source("runnel._native", "".join(f'#include "runnel/{name}"\n' for name in headers))
    ffi.emit_c_code(output_path)


if __name__ == "__main__":
    write_module(sys.argv[1], [Path(path) for path in sys.argv[2:]])
