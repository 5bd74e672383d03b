"""Builds Gallager's (3, 6) code with NumPy, then encodes and decodes with it."""

import numpy as np

import paritas

random = np.random.default_rng(1)
band = np.kron(np.eye(200, dtype=int), np.ones(6, dtype=int))
code = paritas.Code(np.vstack([random.permutation(band, axis=1) for _ in range(3)]))
print(code, "k =", code.k)  # two rows are redundant

messages = random.integers(0, 2, (100, code.k))
llrs = paritas.transmit(code.encode(messages), ebn0=3, rate=code.rate, seed=1)
result = paritas.Decoder(code).decode(llrs)
right = (result.bits == messages).all(axis=1)
print(f"{right.sum()} of {len(right)} right, after {result.iterations.mean():.1f} iterations")
assert right.mean() > 0.9
