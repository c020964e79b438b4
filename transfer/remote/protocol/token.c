#include "transfer/remote/protocol/token.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static status token_from(const char *source, const char *text, size_t length, token *loaded) {
    if (length > TOKEN_MAX_BYTES)
        return fail(STATUS_USAGE, "%s is longer than %d bytes", source, TOKEN_MAX_BYTES);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    if (length == 0)
        return fail(STATUS_USAGE, "%s is empty", source);
    loaded->length = length;
    memcpy(loaded->bytes, text, length);
    return STATUS_OK;
}

static status token_read(const char *path, token *loaded) {
    char text[TOKEN_MAX_BYTES + 1];
    FILE *file = fopen(path, "rbe");
    size_t length = file ? fread(text, 1, sizeof text, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        return fail(STATUS_USAGE, "cannot read --token-file '%s': %s", path, strerror(error));
    return token_from("the --token-file", text, length, loaded);
}

status token_load(const char *path, token *loaded) {
    *loaded = (token){0};
    if (path)
        return token_read(path, loaded);
    const char *text = getenv("GEMMBENCH_TOKEN");
    return text && *text ? token_from("GEMMBENCH_TOKEN", text, strlen(text), loaded) : STATUS_OK;
}

bool token_matches(const token *self, const unsigned char *shown, size_t length) {
    volatile size_t difference = self->length ^ length;
    for (size_t i = 0; i < length && i < TOKEN_MAX_BYTES; i++)
        difference |= (size_t)(self->bytes[i] ^ shown[i]);
    return difference == 0;
}
