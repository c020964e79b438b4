#include "record/sharing.h"

#include "base/alloc.h"

/* Returns whether the two are equal. If they are not, their equal members are shared. */
static bool share_members(json_t *own, const json_t *model) {
    if (!model || json_typeof(own) != json_typeof(model))
        return false;
    if (!json_is_object(own) && !json_is_array(own))
        return json_equal(own, model);
    bool equal = json_object_size(own) == json_object_size(model) &&
                 json_array_size(own) == json_array_size(model);
    for (void *each = json_object_iter(own); each; each = json_object_iter_next(own, each)) {
        json_t *theirs = json_object_get(model, json_object_iter_key(each));
        if (share_members(json_object_iter_value(each), theirs))
            require_zero(json_object_iter_set(own, each, theirs), "json_object_iter_set");
        else
            equal = false;
    }
    for (size_t i = 0; i < json_array_size(own); i++)
        if (share_members(json_array_get(own, i), json_array_get(model, i)))
            require_zero(json_array_set(own, i, json_array_get(model, i)), "json_array_set");
        else
            equal = false;
    return equal;
}

static void share(json_t **own, json_t *model) {
    if (share_members(*own, model)) {
        json_decref(*own);
        *own = json_incref(model);
    }
}

void run_share_values(run *self, const run *model) {
    share(&self->devices, model->devices);
    for (size_t i = 0; i < self->result_count && i < model->result_count; i++) {
        result *own = self->results[i];
        const result *theirs = model->results[i];
        share(&own->params, theirs->params);
        share(&own->warnings, theirs->warnings);
        share(&own->labels, theirs->labels);
        share(&own->metrics, theirs->metrics);
        share(&own->tables, theirs->tables);
        share(&own->series, theirs->series);
        share(&own->sensors, theirs->sensors);
        share(&own->details, theirs->details);
    }
}
