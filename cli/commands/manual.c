#include "cli/manual/manual.h"
#include "base/text.h"
#include "cli/output/atomic_file.h"

#define FORM_NAMES "man,md,bash,zsh,gpus"

static status run_manual(session *self) {
    static void (*const writers[])(FILE *) = {manual_write_man, manual_write_markdown,
                                              manual_write_bash, manual_write_zsh,
                                              manual_write_gpus};
    const json_t *operands = self->options->operands;
    const char *name = json_string_value(json_array_get(operands, 0));
    int form = json_array_size(operands) == 1 ? text_find(FORM_NAMES, name) : -1;
    self->silent = true;
    if (form < 0)
        return fail(STATUS_USAGE, "manual '%.80s': expected just one of " FORM_NAMES, name);
    writers[form](stdout);
    return stream_finish(stdout, "standard output");
}

const command manual_command = {
    .name = "manual",
    .order = 200,
    .summary = "the man page, completions for a shell, or the known GPU models",
    .operands = "FORM",
    .description = "Writes the reference as a man page (man) or in Markdown (md), completions "
                   "(bash, zsh), or\n"
                   "the peaks and expected rates of the GPU models that gemmbench knows (gpus).",
    .examples = "gemmbench manual man | man -l -\n"
                "source <(gemmbench manual bash)",
    .tables = (const axis *const[]){NULL},
    .run = run_manual,
};
