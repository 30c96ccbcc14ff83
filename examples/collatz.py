"""Counts Collatz steps with PyOpenCL on every device, in slices that a global offset places, and checks the counts.

sealevel exec -- python3 examples/collatz.py
"""

import numpy as np
import pyopencl as cl

SLICE, SLICES = 4096, 4
SOURCE = """
kernel void collatz(global int *steps) {
    int count = 0;
    for (ulong n = get_global_id(0) + 1; n > 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0)] = count;
}
"""


def steps_on_host(n: int) -> int:
    return 0 if n == 1 else 1 + steps_on_host(3 * n + 1 if n % 2 else n // 2)


def steps_on(device: cl.Device) -> list[int]:
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "collatz")
    steps = np.zeros(SLICE * SLICES, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, steps.nbytes)
    for start in range(0, steps.size, SLICE):
        kernel(queue, (SLICE,), None, buffer, global_offset=(start,))
    cl.enqueue_copy(queue, steps, buffer)
    return list(steps)


expected = [steps_on_host(n + 1) for n in range(SLICE * SLICES)]
for device in (device for platform in cl.get_platforms() for device in platform.get_devices()):
    if steps_on(device) != expected:
        raise SystemExit(f"{device.name}: the steps are wrong")
    print(f"{device.name}: the longest path, of {max(expected)} steps, is right")
