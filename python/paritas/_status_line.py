"""Progress on one line, which terminals and notebooks both redraw after a carriage return."""

import sys


class StatusLine:
    def __init__(self, wanted: bool | None) -> None:
        """None shows the line only where someone is watching."""
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._shown = watched if wanted is None else wanted
        self._width = 0

    def show(self, text: str, final: bool = False) -> None:
        if self._shown:
            print(f"\r{text:{self._width}}", end="\n" if final else "", file=sys.stderr, flush=True)
            self._width = 0 if final else len(text)

    def close(self) -> None:
        if self._width:
            print(file=sys.stderr)
