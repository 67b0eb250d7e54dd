/* Keeps, of a trace, the datagrams to and from one peer, and one copy of each message that it may have had.
 */
#include "recording/model.h"
#include "support/address.h"

enum {
    RECENT = 64 /* how far back a copy is looked for while reading; sorting finds the rest */
};

typedef struct intake {
    recorder *gathered;
    recording *game;
    const trace_packet *packet;
    error_line *error;
} intake;

/* Lists grow by doubling, and preparing adds about as much again. */
static bool charge(intake *in, size_t item_size, size_t byte_count)
{
    in->gathered->memory += 2 * item_size + byte_count;
    return in->gathered->memory <= (size_t)RECORDING_MAX_MIB << 20 ||
           error_set(in->error,
                     "the traffic of peer %u passes the limit of %d MiB; choose a part with --from and --to",
                     in->gathered->peer, RECORDING_MAX_MIB);
}

static bool keep_bytes(intake *in, wire_bytes *bytes, size_t item_size)
{
    if (!charge(in, item_size, bytes->size))
        return false;
    bytes->data = arena_copy(&in->game->memory, bytes->data, bytes->size);
    return bytes->data || error_set(in->error, "out of memory");
}

static recording *find_game(const recorder *gathered, const wire_header *header)
{
    for (size_t i = 0; i < gathered->game_count; i++)
        if (gathered->games[i]->id == header->game && gathered->games[i]->trust == header->trust)
            return gathered->games[i];
    return NULL;
}

static bool add_game(intake *in, const wire_header *header)
{
    recorder *gathered = in->gathered;
    if (gathered->game_count == RECORDING_MAX_GAMES)
        return error_set(in->error, "peer %u is in more than %d games; choose one with --game",
                         gathered->peer, RECORDING_MAX_GAMES);
    recording *game = calloc(1, sizeof *game);
    if (!game)
        return error_set(in->error, "out of memory");
    in->game = gathered->games[gathered->game_count++] = game;
    game->id = header->game;
    game->trust = header->trust;
    game->subject = obtain_peer(game, gathered->peer, in->error);
    game->server = obtain_peer(game, WIRE_SERVER, in->error);
    return game->subject && game->server;
}

static uint8_t note_address(recording *game, recorded_peer *peer, const ghost_address *address)
{
    game->has_ipv4 |= address_is_ipv4(address);
    size_t index = 0;
    while (index < peer->address_count && !address_equal(&peer->addresses[index], address))
        index++;
    if (index == MAX_ADDRESSES)
        return MAX_ADDRESSES - 1;
    if (index == peer->address_count)
        peer->addresses[peer->address_count++] = *address;
    return (uint8_t)index;
}

static bool keep_datagram(intake *in, datagram_list *list, wire_bytes bytes, const wire_header *header,
                          uint8_t address)
{
    for (size_t back = 1; back <= list->count && back <= RECENT; back++) {
        const recorded_datagram *earlier = &list->items[list->count - back];
        if (earlier->number == header->number && earlier->bytes.size == bytes.size &&
            memcmp(earlier->bytes.data, bytes.data, bytes.size) == 0)
            return true;
    }
    bool is_sent = header->sender == in->gathered->peer;
    if (!keep_bytes(in, &bytes, (is_sent ? 2 : 1) * sizeof(recorded_datagram)))
        return false;
    recorded_datagram *kept = list_add(list);
    if (!kept)
        return error_set(in->error, "out of memory");
    *kept = (recorded_datagram){.number = header->number,
                                .packet = (int64_t)in->packet->number,
                                .bytes = bytes,
                                .seen = in->packet->time_ns / 1000,
                                .sent = unwrap(header->timestamp, in->game->clock),
                                .absent_until = LONG_AGO,
                                .other = is_sent ? header->recipient : header->sender,
                                .address = address};
    return true;
}

static bool keep_message(intake *in, recorded_peer *origin, const wire_message *message)
{
    for (size_t back = 1; back <= origin->messages.count && back <= RECENT; back++)
        if (origin->messages.items[origin->messages.count - back].number == message->number)
            return true;
    wire_bytes payload = message->payload;
    if (!keep_bytes(in, &payload, sizeof(recorded_message)))
        return false;
    recorded_message *kept = list_add(&origin->messages);
    if (!kept)
        return error_set(in->error, "out of memory");
    *kept = (recorded_message){
        .number = message->number, .payload = payload, .channel = message->channel, .seen = in->game->clock};
    return true;
}

static bool keep_status(intake *in, recorded_peer *owner, const wire_status_record *status, wire_bytes body)
{
    for (size_t back = 1; back <= owner->statuses.count && back <= RECENT; back++)
        if (owner->statuses.items[owner->statuses.count - back].serial == status->serial)
            return true;
    if (!keep_bytes(in, &body, sizeof(recorded_status)))
        return false;
    recorded_status *kept = list_add(&owner->statuses);
    if (kept)
        *kept = (recorded_status){status->time, status->serial, body};
    return kept || error_set(in->error, "out of memory");
}

/* The subject's own word outranks any other's. */
static void note_game_time(recording *game, ghost_time time, bool is_own)
{
    if (!game->has_epoch || is_own)
        game->epoch = time - unwrap((uint32_t)time, game->clock);
    game->has_epoch = true;
}

static bool keep_signal(intake *in, const wire_datagram *datagram, const wire_signal *signal,
                        bool is_subjects)
{
    recording *game = in->game;
    if (signal->type == WIRE_GAME && !game->game_body.data) {
        game->game_body = signal->body;
        return keep_bytes(in, &game->game_body, 0);
    }
    ghost_peer_id id = peer_of_signal(signal);
    if (!id)
        return true;
    recorded_peer *peer = is_subjects ? obtain_peer(game, id, in->error) : find_peer(game, id);
    if (!peer)
        return !is_subjects;
    if (signal->type == WIRE_MESSAGE)
        return keep_message(in, peer, &signal->message);
    if (signal->type != WIRE_STATUS)
        return true;
    wire_status_record status;
    ghost_wire_get_status(datagram, signal, &status);
    note_game_time(game, status.time, peer == game->subject);
    return keep_status(in, peer, &status, signal->body);
}

/* For what list_incoming_signals and find_forwardings will list of it. */
static size_t size_of_listed_signals(const wire_datagram *datagram)
{
    size_t size = 0;
    wire_each_signal(signal, datagram)
        if (peer_of_signal(signal))
            size += signal->type == WIRE_STATUS ? sizeof(recorded_mark) : sizeof(recorded_signal);
    return size;
}

static bool keep_link_datagram(intake *in, const wire_datagram *datagram)
{
    recording *game = in->game;
    const wire_header *header = &datagram->header;
    bool is_sent = header->sender == game->subject->id;
    recorded_peer *other = obtain_peer(game, is_sent ? header->recipient : header->sender, in->error);
    if (!other)
        return false;
    /* Anyone can send the subject any timestamp, so others set the clock only while it has not. */
    if (is_sent || !game->subject->address_count)
        game->clock = game->has_clock ? unwrap(header->timestamp, game->clock) : header->timestamp;
    game->has_clock = true;
    if (datagram->kind == WIRE_WELCOME)
        note_game_time(game, datagram->handshake.elapsed, false);
    uint8_t address = note_address(game, is_sent ? game->subject : other, &in->packet->source);
    datagram_list *link = is_sent ? &other->outgoing : &other->incoming;
    size_t before = link->count;
    return keep_datagram(in, link, datagram->bytes, header, address) &&
           (link->count == before || charge(in, size_of_listed_signals(datagram), 0));
}

static bool add_datagram(intake *in, const trace_datagram *datagram)
{
    recorder *gathered = in->gathered;
    const wire_header *header = datagram->header;
    if (!header->game || (gathered->only_game && header->game != gathered->only_game))
        return true;
    if (!datagram->is_readable)
        return !in->game || header->recipient != gathered->peer || datagram->bytes.size > CASE_MAX_DATAGRAM ||
               keep_datagram(in, &in->game->strays, datagram->bytes, header, 0);
    if (!header->number)
        return true;
    if (header->sender != WIRE_SERVER)
        ghost_wire_set_add(&gathered->senders, header->sender);
    bool is_subjects = header->sender == gathered->peer || header->recipient == gathered->peer;
    if (is_subjects && !in->game && !add_game(in, header))
        return false;
    if (!in->game)
        return true;
    if (is_subjects && !keep_link_datagram(in, datagram->opened))
        return false;
    wire_each_signal(signal, datagram->opened)
        if (!keep_signal(in, datagram->opened, signal, is_subjects))
            return false;
    return true;
}

static void on_datagram(void *context, const trace_datagram *datagram)
{
    recorder *gathered = context;
    if (gathered->failed || !recorder_takes_packet(gathered, datagram->packet->number))
        return;
    intake in = {gathered, find_game(gathered, datagram->header), datagram->packet, &gathered->failure};
    if (datagram->is_cut) {
        gathered->cut_datagrams++;
        if (in.game && datagram->header->recipient == gathered->peer)
            in.game->cut_datagrams++;
        return;
    }
    gathered->datagrams++;
    gathered->failed = !add_datagram(&in, datagram);
}

void recorder_listen(recorder *gathered, trace *traffic)
{
    trace_listen(traffic, &(trace_listener){.context = gathered, .datagram = on_datagram});
}

bool recorder_takes_packet(const recorder *gathered, uint64_t packet)
{
    return packet >= gathered->first_packet && (!gathered->last_packet || packet <= gathered->last_packet);
}

void recorder_free(recorder *gathered)
{
    while (gathered->game_count)
        recording_free(gathered->games[--gathered->game_count]);
}
