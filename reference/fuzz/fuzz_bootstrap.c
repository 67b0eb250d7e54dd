/* Requests to a bootstrap server. A fuzzer cannot guess cookies and MACs, so most steps are requests that
 * this file builds from the input and may then damage.
 *
 * The input is a byte of settings, then steps: a byte of STEP_ flags, a client, a host, a time, and what they
 * need. */
#include "bootstrap/server.h"
#include "fuzz_target.h"
#include "support/address.h"
#include "support/prng.h"

enum {
    STEP_RAW = 0x01,
    STEP_REFRESH = 0x02,
    STEP_LEAVING = 0x04,
    STEP_CELL = 0x08,
    STEP_WRONG_COOKIE = 0x10,
    STEP_DAMAGED = 0x20,
    STEP_MORE_ARRIVES = 0x40, /* the server gets to send one datagram at most */
    STEP_NO_MEMORY = 0x80,
    TICK = 20000,
    GAME_OFFSET = 6 /* damage spares the flags and the length, on which the MAC's place depends */
};

typedef struct world {
    ghost_bootstrap *server;
    ghost_endpoint endpoint;
    ghost_time now;
    prng random;
    bool no_memory;
    uint32_t last_number[UINT8_MAX + 1]; /* of the WELCOMEs to each id */
} world;

static void *allocate(void *context, size_t size)
{
    return ((world *)context)->no_memory ? NULL : malloc(size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static void fill(void *random, uint8_t *bytes, size_t size)
{
    prng_fill(random, bytes, size);
}

/* Near 0, or near either end of the axis. */
static int32_t read_coordinate(wire_reader *input)
{
    uint8_t byte = wire_read_u8(input, "");
    return wire_signed((byte & 0x80 ? 0x80000000U : 0) + (byte & 7) - 4);
}

static void read_refresh(wire_reader *input, uint8_t flags, wire_handshake *refresh)
{
    refresh->leaving = flags & STEP_LEAVING;
    refresh->has_cell = flags & STEP_CELL;
    if (refresh->has_cell) {
        refresh->cell.at.x = read_coordinate(input);
        refresh->cell.at.y = read_coordinate(input);
    }
    uint8_t known = wire_read_u8(input, "");
    for (int bit = 0; bit < 8; bit++)
        if (known >> bit & 1)
            ghost_wire_set_add(&refresh->known, (ghost_peer_id)(bit + 1));
}

static size_t build_request(const ghost_bootstrap *server, wire_reader *input, uint8_t flags, uint8_t client,
                            const ghost_address *from, uint8_t *data)
{
    wire_header header = {.trust = server->trust, .game = server->game_id, .sender = WIRE_NOBODY};
    wire_handshake request = {.type = flags & STEP_REFRESH ? WIRE_REFRESH : WIRE_JOIN, .nonce = {client}};
    if (!(flags & STEP_WRONG_COOKIE))
        ghost_server_cookie(server, from, request.nonce, request.cookie);
    if (flags & STEP_REFRESH) {
        const roster_peer *peer = ghost_roster_by_nonce(&server->peers, request.nonce);
        header.sender = peer ? peer->id : 1;
        header.number = wire_read_u8(input, "");
        read_refresh(input, flags, &request);
    } else {
        request.key = ghost_bootstrap_public_key(server); /* any usable key will do */
    }
    wire_writer writer = ghost_wire_begin_datagram(data, &header);
    ghost_wire_write_handshake(&writer, &request);
    if (flags & STEP_DAMAGED) {
        size_t at = GAME_OFFSET + wire_read_u8(input, "") % (writer.size - GAME_OFFSET);
        data[at] ^= wire_read_u8(input, "");
    }
    return ghost_wire_end_datagram(&writer, server->game_key);
}

static void check_answer(world *self, const ghost_datagram *sent)
{
    wire_datagram datagram;
    wire_bytes bytes = {sent->data, sent->size};
    FUZZ_REQUIRE(ghost_wire_open(bytes, &datagram) == WIRE_OK);
    FUZZ_REQUIRE(datagram.header.trust == self->server->trust);
    FUZZ_REQUIRE(ghost_wire_is_authentic(&datagram, self->server->game_key));
    if (datagram.kind != WIRE_WELCOME)
        return;
    FUZZ_REQUIRE(datagram.header.recipient <= UINT8_MAX + 1);
    FUZZ_REQUIRE(datagram.header.number == ++self->last_number[datagram.header.recipient - 1]);
    wire_each_signal(signal, &datagram)
        if (signal->type == WIRE_MEMBER)
            FUZZ_REQUIRE(signal->member.peer == datagram.header.recipient ||
                         ghost_bootstrap_is_listed(self->server, signal->member.peer, NULL));
}

static void step(world *self, wire_reader *input)
{
    uint8_t flags = wire_read_u8(input, "");
    uint8_t client = wire_read_u8(input, "");
    ghost_address from = address_from_ipv4(wire_read_u8(input, ""), 4000);
    self->now += wire_read_u8(input, "") * TICK;
    self->no_memory = flags & STEP_NO_MEMORY;
    uint8_t built[GHOST_MAX_DATAGRAM];
    wire_bytes request = {built, 0};
    if (flags & STEP_RAW) {
        size_t size = wire_read_u8(input, "");
        request.size = size < wire_left(input) ? size : wire_left(input);
        request.data = wire_take(input, request.size, "");
    } else {
        request.size = build_request(self->server, input, flags, client, &from, built);
    }
    uint32_t ids = self->server->peers.ids_given;
    size_t queued = self->server->answers.end - self->server->answers.first;
    if (self->endpoint.receive(self->server, self->now, &from, request.data, request.size) != GHOST_ACCEPTED)
        FUZZ_REQUIRE(ids == self->server->peers.ids_given &&
                     queued == self->server->answers.end - self->server->answers.first);
    for (ghost_datagram sent; self->endpoint.transmit(self->server, self->now, &sent);) {
        check_answer(self, &sent);
        if (flags & STEP_MORE_ARRIVES)
            return;
    }
    FUZZ_REQUIRE(self->endpoint.deadline(self->server) > self->now);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wire_reader input = wire_reader_of((wire_bytes){data, size});
    uint8_t choice = wire_read_u8(&input, "");
    world self = {.random = prng_seeded(1)};
    ghost_game game;
    ghost_game_init(&game);
    game.cell_size = choice & 4 ? 1000 : 0;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &game;
    settings.trust = (ghost_trust)((choice & 3) % 3);
    settings.allocator = (ghost_allocator){allocate, release, &self};
    settings.random = (ghost_random){fill, &self.random};
    FUZZ_REQUIRE(ghost_bootstrap_create(&settings, 0, &self.server) == GHOST_OK);
    self.endpoint = ghost_bootstrap_endpoint(self.server);
    while (wire_left(&input))
        step(&self, &input);
    ghost_bootstrap_destroy(self.server);
    return 0;
}
