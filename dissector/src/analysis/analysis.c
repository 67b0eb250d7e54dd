/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides how far a datagram can be trusted, and hands its signals to the other parts of the analysis. */
#include "analysis/analysis.h"

/* An open datagram under a keyed game's id is no part of that game. */
static sparse games[GHOST_TRUST_SIGNED + 1];
static uint64_t datagrams_seen;

void analysis_begin_capture(void)
{
    memset(games, 0, sizeof games);
    datagrams_seen = 0;
}

finding *finding_add(const datagram *self, expert_id expert, wire_bytes where, const char *format, ...)
{
    finding *added = wmem_new0(wmem_file_scope(), finding);
    added->expert = expert;
    added->offset = where.data ? datagram_offset(self, where.data) : 0;
    added->size = MIN(where.size, self->bytes.size - added->offset);
    va_list arguments;
    va_start(arguments, format);
    added->text = wmem_strdup_vprintf(wmem_file_scope(), format, arguments);
    va_end(arguments);

    finding **end = &self->record->findings;
    while (*end)
        end = &(*end)->next;
    return *end = added;
}

bool finding_exists(const datagram_record *record, expert_id expert)
{
    for (const finding *each = record->findings; each; each = each->next)
        if (each->expert == expert)
            return true;
    return false;
}

static void report_form(const datagram *self)
{
    const wire_fault *fault = &self->fault;
    wire_bytes where = {fault->where, 1};
    const char *signal = ghost_wire_signal_name(self->faulty_signal);
    if (self->status == WIRE_FOREIGN)
        finding_add(self, E_FOREIGN, where, "Not I3P version 1: the %s %s", fault->field, fault->problem);
    else if (self->status == WIRE_UNKNOWN_CRITICAL)
        finding_add(self, E_CRITICAL, where, "Unknown critical signal 0x%02x: the datagram is dropped whole",
                    *fault->where);
    else if (self->status == WIRE_MALFORMED)
        finding_add(self, E_MALFORMED, where, "Malformed%s%s: %s %s", signal ? " " : "", signal ? signal : "",
                    fault->field, fault->problem);
    else if (self->is_truncated && !self->pinfo->flags.in_error_pkt)
        finding_add(self, E_TRUNCATED, (wire_bytes){0}, "Only %zu of the datagram's %zu bytes were captured",
                    self->bytes.size, self->size);
}

static void observe_game(const datagram *self, wire_bytes body)
{
    game_record *game = self->record->game;
    wire_reader reader = wire_reader_of(body);
    wire_game read;
    if (game->parameters_in || !ghost_wire_read_game(&reader, self->header.trust, &read))
        return;
    const uint8_t *kept = wmem_memdup(wmem_file_scope(), body.data, body.size);
    game->parameters_in = self->record;
    game->parameters = read.parameters;
    game->parameters_body = (wire_bytes){kept, body.size};
    game->server_key = read.server_key ? kept + (read.server_key - body.data) : NULL;
}

static void observe_status(const datagram *self, const wire_item *signal)
{
    wire_reader body = wire_reader_of(signal->body);
    wire_status_record status;
    if (!ghost_wire_read_status(&body, self->header.trust, &status) ||
        trust_check_signature(self, signal, status.owner) == PROOF_BAD)
        return;
    rows_observe(self->record, status.owner, &status.row);
    peer_record *owner = peer_obtain(self->record->game, status.owner);
    if (status.plays_ghost && !owner->parameters_in) {
        owner->parameters_in = self->record;
        owner->parameters = status.ghost;
    }
}

/* Rows, parameters and keys come first, since the messages beside them are explained with them. */
static void observe_context(const datagram *self)
{
    static const uint8_t order[] = {WIRE_GAME, WIRE_MEMBER, WIRE_STATUS};
    wire_reader signals = wire_reader_of(self->signals);
    wire_item signal;
    bool has_more = false;
    while (wire_next_item(&signals, &signal)) {
        wire_reader body = wire_reader_of(signal.body);
        wire_row row;
        if (signal.type == WIRE_MATRIX && ghost_wire_read_row(&body, self->header.sender, &row))
            rows_observe(self->record, self->header.sender, &row);
        has_more |= signal.type != WIRE_MATRIX && signal.type != WIRE_MESSAGE;
    }
    for (size_t i = 0; has_more && i < sizeof order; i++)
        for (signals = wire_reader_of(self->signals); wire_next_item(&signals, &signal);) {
            if (signal.type != order[i])
                continue;
            if (signal.type == WIRE_GAME)
                observe_game(self, signal.body);
            else if (signal.type == WIRE_MEMBER)
                trust_check_member(self, &signal);
            else
                observe_status(self, &signal);
        }
}

static void observe_messages(const datagram *self, bool is_trusted)
{
    copy_record **end = &self->record->copies;
    wire_reader signals = wire_reader_of(self->signals);
    for (wire_item signal; wire_next_item(&signals, &signal);) {
        wire_reader body = wire_reader_of(signal.body);
        wire_message message;
        if (signal.type != WIRE_MESSAGE || !ghost_wire_read_message(&body, self->header.trust, &message))
            continue;
        *end = messages_observe(
            self, &message, is_trusted && trust_check_signature(self, &signal, message.origin) != PROOF_BAD);
        end = &(*end)->next;
    }
}

void analysis_observe(datagram *self)
{
    const packet_info *pinfo = self->pinfo;
    datagram_record *record = self->record = wmem_new(wmem_file_scope(), datagram_record);
    *record = (datagram_record){
        .order = ++datagrams_seen,
        .packet = pinfo->num,
        .time_ns = (int64_t)((uint64_t)pinfo->abs_ts.secs * 1000000000 + (uint64_t)pinfo->abs_ts.nsecs),
        .game_id = self->header.game,
        .sender = self->header.sender,
        .recipient = self->header.recipient,
        .mac = PROOF_UNVERIFIED,
        .is_well_formed = self->status == WIRE_OK || self->status == WIRE_UNKNOWN_CRITICAL,
    };
    report_form(self);
    if (!self->has_header)
        return;
    if (record->is_well_formed)
        record->mac = (uint8_t)trust_check_mac(self);

    if (self->status == WIRE_OK && record->mac != PROOF_BAD && !pinfo->flags.in_error_pkt) {
        record->game = sparse_obtain(&games[self->header.trust], self->header.game, sizeof(game_record));
        links_observe(self);
    }
    if (record->original && record->original->captured == record->captured) {
        record->copies = record->original->copies;
        record->signatures = record->original->signatures;
        return;
    }
    bool is_trusted = record->game && !record->original;
    if (is_trusted)
        observe_context(self);
    observe_messages(self, is_trusted);
}
