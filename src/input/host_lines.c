#include "input/host_lines.h"

#include "base/alloc.h"
#include "base/text.h"
#include "input/hostlist.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\n"
#define SEPARATORS SPACES ",;|\"'"
#define DIGITS "0123456789"

/* Slurm's words are from sinfo(1), in their long and short forms. */
#define PARTITION_STATES "up,down,drain,inact"
#define KUBERNETES_STATES "Ready,NotReady,Unknown"
#define NODE_STATES                                                                               \
    KUBERNETES_STATES ",allocated,alloc,blocked,block,completing,comp,down,drained,draining,"     \
                      "drain,drng,fail,failing,failg,future,futr,idle,inval,maint,mixed,mix,npc," \
                      "perfctrs,planned,plnd,pow_dn,pow_up,power_down,power_up,powered_down,"     \
                      "powering_down,powering_up,reboot,boot,reserved,resv,unk,n/a"
#define STATE_FLAGS "*~#!%$@^-+"

enum { WIDEST_TABLE = 32 };

static const char *word_at(const json_t *words, size_t index) {
    const char *word = json_string_value(json_array_get(words, index));
    return word ? word : "";
}

static bool is_among(const char *states, const char *word) {
    char *bare = xformat("%.*s", (int)strcspn(word, STATE_FLAGS), word);
    bool found = text_find(states, bare) >= 0 &&
                 !word[strlen(bare) + strspn(word + strlen(bare), STATE_FLAGS)];
    free(bare);
    return found;
}

static bool is_number(const char *word) {
    return *word && !word[strspn(word, DIGITS)];
}

static bool has_digit(const char *word) {
    return strpbrk(word, DIGITS) != NULL;
}

static bool is_address(const char *word) {
    struct in6_addr address;
    return inet_pton(AF_INET, word, &address) == 1 || inet_pton(AF_INET6, word, &address) == 1;
}

/* Every /etc/hosts has lines for the loopback, broadcast and multicast addresses. */
static bool is_local_address(const char *word) {
    static const char *const starts[] = {"127.", "255.", "0.", "::1", "fe00:", "ff0"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(word, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Returns the text after a setting such as `slots=8`, `slots = 8` or `note="a b"`, or NULL if
 * `text` does not start with one. */
static const char *after_setting(const char *text) {
    text += strcspn(text, SEPARATORS "=:#[");
    text += strspn(text, SPACES);
    if (*text != '=')
        return NULL;
    text += 1 + strspn(text + 1, SPACES);
    const char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return close ? close + 1 : text + strcspn(text, SPACES);
}

/* Lists the words of a line, without its settings, its comment, and bullets or rules. Returns
 * whether it has settings. */
static bool split_words(const char *line, json_t *words) {
    bool has_settings = false;
    while (*(line += strspn(line, SEPARATORS)) && *line != '#') {
        const char *after = after_setting(line);
        has_settings |= after != NULL;
        size_t length = hostlist_entry_length(line, SEPARATORS "#");
        char *word = xformat("%.*s", (int)length, line);
        if (!after && word[strspn(word, "-*`")])
            list_add(words, value_text(word));
        /* sinfo puts a # after the state of a node that is starting. */
        if (line[length] == '#' && json_array_size(words) > 1 && is_among(NODE_STATES, word))
            length++;
        line = after ? after : line + length;
        free(word);
    }
    return has_settings;
}

/* Knows the forms of line that have one host among other words. It gives that host, or "" for a
 * line of such a form that has none, or NULL for a line of another form. */
static const char *host_of_known_form(const json_t *words) {
    size_t count = json_array_size(words);
    const char *first = word_at(words, 0), *second = word_at(words, 1);
    /* /etc/hosts: ADDRESS NAME ALIAS... */
    if (count >= 2 && is_address(first) && !is_address(second) && !is_number(second) &&
        !is_among(NODE_STATES, second))
        return is_local_address(first) ? "" : second;
    /* kubectl get nodes: NAME STATUS ROLES... */
    if (is_among(KUBERNETES_STATES, second))
        return first;
    /* sinfo -N: NODELIST NODES PARTITION STATE... */
    if (is_number(second) && is_among(NODE_STATES, word_at(words, 3)))
        return first;
    /* A host and its count of ranks, its state or its address. */
    if (count == 2 && has_digit(first) && !is_number(first) &&
        (is_number(second) || is_among(NODE_STATES, second) ||
         (is_address(second) && !is_address(first))))
        return first;
    return NULL;
}

/* sinfo's rows are PARTITION AVAIL TIMELIMIT ... NODES STATE NODELIST. Returns the position of the
 * first word of NODELIST, or 0 if the line is not such a row. */
static size_t partition_hosts_start(const json_t *words) {
    if (!is_among(PARTITION_STATES, word_at(words, 1)))
        return 0;
    for (size_t i = 4; i < json_array_size(words); i++)
        if (is_number(word_at(words, i - 1)) && is_among(NODE_STATES, word_at(words, i)))
            return i + 1;
    return 0;
}

/* Whether no other word of the line has the same letters before its number, as n1 and n2 have. */
static bool is_one_of_a_kind(const json_t *words, size_t index) {
    const char *word = word_at(words, index);
    size_t stem = strcspn(word, DIGITS "[");
    for (size_t i = 0; i < json_array_size(words); i++)
        if (i != index && strcspn(word_at(words, i), DIGITS "[") == stem &&
            strncmp(word_at(words, i), word, stem) == 0)
            return false;
    return true;
}

/* Returns a word that shows the line to be a row of a table and not a list of hosts, or NULL. It is
 * a number or a state among names; or it is under the same word in the line above; or it and the
 * word above it have no digit, while other words have. */
static const char *sign_of_table(const json_t *words, const json_t *above) {
    size_t count = json_array_size(words), numbers = 0, numbered = 0;
    for (size_t i = 0; i < count; i++) {
        numbers += is_number(word_at(words, i));
        numbered += has_digit(word_at(words, i));
    }
    bool has_like_above =
        count == json_array_size(above) && count <= WIDEST_TABLE && !json_equal(words, above);
    for (size_t i = 0; count > 1 && i < count; i++) {
        const char *word = word_at(words, i), *upper = word_at(above, i);
        if ((is_number(word) && numbers < count) || is_among(NODE_STATES, word))
            return word;
        if (has_like_above && is_one_of_a_kind(words, i) && is_one_of_a_kind(above, i) &&
            (strcmp(word, upper) == 0 || (numbered && !has_digit(word) && !has_digit(upper))))
            return word;
    }
    return NULL;
}

static status add_from(const json_t *words, size_t first, json_t *names) {
    status outcome = STATUS_OK;
    for (size_t i = first; outcome == STATUS_OK && i < json_array_size(words); i++)
        outcome = hostlist_add_entry(word_at(words, i), names);
    return outcome;
}

static status read_words(host_lines *self, json_t *words, bool has_settings) {
    size_t count = json_array_size(words), start = partition_hosts_start(words);
    if (has_settings && count != 1)
        return fail(STATUS_USAGE, "a line with a setting such as slots=8 must name one host first");
    if (count < 2 || start)
        return add_from(words, start, self->names);
    const char *host = host_of_known_form(words);
    if (host)
        return *host ? hostlist_add_entry(host, self->names) : STATUS_OK;
    const char *sign = sign_of_table(words, self->previous);
    if (sign)
        return fail(STATUS_USAGE,
                    "'%.40s' does not look like a host, and no header says which column has the "
                    "hosts; add a header that calls it host, write one host a line, or put # "
                    "before a title",
                    sign);
    json_decref(self->previous);
    self->previous = json_incref(words);
    return add_from(words, 0, self->names);
}

status host_lines_read(host_lines *self, const char *line) {
    line += strspn(line, SPACES);
    /* An inventory has sections such as [gpus] and [gpus:vars], and comments after a semicolon. */
    bool starts_section = *line == '[' && isalpha((unsigned char)line[1]) &&
                          line[strcspn(line, SPACES "]")] == ']' && !strpbrk(line, ",$");
    if (starts_section)
        self->is_in_other_section = line[strcspn(line, ":]")] == ':';
    if (starts_section || self->is_in_other_section || strncmp(line, "; ", 2) == 0 ||
        strncmp(line, "```", 3) == 0)
        return STATUS_OK;
    json_t *words = json_array();
    bool has_settings = split_words(line, words);
    status outcome = read_words(self, words, has_settings);
    json_decref(words);
    return outcome;
}

void host_lines_clear(host_lines *self) {
    json_decref(self->previous);
    self->previous = NULL;
}
