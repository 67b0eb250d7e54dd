/* The moves, commitments and reveals of a scripted peer. */
#include "script/script.h"

static void read_move_options(words *line, wire_move *move)
{
    words_u32_option(line, "counter", &move->counter);
    words_u32_option(line, "wait", &move->wait);
    const char *data = words_option(line, "data");
    if (data)
        move->data = words_bytes(line, data);
}

static void flip_bytes(words *line, uint8_t *bytes, size_t size)
{
    for (const char *value; (value = words_option(line, "flip"));)
        bytes[words_integer(line, value, 0, (int64_t)size - 1)] ^= 1;
}

static void hash_move(ghost_draft *made, uint32_t game, ghost_peer_id origin, uint32_t frame)
{
    const hidden_move *hidden = &made->self->committed;
    if (made->message.pipelined)
        ghost_wire_pipelined_commitment(game, origin, &(wire_reveal){frame, hidden->salt, hidden->move},
                                        made->commitment);
    else
        ghost_wire_commitment(game, origin, frame, hidden->salt, &hidden->move, made->commitment);
}

static void commit(ghost_draft *made)
{
    words *line = made->script->line;
    scripted_peer *self = made->self;
    size_t salt_size = wire_salt_size(made->message.pipelined);
    size_t size = wire_commitment_size(made->message.pipelined);
    uint32_t game = made->script->test->subject.game_id;
    uint32_t frame = self->clock;
    words_u32_option(line, "hashed_game", &game);
    words_u32_option(line, "hashed_frame", &frame);
    const char *as = words_option(line, "as");
    ghost_peer_id origin = as ? words_id(line, as) : self->id;
    const char *zero = words_option(line, "zero");
    size_t zero_at = zero ? (size_t)words_integer(line, zero, 0, (int64_t)size - 1) : 0;

    /* A script's salts need only differ. */
    self->committed = (hidden_move){self->clock, "test salt ", made->message.move};
    uint8_t *salt = self->committed.salt;
    wire_store_u16(salt + salt_size - 6, self->id);
    wire_store_u32(salt + salt_size - 4, self->newest + 1);
    for (uint32_t attempt = 0;; attempt++) {
        hash_move(made, game, origin, frame);
        if (!zero || !made->commitment[zero_at])
            break;
        wire_store_u32(salt, attempt);
    }
    flip_bytes(line, made->commitment, size);
    made->message.commitment = made->commitment;
    hidden_move *added = made->message.pipelined ? words_allocated(line, list_add(&self->hidden)) : NULL;
    if (added)
        *added = self->committed;
}

static void open_frame(ghost_draft *made, uint32_t frame, ghost_point position)
{
    scripted_peer *self = made->self;
    wire_move *move = &made->message.move;
    *move = (wire_move){.counter = self->counter + 1, .position = position};
    read_move_options(made->script->line, move);
    self->counter = move->counter;
    made->message.frame = self->clock = frame;
    if (made->message.play == WIRE_COMMIT)
        commit(made);
}

/* The salt is copied, so that the line can spoil it. */
static const uint8_t *read_salt(ghost_draft *made, const uint8_t *salt)
{
    memcpy(made->salt, salt, WIRE_SALT_SIZE);
    made->salt[0] ^= words_flag(made->script->line, "salt=bad");
    return made->salt;
}

/* The options that only the verb `reveal` has. Call it last: it takes the position. */
static void read_revealed_move(ghost_draft *made, wire_move *move)
{
    words *line = made->script->line;
    read_move_options(line, move);
    flip_bytes(line, made->salt, wire_salt_size(made->message.pipelined));
    if (words_peek(line) && !strchr(words_peek(line), '='))
        move->position = words_point(line, words_optional(line));
}

static void reveal_plain(ghost_draft *made)
{
    scripted_peer *self = made->self;
    made->message.move = self->committed.move;
    if (!made->message.move.counter)
        made->message.move.counter = ++self->counter;
    made->message.salt = read_salt(made, self->committed.salt);
    made->binding.now = words_flag(made->script->line, "now");
    read_revealed_move(made, &made->message.move);
}

static size_t count_pending(const scripted_peer *self)
{
    return self->hidden.count - self->revealed;
}

/* With nothing pending it makes a move up, whose frame is settled last. */
static void reveal_oldest(ghost_draft *made)
{
    scripted_peer *self = made->self;
    wire_ghost_message *message = &made->message;
    hidden_move hidden =
        count_pending(self)
            ? self->hidden.items[self->revealed++]
            : (hidden_move){.move = {.counter = ++self->counter, .position = self->committed.move.position}};
    words *line = made->script->line;
    const uint8_t *salt = words_allocated(line, arena_copy(line->memory, hidden.salt, sizeof hidden.salt));
    if (message->reveal_count == WIRE_MAX_REVEALS)
        words_fail(line, "a message holds at most %d reveals", WIRE_MAX_REVEALS);
    else if (salt)
        message->reveals[message->reveal_count++] = (wire_reveal){hidden.frame, salt, hidden.move};
}

static void reveal_pipelined(ghost_draft *made)
{
    words *line = made->script->line;
    scripted_peer *self = made->self;
    wire_ghost_message *message = &made->message;
    bool is_verb = message->play == WIRE_REVEAL;
    message->play = is_verb ? 0 : message->play;
    const char *value = words_option(line, "skip");
    self->revealed += value ? (size_t)words_integer(line, value, 0, (int64_t)count_pending(self)) : 0;
    uint32_t count = is_verb;
    words_u32_option(line, "reveals", &count);
    while (count-- && !line->failed)
        reveal_oldest(made);
    made->binding.now = words_flag(line, "now");
    if (!message->reveal_count)
        return;
    value = words_option(line, "which");
    int64_t place = value ? words_integer(line, value, 1, message->reveal_count) : 1;
    if (line->failed)
        return;
    wire_reveal *chosen = &message->reveals[place - 1];
    words_u32_option(line, "for", &chosen->frame);
    chosen->salt = read_salt(made, chosen->salt);
    if (is_verb)
        read_revealed_move(made, &chosen->move);
}

void add_scripted_play(ghost_draft *made)
{
    words *line = made->script->line;
    if (made->message.pipelined)
        reveal_pipelined(made);
    if (made->message.play == WIRE_REVEAL) {
        reveal_plain(made);
    } else if (made->message.play) {
        uint32_t frame = words_u32(line, words_next(line, "the frame"));
        open_frame(made, frame, words_point(line, words_next(line, "the position")));
    }
}

void add_automatic_play(ghost_draft *made)
{
    scripted_peer *self = made->self;
    const ghost_game *game = &made->script->test->subject.game;
    uint32_t due = (uint32_t)min_of(script_game_time(made->script) / game->frame_period, UINT32_MAX);
    while (count_pending(self) && made->message.reveal_count < WIRE_MAX_REVEALS / 2 &&
           (uint64_t)self->hidden.items[self->revealed].frame + self->hides <= due)
        reveal_oldest(made);
    made->binding.now = made->message.reveal_count > 0;
    if (due <= self->clock || count_pending(self) >= game->depth)
        return;
    made->message.play = self->hides || count_pending(self) ? WIRE_COMMIT : WIRE_MOVE;
    open_frame(made, due, self->place);
}

static uint32_t lawful_advanced(const scripted_peer *self, const wire_ghost_message *message)
{
    int64_t advanced = message->frame - max_of(self->behind, message->play != 0);
    if (count_pending(self))
        advanced = min_of(advanced, (int64_t)self->hidden.items[self->revealed].frame - 1);
    return (uint32_t)min_of(max_of(advanced, self->advanced), message->frame);
}

void finish_pipelined_message(ghost_draft *made)
{
    words *line = made->script->line;
    wire_ghost_message *message = &made->message;
    const char *value = words_option(line, "advanced");
    message->advanced = value ? (uint32_t)words_integer(line, value, 0, message->frame)
                              : lawful_advanced(made->self, message);
    made->self->advanced = message->advanced;
    if ((value = words_option(line, "digest"))) {
        message->digest_frame = (uint32_t)words_integer(line, words_split(line, &value, ":"), 1, UINT32_MAX);
        message->digest = words_digest(line, value ? value : "").data;
    }
    for (wire_reveal *each = message->reveals; each < message->reveals + message->reveal_count; each++) {
        each->frame = each->frame ? each->frame : message->frame;
        if (!each->frame || each->frame > message->frame)
            words_fail(line, "a reveal is for a frame from 1 up to that of its message");
    }
}
