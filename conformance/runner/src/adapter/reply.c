/* Reads an implementation's reply, and trusts nothing in it. */
#include "adapter/protocol.h"
#include "case/pattern.h"
#include "support/address.h"
#include "support/parse.h"

#include <inttypes.h>

enum {
    LARGEST_UDP_PAYLOAD = 65507
};

static const struct {
    const char *kind, *keys;
    ghost_event_kind event;
} event_table[] = {
    {"event joined", "peer", GHOST_EVENT_JOINED},
    {"event denied", "reason", GHOST_EVENT_DENIED},
    {"event member", "peer", GHOST_EVENT_MEMBER},
    {"event started", "peer number", GHOST_EVENT_STARTED},
    {"event removed", "peer reason", GHOST_EVENT_REMOVED},
    {"event message", "peer number data", GHOST_EVENT_MESSAGE},
    {"event gap", "peer first last", GHOST_EVENT_GAP},
    {"event rejected", "do", 0},
    {"event advanced", "frame wait moves", GHOST_EVENT_ADVANCED},
    {"event drop", "peer reason frame", GHOST_EVENT_DROP},
    {"event respawn", "peer frame in_range", GHOST_EVENT_RESPAWN},
    {"event dropped_by", "peer reason frame last_shared revealed", GHOST_EVENT_DROPPED_BY},
    {"event ban", "peer cause", GHOST_EVENT_BAN},
    {"event bond", "peer", GHOST_EVENT_BOND},
    {"event unbond", "peer", GHOST_EVENT_UNBOND},
    {"event opened", "frame", GHOST_EVENT_OPENED},
    {"event diverged", "peer frame", GHOST_EVENT_DIVERGED},
    {"event together", "peers frame answer", 0},
};

/* From an adapter without that level, these are events that the runner does not know. */
static const char pipeline_events[] = "opened diverged together";

/* After a failure the readers below give something harmless. */
typedef struct reply_reader {
    adapter_reply *reply;
    const char *what; /* is being read */
    bool has_pipeline;
    error_line *error;
    bool failed;
} reply_reader;

static bool refuse(reply_reader *state, const char *key, const char *wanted)
{
    if (!state->failed)
        error_set(state->error, "'%s' in its %s is not %s", key, state->what, wanted);
    state->failed = true;
    return false;
}

static void *allocated(reply_reader *state, void *memory)
{
    if (!memory && !state->failed)
        state->failed = !error_set(state->error, "out of memory");
    return memory;
}

static int64_t read_integer(reply_reader *state, const json_t *value, const char *key, int64_t min,
                            int64_t max)
{
    if (!json_is_integer(value) || json_integer_value(value) < min || json_integer_value(value) > max)
        return refuse(state, key, "an integer in its range");
    return json_integer_value(value);
}

static uint32_t read_count(reply_reader *state, const json_t *object, const char *key, uint32_t max)
{
    return (uint32_t)read_integer(state, json_object_get(object, key), key, 0, max);
}

static const char *read_text(reply_reader *state, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        refuse(state, key, "a string");
    return text ? text : "";
}

/* One that is left out is empty. */
static const json_t *read_list(reply_reader *state, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    if (list && !json_is_array(list) && !json_is_null(list))
        refuse(state, key, "a list");
    return list;
}

static wire_bytes read_data(reply_reader *state, const json_t *object, size_t most)
{
    const char *text = read_text(state, object, "data");
    size_t size = strlen(text) / 2;
    uint8_t *bytes = allocated(state, arena_allocate(&state->reply->memory, size));
    if (bytes && size <= most && parse_hex(text, bytes, size, &size, NULL))
        return (wire_bytes){bytes, size};
    refuse(state, "data", size > most ? "short enough" : "pairs of hex digits");
    return (wire_bytes){0};
}

static uint32_t read_name(reply_reader *state, const json_t *object, const char *key,
                          const char *(*name_of)(uint32_t))
{
    const char *text = read_text(state, object, key);
    for (uint32_t value = 0; value <= GHOST_REASON_UNREADABLE; value++)
        if (strcmp(text, name_of(value)) == 0)
            return value;
    return refuse(state, key, "a name from the standard");
}

static void read_moves(reply_reader *state, const json_t *object, ghost_event *event)
{
    const json_t *list = read_list(state, object, "moves");
    size_t count = json_array_size(list);
    if (count > GHOST_MAX_MEMBERS)
        refuse(state, "moves", "a list of at most 63");
    ghost_move *moves =
        state->failed ? NULL : allocated(state, arena_allocate(&state->reply->memory, count * sizeof *moves));
    for (size_t i = 0; moves && i < count; i++) {
        const json_t *move = json_array_get(list, i);
        int32_t axes[3];
        for (size_t axis = 0; axis < 3; axis++)
            axes[axis] = (int32_t)read_integer(state, json_array_get(json_object_get(move, "position"), axis),
                                               "position", INT32_MIN, INT32_MAX);
        wire_bytes data = read_data(state, move, GHOST_MAX_MOVE_DATA);
        moves[i] = (ghost_move){.peer = (ghost_peer_id)read_count(state, move, "peer", WIRE_MAX_ID),
                                .position = {axes[0], axes[1], axes[2]},
                                .data_size = (uint32_t)data.size};
        if (data.size)
            memcpy(moves[i].data, data.data, data.size);
    }
    event->moves = moves;
    event->move_count = moves ? count : 0;
}

static void read_answer(reply_reader *state, adapter_event *read)
{
    static const char *const answers[] = {"pending", "yes", "no", "unknown", NULL};
    int answer = 0;
    if (!parse_choice(read_text(state, read->json, "answer"), answers, &answer, NULL))
        refuse(state, "answer", "yes, no, unknown or pending");
    read->is_answer = true;
    read->answer = (ghost_together)answer;
    const json_t *peers = read_list(state, read->json, "peers");
    for (size_t i = 0; i < 2; i++)
        ghost_wire_set_add(&read->pair, (ghost_peer_id)read_integer(state, json_array_get(peers, i), "peers",
                                                                    1, WIRE_MAX_ID));
}

static void read_event_keys(reply_reader *state, adapter_event *read)
{
    const json_t *json = read->json;
    ghost_event *event = &read->event;
    if (pattern_has_key(read->keys, "peer"))
        event->peer = (ghost_peer_id)read_count(state, json, "peer", WIRE_MAX_ID);
    if (strstr(read->keys, "number"))
        event->number = read_count(state, json, "number", UINT32_MAX);
    if (strstr(read->keys, "frame"))
        event->frame = read_count(state, json, "frame", UINT32_MAX);
    if (event->kind == GHOST_EVENT_DENIED)
        event->detail = read_count(state, json, "reason", UINT8_MAX);
    else if (strstr(read->keys, "reason"))
        event->reason = (ghost_reason)read_name(state, json, "reason", ghost_reason_name);

    if (event->kind == GHOST_EVENT_MESSAGE) {
        wire_bytes data = read_data(state, json, GHOST_MAX_DATAGRAM);
        event->data = data.data;
        event->data_size = data.size;
    } else if (event->kind == GHOST_EVENT_GAP) {
        event->number = read_count(state, json, "first", UINT32_MAX);
        event->last_number = read_count(state, json, "last", UINT32_MAX);
    } else if (event->kind == GHOST_EVENT_ADVANCED) {
        event->wait = read_integer(state, json_object_get(json, "wait"), "wait", 0, WIRE_MAX_GAME_TIME);
        read_moves(state, json, event);
    } else if (event->kind == GHOST_EVENT_DROPPED_BY) {
        event->last_shared = read_count(state, json, "last_shared", UINT32_MAX);
        event->revealed = json_is_true(json_object_get(json, "revealed"));
        if (!json_is_boolean(json_object_get(json, "revealed")))
            refuse(state, "revealed", "true or false");
    } else if (event->kind == GHOST_EVENT_BAN) {
        event->detail = read_name(state, json, "cause", ghost_ban_cause_name);
    } else if (event->kind == GHOST_EVENT_RESPAWN) {
        event->in_range = json_is_true(json_object_get(json, "in_range"));
    } else if (pattern_has_key(read->keys, "answer")) {
        read_answer(state, read);
    } else if (!event->kind) {
        read->is_rejection = true;
        read_text(state, json, "do");
    }
}

static void read_event(reply_reader *state, const json_t *json)
{
    state->what = "list of events";
    const char *name = read_text(state, json, "event");
    if (!state->has_pipeline && pattern_has_key(pipeline_events, name))
        return;
    for (size_t i = 0; i < sizeof event_table / sizeof *event_table; i++) {
        if (strcmp(event_table[i].kind + strlen("event "), name) != 0)
            continue;
        adapter_event read = {.kind = event_table[i].kind,
                              .keys = event_table[i].keys,
                              .json = json,
                              .event.kind = event_table[i].event};
        state->what = read.kind;
        read_event_keys(state, &read);
        adapter_event *added = allocated(state, list_add(&state->reply->events));
        if (added)
            *added = read;
    }
}

static void read_datagram(reply_reader *state, const json_t *json)
{
    state->what = "datagram";
    adapter_datagram *added = allocated(state, list_add(&state->reply->datagrams));
    if (!added)
        return;
    if (!address_parse(read_text(state, json, "to"), &added->address, NULL))
        refuse(state, "to", "an address such as 192.0.2.1:4000");
    added->bytes = read_data(state, json, LARGEST_UDP_PAYLOAD);
}

bool adapter_read_reply(adapter_reply *reply, ghost_time now, bool udp, unsigned features, error_line *error)
{
    reply_reader state = {
        .reply = reply, .what = "reply", .has_pipeline = features >> FEATURE_PIPELINE & 1, .error = error};
    const json_t *datagrams = udp ? NULL : read_list(&state, reply->json, "datagrams");
    const json_t *events = read_list(&state, reply->json, "events");
    const json_t *deadline = udp ? NULL : json_object_get(reply->json, "deadline");
    reply->deadline = GHOST_NEVER;
    if (deadline && !json_is_null(deadline))
        reply->deadline = read_integer(&state, deadline, "deadline", INT64_MIN, INT64_MAX);
    if (!state.failed && reply->deadline <= now)
        return error_set(error, "its deadline, %" PRId64 ", is not later than now, %" PRId64, reply->deadline,
                         now);
    for (size_t i = 0; i < json_array_size(datagrams) && !state.failed; i++)
        read_datagram(&state, json_array_get(datagrams, i));
    for (size_t i = 0; i < json_array_size(events) && !state.failed; i++)
        read_event(&state, json_array_get(events, i));
    return !state.failed;
}

void adapter_clear_reply(adapter_reply *reply)
{
    json_decref(reply->json);
    reply->json = NULL;
    reply->datagrams.count = reply->events.count = 0;
    arena_free(&reply->memory);
}
