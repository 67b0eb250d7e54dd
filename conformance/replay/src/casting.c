/* What the subject knew of one member when a case begins. */
#include "understudy.h"

enum {
    MAX_TAIL = 600, /* recorded messages that are played at the last moment */
    SILENCE = 250000
};

/* The tail has every move that is still to be played, and a commitment that is pending. */
static void find_tail(understudy *part)
{
    part->tail = part->entry + 1;
    for (int64_t number = part->entry; number > part->entry - MAX_TAIL; number--) {
        const recorded_message *message = find_message(part->member, number);
        wire_ghost_message ghost;
        if (!message)
            return;
        if (!read_ghost(part->member, message, &ghost))
            continue;
        if (is_move(&ghost) && ghost.frame <= part->past->own.frame)
            return;
        if (ghost.play || part->tail > part->entry)
            part->tail = number;
    }
}

/* Returns whether the capture has every message from that move to the tail. */
static bool find_last_move(understudy *part, bool *has_last)
{
    const recorded_peer *member = part->member;
    size_t split = list_rank(&member->messages, number, part->tail - 1);
    for (size_t i = split; i; i--) {
        wire_ghost_message ghost;
        if (!read_ghost(member, &member->messages.items[i - 1], &ghost))
            continue;
        if (!*has_last)
            part->last = ghost;
        *has_last = true;
        if (is_move(&ghost)) {
            part->anchor_frame = ghost.frame;
            part->anchor = ghost.move;
            return part->tail - member->messages.items[i - 1].number == (int64_t)(split - i + 1);
        }
    }
    return false;
}

/* With no move just before the next one in the capture, it stood there already. False if there is no next
 * one. */
static bool go_back_from_next_move(understudy *part, bool has_last)
{
    const recorded_peer *member = part->member;
    const builder *build = part->past->build;
    int64_t clock = FAR_AHEAD;
    for (size_t i = list_rank(&member->messages, number, part->tail - 1); i < member->messages.count; i++) {
        const recorded_message *message = &member->messages.items[i];
        wire_ghost_message ghost;
        if (!read_ghost(member, message, &ghost))
            continue;
        /* A ghost that is silent for long is best left unknown. */
        if (!part->is_active && clock == FAR_AHEAD && message->consumed > build->begin + SILENCE)
            break;
        if (!has_last)
            part->last = ghost;
        has_last = true;
        ghost_time later = max_of(unwrap(ghost.timestamp, message->seen) - build->begin, 0);
        clock = min_of(clock, max_of((int64_t)ghost.frame - (ghost.play != 0) - later / part->past->period,
                                     ghost.frame > 1));
        if (is_move(&ghost)) {
            part->anchor = ghost.move;
            part->anchor_frame = --part->anchor.counter ? clock : 0;
            return true;
        }
    }
    return false;
}

/* The frame of the newest move that the subject says it had, or 0. */
static int64_t stated_basis(const understudy *part)
{
    const recorded_peer *subject = part->past->build->game->subject;
    list_each(recorded_message, own, &subject->messages) {
        wire_ghost_message ghost;
        const wire_grounds *grounds =
            read_ghost(subject, own, &ghost) ? ghost_wire_grounds_for(&ghost, part->member->id) : NULL;
        if (grounds && grounds->consumed >= part->tail - 1)
            return grounds->consumed < part->tail ? grounds->basis : 0;
    }
    return 0;
}

ghost_point understudy_away(const understudy *part, ghost_point from, int64_t distance)
{
    ghost_point place = part->past->place;
    int64_t x = (int64_t)from.x - place.x;
    int64_t y = (int64_t)from.y - place.y;
    int64_t z = (int64_t)from.z - place.z;
    int64_t furthest = llabs(x) >= max_of(llabs(y), llabs(z)) ? x : llabs(y) >= llabs(z) ? y : z;
    int32_t *axis = furthest == x ? &from.x : furthest == y ? &from.y : &from.z;
    *axis = (int32_t)min_of(max_of(*axis + (furthest < 0 ? -distance : distance), -WIRE_MAX_COORDINATE),
                            WIRE_MAX_COORDINATE);
    return from;
}

static void find_anchor(understudy *part)
{
    bool has_last = false;
    if (find_last_move(part, &has_last))
        return;
    bool has_place = part->anchor_frame;
    int64_t basis = stated_basis(part);
    if (go_back_from_next_move(part, has_last)) {
        part->anchor_frame = basis && part->anchor_frame ? basis : part->anchor_frame;
        return;
    }
    part->anchor_frame = part->is_active ? (basis ? basis : part->past->own.frame) : 0;
    part->anchor.counter = (uint32_t)part->anchor_frame;
    const ghost_game *game = &part->past->build->game->parameters;
    if (!has_place && part->is_active)
        part->anchor.position = understudy_away(
            part, part->past->place,
            game->boot_radius + game->radius * (max_of(part->past->own.frame - part->anchor_frame, 0) + 2));
}

static void find_samples(understudy *part)
{
    const builder *build = part->past->build;
    const recording *game = build->game;
    size_t rank = list_rank(&part->member->samples, time, build->begin);
    int64_t wanted =
        build->part->brief ? min_of(game->parameters.min_samples, game->ghost.window) : game->ghost.window;
    const recorded_message *newest = find_message(part->member, part->entry);
    size_t before_start =
        newest && newest->needed ? list_rank(&part->member->samples, time, newest->started - 1) : 0;
    part->sample_count = min_of(wanted, max_of((int64_t)rank - (int64_t)before_start, 0));
    part->samples = part->sample_count ? part->member->samples.items + rank - part->sample_count : NULL;
}

understudy understudy_cast(warm_up *past, const recorded_peer *member)
{
    const recording *game = past->build->game;
    understudy part = {.past = past,
                       .member = member,
                       .is_active = ghost_wire_set_has(&past->own.active, member->id),
                       .is_banned = ghost_wire_set_has(&past->own.banned, member->id),
                       .entry = consumed_before(past->build, member)};
    /* A bound peer is booted only by a stall, which would take too long. */
    part.is_booted = ghost_wire_set_has(&past->own.booted, member->id) && !part.is_active &&
                     !part.is_banned && game->parameters.mode == GHOST_MODE_GHOST &&
                     !ghost_wire_set_has(&past->own.team, member->id);
    find_tail(&part);
    find_anchor(&part);
    find_samples(&part);
    return part;
}
