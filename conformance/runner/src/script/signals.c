/* The I3P signals that a script can put in a datagram. */
#include "script/script.h"

/* Sealing fills in keys and signatures. */
static const uint8_t *blank_if_signed(const draft *datagram)
{
    static const uint8_t blank[WIRE_SIGNATURE_SIZE];
    return datagram->header.trust == GHOST_TRUST_SIGNED ? blank : NULL;
}

void add_message(script_state *script, draft *datagram, queued_message *queued)
{
    wire_message message = queued->message;
    message.signature = blank_if_signed(datagram);
    draft_count_signal(script, datagram, ghost_wire_write_message(&datagram->signals, &message),
                       queued->binding);
    bool spoilt = queued->binding.forged || queued->binding.other_key || datagram->packet.binding.mac;
    queued->arrived |= draft_will_arrive(datagram) && !spoilt;
    /* A later copy is the true one. */
    queued->binding.forged = queued->binding.other_key = false;
}

void add_new_message(script_state *script, draft *datagram, uint8_t channel, wire_bytes payload,
                     signal_binding binding)
{
    scripted_peer *self = datagram->sender;
    payload.data =
        words_allocated(script->line, arena_copy(script->line->memory, payload.data, payload.size));
    queued_message *queued = payload.data ? words_allocated(script->line, list_add(&self->queue)) : NULL;
    if (!queued)
        return;
    *queued = (queued_message){{self->id, ++self->newest, channel, payload, NULL}, binding, false};
    add_message(script, datagram, queued);
}

static void add_plain_message(script_state *script, draft *datagram)
{
    words *line = script->line;
    queued_message read = {.binding = draft_read_signing(script)};
    uint32_t origin = datagram->sender->id;
    read.message.number = datagram->sender->newest + 1;
    bool is_outside_queue = words_u32_option(line, "origin", &origin);
    is_outside_queue |= words_u32_option(line, "number", &read.message.number);
    read.message.origin = (ghost_peer_id)origin;
    const char *channel = words_option(line, "channel");
    read.message.channel = channel ? (uint8_t)words_integer(line, channel, 0, UINT8_MAX) : 0;
    if (words_peek(line) && !strchr(words_peek(line), '='))
        read.message.payload = words_bytes(line, words_optional(line));
    if (is_outside_queue)
        add_message(script, datagram, &read);
    else
        add_new_message(script, datagram, read.message.channel, read.message.payload, read.binding);
}

static void add_copies(script_state *script, draft *datagram, scripted_peer *origin)
{
    words *line = script->line;
    signal_binding signing = draft_read_signing(script);
    const char *range = words_optional(line);
    bool chosen = range != NULL;
    uint32_t first = chosen ? words_u32(line, words_split(line, &range, "..")) : 0;
    uint32_t last = range ? words_u32(line, range) : first;
    size_t added = 0;
    for (size_t i = 0; i < origin->queue.count && !line->failed; i++) {
        queued_message *queued = &origin->queue.items[i];
        if (chosen ? queued->message.number < first || queued->message.number > last : queued->arrived)
            continue;
        if (added++ &&
            !draft_has_room(script, datagram, 8 + queued->message.payload.size + WIRE_SIGNATURE_SIZE))
            draft_send(script, datagram);
        queued->binding.forged = signing.forged;
        queued->binding.other_key = signing.other_key;
        add_message(script, datagram, queued);
    }
    if (chosen && added != (size_t)(last - first) + 1)
        words_fail(line, "peer %u has not issued all those messages; its newest is %u", origin->id,
                   (unsigned)origin->newest);
}

static void insert_mark(words *line, wire_status_record *status, wire_mark mark)
{
    if (status->mark_count == WIRE_MAX_MARKS) {
        words_fail(line, "a STATUS has at most %d marks", WIRE_MAX_MARKS);
        return;
    }
    size_t at = status->mark_count++;
    for (; at && status->marks[at - 1].peer > mark.peer; at--)
        status->marks[at] = status->marks[at - 1];
    status->marks[at] = mark;
}

static void read_marks(words *line, wire_status_record *status)
{
    static const char *const kinds[] = {"start", "gap", NULL};
    for (const char *value; (value = words_option(line, "mark"));) {
        id_list peers = words_ids(line, words_split(line, &value, ":"));
        wire_mark mark = {.gap = words_choice(line, words_split(line, &value, ":"), kinds) == 1};
        mark.number = words_u32(line, value ? value : "");
        for (size_t i = 0; i < peers.count; i++) {
            mark.peer = peers.ids[i];
            insert_mark(line, status, mark);
        }
    }
}

static wire_bytes read_extension(words *line)
{
    const char *value = words_option(line, "extension");
    return value ? words_bytes(line, value) : (wire_bytes){0};
}

void add_status(script_state *script, draft *datagram)
{
    words *line = script->line;
    const judge_subject *subject = &script->test->subject;
    const char *of = words_option(line, "of");
    scripted_peer *owner = of ? script_named_peer(script, of) : datagram->sender;
    scripted_peer_configure(script, owner);
    wire_status_record status = {.owner = owner->id,
                                 .serial = owner->serial + 1,
                                 .time = script_game_time(script),
                                 .leaving = owner->leaving,
                                 .has_cell = owner->has_cell,
                                 .plays_ghost = subject->plays_ghost && subject->game.mode != GHOST_MODE_I3P,
                                 .capabilities = WIRE_CAN_TEAMS | WIRE_CAN_CELLS,
                                 .cell = owner->cell,
                                 .ghost = case_ghost_parameters(script->test),
                                 .row = *scripted_peer_row(script, owner),
                                 .extension = read_extension(line),
                                 .signature = blank_if_signed(datagram)};
    words_u32_option(line, "reveal_wait", &status.ghost.reveal_wait);
    words_u32_option(line, "serial", &status.serial);
    words_u32_option(line, "capabilities", &status.capabilities);
    if (status.serial > owner->serial)
        owner->serial = status.serial;
    if (owner->has_mark)
        insert_mark(line, &status, owner->mark);
    read_marks(line, &status);
    draft_count_signal(script, datagram, ghost_wire_write_status(&datagram->signals, &status),
                       draft_read_signing(script));
}

void add_game(script_state *script, draft *datagram)
{
    wire_game game = {script->test->subject.game, blank_if_signed(datagram), read_extension(script->line)};
    case_read_game_fields(script->line, &game.parameters);
    draft_count_signal(script, datagram, ghost_wire_write_game(&datagram->signals, &game),
                       draft_read_signing(script));
}

void add_member(script_state *script, draft *datagram, ghost_peer_id peer)
{
    words *line = script->line;
    const scripted_peer *known = script_find_peer(script, peer);
    wire_member member = {.peer = peer,
                          .has_address = peer != datagram->sender->id,
                          .has_cell = known && known->has_cell,
                          .address = known ? known->address : script_address(script, peer),
                          .cell = (known ? known : &script->server)->cell,
                          .key = blank_if_signed(datagram),
                          .certificate = blank_if_signed(datagram)};
    const char *value = words_option(line, "address");
    if (value)
        member.has_address = strcmp(value, "none") != 0;
    if (value && member.has_address)
        member.address = words_address(line, value);
    if ((value = words_option(line, "cell")))
        member.has_cell = strcmp(value, "none") != 0;
    if (value && member.has_cell)
        member.cell = words_cell(line, value);
    draft_count_signal(script, datagram, ghost_wire_write_member(&datagram->signals, &member),
                       draft_read_signing(script));
}

void add_row(script_state *script, draft *datagram, scripted_peer *owner)
{
    words *line = script->line;
    if (owner == datagram->sender ||
        ghost_wire_row_column(scripted_peer_row(script, datagram->sender), owner->id) < 0 ||
        datagram->row_count == GHOST_MAX_MEMBERS) {
        words_fail(line, "a peer relays the row of another that it has a column for");
        return;
    }
    wire_row row = *scripted_peer_row(script, owner);
    for (const char *value; (value = words_optional(line));) {
        ghost_peer_id origin = words_id(line, words_split(line, &value, "="));
        int at = ghost_wire_row_column(&row, origin);
        if (at < 0 || !value)
            words_fail(line, "peer %u has no column for %u, or the entry is missing", owner->id, origin);
        else
            row.entries[at] = strcmp(value, "none") == 0 ? WIRE_NO_ENTRY : words_u32(line, value);
        datagram->packet.binding.keep_rows |= origin == script->test->id;
    }
    datagram->rows[datagram->row_count].owner = owner->id;
    datagram->rows[datagram->row_count++].row = row;
}

static bool write_links(words *line, wire_writer *signals)
{
    wire_links links = {0};
    for (const char *value; links.count < GHOST_MAX_MEMBERS && (value = words_optional(line));) {
        wire_link *link = &links.links[links.count++];
        link->peer = words_id(line, words_split(line, &value, ":"));
        link->loss = (uint8_t)words_integer(line, words_split(line, &value, ":"), 0, UINT8_MAX);
        link->round_trip = words_u32(line, value ? value : "");
    }
    return ghost_wire_write_links(signals, &links);
}

/* The signals that need nothing of their sender. */
static bool write_stateless(words *line, const char *verb, wire_writer *signals)
{
    if (strcmp(verb, "supply") == 0) {
        wire_supply supply = {.origin = words_id(line, words_next(line, "the origin"))};
        supply.oldest = words_u32(line, words_next(line, "the oldest message"));
        return ghost_wire_write_supply(signals, &supply);
    }
    if (strcmp(verb, "relay") == 0) {
        wire_set origins = words_set(line, words_next(line, "the set of origins"));
        return ghost_wire_write_set_item(signals, WIRE_RELAY, &origins);
    }
    if (strcmp(verb, "links") == 0)
        return write_links(line, signals);
    if (strcmp(verb, "signal") != 0)
        return words_fail(line, "there is no signal '%s'", verb);
    uint8_t type = (uint8_t)words_integer(line, words_next(line, "the type"), 0, UINT8_MAX);
    size_t start = ghost_wire_begin_item(signals, type);
    for (const char *word; (word = words_optional(line));) {
        wire_bytes part = words_bytes(line, word);
        wire_write_bytes(signals, part.data, part.size);
    }
    return ghost_wire_end_item(signals, start);
}

void add_signal(script_state *script, draft *datagram)
{
    words *line = script->line;
    const char *verb = words_next(line, "a signal");
    if (strcmp(verb, "message") == 0)
        add_plain_message(script, datagram);
    else if (strcmp(verb, "resend") == 0)
        add_copies(script, datagram, datagram->sender);
    else if (strcmp(verb, "forward") == 0)
        add_copies(script, datagram, script_named_peer(script, words_next(line, "the origin")));
    else if (strcmp(verb, "status") == 0)
        add_status(script, datagram);
    else if (strcmp(verb, "game") == 0)
        add_game(script, datagram);
    else if (strcmp(verb, "member") == 0)
        add_member(script, datagram, words_id(line, words_next(line, "the peer")));
    else if (strcmp(verb, "row") == 0)
        add_row(script, datagram, script_named_peer(script, words_next(line, "the owner")));
    else if (strcmp(verb, "send") != 0 && !add_ghost_message(script, datagram, verb))
        draft_count_signal(script, datagram, write_stateless(line, verb, &datagram->signals),
                           (signal_binding){0});
}
