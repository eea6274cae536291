"""The progress bar of Simulation.run and Simulation.frames."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf


@contextmanager
def show_progress_bar(
    is_enabled: bool | None, start: float, end: float
) -> Iterator[Callable[[float], None] | None]:
    """Yields a function that takes the simulated time, or None if there is no bar.

    If `is_enabled` is None, the bar appears after a second on a terminal or in a notebook.
    """
    is_interactive = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not (is_interactive if is_enabled is None else is_enabled) or not start < end < inf:
        yield None
        return
    from tqdm import tqdm  # imported late, as it takes longer than all of Runnel

    layout = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
    with tqdm(
        total=end - start, bar_format=layout, delay=0 if is_enabled else 1, miniters=0
    ) as bar:

        def update_bar(time: float) -> None:
            bar.set_description_str(f"{time:.4g} of {end:g} s", refresh=False)
            bar.update(min(time - start, bar.total) - bar.n)

        yield update_bar
