#include "fixture.h"

#include "common/minmax.h"
#include "i3p/upper.h"

#include <ghost/bootstrap.h>

enum {
    MAX_NODES = GHOST_MAX_MEMBERS + 2,
    MAX_EVENTS = 4096,
    KEPT_MESSAGES = 16
};

ghost_fixture fixture;

static struct {
    ghost_bootstrap *server;
    ghost_endpoint nodes[MAX_NODES]; /* a node's port is its index and one */
    size_t node_count;
    struct {
        ghost_event event;
        ghost_move move;
    } events[MAX_EVENTS];
    size_t event_count;
    struct {
        uint8_t bytes[GHOST_MAX_PAYLOAD];
        size_t size;
    } messages[KEPT_MESSAGES];
} internal;

static ghost_address address_of(size_t node)
{
    return (ghost_address){{[10] = 0xff, 0xff, 192, 0, 2, 1}, (uint16_t)(node + 1)};
}

static void set_up(void)
{
    memset(&fixture, 0, sizeof fixture);
    internal.server = NULL;
    internal.node_count = internal.event_count = 0;
    ghost_game_init(&fixture.game);
    fixture.game.clock_lead = 60000000; /* so that a test may use any low frame at any time */
    ghost_settings_init(&fixture.settings);
    ghost_i3p_settings_init(&fixture.network);
    fixture.network.bootstrap = address_of(0);
}

static void tear_down(void)
{
    ghost_destroy(fixture.subject);
    for (size_t i = 0; i < fixture.other_count; i++)
        ghost_i3p_destroy(fixture.others[i].i3p);
    ghost_bootstrap_destroy(internal.server);
    ck_assert_int_eq(fixture.memory.live, 0);
}

TCase *fixture_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    suite_add_tcase(suite, tests);
    return tests;
}

static void keep_events(void)
{
    for (const ghost_event *event; fixture.subject && (event = ghost_next_event(fixture.subject));) {
        if (internal.event_count == MAX_EVENTS)
            ck_abort_msg("the test has left too many events");
        internal.events[internal.event_count].event = *event;
        if (event->move_count)
            internal.events[internal.event_count].move = event->moves[0];
        internal.events[internal.event_count].event.moves = &internal.events[internal.event_count].move;
        internal.event_count++;
    }
}

static void settle(void)
{
    for (bool busy = true; busy;) {
        busy = false;
        for (size_t node = 0; node < internal.node_count; node++) {
            ghost_address from = address_of(node);
            ghost_datagram datagram;
            while (internal.nodes[node].transmit(internal.nodes[node].object, fixture.now, &datagram)) {
                const ghost_endpoint *to = &internal.nodes[datagram.to.port - 1];
                to->receive(to->object, fixture.now, &from, datagram.data, datagram.size);
                busy = true;
            }
        }
    }
    keep_events();
}

void fixture_run(ghost_time span)
{
    ghost_time end = fixture.now + span;
    for (settle(); fixture.now < end; settle()) {
        ghost_time next = end;
        for (size_t node = 0; node < internal.node_count; node++) {
            ghost_time deadline = internal.nodes[node].deadline(internal.nodes[node].object);
            if (deadline <= fixture.now)
                ck_abort_msg("node %u has nothing to send, and its deadline is not later", (unsigned)node);
            next = min_of(deadline, next);
        }
        fixture.now = next;
    }
}

static void scripted_take(void *context, ghost_time now, const ghost_event *event, uint8_t channel)
{
    scripted_peer *other = context;
    if (event->kind != GHOST_EVENT_MESSAGE || channel != WIRE_CHANNEL_GHOST || event->peer != fixture.id)
        return;
    other->echo_number = event->number;
    other->echo_timestamp = wire_load_u32(event->data);
    other->echo_arrival = now;
    if (other == A) {
        size_t slot = fixture.message_count++ % KEPT_MESSAGES;
        memcpy(internal.messages[slot].bytes, event->data, event->data_size);
        internal.messages[slot].size = event->data_size;
    }
}

void fixture_start(size_t others)
{
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &fixture.game;
    ck_assert_int_eq(ghost_bootstrap_create(&settings, 0, &internal.server), GHOST_OK);
    internal.nodes[internal.node_count++] = ghost_bootstrap_endpoint(internal.server);
    for (; fixture.other_count < others; fixture.other_count++) {
        scripted_peer *other = &fixture.others[fixture.other_count];
        ck_assert_int_eq(ghost_i3p_create(&fixture.network, 0, &other->i3p), GHOST_OK);
        ghost_i3p_attach(other->i3p, &(i3p_upper_layer){other, scripted_take, 0, {SLOW, SLOW, 50, 0, 0}});
        other->round_trip = FAST;
        internal.nodes[internal.node_count++] = ghost_i3p_endpoint(other->i3p);
    }
    fixture.id = (ghost_peer_id)(others + 1);
    fixture.network.allocator = counting_allocator_of(&fixture.memory);
    fixture_run(0);
    ck_assert_int_eq(ghost_create(&fixture.network, &fixture.settings, 0, &fixture.subject), GHOST_OK);
    internal.nodes[internal.node_count++] = ghost_peer_endpoint(fixture.subject);
    fixture_run(100 * MS);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_JOINED)->peer, fixture.id);
    for (size_t i = 0; i < others; i++)
        fixture.others[i].id = ghost_i3p_id(fixture.others[i].i3p);
}

void fixture_start_warm(size_t others)
{
    fixture_start(others);
    for (int round = 0; round < 4; round++) {
        fixture_run(100 * MS);
        for (size_t i = 0; i < others; i++)
            scripted_say(&fixture.others[i], round == 3 ? WIRE_MOVE : 0, round == 3, FAR);
    }
}

void fixture_start_playing(size_t others)
{
    fixture_start_warm(others);
    play(0);
    ck_assert_uint_eq(issued(0)->active.count, others);
    forget_events();
}

void play(int32_t x)
{
    ck_assert_int_eq(ghost_submit_move(fixture.subject, fixture.now, (ghost_point){x, 0, 0}, NULL, 0),
                     GHOST_OK);
    fixture_run(0);
}

const ghost_event *told(ghost_event_kind kind)
{
    for (size_t i = 0; i < internal.event_count; i++) {
        if (internal.events[i].event.kind == kind) {
            internal.events[i].event.kind = 0;
            return &internal.events[i].event;
        }
    }
    return NULL;
}

const ghost_event *must_be_told(ghost_event_kind kind)
{
    const ghost_event *event = told(kind);
    ck_assert_msg(event, "no event of kind %d", kind);
    return event;
}

void forget_events(void)
{
    internal.event_count = 0;
}

size_t issued_size(size_t back)
{
    return internal.messages[(fixture.message_count - 1 - back) % KEPT_MESSAGES].size;
}

const wire_ghost_message *issued(size_t back)
{
    static wire_ghost_message message;
    ck_assert_uint_gt(fixture.message_count, back);
    wire_bytes bytes = {internal.messages[(fixture.message_count - 1 - back) % KEPT_MESSAGES].bytes,
                        issued_size(back)};
    ck_assert_int_eq(
        ghost_wire_read_game_message(bytes, fixture.id, ghost_game_is_pipelined(&fixture.game), &message),
        WIRE_OK);
    return &message;
}

ghost_player player_of(const scripted_peer *other)
{
    ghost_player player;
    ck_assert_int_eq(ghost_get_player(fixture.subject, fixture.now, other->id, &player), GHOST_OK);
    return player;
}

void scripted_send(scripted_peer *other, const void *payload, size_t size)
{
    ck_assert_int_eq(ghost_i3p_broadcast_on(other->i3p, fixture.now, WIRE_CHANNEL_GHOST, payload, size, NULL),
                     GHOST_OK);
    /* A crowd's datagrams go out together, at the next run. */
    if (fixture.other_count < GHOST_MAX_MEMBERS)
        fixture_run(0);
}

void scripted_say(scripted_peer *other, uint8_t play, uint32_t frame, int32_t x)
{
    static const uint8_t salt[WIRE_SALT_SIZE] = {1};
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_ghost_message message = other->next;
    message.timestamp = (uint32_t)fixture.now;
    message.frame = other->next.frame = frame;
    message.play = play;
    message.move.counter++;
    message.move.position.x = x;
    message.salt = salt;
    message.commitment = commitment;
    ghost_wire_commitment(ghost_i3p_game_id(other->i3p), other->id, frame, salt, &message.move, commitment);
    message.echo_count = other->round_trip != NO_ECHO && other->echo_number;
    message.echoes[0] =
        (wire_echo){fixture.id, other->echo_number, other->echo_timestamp - (uint32_t)other->round_trip,
                    (uint32_t)(fixture.now - other->echo_arrival)};
    if (play == WIRE_MOVE || play == WIRE_REVEAL)
        other->next.move = message.move;
    other->next.grounds_count = 0;
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ck_assert(ghost_wire_write_ghost_message(&writer, &message));
    scripted_send(other, bytes, writer.size);
}

void scripted_sample(scripted_peer *other, ghost_time round_trip, int count)
{
    other->round_trip = round_trip;
    for (int i = 0; i < count; i++) {
        for (size_t before = fixture.message_count; before == fixture.message_count;)
            fixture_run(25 * MS);
        scripted_say(other, 0, other->next.frame, 0);
    }
}

void scripted_walk(scripted_peer *other, int32_t x)
{
    for (int32_t at = other->next.move.position.x; at != x; forget_events()) {
        at += x - at > 1000 ? 1000 : x - at < -1000 ? -1000 : x - at;
        for (size_t i = 0; i < fixture.other_count; i++) {
            scripted_peer *mover = &fixture.others[i];
            scripted_say(mover, WIRE_MOVE, ghost_frame(fixture.subject) + 1,
                         mover == other ? at : mover->next.move.position.x);
        }
        play(0);
        fixture_run(MS);
    }
}
