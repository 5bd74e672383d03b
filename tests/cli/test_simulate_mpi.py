import json
import os
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")

# Open MPI keeps its memory to the end, which LeakSanitizer would report.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "btl", "self,vader", "--mca", "pml", "ob1"]
SIMULATE = ["simulate", "ccsds_tc_128", "--device", "cpu", "--ebn0", "0:5:1", "--json"]


def mpirun(program, options, *ranks):
    command = []
    for own in ranks:
        command += [":", "-n", "1", program, *SIMULATE, "--mpi", *options, *own]
    return subprocess.run(
        MPIRUN + command[1:],
        capture_output=True,
        text=True,
        env=ENVIRONMENT,
        timeout=300,
        check=False,
    )


def test_uneven_ranks_give_the_counts_of_one_and_resume(paritas, program):
    limits = ["--frame-errors", "1200", "--max-frames", "50001"]
    paritas(*SIMULATE, "--max-frames", 1000, "-o", "curve.csv")
    run = mpirun(
        program, [*limits, "-o", "curve.csv"], [], ["--isa", "generic"], ["--threads", "3"]
    )
    assert run.returncode == 0, run.stderr
    shared, alone = json.loads(run.stdout)["points"], paritas(*SIMULATE, *limits).json["points"]
    assert len(shared) == len(alone) == 6
    for first, second in zip(shared, alone, strict=True):
        assert {**first, "seconds": 0} == {**second, "seconds": 0}


@pytest.mark.usefixtures("paritas")
def test_ranks_with_different_arithmetic_are_refused(program):
    run = mpirun(program, [], [], ["--precision", "float32"])
    assert run.returncode == 2
    assert "rank 1 has another back end" in run.stderr


def test_the_program_does_not_link_mpi(program):
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    assert "libc" in libraries
    assert "mpi" not in libraries
