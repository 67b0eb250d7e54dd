/* Says what Ghost messages the implementation issued, and what it told its application
 * (docs/validate/cases.md). */
#include "play/player.h"

typedef struct issued_ghost {
    player *game;
    ghost_time time;
    uint64_t packet;
    wire_ghost_message ghost;
} issued_ghost;

static fact *begin_issued(const issued_ghost *issued, const char *kind)
{
    if (!player_wants(issued->game, kind))
        return NULL;
    fact_begin(&issued->game->seen, kind, issued->time, issued->packet);
    return &issued->game->seen;
}

static void match_grounds(const issued_ghost *issued, const wire_grounds *grounds)
{
    const char *kind = grounds->type == WIRE_VIEW ? "issued view" : "issued respawn";
    fact *seen = begin_issued(issued, grounds->type == WIRE_DROP ? "issued drop" : kind);
    if (!seen)
        return;
    fact_number(seen, "peer", grounds->peer);
    fact_number(seen, "frame", grounds->type == WIRE_VIEW ? issued->ghost.frame : grounds->frame);
    fact_number(seen, "consumed", grounds->consumed);
    fact_number(seen, "basis", grounds->basis);
    fact_number(seen, "count", grounds->count);
    fact_number(seen, "sum", (int64_t)grounds->sum);
    fact_number(seen, "squares", (int64_t)grounds->squares);
    fact_number(seen, "age", grounds->age);
    if (grounds->type == WIRE_DROP) {
        fact_text(seen, "reason", ghost_reason_name(grounds->reason));
        fact_number(seen, "detail", grounds->detail);
        fact_number(seen, "last_shared", grounds->last_shared);
    }
    player_match_fact(issued->game);
}

static void add_subjects(fact *seen, const char *key, const wire_ghost_message *ghost, uint8_t type)
{
    wire_set set = {0};
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type == type)
            ghost_wire_set_add(&set, ghost->grounds[i].peer);
    for (size_t i = 0; type == WIRE_ECHO && i < ghost->echo_count; i++)
        ghost_wire_set_add(&set, ghost->echoes[i].peer);
    fact_set(seen, key, &set);
}

static void add_move(fact *seen, const wire_move *move)
{
    fact_point(seen, "position", move->position);
    fact_number(seen, "counter", move->counter);
    fact_number(seen, "wait", move->wait);
    if (move->data.size)
        fact_bytes(seen, "data", move->data);
}

static void match_pipelined_fields(const issued_ghost *issued)
{
    const wire_ghost_message *ghost = &issued->ghost;
    fact *seen;
    for (size_t i = 0; i < ghost->reveal_count && (seen = begin_issued(issued, "issued reveal")); i++) {
        fact_number(seen, "frame", ghost->reveals[i].frame);
        add_move(seen, &ghost->reveals[i].move);
        player_match_fact(issued->game);
    }
    if (ghost->digest_frame && (seen = begin_issued(issued, "issued digest"))) {
        fact_number(seen, "frame", ghost->digest_frame);
        fact_bytes(seen, "data", (wire_bytes){ghost->digest, GHOST_DIGEST_SIZE});
        player_match_fact(issued->game);
    }
}

static void add_ghost(fact *seen, const wire_message *message, const wire_ghost_message *ghost)
{
    static const char *const plays[] = {"move", "commit", "reveal"};
    fact_number(seen, "number", message->number);
    fact_number(seen, "size", (int64_t)message->payload.size);
    fact_number(seen, "frame", ghost->frame);
    fact_text(seen, "play", ghost->play ? plays[ghost->play - WIRE_MOVE] : "none");
    if (ghost->play == WIRE_MOVE || ghost->play == WIRE_REVEAL)
        add_move(seen, &ghost->move);
    if (ghost->pipelined) {
        fact_number(seen, "advanced", ghost->advanced);
        fact_number(seen, "reveals", ghost->reveal_count);
    }
    fact_set(seen, "active", &ghost->active);
    fact_set(seen, "team", &ghost->team);
    fact_set(seen, "booted", &ghost->booted);
    fact_set(seen, "aggrieved", &ghost->aggrieved);
    fact_set(seen, "banned", &ghost->banned);
    add_subjects(seen, "echoes", ghost, WIRE_ECHO);
    add_subjects(seen, "views", ghost, WIRE_VIEW);
    add_subjects(seen, "drops", ghost, WIRE_DROP);
    add_subjects(seen, "respawns", ghost, WIRE_RESPAWN);
}

void player_match_message(player *game, size_t index, const wire_header *header, const wire_message *message)
{
    if (message->origin != game->test->id || message->number >= game->issued.count ||
        game->issued.items[message->number].seen)
        return;
    game->issued.items[message->number].seen = true;
    issued_ghost issued = {.game = game, .packet = index + 1};
    const wire_ghost_message *ghost = &issued.ghost;
    if (!player_read_ghost(game, message, &issued.ghost))
        return;
    issued.time =
        game->result->exchange.items[index].time - wire_signed(header->timestamp - ghost->timestamp);

    fact *seen = begin_issued(&issued, "issued ghost");
    if (seen) {
        add_ghost(seen, message, ghost);
        player_match_fact(game);
    }
    match_pipelined_fields(&issued);
    for (size_t i = 0; i < ghost->grounds_count; i++)
        match_grounds(&issued, &ghost->grounds[i]);
    for (size_t i = 0; i < ghost->echo_count && (seen = begin_issued(&issued, "issued echo")); i++) {
        fact_number(seen, "peer", ghost->echoes[i].peer);
        fact_number(seen, "number", ghost->echoes[i].number);
        fact_number(seen, "held", ghost->echoes[i].held);
        player_match_fact(game);
    }
}

static void add_moves(fact *seen, const ghost_event *event)
{
    wire_set movers = {0};
    for (size_t i = 0; i < event->move_count; i++)
        ghost_wire_set_add(&movers, event->moves[i].peer);
    fact_set(seen, "moves", &movers);
    for (size_t i = 0; i < event->move_count; i++) {
        const ghost_move *move = &event->moves[i];
        fact_point(seen, fact_key(seen, "position", move->peer), move->position);
        if (move->data_size)
            fact_bytes(seen, fact_key(seen, "data", move->peer), (wire_bytes){move->data, move->data_size});
    }
}

void player_match_event(player *game, const adapter_event *event)
{
    static const char *const keys[] = {"peer", "number",   "first",  "last",        "frame",
                                       "wait", "reason",   "cause",  "last_shared", "revealed",
                                       "do",   "in_range", "answer", NULL};
    fact *seen = &game->seen;
    fact_begin(seen, event->kind, game->now, 0);
    for (const char *const *key = keys; *key; key++) {
        const json_t *value = pattern_has_key(event->keys, *key) ? json_object_get(event->json, *key) : NULL;
        if (json_is_integer(value))
            fact_number(seen, *key, json_integer_value(value));
        else if (json_is_boolean(value))
            fact_flag(seen, *key, json_is_true(value));
        else if (json_is_string(value))
            fact_text(seen, *key, json_string_value(value));
    }
    if (event->event.kind == GHOST_EVENT_MESSAGE)
        fact_bytes(seen, "data", (wire_bytes){event->event.data, event->event.data_size});
    if (event->event.kind == GHOST_EVENT_ADVANCED)
        add_moves(seen, &event->event);
    if (event->is_answer)
        fact_set(seen, "peers", &event->pair);
    if (event->is_rejection && json_is_string(json_object_get(event->json, "why")))
        fact_text(seen, "why", json_string_value(json_object_get(event->json, "why")));
    player_match_fact(game);

    static const pattern everything;
    char text[256];
    pattern_describe(&everything, seen, text, sizeof text);
    player_note(game, text, &event->event);
}
