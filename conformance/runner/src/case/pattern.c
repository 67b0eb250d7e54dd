#include "case/pattern.h"

#include "support/address.h"
#include "support/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A misspelt word in "expect no" would pass for ever, so every kind, key and name is checked. A key that ends
 * in a dot takes a peer's id. */
#define GROUNDS "peer frame consumed basis count sum squares age"
static const struct {
    const char *kind, *keys;
} kinds[] = {
    {"event joined", "peer"},
    {"event denied", "reason"},
    {"event member", "peer"},
    {"event started", "peer number"},
    {"event removed", "peer reason"},
    {"event message", "peer number data"},
    {"event gap", "peer first last"},
    {"event rejected", "do"},
    {"event advanced", "frame wait moves position. data."},
    {"event drop", "peer reason frame"},
    {"event respawn", "peer frame in_range"},
    {"event dropped_by", "peer reason frame last_shared revealed"},
    {"event ban", "peer cause"},
    {"event bond", "peer"},
    {"event unbond", "peer"},
    {"event opened", "frame"},
    {"event together", "peers frame answer"},
    {"event diverged", "peer frame"},
    {"sent datagram", "number echo size urgent kind version columns asking heard entry."},
    {"sent message", "origin number channel data"},
    {"sent status",
     "owner serial leaving cell cell_frame marks mark. start. gap. entry. threshold max_wait reveal_wait"},
    {"sent row", "owner entry."},
    {"sent member", "peer at cell"},
    {"sent supply", "origin oldest"},
    {"sent relay", "origins"},
    {"sent links", "peers"},
    {"sent game",
     "application ack_deadline forward_deadline member_timeout queue_limit rate_limit cell_size mode "
     "frame_period radius boot_radius stall_limit stale_limit ping_deadline echo_deadline "
     "clock_lead min_samples depth range rejoin_after default_threshold"},
    {"sent join", "cookie pipeline"},
    {"sent refresh", "cookie leaving cell cell_frame knows"},
    {"sent challenge", "pipeline"},
    {"sent welcome", "members"},
    {"sent deny", "reason"},
    {"issued ghost",
     "number frame play position data counter wait size active team booted aggrieved banned echoes "
     "views drops respawns advanced reveals"},
    {"issued reveal", "frame position data counter wait"},
    {"issued digest", "frame data"},
    {"issued drop", GROUNDS " reason detail last_shared"},
    {"issued respawn", GROUNDS},
    {"issued view", GROUNDS},
    {"issued echo", "peer number held"},
};

const char pattern_set_keys[] =
    "moves columns asking heard marks origins peers knows members active team booted "
    "aggrieved banned echoes views drops respawns";

static const struct {
    const char *keys, *names;
} vocabularies[] = {
    {"reason", "profile wait ban refusal leave timeout cell stall clock gap unreadable unknown"},
    {"cause", "mismatch abandoned order counter speed"},
    {"do", "broadcast move team cell leave digest together"},
    {"answer", "yes no unknown pending"},
    {"play", "move commit reveal"},
    {"kind", "matrix join refresh challenge welcome deny"},
    {"urgent leaving revealed in_range pipeline", "yes no"},
    {"entry.", "asking"},
};

/* In the order of term_operator: the longer ones first. */
const char *const pattern_operators[] = {"!=", "<=", ">=", "!~", "=", "<", ">", "~", NULL};

static bool is_listed(const char *list, char separator, const char *word, size_t size)
{
    for (const char *at = list; at; at = strchr(at, separator), at += at != NULL)
        if (strncmp(at, word, size) == 0 && (!at[size] || at[size] == separator))
            return size > 0;
    return false;
}

bool pattern_has_key(const char *list, const char *key)
{
    size_t size = strcspn(key, ".");
    return is_listed(list, ' ', key, size + (key[size] == '.'));
}

static const char *normal_word(words *line, const char *key, const char *text)
{
    for (size_t i = 0; i < sizeof vocabularies / sizeof *vocabularies; i++) {
        if (!pattern_has_key(vocabularies[i].keys, key))
            continue;
        if (!is_listed(vocabularies[i].names, ' ', text, strlen(text)))
            words_fail(line, "%s cannot be '%s'; its names are: %s", key, text, vocabularies[i].names);
        return text;
    }
    words_fail(line, "%s needs a number, not '%s'", key, text);
    return text;
}

static const char *normal_value(words *line, const char *key, const char *text)
{
    char out[2 * CASE_MAX_DATAGRAM + 1];
    if (strcmp(text, "none") == 0)
        return text;
    if (pattern_has_key(pattern_set_keys, key)) {
        id_list list = words_ids(line, text);
        format_ids(list.ids, list.count, out);
    } else if (pattern_has_key("position position. cell", key)) {
        format_point(words_point(line, text), out);
    } else if (pattern_has_key("data data.", key)) {
        wire_bytes bytes = words_bytes(line, text);
        format_hex(bytes.data, bytes.size, out);
    } else if (pattern_has_key("address at", key)) {
        ghost_address address = words_address(line, text);
        address_format(&address, out);
    } else if (isdigit((unsigned char)*text)) {
        snprintf(out, sizeof out, "%" PRId64, words_quantity(line, text, 0, INT64_MAX));
    } else {
        return normal_word(line, key, text);
    }
    return words_allocated(line, arena_text(line->memory, out));
}

static void parse_term(words *line, const char *word, const char *keys, pattern *wanted)
{
    size_t size = strcspn(word, "!<>=~");
    size_t relation = 0;
    while (pattern_operators[relation] &&
           strncmp(word + size, pattern_operators[relation], strlen(pattern_operators[relation])) != 0)
        relation++;
    if (!pattern_operators[relation] || wanted->term_count == PATTERN_MAX_TERMS) {
        words_fail(line,
                   pattern_operators[relation] ? "'%s' is one term too many" : "'%s' is not like KEY=VALUE",
                   word);
        return;
    }
    const char *key = words_allocated(line, arena_copy(line->memory, word, size));
    if (!key)
        return;
    bool is_sent = strncmp(wanted->kind, "sent", 4) == 0;
    if (!pattern_has_key(keys, key) && !(is_sent && pattern_has_key("to address", key)))
        words_fail(line, "'%s' has no key '%s'; it has: %s%s", wanted->kind, key,
                   is_sent ? "to address " : "", keys);
    if (strchr(key, '.'))
        words_id(line, strchr(key, '.') + 1);
    const char *value = normal_value(line, key, word + size + strlen(pattern_operators[relation]));
    bool is_membership = relation == TERM_HAS_ALL || relation == TERM_HAS_NONE;
    bool is_order = !is_membership && relation != TERM_EQUAL && relation != TERM_NOT_EQUAL;
    int64_t number;
    if (value && ((is_membership && !pattern_has_key(pattern_set_keys, key)) ||
                  (is_order && (pattern_has_key(pattern_set_keys, key) ||
                                !parse_integer(value, 0, INT64_MAX, &number, NULL)))))
        words_fail(line, "'%s' does not apply in '%s'", pattern_operators[relation], word);
    wanted->terms[wanted->term_count++] = (term){key, (term_operator)relation, value};
}

static void parse_quantity(words *line, pattern *wanted)
{
    const char *word = words_peek(line) ? words_peek(line) : "";
    bool is_count = isdigit((unsigned char)*word);
    wanted->least = 1;
    wanted->most = UINT64_MAX;
    if (!is_count && strcmp(word, "no") != 0 && strcmp(word, "once") != 0)
        return;
    words_optional(line);
    wanted->least = wanted->most =
        is_count ? (uint64_t)words_integer(line, words_split(line, &word, "x"), 0, INT32_MAX) : *word == 'o';
}

const pattern *pattern_parse(words *line)
{
    static const char *const verbs[] = {"expect", "given", NULL};
    pattern *wanted = words_allocated(line, arena_allocate(line->memory, sizeof *wanted));
    if (!wanted)
        return NULL;
    wanted->is_precondition = words_choice(line, words_next(line, "'expect'"), verbs) == 1;
    wanted->has_requirement = words_peek(line) && isupper((unsigned char)*words_peek(line));
    if (wanted->has_requirement)
        wanted->requirement = words_requirement(line, words_optional(line));
    parse_quantity(line, wanted);

    wanted->wanted = words_rest(line);
    const char *rest = wanted->wanted;
    const char *source = words_split(line, &rest, " ");
    char kind[64];
    snprintf(kind, sizeof kind, "%s %s", source, words_split(line, &rest, " "));
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].kind, kind) != 0)
            continue;
        wanted->kind = kinds[i].kind;
        while (rest && !line->failed)
            parse_term(line, words_split(line, &rest, " "), kinds[i].keys, wanted);
        return line->failed ? NULL : wanted;
    }
    words_fail(line, "'%s' is not something to expect; try 'event drop', 'sent message' or 'issued ghost'",
               kind);
    return NULL;
}

static const char *value_of(const fact *seen, const char *key)
{
    for (size_t i = 0; i < seen->count; i++)
        if (strcmp(seen->keys[i], key) == 0)
            return seen->values[i];
    return "none";
}

static bool each_member_is(bool present, const char *members, const char *set)
{
    for (const char *id = members; id; id = strchr(id, ','), id += id != NULL)
        if (is_listed(set, ',', id, strcspn(id, ",")) != present)
            return false;
    return true;
}

static bool holds(const term *wanted, const char *value)
{
    int64_t seen = 0;
    int64_t limit = 0;
    switch (wanted->relation) {
    case TERM_EQUAL:
    case TERM_NOT_EQUAL:
        return (strcmp(value, wanted->value) == 0) == (wanted->relation == TERM_EQUAL);
    case TERM_HAS_ALL:
    case TERM_HAS_NONE:
        return each_member_is(wanted->relation == TERM_HAS_ALL, wanted->value, value);
    default:
        if (!parse_integer(value, INT64_MIN, INT64_MAX, &seen, NULL) ||
            !parse_integer(wanted->value, INT64_MIN, INT64_MAX, &limit, NULL))
            return false;
        if (seen == limit)
            return wanted->relation == TERM_AT_MOST || wanted->relation == TERM_AT_LEAST;
        return (seen < limit) == (wanted->relation == TERM_AT_MOST || wanted->relation == TERM_LESS);
    }
}

static bool nearly_holds(const term *wanted, const char *value, ghost_time slack)
{
    int64_t seen;
    int64_t limit;
    if (!slack || !pattern_has_key("wait held age sum squares", wanted->key) ||
        !parse_integer(value, 0, INT64_MAX, &seen, NULL) ||
        !parse_integer(wanted->value, 0, INT64_MAX, &limit, NULL))
        return false;
    /* No bound on squares follows from the slack alone. */
    return strcmp(wanted->key, "squares") == 0 || llabs(seen - limit) <= slack;
}

size_t pattern_score(const pattern *wanted, const fact *seen, ghost_time slack)
{
    size_t score = 0;
    for (const term *each = wanted->terms; each < wanted->terms + wanted->term_count; each++)
        score +=
            holds(each, value_of(seen, each->key)) || nearly_holds(each, value_of(seen, each->key), slack);
    return score;
}

void pattern_describe(const pattern *wanted, const fact *seen, char *out, size_t capacity)
{
    size_t used = (size_t)snprintf(out, capacity, "%s", seen->kind);
    for (size_t i = 0; i < seen->count && used < capacity; i++) {
        /* An event is short, and is shown whole. */
        bool shown = !seen->packet || pattern_has_key("to peer frame", seen->keys[i]);
        for (size_t j = 0; j < wanted->term_count; j++)
            shown |= strcmp(wanted->terms[j].key, seen->keys[i]) == 0;
        if (shown)
            used +=
                (size_t)snprintf(out + used, capacity - used, " %s=%s%.48s", seen->keys[i],
                                 pattern_has_key("data data.", seen->keys[i]) ? "0x" : "", seen->values[i]);
    }
}
