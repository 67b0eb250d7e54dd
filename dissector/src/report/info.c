/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Info column: who to whom, then what went wrong, then what was decided, then the routine.
 *
 * Every packet of a listing comes through here, so the common paths avoid printf. */
#include "fields/fields.h"
#include "packet/names.h"
#include "report/report.h"

enum {
    LINE_SIZE = 400,
    MOST_MESSAGES_NAMED = 4
};

typedef struct line {
    char text[LINE_SIZE];
    size_t size;
    bool has_part;
} line;

static void add(line *out, const char *text)
{
    size_t size = MIN(strlen(text), LINE_SIZE - 1 - out->size);
    memcpy(out->text + out->size, text, size);
    out->size += size;
}

static void add_number(line *out, uint32_t number)
{
    char digits[sizeof "4294967295"] = "";
    char *start = digits + sizeof digits - 1;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    add(out, start);
}

static void add_party(line *out, ghost_peer_id id)
{
    if (party_role(id))
        add(out, party_role(id));
    else
        add_number(out, id);
}

static void begin_part(line *out, const char *text)
{
    if (out->has_part)
        add(out, ", ");
    out->has_part = true;
    add(out, text);
}

static void add_warnings(line *out, const kept_datagram *record)
{
    static const char *const tags[NOTE_KIND_COUNT] = {
        [NOTE_MALFORMED] = "[Malformed] ",
        [NOTE_FOREIGN] = "[Not version 1] ",
        [NOTE_TRUNCATED] = "[Truncated] ",
        [NOTE_DAMAGED] = "[Damaged] ",
        [NOTE_CRITICAL] = "[Unknown critical signal] ",
        [NOTE_DUPLICATE] = "[Duplicate] ",
        [NOTE_MISSING] = "[Previous datagram missing] ",
        [NOTE_LOST] = "[Shows a loss] ",
        [NOTE_RETRANSMISSION] = "[Retransmission] ",
        [NOTE_REORDERED] = "[Out of order] ",
        [NOTE_ALTERED] = "[Altered message] ",
        [NOTE_BAD_MAC] = "[Wrong MAC] ",
        [NOTE_BAD_SIGNATURE] = "[Wrong signature] ",
        [NOTE_MISMATCH] = "[False reveal] ",
        [NOTE_ENGINE_STOPPED] = "[Rule engine stopped] ",
        [NOTE_SCRIPTED] = "[Others scripted, not judged] ",
    };
    for (const note *found = first_note(record); found; found = found->next) {
        if (tags[found->kind])
            add(out, tags[found->kind]);
        if (found->kind == NOTE_LONG_WAIT) {
            add(out, "[Long wait of ");
            add_party(out, found->peer);
            add(out, ": ");
            add_number(out, (uint32_t)((found->value + UINT64_C(500)) / 1000));
            add(out, " ms] ");
        }
        if (found->kind == NOTE_CAUSE) {
            add(out, "[Cause: ");
            add(out, cause_name(found->value));
            add(out, "] ");
        }
        if (found->broken) {
            add(out, "[");
            add(out, found->broken->id);
            add(out, " broken by ");
            add_party(out, found->peer);
            add(out, "] ");
        }
    }
}

static void add_events(line *out, const kept_datagram *record)
{
    static const struct {
        const char *verb;
        bool has_subject;
    } phrases[] = {
        [EVENT_JOIN] = {" joins", false},        [EVENT_LEAVE] = {" leaves", false},
        [EVENT_REMOVE] = {" removes ", true},    [EVENT_GAP] = {" has a gap with ", true},
        [EVENT_RELAY] = {" relays for ", true},  [EVENT_BAN] = {" bans ", true},
        [EVENT_SKIP] = {" skips frames", false}, [EVENT_BOND] = {" bonds with ", true},
        [EVENT_UNBOND] = {" parts from ", true}, [EVENT_REFUSE] = {" refuses ", true},
        [EVENT_UNREFUSE] = {" accepts ", true},  [EVENT_DIVERGE] = {" differs from ", true},
    };
    kept_each_copy(copy, record)
        if (!copy->is_repeat && copy->message->play && copy->message->play->headline)
            begin_part(out, copy->message->play->headline);
    for (const note *found = first_note(record); found; found = found->next) {
        if (!phrases[found->event].verb)
            continue;
        begin_part(out, "");
        add_party(out, found->peer);
        add(out, phrases[found->event].verb);
        if (phrases[found->event].has_subject)
            add_party(out, found->subject);
        if (found->event == EVENT_DIVERGE) {
            add(out, " after frame ");
            add_number(out, found->value);
        }
    }
}

static void begin_message(line *out, ghost_peer_id origin, ghost_peer_id sender)
{
    begin_part(out, "");
    if (origin != sender) {
        add(out, "forwards ");
        add_number(out, origin);
        add(out, "'s ");
    }
}

/* A short snapshot length cuts nearly every message, but mostly leaves its origin and number. */
static void add_cut_message(line *out, const datagram *self, const uint8_t *start)
{
    wire_reader rest = {.at = start, .end = self->signals.data + self->signals.size};
    uint8_t type = wire_read_u8(&rest, "");
    wire_read_var32(&rest, 0, UINT32_MAX, "");
    ghost_peer_id origin = wire_read_id(&rest, "");
    uint32_t number = wire_read_var32(&rest, 1, WIRE_MAX_NUMBER, "");
    if (type != WIRE_MESSAGE || !wire_ok(&rest))
        return;
    begin_message(out, origin, self->header.sender);
    add(out, "Message ");
    add_number(out, number);
}

/* As in "Commit 212 + Reveal 209 210 + Digest 200", or "Reveal 201-210". */
static void add_pipelined_message(line *out, const wire_ghost_message *message)
{
    bool names_frame = message->play || !message->reveal_count;
    if (names_frame) {
        add(out, play_name(message->play));
        add(out, " ");
        add_number(out, message->frame);
    }
    if (message->reveal_count)
        add(out, names_frame ? " + Reveal" : "Reveal");
    for (size_t i = 0; i < message->reveal_count; i++) {
        size_t last = i;
        while (last + 1 < message->reveal_count &&
               message->reveals[last + 1].frame == message->reveals[last].frame + 1)
            last++;
        add(out, " ");
        add_number(out, message->reveals[i].frame);
        if (last > i + 1) {
            add(out, "-");
            add_number(out, message->reveals[last].frame);
            i = last;
        }
    }
    if (message->digest_frame) {
        add(out, " + Digest ");
        add_number(out, message->digest_frame);
    }
}

static void add_message(line *out, const datagram *self, const kept_copy *copy)
{
    const kept_message *message = copy->message;
    begin_message(out, message->origin, self->header.sender);
    wire_ghost_message read;
    if (ghost_wire_message_is_pipelined(datagram_payload(self, copy)) &&
        datagram_read_ghost(self, copy, &read)) {
        add_pipelined_message(out, &read);
        return;
    }
    if (message->play)
        add(out, play_name(message->play->kind));
    else
        add(out, message->channel == WIRE_CHANNEL_GHOST ? "Unreadable message" : "Message");
    add(out, " ");
    add_number(out, message->play ? message->play->frame : message->number);
}

static void add_count(line *out, uint32_t count, const char *what)
{
    if (!count)
        return;
    begin_part(out, "");
    add_number(out, count);
    add(out, what);
}

static void add_messages(line *out, const datagram *self)
{
    uint32_t fresh = 0;
    uint32_t repeats = 0;
    kept_each_copy(copy, self->record) {
        if (copy->is_repeat)
            repeats++;
        else if (++fresh <= MOST_MESSAGES_NAMED)
            add_message(out, self, copy);
    }
    add_count(out, fresh - MIN(fresh, MOST_MESSAGES_NAMED), " more");
    add_count(out, repeats, repeats == 1 ? " repeat" : " repeats");
}

static void add_signal(line *out, const datagram *self, uint8_t type, wire_bytes bytes, uint8_t previous)
{
    static const char *const names[UINT8_MAX + 1] = {
        [WIRE_STATUS] = "Status",   [WIRE_GAME] = "Game",       [WIRE_MEMBER] = "Member",
        [WIRE_SUPPLY] = "Supply",   [WIRE_LINKS] = "Links",     [WIRE_RELAY] = "Relay request",
        [WIRE_JOIN] = "Join",       [WIRE_WELCOME] = "Welcome", [WIRE_CHALLENGE] = "Challenge",
        [WIRE_REFRESH] = "Refresh", [WIRE_DENY] = "Deny",
    };
    wire_reader body = wire_reader_of(bytes);
    if (type == WIRE_MEMBER) {
        if (previous != WIRE_MEMBER)
            begin_part(out, "introduces");
        add(out, " ");
        add_number(out, wire_read_u16(&body, ""));
        return;
    }
    const char *name = datagram_is_pipeline_signal(self, type) ? "Pipeline" : names[type];
    if (datagram_is_local_signal(self, type, bytes.size))
        name = "Local address";
    begin_part(out, name ? name : "Unknown signal");
    if (type == WIRE_STATUS) {
        uint16_t owner = wire_read_u16(&body, "");
        if (owner != self->header.sender) {
            add(out, " of ");
            add_number(out, owner);
        }
    } else if (type == WIRE_DENY) {
        wire_take(&body, WIRE_NONCE_SIZE, "");
        add(out, ": ");
        add(out, val_to_str_const(wire_read_u8(&body, ""), deny_names, "unknown reason"));
    }
}

static void add_handshake(line *out, const datagram *self, wire_bytes whole)
{
    wire_reader reader = wire_reader_of(whole);
    wire_item signal;
    if (wire_next_item(&reader, &signal))
        add_signal(out, self, signal.type, signal.body, 0);
}

static void add_contents(line *out, const datagram *self)
{
    add_events(out, self->record);
    add_messages(out, self);
    const wire_datagram *opened = &datagram_open(self)->wire;
    uint8_t previous = opened->kind;
    wire_bytes last = opened->kind ? opened->first_signal : (wire_bytes){self->signals.data, 0};
    if (opened->kind && opened->kind != WIRE_MATRIX)
        add_handshake(out, self, last);
    wire_each_signal(signal, opened) {
        if (signal->type != WIRE_MATRIX && signal->type != WIRE_MESSAGE)
            add_signal(out, self, signal->type, signal->body, previous);
        previous = signal->type;
        last = signal->whole;
    }
    bool has_rest = self->signals.size && last.data + last.size < self->signals.data + self->signals.size;
    if (self->is_truncated && has_rest)
        add_cut_message(out, self, last.data + last.size);
    if (!out->has_part && previous == WIRE_MATRIX && !has_rest && !self->is_truncated)
        begin_part(out, "Ack");
    if (self->header.urgent)
        add(out, out->has_part ? " (waiting)" : "(waiting)");
}

static void write_line(line *out, const datagram *self)
{
    out->size = 0;
    out->has_part = false;
    if (self->has_header) {
        add_party(out, self->header.sender);
        add(out, " → ");
        add_party(out, self->header.recipient);
        add(out, ": ");
    }
    add_warnings(out, self->record);
    if (self->has_header)
        add_contents(out, self);
    while (out->size && out->text[out->size - 1] == ' ')
        out->size--;
    out->text[out->size] = '\0';
}

void info_append(const datagram *self)
{
    line out;
    write_line(&out, self);
    col_append_sep_str(self->pinfo->cinfo, COL_INFO, " | ", out.text);
}

const char *info_text(const datagram *self)
{
    line out;
    write_line(&out, self);
    return wmem_strdup(self->pinfo->pool, out.text);
}
