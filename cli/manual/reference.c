/* The command reference, written from one outline as a man page or in Markdown. */
#include "cli/manual/manual.h"

#include "base/alloc.h"
#include "base/text.h"
#include "cli/options/gemm_options.h"

#include <stdlib.h>
#include <string.h>

/* Each pair holds the text that opens a part and the text that closes it. */
typedef struct markup {
    const char *heading[2], *paragraph[2], *code[2], *list, *term[2], *meaning[2];
    const char *special; /* characters that running text must escape */
    bool roff;
} markup;

static const markup roff = {
    .heading = {".SH ", "\n"},
    .paragraph = {".PP\n", "\n"},
    .code = {".PP\n.nf\n", "\n.fi\n"},
    .list = "",
    .term = {".TP\n\\fB", "\\fR\n"},
    .meaning = {"", "\n"},
    .roff = true,
};
static const markup markdown = {
    .heading = {"\n## ", "\n"},
    .paragraph = {"\n", "\n"},
    .code = {"\n```sh\n", "\n```\n"},
    .list = "\n| | Meaning |\n|---|---|\n",
    .term = {"| `", "` | "},
    .meaning = {"", " |\n"},
    .special = "|*<",
};

static void write_part(FILE *out, const markup *style, const char *const marks[2],
                       const char *text) {
    bool literal = marks == style->code || marks == style->term;
    fputs(marks[0], out);
    for (const char *c = text; *c && strcmp(c, "\n") != 0; c++) {
        if (style->roff && (c == text || c[-1] == '\n') && strchr(".'", *c))
            fputs("\\&", out); /* otherwise roff takes the line for a command */
        if (style->roff ? *c == '-' || *c == '\\' : !literal && strchr(style->special, *c))
            fputc('\\', out);
        fputc(style->roff && *c == '\\' ? 'e' : *c, out);
    }
    fputs(marks[1], out);
}

static void write_options(FILE *out, const markup *style, const command *subject,
                          const axis *table) {
    for (const axis *row = table; row->name; row++) {
        if (!options_row_in_effect(subject->tables, row))
            continue;
        char *spelling = help_spelling(row), *meaning = help_of_option(subject, row);
        write_part(out, style, style->term, spelling);
        write_part(out, style, style->meaning, meaning);
        free(meaning);
        free(spelling);
    }
}

static const struct {
    const char *title;
    const axis *table;
} shared[] = {
    {"products", gemm_options},     {"devices", device_options}, {"grouping", grouping_options},
    {"sampling", sampling_options}, {"run", run_options},        {"output", output_options},
};

static const char *shared_title(const axis *table) {
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (shared[i].table == table)
            return shared[i].title;
    return NULL;
}

static void write_command(FILE *out, const markup *style, const command *subject) {
    char *usage = xformat("gemmbench%s%s%s%s", *subject->name ? " " : "", subject->name,
                          subject->operands ? " " : "", subject->operands ? subject->operands : "");
    write_part(out, style, style->heading, usage);
    free(usage);
    write_part(out, style, style->paragraph, subject->description);
    write_part(out, style, style->code, subject->examples);
    char *others = NULL;
    bool listing = false;
    for (const axis *const *table = subject->tables; *table; table++) {
        if (shared_title(*table)) {
            text_append(&others, ", ", shared_title(*table));
            continue;
        }
        fputs(listing ? "" : style->list, out);
        listing = true;
        write_options(out, style, subject, *table);
    }
    if (others) {
        char *line = xformat("Shared options: %s.", others);
        write_part(out, style, style->paragraph, line);
        free(line);
    }
    free(others);
}

static void write_reference(FILE *out, const markup *style) {
    for (const command *each = NULL; (each = help_next_command(each));)
        write_command(out, style, each);
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        char *title = xformat("Shared options: %s", shared[i].title);
        write_part(out, style, style->heading, title);
        free(title);
        fputs(style->list, out);
        write_options(out, style,
                      &(command){.tables = (const axis *const[]){shared[i].table, NULL}},
                      shared[i].table);
    }
    write_part(out, style, style->heading, "Values");
    write_part(out, style, style->paragraph, help_on_values);
    write_part(out, style, style->heading, "Exit codes");
    fputs(style->list, out);
    for (const exit_code_row *row = help_exit_codes; row->code; row++) {
        write_part(out, style, style->term, row->code);
        write_part(out, style, style->meaning, row->meaning);
    }
    write_part(out, style, style->paragraph,
               "If several apply, 3 comes first, then 1, then 4. A case that the hardware cannot "
               "run gives 4 if you\n"
               "asked for it, and is otherwise skipped. Results go to standard output, and "
               "progress, warnings and\n"
               "errors to standard error. NO_COLOR turns colour off.");
}

void manual_write_man(FILE *out) {
    fputs(".TH GEMMBENCH 1 \"\" \"gemmbench " GEMMBENCH_VERSION "\"\n.SH NAME\n"
          "gemmbench \\- verified GEMM and copy throughput of CPUs and GPUs\n"
          ".SH SYNOPSIS\n\\fBgemmbench\\fR [\\fICOMMAND\\fR] [\\fIOPTIONS\\fR]\n",
          out);
    write_reference(out, &roff);
}

void manual_write_markdown(FILE *out) {
    fputs("# Commands\n\nTo look up an option, find its command below, or ask the command, which "
          "also gives its\n"
          "sampling defaults:\n\n```sh\ngemmbench check --help\n```\n\n"
          "The [shared options](#shared-options-products) and the [exit codes](#exit-codes) come "
          "last.\n"
          "`gemmbench manual md` writes this page.\n",
          out);
    write_reference(out, &markdown);
}
