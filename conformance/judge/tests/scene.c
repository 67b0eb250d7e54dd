#include "scene.h"

#include "support/address.h"
#include "wire/ghost_message.h"

scene the;

static void keep(void *context, const judge_violation *violation)
{
    (void)context;
    if (the.violation_count < SCENE_VIOLATIONS)
        the.violations[the.violation_count++] = *violation;
}

void scene_begin(void)
{
    the = (scene){.keys = judge_keys_create(), .key = {7}, .now = 10000 * MS};
    the.engine = judge_create(&(judge_settings){.on_violation = keep, .keys = the.keys});
    ck_assert(the.keys && the.engine);
    ghost_game_init(&the.game);
    the.game.mode = GHOST_MODE_I3P;
    for (size_t id = 1; id <= SCENE_PEERS; id++)
        the.peers[id].row = (wire_row){.version = 1, .count = SCENE_PEERS, .peers = {1, 2, 3}};
}

void scene_end(void)
{
    judge_destroy(the.engine);
    judge_keys_destroy(the.keys);
}

uint32_t *entry_of(ghost_peer_id owner, ghost_peer_id origin)
{
    return &the.peers[owner].row.entries[origin - 1];
}

static void write_signals(wire_writer *writer, const letter *what)
{
    scene_peer *sender = &the.peers[what->from];
    if (!what->bare) {
        wire_status_record status = {.owner = what->from,
                                     .serial = ++sender->serial,
                                     .time = the.now,
                                     .leaving = what->leaving,
                                     .plays_ghost = the.game.mode != GHOST_MODE_I3P,
                                     .ghost = {.threshold = 25 * MS, .max_wait = 25 * MS, .window = 50},
                                     .row = sender->row,
                                     .mark_count = what->gap != 0,
                                     .marks = {{what->to, true, what->gap}}};
        ghost_wire_write_game(writer, &(wire_game){.parameters = the.game});
        ghost_wire_write_status(writer, &status);
    }
    const char *payload = what->payload ? what->payload : "hello";
    wire_message message = {.origin = what->origin,
                            .number = what->number,
                            .payload = {(const uint8_t *)payload, strlen(payload)}};
    uint8_t ping[GHOST_MAX_PAYLOAD];
    if (what->pings) {
        wire_writer fields = wire_writer_of(ping, sizeof ping);
        ghost_wire_write_ghost_message(&fields, &(wire_ghost_message){.timestamp = (uint32_t)the.now});
        message.channel = WIRE_CHANNEL_GHOST;
        message.payload = (wire_bytes){ping, fields.size};
    }
    if (what->origin)
        ghost_wire_write_message(writer, &message);
}

ghost_datagram compose(letter what)
{
    scene_peer *sender = &the.peers[what.from];
    wire_header header = {.trust = the.trust,
                          .game = SCENE_GAME,
                          .sender = what.from,
                          .recipient = what.to,
                          .number = ++sender->sent[what.to],
                          .timestamp = (uint32_t)the.now,
                          .echo_number = sender->got[what.to].number,
                          .echo_timestamp = sender->got[what.to].timestamp};
    ghost_time held = header.echo_number ? the.now - sender->got[what.to].at : 0;
    header.echo_held = held < INT32_MAX ? (uint32_t)held : INT32_MAX;
    int column = ghost_wire_row_column(&sender->row, what.to);
    ghost_datagram datagram;
    wire_writer writer = ghost_wire_begin_datagram(datagram.data, &header);
    size_t start = ghost_wire_begin_matrix(&writer, &sender->row, what.deaf || column < 0 ? 0 : 1u << column);
    if (what.relayed)
        ghost_wire_write_relayed_row(&writer, &sender->row, what.relayed);
    ghost_wire_end_item(&writer, start);
    write_signals(&writer, &what);
    datagram.size = ghost_wire_end_datagram(&writer, the.key);
    the.peers[what.to].got[what.from].number = header.number;
    the.peers[what.to].got[what.from].timestamp = header.timestamp;
    the.peers[what.to].got[what.from].at = the.now;
    return datagram;
}

void show_bytes(const uint8_t *data, size_t captured_size, size_t size, ghost_peer_id host)
{
    judge_packet packet = {.number = ++the.packets,
                           .source = address_from_ipv4(0xc0000200 + host, 4000),
                           .payload = data,
                           .captured_size = captured_size,
                           .size = size};
    if (!judge_observe(the.engine, &packet))
        ck_abort_msg("%s", judge_failure(the.engine));
}

void show(const ghost_datagram *datagram)
{
    show_bytes(datagram->data, datagram->size, datagram->size, wire_load_u16(datagram->data + 10));
}

void post(letter what)
{
    ghost_datagram datagram = compose(what);
    show(&datagram);
}

judge_tally tally_of(ghost_peer_id peer, requirement_id rule)
{
    judge_peer_report report;
    for (size_t index = 0; judge_get_peer(the.engine, index, &report); index++)
        if (report.peer == peer)
            return report.tallies[rule];
    return (judge_tally){0};
}

bool lacks_evidence(const char *words)
{
    char line[JUDGE_MESSAGE_SIZE];
    for (size_t index = 0; judge_missing_evidence(the.engine, index, line); index++)
        if (strstr(line, words))
            return true;
    return false;
}

void assert_blamed(ghost_peer_id peer, requirement_id rule)
{
    ck_assert_msg(the.violation_count, "no violation of %s", requirements[rule].id);
    for (const judge_violation *found = the.violations; found < the.violations + the.violation_count; found++)
        ck_assert_msg(found->peer == peer && found->requirement == rule, "%s by %u: %s",
                      requirements[found->requirement].id, found->peer, found->message);
}

void assert_clean(void)
{
    ck_assert_msg(!the.violation_count, "%s: %s", requirements[the.violations[0].requirement].id,
                  the.violations[0].message);
}
