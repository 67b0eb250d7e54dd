/* A joined Ghost peer in a live game with two honest ones, fed with datagrams and time steps.
 *
 * The first byte chooses the game. Each later step is a byte for its kind, a byte for its argument, and for
 * some kinds a length and that many bytes. Most kinds wrap those bytes in a correct header, MAC and
 * signature, as a member could, so that they get past the first checks. */
#include "fuzz_target.h"

#include "i3p/peer.h"
#include "support/prng.h"
#include "wire/ghost_message.h"

#include <ghost/bootstrap.h>
#include <ghost/ghost.h>

enum {
    SERVER,
    TARGET,
    FRIEND,
    INSIDER, /* the steps speak in its name */
    NODES,
    MOST_IN_FLIGHT = 256,
    MOST_STEPS = 200,
    MOST_TICKS = 250,
    MOST_AT_ONCE = 5000,
    TICK = 4000,
    SETTLING_TICKS = 16
};

typedef enum step_kind {
    STEP_TICKS,
    STEP_JUMP,
    STEP_CUT,
    STEP_COMMAND,
    STEP_RAW,
    STEP_SIGNALS,
    STEP_MESSAGE,
    STEP_STATUS,
    STEP_ALTER,
    STEP_FROM_SERVER,
    STEP_KINDS
} step_kind;

typedef struct flight {
    unsigned from;
    ghost_datagram datagram;
} flight;

typedef struct game {
    ghost_time now;
    prng random;
    ghost_trust trust;
    ghost_bootstrap *server;
    ghost_peer *peers[NODES];
    ghost_endpoint endpoints[NODES];
    ghost_point positions[NODES];
    unsigned cuts; /* bit 0 to 2: the link between the other two peers; bit 3: the server */
    unsigned ticks;
    unsigned refusals;         /* of the target's next allocations */
    uint32_t next_number[8];   /* the target's next message from each low id, or 0 */
    ghost_datagram last_heard; /* by the target, from the insider */
    size_t flight_count;
    flight flights[MOST_IN_FLIGHT];
} game;

static void fill_random(void *context, uint8_t *bytes, size_t size)
{
    prng_fill(context, bytes, size);
}

static void *allocate(void *context, size_t size)
{
    game *g = context;
    if (!g->refusals)
        return malloc(size);
    g->refusals--;
    return NULL;
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static ghost_address address_of(unsigned node)
{
    return (ghost_address){.ip = {[10] = 0xff, 0xff, 192, 0, 2, 1}, .port = (uint16_t)(1000 + node)};
}

static void check_order(game *g, const ghost_event *event)
{
    if (event->peer >= sizeof g->next_number / sizeof *g->next_number)
        return;
    uint32_t *next = &g->next_number[event->peer];
    if (event->kind == GHOST_EVENT_MESSAGE || event->kind == GHOST_EVENT_GAP) {
        FUZZ_REQUIRE(event->number >= *next);
        *next = (event->kind == GHOST_EVENT_GAP ? event->last_number : event->number) + 1;
    }
}

/* Whatever it is told, a peer sends only what is well-formed, and comes to rest. */
static void serve(game *g, unsigned node)
{
    const ghost_endpoint *endpoint = &g->endpoints[node];
    flight out = {.from = node};
    for (int count = 0; endpoint->transmit(endpoint->object, g->now, &out.datagram); count++) {
        wire_datagram read;
        FUZZ_REQUIRE(count < MOST_AT_ONCE);
        FUZZ_REQUIRE(ghost_wire_open((wire_bytes){out.datagram.data, out.datagram.size}, &read) == WIRE_OK);
        if (g->flight_count < MOST_IN_FLIGHT)
            g->flights[g->flight_count++] = out;
    }
    FUZZ_REQUIRE(endpoint->deadline(endpoint->object) > g->now);
    for (const ghost_event *event; node != SERVER && (event = ghost_next_event(g->peers[node]));)
        if (node == TARGET)
            check_order(g, event);
}

static void arrive(game *g, unsigned from, unsigned to, const uint8_t *data, size_t size)
{
    ghost_address address = address_of(from);
    g->endpoints[to].receive(g->endpoints[to].object, g->now, &address, data, size);
}

static bool is_cut(const game *g, unsigned a, unsigned b)
{
    unsigned bit = a == SERVER || b == SERVER ? 3 : FRIEND + INSIDER - a - b;
    return g->cuts >> bit & 1;
}

static void tick(game *g, ghost_time length)
{
    if (g->ticks++ >= MOST_TICKS)
        return;
    g->now += length;
    for (const flight *in = g->flights; in < g->flights + g->flight_count; in++) {
        unsigned to = in->datagram.to.port - 1000u;
        if (to >= NODES || to == in->from || is_cut(g, in->from, to))
            continue;
        arrive(g, in->from, to, in->datagram.data, in->datagram.size);
        if (in->from == INSIDER && to == TARGET)
            g->last_heard = in->datagram;
    }
    g->flight_count = 0;
    for (unsigned node = 0; node < NODES; node++) {
        if (node != SERVER && ghost_ready(g->peers[node], g->now)) {
            /* They walk towards each other, and stay there. */
            ghost_point next = g->positions[node];
            next.x -= next.x > 500 ? 500 : next.x;
            if (ghost_submit_move(g->peers[node], g->now, next, NULL, 0) == GHOST_OK)
                g->positions[node] = next;
        }
        serve(g, node);
    }
}

static void start(game *g, uint8_t choice)
{
    static const ghost_trust trusts[] = {GHOST_TRUST_OPEN, GHOST_TRUST_OPEN, GHOST_TRUST_KEYED,
                                         GHOST_TRUST_SIGNED};
    g->trust = trusts[choice & 3];
    ghost_game parameters;
    ghost_game_init(&parameters);
    parameters.mode = (choice >> 2 & 3) ^ 1;
    parameters.cell_size = choice & 0x10 ? 20000 : 0;
    parameters.queue_limit = choice & 0x20 ? 16 : parameters.queue_limit;
    ghost_bootstrap_settings server;
    ghost_bootstrap_settings_init(&server);
    server.game = &parameters;
    server.trust = g->trust;
    server.random = (ghost_random){fill_random, &g->random};
    FUZZ_REQUIRE(ghost_bootstrap_create(&server, 0, &g->server) == GHOST_OK);
    g->endpoints[SERVER] = ghost_bootstrap_endpoint(g->server);
    for (unsigned node = TARGET; node < NODES; node++) {
        ghost_i3p_settings network;
        ghost_i3p_settings_init(&network);
        network.bootstrap = address_of(SERVER);
        network.trust = g->trust;
        network.has_cell = true;
        network.random = server.random;
        network.policy = choice & 0x40 ? GHOST_POLICY_NAIVE : GHOST_POLICY_SCORED;
        if (node == TARGET)
            network.allocator = (ghost_allocator){allocate, release, g};
        FUZZ_REQUIRE(ghost_create(&network, NULL, 0, &g->peers[node]) == GHOST_OK);
        g->endpoints[node] = ghost_peer_endpoint(g->peers[node]);
        g->positions[node].x = 6000 * (int32_t)(node - TARGET);
    }
    for (int i = 0; i < SETTLING_TICKS; i++)
        tick(g, TICK);
    FUZZ_REQUIRE(ghost_i3p_id(ghost_network(g->peers[INSIDER])) == INSIDER);
}

static void command(game *g, uint8_t argument)
{
    static const uint8_t payload[GHOST_MAX_PAYLOAD];
    unsigned node = TARGET + argument % 3u;
    ghost_peer_id others[] = {(ghost_peer_id)(TARGET + node % 3), (ghost_peer_id)(TARGET + (node + 1) % 3)};
    unsigned amount = argument / 12u;
    switch (argument / 3 % 4) {
    case 0:
        for (unsigned i = 0; i <= amount; i++)
            ghost_broadcast(g->peers[node], g->now, payload, amount * 33);
        break;
    case 1:
        ghost_set_team(g->peers[node], g->now, others + amount % 2, amount / 2 % (3 - amount % 2));
        break;
    case 2:
        ghost_leave(g->peers[node], g->now);
        break;
    default:
        g->refusals = amount;
    }
}

static void end_and_send(game *g, unsigned from, wire_writer *writer)
{
    const ghost_i3p *target = ghost_network(g->peers[TARGET]);
    const i3p_contact *contact = from == SERVER ? NULL : ghost_contacts_find(&target->contacts, INSIDER);
    arrive(g, from, TARGET, writer->data,
           ghost_wire_end_datagram(writer, ghost_trust_mac_key(target, contact)));
}

/* Just above what the target has accepted. This shuts out one true datagram, which is only a loss. */
static wire_writer begin(const game *g, uint8_t *buffer, ghost_peer_id sender)
{
    const ghost_i3p *target = ghost_network(g->peers[TARGET]);
    const i3p_contact *contact = ghost_contacts_find(&target->contacts, sender);
    const i3p_link *link = contact ? &contact->link : &target->joining.link;
    wire_header header = {.trust = g->trust,
                          .game = target->game_id,
                          .sender = sender,
                          .recipient = TARGET,
                          .number = link->received.highest_number + 1,
                          .timestamp = (uint32_t)g->now};
    return ghost_wire_begin_datagram(buffer, &header);
}

static void write_signed(const game *g, wire_writer *writer, uint8_t type, wire_bytes start, wire_bytes rest)
{
    const ghost_i3p *insider = ghost_network(g->peers[INSIDER]);
    uint8_t body[2 * UINT8_MAX + WIRE_SIGNATURE_SIZE];
    wire_writer text = wire_writer_of(body, sizeof body);
    wire_write_bytes(&text, start.data, start.size);
    wire_write_bytes(&text, rest.data, rest.size);
    if (g->trust == GHOST_TRUST_SIGNED) {
        ghost_wire_sign(&insider->trust.key_pair, type, insider->game_id, (wire_bytes){body, text.size},
                        body + text.size);
        text.size += WIRE_SIGNATURE_SIZE;
    }
    ghost_wire_write_item(writer, type, body, text.size);
}

static void speak_as_member(game *g, step_kind kind, uint8_t argument, wire_bytes bytes)
{
    const ghost_i3p *target = ghost_network(g->peers[TARGET]);
    const i3p_member *insider = i3p_find_member(target, INSIDER);
    ghost_peer_id sender = kind == STEP_SIGNALS && argument & 0x80 ? NODES + (argument & 0x7f) : INSIDER;
    wire_row alone = {.count = 1, .peers = {sender}};
    uint8_t buffer[GHOST_MAX_DATAGRAM];
    wire_writer writer = begin(g, buffer, sender);
    if (kind != STEP_SIGNALS || argument != 1) {
        const wire_row *row = sender == INSIDER ? &ghost_network(g->peers[INSIDER])->matrix.row : &alone;
        ghost_wire_end_item(&writer, ghost_wire_begin_matrix(&writer, row, 0));
    }
    uint8_t start[2 * WIRE_MAX_VAR_SIZE];
    wire_writer fields = wire_writer_of(start, sizeof start);
    wire_write_u16(&fields, INSIDER);
    if (kind == STEP_MESSAGE) {
        wire_write_var(&fields, (insider ? insider->received.queue.entry : 0) + 1 + argument / 4);
        wire_write_u8(&fields, argument % 4 ^ WIRE_CHANNEL_GHOST);
        write_signed(g, &writer, WIRE_MESSAGE, (wire_bytes){start, fields.size}, bytes);
    } else if (kind == STEP_STATUS) {
        wire_write_var(&fields, (insider ? insider->contact->taken_serial : 1000) + 1 + argument);
        write_signed(g, &writer, WIRE_STATUS, (wire_bytes){start, fields.size}, bytes);
    } else {
        wire_write_bytes(&writer, bytes.data, bytes.size);
    }
    end_and_send(g, INSIDER, &writer);
}

/* The insider's last true datagram again, under a new number, with some bytes changed. */
static void alter(game *g, uint8_t offset, wire_bytes bytes)
{
    size_t trailer = g->trust == GHOST_TRUST_OPEN ? 0 : WIRE_MAC_SIZE;
    if (!g->last_heard.size)
        return;
    uint8_t buffer[GHOST_MAX_DATAGRAM];
    wire_writer writer = begin(g, buffer, INSIDER);
    wire_write_bytes(&writer, g->last_heard.data + WIRE_HEADER_SIZE,
                     g->last_heard.size - WIRE_HEADER_SIZE - trailer);
    for (size_t i = 0; i < bytes.size && offset + i < writer.size; i++)
        buffer[offset + i] ^= bytes.data[i];
    end_and_send(g, INSIDER, &writer);
}

static void speak_as_server(game *g, wire_bytes bytes)
{
    const ghost_i3p *target = ghost_network(g->peers[TARGET]);
    uint8_t buffer[GHOST_MAX_DATAGRAM];
    wire_writer writer = begin(g, buffer, WIRE_SERVER);
    wire_handshake welcome = {.type = WIRE_WELCOME};
    memcpy(welcome.nonce, target->joining.nonce, WIRE_NONCE_SIZE);
    ghost_wire_write_handshake(&writer, &welcome);
    ghost_wire_write_item(&writer, WIRE_GAME, target->game_body, target->game_body_size);
    wire_write_bytes(&writer, bytes.data, bytes.size);
    end_and_send(g, SERVER, &writer);
}

static void step(game *g, wire_reader *input)
{
    step_kind kind = (step_kind)(wire_read_u8(input, "kind") % STEP_KINDS);
    uint8_t argument = wire_read_u8(input, "argument");
    wire_bytes bytes = {0};
    if (kind >= STEP_RAW) {
        bytes.size = wire_read_u8(input, "length");
        bytes.data = wire_take(input, bytes.size, "bytes");
    }
    if (!wire_ok(input))
        return;
    if (kind == STEP_TICKS) {
        for (int i = 0; i <= argument % 64; i++)
            tick(g, TICK);
    } else if (kind == STEP_JUMP) {
        tick(g, (ghost_time)argument * argument * argument * 200); /* up to 55 minutes */
    } else if (kind == STEP_CUT) {
        g->cuts = argument;
    } else if (kind == STEP_COMMAND) {
        command(g, argument);
    } else if (kind == STEP_RAW) {
        arrive(g, argument % NODES, TARGET, bytes.data, bytes.size);
    } else if (kind == STEP_ALTER) {
        alter(g, argument, bytes);
    } else if (kind == STEP_FROM_SERVER) {
        speak_as_server(g, bytes);
    } else {
        speak_as_member(g, kind, argument, bytes);
    }
    serve(g, TARGET);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static game g;
    memset(&g, 0, offsetof(game, flights));
    wire_reader input = wire_reader_of((wire_bytes){data, size});
    start(&g, wire_read_u8(&input, "game"));
    for (int count = 0; count < MOST_STEPS && wire_left(&input); count++)
        step(&g, &input);
    for (unsigned node = TARGET; node < NODES; node++)
        ghost_destroy(g.peers[node]);
    ghost_bootstrap_destroy(g.server);
    return 0;
}
