/* A parsed command line. Nothing writes to it afterwards. Asking for a name that the command's
 * tables lack gives nothing: not given, an empty list, 0, NaN or NULL. */
#pragma once

#include "measure/axis.h"

typedef struct options {
    json_t *values;   /* name: [values], as given or by default */
    json_t *given;    /* name: true */
    json_t *operands; /* the words that are not options; they need not be UTF-8 */
} options;

/* `tables` ends in NULL. If two tables have a row of the same name, the first is used. */
MUST_CHECK status options_parse(const axis *const *tables, int count, char **words,
                                options *parsed);
void options_clear(options *self);
/* Whether the row is the one in effect, and not hidden by an earlier row of the same name. */
bool options_row_in_effect(const axis *const *tables, const axis *row);

bool options_given(const options *self, const char *name);   /* also how a flag is read */
json_t *options_list(const options *self, const char *name); /* borrowed; NULL counts as empty */
int64_t options_int(const options *self, const char *name);
double options_real(const options *self, const char *name);
const char *options_text(const options *self, const char *name);
/* Whether `choice` is among the values of an option whose values are text. */
bool options_has(const options *self, const char *name, const char *choice);
/* A usage error if both were given. */
MUST_CHECK status options_exclusive(const options *self, const char *one, const char *other);
