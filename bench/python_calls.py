"""Times Decoder.decode beside the bare C call on the same arrays, in microseconds a call."""

import timeit
from collections.abc import Callable

import numpy as np

import paritas
from paritas._c import lib


def microseconds(calls: list[Callable[[], object]], number: int) -> list[float]:
    rounds = [[timeit.timeit(call, number=number) for call in calls] for _ in range(15)]
    return [float(best) * 1e6 / number for best in np.min(rounds, axis=0)]


def compare(name: str, frames: int, number: int) -> None:
    code = paritas.Code(name)
    messages = np.random.default_rng(1).integers(0, 2, (frames, code.k))
    llrs = paritas.transmit(code.encode(messages), ebn0=1, rate=code.rate, seed=1)
    decoder = paritas.Decoder(code, device="cpu", threads=1, iterations=10, early_stop=False)
    bare = paritas.Decoder(code, device="cpu", threads=1, iterations=10, early_stop=False)
    kept = bare.decode(llrs)  # its batch still points to these arrays
    arguments = (bare._engines[llrs.dtype].handle.pointer, bare._batch, bare._error)
    c, packed, bits = microseconds(
        [
            lambda: lib.paritas_decode(*arguments),
            lambda: decoder.decode(llrs).packed,
            lambda: decoder.decode(llrs).bits,
        ],
        number,
    )
    print(f"{name}, {kept.status.size} frames: C {c:.1f}, packed {packed:.1f}, bits {bits:.1f}")


if __name__ == "__main__":
    compare("nr_bg2_z2", 1, 2000)
    compare("nr_bg1_z384", 512, 1)
