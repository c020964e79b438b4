#include "cli/options/help.h"

#include "base/alloc.h"
#include "base/dtype.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 100, TEXT_COLUMN = 30 };

const char help_on_values[] =
    "An option marked ... may be repeated. Its numbers and choices also take a list (1024,4096), "
    "and its\n"
    "numbers a range (1024:8192:1024, 1KiB:1GiB:x4). Several such options multiply.";

const exit_code_row help_exit_codes[] = {
    {"0", "pass or warn: measured and verified, and within limits where any apply"},
    {"1", "fail: too slow, an outlier, a hardware fault, or fewer GPUs than expected"},
    {"2", "bad usage or input; nothing ran"},
    {"3", "wrong: a wrong answer or corrupted data"},
    {"4",
     "incomplete: a broken driver, a missing library or node, no memory, a hang, the deadline"},
    {"128+N", "stopped by signal N; the finished results are saved"},
    {0},
};

static bool comes_before(const command *one, const command *other) {
    return one->order != other->order ? one->order < other->order
                                      : strcmp(one->name, other->name) < 0;
}

const command *help_next_command(const command *previous) {
    const command *next = NULL;
    for (const command *const *each = commands; *each; each++)
        if ((!previous || comes_before(previous, *each)) && (!next || comes_before(*each, next)))
            next = *each;
    return next;
}

static char *default_of(const command *subject, const axis *row) {
    const sampling *rule = subject->benchmark ? &subject->benchmark->sampling : NULL;
    if (row->fallback || !rule)
        return xstrdup(row->fallback);
    if (strcmp(row->name, "warmup") == 0)
        return xformat("%lld", (long long)rule->warmup);
    if (rule->iterations > 0)
        return strcmp(row->name, "iterations") == 0 ? xformat("%lld", (long long)rule->iterations)
                                                    : NULL;
    if (strcmp(row->name, "min-iters") == 0)
        return xformat("%lld", (long long)rule->min_iters);
    return strcmp(row->name, "min-time-ms") == 0 ? xformat("%g", rule->min_seconds * 1000) : NULL;
}

const char *help_choices(const axis *row) {
    return row->kind == AXIS_DTYPE && !row->choices ? DTYPE_INPUT_NAMES : row->choices;
}

char *help_spelling(const axis *row) {
    char *text = row->letter ? xformat("-%c", row->letter) : NULL;
    if (row->name[1]) {
        char *full = xformat("--%s", row->name);
        text_append(&text, ", ", full);
        free(full);
    }
    text_append(&text, " ", row->value);
    text_append(&text, "", row->many ? "..." : NULL);
    return text;
}

char *help_of_option(const command *subject, const axis *row) {
    const char *choices = help_choices(row);
    char *fallback = default_of(subject, row);
    char *text =
        xformat("%s%s%s%s%s%s", row->help, choices ? ": " : "", choices ? choices : "",
                fallback ? " (default: " : "", fallback ? fallback : "", fallback ? ")" : "");
    free(fallback);
    return text;
}

static void write_wrapped(FILE *out, int column, const char *text) {
    if (column >= TEXT_COLUMN - 1)
        column = WIDTH;
    for (int length; *text; text += length + (text[length] == ' ')) {
        length = (int)strcspn(text, " ");
        if (column + 1 + length > WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        int gap = column < TEXT_COLUMN ? TEXT_COLUMN - column : 1;
        column += fprintf(out, "%*s%.*s", gap, "", length, text);
    }
    fputc('\n', out);
}

static void write_option(FILE *out, const command *subject, const axis *row) {
    char *spelling = help_spelling(row), *text = help_of_option(subject, row);
    write_wrapped(out, fprintf(out, "  %s%s", row->letter ? "" : "    ", spelling), text);
    free(text);
    free(spelling);
}

static void write_indented(FILE *out, const char *lines) {
    for (int length; *lines; lines += length + (lines[length] == '\n')) {
        length = (int)strcspn(lines, "\n");
        fprintf(out, "  %.*s\n", length, lines);
    }
}

void help_write(FILE *out, const command *subject) {
    bool is_main = !*subject->name;
    fprintf(out, "Usage: gemmbench %s [OPTIONS]%s%s\n\n", is_main ? "[COMMAND]" : subject->name,
            subject->operands ? " " : "", subject->operands ? subject->operands : "");
    size_t length = strlen(subject->description);
    fprintf(out, "%s%s", subject->description,
            length && subject->description[length - 1] == '\n' ? "" : "\n");
    if (is_main)
        fputs("\nCommands (each has its own --help):\n", out);
    for (const command *each = NULL; is_main && (each = help_next_command(each));)
        fprintf(out, "  %-12s%s\n", *each->name ? each->name : "(none)", each->summary);

    fputs("\nOptions:\n", out);
    for (const axis *const *table = subject->tables; *table; table++)
        for (const axis *row = *table; row->name; row++)
            if (options_row_in_effect(subject->tables, row))
                write_option(out, subject, row);
    write_wrapped(out, fprintf(out, "  -h, --help"), "show this");
    write_wrapped(out, fprintf(out, "      --version"), "show the version");
    fprintf(out, "\n%s\n\nExamples:\n", help_on_values);
    write_indented(out, subject->examples);
    fputs("\nExit codes:\n", out);
    for (const exit_code_row *row = help_exit_codes; row->code; row++)
        fprintf(out, "  %-7s%s\n", row->code, row->meaning);
}
