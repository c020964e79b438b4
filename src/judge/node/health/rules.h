/* Declares the rules of a device's health. Each subject has its own file, and adds its findings to
 * the run. */
#pragma once

#include "record/run.h"

typedef struct health_subject {
    run *record;
    const char *id;
    const json_t *entry;
    const json_t *health; /* the report of health_stop, or NULL */
    bool is_so_far;       /* The run is still being measured. */
    bool logs;            /* The findings are of faults that can happen in mid-run. */
} health_subject;

#define REMEDY_RESET "reset the GPU, and return it if this happens again"

/* Adds a finding. Its message is the formatted text, the GPU's PCI address and the remedy. The
 * brief is as summary_set_brief describes it. */
finding *health_report(const health_subject *gpu, verdict outcome, const char *cause_name,
                       const char *brief, const char *remedy, const char *format, ...)
    PRINTF_LIKE(6, 7);

/* Judges what the driver reports: a lost GPU, Xid events and a recovery action. */
void health_judge_driver(const health_subject *gpu);
/* Judges ECC errors, remapped rows, retired pages and SRAM errors. */
void health_judge_memory(const health_subject *gpu);
/* Judges the throttle reasons that were seen in all of the device's results together. */
void health_judge_throttling(const health_subject *gpu);
/* Judges the PCIe link, the NVLinks and the NVLink fabric. */
void health_judge_links(const health_subject *gpu);
/* Compares its SMs and memory with its siblings', and warns of a lowered power limit or of other
 * processes. */
void health_judge_setup(const health_subject *gpu);
/* Warns of health data that should have been read and was not. */
void health_judge_coverage(const health_subject *gpu);

/* Adds a warning to one result, instead of a finding, for each throttle reason that it saw. */
void health_warn_of_throttling(result *measured);
