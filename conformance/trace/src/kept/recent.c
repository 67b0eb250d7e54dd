/* The last seconds around one peer. */
#include "common/minmax.h"
#include "state.h"

/* Used again for the message that is KEPT_RECENT_MESSAGES later. */
typedef struct recent_message {
    kept_message message;
    kept_play play;
    wire_fault fault;
} recent_message;

static const recent_message *find_recent(const kept_game *game, uint32_t number)
{
    const recent_message *found = number_map_get(&game->recent->messages, number % KEPT_RECENT_MESSAGES);
    return found && found->message.number == number ? found : NULL;
}

const kept_message *kept_recent_message(const kept_game *game, uint32_t number)
{
    const recent_message *found = find_recent(game, number);
    return found ? &found->message : NULL;
}

const wire_fault *kept_recent_fault(const kept_game *game, uint32_t number)
{
    const recent_message *found = find_recent(game, number);
    return found && found->fault.field ? &found->fault : NULL;
}

const kept_period *kept_period_at(const kept_link *link, uint32_t timestamp)
{
    uint32_t index = timestamp >> KEPT_PERIOD_BITS;
    const kept_period *period = link && link->periods ? &link->periods[index % KEPT_RECENT_PERIODS] : NULL;
    return period && period->is_used && period->index == index ? period : NULL;
}

static kept_period *obtain_period(kept_trace *kept, ghost_peer_id sender, ghost_peer_id recipient,
                                  uint32_t timestamp)
{
    /* The peer's own links matter most, so half the room is kept for them. */
    ghost_peer_id peer = kept->settings.recent_peer;
    size_t limit = sender == peer || recipient == peer ? KEPT_RECENT_LINKS : KEPT_RECENT_LINKS / 2;
    if (sender == recipient ||
        (kept->link_count >= limit && !kept_find_link(kept->now->game, sender, recipient)))
        return NULL;
    kept_link *link = kept_obtain_link(kept, sender, recipient);
    if (link && !link->periods)
        link->periods = kept_allocate(kept, KEPT_RECENT_PERIODS * sizeof(kept_period));
    uint32_t index = timestamp >> KEPT_PERIOD_BITS;
    kept_period *period = link && link->periods ? &link->periods[index % KEPT_RECENT_PERIODS] : NULL;
    if (period && (!period->is_used || period->index != index))
        *period = (kept_period){.index = (uint16_t)index, .is_used = true};
    return period;
}

static void advance(kept_timestamp *clock, uint32_t timestamp)
{
    if (!clock->is_known || wire_signed(timestamp - clock->newest) > 0)
        *clock = (kept_timestamp){true, timestamp};
}

static void add_row(kept_trace *kept, const wire_header *header, const wire_matrix *matrix)
{
    for (size_t i = 0; i < matrix->row.count; i++) {
        kept_period *period = obtain_period(kept, matrix->row.peers[i], header->sender, header->timestamp);
        if (!period)
            continue;
        uint32_t entry = matrix->row.entries[i];
        bool is_first = !period->heard && !period->unheard;
        period->least_entry = is_first ? entry : (uint32_t)min_of(period->least_entry, entry);
        period->most_entry = is_first ? entry : (uint32_t)max_of(period->most_entry, entry);
        *(matrix->heard >> i & 1 ? &period->heard : &period->unheard) = true;
    }
}

static void add_links(kept_trace *kept, const wire_header *header, const wire_signal *signal)
{
    wire_links links;
    ghost_wire_get_links(signal, &links);
    for (size_t i = 0; i < links.count; i++) {
        kept_period *period = obtain_period(kept, links.links[i].peer, header->sender, header->timestamp);
        /* Total loss says that the link is down or overdue, and nothing of what it loses when it is up. */
        if (period && links.links[i].loss < UINT8_MAX) {
            period->has_report = true;
            period->loss = links.links[i].loss;
        }
    }
}

static void add_echoes(kept_trace *kept, ghost_peer_id origin, const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->echo_count; i++) {
        const wire_echo *echo = &ghost->echoes[i];
        uint32_t consumed = ghost->timestamp - echo->held;
        kept_period *period = obtain_period(kept, echo->peer, origin, consumed);
        if (!period)
            continue;
        int32_t delay = wire_signed(consumed - echo->timestamp);
        period->least_delay = period->has_delay ? (int32_t)min_of(period->least_delay, delay) : delay;
        period->most_delay = period->has_delay ? (int32_t)max_of(period->most_delay, delay) : delay;
        period->has_delay = true;
    }
}

static void add_message(kept_trace *kept, const wire_message *copy, bool is_neighbour)
{
    kept_recent *recent = kept->now->game->recent;
    bool is_own = copy->origin == kept->settings.recent_peer;
    bool is_kept = is_own && copy->number + KEPT_RECENT_MESSAGES > recent->newest_message;
    recent_message passing;
    recent_message *record =
        is_kept ? kept_obtain(kept, &recent->messages, copy->number % KEPT_RECENT_MESSAGES, sizeof *record)
                : &passing;
    if (!record)
        return;
    if (is_kept)
        recent->newest_message = (uint32_t)max_of(recent->newest_message, copy->number);
    record->fault = (wire_fault){0};
    record->message = (kept_message){.first_in = kept->now,
                                     .number = copy->number,
                                     .origin = copy->origin,
                                     .channel = copy->channel,
                                     .is_trusted = is_kept};
    if (copy->channel != WIRE_CHANNEL_GHOST)
        return;

    wire_ghost_message ghost;
    kept_add_play(kept, &record->message, copy->payload, &ghost, &record->play);
    if (!record->message.play) {
        record->fault = (wire_fault){ghost.fault.field, ghost.fault.problem, NULL};
        return;
    }
    if (is_own)
        advance(&recent->of_peer, ghost.timestamp);
    if (is_neighbour)
        add_echoes(kept, copy->origin, &ghost);
}

void kept_add_recent(kept_trace *kept)
{
    const wire_datagram *opened = kept->in->opened;
    const wire_header *header = &opened->header;
    ghost_peer_id peer = kept->settings.recent_peer;
    kept_game *game = kept->now->game;
    if (!game->recent)
        game->recent = kept_allocate(kept, sizeof *game->recent);
    if (!game->recent || opened->kind != WIRE_MATRIX)
        return;
    advance(&game->recent->of_game, header->timestamp);
    if (header->sender == peer)
        advance(&game->recent->of_peer, header->timestamp);
    bool is_neighbour = ghost_wire_row_column(&opened->matrix.row, peer) >= 0;
    if (is_neighbour)
        add_row(kept, header, &opened->matrix);
    wire_each_signal(signal, opened) {
        if (signal->type == WIRE_MESSAGE) {
            add_message(kept, &signal->message, is_neighbour);
        } else if (signal->type == WIRE_LINKS && is_neighbour) {
            add_links(kept, header, signal);
        } else if (signal->type == WIRE_STATUS && signal->status.owner == peer) {
            wire_status_record status;
            ghost_wire_get_status(opened, signal, &status);
            advance(&game->recent->of_peer, (uint32_t)status.time);
        }
    }
}
