#include "cli/session.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output/outputs.h"
#include "cli/output/progress.h"
#include "device/cpu/cpu.h"
#include "gemm/engines/engine.h"
#include "judge/node/algorithm.h"
#include "measure/measure.h"
#include "record/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xformat_list(format, arguments);
    va_end(arguments);
    char *safe = text_printable(text);
    progress_erase();
    fprintf(stderr, "gemmbench: %s\n", safe);
    free(safe);
    free(text);
}

status session_measure(session *self, plan *cases) {
    status outcome = measure_plan(&self->measuring, cases);
    algorithm_judge(self->record, self->record->results, self->record->result_count);
    plan_clear(cases);
    return outcome;
}
