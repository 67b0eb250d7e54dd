/* What a scripted peer does: on a line of the script, and by itself. */
#include "script/script.h"

enum {
    STATUS_PERIOD = 1000000,
    MOST_RELAYED_ROWS = 8,
    MAX_PARTS = DRAFT_MAX_SIGNALS + 1
};

/* Cuts the line at each "+". The last part is what follows "with", and may be empty. */
static size_t split_signals(words *line, words parts[MAX_PARTS])
{
    size_t count = 0;
    size_t start = 0;
    bool has_options = false;
    for (size_t i = 0; i <= line->count && !has_options; i++) {
        has_options = i < line->count && line->items[i] && strcmp(line->items[i], "with") == 0;
        if (i < line->count && !has_options && !(line->items[i] && strcmp(line->items[i], "+") == 0))
            continue;
        if (count + 1 == MAX_PARTS) {
            words_fail(line, "that is too much for one datagram");
            break;
        }
        parts[count++] = (words){.items = line->items + start, .count = i - start};
        start = i + (i < line->count);
    }
    parts[count++] = (words){.items = line->items + start, .count = line->count - start};
    return count;
}

static void select_words(words *line, const words *part)
{
    line->items = part->items;
    line->count = part->count;
}

static void send_copy(script_state *script, const draft *options)
{
    const char *name = words_next(script->line, "the datagram's name");
    for (size_t i = script->named.count; i--;) {
        if (strcmp(script->named.items[i].name, name) != 0)
            continue;
        case_packet copy = script->named.items[i].packet;
        copy.time = script->now;
        copy.source = options->packet.source;
        script_add_packet(script, &copy);
        return;
    }
    words_fail(script->line, "no earlier datagram has name=%s", name);
}

static void send_scripted(script_state *script, scripted_peer *sender)
{
    words *line = script->line;
    words parts[MAX_PARTS];
    size_t signals = split_signals(line, parts) - 1;
    draft datagram;
    draft_begin(script, &datagram, sender);
    select_words(line, &parts[signals]);
    draft_read_options(script, &datagram);
    case_read_flips(line, &datagram.packet.binding);
    bool between_peers = datagram.has_matrix;
    if (between_peers && words_flag(line, "matrix=none")) {
        datagram.has_matrix = false;
        datagram.signal_count = 0;
    }
    words_finish(line);

    select_words(line, &parts[0]);
    const char *verb = words_peek(line) ? words_peek(line) : "";
    if (signals == 1 && strcmp(verb, "copy") == 0 && words_optional(line)) {
        send_copy(script, &datagram);
        return;
    }
    if (signals == 1 && strcmp(verb, "raw") == 0 && words_optional(line)) {
        datagram.packet.bytes = words_bytes(line, words_next(line, "the bytes"));
        datagram.packet.binding.verbatim = true;
        script_add_packet(script, &datagram.packet);
        return;
    }
    for (size_t i = 0; i < signals && !line->failed; i++) {
        select_words(line, &parts[i]);
        if (i || between_peers)
            add_signal(script, &datagram);
        else if (sender == &script->server)
            add_server_answer(script, &datagram, parts + 1, signals - 1);
        else
            add_request(script, &datagram);
        words_finish(line);
    }
    if (!line->failed)
        draft_send(script, &datagram);
    if (strcmp(verb, "challenge") == 0 && !script->server.datagrams && !datagram.packet.binding.keep_nonce)
        script_subject_joins(script);
}

void script_run_line(script_state *script)
{
    words *line = script->line;
    const char *who = words_next(line, "who acts");
    if (strcmp(who, "do") == 0) {
        if (script->test->subject.is_server)
            words_fail(line, "a server takes no commands");
        case_read_command(script->test, script->now, line);
        return;
    }
    bool is_server = strcmp(who, "server") == 0 && !script->test->subject.is_server;
    scripted_peer *self = is_server ? &script->server : script_named_peer(script, who);
    if (words_peek(line) && strcmp(words_peek(line), "set") == 0 && words_optional(line))
        scripted_peer_configure(script, self);
    else if (!line->failed)
        send_scripted(script, self);
}

static void add_announcement(script_state *script, draft *datagram)
{
    scripted_peer *self = datagram->sender;
    bool is_signed = script->test->subject.trust == GHOST_TRUST_SIGNED;
    add_game(script, datagram);
    if (is_signed)
        add_member(script, datagram, self->id);
    add_status(script, datagram);
    self->last_status = script->now;
    for (size_t i = 0;
         !is_signed && self->datagrams && self->row.count <= MOST_RELAYED_ROWS && i < self->row.count; i++) {
        scripted_peer *owner = script_find_peer(script, self->row.peers[i]);
        if (owner && owner != self)
            add_row(script, datagram, owner);
    }
}

void script_send_automatic(script_state *script, scripted_peer *self)
{
    const judge_subject *subject = &script->test->subject;
    bool greets = script->now == self->joins;
    bool periodic = script->now > self->joins && self->every && script->now % self->every == 0;
    if (greets ? !self->greets : !periodic || self->last_sent == script->now)
        return;
    draft datagram;
    draft_begin(script, &datagram, self);
    if (greets || (self->announces && script->now + self->every - self->last_status > STATUS_PERIOD))
        add_announcement(script, &datagram);
    if (self->pings && subject->plays_ghost && subject->game.mode != GHOST_MODE_I3P)
        add_automatic_ghost_message(script, &datagram);
    draft_send(script, &datagram);
}
