/* spec/i3p.md, Forwarding. */
#include "witness/peer.h"

/* Every member is known to need nothing of the origin up to here, or may be. */
static int64_t needed_above(const witness *w, const other *origin)
{
    const peer_model *model = w->peer;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < model->member_count; i++) {
        const other *member = model->members[i];
        const knowledge *known = id_map_get(&member->knowledge, origin->id);
        bool follows = member->has_row && wire_row_entry(&member->row, origin->id) != WIRE_NO_ENTRY;
        if (member != origin && follows && known && known->highest != UNKNOWN)
            least = min_of(least, known->ever);
        else if (origin == &model->own && member->asking_since != TRACE_FAR_OFF &&
                 member->start_mark != UNKNOWN)
            least = min_of(least, member->start_mark);
    }
    return least;
}

/* `needed` is needed_above, or UNKNOWN to have it worked out only if it matters. */
static void release(witness *w, other *origin, int64_t needed)
{
    queue *kept = &origin->queue;
    uint32_t limit = w->peer->game->queue_limit;
    if (origin->now.entry - kept->released > limit)
        kept->released = origin->now.entry - limit;
    for (; kept->released < origin->now.entry; kept->released++) {
        const kept_message *message = id_map_get(&kept->messages, kept->released + 1);
        if (message && w->now - message->earliest < SECOND)
            break;
        if (message && kept->released < kept->unneeded && kept->unneeded_at - message->earliest >= SECOND)
            continue;
        needed = needed == UNKNOWN ? needed_above(w, origin) : needed;
        if (kept->released >= needed)
            break;
    }
    deliver_purge(w, origin);
}

void forward_release(witness *w)
{
    other *own = &w->peer->own;
    int64_t unneeded = needed_above(w, own);
    release(w, own, unneeded);
    if (unneeded > own->now.entry) {
        own->queue.unneeded = unneeded;
        own->queue.unneeded_at = w->now;
    }
    for (size_t i = 0; i < w->peer->member_count; i++)
        if (w->peer->members[i]->now.following)
            release(w, w->peer->members[i], UNKNOWN);
}

static bool must_keep(const other *origin, uint32_t number)
{
    const kept_message *message = id_map_get(&origin->queue.messages, number);
    return message && !message->optional && origin->now.following && number > origin->queue.released;
}

static void judge_form(witness *w, const other *origin, wire_bytes body, const wire_message *message)
{
    const kept_message *kept = origin ? id_map_get(&origin->queue.messages, message->number) : NULL;
    uint64_t digest = bytes_digest(body);
    if (kept)
        REQUIRE(w, REQ_FORWARD_2, digest == kept->digest || digest == kept->other_digest, kept->packet,
                "it forwards message %" PRIu32
                " of %u with another channel, payload or signature than it took",
                message->number, message->origin);
    else if (origin && message->number <= origin->queue.purged)
        judge_undecidable(w->self, REQ_FORWARD_2);
    else
        FAULT(w,
              blame_effect(w, WIRE_MESSAGE, message->origin, message->number, TRACE_LONG_AGO, REQ_FORWARD_2),
              0, "it forwards message %" PRIu32 " of %u, which it never took", message->number,
              message->origin);
}

static void judge_need(witness *w, const other *to, const knowledge *known, const wire_message *message)
{
    bool forwarded = message->origin != w->self->id;
    if (message->origin == to->id)
        FAULT(w, REQ_FORWARD_3, 0, "it sends message %" PRIu32 " of %u back to %u", message->number, to->id,
              to->id);
    else if (message->number <= known->before)
        FAULT(w, REQ_FORWARD_3, known->packet,
              "it sends %u message %" PRIu32 " of %u, having received its entry %" PRId64, to->id,
              message->number, message->origin, known->before);
    else
        REQUIRE(w, REQ_FORWARD_3,
                !forwarded || !known->lacked_column || ghost_wire_row_column(&to->row, message->origin) >= 0,
                to->now.packet,
                "it forwards message %" PRIu32 " of %u to %u, whose newest row has no column for %u",
                message->number, message->origin, to->id, message->origin);
}

void forward_judge_message(witness *w, other *to, wire_bytes body, const wire_message *message)
{
    if (message->origin == w->self->id)
        broadcast_judge_sent(w, message);
    else
        judge_form(w, other_find(w, message->origin), body, message);
    knowledge *known = knowledge_obtain(w, to, message->origin);
    if (!known)
        return;
    judge_need(w, to, known, message);
    if (known->highest != UNKNOWN && message->number > known->highest && message->number <= known->ever + 1)
        obligation_met(w, &known->message, to, REQ_FORWARD_1);
}

void forward_judge_supply(witness *w, other *to, const wire_supply *supply)
{
    const other *origin = other_find(w, supply->origin);
    knowledge *known = knowledge_obtain(w, to, supply->origin);
    if (!origin || !known || known->highest == UNKNOWN)
        return;
    /* With several entries that it may have had in mind, only the run that it says it lacks is certain. */
    int64_t last = max_of(supply->oldest - 1, known->before == known->ever ? known->ever + 1 : 0);
    last = min_of(last, (int64_t)origin->now.entry + w->peer->game->queue_limit);
    for (int64_t number = max_of(known->ever, origin->queue.released) + 1; number <= last; number++) {
        const kept_message *message = id_map_get(&origin->queue.messages, (uint32_t)number);
        if (must_keep(origin, (uint32_t)number) && message->latest < w->now) {
            FAULT(w, REQ_FORWARD_4, message->packet,
                  "its SUPPLY tells %u that it lacks message %" PRId64
                  " of %u, which it took %.3f ms ago and must keep",
                  to->id, number, supply->origin, in_ms(w->now - message->earliest));
            return;
        }
    }
    held(w, REQ_FORWARD_4);
    if (origin != &w->peer->own)
        obligation_met(w, &known->message, to, REQ_FORWARD_1);
}

void forward_judge_mark(witness *w, other *to, const wire_mark *mark)
{
    knowledge *known = knowledge_obtain(w, to, w->self->id);
    if (known && known->highest != UNKNOWN && mark->number > known->highest)
        obligation_met(w, &known->message, to, REQ_FORWARD_1);
}

void forward_judge_gap(witness *w, const wire_mark *mark)
{
    const other *own = &w->peer->own;
    const kept_message *message = id_map_get(&own->queue.messages, mark->number);
    REQUIRE(w, REQ_FORWARD_5,
            !must_keep(own, mark->number) || w->now - message->earliest >= w->peer->game->member_timeout, 0,
            "it gives %u a gap up to message %" PRIu32
            ", which it must keep: that is %.3f ms old and %" PRIu32
            " behind its newest; queue_limit is %" PRIu32,
            mark->peer, mark->number, in_ms(w->now - message->earliest), own->now.entry - mark->number,
            w->peer->game->queue_limit);
}

static void review_origin(witness *w, other *member, const other *origin)
{
    knowledge *known = id_map_get(&member->knowledge, origin->id);
    if (!known || origin == member)
        return;
    int64_t wanted = known->ever + 1;
    bool lacks = member->has_row && known->highest != UNKNOWN && origin->now.following &&
                 wanted <= origin->now.entry && wire_row_entry(&member->row, origin->id) != WIRE_NO_ENTRY;
    ghost_time deadline = w->peer->game->forward_deadline;
    if (!obligation_missed(w, &known->message, member, (terms){lacks, reachable_until(member), deadline}))
        return;
    bool keeps = must_keep(origin, (uint32_t)wanted);
    FAULT(w, known->rumoured >= wanted ? REQ_SIGNED_5 : REQ_FORWARD_1, known->packet,
          "%u is reachable and lacks message %" PRId64 " of %u, and its own entry is %" PRIu32
          ", but it has not sent %s within forward_deadline, %.3f ms",
          member->id, wanted, origin->id, origin->now.entry,
          keeps                     ? "it"
          : origin == &w->peer->own ? "it or a gap mark"
                                    : "it or SUPPLY",
          in_ms(deadline));
}

void forward_review(witness *w, other *member)
{
    review_origin(w, member, &w->peer->own);
    for (size_t i = 0; i < w->peer->member_count; i++)
        review_origin(w, member, w->peer->members[i]);
}
