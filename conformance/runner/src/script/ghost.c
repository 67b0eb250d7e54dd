/* The Ghost messages of a scripted peer. */
#include "script/script.h"

typedef struct ghost_draft {
    script_state *script;
    scripted_peer *self;
    wire_ghost_message message;
    signal_binding binding;
    uint8_t commitment[WIRE_COMMITMENT_SIZE], salt[WIRE_SALT_SIZE];
} ghost_draft;

static void read_move_options(words *line, wire_move *move)
{
    words_u32_option(line, "counter", &move->counter);
    words_u32_option(line, "wait", &move->wait);
    const char *data = words_option(line, "data");
    if (data)
        move->data = words_bytes(line, data);
}

static void open_frame(ghost_draft *made)
{
    words *line = made->script->line;
    scripted_peer *self = made->self;
    wire_move *move = &made->message.move;
    move->counter = self->counter + 1;
    read_move_options(line, move);
    self->counter = move->counter;
    made->message.frame = self->clock = words_u32(line, words_next(line, "the frame"));
    move->position = words_point(line, words_next(line, "the position"));
    if (made->message.play != WIRE_COMMIT)
        return;

    /* A script's salts need only differ. */
    memcpy(self->salt, "test salt ", WIRE_SALT_SIZE - 6);
    wire_store_u16(self->salt + WIRE_SALT_SIZE - 6, self->id);
    wire_store_u32(self->salt + WIRE_SALT_SIZE - 4, self->newest + 1);
    self->committed = *move;
    const char *as = words_option(line, "as");
    ghost_wire_commitment(made->script->test->subject.game_id, as ? words_id(line, as) : self->id,
                          self->clock, self->salt, move, made->commitment);
    made->message.commitment = made->commitment;
}

static void reveal(ghost_draft *made)
{
    words *line = made->script->line;
    wire_move *move = &made->message.move;
    *move = made->self->committed;
    if (!move->counter)
        move->counter = ++made->self->counter;
    read_move_options(line, move);
    memcpy(made->salt, made->self->salt, WIRE_SALT_SIZE);
    made->salt[0] ^= words_flag(line, "salt=bad");
    made->message.salt = made->salt;
    made->binding.now = words_flag(line, "now");
    if (words_peek(line) && !strchr(words_peek(line), '='))
        move->position = words_point(line, words_optional(line));
}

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

bool add_ghost_message(script_state *script, draft *datagram, const char *verb)
{
    static const char *const verbs[] = {"ping", "move", "commit", "reveal"};
    static const uint8_t plays[] = {0, WIRE_MOVE, WIRE_COMMIT, WIRE_REVEAL};
    size_t which = 0;
    while (strcmp(verb, verbs[which]) != 0)
        if (++which == sizeof plays)
            return false;

    words *line = script->line;
    scripted_peer *self = datagram->sender;
    ghost_draft made = {.script = script, .self = self, .binding = draft_read_signing(script)};
    wire_ghost_message *message = &made.message;
    scripted_peer_configure(script, self);
    message->play = plays[which];
    message->timestamp = (uint32_t)script_game_time(script);
    message->frame = self->clock;
    if (message->play == WIRE_REVEAL)
        reveal(&made);
    else if (message->play)
        open_frame(&made);
    words_u32_option(line, "frame", &message->frame);
    self->clock = message->frame;
    add_echo(&made);
    add_grounds(&made, "drop", WIRE_DROP);
    add_grounds(&made, "respawn", WIRE_RESPAWN);
    add_grounds(&made, "view", WIRE_VIEW);
    message->active = self->active;
    message->team = self->team;
    message->booted = self->booted;
    message->aggrieved = self->aggrieved;
    message->banned = self->banned;

    uint8_t bytes[GHOST_MAX_DATAGRAM];
    wire_writer payload = wire_writer_of(bytes, sizeof bytes);
    if (!ghost_wire_write_ghost_message(&payload, message) || !write_extra_fields(line, &payload))
        words_fail(line, "the Ghost message is too long");
    add_new_message(script, datagram, WIRE_CHANNEL_GHOST, (wire_bytes){bytes, payload.size}, made.binding);
    return true;
}
