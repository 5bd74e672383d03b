"""Fast LDPC coding on SIMD CPUs and OpenCL devices. A positive LLR means bit 0."""

from . import nr
from ._binding import DeviceError
from ._binding import text as _text
from ._c import lib as _lib
from .channel import transmit
from .code import Code, CodeOptions, builtin_codes
from .compute import Compute, Solution, gaussian_filter
from .curve import Curve, Point
from .decoder import Decoded, Decoder, Status, bsc_llrs, decode
from .device import Device, DeviceInfo, devices
from .ib import IbTables, design_ib
from .options import DecoderOptions, Processor, Tuning
from .simulation import simulate
from .tuning import tune

__version__ = _text(_lib.paritas_version())
__all__ = [
    "Code",
    "CodeOptions",
    "Compute",
    "Curve",
    "Decoded",
    "Decoder",
    "DecoderOptions",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "IbTables",
    "Point",
    "Processor",
    "Solution",
    "Status",
    "Tuning",
    "bsc_llrs",
    "builtin_codes",
    "decode",
    "design_ib",
    "devices",
    "gaussian_filter",
    "nr",
    "simulate",
    "transmit",
    "tune",
]
