/* Helpers for Jansson's objects and lists, which hold parameters, settings, facts and sensor
 * readings. The setters cannot fail. An unknown value (NaN or NULL) is stored as null, and a value
 * that is missing or of another type reads as unknown. Bytes that are not UTF-8 become U+FFFD. */
#pragma once

#include "base/status.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Makes Jansson allocate with xmalloc, and seeds its hash tables. main calls it before any thread
 * starts. */
void props_init(void);

json_t *value_text(const char *text);
json_t *value_real(double number);

/* These take ownership of `value`. */
void props_set(json_t *props, const char *key, json_t *value);
void list_add(json_t *list, json_t *value);

void props_set_int(json_t *props, const char *key, int64_t value);
void props_set_real(json_t *props, const char *key, double value);
void props_set_bool(json_t *props, const char *key, bool value);
void props_set_text(json_t *props, const char *key, const char *value);
/* Tells whether a list of texts has this one. */
bool list_has(const json_t *list, const char *text);
/* Adds a line of text to a list, unless it is there already. */
void list_add_once(json_t *list, const char *text);
/* Joins the texts of a list with `separator`, for the caller to free. Gives NULL for an empty
 * list. */
char *list_join(const json_t *list, const char *separator);

int64_t props_int(const json_t *props, const char *key, int64_t fallback);
double props_real(const json_t *props, const char *key); /* any number, or NaN */
bool props_bool(const json_t *props, const char *key);
const char *props_text(const json_t *props, const char *key); /* owned by `props`, or NULL */
bool props_is(const json_t *props, const char *key, const char *text);
