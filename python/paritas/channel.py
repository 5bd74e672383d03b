"""Modulation, noise and demapping."""

import secrets
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_array, frame_count, pack, pointer
from ._binding import Handle, Settings, StrPath, call
from ._c import ffi, lib

ChannelType = Literal["awgn", "rayleigh", "bsc", "bec"]
Demapping = Literal["exact", "max-log"]


def apply_channel(
    settings: Settings,
    channel: ChannelType | None,
    modulation: StrPath | None,
    demapping: Demapping | None,
) -> Settings:
    words = {"type": "awgn rayleigh bsc bec", "demapping": "exact max-log"}
    values = {"type": channel, "modulation": modulation, "demapping": demapping}
    return settings.choose(words, values)


def transmit(
    codewords: ArrayLike,
    *,
    ebn0: float | None = None,
    rate: float | None = None,
    esn0: float | None = None,
    crossover: float | None = None,
    erasure: float | None = None,
    modulation: StrPath | None = None,
    channel: Literal["awgn", "rayleigh"] | None = None,
    demapping: Demapping | None = None,
    seed: int | None = None,
) -> NDArray[np.float32]:
    """The LLRs of bits after a channel: by default BPSK over AWGN, with fresh noise.

    Give `ebn0` (dB) with the code's `rate`, or `esn0` (dB), `crossover` or `erasure`.
    """
    levels = [level for level in (ebn0, esn0, crossover, erasure) if level is not None]
    if len(levels) != 1 or (ebn0 is None) != (rate is None):
        raise TypeError("give one of ebn0 (with rate), esn0, crossover and erasure")
    binary: ChannelType | None = None
    if crossover is not None or erasure is not None:
        if channel:
            raise TypeError("crossover and erasure are channels of their own")
        binary = "bsc" if erasure is None else "bec"
    settings = Settings.default("ParitasChannelSettings", lib.paritas_channel_default_settings)
    apply_channel(settings, binary or channel, modulation, demapping)
    handle = Handle(
        lib.paritas_channel_create, settings.struct, destroy=lib.paritas_channel_destroy
    )
    noise = Settings(ffi.new("ParitasNoise *")).update(
        level=levels[0] if ebn0 is None else lib.paritas_esn0_db(handle.pointer, ebn0, rate),
        seed=secrets.randbits(64) if seed is None else seed,
    )
    bits = np.atleast_1d(as_array(codewords))
    n = bits.shape[-1]
    llrs = np.empty(bits.shape, np.float32)
    arguments = (
        pointer(pack(bits, n, "codewords")),
        n,
        frame_count(bits),
        pointer(llrs, "float[]"),
    )
    call(lib.paritas_transmit, handle.pointer, noise.struct, *arguments)
    return llrs
