"""Error-rate curves."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from ._arrays import Array, copy_of
from ._binding import Handle, StrPath, c_string, record, text
from ._c import ffi, lib

SWEEPS = {
    "ebn0": "Eb/N0 (dB)",
    "esn0": "Es/N0 (dB)",
    "crossover": "Crossover probability",
    "erasure": "Erasure probability",
}


class Point(NamedTuple):
    """A number that does not apply is NaN. The intervals are of 95%."""

    value: float  # of the sweep
    ebn0_db: float
    esn0_db: float
    frames: int
    frame_errors: int
    undetected_errors: int
    bit_errors: int
    transmissions: int  # more than `frames` only with HARQ
    fer: float
    fer_low: float
    fer_high: float
    ber: float
    ber_low: float
    ber_high: float
    mean_iterations: float
    seconds: float
    iteration_histogram: Array
    failed_frames: Array  # the numbers of the first frames in error


def point_of(point: Any) -> Point:
    return record(
        Point,
        point,
        iteration_histogram=copy_of(point.iteration_histogram, point.histogram_length, np.uint64),
        failed_frames=copy_of(point.failed_frames, point.failed_frame_count, np.uint64),
    )


@dataclass(frozen=True, repr=False, eq=False)
class Curve:
    """Points; `curve.fer`, or any other number of a Point, is an array over all of them."""

    code: str
    sweep: str  # "ebn0", "esn0", "crossover" or "erasure"
    points: list[Point]
    interrupted: bool = False  # by Ctrl-C

    @staticmethod
    def load(path: StrPath) -> "Curve":
        """Reads a file of the simulator, or a table with columns such as ebn0_db and fer."""
        handle = Handle(lib.paritas_curve_load, c_string(path), destroy=lib.paritas_curve_destroy)
        return curve_of(handle.pointer)

    def __getattr__(self, name: str) -> Array:
        if name not in Point._fields:
            raise AttributeError(name)
        return np.array([getattr(point, name) for point in self.points])

    def __repr__(self) -> str:
        heading = f"{self.sweep:>9} {'frames':>12} {'errors':>8} {'FER':>10} {'BER':>10}"
        rows = [
            f"{p.value:9g} {p.frames:12} {p.frame_errors:8} {p.fer:10.3e} {p.ber:10.3e}"
            for p in self.points
        ]
        return "\n".join([self.code, heading, *rows])

    def plot(self, axes: Any = None, rate: Literal["fer", "ber"] = "fer", **style: Any) -> Any:
        """Draws the points that have errors, with their intervals. Returns matplotlib's axes."""
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.gca()
        seen = getattr(self, rate) > 0
        order = np.argsort(self.value[seen])
        x, y, low, high = (
            getattr(self, name)[seen][order]
            for name in ("value", rate, rate + "_low", rate + "_high")
        )
        style = {"marker": "o", "capsize": 2, "label": self.code.replace("$", r"\$")} | style
        axes.errorbar(x, y, np.maximum([y - low, high - y], 0), **style)
        axes.set(yscale="log", xlabel=SWEEPS[self.sweep], ylabel=rate.upper())
        axes.grid(True, which="both", alpha=0.3)
        if style["label"]:
            axes.legend()
        return axes


def curve_of(curve: Any, interrupted: bool = False) -> Curve:
    count = ffi.new("size_t *")
    points = lib.paritas_curve_points(curve, count)
    code = lib.paritas_curve_setting(curve, b"code")
    return Curve(
        text(code) if code else "",
        list(SWEEPS)[lib.paritas_curve_sweep(curve)],
        [point_of(points[i]) for i in range(count[0])],
        interrupted,
    )
