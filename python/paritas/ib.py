"""Tables for information-bottleneck decoders."""

from typing import Any, Literal

from ._arrays import Array, copy_of
from ._binding import Settings
from ._c import lib
from ._stored import Stored
from .code import as_code

_WORDS = {"form": "rcq lookup offset-min-sum", "schedule": "layered flooding"}


class IbTables(Stored):
    """From design_ib() or IbTables.load(). Decoders take them as `tables=`."""

    _prefix = "paritas_ib"

    def __init__(self, create: Any, *arguments: Any) -> None:
        super().__init__(create, *arguments)
        arrays = lib.paritas_ib_arrays(self._handle.pointer)
        self.form: str = _WORDS["form"].split()[arrays.form]
        self.schedule: str = _WORDS["schedule"].split()[arrays.schedule]
        self.iterations: int = arrays.iterations
        self.bits: int = arrays.bits
        self.design_ebn0_db: float = arrays.design_ebn0_db
        self.threshold_ebn0_db: float = arrays.threshold_ebn0_db
        # Bits in a variable-to-check message after each iteration; empty if unknown.
        known = arrays.iterations if arrays.information else 0
        self.information: Array = copy_of(arrays.information, known, float)


def design_ib(
    code: Any,
    *,
    bits: int | None = None,
    iterations: int | None = None,
    design_ebn0_db: float | None = None,
    form: Literal["rcq", "lookup", "offset-min-sum"] | None = None,
    schedule: Literal["layered", "flooding"] | None = None,
    channel_bits: int | None = None,
) -> IbTables:
    """Designs tables; by default RCQ, 4 bits, 25 flooding iterations, near the threshold."""
    code = as_code(code)
    settings = Settings.default("ParitasIbSettings", lib.paritas_ib_default_settings)
    settings.choose(_WORDS, {"form": form, "schedule": schedule}).update(
        bits=bits, iterations=iterations, design_ebn0_db=design_ebn0_db, channel_bits=channel_bits
    )
    return IbTables(lib.paritas_ib_design, code._handle.pointer, settings.struct)
