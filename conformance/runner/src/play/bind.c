/* Makes a recorded datagram fit what this implementation has sent. */
#include "play/player.h"

enum {
    LENGTH_OFFSET = 4
};

typedef struct binder {
    player *game;
    const case_packet *packet;
    const wire_datagram *recorded;
    wire_header header; /* bound, as is the sender's row */
    wire_row own;
    wire_row known; /* the tested peer's, as the sender has it, if needless messages are left out */
    wire_writer out;
} binder;

static ghost_time lag_of(const binder *work, const remote_peer *peer)
{
    if (peer->id != work->recorded->header.sender)
        return max_of(peer->condition.lag, peer->lag);
    return work->packet->binding.lag ? work->packet->binding.lag : peer->condition.lag;
}

static remote_peer *caught_up(const binder *work, ghost_peer_id id)
{
    remote_peer *peer = player_remote_peer(work->game, id);
    if (peer)
        remote_peer_catch_up(work->game, peer, lag_of(work, peer));
    return peer;
}

static void bind_relayed_row(const remote_peer *owner, const wire_row *columns, wire_relayed_row *row)
{
    list_each(forwarded_queue, queue, &owner->queues) {
        int column = ghost_wire_row_column(columns, queue->origin);
        if (column >= 0)
            row->entries[column] = forwarded_relayed_entry(queue, row->entries[column]);
    }
}

static void bind_own_row(const binder *work, ghost_peer_id owner, uint32_t timestamp, wire_row *row)
{
    int column = ghost_wire_row_column(row, work->game->test->id);
    remote_peer *peer = owner == work->game->test->id ? NULL : caught_up(work, owner);
    if (!peer)
        return;
    if (column >= 0)
        row->entries[column] = remote_peer_entry(work->game, peer, row->entries[column]);
    ghost_time now = work->game->test->elapsed + work->game->now;
    list_each(forwarded_queue, queue, &peer->queues) {
        int at = ghost_wire_row_column(row, queue->origin);
        if (at >= 0)
            row->entries[at] = forwarded_own_entry(work->game, queue, row->entries[at],
                                                   now + wire_signed(timestamp - (uint32_t)now));
    }
    /* It may go on asking for longer than was recorded, and its start needs a version of its own (MATRIX-3).
     */
    if (row->version <= WIRE_MAX_VERSION / 2)
        row->version = 2 * row->version + (column >= 0 && row->entries[column] != WIRE_NO_ENTRY);
}

/* A peer that asks again, or drops the column, needs a new start. */
static void note_following(const binder *work)
{
    remote_peer *sender = player_remote_peer(work->game, work->recorded->header.sender);
    const wire_row *row = &work->recorded->matrix.row;
    int column = ghost_wire_row_column(row, work->game->test->id);
    bool follows = column >= 0 && row->entries[column] != WIRE_NO_ENTRY;
    if (!sender || row->version < sender->recorded_version)
        return;
    if (sender->recorded_follows && !follows)
        sender->started = false;
    sender->recorded_follows = follows;
    sender->lag = work->packet->binding.lag;
    sender->recorded_version = row->version;
}

static void write_matrix(binder *work, bool with_relayed_rows)
{
    const wire_matrix *matrix = &work->recorded->matrix;
    const wire_row own = work->own;
    int column = ghost_wire_row_column(&own, work->game->test->id);
    size_t start =
        ghost_wire_begin_matrix(&work->out, &own, heard_with_echo(matrix->heard, column, &work->header));
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; with_relayed_rows && ghost_wire_next_relayed_row(&rows, &matrix->row, &row);) {
        if (column >= 0 && !work->packet->binding.keep_rows) {
            remote_peer *owner = row.owner == column ? NULL : caught_up(work, own.peers[row.owner]);
            if (!owner)
                continue;
            row.entries[column] = remote_peer_entry(work->game, owner, row.entries[column]);
            bind_relayed_row(owner, &own, &row);
        }
        ghost_wire_write_relayed_row(&work->out, &own, &row);
    }
    ghost_wire_end_item(&work->out, start);
}

static void write_handshake(binder *work)
{
    wire_handshake handshake = work->recorded->handshake;
    handshake.known.count = 0;
    for (size_t i = 0; handshake.type == WIRE_REFRESH && i < work->recorded->handshake.known.count; i++)
        ghost_wire_set_add(&handshake.known,
                           player_real_id(work->game, work->recorded->handshake.known.ids[i]));
    ghost_wire_write_handshake(&work->out, &handshake);
}

static void write_bound_body(const binder *work, const wire_signal *signal, wire_writer *body)
{
    if (signal->type == WIRE_MESSAGE) {
        uint8_t buffer[GHOST_MAX_DATAGRAM];
        wire_message message = signal->message;
        message.payload = player_bind_echo(work->game, work->packet, signal_index(work->recorded, signal),
                                           &message, buffer);
        message.signature = NULL;
        ghost_wire_write_message_body(body, &message);
    } else {
        wire_status_record status;
        ghost_wire_get_status(work->recorded, signal, &status);
        bind_own_row(work, status.owner, (uint32_t)status.time, &status.row);
        status.signature = NULL;
        ghost_wire_write_status_body(body, &status);
    }
}

/* A MESSAGE or STATUS is bound when it first arrives, and all its copies are the same. */
static void write_once_bound(binder *work, const wire_signal *signal)
{
    player *game = work->game;
    size_t signature_size = work->recorded->header.trust == GHOST_TRUST_SIGNED ? WIRE_SIGNATURE_SIZE : 0;
    wire_bytes key = {signal->whole.data, signal->whole.size - signature_size};
    const wire_bytes *known = bytes_map_find(&game->bodies, key);
    wire_bytes body = known ? *known : (wire_bytes){0};
    if (!known) {
        uint8_t buffer[CASE_MAX_DATAGRAM];
        wire_writer writer = wire_writer_of(buffer, sizeof buffer);
        write_bound_body(work, signal, &writer);
        body = (wire_bytes){arena_copy(&game->memory, buffer, writer.size), writer.size};
        if (!body.data || !bytes_map_add(&game->bodies, key, body)) {
            player_allocated(game, NULL);
            return;
        }
    }
    size_t start = ghost_wire_begin_item(&work->out, signal->type);
    wire_write_bytes(&work->out, body.data, body.size);
    wire_write_bytes(&work->out, key.data + key.size, signature_size);
    ghost_wire_end_item(&work->out, start);
}

static void write_member(binder *work, wire_member member)
{
    if (member.has_address)
        member.address = player_real_address(work->game, &member.address);
    ghost_wire_write_member(&work->out, &member);
}

static void note_known_row(binder *work, const inbox_entry *echoed)
{
    wire_datagram datagram;
    if (echoed && work->packet->binding.no_needless && ghost_wire_open(echoed->bytes, &datagram) == WIRE_OK &&
        datagram.kind == WIRE_MATRIX)
        work->known = datagram.matrix.row;
}

/* FORWARD-3 */
static bool is_needless(const binder *work, const wire_signal *signal)
{
    int column =
        signal->type == WIRE_MESSAGE ? ghost_wire_row_column(&work->known, signal->message.origin) : -1;
    return column >= 0 && work->known.entries[column] != WIRE_NO_ENTRY &&
           work->known.entries[column] >= signal->message.number;
}

static wire_header bound_header(binder *work)
{
    wire_header header = work->recorded->header;
    header.echo_number = header.echo_timestamp = header.echo_held = 0;
    if (work->game->test->subject.is_server) {
        header.sender = player_real_id(work->game, header.sender);
        return header;
    }
    remote_peer *sender = header.number ? caught_up(work, header.sender) : NULL;
    if (!sender)
        return header;
    wire_row *row = work->recorded->kind == WIRE_MATRIX ? &work->own : NULL;
    note_known_row(
        work, remote_peer_echo(work->game, sender, row, work->packet->time, lag_of(work, sender), &header));
    return header;
}

/* Bound numbers can be longer than the recorded ones, so a full datagram may have to give something up. */
typedef enum omission {
    OMIT_NOTHING,
    OMIT_RELAYED_ROWS,
    OMIT_ALL_BUT_MESSAGES
} omission;

static size_t rebuild(binder *work, uint8_t bytes[CASE_MAX_DATAGRAM], omission omitted)
{
    work->out = ghost_wire_begin_datagram(bytes, &work->header);
    size_t mac_size = GHOST_MAX_DATAGRAM - work->out.capacity;
    if (omitted != OMIT_ALL_BUT_MESSAGES)
        work->out.capacity = CASE_MAX_DATAGRAM - mac_size;
    if (work->recorded->kind == WIRE_MATRIX)
        write_matrix(work, omitted == OMIT_NOTHING);
    else
        write_handshake(work);
    wire_each_signal(signal, work->recorded) {
        if (is_needless(work, signal) || (omitted == OMIT_ALL_BUT_MESSAGES && signal->type != WIRE_MESSAGE))
            continue;
        if (signal->type == WIRE_MESSAGE || signal->type == WIRE_STATUS)
            write_once_bound(work, signal);
        else if (signal->type == WIRE_MEMBER)
            write_member(work, signal->member);
        else
            wire_write_bytes(&work->out, signal->whole.data, signal->whole.size);
    }
    wire_store_u16(bytes + LENGTH_OFFSET, (uint16_t)(work->out.size + mac_size));
    return work->out.size + mac_size;
}

static size_t bind_contents(player *game, const opened_packet *opened, uint8_t bytes[CASE_MAX_DATAGRAM])
{
    const case_packet *packet = opened->packet;
    const wire_datagram *recorded = &opened->datagram;
    binder work = {.game = game, .packet = packet, .recorded = recorded};
    if (opened->status != WIRE_OK && opened->status != WIRE_UNKNOWN_CRITICAL) {
        memcpy(bytes, packet->bytes.data, packet->bytes.size);
        return packet->bytes.size;
    }
    if (recorded->kind == WIRE_CHALLENGE)
        player_note_cookie(game, &packet->destination, &recorded->handshake);
    if (recorded->kind == WIRE_MATRIX) {
        note_following(&work);
        work.own = recorded->matrix.row;
        bind_own_row(&work, recorded->header.sender, recorded->header.timestamp, &work.own);
    }
    work.header = bound_header(&work);
    size_t size = rebuild(&work, bytes, OMIT_NOTHING);
    if (size > GHOST_MAX_DATAGRAM)
        size = rebuild(&work, bytes, OMIT_RELAYED_ROWS);
    return size > GHOST_MAX_DATAGRAM ? rebuild(&work, bytes, OMIT_ALL_BUT_MESSAGES) : size;
}

wire_bytes player_bind(player *game, const opened_packet *recorded)
{
    const case_packet *packet = recorded->packet;
    const case_binding *binding = &packet->binding;
    if (binding->verbatim || !packet->bytes.size || packet->bytes.size > CASE_MAX_DATAGRAM)
        return packet->bytes;
    /* Requests that differ only in how their cookie is bound are no copies. */
    const wire_bytes *copied = binding->cookie ? NULL : bytes_map_find(&game->datagrams, packet->bytes);
    if (copied)
        return *copied;

    uint8_t bytes[CASE_MAX_DATAGRAM];
    size_t size = bind_contents(game, recorded, bytes);
    player_bind_nonce_and_cookie(game, packet, bytes, size);
    bool sealed = seal_for_play(&game->seal, bytes, size, binding);
    wire_bytes bound = {sealed ? arena_copy(&game->memory, bytes, size) : NULL, size};
    if (!bound.data || (!binding->cookie && !bytes_map_add(&game->datagrams, packet->bytes, bound))) {
        player_allocated(game, NULL);
        return packet->bytes;
    }
    return bound;
}
