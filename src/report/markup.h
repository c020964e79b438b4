/* Escapes text for HTML and XML. */
#pragma once

#include <stdio.h>

/* Writes text that is safe in an element and in an attribute with double quotes. The text must be
 * printable already (see text_printable). NULL counts as empty. */
void markup_put_text(FILE *out, const char *text);
