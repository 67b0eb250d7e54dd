/* One scripted datagram: its header, its MATRIX, and the damage that the script asks for. */
#include "script/script.h"

enum {
    LENGTH_OFFSET = 4
};

static void clear_signals(draft *datagram)
{
    case_binding *binding = &datagram->packet.binding;
    binding->forged = binding->other_key = binding->now = binding->sample = binding->keep_echo = 0;
    datagram->signals = wire_writer_of(datagram->buffer, sizeof datagram->buffer - GHOST_MAX_DATAGRAM);
    datagram->signal_count = datagram->has_matrix;
    datagram->row_count = 0;
}

void draft_begin(script_state *script, draft *datagram, scripted_peer *sender)
{
    const test_case *test = script->test;
    *datagram = (draft){
        .sender = sender,
        .header = {.trust = test->subject.trust,
                   .game = test->subject.game_id,
                   .sender = sender->id,
                   .recipient = test->id,
                   .timestamp = (uint32_t)script_game_time(script)},
        .has_matrix = sender != &script->server && !test->subject.is_server,
        .packet = {.time = script->now, .source = sender->address, .destination = test->subject.address}};
    clear_signals(datagram);
}

static void read_id_option(words *line, const char *name, ghost_peer_id *id)
{
    const char *value = words_option(line, name);
    if (value)
        *id = (ghost_peer_id)words_integer(line, value, 0, WIRE_NOBODY);
}

void draft_read_options(script_state *script, draft *datagram)
{
    words *line = script->line;
    wire_header *header = &datagram->header;
    datagram->lost = words_flag(line, "lost");
    header->urgent = words_flag(line, "urgent");
    datagram->has_number = words_u32_option(line, "number", &header->number);
    datagram->has_version = words_u32_option(line, "version", &datagram->version);
    datagram->name = words_option(line, "name");
    words_u32_option(line, "game", &header->game);
    words_u32_option(line, "timestamp", &header->timestamp);
    read_id_option(line, "sender", &header->sender);
    read_id_option(line, "to", &header->recipient);
    const char *value = words_option(line, "trust");
    if (value)
        header->trust = (ghost_trust)words_choice(line, value, case_trust_names);
    if ((value = words_option(line, "from")))
        datagram->packet.source = words_address(line, value);
    if ((value = words_option(line, "mac")))
        datagram->packet.binding.mac = (case_mac)words_choice(line, value, case_mac_names);
    if ((value = words_option(line, "cut")))
        datagram->cut = (size_t)words_integer(line, value, 1, GHOST_MAX_DATAGRAM);
    if ((value = words_option(line, "append")))
        datagram->appended = words_bytes(line, value);
    if ((value = words_option(line, "patch"))) {
        datagram->patch_at =
            (size_t)words_integer(line, words_split(line, &value, ":"), 0, CASE_MAX_DATAGRAM);
        datagram->patch = words_bytes(line, value ? value : "");
    }
}

signal_binding draft_read_signing(script_state *script)
{
    signal_binding binding = {.forged = words_flag(script->line, "forged")};
    binding.other_key = words_flag(script->line, "otherkey");
    if ((binding.forged || binding.other_key) && script->test->subject.trust != GHOST_TRUST_SIGNED)
        words_fail(script->line, "only a signed game has signatures");
    return binding;
}

void draft_count_signal(script_state *script, draft *datagram, bool written, signal_binding binding)
{
    if (!written || datagram->signal_count == DRAFT_MAX_SIGNALS) {
        words_fail(script->line, "that is too much for one datagram");
        return;
    }
    case_binding *masks = &datagram->packet.binding;
    size_t index = datagram->signal_count++;
    masks->forged |= (uint64_t)binding.forged << index;
    masks->other_key |= (uint64_t)binding.other_key << index;
    masks->now |= (uint64_t)binding.now << index;
    masks->sample |= (uint64_t)binding.sample << index;
    masks->keep_echo |= (uint64_t)binding.keep_echo << index;
}

bool draft_has_room(script_state *script, draft *datagram, size_t body_size)
{
    /* A column takes at most 7 bytes and a bit, whatever is bound into it. */
    size_t matrix =
        datagram->has_matrix ? 8 + 8 * (size_t)scripted_peer_row(script, datagram->sender)->count : 0;
    size_t size =
        WIRE_HEADER_SIZE + matrix + datagram->signals.size + wire_item_size(body_size) + WIRE_MAC_SIZE;
    return size + 4 * datagram->signal_count <= GHOST_MAX_DATAGRAM &&
           datagram->signal_count < DRAFT_MAX_SIGNALS;
}

bool draft_will_arrive(const draft *datagram)
{
    return !datagram->lost && !datagram->sender->cut;
}

static void write_matrix(script_state *script, const draft *datagram, wire_writer *writer)
{
    wire_row own = *scripted_peer_row(script, datagram->sender);
    if (datagram->has_version)
        own.version = datagram->version;
    size_t start = ghost_wire_begin_matrix(writer, &own, scripted_peer_heard(script, datagram->sender));
    for (uint8_t owner = 0; owner < own.count; owner++) {
        for (size_t i = 0; i < datagram->row_count; i++) {
            if (datagram->rows[i].owner != own.peers[owner])
                continue;
            wire_relayed_row relayed = {.owner = owner};
            for (size_t at = 0; at < own.count; at++) {
                int theirs = ghost_wire_row_column(&datagram->rows[i].row, own.peers[at]);
                relayed.entries[at] = theirs < 0 ? WIRE_NO_ENTRY : datagram->rows[i].row.entries[theirs];
            }
            ghost_wire_write_relayed_row(writer, &own, &relayed);
        }
    }
    ghost_wire_end_item(writer, start);
}

static void number_datagram(draft *datagram)
{
    wire_header *header = &datagram->header;
    scripted_peer *sender = datagram->sender;
    uint8_t first = datagram->has_matrix ? WIRE_MATRIX : datagram->buffer[0];
    if (!datagram->has_number)
        header->number =
            first == WIRE_JOIN || first == WIRE_CHALLENGE || first == WIRE_DENY ? 0 : sender->datagrams + 1;
    datagram->has_number = false;
}

void script_add_packet(script_state *script, const case_packet *packet)
{
    if (script->test->packets.count == CASE_MAX_PACKETS)
        words_fail(script->line, "a case has at most %d packets", CASE_MAX_PACKETS);
    else if (!case_add_packet(script->test, packet))
        words_allocated(script->line, NULL);
}

static size_t write_datagram(script_state *script, const draft *datagram, uint8_t bytes[CASE_MAX_DATAGRAM])
{
    wire_writer writer = ghost_wire_begin_datagram(bytes, &datagram->header);
    size_t mac_size = GHOST_MAX_DATAGRAM - writer.capacity;
    writer.capacity = CASE_MAX_DATAGRAM - mac_size;
    if (datagram->has_matrix)
        write_matrix(script, datagram, &writer);
    wire_write_bytes(&writer, datagram->signals.data, datagram->signals.size);
    if (writer.size + mac_size > GHOST_MAX_DATAGRAM)
        words_fail(script->line, "the datagram has %zu bytes; only 'with append=' may go past %d",
                   writer.size + mac_size, GHOST_MAX_DATAGRAM);
    wire_rewind(&writer, writer.size > datagram->cut ? writer.size - datagram->cut : 0);
    wire_write_bytes(&writer, datagram->appended.data, datagram->appended.size);
    size_t size = writer.size + mac_size;
    if (writer.overflow || datagram->patch_at + datagram->patch.size > size)
        return words_fail(script->line, "'append' or 'patch' goes past the datagram, which has %zu bytes",
                          size);
    wire_store_u16(bytes + LENGTH_OFFSET, (uint16_t)size);
    if (datagram->patch.size)
        memcpy(bytes + datagram->patch_at, datagram->patch.data, datagram->patch.size);
    return size;
}

static void keep_named(script_state *script, const char *name, case_packet packet)
{
    packet.bytes.data =
        words_allocated(script->line, arena_copy(script->line->memory, packet.bytes.data, packet.bytes.size));
    named_packet *named = words_allocated(script->line, list_add(&script->named));
    if (named)
        *named = (named_packet){name, packet};
}

void draft_send(script_state *script, draft *datagram)
{
    uint8_t bytes[CASE_MAX_DATAGRAM] = {0};
    number_datagram(datagram);
    size_t size = write_datagram(script, datagram, bytes);
    case_packet packet = datagram->packet;
    packet.bytes = (wire_bytes){bytes, size};
    if (!seal_signals(&script->seal, bytes, size, &packet.binding) ||
        !seal_mac(&script->seal, bytes, size, &packet.binding))
        words_allocated(script->line, NULL);
    if (datagram->name)
        keep_named(script, datagram->name, packet);
    if (draft_will_arrive(datagram))
        script_add_packet(script, &packet);

    scripted_peer *sender = datagram->sender;
    if (datagram->header.number > sender->datagrams)
        sender->datagrams = datagram->header.number;
    sender->last_sent = script->now;
    clear_signals(datagram);
}
