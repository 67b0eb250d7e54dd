/* What the subject knew of one member when a case begins. */
#include "excerpt/warm_up_member.h"

enum {
    MAX_TAIL = 600, /* recorded messages that are played at the last moment */
    SILENCE = 250000
};

/* The tail has every move that is still to be played, and a commitment that is pending. */
static void find_tail(warm_up_member *self)
{
    self->tail = self->entry + 1;
    if (self->member->is_pipelined)
        return;
    for (int64_t number = self->entry; number > self->entry - MAX_TAIL; number--) {
        const recorded_message *message = find_message(self->member, number);
        wire_ghost_message ghost;
        if (!message)
            return;
        if (!read_ghost(self->member, message, &ghost))
            continue;
        if (is_move(&ghost) && ghost.frame <= self->past->own.frame)
            return;
        if (ghost.play || self->tail > self->entry)
            self->tail = number;
    }
}

/* Returns whether the capture has every message from that move to the tail. */
static bool find_last_move(warm_up_member *self, bool *has_last)
{
    const recorded_peer *member = self->member;
    size_t split = list_rank(&member->messages, number, self->tail - 1);
    for (size_t i = split; i; i--) {
        wire_ghost_message ghost;
        if (!read_ghost(member, &member->messages.items[i - 1], &ghost))
            continue;
        if (!*has_last)
            self->last = ghost;
        *has_last = true;
        if (is_move(&ghost)) {
            self->anchor_frame = ghost.frame;
            self->anchor = ghost.move;
            return self->tail - member->messages.items[i - 1].number == (int64_t)(split - i + 1);
        }
    }
    return false;
}

/* With no move just before the next one in the capture, it stood there already. False if there is no next
 * one. */
static bool go_back_from_next_move(warm_up_member *self, bool has_last)
{
    const recorded_peer *member = self->member;
    const builder *build = self->past->build;
    int64_t clock = FAR_AHEAD;
    for (size_t i = list_rank(&member->messages, number, self->tail - 1); i < member->messages.count; i++) {
        const recorded_message *message = &member->messages.items[i];
        wire_ghost_message ghost;
        if (!read_ghost(member, message, &ghost))
            continue;
        /* A ghost that is silent for long is best left unknown. */
        if (!self->is_active && clock == FAR_AHEAD && message->consumed > build->begin + SILENCE)
            break;
        if (!has_last)
            self->last = ghost;
        has_last = true;
        ghost_time later = max_of(unwrap(ghost.timestamp, message->seen) - build->begin, 0);
        clock = min_of(clock, max_of((int64_t)ghost.frame - (ghost.play != 0) - later / self->past->period,
                                     ghost.frame > 1));
        if (is_move(&ghost)) {
            self->anchor = ghost.move;
            self->anchor_frame = --self->anchor.counter ? clock : 0;
            return true;
        }
    }
    return false;
}

/* The frame of the newest move that the subject says it had, or 0. */
static int64_t stated_basis(const warm_up_member *self)
{
    const recorded_peer *subject = self->past->build->game->subject;
    list_each(recorded_message, own, &subject->messages) {
        wire_ghost_message ghost;
        const wire_grounds *grounds =
            read_ghost(subject, own, &ghost) ? ghost_wire_grounds_for(&ghost, self->member->id) : NULL;
        if (grounds && grounds->consumed >= self->tail - 1)
            return grounds->consumed < self->tail ? grounds->basis : 0;
    }
    return 0;
}

ghost_point away_from_subject(const warm_up_member *self, ghost_point from, int64_t distance)
{
    ghost_point place = self->past->place;
    int64_t x = (int64_t)from.x - place.x;
    int64_t y = (int64_t)from.y - place.y;
    int64_t z = (int64_t)from.z - place.z;
    int64_t furthest = llabs(x) >= max_of(llabs(y), llabs(z)) ? x : llabs(y) >= llabs(z) ? y : z;
    int32_t *axis = furthest == x ? &from.x : furthest == y ? &from.y : &from.z;
    *axis = (int32_t)min_of(max_of(*axis + (furthest < 0 ? -distance : distance), -WIRE_MAX_COORDINATE),
                            WIRE_MAX_COORDINATE);
    return from;
}

/* For a member whose place is unknown: out of the way, unless the subject next boots it from this basis. */
static int64_t distance_of_unseen(const warm_up_member *self)
{
    const builder *build = self->past->build;
    const ghost_game *game = &build->game->parameters;
    const recorded_peer *subject = build->game->subject;
    list_each(recorded_message, own, &subject->messages) {
        wire_ghost_message ghost;
        const wire_grounds *drop =
            read_ghost(subject, own, &ghost) ? ghost_wire_grounds_for(&ghost, self->member->id) : NULL;
        if (!drop || drop->type != WIRE_DROP || unwrap(ghost.timestamp, own->seen) < build->begin)
            continue;
        if (!wire_grounds_are_boot(drop) || drop->basis != self->anchor_frame)
            break;
        int64_t reach = drop->reason == GHOST_REASON_PROFILE ? game->boot_radius : game->radius;
        return reach + game->radius * ((int64_t)drop->frame - drop->basis) - game->radius / 2;
    }
    return game->boot_radius + game->radius * (max_of(self->past->own.frame - self->anchor_frame, 0) + 2);
}

static void find_anchor(warm_up_member *self)
{
    bool has_last = false;
    bool is_plain = !self->member->is_pipelined;
    if (is_plain ? find_last_move(self, &has_last) : warm_up_find_pipelined_target(self))
        return;
    bool has_place = self->anchor_frame;
    int64_t basis = stated_basis(self);
    if (is_plain && go_back_from_next_move(self, has_last)) {
        self->anchor_frame = basis && self->anchor_frame ? basis : self->anchor_frame;
        return;
    }
    self->anchor_frame = self->is_active ? (basis ? basis : self->past->own.frame) : 0;
    if (self->pending_count)
        self->anchor_frame = min_of(self->anchor_frame, self->pending[0].frame - 1);
    self->anchor.counter = (uint32_t)self->anchor_frame;
    if (!has_place && self->is_active)
        self->anchor.position = away_from_subject(self, self->past->place, distance_of_unseen(self));
}

static void find_samples(warm_up_member *self)
{
    const builder *build = self->past->build;
    const recording *game = build->game;
    size_t rank = list_rank(&self->member->samples, time, build->begin);
    int64_t wanted =
        build->part->brief ? min_of(game->parameters.min_samples, game->ghost.window) : game->ghost.window;
    const recorded_message *newest = find_message(self->member, self->entry);
    size_t before_start =
        newest && newest->needed ? list_rank(&self->member->samples, time, newest->started - 1) : 0;
    self->sample_count = min_of(wanted, max_of((int64_t)rank - (int64_t)before_start, 0));
    self->samples = self->sample_count ? self->member->samples.items + rank - self->sample_count : NULL;
}

warm_up_member warm_up_find_target(warm_up *past, const recorded_peer *member)
{
    const recording *game = past->build->game;
    warm_up_member self = {.past = past,
                           .member = member,
                           .is_active = ghost_wire_set_has(&past->own.active, member->id),
                           .is_banned = ghost_wire_set_has(&past->own.banned, member->id),
                           .entry = consumed_before(past->build, member)};
    /* A bound peer is booted only by a stall, which would take too long. So would a hold delay in a
     * pipelined game. */
    self.is_booted = ghost_wire_set_has(&past->own.booted, member->id) && !self.is_active &&
                     !self.is_banned && !is_pipelined(game) && game->parameters.mode == GHOST_MODE_GHOST &&
                     !ghost_wire_set_has(&past->own.team, member->id);
    find_tail(&self);
    find_anchor(&self);
    find_samples(&self);
    return self;
}
