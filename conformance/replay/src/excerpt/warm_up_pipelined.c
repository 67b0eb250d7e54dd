/* What the subject knew of one member of a pipelined game when a case begins: its newest move, the
 * commitments that were pending, and how long it had kept pace. */
#include "excerpt/warm_up_member.h"

static void add_pending(warm_up_member *self, uint32_t frame, const uint8_t *hash)
{
    size_t at = 0;
    while (at < self->pending_count && self->pending[at].frame < frame)
        at++;
    if (self->pending_count == GHOST_MAX_DEPTH ||
        (at < self->pending_count && self->pending[at].frame == frame))
        return;
    memmove(self->pending + at + 1, self->pending + at, (self->pending_count++ - at) * sizeof *self->pending);
    self->pending[at].frame = frame;
    memcpy(self->pending[at].hash, hash, sizeof self->pending[at].hash);
}

/* Goes back over the consumed messages to the oldest pending commitment. Returns whether there was any. */
static bool read_consumed(warm_up_member *self)
{
    const recorded_peer *member = self->member;
    bool has_last = false;
    const recorded_message *message;
    for (int64_t number = self->entry;
         number > self->entry - LOOK_AHEAD && (message = find_message(member, number)); number--) {
        wire_ghost_message ghost;
        if (!read_ghost(member, message, &ghost))
            continue;
        if (!has_last)
            self->last = ghost;
        has_last = true;
        wire_reveal move;
        for (size_t i = 0, had = (size_t)self->anchor_frame; !had && move_at(&ghost, i, &move); i++) {
            self->anchor_frame = move.frame;
            self->anchor = move.move;
        }
        if (ghost.frame <= self->anchor_frame)
            break;
        if (ghost.play == WIRE_COMMIT)
            add_pending(self, ghost.frame, ghost.commitment);
    }
    return has_last;
}

static bool read_next(const warm_up_member *self, wire_ghost_message *next)
{
    const recorded_peer *member = self->member;
    for (size_t i = list_rank(&member->messages, number, self->entry); i < member->messages.count; i++)
        if (read_ghost(member, &member->messages.items[i], next))
            return true;
    return false;
}

/* A commitment from before the capture is made from its reveal. */
static void add_revealed_later(warm_up_member *self, uint32_t clock)
{
    wire_reveal reveal = {0};
    while (self->pending_count < GHOST_MAX_DEPTH && reveal.frame < clock &&
           find_move_from(self->member, self->entry, reveal.frame + 1, &reveal) && reveal.frame <= clock &&
           reveal.salt) {
        uint8_t hash[WIRE_PIPELINED_COMMITMENT_SIZE];
        ghost_wire_pipelined_commitment(self->past->build->game->id, self->member->id, &reveal, hash);
        add_pending(self, reveal.frame, hash);
    }
}

/* A ghost that is respawned within rejoin_after had begun its run. */
static int64_t steps_of_run(const warm_up_member *self)
{
    const builder *build = self->past->build;
    const recorded_peer *subject = build->game->subject;
    ghost_time until = build->begin + build->game->parameters.rejoin_after;
    for (size_t i = list_rank(&subject->messages, had_by, build->begin - 1); i < subject->messages.count;
         i++) {
        wire_ghost_message own;
        if (!read_ghost(subject, &subject->messages.items[i], &own))
            continue;
        ghost_time time = unwrap(own.timestamp, subject->messages.items[i].seen);
        if (time > until + self->past->period)
            break;
        const wire_grounds *grounds = ghost_wire_grounds_for(&own, self->member->id);
        if (time >= build->begin && grounds && grounds->type == WIRE_RESPAWN)
            return respawn_is_in_range(build->game, grounds, time)
                       ? (until + self->past->period - 1 - time) / self->past->period
                       : 0;
    }
    return 0;
}

bool warm_up_find_pipelined_target(warm_up_member *self)
{
    bool has_last = read_consumed(self);
    wire_ghost_message next;
    if (read_next(self, &next)) {
        if (!has_last)
            self->last = next;
        uint32_t clock = has_last ? self->last.frame : next.frame - is_opening(&next);
        add_revealed_later(self, clock);
        wire_reveal later;
        if (!self->anchor_frame && find_move_from(self->member, self->entry, 0, &later)) {
            self->anchor = later.move;
            self->anchor_frame = --self->anchor.counter ? min_of(later.frame - 1, clock) : 0;
            if (!self->anchor_frame)
                return true;
        }
    }
    self->run_steps = self->is_active ? 0 : steps_of_run(self);
    return self->anchor_frame;
}
