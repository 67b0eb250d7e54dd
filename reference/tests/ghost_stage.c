#include "ghost_stage.h"

#include "i3p/upper.h"

#include <ghost/bootstrap.h>

enum {
    MAX_NODES = GHOST_MAX_MEMBERS + 2,
    MAX_EVENTS = 4096,
    KEPT_MESSAGES = 16
};

ghost_stage stage;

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
} wings;

static ghost_address address_of(size_t node)
{
    return (ghost_address){{[10] = 0xff, 0xff, 192, 0, 2, 1}, (uint16_t)(node + 1)};
}

static void set_up(void)
{
    memset(&stage, 0, sizeof stage);
    wings.server = NULL;
    wings.node_count = wings.event_count = 0;
    ghost_game_init(&stage.game);
    stage.game.clock_lead = 60000000; /* so that a test may use any low frame at any time */
    ghost_settings_init(&stage.settings);
    ghost_i3p_settings_init(&stage.network);
    stage.network.bootstrap = address_of(0);
}

static void tear_down(void)
{
    ghost_destroy(stage.subject);
    for (size_t i = 0; i < stage.puppet_count; i++)
        ghost_i3p_destroy(stage.puppets[i].i3p);
    ghost_bootstrap_destroy(wings.server);
    ck_assert_int_eq(stage.memory.live, 0);
}

TCase *stage_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    suite_add_tcase(suite, tests);
    return tests;
}

static void keep_events(void)
{
    for (const ghost_event *event; stage.subject && (event = ghost_next_event(stage.subject));) {
        if (wings.event_count == MAX_EVENTS)
            ck_abort_msg("the test has left too many events");
        wings.events[wings.event_count].event = *event;
        if (event->move_count)
            wings.events[wings.event_count].move = event->moves[0];
        wings.events[wings.event_count].event.moves = &wings.events[wings.event_count].move;
        wings.event_count++;
    }
}

static void settle(void)
{
    for (bool busy = true; busy;) {
        busy = false;
        for (size_t node = 0; node < wings.node_count; node++) {
            ghost_address from = address_of(node);
            ghost_datagram datagram;
            while (wings.nodes[node].transmit(wings.nodes[node].object, stage.now, &datagram)) {
                const ghost_endpoint *to = &wings.nodes[datagram.to.port - 1];
                to->receive(to->object, stage.now, &from, datagram.data, datagram.size);
                busy = true;
            }
        }
    }
    keep_events();
}

void stage_run(ghost_time span)
{
    ghost_time end = stage.now + span;
    for (settle(); stage.now < end; settle()) {
        ghost_time next = end;
        for (size_t node = 0; node < wings.node_count; node++) {
            ghost_time deadline = wings.nodes[node].deadline(wings.nodes[node].object);
            if (deadline <= stage.now)
                ck_abort_msg("node %zu has nothing to send, and its deadline is not later", node);
            next = deadline < next ? deadline : next;
        }
        stage.now = next;
    }
}

static void puppet_take(void *context, ghost_time now, const ghost_event *event, uint8_t channel)
{
    puppet *other = context;
    if (event->kind != GHOST_EVENT_MESSAGE || channel != WIRE_CHANNEL_GHOST || event->peer != stage.id)
        return;
    other->echo_number = event->number;
    other->echo_timestamp = wire_load_u32(event->data);
    other->echo_arrival = now;
    if (other == A) {
        size_t slot = stage.message_count++ % KEPT_MESSAGES;
        memcpy(wings.messages[slot].bytes, event->data, event->data_size);
        wings.messages[slot].size = event->data_size;
    }
}

void stage_open(size_t puppets)
{
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &stage.game;
    ck_assert_int_eq(ghost_bootstrap_create(&settings, 0, &wings.server), GHOST_OK);
    wings.nodes[wings.node_count++] = ghost_bootstrap_endpoint(wings.server);
    for (; stage.puppet_count < puppets; stage.puppet_count++) {
        puppet *other = &stage.puppets[stage.puppet_count];
        ck_assert_int_eq(ghost_i3p_create(&stage.network, 0, &other->i3p), GHOST_OK);
        ghost_i3p_attach(other->i3p, &(i3p_upper_layer){other, puppet_take, 0, {SLOW, SLOW, 50, 0}});
        other->round_trip = FAST;
        wings.nodes[wings.node_count++] = ghost_i3p_endpoint(other->i3p);
    }
    stage.id = (ghost_peer_id)(puppets + 1);
    stage.network.allocator = counting_allocator_of(&stage.memory);
    stage_run(0);
    ck_assert_int_eq(ghost_create(&stage.network, &stage.settings, 0, &stage.subject), GHOST_OK);
    wings.nodes[wings.node_count++] = ghost_peer_endpoint(stage.subject);
    stage_run(100 * MS);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_JOINED)->peer, stage.id);
    for (size_t i = 0; i < puppets; i++)
        stage.puppets[i].id = ghost_i3p_id(stage.puppets[i].i3p);
}

void stage_open_warm(size_t puppets)
{
    stage_open(puppets);
    for (int round = 0; round < 4; round++) {
        stage_run(100 * MS);
        for (size_t i = 0; i < puppets; i++)
            puppet_say(&stage.puppets[i], round == 3 ? WIRE_MOVE : 0, round == 3, FAR);
    }
}

void stage_open_playing(size_t puppets)
{
    stage_open_warm(puppets);
    play(0);
    ck_assert_uint_eq(issued(0)->active.count, puppets);
    forget_events();
}

void play(int32_t x)
{
    ck_assert_int_eq(ghost_submit_move(stage.subject, stage.now, (ghost_point){x, 0, 0}, NULL, 0), GHOST_OK);
    stage_run(0);
}

const ghost_event *told(ghost_event_kind kind)
{
    for (size_t i = 0; i < wings.event_count; i++) {
        if (wings.events[i].event.kind == kind) {
            wings.events[i].event.kind = 0;
            return &wings.events[i].event;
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
    wings.event_count = 0;
}

size_t issued_size(size_t back)
{
    return wings.messages[(stage.message_count - 1 - back) % KEPT_MESSAGES].size;
}

const wire_ghost_message *issued(size_t back)
{
    static wire_ghost_message message;
    ck_assert_uint_gt(stage.message_count, back);
    wire_bytes bytes = {wings.messages[(stage.message_count - 1 - back) % KEPT_MESSAGES].bytes,
                        issued_size(back)};
    ck_assert_int_eq(ghost_wire_read_ghost_message(bytes, stage.id, &message), WIRE_OK);
    return &message;
}

ghost_player player_of(const puppet *other)
{
    ghost_player player;
    ck_assert_int_eq(ghost_get_player(stage.subject, stage.now, other->id, &player), GHOST_OK);
    return player;
}

void puppet_send(puppet *other, const void *payload, size_t size)
{
    ck_assert_int_eq(ghost_i3p_broadcast_on(other->i3p, stage.now, WIRE_CHANNEL_GHOST, payload, size, NULL),
                     GHOST_OK);
    /* A crowd's datagrams go out together, at the next run. */
    if (stage.puppet_count < GHOST_MAX_MEMBERS)
        stage_run(0);
}

void puppet_say(puppet *other, uint8_t play, uint32_t frame, int32_t x)
{
    static const uint8_t salt[WIRE_SALT_SIZE] = {1};
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_ghost_message message = other->next;
    message.timestamp = (uint32_t)stage.now;
    message.frame = other->next.frame = frame;
    message.play = play;
    message.move.counter++;
    message.move.position.x = x;
    message.salt = salt;
    message.commitment = commitment;
    ghost_wire_commitment(ghost_i3p_game_id(other->i3p), other->id, frame, salt, &message.move, commitment);
    message.echo_count = other->round_trip != NO_ECHO && other->echo_number;
    message.echoes[0] =
        (wire_echo){stage.id, other->echo_number, other->echo_timestamp - (uint32_t)other->round_trip,
                    (uint32_t)(stage.now - other->echo_arrival)};
    if (play == WIRE_MOVE || play == WIRE_REVEAL)
        other->next.move = message.move;
    other->next.grounds_count = 0;
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ck_assert(ghost_wire_write_ghost_message(&writer, &message));
    puppet_send(other, bytes, writer.size);
}

void puppet_sample(puppet *other, ghost_time round_trip, int count)
{
    other->round_trip = round_trip;
    for (int i = 0; i < count; i++) {
        for (size_t before = stage.message_count; before == stage.message_count;)
            stage_run(25 * MS);
        puppet_say(other, 0, other->next.frame, 0);
    }
}

void puppet_walk(puppet *other, int32_t x)
{
    for (int32_t at = other->next.move.position.x; at != x; forget_events()) {
        at += x - at > 1000 ? 1000 : x - at < -1000 ? -1000 : x - at;
        for (size_t i = 0; i < stage.puppet_count; i++) {
            puppet *mover = &stage.puppets[i];
            puppet_say(mover, WIRE_MOVE, ghost_frame(stage.subject) + 1,
                       mover == other ? at : mover->next.move.position.x);
        }
        play(0);
        stage_run(MS);
    }
}
