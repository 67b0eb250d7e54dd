/* The Ghost messages of a scripted peer. */
#include "script/script.h"

/* The recorded echo gives the wanted sample as it stands. Playing moves it to a message that was really sent.
 */
static void add_echo(ghost_draft *made)
{
    words *line = made->script->line;
    scripted_peer *self = made->self;
    wire_echo echo = {.peer = made->script->test->id, .number = self->echoed + 1};
    /* In its first datagram it has heard nothing yet. */
    ghost_time sample = self->datagrams ? self->round_trip : NO_ROUND_TRIP;
    const char *value = words_option(line, "sample");
    made->binding.sample = value != NULL;
    value = value ? value : words_option(line, "echo");
    if (value && strchr(value, ':')) {
        echo.number = words_u32(line, words_split(line, &value, ":"));
        echo.timestamp = words_u32(line, words_split(line, &value, ":"));
        echo.held = words_u32(line, value ? value : "");
        made->binding.keep_echo = true;
    } else {
        if (value && strcmp(value, "again") == 0) {
            echo.number = self->echoed ? self->echoed : words_fail(line, "it has echoed nothing yet");
            sample = sample == NO_ROUND_TRIP ? 0 : sample;
        } else if (value) {
            sample = strcmp(value, "none") == 0 ? NO_ROUND_TRIP
                                                : words_duration(line, value, -INT32_MAX, INT32_MAX);
        }
        if (sample == NO_ROUND_TRIP)
            return;
        self->echoed = echo.number;
        echo.held = sample < 0 ? (uint32_t)-sample : 0;
        echo.timestamp = (uint32_t)(script_game_time(made->script) - sample - echo.held);
    }
    made->message.echoes[made->message.echo_count++] = echo;
}

/* False if the peer has issued no readable Ghost message. */
static bool echo_newest(const script_state *script, const scripted_peer *origin, wire_echo *echo)
{
    for (size_t i = origin->queue.count; i--;) {
        const wire_message *message = &origin->queue.items[i].message;
        wire_ghost_message ghost;
        if (message->channel != WIRE_CHANNEL_GHOST ||
            ghost_wire_read_game_message(message->payload, origin->id, case_is_pipelined(script->test),
                                         &ghost) != WIRE_OK)
            continue;
        *echo = (wire_echo){.peer = origin->id,
                            .number = message->number,
                            .timestamp = ghost.timestamp,
                            .held = (uint32_t)script_game_time(script) - ghost.timestamp};
        return true;
    }
    return false;
}

static void add_other_echoes(ghost_draft *made)
{
    words *line = made->script->line;
    wire_ghost_message *message = &made->message;
    const char *value = words_option(line, "echoes");
    wire_set peers = value ? words_set(line, value) : (wire_set){0};
    for (size_t i = 0; i < peers.count; i++) {
        const scripted_peer *origin = script_find_peer(made->script, peers.ids[i]);
        wire_echo echo;
        if (!origin || message->echo_count == GHOST_MAX_MEMBERS ||
            !echo_newest(made->script, origin, &echo)) {
            words_fail(line, "peer %u has no Ghost message to echo, or is one too many", peers.ids[i]);
            return;
        }
        size_t at = message->echo_count++;
        for (; at && message->echoes[at - 1].peer > echo.peer; at--)
            message->echoes[at] = message->echoes[at - 1];
        message->echoes[at] = echo;
    }
}

static uint8_t read_reason(words *line, const char *text)
{
    for (uint32_t reason = GHOST_REASON_PROFILE; reason <= GHOST_REASON_UNREADABLE; reason++)
        if (strcmp(text, ghost_reason_name(reason)) == 0)
            return (uint8_t)reason;
    return (uint8_t)words_integer(line, text, 0, UINT8_MAX);
}

static void add_grounds(ghost_draft *made, const char *name, uint8_t type)
{
    words *line = made->script->line;
    wire_ghost_message *message = &made->message;
    for (const char *value;
         message->grounds_count < GHOST_MAX_MEMBERS && (value = words_option(line, name));) {
        wire_grounds grounds = {.type = type, .peer = words_id(line, words_split(line, &value, ":"))};
        if (type == WIRE_DROP)
            grounds.reason = read_reason(line, words_split(line, &value, ":"));
        grounds.frame =
            value ? words_u32(line, words_split(line, &value, ":")) : message->frame + !message->frame;
        grounds.last_shared = value ? words_u32(line, value) : 0;
        if (type == WIRE_DROP)
            ghost_wire_set_remove(&made->self->active, grounds.peer);
        if (type == WIRE_RESPAWN)
            ghost_wire_set_add(&made->self->active, grounds.peer);
        message->grounds[message->grounds_count++] = grounds;
    }
}

static bool write_extra_fields(words *line, wire_writer *payload)
{
    bool fits = true;
    for (const char *value; (value = words_option(line, "field"));) {
        uint8_t type = (uint8_t)words_integer(line, words_split(line, &value, ":"), 0, UINT8_MAX);
        wire_bytes body = words_bytes(line, value ? value : "");
        fits &= ghost_wire_write_item(payload, type, body.data, body.size);
    }
    return fits;
}

/* -1 if the option is not given. */
static int read_field_type(words *line, const char *name, const wire_item *fields, size_t count)
{
    const char *value = words_option(line, name);
    if (!value)
        return -1;
    int type = (int)words_integer(line, value, 0, UINT8_MAX);
    for (size_t i = 0; i < count; i++)
        if (fields[i].type == type)
            return type;
    return words_fail(line, "'%s' names a field that the message does not have", name);
}

/* Writes the message again, with its fields in the order and with the damage that the line asks for. */
static bool rearrange_fields(words *line, wire_bytes written, size_t head_size, wire_writer *payload)
{
    wire_item fields[GHOST_MAX_DATAGRAM / 2];
    size_t count = 0;
    wire_reader reader = wire_reader_of((wire_bytes){written.data + head_size, written.size - head_size});
    for (wire_item field; wire_next_item(&reader, &field);)
        fields[count++] = field;
    bool reversed = words_flag(line, "reversed");
    size_t fixed = ghost_wire_message_is_pipelined(written); /* ADVANCED stays first */
    int twice = read_field_type(line, "twice", fields, count);
    int without = read_field_type(line, "without", fields, count);
    int shorten = read_field_type(line, "shorten", fields, count);
    int lengthen = read_field_type(line, "lengthen", fields, count);

    bool fits = true;
    wire_write_bytes(payload, written.data, head_size);
    for (size_t i = 0; i < count; i++) {
        const wire_item *field = &fields[reversed && i >= fixed ? count - 1 - (i - fixed) : i];
        for (int copies = 1 + (field->type == twice) - (field->type == without); copies; copies--) {
            size_t start = ghost_wire_begin_item(payload, field->type);
            wire_write_bytes(payload, field->body.data,
                             field->body.size - (field->type == shorten && field->body.size));
            if (field->type == lengthen)
                wire_write_u8(payload, 0);
            fits &= ghost_wire_end_item(payload, start);
        }
    }
    return fits;
}

static ghost_draft begin_message(script_state *script, draft *datagram)
{
    ghost_draft made = {.script = script, .self = datagram->sender, .binding = draft_read_signing(script)};
    scripted_peer_configure(script, made.self);
    made.message.pipelined = case_is_pipelined(script->test);
    words_yes_option(script->line, "pipelined", &made.message.pipelined);
    made.message.timestamp = (uint32_t)script_game_time(script);
    made.message.frame = made.self->clock;
    return made;
}

static void end_message(ghost_draft *made, draft *datagram)
{
    words *line = made->script->line;
    scripted_peer *self = made->self;
    wire_ghost_message *message = &made->message;
    words_u32_option(line, "frame", &message->frame);
    self->clock = message->frame;
    if (message->pipelined)
        finish_pipelined_message(made);
    add_echo(made);
    add_other_echoes(made);
    add_grounds(made, "drop", WIRE_DROP);
    add_grounds(made, "respawn", WIRE_RESPAWN);
    add_grounds(made, "view", WIRE_VIEW);
    message->active = self->active;
    message->team = self->team;
    message->booted = self->booted;
    message->aggrieved = self->aggrieved;
    message->banned = self->banned;

    uint8_t usual[GHOST_MAX_DATAGRAM];
    uint8_t bytes[GHOST_MAX_DATAGRAM];
    wire_writer written = wire_writer_of(usual, sizeof usual);
    wire_writer payload = wire_writer_of(bytes, sizeof bytes);
    size_t head_size = sizeof message->timestamp + wire_var_size(message->frame);
    if (!ghost_wire_write_ghost_message(&written, message) || !write_extra_fields(line, &written) ||
        !rearrange_fields(line, (wire_bytes){usual, written.size}, head_size, &payload))
        words_fail(line, "the Ghost message is too long");
    add_new_message(made->script, datagram, WIRE_CHANNEL_GHOST, (wire_bytes){bytes, payload.size},
                    made->binding);
}

bool add_ghost_message(script_state *script, draft *datagram, const char *verb)
{
    static const char *const verbs[] = {"ping", "move", "commit", "reveal"};
    static const uint8_t plays[] = {0, WIRE_MOVE, WIRE_COMMIT, WIRE_REVEAL};
    size_t which = 0;
    while (strcmp(verb, verbs[which]) != 0)
        if (++which == sizeof plays)
            return false;
    ghost_draft made = begin_message(script, datagram);
    made.message.play = plays[which];
    add_scripted_play(&made);
    end_message(&made, datagram);
    return true;
}

void add_automatic_ghost_message(script_state *script, draft *datagram)
{
    ghost_draft made = begin_message(script, datagram);
    if (made.self->plays)
        add_automatic_play(&made);
    end_message(&made, datagram);
}
