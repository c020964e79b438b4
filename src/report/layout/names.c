#include "report/layout/names.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>

char *names_join(const json_t *list, size_t most) {
    size_t count = json_array_size(list), named = count > most ? most - 1 : count;
    char *text = NULL, *rest = named < count ? xformat("%zu more", count - named) : NULL;
    for (size_t i = 0; i < named; i++)
        text_append(&text, i + 1 == count ? " and " : ", ",
                    json_string_value(json_array_get(list, i)));
    text_append(&text, " and ", rest);
    free(rest);
    return text;
}
