#include "play/arena.h"

#include "hosting/steering.h"
#include "wire/ghost_message.h"

#include <ghost/udp.h>
#include <math.h>
#include <string.h>

enum {
    MOVE_REACHES = 0x01,
    RADII_PER_SECOND = 8,
    REACH_PERIOD = 500000,
    PLACE_ATTEMPTS = 100
};

void arena_note(arena *game, const char *format, ...)
{
    error_line line;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&line, format, arguments);
    va_end(arguments);
    narrate(&game->voice, "%s", line.text);
    int seconds = (int)((ghost_udp_now() - game->voice.start) / 1000000);
    snprintf(game->log[game->log_count++ % ARENA_LOG_LINES], ARENA_LOG_LINE_SIZE, "%2d:%02d  %.120s",
             seconds / 60, seconds % 60, line.text);
}

const ghost_game *arena_rules(const arena *game)
{
    return ghost_i3p_game(ghost_network(game->peer));
}

int32_t arena_side(const arena *game)
{
    return (int32_t)arena_rules(game)->radius * ARENA_SIDE;
}

ghost_point arena_random_place(arena *game)
{
    int32_t x = (int32_t)prng_range(&game->random, 0, arena_side(game));
    return (ghost_point){x, (int32_t)prng_range(&game->random, 0, arena_side(game)), 0};
}

/* With steps of at most a quarter radius, two players this close were within two radii a frame ago. So they
 * are in lockstep: both see the same two moves, and neither could dodge after seeing the other's. */
static bool arena_can_tag(const arena *game, ghost_point own, ghost_point other)
{
    return distance_between(own, other) <= 1.5 * arena_rules(game)->radius;
}

static double step_length(const arena *game)
{
    const ghost_game *rules = arena_rules(game);
    return fmax(1, rules->radius * fmin(0.25, RADII_PER_SECOND * rules->frame_period / 1e6));
}

static void settle_frame(arena *game, const ghost_event *frame, ghost_time now)
{
    const arena_move *own = &game->moves[game->advanced++ % GHOST_MAX_DEPTH];
    for (size_t i = 0; i < frame->move_count; i++) {
        const ghost_move *move = &frame->moves[i];
        ghost_player player;
        if (!arena_can_tag(game, own->position, move->position) ||
            ghost_get_player(game->peer, now, move->peer, &player) != GHOST_OK || player.teammate)
            continue;
        const char *name = arena_card_of(game, move->peer)->name;
        if (own->is_reaching && player.plays_with_us) {
            game->own.tags++;
            game->next_card = 0;
            arena_note(game, "you tag %s", name);
        }
        if (move->data_size && (move->data[0] & MOVE_REACHES))
            arena_note(game, "%s tags you", name);
    }
}

static void fail(arena *game, const char *cause)
{
    game->failed = true;
    error_set(&game->failure, "%s", cause);
}

static void take_own_event(arena *game, const ghost_event *event, ghost_time now)
{
    if (event->kind == GHOST_EVENT_JOINED) {
        game->own.id = event->peer;
        if (!*game->own.name)
            snprintf(game->own.name, sizeof game->own.name, "%s%d", game->is_bot ? "bot" : "p", event->peer);
        game->state = ARENA_WAITING;
        if (arena_rules(game)->mode != GHOST_MODE_I3P) {
            arena_note(game, "joined as peer %d, %s", event->peer, game->own.name);
        } else {
            fail(game, "the server's game is I3P alone, with no frames to play");
            arena_leave(game, now);
        }
        return;
    }
    game->state = ARENA_OVER;
    if (event->kind == GHOST_EVENT_JOIN_FAILED)
        fail(game, "no answer. Is 'ghost bootstrap' running there, with the same key and trust mode?");
    else if (event->kind == GHOST_EVENT_DENIED && event->detail == WIRE_DENY_APPLICATION)
        fail(game, "the server runs another application (see --application)");
    else if (event->kind == GHOST_EVENT_DENIED)
        fail(game, event->detail == WIRE_DENY_FULL ? "the game is full" : "the server refuses");
}

static void take_suspension(arena *game, const ghost_event *event, ghost_time now)
{
    if (game->state >= ARENA_LEAVING)
        return;
    arena_note(game, "this machine has missed %.1f s of the game; joining again", event->detail / 1e3);
    arena_leave(game, now);
    game->joins_again = true;
}

static void take_member_event(arena *game, const ghost_event *event)
{
    arena_card *card = arena_card_of(game, event->peer);
    const char *why = reason_in_words(event->reason);
    bool is_removal = event->reason == GHOST_REASON_LEAVE || event->reason == GHOST_REASON_TIMEOUT ||
                      event->reason == GHOST_REASON_CELL;
    switch (event->kind) {
    case GHOST_EVENT_STARTED:
        game->next_card = 0;
        card->is_gone = false;
        arena_note(game, "peer %d is in the game", event->peer);
        break;
    case GHOST_EVENT_REMOVED:
        arena_note(game, "%s is gone: %s", card->name, why);
        game->offers_are_stale |= card->team != 0;
        card->team = 0;
        card->is_gone = true;
        break;
    case GHOST_EVENT_DROP:
        card->was_dropped = true;
        if (!is_removal)
            arena_note(game, "you %s %s: %s", wire_reason_is_boot(event->reason) ? "boot" : "drop",
                       card->name, why);
        break;
    case GHOST_EVENT_RESPAWN:
        if (card->was_dropped)
            arena_note(game, "you respawn %s", card->name);
        break;
    case GHOST_EVENT_DROPPED_BY:
        arena_note(game, "%s %s you: %s", card->name, wire_reason_is_boot(event->reason) ? "boots" : "drops",
                   why);
        break;
    case GHOST_EVENT_BAN:
        arena_note(game, "you ban %s for cheating (%s)", card->name, ghost_ban_cause_name(event->detail));
        break;
    case GHOST_EVENT_BOND:
        arena_note(game, "%s is your teammate", card->name);
        break;
    default:
        arena_note(game, "%s is no longer your teammate", card->name);
    }
}

void arena_read_events(arena *game, ghost_time now)
{
    for (const ghost_event *event = ghost_next_event(game->peer); event;
         event = ghost_next_event(game->peer)) {
        switch (event->kind) {
        case GHOST_EVENT_JOINED:
        case GHOST_EVENT_DENIED:
        case GHOST_EVENT_JOIN_FAILED:
        case GHOST_EVENT_LEFT:
            take_own_event(game, event, now);
            break;
        case GHOST_EVENT_SUSPENDED:
            take_suspension(game, event, now);
            break;
        case GHOST_EVENT_MESSAGE:
            arena_take_card(game, event->peer, event->data, event->data_size);
            break;
        case GHOST_EVENT_WARNING:
            arena_note(game, "warning: %s", ghost_warning_text(event->detail));
            break;
        case GHOST_EVENT_ADVANCED:
            settle_frame(game, event, now);
            break;
        case GHOST_EVENT_STARTED:
        case GHOST_EVENT_REMOVED:
        case GHOST_EVENT_DROP:
        case GHOST_EVENT_RESPAWN:
        case GHOST_EVENT_DROPPED_BY:
        case GHOST_EVENT_BAN:
        case GHOST_EVENT_BOND:
        case GHOST_EVENT_UNBOND:
            take_member_event(game, event);
            break;
        default:
            break;
        }
    }
}

/* RESPAWN-5. In a crowded arena any place will do: the two are ghosts to each other until they part. */
static void choose_first_place(arena *game)
{
    int attempts = 0;
    do
        game->position = game->goal = arena_random_place(game);
    while (!ghost_place_is_free(game->peer, game->position) && ++attempts < PLACE_ATTEMPTS);
    game->state = ARENA_PLAYING;
}

static void move(arena *game, ghost_time now)
{
    if (game->is_bot)
        arena_bot_decide(game, now);
    game->is_reaching = game->wants_to_tag && now >= game->next_reach;
    game->wants_to_tag = false;
    if (game->is_reaching)
        game->next_reach = now + REACH_PERIOD;
    uint8_t data = MOVE_REACHES;
    game->position = step_towards(game->position, game->goal, step_length(game));
    ghost_result result = ghost_submit_move(game->peer, now, game->position, &data, game->is_reaching);
    game->moves[game->submitted++ % GHOST_MAX_DEPTH] = (arena_move){game->position, game->is_reaching};
    if (result != GHOST_OK) {
        fail(game, ghost_result_text(result));
        arena_leave(game, now);
    }
}

ghost_time arena_act(arena *game, ghost_time now)
{
    if (game->state == ARENA_WAITING && ghost_ready(game->peer, now))
        choose_first_place(game);
    if (game->state == ARENA_PLAYING && now >= ghost_move_due(game->peer)) {
        arena_publish(game, now);
        move(game, now);
    }
    return game->state == ARENA_PLAYING ? ghost_move_due(game->peer) : GHOST_NEVER;
}

void arena_leave(arena *game, ghost_time now)
{
    game->joins_again = false;
    if (game->state < ARENA_LEAVING)
        game->state = game->state != ARENA_JOINING && ghost_leave(game->peer, now) == GHOST_OK ? ARENA_LEAVING
                                                                                               : ARENA_OVER;
}

void arena_start_again(arena *game)
{
    game->state = ARENA_JOINING;
    game->joins_again = false;
    game->submitted = game->advanced = 0;
    game->next_card = 0;
    game->offers_are_stale = true;
    memset(game->others, 0, sizeof game->others);
}
