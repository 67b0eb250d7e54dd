/* The library's events, as the protocol writes them. */
#include "state.h"

static json_t *moves_value(const ghost_event *event)
{
    json_t *moves = json_array();
    for (const ghost_move *move = event->moves; move && move < event->moves + event->move_count; move++) {
        json_t *value =
            json_pack("{si s[iii] so}", "peer", move->peer, "position", move->position.x, move->position.y,
                      move->position.z, "data", bytes_value(move->data, move->data_size));
        if (json_array_append_new(moves, value) != 0) {
            json_decref(moves);
            return NULL;
        }
    }
    return moves;
}

/* JSON's null for an event that the protocol does not have; NULL if there is no memory. */
static json_t *event_value(const adapter *self, const ghost_event *event)
{
    int peer = event->peer;
    json_int_t number = event->number;
    json_int_t frame = event->frame;
    const char *reason = ghost_reason_name(event->reason);
    switch (event->kind) {
    case GHOST_EVENT_JOINED:
        return json_pack("{ss si}", "event", "joined", "peer", peer);
    case GHOST_EVENT_DENIED:
        return json_pack("{ss si}", "event", "denied", "reason", (int)event->detail);
    case GHOST_EVENT_MEMBER:
        return json_pack("{ss si}", "event", "member", "peer", peer);
    case GHOST_EVENT_STARTED:
        return json_pack("{ss si sI}", "event", "started", "peer", peer, "number", number);
    case GHOST_EVENT_REMOVED:
        return json_pack("{ss si ss}", "event", "removed", "peer", peer, "reason", reason);
    case GHOST_EVENT_MESSAGE:
        return json_pack("{ss si sI so}", "event", "message", "peer", peer, "number", number, "data",
                         bytes_value(event->data, event->data_size));
    case GHOST_EVENT_GAP:
        return json_pack("{ss si sI sI}", "event", "gap", "peer", peer, "first", number, "last",
                         (json_int_t)event->last_number);
    case GHOST_EVENT_ADVANCED:
        return json_pack("{ss sI sI so}", "event", "advanced", "frame", frame, "wait",
                         (json_int_t)event->wait, "moves", moves_value(event));
    case GHOST_EVENT_DROP:
        return json_pack("{ss si ss sI}", "event", "drop", "peer", peer, "reason", reason, "frame", frame);
    case GHOST_EVENT_RESPAWN:
        return json_pack("{ss si sI so*}", "event", "respawn", "peer", peer, "frame", frame, "in_range",
                         adapter_is_pipelined(self) ? json_boolean(event->in_range) : NULL);
    case GHOST_EVENT_OPENED:
        return json_pack("{ss sI}", "event", "opened", "frame", frame);
    case GHOST_EVENT_DIVERGED:
        return json_pack("{ss si sI}", "event", "diverged", "peer", peer, "frame", frame);
    case GHOST_EVENT_DROPPED_BY:
        return json_pack("{ss si ss sI sI sb}", "event", "dropped_by", "peer", peer, "reason", reason,
                         "frame", frame, "last_shared", (json_int_t)event->last_shared, "revealed",
                         event->revealed);
    case GHOST_EVENT_BAN:
        return json_pack("{ss si ss}", "event", "ban", "peer", peer, "cause",
                         ghost_ban_cause_name(event->detail));
    case GHOST_EVENT_BOND:
        return json_pack("{ss si}", "event", "bond", "peer", peer);
    case GHOST_EVENT_UNBOND:
        return json_pack("{ss si}", "event", "unbond", "peer", peer);
    default:
        return json_null();
    }
}

static const ghost_event *next_event(adapter *self)
{
    if (self->ghost)
        return ghost_next_event(self->ghost);
    return self->i3p ? ghost_i3p_next_event(self->i3p) : NULL;
}

bool adapter_collect_events(adapter *self, json_t *events)
{
    for (const ghost_event *event = next_event(self); event; event = next_event(self)) {
        json_t *value = event_value(self, event);
        if (!json_is_null(value) && json_array_append_new(events, value) != 0)
            return false;
    }
    return true;
}
