/* Carries one datagram into a form. Keys, signatures and MACs are left blank, since playing makes them. */
#include "case/seal.h"
#include "transform/mapping.h"

enum {
    LENGTH_OFFSET = 4,
    BINDING_GROWTH = 24,  /* what playing may add to a datagram */
    LATELY_HEARD = 100000 /* a row that is relayed this soon after its owner's own says nothing new */
};

static const uint8_t blank[WIRE_SIGNATURE_SIZE];

typedef struct rewriter {
    mapping *map;
    const case_packet *packet;
    const wire_datagram *plain;
    bool becomes_signed;
    bool failed;
    wire_writer out;
} rewriter;

/* places[i] is where column i goes. */
static wire_row map_row(mapping *map, ghost_peer_id owner, const wire_row *row, uint8_t *places)
{
    wire_row mapped = {.version = map_number(map, NUMBER_VERSION, owner, row->version), .count = row->count};
    ghost_peer_id ids[WIRE_MAX_COLUMNS];
    for (size_t i = 0; i < row->count; i++)
        ids[i] = map_id(map, row->peers[i]);
    for (size_t i = 0; i < row->count; i++) {
        places[i] = 0;
        for (size_t j = 0; j < row->count; j++)
            places[i] += ids[j] < ids[i];
        mapped.peers[places[i]] = ids[i];
        mapped.entries[places[i]] = map_number(map, NUMBER_MESSAGE, row->peers[i], row->entries[i]);
    }
    return mapped;
}

static void write_matrix(rewriter *work)
{
    mapping *map = work->map;
    const wire_matrix *matrix = &work->plain->matrix;
    const wire_row *plain = &matrix->row;
    uint8_t places[WIRE_MAX_COLUMNS];
    wire_row own = map_row(map, work->plain->header.sender, plain, places);
    uint64_t heard = 0;
    for (size_t i = 0; i < plain->count; i++)
        heard |= (matrix->heard >> i & 1) << places[i];

    wire_relayed_row relayed[WIRE_MAX_COLUMNS];
    uint64_t owners = 0;
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, plain, &row);) {
        wire_relayed_row *mapped = &relayed[places[row.owner]];
        mapped->owner = places[row.owner];
        owners |= UINT64_C(1) << mapped->owner;
        for (size_t i = 0; i < plain->count; i++)
            mapped->entries[places[i]] = map_number(map, NUMBER_MESSAGE, plain->peers[i], row.entries[i]);
        const mapped_peer *owner = mapping_peer(map, plain->peers[row.owner]);
        map->rows_tell_more |=
            work->packet->binding.keep_rows || !owner || map->now - owner->last_sent > LATELY_HEARD;
    }
    size_t start = ghost_wire_begin_matrix(&work->out, &own, heard);
    for (size_t i = 0; i < plain->count; i++)
        if (owners >> i & 1)
            work->failed |= !ghost_wire_write_relayed_row(&work->out, &own, &relayed[i]);
    work->failed |= !ghost_wire_end_item(&work->out, start);
}

static wire_cell map_timed_cell(mapping *map, wire_cell cell)
{
    return (wire_cell){map_cell(map, cell.at), map_frame(map, cell.frame)};
}

static bool write_handshake(rewriter *work)
{
    mapping *map = work->map;
    wire_handshake handshake = work->plain->handshake;
    wire_key_pair pair;
    if (handshake.type == WIRE_JOIN) {
        handshake.application ^= map->application_mask;
        if (work->becomes_signed) {
            seal_key_pair(wire_load_u16(handshake.nonce + WIRE_NONCE_SIZE - 2), false, &pair);
            handshake.key = pair.public_key;
        }
    } else if (handshake.type == WIRE_WELCOME) {
        if (map->surveying)
            map->elapsed = min_of(map->elapsed, handshake.elapsed - map->now);
        handshake.elapsed += map->later;
    } else if (handshake.type == WIRE_REFRESH) {
        handshake.known = map_set(map, &handshake.known);
        if (handshake.has_cell)
            handshake.cell = map_timed_cell(map, handshake.cell);
    }
    return ghost_wire_write_handshake(&work->out, &handshake);
}

static bool write_message(rewriter *work, wire_message message)
{
    uint8_t buffer[CASE_MAX_DATAGRAM];
    if (message.channel == WIRE_CHANNEL_GHOST) {
        wire_writer payload = wire_writer_of(buffer, sizeof buffer);
        work->failed |= !map_ghost_message(work->map, &message, &payload);
        message.payload = (wire_bytes){buffer, payload.size};
    }
    message.number = map_number(work->map, NUMBER_MESSAGE, message.origin, message.number);
    message.origin = map_id(work->map, message.origin);
    message.signature = work->becomes_signed ? blank : message.signature;
    return ghost_wire_write_message(&work->out, &message);
}

static int by_peer(const void *a, const void *b)
{
    return order_of(((const wire_mark *)a)->peer, ((const wire_mark *)b)->peer);
}

static bool write_status(rewriter *work, const wire_signal *signal)
{
    mapping *map = work->map;
    wire_status_record status;
    uint8_t places[WIRE_MAX_COLUMNS];
    ghost_wire_get_status(work->plain, signal, &status);
    const mapped_peer *owner = mapping_peer(map, status.owner);
    if (owner && !owner->is_in_roster && status.owner != work->plain->header.sender)
        map->not_signed = "it passes on a stranger's STATUS, whose key may be unknown";
    status.serial = map_number(map, NUMBER_SERIAL, status.owner, status.serial);
    status.time += map->later;
    if (status.has_cell)
        status.cell = map_timed_cell(map, status.cell);
    status.row = map_row(map, status.owner, &status.row, places);
    for (wire_mark *mark = status.marks; mark < status.marks + status.mark_count; mark++) {
        mark->peer = map_id(map, mark->peer);
        mark->number = map_number(map, NUMBER_MESSAGE, status.owner, mark->number);
    }
    qsort(status.marks, status.mark_count, sizeof *status.marks, by_peer);
    status.owner = map_id(map, status.owner);
    status.signature = work->becomes_signed ? blank : status.signature;
    return ghost_wire_write_status(&work->out, &status);
}

static bool write_game(rewriter *work, const wire_signal *signal)
{
    wire_game game;
    ghost_wire_get_game(work->plain, signal, &game);
    const ghost_game *given = &game.parameters;
    const ghost_game *named = &work->map->plain->subject.game;
    if (work->plain->kind == WIRE_WELCOME &&
        (given->cell_size != named->cell_size || given->member_timeout != named->member_timeout ||
         ghost_game_is_pipelined(given) != ghost_game_is_pipelined(named) ||
         (given->mode &&
          (given->frame_period != named->frame_period || given->clock_lead != named->clock_lead))))
        mapping_bar_contents(work->map, "a WELCOME has another GAME than the case's");
    game.parameters = map_game(work->map, game.parameters);
    game.server_key = work->becomes_signed ? blank : game.server_key;
    return ghost_wire_write_game(&work->out, &game);
}

static bool write_member(rewriter *work, wire_member member)
{
    member.peer = map_id(work->map, member.peer);
    if (member.has_address)
        member.address = map_address(work->map, &member.address);
    if (member.has_cell)
        member.cell = map_timed_cell(work->map, member.cell);
    if (work->becomes_signed)
        member.key = member.certificate = blank;
    return ghost_wire_write_member(&work->out, &member);
}

static int by_link(const void *a, const void *b)
{
    return order_of(((const wire_link *)a)->peer, ((const wire_link *)b)->peer);
}

static bool write_hint(rewriter *work, const wire_signal *signal)
{
    mapping *map = work->map;
    if (signal->type == WIRE_SUPPLY) {
        wire_supply supply = {map_id(map, signal->supply.origin),
                              map_number(map, NUMBER_MESSAGE, signal->supply.origin, signal->supply.oldest)};
        return ghost_wire_write_supply(&work->out, &supply);
    }
    if (signal->type == WIRE_RELAY) {
        wire_set origins;
        ghost_wire_get_relay(signal, &origins);
        origins = map_set(map, &origins);
        return ghost_wire_write_set_item(&work->out, WIRE_RELAY, &origins);
    }
    wire_links links;
    ghost_wire_get_links(signal, &links);
    for (size_t i = 0; i < links.count; i++)
        links.links[i].peer = map_id(map, links.links[i].peer);
    qsort(links.links, links.count, sizeof *links.links, by_link);
    return ghost_wire_write_links(&work->out, &links);
}

static bool write_signal(rewriter *work, const wire_signal *signal)
{
    switch (signal->type) {
    case WIRE_MESSAGE:
        return write_message(work, signal->message);
    case WIRE_STATUS:
        return write_status(work, signal);
    case WIRE_GAME:
        return write_game(work, signal);
    case WIRE_MEMBER:
        return write_member(work, signal->member);
    case WIRE_SUPPLY:
    case WIRE_LINKS:
    case WIRE_RELAY:
        return write_hint(work, signal);
    default:
        if (ghost_wire_signal_name(signal->type))
            mapping_bar_contents(work->map, "it has a signal that no transformation knows");
        return ghost_wire_write_item(&work->out, signal->type, signal->body.data, signal->body.size);
    }
}

/* GAME comes before the certificates that vouch for it. The bystanders come next, so that the case's own
 * peers get the later places. */
static void write_roster(rewriter *work)
{
    const mapping *map = work->map;
    const wire_datagram *plain = work->plain;
    wire_each_signal(signal, plain)
        if (signal->type != WIRE_MEMBER)
            work->failed |= !write_signal(work, signal);
    for (size_t i = 0; i < map->silent.count; i++)
        work->failed |= !write_member(work, (wire_member){.peer = map->silent.ids[i]});
    for (size_t i = 0; i < plain->signal_count; i++) {
        const wire_signal *signal = &plain->signals[map->reverses_roster ? plain->signal_count - 1 - i : i];
        if (signal->type == WIRE_MEMBER)
            work->failed |= !write_member(work, signal->member);
    }
}

/* SIGNED-3: a stranger shows its certificate, before all that needs its key. */
static void introduce_sender(rewriter *work, case_binding *binding)
{
    const mapped_peer *sender = mapping_peer(work->map, work->plain->header.sender);
    if (!sender || sender->is_in_roster)
        return;
    work->failed |= !write_member(work, (wire_member){.peer = sender->id});
    binding->now <<= 1;
    binding->sample <<= 1;
    binding->keep_echo <<= 1;
}

static wire_header map_header(mapping *map, wire_header header)
{
    header.game = map_game_id(map, header.game);
    header.number = map_number(map, NUMBER_DATAGRAM, header.sender, header.number);
    header.sender = map_id(map, header.sender);
    header.recipient = map_id(map, header.recipient);
    header.timestamp += (uint32_t)map->later;
    header.echo_timestamp += header.echo_number ? (uint32_t)map->later : 0;
    return header;
}

static void survey_datagram(mapping *map, const case_packet *packet, const wire_datagram *datagram)
{
    ghost_trust trust = datagram->header.trust;
    if (trust != map->plain->subject.trust || packet->binding.verbatim)
        mapping_bar(map, ASPECT_TRUST, "it has a datagram in another mode, or one that is sent verbatim");
    if (trust != GHOST_TRUST_OPEN && packet->binding.verbatim)
        mapping_bar_contents(map, "it has a MAC that is sent verbatim");
    if (packet->binding.fixed_samples)
        map->no_company = "its samples are tied to the messages that the implementation issues";
    map->hears_peers |= datagram->kind == WIRE_MATRIX;
    bool is_first_welcome = datagram->kind == WIRE_WELCOME && !map->welcomes++;
    if (datagram->kind == WIRE_WELCOME)
        map->last_welcome = packet->time;
    wire_set introduced = {0};
    wire_each_signal(signal, datagram) {
        map->signatures += signal->type == WIRE_MESSAGE || signal->type == WIRE_STATUS;
        if (signal->type != WIRE_MEMBER || datagram->kind != WIRE_WELCOME)
            continue;
        if (ghost_wire_set_has(&introduced, signal->member.peer))
            mapping_bar(map, ASPECT_ROSTER, "a WELCOME introduces a peer twice");
        ghost_wire_set_add(&introduced, signal->member.peer);
        mapped_peer *listed = is_first_welcome ? mapping_peer(map, signal->member.peer) : NULL;
        if (listed)
            listed->is_in_roster = true;
    }
    mapped_peer *sender = mapping_peer(map, datagram->header.sender);
    if (sender)
        sender->last_sent = packet->time;
}

bool map_packet(mapping *map, const case_packet *packet, case_packet *out, uint8_t buffer[CASE_MAX_DATAGRAM])
{
    *out = *packet;
    out->source = map_address(map, &packet->source);
    out->destination = map_address(map, &packet->destination);
    if (packet->binding.alter.bits || packet->binding.corrupt.bits)
        mapping_bar_contents(map, "it flips bits at a fixed place in a datagram");
    wire_datagram datagram;
    wire_status status = ghost_wire_open(packet->bytes, &datagram);
    /* A malformed one is dropped whatever it names. */
    if (status != WIRE_OK && status != WIRE_UNKNOWN_CRITICAL)
        return true;
    if (map->surveying)
        survey_datagram(map, packet, &datagram);

    wire_header header = map_header(map, datagram.header);
    bool is_starter = map->starter && datagram.header.sender == map->starter;
    if (is_starter || header.trust == map->plain->subject.trust)
        header.trust = map->trust;
    rewriter work = {.map = map,
                     .packet = packet,
                     .plain = &datagram,
                     .becomes_signed =
                         header.trust == GHOST_TRUST_SIGNED && datagram.header.trust != header.trust,
                     .out = ghost_wire_begin_datagram(buffer, &header)};
    size_t mac_size = GHOST_MAX_DATAGRAM - work.out.capacity;
    work.out.capacity = CASE_MAX_DATAGRAM - mac_size;
    if (datagram.kind == WIRE_MATRIX)
        write_matrix(&work);
    else
        work.failed |= !write_handshake(&work);
    if (work.becomes_signed && datagram.kind == WIRE_MATRIX)
        introduce_sender(&work, &out->binding);
    if (datagram.kind == WIRE_WELCOME && (map->reverses_roster || map->silent.count || work.becomes_signed)) {
        write_roster(&work);
    } else {
        wire_each_signal(signal, &datagram)
            work.failed |= !write_signal(&work, signal);
    }
    if (work.becomes_signed && datagram.kind == WIRE_WELCOME) /* SIGNED-1 */
        work.failed |= !write_member(&work, (wire_member){.peer = datagram.header.recipient});

    size_t size = work.out.size + mac_size;
    if (packet->binding.verbatim && datagram.header.trust != GHOST_TRUST_OPEN)
        return true;
    memset(buffer + work.out.size, 0, mac_size);
    wire_store_u16(buffer + LENGTH_OFFSET, (uint16_t)size);
    out->bytes = (wire_bytes){buffer, size};
    if (size > packet->bytes.size && size + BINDING_GROWTH > GHOST_MAX_DATAGRAM)
        return false;
    return !work.failed && ghost_wire_open(out->bytes, &datagram) == status;
}
