/* The server's datagrams. Each is written when it is sent, from the roster as it stands then. */
#include "bootstrap/server.h"
#include "common/address.h"
#include "common/memory.h"
#include "wire/local.h"

enum {
    ANSWERS_PER_REQUEST = 2,
    FIRST_QUEUE_CAPACITY = 16,
    MAX_QUEUE_CAPACITY = 1 << 16
};

bool ghost_server_reserve_answers(ghost_bootstrap *server)
{
    answer_queue *queue = &server->answers;
    if (queue->end + ANSWERS_PER_REQUEST <= queue->capacity)
        return true;
    size_t waiting = queue->end - queue->first;
    if (queue->first >= ANSWERS_PER_REQUEST && queue->first >= waiting) {
        memmove(queue->items, queue->items + queue->first, waiting * sizeof *queue->items);
        queue->first = 0;
        queue->end = waiting;
        return true;
    }
    size_t capacity = queue->capacity ? 2 * queue->capacity : FIRST_QUEUE_CAPACITY;
    if (capacity > MAX_QUEUE_CAPACITY)
        return false;
    server_answer *items =
        ghost_enlarge(&server->allocator, queue->items, queue->end * sizeof *items, capacity * sizeof *items);
    if (!items)
        return false;
    queue->items = items;
    queue->capacity = capacity;
    return true;
}

void ghost_server_queue_answer(ghost_bootstrap *server, const server_answer *answer)
{
    server->answers.items[server->answers.end++] = *answer;
}

static wire_header header_to(const ghost_bootstrap *server, ghost_peer_id recipient)
{
    return (wire_header){.trust = server->trust,
                         .game = server->game_id,
                         .sender = WIRE_SERVER,
                         .recipient = recipient,
                         .timestamp = (uint32_t)(server->now - server->start)}; /* LINK-2 */
}

static void finish(const ghost_bootstrap *server, wire_writer *writer, const ghost_address *to,
                   ghost_datagram *datagram)
{
    datagram->to = *to;
    datagram->size = ghost_wire_end_datagram(writer, server->game_key); /* WIRE-1, KEYED-1 */
}

static void write_refusal(const ghost_bootstrap *server, const server_answer *answer,
                          ghost_datagram *datagram)
{
    wire_header header = header_to(server, answer->peer);
    wire_handshake refusal = {.type = answer->kind == ANSWER_DENY ? WIRE_DENY : WIRE_CHALLENGE,
                              .reason = answer->reason};
    memcpy(refusal.nonce, answer->request.nonce, WIRE_NONCE_SIZE);
    ghost_server_cookie(server, &answer->to, refusal.nonce, refusal.cookie);
    wire_writer writer = ghost_wire_begin_datagram(datagram->data, &header);
    ghost_wire_write_handshake(&writer, &refusal);
    if (refusal.type == WIRE_CHALLENGE && answer->request.type == WIRE_JOIN &&
        ghost_game_is_pipelined(&server->game)) /* PIPELINE-1 */
        ghost_wire_write_item(&writer, WIRE_PIPELINE, NULL, 0);
    finish(server, &writer, &answer->to, datagram);
}

static bool write_member(const ghost_bootstrap *server, wire_writer *writer, const roster_peer *peer)
{
    bool is_signed = server->trust == GHOST_TRUST_SIGNED;
    wire_member member = {.peer = peer->id,
                          .has_address = true,
                          .address = peer->address,
                          .has_cell = peer->has_cell,
                          .cell = peer->cell,
                          .key = is_signed ? peer->key : NULL,
                          .certificate = is_signed ? peer->certificate : NULL};
    return ghost_wire_write_member(writer, &member);
}

/* BOOTSTRAP-7: both are behind one router, or on the server's side of its own. */
static bool may_share_a_network(const ghost_address *a, const ghost_address *b)
{
    return ghost_address_same_ip(a, b) ||
           (ghost_wire_scope(a) != WIRE_SCOPE_PUBLIC && ghost_wire_scope(b) != WIRE_SCOPE_PUBLIC);
}

/* The MEMBER with its LOCAL, or nothing if they do not fit. */
static bool write_introduction(const ghost_bootstrap *server, wire_writer *writer, const roster_peer *peer,
                               const ghost_address *to)
{
    size_t start = writer->size;
    if (!write_member(server, writer, peer))
        return false;
    if (!peer->local.port || !may_share_a_network(&peer->address, to) ||
        ghost_wire_write_local(writer, &(wire_local){peer->id, peer->local}))
        return true;
    wire_rewind(writer, start);
    return false;
}

/* BOOTSTRAP-2 */
static wire_writer begin_welcome(const ghost_bootstrap *server, roster_peer *peer, bool may_be_joining,
                                 ghost_datagram *datagram)
{
    wire_header header = header_to(server, peer->id);
    header.number = ++peer->sent; /* LINK-1 */
    ghost_replay_window_echo(&peer->received, server->now, &header);
    wire_handshake welcome = {.type = WIRE_WELCOME, .elapsed = server->now - server->start};
    memcpy(welcome.nonce, peer->nonce, WIRE_NONCE_SIZE);
    wire_writer writer = ghost_wire_begin_datagram(datagram->data, &header);
    ghost_wire_write_handshake(&writer, &welcome);
    wire_write_bytes(&writer, server->game_item.whole.data, server->game_item.whole.size);
    if (server->trust == GHOST_TRUST_SIGNED && may_be_joining) /* SIGNED-1 */
        write_member(server, &writer, peer);
    return writer;
}

/* BOOTSTRAP-4 without cells, and CELL-5 with them. */
static size_t find_near(ghost_bootstrap *server, bool has_cell, ghost_point cell)
{
    if (!server->game.cell_size)
        return ghost_roster_find_all(&server->peers);
    return has_cell ? ghost_roster_find_neighbours(&server->peers, cell) : 0;
}

static bool needs_introduction(const server_answer *answer, const roster_peer *other)
{
    return other->listed && other->id != answer->peer &&
           !ghost_wire_set_has(&answer->request.known, other->id);
}

/* One datagram, with as many introductions as fit. */
static bool write_welcome(ghost_bootstrap *server, const server_answer *answer, ghost_datagram *datagram)
{
    answer_queue *queue = &server->answers;
    roster_peer *peer = ghost_roster_by_id(&server->peers, answer->peer);
    if (peer->sent == UINT32_MAX) /* no counter wraps */
        return false;
    wire_writer writer = begin_welcome(server, peer, answer->request.type == WIRE_JOIN, datagram);
    for (; queue->next_found < queue->found_count; queue->next_found++) {
        const roster_peer *other = ghost_roster_by_id(&server->peers, server->peers.found[queue->next_found]);
        if (needs_introduction(answer, other) && !write_introduction(server, &writer, other, &answer->to))
            break;
    }
    finish(server, &writer, &answer->to, datagram);
    return true;
}

/* BOOTSTRAP-6: one datagram, to the next peer that needs it. */
static bool write_announcement(ghost_bootstrap *server, const server_answer *answer, ghost_datagram *datagram)
{
    answer_queue *queue = &server->answers;
    const roster_peer *subject = ghost_roster_by_id(&server->peers, answer->peer);
    while (subject->listed && queue->next_found < queue->found_count) {
        roster_peer *other = ghost_roster_by_id(&server->peers, server->peers.found[queue->next_found++]);
        if (other == subject || !other->listed || other->sent == UINT32_MAX ||
            (answer->was_in_cell && ghost_wire_cells_are_neighbours(answer->old_cell, other->cell.at)))
            continue;
        wire_writer writer = begin_welcome(server, other, !other->has_refreshed, datagram);
        write_introduction(server, &writer, subject, &other->address);
        finish(server, &writer, &other->address, datagram);
        return true;
    }
    return false;
}

static size_t find_concerned(ghost_bootstrap *server, const server_answer *answer)
{
    if (answer->kind == ANSWER_WELCOME)
        return find_near(server, answer->request.has_cell, answer->request.cell.at);
    if (answer->kind != ANSWER_ANNOUNCE)
        return 0;
    const roster_peer *subject = ghost_roster_by_id(&server->peers, answer->peer);
    return find_near(server, subject->has_cell, subject->cell.at);
}

bool ghost_server_next_answer(ghost_bootstrap *server, ghost_datagram *datagram)
{
    answer_queue *queue = &server->answers;
    bool written = false;
    while (!written && queue->first < queue->end) {
        const server_answer *answer = &queue->items[queue->first];
        if (!queue->begun) {
            queue->next_found = 0;
            queue->found_count = find_concerned(server, answer);
        }
        if (answer->kind == ANSWER_WELCOME) {
            written = write_welcome(server, answer, datagram);
        } else if (answer->kind == ANSWER_ANNOUNCE) {
            written = write_announcement(server, answer, datagram);
        } else {
            write_refusal(server, answer, datagram);
            written = true;
        }
        queue->begun = written && queue->next_found < queue->found_count;
        if (!queue->begun && ++queue->first == queue->end)
            queue->first = queue->end = 0;
    }
    return written;
}
