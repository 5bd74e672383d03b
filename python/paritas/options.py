"""The options that decoders, simulations and tuning share."""

from typing import Any, Literal, NamedTuple, TypedDict

from ._binding import Settings, StrPath, choice, record
from ._c import lib
from ._stored import Stored
from .code import Code
from .device import Device
from .ib import IbTables, design_ib


class Tuning(Stored):
    """A row order and weights for one code, from tune() or Tuning.load()."""

    _prefix = "paritas_tuning"


class DecoderOptions(TypedDict, total=False):
    """As on the command line; the first of each choice is the default."""

    algorithm: Literal["min-sum", "sum-product", "ib"]
    precision: Literal["fast", "float32", "float64"]
    schedule: Literal["layered", "flooding"]
    row_order: Literal["tuned", "natural"]
    iterations: int  # default 25
    early_stop: bool  # default True
    scale: float | None  # either of these selects textbook min-sum
    offset: float | None
    tuning: Tuning | StrPath | None
    tables: IbTables | StrPath | None
    symbols: bool  # for "ib": the input holds channel symbols
    llr_sign: Literal["zero", "one"]  # the bit that a positive LLR means
    llr_step: float  # the LLR of one step of int8 and int16; default 0.25
    device: Device | str | None  # default $PARITAS_DEVICE or "auto"
    expected_frames: int  # in the whole job; "auto" takes the CPU without it
    threads: int  # default all cores
    isa: str | None


class Processor(NamedTuple):
    """Where a decoder works."""

    device: str
    backend: str  # "cpu" or "opencl"
    arithmetic: str
    isa: str
    threads: int
    batch_frames: int  # a call with this many frames reaches full speed


_WORDS = {
    "algorithm": "min-sum sum-product ib",
    "precision": "fast float32 float64",
    "schedule": "layered flooding",
    "row_order": "tuned natural",
}


def resolve(options: DecoderOptions, code: Code | None = None) -> DecoderOptions:
    """Replaces paths by what they hold, and designs tables if "ib" has none."""
    loaded = options.copy()
    if (tuning := options.get("tuning")) is not None and not isinstance(tuning, Tuning):
        loaded["tuning"] = Tuning.load(tuning)
    if (tables := options.get("tables")) is not None and not isinstance(tables, IbTables):
        loaded["tables"] = IbTables.load(tables)
    if code and tables is None and options.get("algorithm") == "ib":
        schedule, iterations = options.get("schedule"), options.get("iterations")
        loaded["tables"] = design_ib(code, schedule=schedule, iterations=iterations)
    return loaded


def apply_options(settings: Settings, options: DecoderOptions) -> Settings:
    """`options` have been resolved."""
    for name in options.keys() - DecoderOptions.__annotations__.keys():
        known = ", ".join(DecoderOptions.__annotations__)
        raise TypeError(f"unknown option {name!r}; the decoder's are {known}")
    values: dict[str, Any] = dict(options)
    values["positive_is_one"] = choice("llr_sign", values.pop("llr_sign", "zero"), "zero one") == 1
    if isinstance(values.get("device"), Device):
        values["opencl_device"] = values.pop("device")._handle
    if tables := values.get("tables"):
        lib.paritas_ib_use(tables._handle.pointer, settings.address)
    for name in ("tuning", "tables"):
        values[name] = values[name]._handle if values.get(name) else None
    return settings.choose(_WORDS, values)


def decoder_settings(options: DecoderOptions) -> Settings:
    defaults = Settings.default("ParitasDecoderSettings", lib.paritas_decoder_default_settings)
    return apply_options(defaults, options)


def processor(info: Any) -> Processor:
    return record(Processor, info)
