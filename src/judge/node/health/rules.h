/* The rules of a device's health, one file for each subject. Each adds findings to the run. */
#pragma once

#include "record/run.h"

typedef struct health_subject {
    run *record;
    const char *id;
    const json_t *entry;
    const json_t *health; /* the report of health_stop, or NULL */
} health_subject;

#define HEALTH_RESET "reset the GPU, and return it if this happens again"

/* Adds a finding whose message is the formatted text, where the GPU sits, and the remedy. */
void health_report(const health_subject *gpu, verdict outcome, const char *cause_name,
                   const char *remedy, const char *format, ...) PRINTF_LIKE(5, 6);

/* What the driver says of the GPU: that it is lost, its Xids and its recovery action. */
void health_judge_driver(const health_subject *gpu);
/* ECC, remapped rows, retired pages and SRAM. */
void health_judge_memory(const health_subject *gpu);
void health_judge_throttling(const health_subject *gpu);
/* PCIe, NVLinks and the fabric. */
void health_judge_links(const health_subject *gpu);
/* Its SMs and memory against its siblings', its power limit, and other processes. */
void health_judge_setup(const health_subject *gpu);
/* What should have been read of it and was not. */
void health_judge_coverage(const health_subject *gpu);

void health_warn_of_throttling(result *measured);
