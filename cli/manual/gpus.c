/* The page of GPU models, in Markdown. */
#include "cli/manual/manual.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const dtype types[] = {DTYPE_F64, DTYPE_F32, DTYPE_TF32,  DTYPE_F16,  DTYPE_BF16,
                              DTYPE_FP8, DTYPE_I8,  DTYPE_MXFP8, DTYPE_NVFP4};
_Static_assert(COUNT_OF(types) == DTYPE_INPUT_COUNT, "each type needs a column");

static const char introduction[] =
    "# GPU models\n\n"
    "To learn what rate a healthy GPU should reach, multiply its [peak](#peaks) by its share in\n"
    "the first table. This command writes the page, from `src/device/model_table.c`:\n\n"
    "```sh\ngemmbench manual gpus\n```\n\n"
    "None of these figures was measured by this project.\n"
    "[Accepting a node](accepting-a-node.md#speed) says how they become a verdict.\n";

static const char about_shares[] =
    "\n## Expected shares of the peak\n"
    "A healthy GPU reaches these percentages in sustained 8192³ products of signed random\n"
    "inputs, at its default power limit. Each is near the lowest credible measurement of its\n"
    "family. A figure in parentheses is weak: it rests on few measurements, or on a similar\n"
    "model's. f32 has a figure only where a healthy card fell under the general share in\n"
    "`src/judge/thresholds.h`. A model that is not in this table counts as unlisted, even if\n"
    "its peak is known. mxfp8 and nvfp4 have no figures, so they are held only against\n"
    "siblings, a baseline and limits.\n\n";

static const char about_links[] =
    "\n## NVLinks\n"
    "The rates are in GB/s. The peer copy and the all-reduce hold for a whole board, and the\n"
    "latter is the bus bandwidth for a message of 512 MiB. The host link is one GPU's copy\n"
    "from host memory over NVLink-C2C; the sources say on which model it was measured. Other\n"
    "models have no NVLinks, or optional bridges.\n\n"
    "| Model | Links | GPUs on a board | Peer copy | All-reduce | Host link |\n"
    "|---|---|---|---|---|---|\n";

static const char about_peaks[] =
    "\n## Peaks\n"
    "These are the dense peaks of the usual card, in TFLOP/s (TOP/s for i8). A GPU is judged\n"
    "by the SMs and the clock that it reports itself. The tensor clock is the one at which\n"
    "the types below f32 are rated, where that is lower than the highest. A peak in\n"
    "parentheses is unconfirmed: it sets an expectation, but results do not report it. Names\n"
    "are the driver's, without \"NVIDIA\" or \"Tesla\", and the first row that matches counts.\n\n";

static const char about_architectures[] =
    "\n## Architectures\n"
    "These are the operations of one SM in one clock, where a multiply-add counts two. They are\n"
    "derived from the totals in NVIDIA's datasheets, most of which were read at second hand. Some\n"
    "models are built to run at a fraction of these rates, as their peaks show.\n\n";

/* `before` and `after` are whole cells, each with its closing bar. */
static void write_head(FILE *out, const char *before, const char *after) {
    char *line = xstrdup(before);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        text_append(&line, i ? " | " : " ", dtype_name(types[i]));
    text_append(&line, " |", after);
    fprintf(out, "|%s\n|", line);
    for (const char *bar = line; (bar = strchr(bar, '|')); bar++)
        fputs("---|", out);
    fputc('\n', out);
    free(line);
}

/* A cell stays empty for a value that is 0 or NaN. */
static void write_cell(FILE *out, double value, bool is_doubtful) {
    if (value > 0)
        fprintf(out, is_doubtful ? " (%.*f)" : " %.*f", value < 100 && value != round(value),
                value);
    fputs(" |", out);
}

static void write_figure(FILE *out, model_figure figure) {
    write_cell(out, figure.value, figure.is_weak);
}

static gpu_spec usual_card(const gpu_model *row) {
    return (gpu_spec){row, row->capability, row->sms, row->clock_mhz};
}

static void write_shares(FILE *out) {
    fputs(about_shares, out);
    write_head(out, " Model |", " Memory | Sources |");
    for (const gpu_model *row = models; row->title; row++) {
        if (!model_has_figures(row))
            continue;
        gpu_spec card = usual_card(row);
        fprintf(out, "| %s |", row->title);
        for (size_t i = 0; i < COUNT_OF(types); i++)
            write_figure(out, isnan(gpu_spec_gflops(&card, types[i]))
                                  ? (model_figure){0}
                                  : model_expected_share(row, types[i]));
        write_figure(out, row->memory);
        fprintf(out, " %s |\n", row->sources);
    }
}

static void write_links(FILE *out) {
    fputs(about_links, out);
    for (const gpu_model *row = models; row->title; row++) {
        if (row->wiring < NVLINK_MESH && row->host_link_gbs == 0)
            continue;
        fprintf(out, "| %s |", row->title);
        write_cell(out, row->nvlinks, false);
        write_cell(out, row->board_gpus, false);
        write_figure(out, row->peer);
        write_figure(out, row->all_reduce);
        write_cell(out, row->host_link_gbs, true);
        fputc('\n', out);
    }
}

static void write_peaks(FILE *out) {
    fputs(about_peaks, out);
    write_head(out, " Model | Names | SMs | MHz | Tensor MHz |", " Memory, GB/s |");
    for (const gpu_model *row = models; row->title; row++) {
        gpu_spec card = usual_card(row);
        fprintf(out, "| %s | `%s` |", row->title, row->names);
        write_cell(out, row->sms, false);
        write_cell(out, row->clock_mhz, false);
        write_cell(out, row->tensor_mhz, false);
        for (size_t i = 0; i < COUNT_OF(types); i++)
            write_cell(out, gpu_spec_gflops(&card, types[i]) / 1e3,
                       isnan(gpu_spec_peak(&card, types[i])));
        write_cell(out, row->memory_gbs, false);
        fputc('\n', out);
    }
}

static void write_architectures(FILE *out) {
    fputs(about_architectures, out);
    write_head(out, " Compute capability |", " Oldest cuBLAS |");
    for (const architecture *row = architectures; row->capability; row++) {
        fprintf(out, "| %d.%d |", row->capability / 10, row->capability % 10);
        for (size_t i = 0; i < COUNT_OF(types); i++)
            write_cell(out, row->operations[types[i]], false);
        if (row->oldest_cublas)
            fprintf(out, " %d.%d", row->oldest_cublas / 10000, row->oldest_cublas / 100 % 100);
        fputs(" |\n", out);
    }
}

void manual_write_gpus(FILE *out) {
    fputs(introduction, out);
    write_shares(out);
    write_links(out);
    write_peaks(out);
    write_architectures(out);
    fputs("\n## Sources\n| Key | Where | What |\n|---|---|---|\n", out);
    for (const model_source *row = model_sources; row->key; row++)
        fprintf(out, "| %s | <https://%s> | %s |\n", row->key, row->address, row->method);
}
