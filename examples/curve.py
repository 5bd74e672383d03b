"""Compares min-sum with sum-product, and draws both curves into curve.png."""

from matplotlib import pyplot

import paritas

code = paritas.Code("nr_k512_n1024")
for algorithm in ("min-sum", "sum-product"):
    curve = paritas.simulate(code, ebn0=[0.5, 1, 1.5, 2], max_frames=5000, algorithm=algorithm)
    print(curve)
    curve.plot(label=algorithm)
pyplot.savefig("curve.png")
