/* What a recording is about. */
#include "trial/incident.h"

int rank_of_incident(const decision *each)
{
    if (each->kind == GHOST_EVENT_BAN || wire_reason_is_boot(each->reason))
        return 0;
    if (each->to)
        return 1;
    if (each->kind == GHOST_EVENT_RESPAWN)
        return each->is_first ? 4 : 2;
    return 3;
}

static int by_rank_and_time(const void *left, const void *right)
{
    const decision *a = left;
    const decision *b = right;
    if (rank_of_incident(a) != rank_of_incident(b))
        return order_of(rank_of_incident(a), rank_of_incident(b));
    if (a->time != b->time)
        return order_of(a->time, b->time);
    return a->peer != b->peer ? order_of(a->peer, b->peer) : order_of(a->to, b->to);
}

/* The time of a packet's newest own message that has a drop or respawn, which may be a late copy. */
static ghost_time time_decided(const recording *game, uint64_t packet)
{
    ghost_time sent = recording_time_of_packet(game, packet);
    ghost_time time = sent;
    size_t rank = list_rank(&game->sent_in_file, packet, (int64_t)packet);
    const recorded_datagram *own = rank ? &game->sent_in_file.items[rank - 1] : NULL;
    wire_datagram datagram;
    if (!own || own->packet != (int64_t)packet || ghost_wire_open(own->bytes, &datagram) != WIRE_OK)
        return time;
    wire_each_signal(signal, &datagram) {
        const wire_message *message = &signal->message;
        wire_ghost_message ghost;
        if (signal->type != WIRE_MESSAGE || message->origin != game->subject->id ||
            message->channel != WIRE_CHANNEL_GHOST ||
            ghost_wire_read_game_message(message->payload, message->origin, is_pipelined(game), &ghost) !=
                WIRE_OK)
            continue;
        for (size_t i = 0; i < ghost.grounds_count; i++)
            time = ghost.grounds[i].type == WIRE_VIEW ? time : unwrap(ghost.timestamp, sent);
    }
    return time;
}

/* A spell of forwarding has no one instant, so a decision in the same frame goes before it. */
static ghost_time distance_to(const recording *game, const decision *each, ghost_time time)
{
    if (!each->to)
        return max_of(max_of(time - each->time, each->time - each->leeway - time), 0);
    return max_of(max_of(each->time - time, time - each->time - each->leeway), 0) +
           game->parameters.frame_period;
}

static bool list_recorded_incidents(const recording *game, ghost_time begin, decision_list *found)
{
    ghost_time until;
    if (!list_recorded_decisions(game, begin, game->end, found, &until))
        return false;
    size_t kept = 0;
    list_each(decision, each, found)
        if (each->kind != GHOST_EVENT_DROP || (each->reason && each->reason != GHOST_REASON_BAN))
            found->items[kept++] = *each;
    found->count = kept;
    list_each(forwarding, each, &game->forwardings) {
        ghost_time due = max_of(each->due, begin);
        ghost_time length = min_of(each->until, game->end) - due;
        decision spell = {.time = due,
                          .kind = GHOST_EVENT_MESSAGE,
                          .peer = each->origin,
                          .to = each->member,
                          .leeway = length};
        if (each->is_served && length > game->parameters.forward_deadline && !add_decision(found, spell))
            return false;
    }
    list_sort(found, by_rank_and_time);
    return true;
}

static bool choose(const recording *game, const incident *wanted, recorded_incident *found)
{
    found->time = time_decided(game, wanted->packet);
    ghost_time least = game->parameters.forward_deadline;
    const decision *nearest = NULL;
    list_each(decision, each, &found->decisions) {
        if (distance_to(game, each, found->time) < least) {
            least = distance_to(game, each, found->time);
            nearest = each;
        }
    }
    if (nearest)
        found->decisions.items[0] = *nearest;
    found->decisions.count = nearest != NULL;
    return wanted->violation_packet &&
           (wanted->violation_packet == wanted->packet ||
            llabs(recording_time_of_packet(game, wanted->violation_packet) - found->time) <= least);
}

bool find_incident(const recording *game, ghost_time begin, const incident *wanted, recorded_incident *found)
{
    *found = (recorded_incident){.time = FAR_AHEAD};
    if (!list_recorded_incidents(game, wanted->packet ? LONG_AGO : begin, &found->decisions))
        return false;
    found->is_violation = wanted->packet ? choose(game, wanted, found) : wanted->violation_packet != 0;
    if (found->is_violation) {
        found->time = time_decided(game, wanted->violation_packet);
        found->requirement = wanted->violated;
    }
    return true;
}
