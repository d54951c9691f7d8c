"""A process's first sums are the same as its later ones, which a resumed job relies on."""

import subprocess
import sys

from support.needs import needs_model

needs_model()

# Unguarded, about one child in a hundred differs on a CPU that has the race.
FRESH_PROCESSES = """
import os, numpy, torch
from spanref.harness.models.hardware import device

device()
angles, differing = torch.from_numpy(numpy.linspace(0, 100, 6400, dtype="float32")), 0
for _ in range(300):
    if not (child := os.fork()):
        torch.set_num_threads(2)
        torch.ones(200_000) * 2, torch.ones(128, 128) @ torch.ones(128, 128)
        os._exit(not torch.equal(angles.cos(), angles.cos()))
    differing += bool(os.waitpid(child, 0)[1])
print(differing)
"""


def test_a_first_cosine_on_two_threads_is_as_precise_as_the_next():
    assert subprocess.check_output([sys.executable, "-c", FRESH_PROCESSES], text=True) == "0\n"
