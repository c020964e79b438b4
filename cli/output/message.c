#include "cli/output/message.h"
#include "base/alloc.h"
#include "base/text.h"
#include "cli/output/progress.h"

#include <stdio.h>
#include <stdlib.h>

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
