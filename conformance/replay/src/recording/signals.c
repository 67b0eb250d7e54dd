/* Lists what the datagrams to the subject carry, for the steps that go through it again and again. */
#include "recording/model.h"

static bool add_marks(recording *game, recorded_datagram *datagram, const wire_status_record *status)
{
    for (size_t i = 0; i < status->mark_count; i++) {
        if (status->marks[i].peer != game->subject->id)
            continue;
        recorded_mark *mark = list_add(&find_peer(game, status->owner)->marks);
        if (!mark)
            return false;
        *mark = (recorded_mark){status->marks[i].number, datagram};
    }
    return true;
}

static bool add_signal(recording *game, recorded_datagram *datagram, const wire_datagram *opened,
                       const wire_signal *signal)
{
    if (signal->type == WIRE_STATUS) {
        wire_status_record status;
        ghost_wire_get_status(opened, signal, &status);
        return add_marks(game, datagram, &status);
    }
    bool is_message = signal->type == WIRE_MESSAGE;
    if (!is_message && signal->type != WIRE_MEMBER)
        return true;
    recorded_signal *added = is_message ? list_add(&game->copies) : list_add(&game->members);
    if (added)
        *added = (recorded_signal){datagram, is_message ? signal->message.number : 0, peer_of_signal(signal)};
    return added != NULL;
}

bool list_incoming_signals(recording *game)
{
    wire_datagram opened;
    list_each(peer_slot, slot, &game->peers) {
        list_each(recorded_datagram, each, &slot->peer->incoming) {
            ghost_wire_open(each->bytes, &opened);
            wire_each_signal(signal, &opened)
                if (!add_signal(game, each, &opened, signal))
                    return false;
        }
    }
    return true;
}
