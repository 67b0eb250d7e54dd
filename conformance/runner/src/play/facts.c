/* Says what the implementation sent, in the terms of expectations (docs/validate/cases.md). */
#include "play/player.h"

#include <ctype.h>
#include <stdio.h>

enum {
    KIND_SIZE = 32
};

typedef struct sent_datagram {
    player *game;
    const play_packet *packet;
    uint64_t number;
    const wire_datagram *datagram;
} sent_datagram;

static void add_cell(fact *seen, const wire_cell *cell)
{
    fact_point(seen, "cell", cell->at);
    fact_number(seen, "cell_frame", cell->frame);
}

/* NULL if no expectation is about this kind. */
static fact *begin_sent(const sent_datagram *sent, const char *kind)
{
    player *game = sent->game;
    if (!player_wants(game, kind))
        return NULL;
    const wire_datagram *datagram = sent->datagram;
    const client *asker =
        datagram->kind == WIRE_MATRIX ? NULL : player_client(game, datagram->handshake.nonce);
    ghost_address address = player_recorded_address(game, &sent->packet->destination);
    fact_begin(&game->seen, kind, sent->packet->time, sent->number);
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

static void match_header(const sent_datagram *sent)
{
    const wire_datagram *datagram = sent->datagram;
    fact *seen = begin_sent(sent, "sent datagram");
    char name[KIND_SIZE];
    if (seen) {
        fact_number(seen, "number", datagram->header.number);
        fact_number(seen, "echo", datagram->header.echo_number);
        fact_number(seen, "size", (int64_t)datagram->bytes.size);
        fact_flag(seen, "urgent", datagram->header.urgent);
        fact_text(seen, "kind", lower_name(datagram->kind, "", name));
        if (datagram->kind == WIRE_MATRIX)
            add_matrix(seen, &datagram->matrix);
        player_match_fact(sent->game);
    }
    wire_reader rows =
        wire_reader_of(datagram->kind == WIRE_MATRIX ? datagram->matrix.relayed : (wire_bytes){0});
    const wire_row *own = &datagram->matrix.row;
    for (wire_relayed_row row;
         (seen = begin_sent(sent, "sent row")) && ghost_wire_next_relayed_row(&rows, own, &row);) {
        fact_number(seen, "owner", own->peers[row.owner]);
        add_entries(seen, own, row.entries, "none");
        player_match_fact(sent->game);
    }
}

static void add_handshake(const sent_datagram *sent, fact *seen)
{
    static const uint8_t none[WIRE_COOKIE_SIZE];
    const player *game = sent->game;
    const wire_handshake *handshake = &sent->datagram->handshake;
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
    if (handshake->type == WIRE_JOIN || handshake->type == WIRE_CHALLENGE)
        fact_flag(seen, "pipeline", ghost_wire_find_signal(sent->datagram, WIRE_PIPELINE));
    if (handshake->type == WIRE_REFRESH) {
        fact_flag(seen, "leaving", handshake->leaving);
        fact_set(seen, "knows", &handshake->known);
        if (handshake->has_cell)
            add_cell(seen, &handshake->cell);
    }
    wire_set members = {0};
    wire_each_signal(signal, sent->datagram)
        if (signal->type == WIRE_MEMBER && signal->member.peer != sent->datagram->header.recipient)
            ghost_wire_set_add(&members, player_recorded_id(game, signal->member.peer));
    if (handshake->type == WIRE_WELCOME)
        fact_set(seen, "members", &members);
}

static void add_status(fact *seen, const wire_datagram *datagram, const wire_signal *signal)
{
    wire_status_record status;
    ghost_wire_get_status(datagram, signal, &status);
    fact_number(seen, "owner", status.owner);
    fact_number(seen, "serial", status.serial);
    fact_flag(seen, "leaving", status.leaving);
    if (status.has_cell)
        add_cell(seen, &status.cell);
    if (status.plays_ghost) {
        fact_number(seen, "threshold", status.ghost.threshold);
        fact_number(seen, "max_wait", status.ghost.max_wait);
    }
    if (status.plays_ghost && status.ghost.reveal_wait)
        fact_number(seen, "reveal_wait", status.ghost.reveal_wait);
    wire_set marked = {0};
    for (const wire_mark *mark = status.marks; mark < status.marks + status.mark_count; mark++) {
        ghost_wire_set_add(&marked, mark->peer);
        fact_number(seen, fact_key(seen, "mark", mark->peer), mark->number);
        fact_number(seen, fact_key(seen, mark->gap ? "gap" : "start", mark->peer), mark->number);
    }
    fact_set(seen, "marks", &marked);
    add_entries(seen, &status.row, status.row.entries, "asking");
}

static void add_member(const player *game, fact *seen, const wire_member *member)
{
    ghost_address address = player_recorded_address(game, &member->address);
    fact_number(seen, "peer", player_recorded_id(game, member->peer));
    if (member->has_address)
        fact_address(seen, "at", &address);
    if (member->has_cell)
        fact_point(seen, "cell", member->cell.at);
}

static void add_signal(const sent_datagram *sent, fact *seen, const wire_signal *signal)
{
    wire_game game;
    wire_links links;
    wire_set set = {0};
    if (signal->type == WIRE_STATUS) {
        add_status(seen, sent->datagram, signal);
    } else if (signal->type == WIRE_MEMBER) {
        add_member(sent->game, seen, &signal->member);
    } else if (signal->type == WIRE_MESSAGE) {
        fact_number(seen, "origin", signal->message.origin);
        fact_number(seen, "number", signal->message.number);
        fact_number(seen, "channel", signal->message.channel);
        fact_bytes(seen, "data", signal->message.payload);
    } else if (signal->type == WIRE_GAME) {
        ghost_wire_get_game(sent->datagram, signal, &game);
        for (size_t i = 0; i < WIRE_GAME_FIELDS; i++)
            fact_number(seen, ghost_wire_game_fields[i].name,
                        ghost_wire_game_get(&game.parameters, &ghost_wire_game_fields[i]));
    } else if (signal->type == WIRE_SUPPLY) {
        fact_number(seen, "origin", signal->supply.origin);
        fact_number(seen, "oldest", signal->supply.oldest);
    } else if (signal->type == WIRE_RELAY) {
        ghost_wire_get_relay(signal, &set);
        fact_set(seen, "origins", &set);
    } else if (signal->type == WIRE_LINKS) {
        ghost_wire_get_links(signal, &links);
        for (size_t i = 0; i < links.count; i++)
            ghost_wire_set_add(&set, links.links[i].peer);
        fact_set(seen, "peers", &set);
    }
}

void player_match_datagram(player *game, size_t index, const wire_datagram *datagram)
{
    sent_datagram sent = {game, &game->result->exchange.items[index], index + 1, datagram};
    match_header(&sent);
    char kind[KIND_SIZE];
    fact *seen = begin_sent(&sent, lower_name(datagram->kind, "sent ", kind));
    if (seen) {
        add_handshake(&sent, seen);
        player_match_fact(game);
    }
    wire_each_signal(signal, datagram) {
        if ((seen = begin_sent(&sent, lower_name(signal->type, "sent ", kind)))) {
            add_signal(&sent, seen, signal);
            player_match_fact(game);
        }
        if (signal->type == WIRE_MESSAGE)
            player_match_message(game, index, &datagram->header, &signal->message);
    }
}
