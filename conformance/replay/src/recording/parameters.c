/* The parameters of the game and of the subject, as the capture has them or lets them be guessed. */
#include "recording/model.h"

enum {
    PERIOD_GRAIN = 100,
    CLOCK_SLACK = 100000 /* by which another's frame can be due before the subject's own */
};

static bool has_pipelined_messages(const recording *game)
{
    int64_t votes = 0;
    list_each(peer_slot, slot, &game->peers)
        list_each(recorded_message, each, &slot->peer->messages)
            if (each->channel == WIRE_CHANNEL_GHOST)
                votes += ghost_wire_message_is_pipelined(each->payload) ? 1 : -1;
    return votes > 0;
}

/* What the openings in a capture show of a pipelined game. */
typedef struct openings {
    int64_t deepest;
    size_t in_company, hidden; /* the subject's */
    ghost_time time, frame;    /* of the subject's that came earliest for its frame */
} openings;

static void count_openings(const recording *game, const recorded_peer *origin, openings *found)
{
    list_each(recorded_message, each, &origin->messages) {
        wire_ghost_message ghost;
        if (each->channel != WIRE_CHANNEL_GHOST ||
            ghost_wire_read_game_message(each->payload, origin->id, true, &ghost) != WIRE_OK || !ghost.play)
            continue;
        found->deepest = max_of(found->deepest, (int64_t)ghost.frame - ghost.advanced);
        if (origin != game->subject)
            continue;
        found->in_company += ghost.active.count > 0;
        found->hidden += ghost.play == WIRE_COMMIT;
        ghost_time time = unwrap(ghost.timestamp, each->seen);
        if (!found->frame || time / ghost.frame <= found->time / found->frame) {
            found->time = time;
            found->frame = ghost.frame;
        }
    }
}

/* With no GAME: the preset that fits. A peer that nearly always commits is taken to be in an arena. */
static void guess_pipelined_game(recording *game)
{
    openings found = {0};
    list_each(peer_slot, slot, &game->peers)
        count_openings(game, slot->peer, &found);
    ghost_game *guess = &game->parameters;
    ghost_game_set_preset(guess, GHOST_PRESET_LAN);
    if (found.deepest > guess->depth ||
        (game->has_ghost_parameters && game->ghost.threshold > guess->default_threshold))
        ghost_game_set_preset(guess, GHOST_PRESET_INTERNET);
    if (found.deepest > guess->depth)
        guess->depth = GHOST_MAX_DEPTH;
    if (found.hidden >= found.in_company - found.in_company / 20)
        guess->range = GHOST_EVERYWHERE;
    if (found.frame && llabs(found.time - found.frame * guess->frame_period) > CLOCK_SLACK) {
        ghost_time period = (found.time / found.frame + PERIOD_GRAIN / 2) / PERIOD_GRAIN * PERIOD_GRAIN;
        guess->frame_period = (uint32_t)min_of(max_of(period, 1000), 1000000);
    }
}

static bool has_ghost_message(const recorded_peer *origin)
{
    list_each(recorded_message, each, &origin->messages)
        if (each->channel == WIRE_CHANNEL_GHOST)
            return true;
    return false;
}

void find_parameters(recording *game)
{
    wire_status_record status;
    bool has_status = status_at(game, game->subject, LONG_AGO, &status);
    game->plays_ghost = has_status ? status.plays_ghost : has_ghost_message(game->subject);
    game->has_ghost_parameters = has_status && status.plays_ghost;
    if (game->has_ghost_parameters)
        game->ghost = status.ghost;

    wire_reader body = wire_reader_of(game->game_body);
    wire_game read;
    if (game->game_body.data && ghost_wire_read_game(&body, game->trust, &read)) {
        game->parameters = read.parameters;
    } else {
        ghost_game_init(&game->parameters);
        game->parameters.mode = game->plays_ghost ? GHOST_MODE_GHOST : GHOST_MODE_I3P;
        if (game->plays_ghost && has_pipelined_messages(game))
            guess_pipelined_game(game);
    }
    game->plays_ghost &= game->parameters.mode != GHOST_MODE_I3P;
    list_each(peer_slot, slot, &game->peers)
        slot->peer->is_pipelined = ghost_game_is_pipelined(&game->parameters);
    if (!game->has_ghost_parameters) {
        test_case standard;
        case_init(&standard);
        standard.subject.game = game->parameters;
        if (is_pipelined(game))
            standard.subject.ghost.threshold = standard.subject.ghost.max_wait = 0;
        game->ghost = case_ghost_parameters(&standard);
    }
}
