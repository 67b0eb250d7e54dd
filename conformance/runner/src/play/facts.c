/* Says what the implementation sent, in the terms of expectations (docs/validate/cases.md). */
#include "play/player.h"

#include <ctype.h>
#include <stdio.h>

enum {
    KIND_SIZE = 32
};

typedef struct showing {
    player *game;
    const play_packet *packet;
    uint64_t number;
    wire_datagram datagram;
} showing;

/* NULL if no expectation is about this kind. */
static fact *begin_sent(const showing *shown, const char *kind)
{
    player *game = shown->game;
    if (!player_wants(game, kind))
        return NULL;
    const wire_datagram *datagram = &shown->datagram;
    const client *asker =
        datagram->kind == WIRE_MATRIX ? NULL : player_client(game, datagram->handshake.nonce);
    ghost_address address = player_recorded_address(game, &shown->packet->destination);
    fact_begin(&game->seen, kind, shown->packet->time, shown->number);
    fact_number(&game->seen, "to", asker ? asker->recorded_id : datagram->header.recipient);
    fact_address(&game->seen, "address", &address);
    return &game->seen;
}

static void add_entries(fact *seen, const wire_row *columns, const uint32_t *entries, const char *absent)
{
    for (size_t i = 0; i < columns->count; i++) {
        const char *key = fact_key(seen, "entry", columns->peers[i]);
        if (entries[i] == WIRE_NO_ENTRY)
            fact_text(seen, key, absent);
        else
            fact_number(seen, key, entries[i]);
    }
}

static void add_matrix(fact *seen, const wire_matrix *matrix)
{
    const wire_row *row = &matrix->row;
    wire_set asking = {0};
    wire_set heard = {0};
    for (size_t i = 0; i < row->count; i++) {
        if (row->entries[i] == WIRE_NO_ENTRY)
            ghost_wire_set_add(&asking, row->peers[i]);
        if (matrix->heard >> i & 1)
            ghost_wire_set_add(&heard, row->peers[i]);
    }
    char text[SET_TEXT_SIZE];
    fact_number(seen, "version", row->version);
    fact_text(seen, "columns", format_ids(row->peers, row->count, text));
    fact_set(seen, "asking", &asking);
    fact_set(seen, "heard", &heard);
    add_entries(seen, row, row->entries, "asking");
}

static const char *lower_name(uint8_t type, const char *prefix, char out[KIND_SIZE])
{
    snprintf(out, KIND_SIZE, "%s%s", prefix,
             ghost_wire_signal_name(type) ? ghost_wire_signal_name(type) : "");
    for (char *at = out; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return out;
}

static void show_header(const showing *shown)
{
    const wire_datagram *datagram = &shown->datagram;
    fact *seen = begin_sent(shown, "sent datagram");
    char name[KIND_SIZE];
    if (seen) {
        fact_number(seen, "number", datagram->header.number);
        fact_number(seen, "echo", datagram->header.echo_number);
        fact_number(seen, "size", (int64_t)datagram->bytes.size);
        fact_flag(seen, "urgent", datagram->header.urgent);
        fact_text(seen, "kind", lower_name(datagram->kind, "", name));
        if (datagram->kind == WIRE_MATRIX)
            add_matrix(seen, &datagram->matrix);
        player_match(shown->game);
    }
    wire_reader rows =
        wire_reader_of(datagram->kind == WIRE_MATRIX ? datagram->matrix.relayed : (wire_bytes){0});
    const wire_row *own = &datagram->matrix.row;
    for (wire_relayed_row row;
         (seen = begin_sent(shown, "sent row")) && ghost_wire_next_relayed_row(&rows, own, &row);) {
        fact_number(seen, "owner", own->peers[row.owner]);
        add_entries(seen, own, row.entries, "none");
        player_match(shown->game);
    }
}

static void add_handshake(const showing *shown, fact *seen)
{
    static const uint8_t none[WIRE_COOKIE_SIZE];
    const player *game = shown->game;
    const wire_handshake *handshake = &shown->datagram.handshake;
    if (handshake->type == WIRE_DENY)
        fact_number(seen, "reason", handshake->reason);
    if (handshake->type == WIRE_JOIN || handshake->type == WIRE_REFRESH) {
        size_t which = game->cookies.count;
        while (which &&
               memcmp(game->cookies.items[which - 1].cookie, handshake->cookie, WIRE_COOKIE_SIZE) != 0)
            which--;
        if (which || memcmp(handshake->cookie, none, sizeof none) == 0)
            fact_number(seen, "cookie", (int64_t)which);
    }
    if (handshake->type == WIRE_REFRESH) {
        fact_flag(seen, "leaving", handshake->leaving);
        fact_set(seen, "knows", &handshake->known);
        if (handshake->has_cell)
            fact_point(seen, "cell", handshake->cell.at);
    }
    wire_set members = {0};
    wire_reader signals = wire_reader_of(shown->datagram.rest);
    for (wire_item item; wire_next_item(&signals, &item);)
        if (item.type == WIRE_MEMBER && wire_load_u16(item.body.data) != shown->datagram.header.recipient)
            ghost_wire_set_add(&members, player_recorded_id(game, wire_load_u16(item.body.data)));
    if (handshake->type == WIRE_WELCOME)
        fact_set(seen, "members", &members);
}

static void add_status(fact *seen, wire_reader *body, ghost_trust trust)
{
    wire_status_record status;
    ghost_wire_read_status(body, trust, &status);
    fact_number(seen, "owner", status.owner);
    fact_number(seen, "serial", status.serial);
    fact_flag(seen, "leaving", status.leaving);
    if (status.has_cell)
        fact_point(seen, "cell", status.cell.at);
    wire_set marked = {0};
    for (const wire_mark *mark = status.marks; mark < status.marks + status.mark_count; mark++) {
        ghost_wire_set_add(&marked, mark->peer);
        fact_number(seen, fact_key(seen, "mark", mark->peer), mark->number);
        fact_number(seen, fact_key(seen, mark->gap ? "gap" : "start", mark->peer), mark->number);
    }
    fact_set(seen, "marks", &marked);
    add_entries(seen, &status.row, status.row.entries, "asking");
}

static void add_member(const player *game, fact *seen, wire_reader *body, ghost_trust trust)
{
    wire_member member;
    ghost_wire_read_member(body, trust, &member);
    ghost_address address = player_recorded_address(game, &member.address);
    fact_number(seen, "peer", player_recorded_id(game, member.peer));
    if (member.has_address)
        fact_address(seen, "at", &address);
    if (member.has_cell)
        fact_point(seen, "cell", member.cell.at);
}

static void add_signal(const showing *shown, fact *seen, const wire_item *item)
{
    wire_reader body = wire_reader_of(item->body);
    ghost_trust trust = shown->datagram.header.trust;
    wire_message message;
    wire_game game;
    wire_supply supply;
    wire_links links;
    wire_set set = {0};
    if (item->type == WIRE_STATUS) {
        add_status(seen, &body, trust);
    } else if (item->type == WIRE_MEMBER) {
        add_member(shown->game, seen, &body, trust);
    } else if (item->type == WIRE_MESSAGE && ghost_wire_read_message(&body, trust, &message)) {
        fact_number(seen, "origin", message.origin);
        fact_number(seen, "number", message.number);
        fact_number(seen, "channel", message.channel);
        fact_bytes(seen, "data", message.payload);
    } else if (item->type == WIRE_GAME && ghost_wire_read_game(&body, trust, &game)) {
        for (size_t i = 0; i < WIRE_GAME_FIELDS; i++)
            fact_number(seen, ghost_wire_game_fields[i].name,
                        ghost_wire_game_get(&game.parameters, &ghost_wire_game_fields[i]));
    } else if (item->type == WIRE_SUPPLY && ghost_wire_read_supply(&body, &supply)) {
        fact_number(seen, "origin", supply.origin);
        fact_number(seen, "oldest", supply.oldest);
    } else if (item->type == WIRE_RELAY && ghost_wire_read_set(&body, false, &set)) {
        fact_set(seen, "origins", &set);
    } else if (item->type == WIRE_LINKS && ghost_wire_read_links(&body, &links)) {
        for (size_t i = 0; i < links.count; i++)
            ghost_wire_set_add(&set, links.links[i].peer);
        fact_set(seen, "peers", &set);
    }
}

void player_show_datagram(player *game, size_t index)
{
    showing shown = {.game = game, .packet = &game->result->exchange.items[index], .number = index + 1};
    if (ghost_wire_open(shown.packet->bytes, &shown.datagram) != WIRE_OK)
        return;
    show_header(&shown);
    char kind[KIND_SIZE];
    fact *seen = begin_sent(&shown, lower_name(shown.datagram.kind, "sent ", kind));
    if (seen) {
        add_handshake(&shown, seen);
        player_match(game);
    }
    wire_reader signals = wire_reader_of(shown.datagram.rest);
    for (wire_item item; wire_next_item(&signals, &item);) {
        if ((seen = begin_sent(&shown, lower_name(item.type, "sent ", kind)))) {
            add_signal(&shown, seen, &item);
            player_match(game);
        }
        if (item.type == WIRE_MESSAGE)
            player_show_message(game, index, &shown.datagram.header, &item);
    }
}
