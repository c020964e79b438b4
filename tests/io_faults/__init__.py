"""Plants a fault of clock.c, disk.c or ucx.c in a run."""
import os

from harness import BUILD, EMULATOR

DELAY = 0.03


def planted(fault, after=0):
    """The environment of a run with that fault, which spares the first `after` calls."""
    library = BUILD / "tests" / "io_faults" / "libio_faults.so"
    return {
        # qemu itself cannot load a library of the emulated architecture.
        **({"QEMU_SET_ENV": f"LD_PRELOAD={library}"} if EMULATOR else {"LD_PRELOAD": str(library)}),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "IO_FAULT": fault,
        "IO_FAULT_AFTER": str(after),
    }
