/* Scripted peers: their settings and their rows. */
#include "script/script.h"
#include "support/address.h"

#include <stdlib.h>

enum {
    PEER_PORT = GHOST_DEFAULT_PORT + 1,
    DEFAULT_PERIOD = 50000,
    DEFAULT_ROUND_TRIP = 10000
};

ghost_address script_address(const script_state *script, ghost_peer_id id)
{
    /* These are the ranges for documentation. Past one network's hosts, the port tells peers apart. */
    bool is_beyond = id >= SERVER_HOST;
    unsigned host = id == WIRE_SERVER ? SERVER_HOST : id % SERVER_HOST;
    unsigned port = id == WIRE_SERVER ? GHOST_DEFAULT_PORT : PEER_PORT + id / SERVER_HOST;
    ghost_address address = address_from_ipv4((is_beyond ? 0xcb007101u : 0xc0000200u) + host, (uint16_t)port);
    if (script->ipv6) {
        static const uint8_t prefix[15] = {0x20, 0x01, 0x0d, 0xb8};
        memcpy(address.ip, prefix, sizeof prefix);
        address.ip[13] = is_beyond;
        address.ip[14] = (uint8_t)(address.ip[15] / 100);
        address.ip[15] = (uint8_t)(address.ip[15] / 10 % 10 << 4 | address.ip[15] % 10);
    }
    return address;
}

scripted_peer *script_find_peer(script_state *script, ghost_peer_id id)
{
    for (size_t i = 0; i < script->peer_count; i++)
        if (script->peers[i].id == id)
            return &script->peers[i];
    return NULL;
}

scripted_peer *script_add_peer(script_state *script, ghost_peer_id id)
{
    if (id == script->test->id || script_find_peer(script, id) || script->peer_count == SCRIPT_MAX_PEERS) {
        words_fail(script->line, "peer %u is declared twice, is the implementation, or is one too many", id);
        return &script->server;
    }
    scripted_peer *added = &script->peers[script->peer_count++];
    *added = (scripted_peer){.id = id,
                             .address = script_address(script, id),
                             .every = DEFAULT_PERIOD,
                             .listed = true,
                             .greets = true,
                             .pings = true,
                             .announces = true,
                             .last_sent = -1,
                             .condition = {.peer = id, .lag = CASE_DEFAULT_LAG},
                             .has_mark = true,
                             .mark.peer = script->test->id,
                             .round_trip = DEFAULT_ROUND_TRIP};
    return added;
}

scripted_peer *script_named_peer(script_state *script, const char *id)
{
    ghost_peer_id peer = words_id(script->line, id);
    scripted_peer *found = script_find_peer(script, peer);
    if (!found && script->test->subject.is_server)
        return script_add_peer(script, peer);
    if (!found)
        words_fail(script->line, "no 'peer' line declares %u", peer);
    return found ? found : &script->server;
}

void scripted_peer_free(scripted_peer *self)
{
    free(self->columns.items);
    free(self->queue.items);
    free(self->hidden.items);
}

static column column_of(const scripted_peer *self, ghost_peer_id peer)
{
    for (size_t i = 0; i < self->columns.count; i++)
        if (self->columns.items[i].peer == peer)
            return self->columns.items[i];
    return (column){.peer = peer};
}

static void store_column(script_state *script, scripted_peer *self, column changed)
{
    size_t at = 0;
    while (at < self->columns.count && self->columns.items[at].peer != changed.peer)
        at++;
    if (at < self->columns.count || words_allocated(script->line, list_add(&self->columns)))
        self->columns.items[at] = changed;
}

/* For the implementation it is a stand-in, which playing replaces. */
static uint32_t entry_of(script_state *script, const scripted_peer *self, column of)
{
    const scripted_peer *origin = script_find_peer(script, of.peer);
    if (of.kind == COLUMN_CURRENT)
        return origin ? origin->newest : self->echoed * (of.peer == script->test->id);
    return of.kind == COLUMN_FIXED ? of.entry : WIRE_NO_ENTRY;
}

static void set_column(script_state *script, scripted_peer *self, ghost_peer_id peer, const char *value)
{
    column changed = column_of(self, peer);
    bool is_subject = peer == script->test->id;
    case_ack ack = CASE_ACK_RECEIVED;
    uint32_t below = 0;
    if (strcmp(value, "hold") == 0) {
        changed.entry = entry_of(script, self, changed);
        changed.kind = COLUMN_FIXED;
        ack = CASE_ACK_HOLD;
    } else if (strcmp(value, "auto") == 0) {
        changed.kind = COLUMN_CURRENT;
    } else if (strcmp(value, "asking") == 0 || strcmp(value, "none") == 0) {
        changed.kind = *value == 'a' ? COLUMN_ASKING : COLUMN_ABSENT;
    } else if (is_subject && (*value == '-' || strcmp(value, "all") == 0)) {
        changed.kind = COLUMN_CURRENT;
        ack = CASE_ACK_NEWEST;
        below = *value == '-' ? words_u32(script->line, value + 1) : 0;
    } else {
        changed.kind = COLUMN_FIXED;
        changed.entry = words_u32(script->line, value);
        ack = CASE_ACK_KEEP;
    }
    store_column(script, self, changed);
    if (is_subject) {
        self->condition.ack = ack;
        self->condition.below = below;
    }
}

static void configure_link(script_state *script, scripted_peer *self)
{
    words *line = script->line;
    case_condition before = self->condition;
    ghost_peer_id peer;
    for (const char *value; (value = words_indexed_option(line, "row", &peer));)
        set_column(script, self, peer, value);
    for (const char *value; (value = words_indexed_option(line, "heard", &peer));) {
        column changed = column_of(self, peer);
        changed.heard_is_set = true;
        changed.heard = words_yes(line, value);
        store_column(script, self, changed);
    }
    case_condition *now = &self->condition;
    words_yes_option(line, "deaf", &now->deaf);
    const char *lag = words_option(line, "lag");
    if (lag)
        now->lag = words_duration(line, lag, 0, CASE_MAX_TIME);
    if (now->deaf == before.deaf && now->lag == before.lag && now->ack == before.ack &&
        now->below == before.below)
        return;
    now->time = script->now;
    case_condition *added = words_allocated(line, list_add(&script->test->conditions));
    if (added)
        *added = *now;
}

static void configure_mark(words *line, scripted_peer *self, const char *name)
{
    const char *value = words_option(line, name);
    if (!value)
        return;
    self->has_mark = strcmp(value, "none") != 0;
    self->mark.gap = *name == 'g';
    if (self->has_mark)
        self->mark.number = strcmp(value, "newest") == 0 ? self->newest : words_u32(line, value);
}

static void configure_status(words *line, scripted_peer *self)
{
    if (words_u32_option(line, "number", &self->newest) && !self->datagrams)
        self->mark.number = self->newest;
    configure_mark(line, self, "start");
    configure_mark(line, self, "gap");
    const char *cell = words_option(line, "cell");
    if (cell)
        self->has_cell = strcmp(cell, "none") != 0;
    if (cell && self->has_cell) {
        uint32_t next_frame = self->serial ? self->cell.frame + 1 : 0;
        self->cell = words_cell(line, cell);
        self->cell.frame = strchr(cell, '@') ? self->cell.frame : next_frame;
    }
    if (words_yes_option(line, "leaving", &self->leaving) && self->leaving)
        self->every = 0;
}

static void configure_set(words *line, const char *name, wire_set *set)
{
    const char *value = words_option(line, name);
    if (value)
        *set = words_set(line, value);
}

static void configure_playing(script_state *script, scripted_peer *self)
{
    words *line = script->line;
    const char *value = words_option(line, "plays");
    if (value)
        self->plays = strcmp(value, "none") != 0;
    if (value && self->plays)
        self->place = words_point(line, value);
    bool is_given = words_u32_option(line, "hides", &self->hides);
    is_given |= words_u32_option(line, "behind", &self->behind);
    if ((is_given || value) && !case_is_pipelined(script->test))
        words_fail(line, "'plays', 'hides' and 'behind' are for a pipelined game");
}

void scripted_peer_configure(script_state *script, scripted_peer *self)
{
    static const char *const link_states[] = {"up", "cut", NULL};
    words *line = script->line;
    configure_status(line, self);
    configure_link(script, self);
    configure_playing(script, self);
    const char *value = words_option(line, "every");
    if (value)
        self->every = strcmp(value, "none") == 0 ? 0 : words_duration(line, value, 1000, CASE_MAX_TIME);
    if ((value = words_option(line, "rtt")))
        self->round_trip =
            strcmp(value, "none") == 0 ? NO_ROUND_TRIP : words_duration(line, value, 0, INT32_MAX);
    if ((value = words_option(line, "link")))
        self->cut = words_choice(line, value, link_states) == 1;
    if ((value = words_option(line, "address")))
        self->address = words_address(line, value);
    words_yes_option(line, "ping", &self->pings);
    words_yes_option(line, "status", &self->announces);
    configure_set(line, "active", &self->active);
    configure_set(line, "team", &self->team);
    configure_set(line, "booted", &self->booted);
    configure_set(line, "aggrieved", &self->aggrieved);
    configure_set(line, "banned", &self->banned);
}

/* A full row leaves the rest out. */
static void add_column(script_state *script, const scripted_peer *self, wire_row *row, column added)
{
    if (added.kind == COLUMN_ABSENT || row->count == WIRE_MAX_COLUMNS ||
        ghost_wire_row_column(row, added.peer) >= 0)
        return;
    size_t at = row->count++;
    for (; at && row->peers[at - 1] > added.peer; at--) {
        row->peers[at] = row->peers[at - 1];
        row->entries[at] = row->entries[at - 1];
    }
    row->peers[at] = added.peer;
    row->entries[at] = entry_of(script, self, added);
}

static bool have_one_shape(const wire_row *a, const wire_row *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->peers[i] == b->peers[i] &&
               (a->entries[i] == WIRE_NO_ENTRY) == (b->entries[i] == WIRE_NO_ENTRY);
    return same;
}

const wire_row *scripted_peer_row(script_state *script, scripted_peer *self)
{
    wire_row row = {0};
    add_column(script, self, &row, column_of(self, self->id));
    column subject = column_of(self, script->test->id);
    if (subject.kind == COLUMN_CURRENT && self->condition.ack == CASE_ACK_RECEIVED && !self->datagrams &&
        self->greets)
        subject.kind = COLUMN_ASKING;
    add_column(script, self, &row, subject);
    for (size_t i = 0; i < self->columns.count; i++)
        add_column(script, self, &row, self->columns.items[i]);
    for (size_t i = 0; i < script->peer_count; i++)
        if (script->peers[i].present)
            add_column(script, self, &row, column_of(self, script->peers[i].id));
    row.version = self->row.version + !have_one_shape(&row, &self->row);
    self->row = row;
    return &self->row;
}

uint64_t scripted_peer_heard(const script_state *script, const scripted_peer *self)
{
    uint64_t heard = 0;
    for (size_t i = 0; i < self->row.count; i++) {
        column of = column_of(self, self->row.peers[i]);
        bool usual = of.peer != self->id && !(of.peer == script->test->id && self->condition.deaf);
        heard |= (uint64_t)(of.heard_is_set ? of.heard : usual) << i;
    }
    return heard;
}
