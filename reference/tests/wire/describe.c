#include "describe.h"

#include "support/address.h"
#include "support/parse.h"
#include "wire/local.h"

static void put_number(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

/* Leaves the key out if there are no bytes to point to. */
static void put_hex(json_t *object, const char *key, const uint8_t *bytes, size_t size)
{
    char text[2 * GHOST_MAX_DATAGRAM + 1];
    if (bytes)
        json_object_set_new(object, key, json_string(format_hex(bytes, size, text)));
}

static void put_point(json_t *object, const char *key, ghost_point point)
{
    json_object_set_new(object, key, json_pack("[iii]", point.x, point.y, point.z));
}

static void put_cell(json_t *object, bool has_cell, const wire_cell *cell)
{
    if (has_cell) {
        put_point(object, "cell", cell->at);
        put_number(object, "cell_frame", cell->frame);
    }
}

static json_t *new_list(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static void put_peers(json_t *object, const ghost_peer_id *ids, size_t count)
{
    json_t *list = new_list(object, "peers");
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(ids[i]));
}

static void put_entries(json_t *object, const uint32_t *entries, size_t count)
{
    json_t *list = new_list(object, "entries");
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, entries[i] == WIRE_NO_ENTRY ? json_null() : json_integer(entries[i]));
}

static void put_row(json_t *object, const wire_row *row)
{
    json_t *described = json_pack("{sI}", "version", (json_int_t)row->version);
    put_peers(described, row->peers, row->count);
    put_entries(described, row->entries, row->count);
    json_object_set_new(object, "row", described);
}

static void put_matrix(json_t *object, const wire_matrix *matrix)
{
    put_row(object, &matrix->row);
    json_t *heard = new_list(object, "heard");
    for (size_t column = 0; column < matrix->row.count; column++)
        if (matrix->heard >> column & 1)
            json_array_append_new(heard, json_integer(matrix->row.peers[column]));
    json_t *relayed = new_list(object, "relayed");
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, &matrix->row, &row);) {
        json_t *described = json_pack("{si}", "owner", matrix->row.peers[row.owner]);
        put_entries(described, row.entries, matrix->row.count);
        json_array_append_new(relayed, described);
    }
}

static void put_handshake(json_t *object, const wire_handshake *handshake)
{
    put_hex(object, "nonce", handshake->nonce, WIRE_NONCE_SIZE);
    put_hex(object, "key", handshake->key, GHOST_KEY_SIZE);
    put_cell(object, handshake->has_cell, &handshake->cell);
    if (handshake->type == WIRE_WELCOME)
        put_number(object, "elapsed", (uint64_t)handshake->elapsed);
    else if (handshake->type == WIRE_DENY)
        put_number(object, "reason", handshake->reason);
    else
        put_hex(object, "cookie", handshake->cookie, WIRE_COOKIE_SIZE);
    if (handshake->type == WIRE_JOIN)
        put_number(object, "application", handshake->application);
    if (handshake->type == WIRE_REFRESH) {
        json_object_set_new(object, "leaving", json_boolean(handshake->leaving));
        put_peers(object, handshake->known.ids, handshake->known.count);
    }
}

static void put_message(json_t *object, const wire_message *message)
{
    put_number(object, "origin", message->origin);
    put_number(object, "number", message->number);
    put_number(object, "channel", message->channel);
    put_hex(object, "payload", message->payload.data, message->payload.size);
    put_hex(object, "signature", message->signature, WIRE_SIGNATURE_SIZE);
}

static void put_status(json_t *object, const wire_datagram *datagram, const wire_signal *signal)
{
    wire_status_record status;
    ghost_wire_get_status(datagram, signal, &status);
    put_number(object, "owner", status.owner);
    put_number(object, "serial", status.serial);
    put_number(object, "time", (uint64_t)status.time);
    json_object_set_new(object, "leaving", json_boolean(status.leaving));
    put_number(object, "capabilities", status.capabilities);
    put_cell(object, status.has_cell, &status.cell);
    if (status.plays_ghost) {
        put_number(object, "threshold", status.ghost.threshold);
        put_number(object, "max_wait", status.ghost.max_wait);
        put_number(object, "window", status.ghost.window);
        put_number(object, "metric", status.ghost.metric);
        if (status.ghost.reveal_wait)
            put_number(object, "reveal_wait", status.ghost.reveal_wait);
    }
    put_row(object, &status.row);
    json_t *marks = new_list(object, "marks");
    for (const wire_mark *mark = status.marks; mark < status.marks + status.mark_count; mark++)
        json_array_append_new(marks, json_pack("{sisisI}", "peer", mark->peer, "kind", mark->gap, "number",
                                               (json_int_t)mark->number));
    put_hex(object, "extension", status.extension.data, status.extension.size);
    put_hex(object, "signature", status.signature, WIRE_SIGNATURE_SIZE);
}

static void put_game(json_t *object, const wire_datagram *datagram, const wire_signal *signal)
{
    wire_game game;
    ghost_wire_get_game(datagram, signal, &game);
    bool pipelined = ghost_game_is_pipelined(&game.parameters);
    for (const wire_game_field *field = ghost_wire_game_fields;
         field < ghost_wire_game_fields + (pipelined ? WIRE_GAME_FIELDS : WIRE_PLAIN_GAME_FIELDS); field++)
        if (game.parameters.mode != GHOST_MODE_I3P || field->offset <= offsetof(ghost_game, mode))
            put_number(object, field->name, ghost_wire_game_get(&game.parameters, field));
    put_hex(object, "server_key", game.server_key, GHOST_KEY_SIZE);
    put_hex(object, "extension", game.extension.data, game.extension.size);
}

static void put_member(json_t *object, const wire_member *member)
{
    char address[ADDRESS_TEXT_SIZE];
    put_number(object, "peer", member->peer);
    if (member->has_address)
        json_object_set_new(object, "address", json_string(address_format(&member->address, address)));
    put_cell(object, member->has_cell, &member->cell);
    put_hex(object, "key", member->key, GHOST_KEY_SIZE);
    put_hex(object, "certificate", member->certificate, WIRE_SIGNATURE_SIZE);
}

/* Where it is to be skipped, it stays an unknown signal. */
static void put_local(json_t *object, const wire_datagram *datagram, const wire_signal *signal)
{
    char address[ADDRESS_TEXT_SIZE];
    wire_local local;
    bool in_place =
        datagram->kind == WIRE_JOIN || datagram->kind == WIRE_REFRESH || datagram->kind == WIRE_WELCOME;
    if (!in_place || !ghost_wire_get_local(signal, &local))
        return;
    json_object_clear(object);
    json_object_set_new(object, "type", json_string("LOCAL"));
    put_number(object, "peer", local.peer);
    json_object_set_new(object, "address", json_string(address_format(&local.address, address)));
}

static void put_hint(json_t *object, const wire_signal *signal)
{
    wire_links links;
    wire_set set;
    if (signal->type == WIRE_SUPPLY) {
        put_number(object, "origin", signal->supply.origin);
        put_number(object, "oldest", signal->supply.oldest);
    } else if (signal->type == WIRE_LINKS) {
        ghost_wire_get_links(signal, &links);
        json_t *list = new_list(object, "links");
        for (const wire_link *link = links.links; link < links.links + links.count; link++)
            json_array_append_new(list, json_pack("{sisisI}", "peer", link->peer, "loss", link->loss,
                                                  "round_trip", (json_int_t)link->round_trip));
    } else if (signal->type == WIRE_RELAY) {
        ghost_wire_get_relay(signal, &set);
        put_peers(object, set.ids, set.count);
    }
}

static json_t *add_item(json_t *list, const char *name, const wire_item *item)
{
    json_t *object = name ? json_pack("{ss}", "type", name) : json_pack("{si}", "type", item->type);
    if (!name)
        put_hex(object, "body", item->body.data, item->body.size);
    json_array_append_new(list, object);
    return object;
}

json_t *describe_datagram(const wire_datagram *datagram)
{
    static const char *const modes[] = {"open", "keyed", "signed"};
    const wire_header *header = &datagram->header;
    json_t *described = json_pack("{sssb}", "trust", modes[header->trust], "urgent", header->urgent);
    put_number(described, "game", header->game);
    put_number(described, "sender", header->sender);
    put_number(described, "recipient", header->recipient);
    put_number(described, "number", header->number);
    put_number(described, "timestamp", header->timestamp);
    put_number(described, "echo_number", header->echo_number);
    put_number(described, "echo_timestamp", header->echo_timestamp);
    put_number(described, "echo_held", header->echo_held);

    json_t *signals = new_list(described, "signals");
    wire_item item = {.type = datagram->kind};
    json_t *object = add_item(signals, ghost_wire_signal_name(item.type), &item);
    if (datagram->kind == WIRE_MATRIX)
        put_matrix(object, &datagram->matrix);
    else
        put_handshake(object, &datagram->handshake);
    wire_each_signal(signal, datagram) {
        item = (wire_item){signal->type, signal->body, signal->whole};
        object = add_item(signals, ghost_wire_signal_name(signal->type), &item);
        if (signal->type == WIRE_PIPELINE &&
            (datagram->kind == WIRE_JOIN || datagram->kind == WIRE_CHALLENGE))
            json_object_set_new(object, "type", json_string("PIPELINE"));
        else if (signal->type == WIRE_MESSAGE)
            put_message(object, &signal->message);
        else if (signal->type == WIRE_STATUS)
            put_status(object, datagram, signal);
        else if (signal->type == WIRE_GAME)
            put_game(object, datagram, signal);
        else if (signal->type == WIRE_MEMBER)
            put_member(object, &signal->member);
        else if (signal->type == WIRE_LOCAL)
            put_local(object, datagram, signal);
        else
            put_hint(object, signal);
    }
    return described;
}

static void put_move(json_t *object, const wire_move *move)
{
    put_number(object, "counter", move->counter);
    put_number(object, "wait", move->wait);
    put_point(object, "position", move->position);
    put_hex(object, "data", move->data.data, move->data.size);
}

static void put_play(json_t *object, const wire_ghost_message *message)
{
    put_hex(object, "commitment", message->commitment, wire_commitment_size(message->pipelined));
    put_hex(object, "salt", message->salt, WIRE_SALT_SIZE);
    if (message->play != WIRE_COMMIT)
        put_move(object, &message->move);
}

static void put_reveal(json_t *object, uint32_t frame, const wire_reveal *reveal)
{
    put_number(object, "back", frame - reveal->frame);
    put_hex(object, "salt", reveal->salt, WIRE_PIPELINED_SALT_SIZE);
    put_move(object, &reveal->move);
}

static void put_digest(json_t *object, const wire_ghost_message *message)
{
    put_number(object, "frame", message->digest_frame);
    put_hex(object, "digest", message->digest, GHOST_DIGEST_SIZE);
}

static void put_grounds(json_t *object, const wire_grounds *grounds)
{
    put_number(object, "peer", grounds->peer);
    put_number(object, "consumed", grounds->consumed);
    put_number(object, "basis", grounds->basis);
    put_number(object, "count", grounds->count);
    put_number(object, "sum", grounds->sum);
    put_number(object, "squares", grounds->squares);
    put_number(object, "age", grounds->age);
    if (grounds->type != WIRE_VIEW)
        put_number(object, "frame", grounds->frame);
    if (grounds->type == WIRE_DROP) {
        put_number(object, "reason", grounds->reason);
        put_number(object, "detail", grounds->detail);
        put_number(object, "last_shared", grounds->last_shared);
    }
}

static void put_echoes(json_t *object, const wire_ghost_message *message)
{
    json_t *list = new_list(object, "echoes");
    for (const wire_echo *echo = message->echoes; echo < message->echoes + message->echo_count; echo++)
        json_array_append_new(list, json_pack("{sisIsIsI}", "peer", echo->peer, "number",
                                              (json_int_t)echo->number, "timestamp",
                                              (json_int_t)echo->timestamp, "held", (json_int_t)echo->held));
}

json_t *describe_ghost_message(const wire_ghost_message *message)
{
    const wire_set *sets[256] = {[WIRE_ACTIVE] = &message->active,
                                 [WIRE_TEAM] = &message->team,
                                 [WIRE_BOOTED] = &message->booted,
                                 [WIRE_AGGRIEVED] = &message->aggrieved,
                                 [WIRE_BANNED] = &message->banned};
    json_t *described = json_object();
    put_number(described, "timestamp", message->timestamp);
    put_number(described, "frame", message->frame);
    json_t *fields = new_list(described, "fields");
    const wire_grounds *grounds = message->grounds;
    const wire_reveal *reveal = message->reveals;
    wire_reader reader = wire_reader_of(message->fields);
    for (wire_item item; wire_next_item(&reader, &item);) {
        const char *name = message->pipelined ? ghost_wire_pipelined_field_name(item.type)
                                              : ghost_wire_field_name(item.type);
        json_t *object = add_item(fields, name, &item);
        if (sets[item.type])
            put_peers(object, sets[item.type]->ids, sets[item.type]->count);
        else if (item.type == WIRE_ECHO)
            put_echoes(object, message);
        else if (name && item.type == WIRE_ADVANCED)
            put_number(object, "back", message->frame - message->advanced);
        else if (name && item.type == WIRE_DIGEST)
            put_digest(object, message);
        else if (message->pipelined && item.type == WIRE_REVEAL)
            put_reveal(object, message->frame, reveal++);
        else if (name && item.type == message->play)
            put_play(object, message);
        else if (name)
            put_grounds(object, grounds++);
    }
    return described;
}
