#include "report/layout/notes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "record/field.h"
#include "report/layout/names.h"

#include <stdint.h>
#include <stdlib.h>

/* The search for the fewest fields reads every row for every note, so it is left out above this
 * many such pairs. */
enum { MAX_SEARCHED = 100000 };

/* Names a row by the varying fields whose bits are set in `fields`. A section has at most 64. */
static char *name_row(const section *source, const section_row *row, uint64_t fields) {
    char *name = NULL;
    for (size_t j = 0; j < json_array_size(source->varying); j++) {
        const char *key = json_string_value(json_array_get(source->varying, j));
        if (!(fields >> j & 1))
            continue;
        const json_t *value = json_object_get(row->fields, key);
        /* A flag that is off has no phrase, but here it may be what tells the row apart. */
        text_append(&name, " ", json_is_false(value) ? "without" : NULL);
        char *phrase = json_is_false(value) ? field_title(key) : field_phrase(key, value);
        text_append(&name, " ", phrase);
        free(phrase);
    }
    return name ? name : xstrdup("");
}

/* Returns the set of the names of the rows at these positions. */
static json_t *name_rows(const section *source, const json_t *positions, uint64_t fields) {
    json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(positions); i++) {
        size_t position = (size_t)json_integer_value(json_array_get(positions, i));
        char *name = name_row(source, &source->rows[position], fields);
        props_set_bool(names, name, true);
        free(name);
    }
    return names;
}

/* Tells whether those fields give a name to each of the rows, and to no other measured row. */
static bool tell_apart(const section *source, const json_t *positions, uint64_t fields) {
    json_t *names = name_rows(source, positions, fields);
    size_t matches = 0;
    for (const section_row *row = source->rows; row < source->rows + source->count; row++) {
        char *name = name_row(source, row, fields);
        matches += row->result->status == RESULT_OK && json_object_get(names, name);
        free(name);
    }
    bool is_exact = matches == json_array_size(positions) && !json_object_get(names, "");
    json_decref(names);
    return is_exact;
}

/* The first fields matter most, so the last ones are dropped first. */
static uint64_t fewest_fields(const section *source, const json_t *positions) {
    uint64_t fields = UINT64_MAX;
    for (size_t j = json_array_size(source->varying); j-- > 0;)
        if (tell_apart(source, positions, fields & ~((uint64_t)1 << j)))
            fields &= ~((uint64_t)1 << j);
    return fields;
}

static void draw_note(const section *source, const char *note, const json_t *positions,
                      uint64_t fields, page *target) {
    json_t *set = name_rows(source, positions, fields), *names = json_array(), *member;
    const char *name;
    json_object_foreach (set, name, member)
        if (*name)
            list_add(names, value_text(name));
    char *line = names_join(names, SIZE_MAX);
    text_append(&line, ": ", note);
    page_note(target, TONE_FAINT, NULL, line);
    free(line);
    json_decref(names);
    json_decref(set);
}

void notes_draw(const section *source, page *target) {
    json_t *rows_of = json_object(), *positions;
    const char *note;
    for (size_t i = 0; i < source->count; i++)
        for (size_t j = 0; j < json_array_size(source->rows[i].notes); j++) {
            note = json_string_value(json_array_get(source->rows[i].notes, j));
            if (!json_object_get(rows_of, note))
                props_set(rows_of, note, json_array());
            list_add(json_object_get(rows_of, note), json_integer((json_int_t)i));
        }
    bool searches = json_object_size(rows_of) * source->count <= MAX_SEARCHED;
    json_object_foreach (rows_of, note, positions)
        draw_note(source, note, positions, searches ? fewest_fields(source, positions) : UINT64_MAX,
                  target);
    json_decref(rows_of);
}
