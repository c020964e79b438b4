#include "gemm/model/description.h"

static bool has_experts(const language_model *model) {
    for (size_t i = 0; i < model->count; i++)
        if (model->projections[i].experts > 1)
            return true;
    return false;
}

static json_t *notes_of(const language_model *model, bool is_dtype_assumed) {
    json_t *notes = json_array();
    list_add_once(notes,
                  "The time is the sum of the products with weights. It leaves out attention "
                  "scores, the KV cache, norms, activations and communication.");
    list_add_once(notes, model->has_output_layer
                             ? "The output layer is counted for every token."
                             : "The output layer is left out, since it depends on the task.");
    if (has_experts(model))
        list_add_once(notes, "The tokens are spread evenly over the experts, which run in turn.");
    if (model->has_other_parts)
        list_add_once(notes,
                      "Only the language model is counted, not the encoder of images or sound.");
    if (model->is_type_assumed)
        list_add_once(notes,
                      "The file has neither model_type nor architectures, so it is read as a "
                      "Llama model, whose keys it has.");
    if (is_dtype_assumed)
        list_add_once(notes,
                      "The file names no dtype, so f32 is assumed; --dtype chooses another.");
    if (model->is_quantized)
        list_add_once(notes, "The model is quantized, but the dtype shown applies to every "
                             "projection, even those that the checkpoint leaves unquantized. A "
                             "narrow dtype therefore overstates the model's speed.");
    return notes;
}

static json_t *projection_rows(const language_model *model) {
    json_t *rows = json_array();
    for (size_t i = 0; i < model->count; i++) {
        const projection *each = &model->projections[i];
        json_t *row = json_object();
        props_set_text(row, KEY_NAME, each->name);
        props_set_int(row, KEY_N, each->outputs);
        props_set_int(row, KEY_K, each->inputs);
        props_set_int(row, KEY_LAYERS, each->layers);
        if (each->experts > 1) {
            props_set_int(row, "experts", each->experts);
            props_set_int(row, "experts_per_token", each->chosen);
        }
        list_add(rows, row);
    }
    return rows;
}

void model_describe(const language_model *model, bool is_dtype_assumed, run *record) {
    props_set(record->tables, KEY_PROJECTIONS, projection_rows(model));
    props_set(record->details, KEY_MODEL_NOTES, notes_of(model, is_dtype_assumed));
}
