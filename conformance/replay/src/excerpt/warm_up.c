#include "excerpt/warm_up.h"

#include "support/parse.h"

#include <inttypes.h>

enum {
    GREETING_TIME = 1000,
    /* RESPAWN-4 may hold the first frame of a game with cells for this long. */
    CELL_WAIT = 1001000,
    MAX_STEPS = 1024,
    /* It waits alone for this many pings, so that there are messages to echo however late it sends. */
    SPARE_PINGS = 6,
    /* A longer pause than this between two openings is no frame in play. */
    IDLE = 3000000,
    /* How far back an origin's messages are played, for members that lack them. */
    MAX_BACKLOG = 256
};

static int64_t walking_steps(const ghost_game *game)
{
    return ((int64_t)game->boot_radius + game->range + game->radius - 1) / game->radius + 2;
}

/* The run begins once the profile is no longer young (PIPELINE-13). */
static int64_t rejoining_steps(const ghost_game *game)
{
    return game->rejoin_after ? game->rejoin_after / game->frame_period + 2 * game->min_samples + 2
                              : FAR_AHEAD;
}

static bool members_rejoin(const recording *game)
{
    return rejoining_steps(&game->parameters) < walking_steps(&game->parameters);
}

static int64_t approach_steps(const recording *game)
{
    return min_of(min_of(walking_steps(&game->parameters), rejoining_steps(&game->parameters)),
                  MAX_STEPS / 2);
}

static ghost_time lead_time(const recording *game)
{
    return 2 * GREETING_TIME + (game->parameters.cell_size && game->plays_ghost ? CELL_WAIT : 0);
}

/* A case begins at an opening, so that no frame is half played, and not at the first, which shows where the
 * peer is. */
ghost_time warm_up_find_begin(const recording *game, ghost_time from)
{
    /* One that is active by then has had the time to rejoin. */
    int64_t steps = members_rejoin(game) ? 2 : approach_steps(game) + 2;
    ghost_time walk = game->plays_ghost ? steps * game->parameters.frame_period : 0;
    ghost_time earliest = max_of(game->begin + 1, lead_time(game) + walk);
    ghost_time before = LONG_AGO;
    ghost_time after = FAR_AHEAD;
    ghost_time first = FAR_AHEAD;
    list_each(case_command, each, &game->commands) {
        if (each->command.kind == JUDGE_DO_LEAVE)
            from = min_of(from, each->time);
        if (each->command.kind != JUDGE_DO_MOVE)
            continue;
        if (each->time > first && each->time >= earliest && each->time <= from)
            before = each->time;
        if (each->time > first && each->time >= earliest && each->time > from)
            after = min_of(after, each->time);
        first = min_of(first, each->time);
    }
    if (before >= from - IDLE)
        return before;
    from = max_of(from, earliest);
    return after <= from + IDLE && first <= from + game->parameters.stall_limit ? after : from;
}

int64_t consumed_before(const builder *build, const recorded_peer *origin)
{
    int64_t entry = entry_at(origin, build->begin);
    size_t rank = list_rank(&origin->spans, first, build->begin);
    const entry_span *next = rank < origin->spans.count ? &origin->spans.items[rank] : NULL;
    const recorded_message *newest = next && entry < 0 ? find_message(origin, next->entry) : NULL;
    /* Its rows lag behind: it may have started, and consumed more, since the last. */
    if (newest && newest->needed && newest->started > LONG_AGO && newest->started <= build->begin)
        for (entry = newest->number; (newest = find_message(origin, entry)) && newest->needed;)
            entry--;
    for (size_t i = list_rank(&origin->messages, number, entry); entry >= 0 && i < origin->messages.count;
         i++) {
        const recorded_message *each = &origin->messages.items[i];
        if (!each->needed || each->consumed > build->begin || each->number != entry + 1)
            break;
        entry++;
    }
    return entry;
}

static bool is_member(const builder *build, const recorded_peer *peer)
{
    return is_other(build->game, peer) && !is_absent(build, peer->id) &&
           entry_at(peer, build->begin) != ENTRY_ABSENT;
}

static bool is_followed(const builder *build, const recorded_peer *peer)
{
    return is_member(build, peer) && consumed_before(build, peer) >= 0;
}

int64_t warm_up_serial(const warm_up *past, const recorded_peer *member, int64_t later)
{
    /* One that was made before the case begins may arrive after. */
    size_t rank = list_rank(&member->statuses, time, past->build->begin);
    int64_t next = member->statuses.count ? member->statuses.items[rank ? rank - 1 : 0].serial : 1;
    return max_of(next - 1 - later, 2 - later);
}

static void introduce(builder *build, const recorded_peer *member, ghost_time time)
{
    packet_writer welcome;
    packet_begin(&welcome, build, build->game->server, time, -1);
    packet_add_member(&welcome, member);
    packet_end(&welcome);
}

void warm_up_greet(warm_up *past, const recorded_peer *member, ghost_time time, int64_t start)
{
    introduce(past->build, member, time);
    packet_writer greeting;
    packet_begin(&greeting, past->build, member, time, start);
    packet_add_mark(&greeting, member, warm_up_serial(past, member, 1),
                    (wire_mark){past->build->game->subject->id, false, (uint32_t)start}, false);
    packet_end(&greeting);
}

static bool belongs_to_opening(const wire_ghost_message *message)
{
    for (size_t i = 0; i < message->grounds_count; i++)
        if (message->grounds[i].type == WIRE_RESPAWN || message->grounds[i].reason == GHOST_REASON_PROFILE)
            return true;
    return is_opening(message);
}

/* What ended the frame before may have come in the very instant of the opening, so that belongs to the past
 * too. */
static void find_own_state(warm_up *past)
{
    const recording *game = past->build->game;
    bool has_own = false;
    list_each(recorded_message, each, &game->subject->messages) {
        wire_ghost_message ghost;
        if (!read_ghost(game->subject, each, &ghost))
            continue;
        ghost_time time = unwrap(ghost.timestamp, each->seen);
        bool is_later =
            time > past->build->begin || (time == past->build->begin && belongs_to_opening(&ghost));
        if (is_later && has_own)
            break;
        has_own = true;
        past->own = ghost;
        past->own.frame -= is_later && is_opening(&ghost);
    }
    bool has_place = false;
    list_each(case_command, each, &game->commands) {
        if (each->command.kind == JUDGE_DO_MOVE && (!has_place || each->time < past->build->begin)) {
            past->place = has_place ? past->last_place : each->command.point;
            past->last_place = each->command.point;
            has_place = true;
        }
    }
    if (!has_place && past->own.frame) {
        add_note(past->build,
                 "The peer makes no move in the capture, so its place is unknown: it plays no frame.");
        past->own.frame = 0;
    }
}

static void choose_length(warm_up *past)
{
    builder *build = past->build;
    const recording *game = build->game;
    past->period = game->parameters.frame_period;
    past->approach = approach_steps(game);
    past->rejoins = members_rejoin(game);
    /* The first frame is the due frame (RESPAWN-3), so a peer that is behind started sooner. */
    if (is_pipelined(game) && past->own.frame)
        past->lateness = max_of(build->begin / past->period - past->own.frame - 1, 0) * past->period;
    /* The slow samples need messages that are older than the threshold. */
    past->boot_steps =
        game->ghost.threshold / past->period + min_of(game->parameters.min_samples, game->ghost.window) + 3;
    list_each(peer_slot, slot, &game->peers)
        if (game->plays_ghost && is_followed(build, slot->peer))
            past->steps = max_of(past->steps, warm_up_steps_needed(past, slot->peer));
    past->steps = max_of(past->steps, past->own.frame > 0);
    past->steps =
        min_of(past->steps,
               min_of(MAX_STEPS, max_of(build->begin - past->lateness - lead_time(game), 0) / past->period));
    /* Frames before the first would be no time to be respawned in. */
    if (past->own.frame)
        past->steps = min_of(past->steps, past->own.frame);
    past->greeting = step_time(past, 0) - GREETING_TIME;
    build->welcomed = step_time(past, 0) - lead_time(game);
    if (game->plays_ghost && build->welcomed > 0)
        build->welcomed =
            max_of(build->welcomed - SPARE_PINGS * (ghost_time)game->parameters.ping_deadline, 0);
}

/* The oldest of an origin's messages that some member still lacks, less one. */
static int64_t lowest_entry(const builder *build, const recorded_peer *origin, int64_t entry)
{
    list_each(peer_slot, slot, &build->game->peers) {
        const datagram_list *link = &slot->peer->incoming;
        size_t rank = list_rank(link, arrival, build->begin);
        wire_matrix matrix;
        if (!link->count || !matrix_of(&link->items[rank ? rank - 1 : 0], &matrix))
            continue;
        int column = ghost_wire_row_column(&matrix.row, origin->id);
        if (column >= 0)
            entry = min_of(entry, matrix.row.entries[column]);
    }
    return entry;
}

static void plan_backlog(warm_up *past, const recorded_peer *origin)
{
    static const uint8_t nothing[1];
    builder *build = past->build;
    int64_t entry = *replaced_of(build, origin->id) = consumed_before(build, origin);
    int64_t start = max_of(lowest_entry(build, origin, entry),
                           entry - min_of(MAX_BACKLOG, build->game->parameters.queue_limit));
    warm_up_greet(past, origin, past->greeting, start);
    packet_writer datagram;
    packet_begin(&datagram, build, origin, build->begin - 1, entry);
    for (int64_t number = start + 1; number <= entry; number++) {
        const recorded_message *known = find_message(origin, number);
        packet_add_message(&datagram, origin,
                           known ? known : &(recorded_message){.number = number, .payload = {nothing, 0}});
    }
    packet_end(&datagram);
}

/* Those that came before the case begins, and waited for one that comes after. */
static void plan_early_messages(builder *build, const recorded_peer *origin)
{
    packet_writer datagram;
    bool any = false;
    list_each(recorded_message, each, &origin->messages) {
        if (!each->needed || each->number <= *replaced_of(build, origin->id) ||
            each->supplied >= build->begin)
            continue;
        if (!any)
            packet_begin(&datagram, build, origin, build->begin - 1, -1);
        any = true;
        packet_add_message(&datagram, origin, each);
    }
    if (any)
        packet_end(&datagram);
}

/* A subject that is ahead of all its members would start at their clock (RESPAWN-3). So one more peer shows
 * it the frame, and leaves. */
static void plan_clock_peer(warm_up *past)
{
    builder *build = past->build;
    const recording *game = build->game;
    recorded_peer clock_peer = {.id = WIRE_MAX_ID};
    while (find_peer(game, clock_peer.id))
        clock_peer.id--;
    warm_up_greet(past, &clock_peer, past->greeting, 0);
    packet_writer datagram;
    packet_begin(&datagram, build, &clock_peer, past->greeting, 1);
    packet_add_ghost_message(&datagram, 1,
                             &(wire_ghost_message){.timestamp = (uint32_t)past->greeting,
                                                   .frame = (uint32_t)step_frame(past, 0),
                                                   .pipelined = is_pipelined(game),
                                                   .advanced = (uint32_t)step_frame(past, 0)});
    packet_end(&datagram);
    packet_begin(&datagram, build, &clock_peer, step_time(past, 0) + past->period / 2, 1);
    packet_add_mark(&datagram, &clock_peer, 2, (wire_mark){game->subject->id, false, 0}, true);
    packet_end(&datagram);
    add_note(build, "Peer %u is made up, to bring the implementation to the peer's frame.", clock_peer.id);
}

static void plan_own_part(warm_up *past)
{
    builder *build = past->build;
    if (past->own.team.count)
        add_command(build, past->greeting, (judge_command){.kind = JUDGE_DO_TEAM, .peers = past->own.team});
    for (int64_t step = 0; past->own.frame && step < past->steps; step++)
        add_command(build, step_time(past, step),
                    (judge_command){.kind = JUDGE_DO_MOVE,
                                    .point = step + 1 < past->steps ? past->place : past->last_place});
    int64_t unaided = is_pipelined(build->game) ? step_time(past, 0) / past->period : 1;
    if (past->own.frame && !past->has_clock_source && step_frame(past, 0) > max_of(unaided, 1))
        plan_clock_peer(past);
}

static void describe(const warm_up *past)
{
    builder *build = past->build;
    char length[DURATION_TEXT_SIZE];
    format_duration(build->begin - build->welcomed + JOIN_TIME, length);
    if (!past->own.frame)
        add_note(build, "The first %s are made up: a join, and a start from each member.", length);
    else
        add_note(build,
                 "The first %s are made up: a join, and frames %" PRId64 " to %" PRIu32 " played at %" PRId32
                 ",%" PRId32 ",%" PRId32 ".",
                 length, step_frame(past, 0), past->own.frame, past->place.x, past->place.y, past->place.z);
}

void warm_up_plan(builder *build)
{
    const recording *game = build->game;
    warm_up past = {.build = build};
    if (game->plays_ghost)
        find_own_state(&past);
    choose_length(&past);
    describe(&past);
    packet_writer welcome;
    packet_begin(&welcome, build, game->server, build->welcomed, -1);
    packet_end(&welcome);
    list_each(peer_slot, slot, &game->peers) {
        if (is_member(build, slot->peer) && !is_followed(build, slot->peer))
            introduce(build, slot->peer, build->begin - 1);
        if (!is_followed(build, slot->peer))
            continue;
        (game->plays_ghost ? warm_up_plan_member : plan_backlog)(&past, slot->peer);
        plan_early_messages(build, slot->peer);
    }
    plan_own_part(&past);
}
