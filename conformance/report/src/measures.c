#include "measures.h"

#include "support/json_build.h"
#include "trace/link.h"

#include <math.h>

enum {
    PEER_DATAGRAMS,
    PEER_MESSAGES,
    PEER_CLOCK,
    PEER_OPENINGS,
    PEER_FRAME,
    PEER_WAIT,
    PEER_MOVE_FRAME,
    PEER_MOVE_NUMBER,
    PEER_X,
    PEER_Y,
    PEER_Z,
    PEER_SETS /* and on: each set has a bit for each peer */
};

enum {
    PAIR_DATAGRAMS,
    PAIR_MISSING,
    PAIR_TRANSIT,
    PAIR_HEARD,
    PAIR_REPORTED_LOSS,
    PAIR_REPORTED_ROUND_TRIP,
    PAIR_DIRECT,
    PAIR_RELAYED,
    PAIR_RELAY,
    PAIR_ROUND_TRIP,
    PAIR_PROFILE,
    PAIR_ENTRY,
    PAIR_MEASURES
};

static const char *const peer_names[PEER_SETS] = {
    "datagrams", "messages", "clock", "openings", "frame", "wait", "moveFrame", "moveNumber", "x", "y", "z"};
static const char *const set_names[] = {"active", "team", "booted", "banned"};
static const char *const pair_names[PAIR_MEASURES] = {
    "datagrams", "missing", "transit", "heard",     "reportedLoss", "reportedRoundTrip",
    "direct",    "relayed", "relay",   "roundTrip", "profile",      "entry"};

enum {
    SETS = sizeof set_names / sizeof *set_names,
    SET_BITS = 30,
    TIME_UNIT_US = 100,
    ASKING = -1,
    LONGEST_HOLD_US = 60000000, /* an older message is drawn where it was captured */
    LEAD_SPAN_US = 4000000,
    ECHOES_PAIR_WITHIN_US = 2000000
};

typedef struct peer_state {
    uint32_t newest_message;
    int64_t opened_us;
    /* The least by which capture time led its timestamps, in this span of them and in the one before. */
    int64_t lead_us, earlier_lead_us;
    ghost_time lead_since;
    bool has_lead;
} peer_state;

/* The newest message of the first peer that the second has echoed. */
typedef struct pair_state {
    int place; /* in the table, or -1 if the two never met */
    uint32_t echoed;
    int32_t transit;
    int64_t echoed_us;
} pair_state;

struct game_measures {
    const census_game *game;
    size_t set_words, peer_measures;
    time_table peers, pairs;
    peer_state peer_states[MOST_PEERS];
    pair_state pair_states[MOST_PEERS][MOST_PEERS];
    uint8_t places[UINT16_MAX + 1]; /* by id: the peer's place plus 1, or 0 */
};

game_measures *measures_create(const census_game *game, const table_plan *plan)
{
    game_measures *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    size_t count = game->peers.count;
    self->game = game;
    self->set_words = (count + SET_BITS - 1) / SET_BITS;
    self->peer_measures = PEER_SETS + SETS * self->set_words;
    int pairs = 0;
    for (size_t a = 0; a < count; a++) {
        const census_peer *peer = &game->peers.items[a];
        self->places[peer->id] = (uint8_t)(a + 1);
        for (size_t b = 0; b < count; b++) {
            const time_span *other = &game->peers.items[b].span;
            bool met = peer->span.from_us <= other->to_us + ECHOES_PAIR_WITHIN_US &&
                       other->from_us <= peer->span.to_us + ECHOES_PAIR_WITHIN_US;
            self->pair_states[a][b].place = met ? pairs++ : -1;
        }
    }
    table_plan of_peers = *plan;
    table_plan of_pairs = *plan;
    of_peers.series = count * self->peer_measures;
    of_peers.most_values = plan->most_values / 3;
    of_pairs.series = (size_t)pairs * PAIR_MEASURES;
    of_pairs.most_values -= of_peers.most_values;
    if (table_create(&self->peers, &of_peers) && table_create(&self->pairs, &of_pairs))
        return self;
    measures_destroy(self);
    return NULL;
}

void measures_destroy(game_measures *measures)
{
    if (!measures)
        return;
    table_release(&measures->peers);
    table_release(&measures->pairs);
    free(measures);
}

/* For a peer that is shown. */
static int32_t *peer_at(const game_measures *self, ghost_peer_id id, int64_t time_us)
{
    return table_at(&self->peers, time_us) + (size_t)(self->places[id] - 1) * self->peer_measures;
}

/* These two give NULL for a pair that is not shown. */

static pair_state *pair_of(game_measures *self, ghost_peer_id first, ghost_peer_id second)
{
    if (!self->places[first] || !self->places[second])
        return NULL;
    pair_state *pair = &self->pair_states[self->places[first] - 1][self->places[second] - 1];
    return pair->place < 0 ? NULL : pair;
}

static int32_t *pair_in(game_measures *self, int32_t *interval, ghost_peer_id first, ghost_peer_id second)
{
    const pair_state *pair = pair_of(self, first, second);
    return pair ? interval + (size_t)pair->place * PAIR_MEASURES : NULL;
}

/* From sending to arrival, plus the offset of the two clocks. */
static int32_t transit_of(uint32_t timestamp, uint32_t held, uint32_t echoed_timestamp)
{
    return (int32_t)(timestamp - held - echoed_timestamp);
}

static void add_row(game_measures *self, int32_t *interval, const trace_datagram *datagram)
{
    const wire_row *row = datagram->row;
    ghost_peer_id owner = datagram->header->sender;
    for (size_t column = 0; column < row->count; column++) {
        int32_t *pair = pair_in(self, interval, row->peers[column], owner);
        if (!pair)
            continue;
        bool is_asking = row->entries[column] == WIRE_NO_ENTRY;
        value_raise(&pair[PAIR_ENTRY], is_asking ? ASKING : (int64_t)row->entries[column]);
        if (column != row->own && !is_asking)
            value_raise(&pair[PAIR_HEARD], (int64_t)(datagram->opened->matrix.heard >> column & 1));
    }
}

/* About when it was sent, were the link at its fastest. Else a queue on the way, or a frozen game that
 * records a datagram when it reads it, would show as a pause and a rush of the sender's. */
static int64_t sent_us(game_measures *self, const trace_datagram *datagram, int64_t now_us)
{
    if (!self->places[datagram->header->sender])
        return now_us;
    peer_state *state = &self->peer_states[self->places[datagram->header->sender] - 1];
    int64_t lead_us = now_us - datagram->time;
    if (!state->has_lead || llabs(datagram->time - state->lead_since) > LEAD_SPAN_US) {
        state->earlier_lead_us = state->has_lead ? state->lead_us : lead_us;
        state->lead_us = lead_us;
        state->lead_since = datagram->time;
        state->has_lead = true;
    }
    state->lead_us = min_of(state->lead_us, lead_us);
    int64_t late_us = lead_us - min_of(state->lead_us, state->earlier_lead_us);
    return late_us < LONGEST_HOLD_US ? max_of(now_us - late_us, self->game->span.from_us) : now_us;
}

void measures_add_datagram(game_measures *measures, const trace_datagram *datagram, int64_t now_us)
{
    const wire_header *header = datagram->header;
    if (!measures->places[header->sender])
        return;
    now_us = sent_us(measures, datagram, now_us);
    int32_t *peer = peer_at(measures, header->sender, now_us);
    value_add(&peer[PEER_DATAGRAMS], 1);
    ghost_time game_time;
    if (trace_game_time(datagram->sender, datagram->time, &game_time))
        value_set(&peer[PEER_CLOCK], (game_time - now_us - measures->game->epoch_us) / TIME_UNIT_US);

    int32_t *interval = table_at(&measures->pairs, now_us);
    int32_t *link = pair_in(measures, interval, header->sender, header->recipient);
    if (link) {
        value_add(&link[PAIR_DATAGRAMS], 1);
        /* One that comes late fills a hole. */
        int64_t skipped = datagram->is_newest ? (int64_t)header->number - datagram->previous.number - 1 : -1;
        if (datagram->previous.number && skipped)
            value_add(&link[PAIR_MISSING], skipped);
    }
    int32_t *back = pair_in(measures, interval, header->recipient, header->sender);
    if (back && header->echo_number && header->echo_number != datagram->previous.echo_number)
        value_raise(&back[PAIR_TRANSIT],
                    transit_of(header->timestamp, header->echo_held, header->echo_timestamp) / TIME_UNIT_US);
    if (datagram->row)
        add_row(measures, interval, datagram);
}

static void add_move(int32_t *peer, uint32_t number, uint32_t frame, const wire_move *move)
{
    if (frame < (int64_t)peer[PEER_MOVE_FRAME])
        return;
    value_set(&peer[PEER_MOVE_FRAME], frame);
    value_set(&peer[PEER_MOVE_NUMBER], number);
    value_set(&peer[PEER_X], move->position.x);
    value_set(&peer[PEER_Y], move->position.y);
    value_set(&peer[PEER_Z], move->position.z);
}

static void add_play(game_measures *self, const wire_message *message, const wire_ghost_message *ghost,
                     int64_t issued_us)
{
    peer_state *state = &self->peer_states[self->places[message->origin] - 1];
    int32_t *peer = peer_at(self, message->origin, issued_us);
    value_raise(&peer[PEER_FRAME], ghost->frame);
    if (ghost->play == WIRE_MOVE || ghost->play == WIRE_COMMIT) {
        value_add(&peer[PEER_OPENINGS], 1);
        state->opened_us = issued_us;
    }
    if (ghost->play == WIRE_MOVE || ghost->play == WIRE_REVEAL) {
        add_move(peer, message->number, ghost->frame, &ghost->move);
        /* The wait is that of the frame before, which had ended when this one opened. */
        bool follows_opening = state->opened_us && message->number > state->newest_message;
        int32_t *then = follows_opening ? peer_at(self, message->origin, state->opened_us) : peer;
        value_raise(&then[PEER_WAIT], ghost->move.wait / TIME_UNIT_US);
    }
    for (const wire_reveal *reveal = ghost->reveals; reveal < ghost->reveals + ghost->reveal_count;
         reveal++) {
        add_move(peer, message->number, reveal->frame, &reveal->move);
        value_raise(&peer[PEER_WAIT], reveal->move.wait / TIME_UNIT_US);
    }
}

static void add_sets(game_measures *self, ghost_peer_id origin, const wire_ghost_message *ghost,
                     int64_t issued_us)
{
    const wire_set *sets[SETS] = {&ghost->active, &ghost->team, &ghost->booted, &ghost->banned};
    int32_t *words = peer_at(self, origin, issued_us) + PEER_SETS;
    for (size_t set = 0; set < SETS; set++, words += self->set_words) {
        for (size_t word = 0; word < self->set_words; word++)
            words[word] = 0;
        for (size_t i = 0; i < sets[set]->count; i++) {
            int place = self->places[sets[set]->ids[i]] - 1;
            if (place >= 0)
                words[place / SET_BITS] |= 1 << place % SET_BITS;
        }
    }
}

/* The two directions' transits add up to a round trip, since the clocks' offset cancels. */
static void add_round_trips(game_measures *self, ghost_peer_id origin, const wire_ghost_message *ghost,
                            int64_t issued_us)
{
    int32_t *interval = table_at(&self->pairs, issued_us);
    for (const wire_echo *echo = ghost->echoes; echo < ghost->echoes + ghost->echo_count; echo++) {
        pair_state *there = pair_of(self, echo->peer, origin);
        if (!there || echo->number <= there->echoed)
            continue;
        there->echoed = echo->number;
        there->echoed_us = issued_us;
        there->transit = transit_of(ghost->timestamp, echo->held, echo->timestamp);
        const pair_state *back = pair_of(self, origin, echo->peer);
        if (back->echoed && llabs(issued_us - back->echoed_us) < ECHOES_PAIR_WITHIN_US)
            value_raise(&pair_in(self, interval, echo->peer, origin)[PAIR_ROUND_TRIP],
                        max_of((int64_t)there->transit + back->transit, 0) / TIME_UNIT_US);
    }
    for (const wire_grounds *said = ghost->grounds; said < ghost->grounds + ghost->grounds_count; said++) {
        int32_t *pair = pair_in(self, interval, origin, said->peer);
        if (!pair || !said->count)
            continue;
        double mean = (double)said->sum / said->count;
        double deviation = sqrt(fmax((double)said->squares / said->count - mean * mean, 0));
        value_raise(&pair[PAIR_PROFILE], llround((mean + deviation) / TIME_UNIT_US));
    }
}

bool read_ghost_message(const wire_message *message, wire_ghost_message *ghost)
{
    return message->channel == WIRE_CHANNEL_GHOST &&
           ghost_wire_read_game_message(message->payload, message->origin,
                                        ghost_wire_message_is_pipelined(message->payload), ghost) == WIRE_OK;
}

/* A message is drawn where it was issued, which an outage can put long before its first copy. */
static void add_new_message(game_measures *self, const trace_datagram *datagram, const wire_message *message,
                            int64_t now_us)
{
    wire_ghost_message ghost;
    bool is_ghost = read_ghost_message(message, &ghost);
    int64_t held_us = is_ghost ? (int32_t)(datagram->header->timestamp - ghost.timestamp) : 0;
    int64_t issued_us = held_us > 0 && held_us < LONGEST_HOLD_US ? now_us - held_us : now_us;
    if (issued_us < self->game->span.from_us)
        return;
    value_add(&peer_at(self, message->origin, issued_us)[PEER_MESSAGES], 1);
    if (!is_ghost)
        return;
    add_play(self, message, &ghost, issued_us);
    add_round_trips(self, message->origin, &ghost, issued_us);
    peer_state *state = &self->peer_states[self->places[message->origin] - 1];
    if (message->number > state->newest_message) {
        state->newest_message = message->number;
        add_sets(self, message->origin, &ghost, issued_us);
    }
}

static void add_copy(game_measures *self, const wire_header *header, ghost_peer_id origin, int64_t now_us)
{
    int32_t *pair = pair_in(self, table_at(&self->pairs, now_us), origin, header->recipient);
    if (!pair)
        return;
    value_add(&pair[origin == header->sender ? PAIR_DIRECT : PAIR_RELAYED], 1);
    if (origin != header->sender)
        value_set(&pair[PAIR_RELAY], header->sender);
}

static void add_reports(game_measures *self, ghost_peer_id reporter, const wire_signal *signal,
                        int64_t now_us)
{
    wire_links links;
    ghost_wire_get_links(signal, &links);
    int32_t *interval = table_at(&self->pairs, now_us);
    for (const wire_link *link = links.links; link < links.links + links.count; link++) {
        int32_t *pair = pair_in(self, interval, link->peer, reporter);
        if (pair)
            value_raise(&pair[PAIR_REPORTED_LOSS], link->loss);
        if (pair && link->round_trip)
            value_raise(&pair[PAIR_REPORTED_ROUND_TRIP], link->round_trip / TIME_UNIT_US);
    }
}

void measures_add_signal(game_measures *measures, const trace_datagram *datagram, const trace_signal *signal,
                         int64_t now_us)
{
    const wire_signal *wire = signal->wire;
    now_us = sent_us(measures, datagram, now_us);
    if (wire->type == WIRE_LINKS)
        add_reports(measures, datagram->header->sender, wire, now_us);
    if (wire->type != WIRE_MESSAGE || !measures->places[wire->message.origin])
        return;
    add_copy(measures, datagram->header, wire->message.origin, now_us);
    if (signal->is_new)
        add_new_message(measures, datagram, &wire->message, now_us);
}

static json_t *names_json(const char *const *names, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_append(&list, json_string(names[i]));
    return list;
}

json_t *measures_encode(const game_measures *measures, byte_list *values)
{
    if (!table_encode(&measures->peers, values) || !table_encode(&measures->pairs, values))
        return NULL;
    size_t count = measures->game->peers.count;
    json_t *of_peers = names_json(peer_names, PEER_SETS);
    for (size_t set = 0; set < SETS; set++)
        for (size_t word = 0; word < measures->set_words; word++)
            json_append(&of_peers, json_sprintf("%s%u", set_names[set], (unsigned)word));
    json_t *pairs = json_array();
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            json_append(&pairs, json_integer(measures->pair_states[a][b].place));
    return json_pack("{s{so so} s{so so} so}", "peers", "edges", table_edges(&measures->peers), "measures",
                     of_peers, "pairs", "edges", table_edges(&measures->pairs), "measures",
                     names_json(pair_names, PAIR_MEASURES), "pairPlaces", pairs);
}
