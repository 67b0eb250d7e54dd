/* What a scripted peer does: on a line of the script, and by itself. */
#include "script/stage.h"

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

static void turn_to(words *line, const words *part)
{
    line->items = part->items;
    line->count = part->count;
}

static void send_copy(stage *scene, const draft *options)
{
    const char *name = words_next(scene->line, "the datagram's name");
    for (size_t i = scene->named.count; i--;) {
        if (strcmp(scene->named.items[i].name, name) != 0)
            continue;
        case_packet copy = scene->named.items[i].packet;
        copy.time = scene->now;
        copy.source = options->packet.source;
        stage_add_packet(scene, &copy);
        return;
    }
    words_fail(scene->line, "no earlier datagram has name=%s", name);
}

static void send_scripted(stage *scene, actor *sender)
{
    words *line = scene->line;
    words parts[MAX_PARTS];
    size_t signals = split_signals(line, parts) - 1;
    draft datagram;
    draft_begin(scene, &datagram, sender);
    turn_to(line, &parts[signals]);
    draft_read_options(scene, &datagram);
    words_finish(line);

    turn_to(line, &parts[0]);
    const char *verb = words_peek(line) ? words_peek(line) : "";
    if (signals == 1 && strcmp(verb, "copy") == 0 && words_optional(line)) {
        send_copy(scene, &datagram);
        return;
    }
    if (signals == 1 && strcmp(verb, "raw") == 0 && words_optional(line)) {
        datagram.packet.bytes = words_bytes(line, words_next(line, "the bytes"));
        datagram.packet.binding.verbatim = true;
        stage_add_packet(scene, &datagram.packet);
        return;
    }
    for (size_t i = 0; i < signals && !line->failed; i++) {
        turn_to(line, &parts[i]);
        if (i || datagram.has_matrix)
            add_signal(scene, &datagram);
        else if (sender == &scene->server)
            add_server_answer(scene, &datagram, parts + 1, signals - 1);
        else
            add_request(scene, &datagram);
        words_finish(line);
    }
    if (!line->failed)
        draft_send(scene, &datagram);
    if (strcmp(verb, "challenge") == 0 && !scene->server.datagrams && !datagram.packet.binding.keep_nonce)
        stage_subject_joins(scene);
}

void stage_perform(stage *scene)
{
    words *line = scene->line;
    const char *who = words_next(line, "who acts");
    if (strcmp(who, "do") == 0) {
        if (scene->test->subject.is_server)
            words_fail(line, "a server takes no commands");
        case_read_command(scene->test, scene->now, line);
        return;
    }
    bool is_server = strcmp(who, "server") == 0 && !scene->test->subject.is_server;
    actor *self = is_server ? &scene->server : stage_actor(scene, who);
    if (words_peek(line) && strcmp(words_peek(line), "set") == 0 && words_optional(line))
        actor_configure(scene, self);
    else if (!line->failed)
        send_scripted(scene, self);
}

static void add_announcement(stage *scene, draft *datagram)
{
    actor *self = datagram->sender;
    bool is_signed = scene->test->subject.trust == GHOST_TRUST_SIGNED;
    add_game(scene, datagram);
    if (is_signed)
        add_member(scene, datagram, self->id);
    add_status(scene, datagram);
    self->last_status = scene->now;
    for (size_t i = 0;
         !is_signed && self->datagrams && self->row.count <= MOST_RELAYED_ROWS && i < self->row.count; i++) {
        actor *owner = stage_find(scene, self->row.peers[i]);
        if (owner && owner != self)
            add_row(scene, datagram, owner);
    }
}

void stage_send_automatic(stage *scene, actor *self)
{
    const judge_subject *subject = &scene->test->subject;
    bool greets = scene->now == self->joins;
    bool periodic = scene->now > self->joins && self->every && scene->now % self->every == 0;
    if (greets ? !self->greets : !periodic || self->last_sent == scene->now)
        return;
    draft datagram;
    draft_begin(scene, &datagram, self);
    if (greets || (self->announces && scene->now + self->every - self->last_status > STATUS_PERIOD))
        add_announcement(scene, &datagram);
    if (self->pings && subject->plays_ghost && subject->game.mode != GHOST_MODE_I3P)
        add_ghost_message(scene, &datagram, "ping");
    draft_send(scene, &datagram);
}
