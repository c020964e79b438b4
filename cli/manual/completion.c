/* Completions for bash and zsh. */
#include "cli/manual/manual.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static bool takes_path(const axis *row) {
    return row->value && text_find("FILE,PATH,DIR,LIBRARY", row->value) >= 0;
}

/* The values to offer, separated by spaces. The caller frees them. */
static char *offers_of(const axis *row) {
    const char *choices = strcmp(row->name, "device") == 0 ? "cpu,gpu,all" : help_choices(row);
    char *offers = xstrdup(choices ? choices : "");
    for (char *comma = offers; (comma = strchr(comma, ','));)
        *comma = ' ';
    return offers;
}

typedef void row_writer(FILE *out, const command *subject, const axis *row);

static void write_rows(FILE *out, const command *subject, row_writer *write) {
    for (const axis *const *table = subject->tables; *table; table++)
        for (const axis *row = *table; row->name; row++)
            if (options_row_in_effect(subject->tables, row))
                write(out, subject, row);
}

static void write_bash_name(FILE *out, const command *subject, const axis *row) {
    (void)subject;
    fprintf(out, " %s%s", row->name[1] ? "--" : "-", row->name);
}

static void write_bash_values(FILE *out, const command *subject, const axis *row) {
    if (row->kind == AXIS_FLAG)
        return;
    fprintf(out, "    '%s --%s'", subject->name, row->name);
    if (row->letter)
        fprintf(out, " | '%s -%c'", subject->name, row->letter);
    char *offers = offers_of(row);
    if (takes_path(row))
        fputs(") files=1 ;;\n", out);
    else
        fprintf(out, ") offers='%s' ;;\n", offers);
    free(offers);
}

void manual_write_bash(FILE *out) {
    fputs("# shellcheck shell=bash\n_gemmbench() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
          "    local command=${COMP_WORDS[1]} offers='' files=''\n"
          "    [[ $command != -* && $COMP_CWORD -gt 1 ]] || command=''\n"
          "    # bash makes a word of the = in --name=value.\n"
          "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    [[ $word != = ]] || word=''\n"
          "    case \"$command $before\" in\n",
          out);
    for (const command *each = NULL; (each = help_next_command(each));) {
        write_rows(out, each, write_bash_values);
        fprintf(out, "    '%s '*) files='%s' offers='--help", each->name,
                each->operands ? "1" : "");
        write_rows(out, each, write_bash_name);
        fputs("' ;;\n", out);
    }
    fputs("    esac\n    [[ $COMP_CWORD -gt 1 ]] || offers+=' --version", out);
    for (const command *each = NULL; (each = help_next_command(each));)
        fprintf(out, " %s", each->name);
    fputs(
        "'\n    if [[ $files && $word != -* ]]; then\n"
        "        compopt -o filenames 2>/dev/null\n"
        "        mapfile -t COMPREPLY < <(compgen -f -- \"$word\")\n"
        "    else\n"
        "        mapfile -t COMPREPLY < <(compgen -P \"${word%\"${word##*,}\"}\" -W \"$offers\" -- "
        "\"${word##*,}\")\n"
        "    fi\n}\ncomplete -F _gemmbench gemmbench\n",
        out);
}

/* Escapes the text for single quotes, and for the brackets and colons of zsh's _arguments. */
static void write_zsh_text(FILE *out, const char *text) {
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

static void write_zsh_spelling(FILE *out, const axis *row, const char *spelling) {
    fprintf(out, " \\\n        '%s%s[", row->many ? "*" : "", spelling);
    write_zsh_text(out, row->help);
    fputc(']', out);
    if (row->kind != AXIS_FLAG) {
        char *offers = offers_of(row);
        fputc(':', out);
        write_zsh_text(out, row->value);
        if (*offers)
            fprintf(out, ":(%s)", offers);
        else
            fputs(takes_path(row) ? ":_files" : ": ", out);
        free(offers);
    }
    fputc('\'', out);
}

static void write_zsh_row(FILE *out, const command *subject, const axis *row) {
    (void)subject;
    bool flag = row->kind == AXIS_FLAG;
    char *full = xformat("--%s%s", row->name, flag ? "" : "=");
    if (row->name[1])
        write_zsh_spelling(out, row, full);
    if (row->letter)
        write_zsh_spelling(out, row, (char[]){'-', row->letter, flag ? '\0' : '+', '\0'});
    free(full);
}

void manual_write_zsh(FILE *out) {
    fputs("#compdef gemmbench\nlocal command=''\n"
          "if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then\n    local -a names=(",
          out);
    for (const command *each = NULL; (each = help_next_command(each));) {
        if (!*each->name)
            continue;
        fprintf(out, "\n        '%s:", each->name);
        write_zsh_text(out, each->summary);
        fputc('\'', out);
    }
    fputs(")\n    _describe command names\n    return\n"
          "elif [[ $words[2] != -* ]]; then\n"
          "    command=$words[2]\n    shift words\n    (( CURRENT-- ))\nfi\ncase $command in\n",
          out);
    for (const command *each = NULL; (each = help_next_command(each));) {
        fprintf(out, "'%s')\n    _arguments '--help[show help]'%s", each->name,
                each->operands ? " '*:operand:_files'" : "");
        write_rows(out, each, write_zsh_row);
        fputs(" ;;\n", out);
    }
    fputs("esac\n", out);
}
