#include "base/alloc.h"
#include "base/text.h"
#include "cli/invocation.h"
#include "cli/options/help.h"
#include "cli/output/atomic_file.h"
#include "cli/output/message.h"
#include "record/verdict.h"
#include "thread/watchdog.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const command *command_named(const char *name) {
    const command *const *each = commands;
    while (*each && strcmp((*each)->name, name) != 0)
        each++;
    return *each;
}

static status refuse_command(const char *name) {
    char *names = NULL;
    for (const command *each = NULL; (each = help_next_command(each));)
        text_append(&names, ",", *each->name ? each->name : NULL);
    char *hint = text_suggestion(names, "", name);
    status outcome =
        fail(STATUS_USAGE, "unknown command '%.80s'%s; expected one of %s", name, hint, names);
    free(hint);
    free(names);
    return outcome;
}

static status check_operands(const command *chosen, const options *given) {
    const char *first = json_string_value(json_array_get(given->operands, 0));
    if (first && !chosen->operands)
        return fail(STATUS_USAGE, "unexpected argument '%.80s'%s", first,
                    command_named(first) ? "; a command comes before its options"
                                         : "; a list is written with commas, as in 1024,4096");
    if (!first && chosen->operands)
        return fail(STATUS_USAGE, "%s needs %s", chosen->name, chosen->operands);
    return STATUS_OK;
}

static bool has_word(int count, char **words, const char *word) {
    for (int i = 1; i < count && strcmp(words[i], "--") != 0; i++)
        if (strcmp(words[i], word) == 0)
            return true;
    return false;
}

static int exit_code_of(status outcome) {
    if (outcome == STATUS_OK)
        return 0;
    say("%s", error_text());
    return outcome == STATUS_USAGE ? EXIT_USAGE : verdict_exit_code(VERDICT_INCOMPLETE);
}

int main(int count, char **words) {
    props_init();
    bool asks_help = count > 1 && strcmp(words[1], "help") == 0;
    int next = 1 + asks_help;
    const char *name = next < count && words[next][0] != '-' ? words[next++] : "";
    const command *chosen = command_named(name);
    if (!chosen)
        return exit_code_of(refuse_command(name));
    if (asks_help || has_word(count, words, "--help") || has_word(count, words, "-h")) {
        help_write(stdout, chosen);
        return exit_code_of(stream_finish(stdout, "standard output"));
    }
    if (has_word(count, words, "--version")) {
        puts("gemmbench " GEMMBENCH_VERSION);
        return exit_code_of(stream_finish(stdout, "standard output"));
    }

    options given = {0};
    status outcome = options_parse(chosen->tables, count - next, words + next, &given);
    if (outcome == STATUS_OK)
        outcome = check_operands(chosen, &given);
    if (outcome == STATUS_OK)
        outcome = shared_options_check(chosen, &given);
    int code =
        outcome == STATUS_OK ? invocation_run(chosen, &given, count, words) : exit_code_of(outcome);
    if (watchdog_abandoned())
        _exit(code); /* a library's exit handler could wait for the hung call */
    options_clear(&given);
    return code;
}
