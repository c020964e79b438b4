/* Draws a list of flat objects as a table under a heading, with a column for each name. */
#pragma once

#include "base/props.h"
#include "report/layout/page.h"

void rows_draw(page *target, int level, const char *name, const char *detail, const json_t *rows);
