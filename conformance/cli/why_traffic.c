#include "why_traffic.h"

#include <stdlib.h>

/* One datagram on its way through. */
typedef struct visit {
    why_traffic *traffic;
    why_game *game;
    bool out_of_memory;
} visit;

const why_game *why_traffic_game(const why_traffic *traffic, uint32_t id)
{
    for (size_t i = 0; i < traffic->game_count; i++)
        if (traffic->games[i]->id == id)
            return traffic->games[i];
    return NULL;
}

const why_link *why_link_of(const why_game *game, ghost_peer_id listener, ghost_peer_id speaker)
{
    const why_link *link = game->links;
    while (link && (link->listener != listener || link->speaker != speaker))
        link = link->next_in_game;
    return link;
}

const why_slot *why_slot_at(const why_link *link, uint32_t timestamp)
{
    uint32_t index = timestamp >> WHY_SLOT_BITS;
    const why_slot *slot = link ? &link->slots[index % WHY_SLOTS] : NULL;
    return slot && slot->is_used && slot->index == index ? slot : NULL;
}

const why_message *why_message_at(const why_game *game, uint32_t number)
{
    const why_message *message = &game->messages[number % WHY_MESSAGES];
    return number && message->number == number ? message : NULL;
}

static bool enter_game(visit *at, uint32_t id)
{
    why_traffic *traffic = at->traffic;
    for (size_t i = 0; i < traffic->game_count && !at->game; i++)
        if (traffic->games[i]->id == id)
            at->game = traffic->games[i];
    if (at->game || traffic->game_count == WHY_MAX_GAMES)
        return at->game;
    at->game = calloc(1, sizeof *at->game);
    at->out_of_memory = !at->game;
    if (!at->game)
        return false;
    at->game->id = id;
    ghost_game_init(&at->game->parameters);
    traffic->games[traffic->game_count++] = at->game;
    return true;
}

static why_link *get_link(visit *at, ghost_peer_id listener, ghost_peer_id speaker)
{
    why_traffic *traffic = at->traffic;
    why_link **chain =
        &traffic->chains[(listener * 67u + speaker) % (sizeof traffic->chains / sizeof(why_link *))];
    why_link *link = *chain;
    while (link && (link->listener != listener || link->speaker != speaker || link->game != at->game->id))
        link = link->next_in_chain;
    /* The peer's own links matter most, so half the room is kept for them. */
    size_t limit = listener == traffic->peer || speaker == traffic->peer ? WHY_MAX_LINKS : WHY_MAX_LINKS / 2;
    if (link || traffic->link_count >= limit)
        return link;
    link = calloc(1, sizeof *link);
    at->out_of_memory |= !link;
    if (!link)
        return NULL;
    link->next_in_chain = *chain;
    link->next_in_game = at->game->links;
    link->game = at->game->id;
    link->listener = listener;
    link->speaker = speaker;
    traffic->link_count++;
    return *chain = at->game->links = link;
}

static why_slot *get_slot(visit *at, ghost_peer_id listener, ghost_peer_id speaker, uint32_t timestamp)
{
    why_link *link = get_link(at, listener, speaker);
    uint32_t index = timestamp >> WHY_SLOT_BITS;
    why_slot *slot = link ? &link->slots[index % WHY_SLOTS] : NULL;
    if (slot && (!slot->is_used || slot->index != index))
        *slot = (why_slot){.index = (uint16_t)index, .is_used = true};
    return slot;
}

static void note_speaking(why_game *game, uint32_t timestamp)
{
    if (!game->has_spoken || wire_signed(timestamp - game->spoke_at) > 0)
        game->spoke_at = timestamp;
    game->has_spoken = game->has_peer = true;
}

static void take_echoes(visit *at, ghost_peer_id origin, const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->echo_count; i++) {
        const wire_echo *echo = &ghost->echoes[i];
        int32_t delay = wire_signed(ghost->timestamp - echo->held - echo->timestamp);
        why_slot *slot = get_slot(at, origin, echo->peer, ghost->timestamp - echo->held);
        if (!slot)
            continue;
        slot->least_delay = slot->has_delay && slot->least_delay < delay ? slot->least_delay : delay;
        slot->most_delay = slot->has_delay && slot->most_delay > delay ? slot->most_delay : delay;
        slot->has_delay = true;
    }
}

static void keep_own_message(why_game *game, const wire_message *message, const wire_ghost_message *ghost,
                             bool is_readable)
{
    why_message kept = {.number = message->number,
                        .is_ghost = message->channel == WIRE_CHANNEL_GHOST,
                        .is_readable = is_readable};
    if (kept.is_ghost)
        kept.fault = (wire_fault){ghost->fault.field, ghost->fault.problem, NULL};
    if (is_readable) {
        kept.timestamp = ghost->timestamp;
        kept.frame = ghost->frame;
        kept.play = ghost->play;
        kept.wait = ghost->move.wait;
        for (size_t i = 0; i < ghost->grounds_count; i++)
            if (ghost->grounds[i].reason == GHOST_REASON_WAIT ||
                ghost->grounds[i].reason == GHOST_REASON_STALL)
                kept.timed_out = ghost->grounds[i].peer;
        note_speaking(game, ghost->timestamp);
    }
    if (message->number + WHY_MESSAGES > game->newest)
        game->messages[message->number % WHY_MESSAGES] = kept;
    game->newest = message->number > game->newest ? message->number : game->newest;
}

static void take_standing(visit *at, const wire_message *message, const wire_ghost_message *ghost,
                          const wire_grounds *grounds)
{
    ghost_peer_id peer = at->traffic->peer;
    why_link *link = get_link(at, message->origin, peer);
    if (link && grounds && message->number > link->view_number) {
        link->view_number = message->number;
        link->view = *grounds;
    }
    if (!link || message->number <= link->standing_number)
        return;
    link->standing_number = message->number;
    link->standing = ghost_wire_set_has(&ghost->active, peer) ? WHY_ACTIVE : WHY_GHOST;
    if (ghost_wire_set_has(&ghost->booted, peer))
        link->standing = WHY_BOOTED;
    if (ghost_wire_set_has(&ghost->banned, peer))
        link->standing = WHY_BANNED;
}

static void take_message(visit *at, const wire_message *message, bool is_neighbour)
{
    why_traffic *traffic = at->traffic;
    wire_ghost_message *ghost = &traffic->ghost;
    bool is_readable = message->channel == WIRE_CHANNEL_GHOST &&
                       ghost_wire_read_ghost_message(message->payload, message->origin, ghost) == WIRE_OK;
    if (message->origin == traffic->peer)
        keep_own_message(at->game, message, ghost, is_readable);
    if (!is_readable)
        return;
    if (is_neighbour)
        take_echoes(at, message->origin, ghost);
    const wire_grounds *grounds = ghost_wire_grounds_for(ghost, traffic->peer);
    if (message->origin != traffic->peer && (is_neighbour || grounds))
        take_standing(at, message, ghost, grounds);
    if (grounds && grounds->type == WIRE_DROP)
        traffic->on_drop(traffic->context, at->game, message->origin, grounds);
}

static void take_links(visit *at, const wire_header *header, const wire_links *links)
{
    for (size_t i = 0; i < links->count; i++) {
        why_slot *slot = get_slot(at, header->sender, links->links[i].peer, header->timestamp);
        /* Total loss says that the link is down or overdue, and nothing of what it loses when it is up. */
        if (slot && links->links[i].loss < UINT8_MAX) {
            slot->has_report = true;
            slot->loss = links->links[i].loss;
        }
    }
}

static void take_status(visit *at, const wire_status_record *status)
{
    ghost_peer_id peer = at->traffic->peer;
    if (status->owner == peer) {
        note_speaking(at->game, (uint32_t)status->time);
        at->game->has_settings = status->plays_ghost;
        at->game->settings = status->ghost;
    } else if (status->plays_ghost && ghost_wire_row_column(&status->row, peer) >= 0) {
        why_link *link = get_link(at, status->owner, peer);
        if (link)
            link->settings = status->ghost;
    }
}

static void take_signal(visit *at, const wire_header *header, const wire_item *item, bool is_neighbour)
{
    wire_reader body = wire_reader_of(item->body);
    wire_message message;
    wire_links links;
    wire_status_record status;
    wire_game game;
    if (item->type == WIRE_MESSAGE && ghost_wire_read_message(&body, header->trust, &message)) {
        take_message(at, &message, is_neighbour);
    } else if (item->type == WIRE_LINKS && is_neighbour && ghost_wire_read_links(&body, &links)) {
        take_links(at, header, &links);
    } else if (item->type == WIRE_STATUS && ghost_wire_read_status(&body, header->trust, &status)) {
        take_status(at, &status);
    } else if (item->type == WIRE_GAME && !at->game->has_parameters &&
               ghost_wire_read_game(&body, header->trust, &game)) {
        at->game->has_parameters = true;
        at->game->parameters = game.parameters;
    }
}

static void take_datagram(visit *at, const wire_datagram *datagram)
{
    const wire_header *header = &datagram->header;
    const wire_row *row = &datagram->matrix.row;
    why_game *game = at->game;
    bool is_neighbour = ghost_wire_row_column(row, at->traffic->peer) >= 0;
    game->has_peer |= is_neighbour;
    if (!game->has_time || wire_signed(header->timestamp - game->now) > 0)
        game->now = header->timestamp;
    game->has_time = true;
    if (header->sender == at->traffic->peer)
        note_speaking(game, header->timestamp);
    for (size_t i = 0; is_neighbour && i < row->count; i++) {
        why_slot *slot =
            i == row->own ? NULL : get_slot(at, header->sender, row->peers[i], header->timestamp);
        if (!slot)
            continue;
        bool is_first = !slot->heard && !slot->unheard;
        slot->least_entry =
            is_first || row->entries[i] < slot->least_entry ? row->entries[i] : slot->least_entry;
        slot->most_entry =
            is_first || row->entries[i] > slot->most_entry ? row->entries[i] : slot->most_entry;
        *(datagram->matrix.heard >> i & 1 ? &slot->heard : &slot->unheard) = true;
    }
    wire_reader signals = wire_reader_of(datagram->rest);
    for (wire_item item; wire_next_item(&signals, &item);)
        take_signal(at, header, &item, is_neighbour);
}

bool why_traffic_observe(why_traffic *traffic, const capture_udp *udp)
{
    wire_datagram *datagram = &traffic->datagram;
    wire_header header;
    wire_fault fault;
    for (wire_bytes rest = {udp->payload, udp->captured_size};
         ghost_wire_read_header(rest, &header, &fault) == WIRE_OK;) {
        if (header.length < WIRE_HEADER_SIZE || header.length > rest.size)
            break;
        wire_bytes one = {rest.data, header.length};
        rest = (wire_bytes){rest.data + one.size, rest.size - one.size};
        if (ghost_wire_open(one, datagram) != WIRE_OK || datagram->kind != WIRE_MATRIX)
            continue;
        if (header.trust != GHOST_TRUST_OPEN &&
            judge_keys_verify(traffic->keys, one.data, one.size) == JUDGE_FORGED)
            continue;
        visit at = {.traffic = traffic};
        if (enter_game(&at, header.game))
            take_datagram(&at, datagram);
        if (at.out_of_memory)
            return false;
    }
    return true;
}

void why_traffic_release(why_traffic *traffic)
{
    while (traffic->game_count) {
        why_game *game = traffic->games[--traffic->game_count];
        for (why_link *next; game->links; game->links = next) {
            next = game->links->next_in_game;
            free(game->links);
        }
        free(game);
    }
}
