#include "trace/kept_recent.h"

#include "trace/trace.h"

#include <string.h>

enum {
    MARK_PERIOD = 4000,
    LEAST_GROWTH = 8,
    NEAR_END = 4,
    MOST_MOVED = 4096 /* keeps the time linear, in whatever order records come */
};

/* Not list_reserve, which doubles: these lists soon reach the length that they keep. */
static bool enlarge(recent_trace *recent, void *list, size_t *capacity, size_t size)
{
    void *first;
    memcpy(&first, list, sizeof first);
    size_t larger = *capacity + *capacity / 16 + LEAST_GROWTH;
    first = realloc(first, larger * size);
    recent->out_of_memory |= !first;
    if (!first)
        return false;
    memcpy(list, &first, sizeof first);
    *capacity = larger;
    return true;
}

/* Each list is in the order of the int64_t that its items begin with. */
static inline int64_t key_at(const void *first, size_t size, size_t index)
{
    int64_t key;
    memcpy(&key, (const char *)first + index * size, sizeof key);
    return key;
}

/* As list_rank, for a key that is likely to be among the newest. */
#define rank_from_end(list, key) rank_near_end((list)->items, (list)->count, sizeof *(list)->items, key)

static inline size_t rank_near_end(const void *first, size_t count, size_t size, int64_t key)
{
    for (size_t rank = count; count - rank < NEAR_END; rank--)
        if (!rank || key_at(first, size, rank - 1) <= key)
            return rank;
    return rank_of(first, count, size, key);
}

/* The item with this id, or NULL. Ids are mostly consecutive, but for a peer's own. */
#define find_by_id(list, id) find_item((list)->items, (list)->count, sizeof *(list)->items, id)

static inline void *find_item(void *first, size_t count, size_t size, int64_t id)
{
    if (!count)
        return NULL;
    size_t rank = (size_t)min_of(max_of(id - key_at(first, size, 0), 0) + 1, (int64_t)count);
    rank -= rank > 1 && key_at(first, size, rank - 1) > id;
    if (key_at(first, size, rank - 1) != id)
        rank = rank_of(first, count, size, id);
    return rank && key_at(first, size, rank - 1) == id ? (char *)first + (rank - 1) * size : NULL;
}

/* A zeroed item in its place, or NULL. */
#define insert(recent, list, key)                                                                            \
    insert_item(recent, &(list)->items, &(list)->count, &(list)->capacity, sizeof *(list)->items, key)

static inline void *insert_item(recent_trace *recent, void *list, size_t *count, size_t *capacity,
                                size_t size, int64_t key)
{
    if (*count == *capacity && !enlarge(recent, list, capacity, size))
        return NULL;
    void *first;
    memcpy(&first, list, sizeof first);
    size_t rank = rank_near_end(first, *count, size, key);
    if (*count - rank > MOST_MOVED)
        return NULL;
    char *place = (char *)first + rank * size;
    if (rank < *count)
        memmove(place + size, place, (*count - rank) * size);
    memset(place, 0, size);
    memcpy(place, &key, sizeof key);
    ++*count;
    recent->records++;
    return place;
}

const recent_game *recent_find_game(const recent_trace *recent, uint32_t id)
{
    const recent_game *found = NULL;
    for (const recent_game *game = recent->games; game; game = game->next)
        if (game->id == id && (!found || game->datagrams > found->datagrams))
            found = game;
    return found;
}

static recent_peer *find_peer(const recent_game *game, ghost_peer_id id)
{
    return find_by_id(&game->peers, id);
}

const recent_peer *recent_find_peer(const recent_game *game, ghost_peer_id id)
{
    return find_peer(game, id);
}

static recent_link *find_link(const recent_peer *recipient, ghost_peer_id sender)
{
    return recipient ? find_by_id(&recipient->links, sender) : NULL;
}

const recent_link *recent_find_link(const recent_game *game, ghost_peer_id sender, ghost_peer_id recipient)
{
    return find_link(find_peer(game, recipient), sender);
}

moment recent_moment(const recent_game *game, ghost_time time)
{
    size_t rank = list_rank(&game->marks, time, time);
    if (!game->marks.count)
        return (moment){.game_us = time + game->epoch};
    const recent_mark *mark = &game->marks.items[rank ? rank - 1 : 0];
    ghost_time since = rank ? time - mark->time : 0;
    return (moment){mark->when.packet, mark->when.capture_us + since, mark->time + since + game->epoch};
}

bool recent_sees_several_hosts(const recent_game *game)
{
    list_each(const recent_peer, peer, &game->peers)
        if (peer->datagrams == game->datagrams)
            return false;
    return true;
}

static recent_game *obtain_game(recent_trace *recent, const trace_datagram *datagram)
{
    recent_game **end = &recent->games;
    uint32_t index = 0;
    for (; *end; end = &(*end)->next, index++)
        if ((*end)->id == datagram->header->game && (*end)->trust == datagram->header->trust)
            return *end;
    recent_game *game = *end = malloc(sizeof *game);
    recent->out_of_memory |= !game;
    if (game) {
        *game = (recent_game){.index = index,
                              .id = datagram->header->game,
                              .trust = datagram->header->trust,
                              .newest = TRACE_LONG_AGO};
        ghost_game_init(&game->parameters);
    }
    return game;
}

typedef struct adding {
    recent_trace *recent;
    recent_game *game;
    const trace_datagram *datagram;
} adding;

static ghost_time unwrap(const adding *in, uint32_t timestamp)
{
    return in->datagram->time + wire_signed(timestamp - in->datagram->header->timestamp);
}

static inline recent_peer *obtain_peer(const adding *in, ghost_peer_id id)
{
    recent_peer *peer = find_peer(in->game, id);
    if (peer || id == WIRE_SERVER || id == WIRE_NOBODY)
        return peer;
    peer = insert(in->recent, &in->game->peers, id);
    if (peer)
        peer->alive_at = peer->seen_at = TRACE_LONG_AGO;
    return peer;
}

static inline recent_link *obtain_link_to(const adding *in, ghost_peer_id sender, recent_peer *peer)
{
    recent_link *link = find_link(peer, sender);
    if (link || !peer || in->recent->links == RECENT_MOST_LINKS)
        return link;
    link = insert(in->recent, &peer->links, sender);
    if (link) {
        link->row_at = TRACE_LONG_AGO;
        in->recent->links++;
    }
    return link;
}

static recent_link *obtain_link(const adding *in, ghost_peer_id sender, ghost_peer_id recipient)
{
    return sender == recipient ? NULL : obtain_link_to(in, sender, obtain_peer(in, recipient));
}

static void note_alive(const adding *in, ghost_peer_id id, ghost_time time)
{
    recent_peer *peer = obtain_peer(in, id);
    if (peer)
        peer->alive_at = max_of(peer->alive_at, time);
}

static void add_header(const adding *in)
{
    const wire_header *header = in->datagram->header;
    ghost_time time = in->datagram->time;
    recent_link *link = obtain_link(in, header->sender, header->recipient);
    recent_datagram *sent = link ? insert(in->recent, &link->datagrams, time) : NULL;
    /* Those of one time go by number. */
    for (int moved = 0; sent && sent > link->datagrams.items && sent[-1].time == time &&
                        sent[-1].number > header->number && moved < LINK_WINDOW;
         sent--, moved++)
        *sent = sent[-1];
    if (sent)
        *sent = (recent_datagram){time, header->number, header->length};
    link = header->echo_number ? obtain_link(in, header->recipient, header->sender) : NULL;
    recent_receipt *receipt = link ? insert(in->recent, &link->receipts, time) : NULL;
    if (!receipt)
        return;
    *receipt =
        (recent_receipt){time, unwrap(in, header->echo_timestamp), header->echo_number, header->echo_held};
    note_alive(in, header->recipient, receipt->sent);
}

static void add_entry(const adding *in, recent_link *link, uint32_t number)
{
    size_t count = link->entries.count;
    if (number == WIRE_NO_ENTRY || (count && link->entries.items[count - 1].number >= number))
        return;
    recent_entry *rise = insert(in->recent, &link->entries, in->datagram->time);
    if (rise)
        *rise = (recent_entry){in->datagram->time, link->row_at, number};
}

static void add_row(const adding *in, const wire_matrix *matrix)
{
    ghost_time time = in->datagram->time;
    recent_peer *owner = obtain_peer(in, in->datagram->header->sender);
    for (size_t i = 0; i < matrix->row.count; i++) {
        recent_link *link = i == matrix->row.own ? NULL : obtain_link_to(in, matrix->row.peers[i], owner);
        if (!link || time < link->row_at)
            continue;
        bool is_unheard = !(matrix->heard >> i & 1);
        if (is_unheard && !(link->is_unheard && link->unheard.count))
            insert(in->recent, &link->unheard, time);
        if (is_unheard && link->unheard.count)
            link->unheard.items[link->unheard.count - 1].until = time;
        if (in->game->is_pipelined)
            add_entry(in, link, matrix->row.entries[i]);
        link->is_unheard = is_unheard;
        link->row_at = time;
    }
}

static void add_reports(const adding *in, const wire_signal *signal)
{
    wire_links links;
    ghost_wire_get_links(signal, &links);
    for (size_t i = 0; i < links.count; i++) {
        recent_link *link = obtain_link(in, links.links[i].peer, in->datagram->header->sender);
        recent_report *report = link ? insert(in->recent, &link->reports, in->datagram->time) : NULL;
        if (report)
            *report = (recent_report){in->datagram->time, links.links[i].loss, links.links[i].round_trip};
    }
}

static void add_echoes(const adding *in, ghost_peer_id origin, const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->echo_count; i++) {
        const wire_echo *echo = &ghost->echoes[i];
        ghost_time issued = unwrap(in, echo->timestamp);
        note_alive(in, echo->peer, issued);
        recent_link *link = obtain_link(in, echo->peer, origin);
        size_t rank = link ? rank_from_end(&link->echoes, issued) : 0;
        if (!link || (rank && link->echoes.items[rank - 1].number == echo->number))
            continue;
        recent_echo *added = insert(in->recent, &link->echoes, issued);
        if (added)
            *added = (recent_echo){issued, unwrap(in, ghost->timestamp) - echo->held, echo->number};
    }
}

static void read_message(recent_message *message, const wire_ghost_message *ghost)
{
    message->is_readable = true;
    message->frame = ghost->frame;
    message->kind = ghost->play;
    message->advanced = ghost->pipelined ? ghost->advanced : 0;
    if (ghost->play == WIRE_MOVE || ghost->play == WIRE_REVEAL) {
        message->moves_to = ghost->frame;
        message->wait = ghost->move.wait;
    } else if (ghost->pipelined && ghost->reveal_count) {
        message->moves_to = ghost->reveals[ghost->reveal_count - 1].frame;
        message->wait = ghost->reveals[ghost->reveal_count - 1].move.wait;
    }
    message->has_team = ghost->team.count;
    for (size_t i = 0; i < ghost->active.count; i++)
        message->active |= UINT64_C(1) << ghost->active.ids[i] % 64;
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (wire_grounds_are_boot(&ghost->grounds[i]) && ghost->grounds[i].reason != GHOST_REASON_PROFILE)
            message->timed_out = ghost->grounds[i].peer;
}

static void add_message(const adding *in, const wire_message *copy)
{
    recent_peer *origin = obtain_peer(in, copy->origin);
    size_t rank = origin ? rank_from_end(&origin->messages, copy->number) : 0;
    if (!origin || (rank && origin->messages.items[rank - 1].number == copy->number))
        return;
    recent_message *message = insert(in->recent, &origin->messages, copy->number);
    if (!message)
        return;
    message->packet = in->datagram->packet->number;
    message->time = in->datagram->time;
    if (copy->channel != WIRE_CHANNEL_GHOST)
        return;
    wire_ghost_message ghost;
    bool pipelined = in->datagram->game->has_parameters ? ghost_game_is_pipelined(&in->game->parameters)
                                                        : ghost_wire_message_is_pipelined(copy->payload);
    if (ghost_wire_read_game_message(copy->payload, copy->origin, pipelined, &ghost) != WIRE_OK) {
        message->field = ghost.fault.field;
        message->problem = ghost.fault.problem;
        return;
    }
    in->game->is_pipelined = pipelined;
    message->time = unwrap(in, ghost.timestamp);
    read_message(message, &ghost);
    note_alive(in, copy->origin, message->time);
    add_echoes(in, copy->origin, &ghost);
    const recent_listener *listener = &in->recent->listener;
    if (listener->on_message)
        listener->on_message(listener->context, in->game, copy->origin, message, &ghost);
}

static void add_status(const adding *in, const wire_signal *signal)
{
    wire_status_record status;
    ghost_wire_get_status(in->datagram->opened, signal, &status);
    note_alive(in, status.owner, unwrap(in, (uint32_t)status.time));
    recent_peer *owner = find_peer(in->game, status.owner);
    if (owner && status.plays_ghost)
        owner->parameters = status.ghost;
}

static void add_signals(const adding *in)
{
    add_row(in, &in->datagram->opened->matrix);
    wire_each_signal(signal, in->datagram->opened) {
        if (signal->type == WIRE_MESSAGE)
            add_message(in, &signal->message);
        else if (signal->type == WIRE_LINKS)
            add_reports(in, signal);
        else if (signal->type == WIRE_STATUS)
            add_status(in, signal);
    }
}

static void count_end(const adding *in, ghost_peer_id id)
{
    recent_peer *peer = obtain_peer(in, id);
    if (peer)
        peer->datagrams++;
}

static void advance(const adding *in, moment when)
{
    recent_game *game = in->game;
    const trace_datagram *datagram = in->datagram;
    ghost_time game_time;
    if (trace_game_time(datagram->sender, datagram->time, &game_time))
        game->epoch = game_time - datagram->time;
    game->newest = max_of(game->newest, datagram->time);
    recent_peer *sender = find_peer(game, datagram->header->sender);
    if (sender)
        sender->seen_at = game->newest;
    if (game->marks.count && datagram->time < game->marks.items[game->marks.count - 1].time + MARK_PERIOD)
        return;
    recent_mark *mark = insert(in->recent, &game->marks, datagram->time);
    if (mark)
        mark->when = when;
}

const recent_game *recent_add(recent_trace *recent, const trace_datagram *datagram, moment when)
{
    recent_game *game = datagram->link && datagram->sender ? obtain_game(recent, datagram) : NULL;
    if (!game)
        return NULL;
    const adding in = {recent, game, datagram};
    const wire_header *header = datagram->header;
    if (datagram->game->has_parameters)
        game->parameters = datagram->game->parameters;
    if (!datagram->is_copy) {
        game->datagrams++;
        count_end(&in, header->sender);
        count_end(&in, header->recipient);
        note_alive(&in, header->sender, datagram->time);
        advance(&in, when);
    }
    if (!datagram->is_copy && header->sender != WIRE_SERVER && header->recipient != WIRE_SERVER)
        add_header(&in);
    if (!datagram->is_copy && datagram->row)
        add_signals(&in);
    return game;
}

/* Takes out the items whose `field` is outside the span, and counts the rest. */
#define keep_within(recent, list, field, from, to)                                                           \
    do {                                                                                                     \
        size_t kept = 0;                                                                                     \
        for (size_t i = 0; i < (list)->count; i++)                                                           \
            if ((list)->items[i].field >= (from) && (list)->items[i].field <= (to))                          \
                (list)->items[kept++] = (list)->items[i];                                                    \
        (recent)->records += (list)->count = kept;                                                           \
    } while (0)

/* The same for a list in the order of its times. */
#define keep_span(recent, list, from, to)                                                                    \
    do {                                                                                                     \
        size_t first = list_rank(list, time, min_of((from)-1, to));                                          \
        (recent)->records += (list)->count = list_rank(list, time, to) - first;                              \
        if (first)                                                                                           \
            memmove((list)->items, (list)->items + first, (list)->count * sizeof *(list)->items);            \
    } while (0)

static void forget_link(recent_trace *recent, recent_link *link, ghost_time from, ghost_time to)
{
    keep_span(recent, &link->datagrams, from, to);
    keep_span(recent, &link->receipts, from, to);
    keep_span(recent, &link->echoes, from, to);
    keep_span(recent, &link->entries, from, to);
    keep_within(recent, &link->unheard, until, from, to);
    keep_span(recent, &link->reports, from, to);
}

void recent_forget(recent_trace *recent, ghost_time span)
{
    recent->records = 0;
    for (recent_game *game = recent->games; game; game = game->next) {
        ghost_time from = game->newest - span;
        ghost_time to = game->newest + span;
        keep_within(recent, &game->marks, time, from, to);
        list_each(recent_peer, peer, &game->peers) {
            keep_within(recent, &peer->messages, time, from, to);
            list_each(recent_link, link, &peer->links)
                forget_link(recent, link, from, to);
        }
    }
}

void recent_release(recent_trace *recent)
{
    while (recent->games) {
        recent_game *game = recent->games;
        list_each(recent_peer, peer, &game->peers) {
            list_each(recent_link, link, &peer->links) {
                free(link->datagrams.items);
                free(link->receipts.items);
                free(link->echoes.items);
                free(link->entries.items);
                free(link->unheard.items);
                free(link->reports.items);
            }
            free(peer->links.items);
            free(peer->messages.items);
        }
        free(game->peers.items);
        free(game->marks.items);
        recent->games = game->next;
        free(game);
    }
}
