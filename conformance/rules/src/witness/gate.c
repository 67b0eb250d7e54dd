/* What peers and servers have in common: which datagrams get in, and what every one that goes out must be. */
#include "capture/rules.h"
#include "wire/crypto.h"
#include "witness/step.h"

wire_reader signals_of(const passage *datagram)
{
    bool readable = datagram->status == WIRE_OK || datagram->status == WIRE_UNKNOWN_CRITICAL;
    return wire_reader_of(readable ? datagram->datagram.rest : (wire_bytes){0});
}

bool next_signal(wire_reader *signals, uint8_t type, wire_reader *body)
{
    for (wire_item item; wire_next_item(signals, &item);) {
        if (item.type == type) {
            *body = wire_reader_of(item.body);
            return true;
        }
    }
    return false;
}

bool has_extension(const passage *datagram)
{
    ghost_trust trust = datagram->datagram.header.trust;
    wire_reader signals = signals_of(datagram);
    for (wire_item item; wire_next_item(&signals, &item);) {
        wire_reader body = wire_reader_of(item.body);
        wire_status_record status;
        wire_game game;
        if (!ghost_wire_signal_name(item.type) ||
            (item.type == WIRE_STATUS && ghost_wire_read_status(&body, trust, &status) &&
             status.extension.size) ||
            (item.type == WIRE_GAME && ghost_wire_read_game(&body, trust, &game) && game.extension.size))
            return true;
    }
    return false;
}

bool window_allows(const replay_window *window, uint32_t number)
{
    if (number > window->highest)
        return true;
    return window->highest - number < LINK_WINDOW && !(window->seen >> (window->highest - number) & 1);
}

void window_accept(replay_window *window, uint32_t number)
{
    if (number > window->highest) {
        window->seen =
            number - window->highest < LINK_WINDOW ? window->seen << (number - window->highest) : 0;
        window->highest = number;
    }
    window->seen |= UINT64_C(1) << (window->highest - number);
}

requirement_id gate_format(const witness *w, const passage *datagram)
{
    if (datagram->status == WIRE_MALFORMED || datagram->status == WIRE_FOREIGN)
        return REQ_WIRE_2;
    if (datagram->datagram.header.trust != w->subject.trust)
        return REQ_WIRE_3;
    return datagram->status == WIRE_UNKNOWN_CRITICAL ? REQ_WIRE_4 : NO_RULE;
}

static trace_authenticity verify_mac(const witness *w, const passage *datagram)
{
    wire_bytes bytes = datagram->datagram.bytes;
    if (w->subject.trust == GHOST_TRUST_SIGNED && datagram->datagram.kind == WIRE_MATRIX)
        return trace_keys_verify(w->trace->settings.keys, bytes.data, bytes.size);
    return ghost_wire_mac_is_correct(w->subject.game_key, bytes) ? TRACE_AUTHENTIC : TRACE_FORGED;
}

bool gate_mac_is_wrong(const witness *w, const passage *datagram)
{
    return w->subject.trust != GHOST_TRUST_OPEN && verify_mac(w, datagram) == TRACE_FORGED;
}

static bool judge_format(witness *w, const passage *sent)
{
    const wire_datagram *datagram = &sent->datagram;
    if (sent->status == WIRE_MALFORMED || sent->status == WIRE_FOREIGN) {
        const char *signal = ghost_wire_signal_name(datagram->faulty_signal);
        FAULT(w, REQ_WIRE_1, 0, "its datagram of %zu bytes is malformed: %s%s%s %s", datagram->bytes.size,
              signal ? signal : "", signal ? ": " : "", datagram->fault.field, datagram->fault.problem);
        return false;
    }
    const wire_header *header = &datagram->header;
    if (header->trust != w->subject.trust) {
        FAULT(w, w->subject.trust == GHOST_TRUST_OPEN ? REQ_WIRE_1 : REQ_KEYED_1, 0,
              "its datagram has trust mode %d in a game of mode %d", (int)header->trust,
              (int)w->subject.trust);
        return false;
    }
    if (datagram->kind != WIRE_JOIN && (header->game != w->self->game->id || header->sender != w->self->id)) {
        FAULT(w, w->server ? REQ_WIRE_1 : REQ_MEMBER_1, 0,
              "it sends as %u of game %08" PRIx32 ", but is %u of game %08" PRIx32, header->sender,
              header->game, w->self->id, w->self->game->id);
        return false;
    }
    return true;
}

bool gate_judge_sent(witness *w, const passage *datagram)
{
    const wire_header *header = &datagram->datagram.header;
    if (!judge_format(w, datagram))
        return false;
    if (w->subject.trust != GHOST_TRUST_OPEN) {
        trace_authenticity mac = verify_mac(w, datagram);
        if (mac == TRACE_UNVERIFIED)
            judge_undecidable(w->self, REQ_KEYED_1);
        else
            REQUIRE(w, REQ_KEYED_1, mac == TRACE_AUTHENTIC, 0,
                    "its datagram %" PRIu32 " to %u has a wrong MAC", header->number, header->recipient);
    }
    if (datagram->datagram.kind != WIRE_JOIN)
        REQUIRE(w, REQ_LINK_2, header->timestamp == (uint32_t)w->now, 0,
                "its timestamp is %" PRIu32 " at game time %" PRId64 ", whose low 32 bits are %" PRIu32,
                header->timestamp, w->now, (uint32_t)w->now);
    if (!header->number) {
        held(w, REQ_WIRE_1);
        w->trace->totals.datagrams++;
        w->self->datagrams++;
        return true;
    }
    uint32_t *last = id_map_obtain(w->trace, &w->sent_numbers, header->recipient, sizeof *last);
    if (!last)
        return false;
    REQUIRE(w, REQ_LINK_1, header->number == *last + 1, 0,
            "its datagram to %u is numbered %" PRIu32 ", after %" PRIu32, header->recipient, header->number,
            *last);
    *last = header->number;
    w->self->has_clock = true;
    w->self->clock = w->now;
    trace_take_sent(w->self->game, &datagram->packet, &datagram->datagram);
    return true;
}
