/* Libraries print on standard output: NCCL under NCCL_DEBUG, cuBLAS's log, NVML's stub. While a
 * command measures, that goes to standard error, so that the results stay readable by programs. */
#pragma once

/* Call it from the main thread. It does nothing if either stream is closed, or no descriptor is
 * free. */
void stray_output_divert(void);
/* Does nothing unless standard output was diverted. */
void stray_output_restore(void);
