/* Declares the judgements on a finished fleet. Each adds findings to the comparison's own run. */
#pragma once

#include "judge/fleet/fleet.h"
#include "judge/fleet/spread.h"

/* Reports what the runs themselves found wrong, without repeats. */
void fleet_report_faults(const fleet *self, run *into);
/* Joins the groups, and marks each sample by comparing it with its group and its model. Reports
 * each slow device once, by its worst case, unless its own run has failed it as slow. Also reports
 * the clusters, and the devices that could not be compared. Returns the groups' spreads in the
 * order of the samples, for the caller to free. */
spread *fleet_report_outliers(fleet *self, margins allowed, run *into);
/* Reports the settings that differ from those of most devices of the same model, and lists the
 * hosts whose BLAS runs the wrong kernel. */
void fleet_report_settings(const fleet *self, run *into);
/* Reports each device whose output's bits differ from those of most devices that computed the same
 * product in the same way, and each model whose devices disagree without a majority. */
void fleet_report_bits(const fleet *self, run *into);
/* Reports the devices that have slowed since the baseline, or are gone. Returns a new list with a
 * row for each device that both have, the greatest loss first. Reorders the baseline's samples,
 * and clears `is_unjudged` in each sample that the baseline has a rate for. */
json_t *fleet_report_drift(fleet *self, fleet *baseline, margins allowed, run *into);
