# The C API as cffi exposes it. A call through `lib` releases the GIL.
from typing import Any

ffi: Any
lib: Any
