/* From a captured packet to distinct datagrams, and from those to the rules. */
#include "capture/rules.h"

static void judge_signal(sighting *s, const wire_item *item)
{
    wire_reader body = wire_reader_of(item->body);
    ghost_trust trust = s->header->trust;
    if (item->type == WIRE_MESSAGE) {
        wire_message message;
        ghost_wire_read_message(&body, trust, &message);
        deliver_judge_message(s, item->body, &message);
    } else if (item->type == WIRE_STATUS) {
        wire_status_record status;
        ghost_wire_read_status(&body, trust, &status);
        membership_judge_status(s, item->body, &status);
    } else if (item->type == WIRE_MEMBER) {
        wire_member member;
        ghost_wire_read_member(&body, trust, &member);
        membership_judge_member(s, &member);
    } else if (item->type == WIRE_GAME) {
        membership_judge_game(s, item->body);
    } else if (s->engine->witness) {
        return;
    } else if (item->type == WIRE_SUPPLY) {
        wire_supply supply;
        ghost_wire_read_supply(&body, &supply);
        forward_infer_supply(s, &supply);
    } else if (!ghost_wire_signal_name(item->type)) {
        judge_undecidable(&s->recipient->base, REQ_WIRE_5);
    }
}

static void judge_whole(sighting *s)
{
    bool inferring = !s->engine->witness;
    judge_held(&s->sender->base, REQ_WIRE_1);
    if (s->row)
        matrix_judge_row(s);
    if (s->row && inferring)
        matrix_infer(s);
    wire_reader signals = wire_reader_of(s->datagram->rest);
    for (wire_item item; wire_next_item(&signals, &item);)
        judge_signal(s, &item);
    if (!s->row) {
        if (inferring)
            bootstrap_infer(s);
        return;
    }
    membership_judge_leaver(s);
    if (inferring) {
        deliver_infer(s);
        forward_infer(s);
        membership_infer(s);
    }
    layer_row(&s->sender->base, s->time, s->row);
}

void capture_datagram(game_record *game, const judge_packet *packet, const wire_header *header,
                      const wire_datagram *datagram)
{
    judge *engine = game->base.engine;
    sighting s = {.engine = engine,
                  .game = game,
                  .sender = peer_obtain(game, header->sender),
                  .recipient = peer_obtain(game, header->recipient),
                  .header = header,
                  .datagram = datagram,
                  .row = datagram && datagram->kind == WIRE_MATRIX ? &datagram->matrix.row : NULL,
                  .contents.mark = WIRE_NO_ENTRY};
    if (!s.sender || !s.recipient || !history_obtain(s.sender))
        return;
    s.link = link_obtain(s.sender, s.recipient);
    s.back = link_find(s.recipient, header->sender);
    if (!s.link)
        return;
    if (!link_judge_order(&s)) {
        engine->totals.copies++;
        return;
    }
    engine->totals.datagrams++;
    s.sender->datagrams++;
    if (s.time >= s.sender->clock)
        s.sender->address = packet->source;
    link_judge_rate(&s);
    if (!engine->witness)
        link_infer_echo(&s);
    if (datagram)
        judge_whole(&s);
    else
        judge_undecidable(&s.sender->base, REQ_WIRE_1);
}

/* For what has no number to tell a copy by. */
static bool is_first_copy(judge *engine, wire_bytes bytes)
{
    uint64_t digest = digest_of(bytes);
    uint64_t *slot = &engine->handshakes[digest % RECENT_HANDSHAKES];
    bool first = *slot != digest;
    *slot = digest;
    engine->totals.copies += !first;
    return first;
}

/* What a recipient made of a datagram that it must drop cannot be seen. */
static void note_undecidable_drop(judge *engine, const wire_header *header, requirement_id rule)
{
    game_record *game = game_find(engine, header->game, header->trust);
    judge_peer *recipient = game ? judge_find_peer(&game->base, header->recipient) : NULL;
    if (recipient)
        judge_undecidable(recipient, rule);
}

/* Anyone can send junk under a peer's id. It is the peer's if it has its MAC or comes from its address, or,
 * for an implementation that never gets a datagram right, if it is framed as one and nobody else has that id.
 */
static void judge_malformed(judge *engine, const judge_packet *packet, const wire_datagram *datagram,
                            bool authentic)
{
    const wire_header *header = &datagram->header;
    if (!is_first_copy(engine, datagram->bytes))
        return;
    engine->totals.malformed++;
    note_undecidable_drop(engine, header, REQ_WIRE_2);
    game_record *game = game_find(engine, header->game, header->trust);
    peer_record *sender = game ? id_map_get(&game->peers, header->sender) : NULL;
    bool known = sender && sender->datagrams;
    bool at_home = known && !memcmp(&sender->address, &packet->source, sizeof packet->source);
    bool framed = header->length == datagram->bytes.size && header->trust <= GHOST_TRUST_SIGNED;
    if (!authentic && ((game && game->authentic) || (known ? !at_home : !framed))) {
        engine->lacks.strays++;
        return;
    }
    game = game_obtain(engine, header->game, header->trust);
    sender = game ? peer_obtain(game, header->sender) : NULL;
    if (!sender)
        return;
    engine->totals.datagrams++;
    if (!known)
        sender->address = packet->source;
    const char *signal = ghost_wire_signal_name(datagram->faulty_signal);
    judge_violated(&sender->base, REQ_WIRE_1, 0, "its datagram of %zu bytes to %u is malformed: %s%s%s %s",
                   datagram->bytes.size, header->recipient, signal ? signal : "", signal ? ": " : "",
                   datagram->fault.field, datagram->fault.problem);
}

/* A game's id in another trust mode than the one that its key has proven. */
static bool is_impostor(judge *engine, const wire_header *header)
{
    for (int trust = GHOST_TRUST_KEYED; engine->settings.keys && trust <= GHOST_TRUST_SIGNED; trust++) {
        const game_record *game =
            trust == (int)header->trust ? NULL : game_find(engine, header->game, (ghost_trust)trust);
        if (game && game->authentic)
            return true;
    }
    return false;
}

static void observe_whole(judge *engine, const judge_packet *packet, wire_bytes bytes)
{
    wire_datagram datagram;
    datagram.header = (wire_header){0};
    wire_status status = ghost_wire_open(bytes, &datagram);
    const wire_header *header = &datagram.header;
    if (status == WIRE_FOREIGN)
        return;
    judge_authenticity authenticity =
        engine->settings.verify_mac(engine->settings.keys, bytes.data, bytes.size);
    bool authentic = authenticity == JUDGE_AUTHENTIC;
    if (authenticity == JUDGE_FORGED || (!authentic && is_impostor(engine, header))) {
        engine->totals.unauthentic++;
        note_undecidable_drop(engine, header, REQ_KEYED_2);
        return;
    }
    if (status == WIRE_MALFORMED) {
        judge_malformed(engine, packet, &datagram, authentic);
        return;
    }
    uint64_t before = engine->totals.datagrams;
    game_record *game = header->game ? game_obtain(engine, header->game, header->trust) : NULL;
    if (!header->number && is_first_copy(engine, bytes)) {
        engine->totals.datagrams++;
        if (game)
            bootstrap_infer_unnumbered(game, &datagram);
    } else if (header->number && game) {
        /* A recipient that knows the critical signal may read anything from it: only the header is judged. */
        capture_datagram(game, packet, header, status == WIRE_OK ? &datagram : NULL);
    }
    if (status == WIRE_UNKNOWN_CRITICAL)
        note_undecidable_drop(engine, header, REQ_WIRE_4);
    if (header->trust == GHOST_TRUST_OPEN || engine->totals.datagrams == before)
        return;
    engine->totals.unverified += !authentic;
    judge_peer *sender = game ? judge_find_peer(&game->base, header->sender) : NULL;
    if (sender && authentic) {
        game->authentic = true;
        judge_held(sender, REQ_KEYED_1);
    } else if (sender) {
        judge_undecidable(sender, REQ_KEYED_1);
    }
}

static void observe_cut(judge *engine, const judge_packet *packet, wire_bytes bytes)
{
    wire_header header;
    wire_fault fault;
    wire_status status = ghost_wire_read_header(bytes, &header, &fault);
    if (status == WIRE_FOREIGN)
        return;
    engine->totals.truncated++;
    if (status != WIRE_OK || is_impostor(engine, &header))
        return;
    if (!header.number || !header.game || header.sender == WIRE_NOBODY || header.recipient == WIRE_NOBODY) {
        engine->totals.datagrams += is_first_copy(engine, bytes);
        return;
    }
    game_record *game = game_obtain(engine, header.game, header.trust);
    if (game)
        capture_datagram(game, packet, &header, NULL);
}

/* Offload glues a flow's datagrams together. The first ends at its length if another begins there. */
size_t judge_first_datagram_size(const uint8_t *data, size_t captured, size_t size)
{
    size_t length = captured >= 6 ? wire_load_u16(data + 4) : 0;
    if (length <= WIRE_HEADER_SIZE || length + WIRE_HEADER_SIZE >= size)
        return size;
    return length + 3 > captured || !memcmp(data, data + length, 3) ? length : size;
}

bool judge_observe(judge *engine, const judge_packet *packet)
{
    const uint8_t *data = packet->payload;
    size_t size = packet->size;
    size_t captured = packet->captured_size < size ? packet->captured_size : size;
    if (engine->witness)
        engine_fail(engine, "a witness takes no captured packets");
    engine->packet = packet->number;
    while (captured >= 3 && wire_load_u16(data) == WIRE_MAGIC && !engine->failure[0]) {
        cache_trim(engine, false);
        size_t length = judge_first_datagram_size(data, captured, size);
        if (length > captured) {
            observe_cut(engine, packet, (wire_bytes){data, captured});
            break;
        }
        observe_whole(engine, packet, (wire_bytes){data, length});
        data += length;
        size -= length;
        captured -= length;
    }
    return !engine->failure[0];
}
