/* Libraries print on standard output: NCCL under NCCL_DEBUG, cuBLAS's log, NVML's stub. While a
 * command measures, that goes to standard error, so that the results stay readable by programs. */
#pragma once

/* From the main thread. Where a descriptor is closed or none is left, nothing changes. */
void stray_output_divert(void);
/* Does nothing unless it was diverted. */
void stray_output_restore(void);
