/* Draws the notes of a table's rows below it, when the table has no room for them. */
#pragma once

#include "report/layout/section.h"

/* Draws each note once, with the rows that have it, such as "f16 and bf16: widened to f32". */
void notes_draw(const section *source, page *target);
