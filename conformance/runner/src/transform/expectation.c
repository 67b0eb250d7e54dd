/* Carries an expectation into a form. */
#include "case/pattern.h"
#include "support/address.h"
#include "support/parse.h"
#include "transform/mapping.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    VALUE_SIZE = SET_TEXT_SIZE,
    KEY_SIZE = 32
};

/* No transformation changes these. A key that is neither here nor handled below bars them all. */
static const char steady_keys[] =
    "reason cause do revealed wait data data. urgent kind channel leaving cookie play counter held count sum "
    "squares age mark. start. gap. ack_deadline forward_deadline member_timeout queue_limit rate_limit mode "
    "frame_period stall_limit stale_limit ping_deadline echo_deadline clock_lead min_samples depth "
    "rejoin_after default_threshold threshold max_wait reveal_wait pipeline reveals in_range answer";

typedef struct rewriter {
    mapping *map;
    const pattern *plain;
    const term *term;
    error_line error;
    words line;
    char value[VALUE_SIZE];
} rewriter;

static bool is_kind(const rewriter *work, const char *kind)
{
    return strcmp(work->plain->kind, kind) == 0;
}

static bool is_key(const rewriter *work, const char *keys)
{
    return pattern_has_key(keys, work->term->key);
}

/* NULL unless a term gives this key one value. */
static const char *value_for(const pattern *plain, const char *key)
{
    for (const term *each = plain->terms; each < plain->terms + plain->term_count; each++)
        if (each->relation == TERM_EQUAL && strcmp(each->key, key) == 0)
            return each->value;
    return NULL;
}

static int64_t map_owned(rewriter *work, number_kind kind, const char *owner, uint32_t number)
{
    int64_t id;
    if (owner && parse_integer(owner, 0, WIRE_MAX_ID, &id, NULL))
        return map_number(work->map, kind, (ghost_peer_id)id, number);
    work->map->is_fixed[kind] |= number || kind == NUMBER_MESSAGE;
    return number;
}

static int64_t map_named_peer(rewriter *work, uint32_t number)
{
    if (number && work->term->relation != TERM_EQUAL && work->term->relation != TERM_NOT_EQUAL) {
        mapping_bar(work->map, ASPECT_IDS, "it expects an order of ids");
        return number;
    }
    return number <= WIRE_MAX_ID ? map_id(work->map, (ghost_peer_id)number) : number;
}

static int64_t map_detail(rewriter *work, uint32_t number)
{
    const char *reason = value_for(work->plain, "reason");
    if (!reason)
        mapping_bar(work->map, ASPECT_IDS, "it expects a detail, which may be an id, with no reason");
    return reason && strcmp(reason, "refusal") == 0 ? map_named_peer(work, number) : number;
}

/* -1 for a key that is not known. */
static int64_t map_integer(rewriter *work, uint32_t number)
{
    mapping *map = work->map;
    const pattern *plain = work->plain;
    if (is_key(work, "to peer origin owner"))
        return map_named_peer(work, number);
    if (is_key(work, "cell_frame")) {
        mapping_bar(map, ASPECT_FRAMES, "it expects the frame of a cell, which may count from 0");
        return number;
    }
    if (is_key(work, "frame basis last_shared advanced"))
        return map_frame(map, number);
    if ((is_key(work, "number") && (is_kind(work, "sent datagram") || is_kind(work, "issued ghost"))) ||
        (is_key(work, "consumed") && !number))
        return number;
    if (is_key(work, "number first last consumed oldest"))
        return map_owned(work, NUMBER_MESSAGE, value_for(plain, *plain->kind == 's' ? "origin" : "peer"),
                         number);
    if (is_key(work, "entry."))
        return map_owned(work, NUMBER_MESSAGE, strchr(work->term->key, '.') + 1, number);
    if (is_key(work, "echo"))
        return map_owned(work, NUMBER_DATAGRAM, value_for(plain, "to"), number);
    if (is_key(work, "serial"))
        return map_owned(work, NUMBER_SERIAL, value_for(plain, "owner"), number);
    if (is_key(work, "detail"))
        return map_detail(work, number);
    if (is_key(work, "application"))
        return number ^ map->application_mask;
    if (is_key(work, "radius boot_radius cell_size"))
        return (int64_t)number * map->scale;
    if (is_key(work, "range"))
        return map_range(map, number);
    if (is_key(work, "version")) {
        map->no_company = "it expects a row's version";
        return number;
    }
    return -1;
}

static int by_id(const void *a, const void *b)
{
    return order_of(*(const ghost_peer_id *)a, *(const ghost_peer_id *)b);
}

/* The new value, which may be the old one itself. */
static const char *map_value(rewriter *work)
{
    const char *value = work->term->value;
    int64_t number;
    if (is_key(work, steady_keys) || strcmp(value, "none") == 0 || strcmp(value, "asking") == 0)
        return value;
    if (is_key(work, pattern_set_keys)) {
        id_list list = words_ids(&work->line, value);
        for (size_t i = 0; i < list.count; i++)
            list.ids[i] = map_id(work->map, list.ids[i]);
        qsort(list.ids, list.count, sizeof *list.ids, by_id);
        return format_ids(list.ids, list.count, work->value);
    }
    if (is_key(work, "position position. cell")) {
        ghost_point point = words_point(&work->line, value);
        return format_point((is_key(work, "cell") ? map_cell : map_position)(work->map, point), work->value);
    }
    if (is_key(work, "address at")) {
        ghost_address address = words_address(&work->line, value);
        address = map_address(work->map, &address);
        return address_format(&address, work->value);
    }
    if (!parse_integer(value, 0, UINT32_MAX, &number, NULL) ||
        (number = map_integer(work, (uint32_t)number)) < 0) {
        mapping_bar_contents(work->map,
                             "it expects a size, or another value that a transformation could change");
        return value;
    }
    snprintf(work->value, sizeof work->value, "%" PRId64, number);
    return work->value;
}

static const char *map_key(rewriter *work, char out[KEY_SIZE])
{
    const char *key = work->term->key;
    const char *dot = strchr(key, '.');
    if (!dot)
        return key;
    snprintf(out, KEY_SIZE, "%.*s.%u", (int)(dot - key), key,
             map_id(work->map, words_id(&work->line, dot + 1)));
    return out;
}

static void survey_pattern(rewriter *work)
{
    mapping *map = work->map;
    const pattern *plain = work->plain;
    const char *channel = value_for(plain, "channel");
    if (channel && strcmp(channel, "1") == 0 && value_for(plain, "data"))
        mapping_bar_contents(map, "it expects the bytes of a Ghost message");
    if (is_kind(work, "sent row") || is_kind(work, "sent member"))
        map->not_signed = "it expects relayed rows or introductions, which differ in a signed game";
    map->watches_sending |= *plain->kind == 's';
    bool wants_optional_field = is_kind(work, "issued view") || is_kind(work, "issued echo");
    for (size_t i = 0; i < plain->term_count; i++)
        wants_optional_field |= pattern_has_key("views echoes", plain->terms[i].key);
    if (wants_optional_field)
        map->not_crowded = "it expects an echo or a VIEW, which a full message may leave out";
}

bool map_expectation(mapping *map, const case_expectation *plain, case_expectation *out, arena *memory)
{
    rewriter work = {.map = map, .plain = plain->pattern};
    work.line = (words){.memory = memory, .error = &work.error};
    if (map->surveying)
        survey_pattern(&work);
    pattern *mapped = arena_copy(memory, plain->pattern, sizeof *mapped);
    if (!mapped)
        return false;
    /* The text is for reports alone. */
    error_line text;
    error_set(&text, "%s", mapped->kind);
    for (size_t i = 0; i < mapped->term_count; i++) {
        char key[KEY_SIZE];
        term *each = &mapped->terms[i];
        work.term = &plain->pattern->terms[i];
        each->key = arena_text(memory, map_key(&work, key));
        each->value = arena_text(memory, map_value(&work));
        if (!each->key || !each->value)
            return false;
        bool is_bytes = is_key(&work, "data data.") && strcmp(each->value, "none") != 0;
        error_set(&text, "%s %s%s%s%s", text.text, each->key, pattern_operators[each->relation],
                  is_bytes ? "0x" : "", each->value);
    }
    mapped->wanted = arena_text(memory, text.text);
    int verb_size = (int)(strlen(plain->text) - strlen(plain->pattern->wanted));
    error_set(&text, "%.*s%s", verb_size, plain->text, text.text);
    *out = (case_expectation){plain->from, plain->until, arena_text(memory, text.text), mapped};
    return mapped->wanted && out->text && !work.line.failed;
}
