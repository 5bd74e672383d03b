"""Reductions, fill, separable convolution and a Poisson solver on an OpenCL device."""

import math
import threading
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arrays import Array, as_array, copy_of, pointer
from ._binding import Handle, Settings, call, choice, record, text
from ._c import ffi, lib
from .device import Device

Operation = Literal["sum", "min", "max", "argmin", "argmax", "dot", "norm", "custom"]


class Solution(NamedTuple):
    u: Array
    converged: bool
    cycles: int
    relative_residual: float
    residuals: Array  # after each cycle
    seconds: float


def _type_of(dtype: np.dtype[Any]) -> int:
    kind: int = lib.paritas_type_of(dtype.kind.encode(), dtype.itemsize)
    if kind == lib.PARITAS_TYPE_DEFAULT:
        raise TypeError(f"the compute kernels do not take {dtype}")
    return kind


def _plain(value: ArrayLike) -> Array:
    array = as_array(value)
    return np.ascontiguousarray(array, array.dtype.newbyteorder("="))


def _describe(array: Array) -> Any:
    return ffi.new("ParitasArray *", {"type": _type_of(array.dtype), "host": pointer(array)})


def _set_filter(settings: Settings, taps: ArrayLike | None) -> None:
    if taps is not None:
        values = _plain(taps)
        if values.ndim != 1 or values.size == 0:
            raise ValueError(f"a filter is one row of taps; this has the shape {values.shape}")
        is_complex = values.dtype.kind == "c"
        values = values.astype(complex if is_complex else float)
        settings.update(taps=pointer(values, "double[]"), length=values.size, is_complex=is_complex)


def gaussian_filter(sigma: float) -> Array:
    """Taps of sum 1, cut at 4 sigma as in scipy.ndimage."""
    taps, length = ffi.new("double **"), ffi.new("size_t *")
    call(lib.paritas_gaussian_filter, sigma, taps, length)
    return copy_of(ffi.gc(taps[0], lib.free), length[0], float)


class Compute:
    """Runs kernels on arrays in host memory, and keeps those that it has built."""

    def __init__(self, device: Device | str = "opencl") -> None:
        self.device = device if isinstance(device, Device) else Device(device)
        self._lock = threading.Lock()
        self._handle = Handle(
            lib.paritas_compute_create,
            self.device._handle.pointer,
            destroy=lib.paritas_compute_destroy,
            needs=(self.device._handle,),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Compute, (self.device,)

    def _call(self, function: Any, *arguments: Any) -> None:
        with self._lock:
            call(function, self._handle.pointer, *arguments)

    def reduce(
        self,
        operation: Operation,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        accumulator: DTypeLike | None = None,
        combine: str | None = None,
        initial: str | None = None,
        map: str | None = None,
    ) -> Any:
        """A NumPy scalar over all items, or for argmin and argmax a position in the flat array.

        "custom" takes OpenCL C expressions: `combine` of a and b, `initial`, and `map` of x, y, i.
        """
        first = _plain(x)
        second = None if y is None else _plain(y)
        if second is not None and second.shape != first.shape:
            raise ValueError(f"x has the shape {first.shape}, but y {second.shape}")
        words = "sum min max argmin argmax dot norm custom"
        reduction = Settings(ffi.new("ParitasReduction *")).update(
            operation=choice("operation", operation, words),
            accumulator=None if accumulator is None else _type_of(np.dtype(accumulator)),
            combine=combine,
            initial=initial,
            map=map,
        )
        result = ffi.new("ParitasReduced *")
        arrays = (_describe(first), ffi.NULL if second is None else _describe(second))
        self._call(lib.paritas_reduce, reduction.struct, *arrays, first.size, result)
        if operation.startswith("arg"):
            return result.position
        dtype = np.dtype(text(lib.paritas_type_info(result.type).name))
        if dtype.kind in "iu":
            return np.int64(result.integer).astype(dtype)
        return dtype.type(
            complex(result.real, result.imaginary) if dtype.kind == "c" else result.real
        )

    def fill(self, array: Array, value: complex) -> None:
        """Sets every item of `array`, which may be a strided view."""
        if not (array.flags.writeable and array.flags.aligned and array.dtype.isnative):
            raise ValueError("the array must be writable, aligned and in the machine's byte order")
        if any(stride % array.itemsize for stride in array.strides):
            raise ValueError("the array's strides must be whole items")
        if array.ndim > lib.PARITAS_SLICE_MAX_DIMENSIONS:
            raise ValueError(f"the array has over {lib.PARITAS_SLICE_MAX_DIMENSIONS} axes")
        if array.size == 0:
            return
        view = np.flip(np.atleast_1d(array), tuple(np.flatnonzero(np.less(array.strides, 0))))
        host = ffi.cast("void *", view.ctypes.data)
        target = ffi.new("ParitasArray *", {"type": _type_of(view.dtype), "host": host})
        strides = [stride // view.itemsize for stride in view.strides]
        where = ffi.new("ParitasSlice *", [view.ndim, view.shape, strides])
        self._call(lib.paritas_fill, target, where, pointer(np.array([value], view.dtype)))

    def convolve(
        self,
        images: ArrayLike,
        row_filter: ArrayLike | None = None,
        column_filter: ArrayLike | None = None,
        *,
        mode: Literal["same", "full"] = "same",
        edge: Literal["zero", "nearest", "reflect", "wrap"] = "zero",
    ) -> Array:
        """As scipy.signal.convolve2d over the last two axes; the output keeps the input's type."""
        source = np.atleast_2d(_plain(images))
        *batch, height, width = source.shape
        settings = Settings(ffi.new("ParitasConvolution *"))
        settings.update(images=math.prod(batch), height=height, width=width)
        words = {"mode": "same full", "edge": "zero nearest reflect wrap"}
        settings.choose(words, {"mode": mode, "edge": edge})
        _set_filter(settings.part("row_filter"), row_filter)
        _set_filter(settings.part("column_filter"), column_filter)
        size = ffi.new("size_t[2]")
        lib.paritas_convolve_output_size(settings.struct, size, size + 1)
        output = np.empty((*batch, *size), source.dtype)
        self._call(lib.paritas_convolve, settings.struct, _describe(source), _describe(output))
        return output[0] if np.ndim(images) == 1 and len(output) == 1 else output

    def poisson(
        self,
        f: ArrayLike,
        spacing: ArrayLike = 1.0,
        *,
        boundary: ArrayLike = 0.0,
        rtol: float | None = None,
        max_cycles: int | None = None,
    ) -> Solution:
        """Solves -laplace(u) = f in 2 or 3 dimensions; the arrays include the boundary points."""
        source = _plain(f)
        if source.dtype != np.float32:
            source = source.astype(np.float64, casting="same_kind", copy=False)
        if source.ndim not in (2, 3):
            raise ValueError(f"f must have 2 or 3 axes; its shape is {source.shape}")
        u = np.empty_like(source)
        u[...] = as_array(boundary)
        settings = Settings(ffi.new("ParitasPoissonSettings *", lib.paritas_poisson_defaults()))
        settings.update(
            dimensions=source.ndim,
            shape=source.shape,
            spacing=np.broadcast_to(spacing, source.ndim).tolist(),
            rtol=rtol,
            max_cycles=max_cycles,
        )
        report = ffi.new("ParitasPoissonReport *")
        self._call(lib.paritas_poisson, settings.struct, _describe(source), _describe(u), report)
        return record(
            Solution, report, u=u, residuals=copy_of(report.residuals, report.cycles, float)
        )
