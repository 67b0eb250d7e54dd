/* The one step that opens a datagram: from a packet to its datagrams, their MACs, senders and copies. */
#include "internal.h"
#include "trace/bounds.h"

/* For what has no number to tell a copy by. */
static bool repeats_recent(trace *traffic, wire_bytes bytes)
{
    uint64_t digest = trace_digest(traffic, bytes);
    uint64_t *slot = &traffic->handshakes[bytes_place(bytes) % RECENT_HANDSHAKES];
    bool repeats = *slot == digest;
    *slot = digest;
    return repeats;
}

/* Notes the header of one that has no number, and gives the last that had the same header and addresses, if
 * any. */
static handshake_header swap_header(const trace_datagram *d)
{
    struct {
        uint8_t header[WIRE_HEADER_SIZE];
        ghost_address source, destination;
    } name;
    memset(&name, 0, sizeof name);
    memcpy(name.header, d->bytes.data, sizeof name.header);
    name.source = d->packet->source;
    name.destination = d->packet->destination;
    wire_bytes bytes = {(const uint8_t *)&name, sizeof name};
    handshake_header *slot = &d->trace->handshake_headers[bytes_place(bytes) % RECENT_HANDSHAKES];
    uint64_t digest = trace_digest(d->trace, bytes);
    handshake_header before = slot->digest == digest ? *slot : (handshake_header){0};
    *slot = (handshake_header){digest, d->is_cut && (!before.digest || before.is_cut)};
    return before;
}

/* A game's id in another trust mode than the one that its key has proven. */
static bool is_impostor(trace *traffic, const wire_header *header)
{
    for (int trust = GHOST_TRUST_KEYED; traffic->settings.keys && trust <= GHOST_TRUST_SIGNED; trust++) {
        const trace_game *game =
            trust == (int)header->trust ? NULL : game_find(traffic, header->game, (ghost_trust)trust);
        if (game && game->authentic)
            return true;
    }
    return false;
}

static void find_recipient(trace_datagram *d)
{
    trace_game *game = game_find(d->trace, d->header->game, d->header->trust);
    d->recipient = game ? trace_find_peer(game, d->header->recipient) : NULL;
}

void datagram_count(const trace_datagram *d)
{
    trace_totals *totals = &d->trace->totals;
    totals->copies += d->is_copy || d->was_cut;
    totals->datagrams += !d->is_copy && !d->was_cut;
    if (d->is_cut && !d->is_copy)
        datagram_set_aside(d, SET_ASIDE_CUT);
    if (!d->was_cut)
        return;
    totals->set_aside[SET_ASIDE_CUT] -= totals->set_aside[SET_ASIDE_CUT] > 0;
    if (d->sender && d->header->number)
        d->sender->cut--;
}

/* Anyone can send junk under a peer's id. It is the peer's if it has its MAC or comes from its address, or,
 * for an implementation that never gets a datagram right, if it is framed as one and nobody else has that id.
 */
static void place_malformed(trace_datagram *d)
{
    trace *traffic = d->trace;
    const wire_header *header = d->header;
    d->is_copy = repeats_recent(traffic, d->bytes);
    if (d->is_copy) {
        datagram_count(d);
        return;
    }
    traffic->totals.malformed++;
    find_recipient(d);
    trace_game *game = game_find(traffic, header->game, header->trust);
    trace_peer *sender = game ? trace_find_peer(game, header->sender) : NULL;
    bool known = sender && sender->datagrams;
    bool at_home = known && !memcmp(&sender->address, &d->packet->source, sizeof d->packet->source);
    bool framed = header->length == d->bytes.size && header->trust <= GHOST_TRUST_SIGNED;
    if (d->authenticity != TRACE_AUTHENTIC && ((game && game->authentic) || (known ? !at_home : !framed))) {
        datagram_set_aside(d, SET_ASIDE_STRAY);
        return;
    }
    d->game = game_obtain(traffic, header->game, header->trust);
    d->sender = d->game ? peer_obtain(d->game, header->sender) : NULL;
    if (!d->sender)
        return;
    d->was_cut = d->sender->cut && link_completes_cut(d);
    datagram_count(d);
    if (!known)
        d->sender->address = d->packet->source;
}

static void place_unnumbered(trace_datagram *d)
{
    d->is_copy = repeats_recent(d->trace, d->bytes);
    d->was_cut = !d->is_copy && swap_header(d).is_cut;
    if (d->game && d->opened->kind == WIRE_JOIN) {
        d->sender = trace_find_peer(d->game, WIRE_NOBODY);
    } else if (d->game) {
        d->sender = peer_obtain(d->game, WIRE_SERVER);
        if (d->sender && !d->is_copy)
            d->sender->datagrams++;
    }
    find_recipient(d);
}

static void place_whole(trace_datagram *d)
{
    const wire_header *header = d->header;
    d->game = header->game ? game_obtain(d->trace, header->game, header->trust) : NULL;
    if (!header->number)
        place_unnumbered(d);
    else if (!d->game || !link_place(d))
        return;
    datagram_count(d);
    if (d->status == WIRE_UNKNOWN_CRITICAL && !d->is_copy)
        datagram_set_aside(d, SET_ASIDE_UNKNOWN_CRITICAL);
    if (header->trust == GHOST_TRUST_OPEN || d->is_copy)
        return;
    if (d->authenticity != TRACE_AUTHENTIC)
        d->trace->totals.unverified++;
    else if (d->sender)
        d->game->authentic = true;
}

trace_datagram open_datagram(trace *traffic, const trace_packet *packet, wire_bytes bytes)
{
    const wire_datagram *opened = packet->opened;
    wire_status status = WIRE_OK;
    if (!opened || opened->bytes.data != bytes.data || opened->bytes.size != bytes.size) {
        opened = &traffic->opened;
        traffic->opened.header = (wire_header){0};
        status = ghost_wire_open(bytes, &traffic->opened);
    }
    /* A recipient that knows the critical signal may read anything from it, so only its header counts. */
    bool readable = status == WIRE_OK;
    return (trace_datagram){.trace = traffic,
                            .packet = packet,
                            .bytes = opened->bytes,
                            .status = status,
                            .header = &opened->header,
                            .opened = opened,
                            .row = readable && opened->kind == WIRE_MATRIX ? &opened->matrix.row : NULL,
                            .is_readable = readable};
}

static void note_nonce(const trace_datagram *welcome)
{
    const uint8_t *nonce = welcome->opened->handshake.nonce;
    trace_peer *peer = welcome->recipient;
    peer->has_nonce = true;
    peer->nonce_packet = welcome->trace->packet;
    memcpy(peer->nonce, nonce, WIRE_NONCE_SIZE);
    nonce_holder *holder =
        id_map_obtain_named(welcome->trace, &welcome->game->nonces, nonce_name(nonce), sizeof *holder);
    if (holder && !holder->peer)
        holder->peer = peer;
}

void datagram_take(trace_datagram *d)
{
    TRACE_TELL(d->trace, datagram, d);
    bool is_distinct = d->link && !d->is_copy;
    if (!d->is_readable || (!is_distinct && !d->run))
        return;
    if (d->row)
        row_take(d);
    wire_each_signal(signal, d->opened)
        signal_take(d, signal);
    bool welcomes = !d->run && d->opened->kind == WIRE_WELCOME;
    if (welcomes && welcome_time_fits(d))
        peer_learn_game_time(d->sender, d->opened->handshake.elapsed);
    TRACE_TELL(d->trace, datagram_done, d);
    if (welcomes && !d->recipient->has_nonce)
        note_nonce(d);
    if (d->row && is_distinct)
        TRACE_TELL(d->trace, row, d->sender, d->time, d->row);
}

static void observe_whole(trace *traffic, const trace_packet *packet, wire_bytes bytes)
{
    const trace_settings *settings = &traffic->settings;
    trace_datagram d = open_datagram(traffic, packet, bytes);
    if (d.status == WIRE_FOREIGN)
        return;
    d.authenticity = settings->verify_mac ? settings->verify_mac(settings->keys, bytes.data, bytes.size)
                                          : trace_keys_test(settings->keys, d.header, bytes);
    if (d.authenticity == TRACE_UNVERIFIED && is_impostor(traffic, d.header))
        d.authenticity = TRACE_FORGED;
    if (d.authenticity == TRACE_FORGED) {
        traffic->totals.unauthentic++;
        datagram_set_aside(&d, SET_ASIDE_WRONG_MAC);
        find_recipient(&d);
    } else if (d.status == WIRE_MALFORMED) {
        place_malformed(&d);
    } else {
        place_whole(&d);
    }
    datagram_take(&d);
}

static void place_cut(trace_datagram *d)
{
    const wire_header *header = d->header;
    if (!header->number || !header->game || header->sender == WIRE_NOBODY ||
        header->recipient == WIRE_NOBODY) {
        d->is_copy = swap_header(d).digest != 0;
        datagram_count(d);
        return;
    }
    d->game = game_obtain(d->trace, header->game, header->trust);
    if (d->game && link_place(d))
        datagram_count(d);
}

static void observe_cut(trace *traffic, const trace_packet *packet, wire_bytes bytes)
{
    wire_header header = {0};
    wire_fault fault;
    trace_datagram d = {
        .trace = traffic, .packet = packet, .bytes = bytes, .header = &header, .is_cut = true};
    d.status = ghost_wire_read_header(bytes, &header, &fault);
    if (d.status == WIRE_FOREIGN)
        return;
    traffic->totals.truncated++;
    if (d.status == WIRE_OK && is_impostor(traffic, &header))
        d.authenticity = TRACE_FORGED;
    else if (d.status == WIRE_OK)
        place_cut(&d);
    if (d.status != WIRE_OK || d.authenticity == TRACE_FORGED)
        datagram_set_aside(&d, SET_ASIDE_CUT);
    datagram_take(&d);
}

/* Offload glues a flow's datagrams together. The first ends at its length if another begins there. */
size_t trace_first_datagram_size(const uint8_t *data, size_t captured, size_t size)
{
    size_t length = captured >= 6 ? wire_load_u16(data + 4) : 0;
    if (length <= WIRE_HEADER_SIZE || length + WIRE_HEADER_SIZE >= size)
        return size;
    return length + 3 > captured || !memcmp(data, data + length, 3) ? length : size;
}

bool trace_observe(trace *traffic, const trace_packet *packet)
{
    const uint8_t *data = packet->payload;
    size_t size = packet->size;
    size_t captured = packet->captured_size < size ? packet->captured_size : size;
    if (traffic->run)
        trace_fail(traffic, "a witness takes no captured packets");
    traffic->packet = packet->number;
    while (captured >= 3 && wire_load_u16(data) == WIRE_MAGIC && !traffic->failure[0]) {
        cache_trim(traffic, false);
        size_t length = trace_first_datagram_size(data, captured, size);
        if (length > captured) {
            observe_cut(traffic, packet, (wire_bytes){data, captured});
            break;
        }
        observe_whole(traffic, packet, (wire_bytes){data, length});
        data += length;
        size -= length;
        captured -= length;
    }
    return !traffic->failure[0];
}
