#include "cli/output/stray_output.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int original = -1;

void stray_output_divert(void) {
    original = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (original >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        stray_output_restore();
}

void stray_output_restore(void) {
    if (original < 0)
        return;
    (void)fflush(stdout); /* It holds only what libraries printed, so a failure is harmless. */
    clearerr(stdout);
    require_zero(dup2(original, STDOUT_FILENO) < 0, "dup2");
    require_zero(close(original), "close");
    original = -1;
}
