#include "input/table_column.h"

#include <ctype.h>
#include <string.h>

column_key table_column_key(const table_column *self) {
    column_key key = {{0}};
    for (size_t i = 0; i + 1 < sizeof key.text && self->name[i] && self->name[i] != ','; i++)
        key.text[i] = self->name[i];
    return key;
}

static bool letter_matches(char wanted, char typed) {
    return wanted == typed || wanted == tolower((unsigned char)typed) ||
           (wanted == '_' && (typed == ' ' || typed == '-'));
}

int table_column_rank(const table_column *self, const char *typed) {
    const char *name = self->name;
    for (int rank = 0; *name; rank++) {
        size_t length = strcspn(name, ","), same = 0;
        while (same < length && letter_matches(name[same], typed[same]))
            same++;
        if (same == length && !typed[same])
            return rank;
        name += length + (name[length] == ',');
    }
    return -1;
}
