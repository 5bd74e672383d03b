"""Bob corrects his noisy copy of Alice's keys, from their syndromes alone."""

import numpy as np

import paritas

code = paritas.Code("dvbs2_16200_r3_4")
crossover = 0.025
random = np.random.default_rng(1)
alice = random.random((10, code.n)) < 0.5
bob = alice ^ (random.random(alice.shape) < crossover)

syndromes = code.syndrome(alice)  # sent in public
result = paritas.decode(code, paritas.bsc_llrs(bob, crossover), syndromes)
print(f"{result}; {code.rows} of {code.n} bits were disclosed for each")
assert np.array_equal(result.bits, alice)
