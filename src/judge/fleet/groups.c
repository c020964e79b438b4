#include "judge/fleet/groups.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "record/field.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *text_of(const fleet *self, const fleet_sample *sample, const char *key) {
    return props_text(json_object_get(self->groups, sample->group), key);
}

static int sample_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    int order = fleet_name_order(one->group, other->group);
    if (!order)
        order = fleet_place_order(&one->place, &other->place);
    if (!order)
        order = fleet_name_order(one->peer, other->peer);
    return order ? order : fleet_name_order(one->likeness, other->likeness);
}

void groups_join(fleet *self) {
    json_t *largest = json_object(); /* It maps each demand to the start of its largest group. */
    size_t *sizes = xcalloc(self->sample_count, sizeof *sizes), groups = 0;
    for (size_t first = 0, end; first < self->sample_count; first = end, groups++) {
        end = fleet_group_end(self, first);
        const char *demand = text_of(self, &self->samples[first], GROUP_DEMAND);
        sizes[first] = end - first;
        int64_t rival = props_int(largest, demand, -1);
        if (rival < 0 || sizes[first] > sizes[rival])
            props_set_int(largest, demand, (int64_t)first);
    }
    if (json_object_size(largest) < groups) {
        for (size_t first = 0; first < self->sample_count; first += sizes[first]) {
            const char *demand = text_of(self, &self->samples[first], GROUP_DEMAND);
            const char *group = self->samples[props_int(largest, demand, 0)].group;
            for (size_t i = first; i < first + sizes[first]; i++) {
                self->samples[i].group = group;
                if (self->samples[i].hardest)
                    self->samples[i].hardest->group = group;
            }
        }
        qsort(self->samples, self->sample_count, sizeof *self->samples, sample_order);
    }
    free(sizes);
    json_decref(largest);
}

char *groups_title(const fleet *self, size_t first, size_t end) {
    const json_t *group = json_object_get(self->groups, self->samples[first].group);
    json_t *fields =
        field_fold(props_text(group, KEY_BENCHMARK), json_object_get(group, KEY_PARAMS));
    props_set_text(fields, KEY_ENGINE, props_text(group, KEY_ENGINE));
    props_set_text(fields, "by", props_text(group, KEY_PATH));
    const char *model = props_text(group, KEY_MODEL);
    char *phrases = field_phrases(fields);
    char *title =
        xformat("%s: %s", model ? model : "unnamed model", props_text(group, KEY_BENCHMARK));
    text_append(&title, " ", phrases);
    double least = NAN, most = NAN;
    for (size_t i = first; i < end; i++) {
        least = fmin(least, self->samples[i].facts.power_limit_w);
        most = fmax(most, self->samples[i].facts.power_limit_w);
    }
    char *limit = isnan(most)                   ? NULL
                  : round(least) == round(most) ? xformat("limit %.0f W", most)
                                                : xformat("limits %.0f to %.0f W", least, most);
    text_append(&title, ", ", limit);
    free(limit);
    free(phrases);
    json_decref(fields);
    return title;
}

/* This says with whom a group's members are compared. */
typedef enum company { NOBODY, OWN_HOST, OTHER_HOSTS } company;

typedef struct group_span {
    size_t first, end, devices;
    const char *kind; /* see GROUP_KIND */
    company company;
    char *title; /* It is made when it is first needed. */
} group_span;

/* A membership says that a device is in a group. */
typedef struct membership {
    const fleet_place *place;
    group_span *group;
} membership;

/* Sorts by kind, and then by device. */
static int membership_order(const void *left, const void *right) {
    const membership *one = left, *other = right;
    int order = strcmp(one->group->kind, other->group->kind);
    if (!order)
        order = fleet_place_order(one->place, other->place);
    return order ? order : (one->group > other->group) - (one->group < other->group);
}

static size_t device_end(const membership *all, size_t count, size_t first) {
    size_t end = first;
    while (end < count && all[end].place->identity == all[first].place->identity)
        end++;
    return end;
}

static const char *title_of(const fleet *self, group_span *group) {
    if (!group->title)
        group->title = groups_title(self, group->first, group->end);
    return group->title;
}

/* This is what the devices of one kind have in common. */
typedef struct custom {
    size_t devices;
    company company;     /* the widest that any of its groups has */
    group_span *largest; /* the largest group that has it */
    group_span **common; /* the groups that have it, and most of the devices too */
    size_t common_count;
} custom;

static custom custom_of(const fleet *self, const membership *all, size_t count) {
    custom usual = {.largest = all->group};
    for (size_t i = 0; i < count; i = device_end(all, count, i))
        usual.devices++;
    for (size_t i = 0; i < count; i++) {
        group_span *group = all[i].group;
        if (group->company > usual.largest->company ||
            (group->company == usual.largest->company && group->devices > usual.largest->devices))
            usual.largest = group;
    }
    usual.company = usual.largest->company;
    for (size_t i = 0; i < count; i++) {
        group_span *group = all[i].group;
        if (all[i].place == &self->samples[group->first].place && group->company == usual.company &&
            2 * group->devices > usual.devices) {
            usual.common = (group_span **)xgrow((void *)usual.common, usual.common_count,
                                                sizeof *usual.common);
            usual.common[usual.common_count++] = group;
        }
    }
    return usual;
}

static int group_against_membership(const void *group, const void *member) {
    const group_span *one = group, *other = ((const membership *)member)->group;
    return (one > other) - (one < other);
}

/* An escape is a group in which a device ran with less company than others, and one that it missed.
 */
typedef struct escape {
    group_span *ran, *missed;
} escape;

/* A case that a device ran on top of the common ones is no escape. */
static escape escape_of(const custom *usual, const membership *own, size_t count) {
    escape found = {0};
    bool has_company = false;
    for (size_t i = 0; i < count; i++) {
        has_company |= own[i].group->company == usual->company;
        if (!found.ran && own[i].group->company < usual->company)
            found.ran = own[i].group;
    }
    for (size_t i = 0; found.ran && !found.missed && i < usual->common_count; i++)
        if (!bsearch(usual->common[i], own, count, sizeof *own, group_against_membership))
            found.missed = usual->common[i];
    if (!found.missed && !has_company)
        found.missed = usual->largest;
    return found;
}

/* Tells whether a wrong BLAS kernel set two groups apart, which fleet_report_settings tells of.
 * `affected` has the models on which such a kernel ran. */
static bool is_by_wrong_kernel(const fleet *self, escape found, const json_t *affected) {
    const json_t *ran = json_object_get(self->groups, self->samples[found.ran->first].group);
    const json_t *missed = json_object_get(self->groups, self->samples[found.missed->first].group);
    return props_text(ran, KEY_MODEL) && props_bool(affected, props_text(ran, KEY_MODEL)) &&
           json_equal(json_object_get(ran, KEY_PARAMS), json_object_get(missed, KEY_PARAMS));
}

static void report_escape(const fleet *self, const fleet_place *place, size_t devices, escape found,
                          run *into) {
    char *who = devices > 1 ? xformat("%zu of its devices", devices) : xstrdup("it");
    fleet_report(into, place->host, devices > 1 ? NULL : place->id, VERDICT_WARN, "config",
                 "%s could not be compared with the rest of the model: \"%s\" ran here, and \"%s\" "
                 "on %zu devices elsewhere; run the same case here",
                 who, title_of(self, found.ran), title_of(self, found.missed),
                 found.missed->devices);
    free(who);
}

/* Reports each host of one kind of device once. */
static void report_kind(const fleet *self, const membership *all, size_t count,
                        const json_t *wrong_kernels, run *into) {
    custom usual = custom_of(self, all, count);
    for (size_t at = 0; at < count;) {
        const char *host = all[at].place->host;
        const fleet_place *place = NULL;
        escape named = {0};
        size_t devices = 0;
        for (size_t end; at < count && all[at].place->host == host; at = end) {
            end = device_end(all, count, at);
            escape found = escape_of(&usual, all + at, end - at);
            if (found.ran && found.missed && !is_by_wrong_kernel(self, found, wrong_kernels) &&
                devices++ == 0) {
                place = all[at].place;
                named = found;
            }
        }
        if (place)
            report_escape(self, place, devices, named, into);
    }
    free((void *)usual.common);
}

/* A GPU whose name is missing may be of any of the fleet's other models. */
static void report_unnamed(const membership *all, size_t count, run *into) {
    const char *last = NULL;
    for (const membership *each = all; each < all + count; each++)
        if (vendor_is_gpu_id(each->place->id) && each->place->host != last)
            fleet_report(into, last = each->place->host, NULL, VERDICT_WARN, "config",
                         "its file does not name the model of %s, which could therefore not be "
                         "compared with the other GPUs",
                         each->place->id);
}

/* Jobs are left out, since they come in all sizes. Returns the number of memberships. */
static size_t list_memberships(const fleet *self, group_span *groups, membership *all) {
    size_t count = 0;
    for (size_t first = 0, end; first < self->sample_count; first = end, groups++) {
        end = fleet_group_end(self, first);
        const fleet_sample *members = self->samples + first;
        *groups =
            (group_span){.first = first, .end = end, .kind = text_of(self, members, GROUP_KIND)};
        for (size_t i = 0; i < end - first; i++)
            if (!members[i].place.is_job &&
                (i == 0 || members[i].place.identity != members[i - 1].place.identity)) {
                all[count++] = (membership){&members[i].place, groups};
                groups->devices++;
            }
        groups->company = members->place.host != self->samples[end - 1].place.host ? OTHER_HOSTS
                          : groups->devices > 1                                    ? OWN_HOST
                                                                                   : NOBODY;
    }
    return count;
}

void groups_report_uncompared(const fleet *self, run *into) {
    json_t *wrong_kernels = json_object();
    for (size_t i = 0; i < self->setting_count; i++)
        if (self->settings[i].is_wrong_kernel)
            props_set_bool(wrong_kernels, self->settings[i].model, true);
    group_span *groups = xcalloc(json_object_size(self->groups), sizeof *groups);
    membership *all = xcalloc(self->sample_count, sizeof *all);
    size_t count = list_memberships(self, groups, all);
    qsort(all, count, sizeof *all, membership_order);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(all[end].group->kind, all[first].group->kind) == 0)
            end++;
        report_kind(self, all + first, end - first, wrong_kernels, into);
        if (!*all[first].group->kind && end < count)
            report_unnamed(all + first, end - first, into);
    }
    for (size_t i = 0; i < json_object_size(self->groups); i++)
        free(groups[i].title);
    free(all);
    free(groups);
    json_decref(wrong_kernels);
}
