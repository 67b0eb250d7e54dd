/* Writes the datagrams of a case, recorded or made up. No address, nonce, key, signature or MAC is carried
 * over. */
#include "excerpt/builder.h"
#include "support/address.h"

enum {
    TEMPLATE_SEARCH = 256,
    /* An echo can be this much longer once it is bound. A message that no longer fitted would be lost for
     * good. */
    ECHO_GROWTH = 6
};

static const uint8_t zeros[GHOST_MAX_DATAGRAM];

static const uint8_t *blank_if_signed(const packet_writer *datagram)
{
    return datagram->build->game->trust == GHOST_TRUST_SIGNED ? zeros : NULL;
}

static wire_bytes kept_or_blank(const builder *build, wire_bytes bytes)
{
    return (wire_bytes){build->part->anonymous ? zeros : bytes.data, bytes.size};
}

static void plan(builder *build, planned_packet planned)
{
    planned.order = build->packets.count;
    planned.packet.destination = build->test->subject.address;
    planned.packet.bytes.data =
        arena_copy(&build->test->memory, planned.packet.bytes.data, planned.packet.bytes.size);
    planned_packet *added = planned.packet.bytes.data ? list_add(&build->packets) : NULL;
    if (added)
        *added = planned;
    build->out_of_memory |= !added;
}

/* The sender's last datagram to arrive by then, or else its first. */
static const recorded_datagram *template_of(const recorded_peer *sender, ghost_time time)
{
    size_t rank = list_rank(&sender->incoming, arrival, time);
    for (size_t back = 1; back <= rank && back <= TEMPLATE_SEARCH; back++) {
        const recorded_datagram *each = &sender->incoming.items[rank - back];
        if (each->kind != ARRIVAL_LOST && each->arrival <= time)
            return each;
    }
    return sender->incoming.count ? &sender->incoming.items[rank ? rank - 1 : 0] : NULL;
}

static wire_row plainest_row(ghost_peer_id owner, ghost_peer_id subject)
{
    return (wire_row){.count = 2,
                      .own = owner > subject,
                      .peers = {owner < subject ? owner : subject, owner < subject ? subject : owner}};
}

static wire_matrix matrix_at(const recording *game, const recorded_peer *owner, ghost_time time,
                             int64_t own_entry)
{
    const recorded_datagram *like = template_of(owner, time);
    wire_matrix matrix;
    wire_status_record status;
    if (!like || !matrix_of(like, &matrix)) {
        matrix.row =
            status_at(game, owner, time, &status) ? status.row : plainest_row(owner->id, game->subject->id);
        matrix.heard =
            (UINT64_MAX >> (WIRE_MAX_COLUMNS - matrix.row.count)) & ~(UINT64_C(1) << matrix.row.own);
    }
    if (own_entry >= 0)
        matrix.row.entries[matrix.row.own] = (uint32_t)own_entry;
    return matrix;
}

static void begin_header(packet_writer *datagram, uint32_t number, uint32_t timestamp)
{
    const recording *game = datagram->build->game;
    wire_header header = {.trust = game->trust,
                          .game = game->id,
                          .sender = datagram->sender->id,
                          .recipient = number ? game->subject->id : WIRE_NOBODY,
                          .number = number,
                          .timestamp = timestamp};
    if (datagram->original)
        header = header_of(datagram->original);
    datagram->out = ghost_wire_begin_datagram(datagram->bytes, &header);
    datagram->signal_count = 1;
    datagram->binding = (case_binding){0};
}

static void add_game(packet_writer *datagram)
{
    const recording *game = datagram->build->game;
    wire_game body = {.parameters = game->parameters};
    wire_reader recorded = wire_reader_of(game->game_body);
    if (game->game_body.data)
        ghost_wire_read_game(&recorded, game->trust, &body);
    body.server_key = blank_if_signed(datagram);
    body.extension = kept_or_blank(datagram->build, body.extension);
    datagram->signal_count += ghost_wire_write_game(&datagram->out, &body);
}

static void write_member(packet_writer *datagram, wire_member member)
{
    member.key = member.certificate = blank_if_signed(datagram);
    datagram->signal_count += ghost_wire_write_member(&datagram->out, &member);
}

void packet_begin(packet_writer *datagram, builder *build, const recorded_peer *sender, ghost_time time,
                  int64_t own_entry)
{
    const recording *game = build->game;
    datagram->build = build;
    datagram->sender = sender;
    datagram->original = NULL;
    datagram->time = time;
    datagram->own_entry = own_entry;
    const recorded_datagram *like = sender == game->server ? NULL : template_of(sender, time);
    begin_header(datagram, 1, (uint32_t)(like ? like->sent + min_of(time - like->arrival, 0) : time));
    datagram->binding.lag = like ? round_trip_of(like) : 0;
    if (sender != game->server) {
        wire_matrix matrix = matrix_at(game, sender, time, own_entry);
        ghost_wire_end_item(&datagram->out,
                            ghost_wire_begin_matrix(&datagram->out, &matrix.row, matrix.heard));
        return;
    }
    ghost_wire_write_handshake(&datagram->out, &(wire_handshake){.type = WIRE_WELCOME, .elapsed = time});
    add_game(datagram);
    if (game->trust == GHOST_TRUST_SIGNED)
        write_member(datagram, (wire_member){.peer = game->subject->id});
}

void packet_end(packet_writer *datagram)
{
    const recorded_datagram *original = datagram->original;
    const recorded_datagram *like = original ? original : template_of(datagram->sender, datagram->time);
    uint8_t key[GHOST_KEY_SIZE];
    case_game_key(key);
    size_t size = ghost_wire_end_datagram(&datagram->out, key);
    case_packet packet = {
        .time = datagram->time,
        .source = stand_in_address(datagram->build->game, datagram->sender->id, like ? like->address : 0),
        .bytes = {datagram->bytes, size},
        .binding = datagram->binding};
    plan(datagram->build, (planned_packet){.packet = packet,
                                           .sender = datagram->sender->id,
                                           .number = original ? original->number : 0});
}

static void make_room(packet_writer *datagram, size_t body_size)
{
    if (wire_item_size(body_size) <= wire_room(&datagram->out))
        return;
    packet_end(datagram);
    packet_begin(datagram, datagram->build, datagram->sender, datagram->time, datagram->own_entry);
}

/* Whether the subject had opened its frame when the reveal came. If not, its sender did not wait. */
static bool answers_subject(const builder *build, const wire_ghost_message *reveal, ghost_time time)
{
    const recorded_peer *subject = build->game->subject;
    if (time < build->begin || !ghost_wire_set_has(&reveal->active, subject->id))
        return false;
    for (size_t rank = list_rank(&subject->messages, had_by, time); rank; rank--) {
        wire_ghost_message own;
        if (read_ghost(subject, &subject->messages.items[rank - 1], &own))
            return unwrap(own.timestamp, time) < time &&
                   (reveal->pipelined ? own.frame >= reveal->reveals[reveal->reveal_count - 1].frame
                                      : own.frame == reveal->frame);
    }
    return false;
}

void packet_add_message(packet_writer *datagram, const recorded_peer *origin, const recorded_message *message)
{
    const builder *build = datagram->build;
    uint8_t buffer[GHOST_MAX_PAYLOAD];
    wire_message written = {.origin = origin->id,
                            .number = (uint32_t)message->number,
                            .channel = message->channel,
                            .payload = build->part->anonymous
                                           ? blank_payload(build->game, origin, message, buffer)
                                           : message->payload,
                            .signature = blank_if_signed(datagram)};
    size_t growth = build->game->plays_ghost ? ECHO_GROWTH * datagram->signal_count : 0;
    make_room(datagram, growth + 3 + wire_var_size(written.number) + written.payload.size +
                            (written.signature ? WIRE_SIGNATURE_SIZE : 0));
    wire_ghost_message ghost;
    if (read_ghost(origin, message, &ghost) && has_reveal(&ghost) && datagram->signal_count < 64 &&
        !answers_subject(build, &ghost, datagram->time))
        datagram->binding.now |= UINT64_C(1) << datagram->signal_count;
    datagram->signal_count += ghost_wire_write_message(&datagram->out, &written);
}

void packet_add_ghost_message(packet_writer *datagram, int64_t number, const wire_ghost_message *ghost)
{
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ghost_wire_write_ghost_message(&writer, ghost);
    recorded_message message = {
        .number = number, .payload = {bytes, writer.size}, .channel = WIRE_CHANNEL_GHOST};
    packet_add_message(datagram, datagram->sender, &message);
}

void packet_add_member(packet_writer *datagram, const recorded_peer *peer)
{
    const recording *game = datagram->build->game;
    const recorded_datagram *like = template_of(peer, datagram->time);
    wire_member member = {.peer = peer->id,
                          .has_address = true,
                          .address = stand_in_address(game, peer->id, like ? like->address : 0)};
    wire_status_record status;
    if (game->parameters.cell_size) {
        member.has_cell = true;
        member.cell =
            status_at(game, peer, max_of(datagram->time, datagram->build->begin), &status) && status.has_cell
                ? status.cell
                : (wire_cell){datagram->build->test->subject.cell, 0};
    }
    make_room(datagram, CASE_LARGEST_MEMBER);
    write_member(datagram, member);
}

static void write_status(packet_writer *datagram, wire_status_record *status)
{
    status->extension = kept_or_blank(datagram->build, status->extension);
    status->signature = blank_if_signed(datagram);
    if (!ghost_wire_write_status(&datagram->out, status)) {
        make_room(datagram, GHOST_MAX_DATAGRAM);
        ghost_wire_write_status(&datagram->out, status);
    }
    datagram->signal_count++;
}

void packet_add_mark(packet_writer *datagram, const recorded_peer *owner, int64_t serial, wire_mark mark,
                     bool leaving)
{
    const builder *build = datagram->build;
    const recording *game = build->game;
    wire_status_record status;
    if (!status_at(game, owner, max_of(datagram->time, build->begin), &status))
        status = (wire_status_record){.plays_ghost = game->plays_ghost,
                                      .ghost = game->ghost,
                                      .has_cell = build->test->subject.has_cell,
                                      .cell.at = build->test->subject.cell};
    status.owner = owner->id;
    status.serial = (uint32_t)min_of(max_of(serial, 1), WIRE_MAX_SERIAL);
    status.time = datagram->time;
    status.leaving = leaving;
    status.row =
        matrix_at(game, owner, datagram->time, owner == datagram->sender ? datagram->own_entry : -1).row;
    status.extension.size = 0;
    status.mark_count = 1;
    status.marks[0] = mark;
    write_status(datagram, &status);
}

static size_t which_address(const recorded_peer *peer, const ghost_address *address)
{
    for (size_t i = 0; i < peer->address_count; i++)
        if (address_equal(&peer->addresses[i], address))
            return i;
    return 0;
}

static void copy_peers_signal(packet_writer *datagram, const wire_datagram *recorded,
                              const wire_signal *signal)
{
    const recording *game = datagram->build->game;
    const recorded_peer *peer = find_peer(game, peer_of_signal(signal));
    if (is_absent(datagram->build, peer->id))
        return;
    if (signal->type == WIRE_MEMBER) {
        wire_member member = signal->member;
        member.address = stand_in_address(game, peer->id, which_address(peer, &member.address));
        write_member(datagram, member);
    } else if (peer == game->subject) {
        return; /* what the recorded subject made is not the implementation's */
    } else if (signal->type == WIRE_STATUS) {
        wire_status_record status;
        ghost_wire_get_status(recorded, signal, &status);
        write_status(datagram, &status);
    } else if (signal->message.number > *replaced_of(datagram->build, peer->id)) {
        packet_add_message(datagram, peer, find_message(peer, signal->message.number));
    }
}

void plan_recorded(builder *build, const recorded_peer *sender, const recorded_datagram *original)
{
    packet_writer datagram = {
        .build = build, .sender = sender, .original = original, .time = original->arrival, .own_entry = -1};
    wire_datagram read;
    ghost_wire_open(original->bytes, &read);
    begin_header(&datagram, 1, 0);
    if (read.kind == WIRE_MATRIX) {
        datagram.binding.lag = round_trip_of(original);
        datagram.binding.no_needless = ghost_wire_find_signal(&read, WIRE_MESSAGE) != NULL;
        wire_write_bytes(&datagram.out, read.first_signal.data, read.first_signal.size);
    } else {
        ghost_wire_write_handshake(&datagram.out,
                                   &(wire_handshake){.type = read.kind, .elapsed = read.handshake.elapsed});
    }
    wire_each_signal(signal, &read) {
        wire_bytes body =
            ghost_wire_signal_name(signal->type) ? signal->body : kept_or_blank(build, signal->body);
        if (peer_of_signal(signal))
            copy_peers_signal(&datagram, &read, signal);
        else if (signal->type == WIRE_GAME)
            add_game(&datagram);
        else
            datagram.signal_count += ghost_wire_write_item(&datagram.out, signal->type, body.data, body.size);
    }
    packet_end(&datagram);
}

/* Nobody can say what is private in one that is malformed, so only its header may be kept. */
void plan_stray(builder *build, const recorded_datagram *stray)
{
    uint8_t bytes[CASE_MAX_DATAGRAM] = {0};
    memcpy(bytes, stray->bytes.data, build->part->anonymous ? WIRE_HEADER_SIZE : stray->bytes.size);
    case_packet packet = {.time = stray->arrival,
                          .source = stand_in_address(build->game, stray->other, 0),
                          .bytes = {bytes, stray->bytes.size}};
    plan(build, (planned_packet){.packet = packet, .number = -1});
}

void plan_challenge(builder *build)
{
    packet_writer datagram = {
        .build = build, .sender = build->game->server, .time = build->welcomed - JOIN_TIME / 2};
    begin_header(&datagram, 0, (uint32_t)max_of(datagram.time, 0));
    ghost_wire_write_handshake(&datagram.out,
                               &(wire_handshake){.type = WIRE_CHALLENGE, .cookie = "a test cookie"});
    if (is_pipelined(build->game))
        ghost_wire_write_item(&datagram.out, WIRE_PIPELINE, NULL, 0);
    packet_end(&datagram);
    if (!build->out_of_memory)
        build->packets.items[build->packets.count - 1].number = -1;
}
