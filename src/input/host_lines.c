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
                      "powering_down,powering_up,reboot,boot,reserved,resv,unk,n/a,up"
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
static bool split_words(const char *line, const char *separators, json_t *words) {
    char *ends = xformat("%s#", separators);
    bool has_settings = false;
    while (*(line += strspn(line, separators)) && *line != '#') {
        const char *after = after_setting(line);
        has_settings |= after != NULL;
        size_t length = hostlist_entry_length(line, ends);
        char *word = xformat("%.*s", (int)length, line);
        if (!after && word[strspn(word, "-*`")])
            list_add(words, value_text(word));
        /* sinfo puts a # after the state of a node that is starting. */
        if (line[length] == '#' && json_array_size(words) > 1 && is_among(NODE_STATES, word))
            length++;
        line = after ? after : line + length;
        free(word);
    }
    free(ends);
    return has_settings;
}

/* Knows the forms of line that have one host among other words. It gives that host, or "" for a
 * line of such a form that has none, or NULL for a line of another form. */
static const char *host_of_known_form(const json_t *words, bool has_commas) {
    size_t count = json_array_size(words);
    const char *first = word_at(words, 0), *second = word_at(words, 1);
    /* /etc/hosts: ADDRESS NAME ALIAS... Names between commas are hosts, not aliases. */
    if ((count == 2 || (count > 2 && !has_commas)) && is_address(first) && !is_address(second) &&
        !is_number(second) && !is_among(NODE_STATES, second))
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

/* sinfo's rows are PARTITION AVAIL TIMELIMIT NODES STATE NODELIST. Those of `sinfo -l` have four
 * more columns before NODES, and perhaps a reservation after STATE. Gives NODELIST, which may be
 * "", or NULL if the fields are not such a row. */
static const char *hosts_of_partition(const json_t *fields) {
    enum { STATE = 4, LONG_STATE = 8 };
    size_t count = json_array_size(fields), state = count > LONG_STATE ? LONG_STATE : STATE;
    if (!is_among(PARTITION_STATES, word_at(fields, 1)) || !is_number(word_at(fields, state - 1)) ||
        !is_among(NODE_STATES, word_at(fields, state)) || count > state + 2 + (state == LONG_STATE))
        return NULL;
    return count > state + 1 ? word_at(fields, count - 1) : "";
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

/* Whether the line above is a title, or a header with no column that is known for hosts. It has
 * several words and no digit, and either capitals or a column for each of this line's words. */
static bool follows_title(const json_t *words, const json_t *above) {
    bool has_capital = false;
    for (size_t i = 0; i < json_array_size(above); i++) {
        if (has_digit(word_at(above, i)))
            return false;
        has_capital |= isupper((unsigned char)*word_at(above, i)) != 0;
    }
    return json_array_size(above) > 1 && has_digit(word_at(words, 0)) &&
           (has_capital ||
            (json_array_size(words) == json_array_size(above) && is_one_of_a_kind(words, 0)));
}

static status refuse_word(const char *word, const char *where) {
    return fail(STATUS_USAGE,
                "'%.40s'%s does not look like a host, and no header says which column has the "
                "hosts; add a header that calls it host, write one host a line, or put # before a "
                "title",
                word, where);
}

/* `host` is what host_of_known_form gives for the words. */
static status read_words(const host_lines *self, const json_t *words, const char *host) {
    if (follows_title(words, self->previous))
        return refuse_word(word_at(self->previous, 0), ", above this line,");
    if (host)
        return *host ? hostlist_add_entry(host, self->names) : STATUS_OK;
    const char *sign = sign_of_table(words, self->previous);
    status outcome = sign ? refuse_word(sign, "") : STATUS_OK;
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(words); i++)
        outcome = hostlist_add_entry(word_at(words, i), self->names);
    return outcome;
}

/* An inventory has sections such as [gpus] and [gpus:vars]. */
static bool starts_section(const char *line) {
    if (*line != '[' || !isalpha((unsigned char)line[1]))
        return false;
    return line[strcspn(line, SEPARATORS "@]")] == ']';
}

bool host_lines_is_inventory(const char *text) {
    while (*text && !starts_section(text += strspn(text, SPACES)))
        text += strcspn(text, "\n");
    return *text != '\0';
}

status host_lines_read(host_lines *self, const char *line) {
    line += strspn(line, SPACES);
    if (starts_section(line))
        self->is_in_other_section = line[strcspn(line, ":]")] == ':';
    /* An inventory's comments may start with a semicolon. */
    if (starts_section(line) || self->is_in_other_section || strncmp(line, "; ", 2) == 0 ||
        strncmp(line, "```", 3) == 0)
        return STATUS_OK;
    json_t *fields = json_array(), *words = json_array();
    (void)split_words(line, SPACES "|", fields); /* here, a list with commas is one field */
    const char *partition = hosts_of_partition(fields);
    bool has_settings = split_words(partition ? partition : line, SEPARATORS, words);
    const char *host = host_of_known_form(words, strcspn(line, ",;") < strcspn(line, "#"));
    status outcome =
        has_settings && json_array_size(words) != 1
            ? fail(STATUS_USAGE, "a line with a setting such as slots=8 must name one host first")
            : read_words(self, words, host);
    if (json_array_size(words) > 0) {
        host_lines_clear(self);
        self->previous = partition || host ? NULL : json_incref(words);
    }
    json_decref(words);
    json_decref(fields);
    return outcome;
}

void host_lines_clear(host_lines *self) {
    json_decref(self->previous);
    self->previous = NULL;
}
