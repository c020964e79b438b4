#include "accept/summary.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "judge/node/summary.h"
#include "report/layout/layout.h"

#include <stdlib.h>

static void append_variable(char **line, const char *name) {
    const char *value = getenv(name);
    if (!value)
        return;
    char *quoted = text_shell_word(value);
    text_append(line, " ", name);
    text_append(line, "=", quoted);
    free(quoted);
}

/* The command line starts with the variables that decide which GPU an id means. */
static void note_command(run *record) {
    char *line = NULL;
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++) {
        append_variable(&line, vendors[each].hiding_variable);
        append_variable(&line, vendors[each].ordering_variable);
    }
    char *words = layout_command(record);
    text_append(&line, " ", words);
    free(words);
    props_set_text(record->details, KEY_REPEAT, line);
    free(line);
}

void accept_summarize(run *record) {
    note_command(record);
    free(record->summary);
    record->summary = summary_of(record);
}

char *accept_describe_briefly(const finding *found, size_t room) {
    char *sentence = summary_of_finding(found);
    char *line = xformat("%s: %s", verdict_name(found->verdict), sentence);
    summary_shorten(line, room);
    free(sentence);
    return line;
}
