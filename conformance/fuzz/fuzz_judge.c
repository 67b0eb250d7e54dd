/* Shows the rule engine any traffic, as a capture or as a witness.
 *
 * The first byte has the options below. Each record then has an operation, a u16 size and that many bytes. */
#include "fuzz_target.h"
#include "judge/witness.h"
#include "support/address.h"
#include "wire/crypto.h"

enum {
    OPTION_TRUST = 0x03,
    OPTION_WITNESS = 0x04,
    OPTION_SERVER = 0x08,
    OPTION_GHOST = 0x10,
    OPTION_CELLS = 0x20,
    OPERATION_KIND = 0x07,
    OPERATION_RAW = 0x08, /* the length and MAC are left as they are */
    OPERATION_CUT = 0x10,
    OPERATION_MOVED = 0x20,
    SERVER_HOST = 254
};

typedef enum operation {
    ARRIVED,
    SENT,
    STEP,
    COMMAND,
    EVENT
} operation;

typedef struct session {
    judge *engine;
    bool witness;
    ghost_time now;
    uint64_t packets, violations;
} session;

static const uint8_t game_key[GHOST_KEY_SIZE] = {1};

static void require_plain(const char *text)
{
    FUZZ_REQUIRE(text[0]);
    for (; *text; text++)
        FUZZ_REQUIRE(*text >= ' ' && *text <= '~');
}

static void on_violation(void *context, const judge_violation *violation)
{
    session *run = context;
    run->violations++;
    require_plain(violation->message);
    FUZZ_REQUIRE(violation->requirement < REQUIREMENT_COUNT && requirements[violation->requirement].is_must);
    FUZZ_REQUIRE(violation->packet <= run->packets);
}

static void on_event(void *context, const judge_event *event)
{
    (void)context;
    require_plain(event->message);
}

static ghost_address address_of(uint16_t id, bool moved)
{
    return address_from_ipv4(0xc0000200 | (id ? id & 0xff : SERVER_HOST),
                             id ? 4000 + moved : GHOST_DEFAULT_PORT);
}

/* A copy of the exact size, so that the sanitizer sees a read past its end. */
static void show_datagram(session *run, uint8_t code, wire_bytes bytes)
{
    uint8_t *copy = malloc(bytes.size + !bytes.size);
    FUZZ_REQUIRE(copy);
    memcpy(copy, bytes.data, bytes.size);
    judge_packet packet = {
        .number = ++run->packets, .payload = copy, .captured_size = bytes.size, .size = bytes.size};
    if (bytes.size >= WIRE_HEADER_SIZE) {
        packet.source = address_of(wire_load_u16(copy + 10), code & OPERATION_MOVED);
        packet.destination = address_of(wire_load_u16(copy + 12), false);
    }
    if (bytes.size >= WIRE_HEADER_SIZE && !(code & OPERATION_RAW)) {
        size_t covered = bytes.size - WIRE_MAC_SIZE;
        wire_store_u16(copy + 4, (uint16_t)(bytes.size + (code & OPERATION_CUT)));
        if (copy[3] & OPTION_TRUST)
            ghost_wire_mac(game_key, (wire_bytes){copy, covered}, copy + covered);
    }
    if (!run->witness) {
        packet.size += code & OPERATION_CUT;
        judge_observe(run->engine, &packet);
    } else {
        ((code & OPERATION_KIND) == SENT ? judge_witness_sent : judge_witness_arrived)(run->engine, &packet);
    }
    free(copy);
}

static void show_command(const session *run, wire_reader *body)
{
    uint8_t kind = wire_read_u8(body, "kind");
    judge_command command = {.kind = (judge_command_kind)((kind & 0x7f) % (JUDGE_DO_LEAVE + 1)),
                             .rejected = kind >> 7};
    if (command.kind == JUDGE_DO_MOVE || command.kind == JUDGE_DO_CELL)
        command.point = ghost_wire_read_point(body, "point");
    if (command.kind == JUDGE_DO_TEAM)
        ghost_wire_read_set(body, true, &command.peers);
    command.data = wire_take_rest(body, 0, "data");
    judge_witness_command(run->engine, &command);
}

static void show_event(const session *run, wire_reader *body)
{
    ghost_event event = {.kind = (ghost_event_kind)wire_read_u8(body, "kind")};
    event.peer = wire_read_u16(body, "peer");
    event.detail = wire_read_u8(body, "detail");
    event.reason = (ghost_reason)event.detail;
    event.frame = event.number = wire_read_u32(body, "number");
    event.wait = event.last_shared = event.last_number = wire_read_u32(body, "last");
    wire_bytes data = wire_take_rest(body, 0, "data");
    event.data = data.data;
    event.data_size = data.size;
    ghost_move move = {.peer = event.peer};
    event.moves = &move;
    event.move_count = event.detail & 1;
    judge_witness_event(run->engine, &event);
}

static void show(session *run, uint8_t code, wire_bytes bytes)
{
    wire_reader body = wire_reader_of(bytes);
    operation kind = (operation)(code & OPERATION_KIND);
    if (kind == ARRIVED || kind == SENT) {
        show_datagram(run, code, bytes);
    } else if (run->witness && kind == COMMAND) {
        show_command(run, &body);
    } else if (run->witness && kind == EVENT) {
        show_event(run, &body);
    } else if (run->witness) {
        judge_witness_settle(run->engine);
        judge_witness_step(run->engine, run->now += wire_read_u32(&body, "pause"));
    }
}

static void begin_witness(const session *run, uint8_t options)
{
    judge_subject subject = {.is_server = options & OPTION_SERVER,
                             .bootstrap = address_of(WIRE_SERVER, false),
                             .trust = (ghost_trust)((options & OPTION_TRUST) % (GHOST_TRUST_SIGNED + 1)),
                             .application = 1,
                             .plays_ghost = options & OPTION_GHOST,
                             .supports_teams = true,
                             .ghost = {.threshold = 25000, .max_wait = 25000, .window = 50},
                             .has_cell = options & OPTION_CELLS,
                             .game_id = 1};
    memcpy(subject.game_key, game_key, sizeof game_key);
    ghost_game_init(&subject.game);
    subject.game.application = 1;
    subject.game.cell_size = subject.has_cell ? 50000 : 0;
    FUZZ_REQUIRE(judge_witness_begin(run->engine, &subject) && judge_witness_step(run->engine, 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wire_reader input = wire_reader_of((wire_bytes){data, size});
    uint8_t options = wire_read_u8(&input, "options");
    judge_keys *keys = judge_keys_create();
    FUZZ_REQUIRE(keys && judge_keys_add_game(keys, 0, game_key));
    session run = {.witness = options & OPTION_WITNESS};
    run.engine = judge_create(
        &(judge_settings){.context = &run, .on_violation = on_violation, .on_event = on_event, .keys = keys});
    FUZZ_REQUIRE(run.engine);
    if (run.witness)
        begin_witness(&run, options);
    while (wire_left(&input)) {
        uint8_t code = wire_read_u8(&input, "operation");
        wire_bytes bytes = {.size = wire_read_u16(&input, "size")};
        bytes.data = wire_take(&input, bytes.size, "record");
        if (bytes.data)
            show(&run, code, bytes);
    }
    if (run.witness)
        judge_witness_settle(run.engine);

    uint64_t tallied = 0;
    judge_peer_report peer;
    for (size_t index = 0; judge_get_peer(run.engine, index, &peer); index++)
        for (size_t id = 0; id < REQUIREMENT_COUNT; id++)
            tallied += peer.tallies[id].violated;
    FUZZ_REQUIRE(tallied == run.violations);
    char line[JUDGE_MESSAGE_SIZE];
    for (size_t index = 0; judge_missing_evidence(run.engine, index, line); index++)
        require_plain(line);
    judge_destroy(run.engine);
    judge_keys_destroy(keys);
    return 0;
}
