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
    the = (scene){.keys = trace_keys_create(), .key = {7}, .now = 10000 * MS};
    the.traffic = trace_create(&(trace_settings){.keys = the.keys});
    ck_assert(the.keys && the.traffic);
    the.judging = rules_create(the.traffic, &(rules_output){.on_violation = keep});
    ck_assert(the.judging);
    ghost_wire_key_pair(the.key, &the.signer);
    ghost_game_init(&the.game);
    the.game.mode = GHOST_MODE_I3P;
    for (size_t id = 1; id <= SCENE_PEERS; id++)
        the.peers[id].row = (wire_row){.version = 1, .count = SCENE_PEERS, .peers = {1, 2, 3}};
}

void scene_begin_warm(void)
{
    scene_begin();
    for (int i = 0; i < 3; i++, the.now += 10 * MS) {
        send_now((outline){.from = 1, .to = 2});
        send_now((outline){.from = 2, .to = 1});
    }
}

void scene_end(void)
{
    rules_destroy(the.judging);
    trace_keys_destroy(the.keys);
}

uint32_t *entry_of(ghost_peer_id owner, ghost_peer_id origin)
{
    return &the.peers[owner].row.entries[origin - 1];
}

static void write_game(wire_writer *writer)
{
    const uint8_t *key = the.trust == GHOST_TRUST_SIGNED ? the.signer.public_key : NULL;
    ghost_wire_write_game(writer, &(wire_game){.parameters = the.game, .server_key = key});
}

static void write_signals(wire_writer *writer, const outline *what)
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
                                     .has_cell = what->has_cell,
                                     .cell = what->cell,
                                     .capabilities = (the.game.cell_size ? WIRE_CAN_CELLS : 0u) |
                                                     (what->can_team ? WIRE_CAN_TEAMS : 0u),
                                     .mark_count = what->gap || what->starts,
                                     .marks = {{what->to, !what->starts, what->gap}}};
        write_game(writer);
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
    if (what->member)
        ghost_wire_write_member(writer, what->member);
    if (what->unknown)
        wire_write_bytes(writer, (const uint8_t[]){what->unknown, 0}, 2);
}

ghost_datagram compose(outline what)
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
    trace_packet packet = {.number = ++the.packets,
                           .source = address_from_ipv4(0xc0000200 + host, 4000),
                           .payload = data,
                           .captured_size = captured_size,
                           .size = size};
    if (!trace_observe(the.traffic, &packet))
        ck_abort_msg("%s", trace_failure(the.traffic));
}

void show(const ghost_datagram *datagram)
{
    show_bytes(datagram->data, datagram->size, datagram->size, wire_load_u16(datagram->data + 10));
}

void send_now(outline what)
{
    ghost_datagram datagram = compose(what);
    show(&datagram);
}

judge_tally tally_of(ghost_peer_id peer, requirement_id rule)
{
    for (size_t i = 0; i < the.traffic->game_count; i++) {
        const trace_peer *found = trace_find_peer(the.traffic->games[i], peer);
        if (found && rules_have_judged(found))
            return rules_tallies(found)[rule];
    }
    return (judge_tally){0};
}

bool lacks_evidence(const char *words)
{
    char line[JUDGE_MESSAGE_SIZE];
    for (size_t index = 0; trace_missing_evidence(the.traffic, index, line); index++)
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

void assert_verdict(bool breaks, ghost_peer_id peer, requirement_id rule)
{
    if (breaks) {
        assert_blamed(peer, rule);
        return;
    }
    assert_clean();
    ck_assert_msg(tally_of(peer, rule).held, "%s was not seen to hold", requirements[rule].id);
}

ghost_datagram compose_handshake(ghost_peer_id peer, wire_handshake handshake, const wire_member *member)
{
    bool asks = handshake.type == WIRE_JOIN || handshake.type == WIRE_REFRESH;
    wire_header header = {.trust = the.trust,
                          .game = SCENE_GAME,
                          .sender = asks ? peer : WIRE_SERVER,
                          .recipient = asks ? WIRE_SERVER : peer,
                          .timestamp = (uint32_t)the.now};
    if (handshake.type == WIRE_WELCOME || handshake.type == WIRE_REFRESH)
        header.number = ++the.peers[header.sender].sent[header.recipient];
    ghost_datagram datagram;
    wire_writer writer = ghost_wire_begin_datagram(datagram.data, &header);
    ghost_wire_write_handshake(&writer, &handshake);
    if (handshake.type == WIRE_WELCOME)
        write_game(&writer);
    if (member)
        ghost_wire_write_member(&writer, member);
    datagram.size = ghost_wire_end_datagram(&writer, the.key);
    return datagram;
}

/* Everybody but the subject is at one address. */
static trace_packet packet_of(const ghost_datagram *datagram)
{
    return (trace_packet){.number = ++the.packets,
                          .source = the.destination,
                          .destination = the.destination,
                          .payload = datagram->data,
                          .captured_size = datagram->size,
                          .size = datagram->size};
}

void arrives(ghost_datagram datagram)
{
    trace_packet packet = packet_of(&datagram);
    ck_assert(trace_run_arrived(the.traffic, &packet));
}

void subject_sends(ghost_datagram datagram)
{
    trace_packet packet = packet_of(&datagram);
    ck_assert(trace_run_sent(the.traffic, &packet));
}

void subject_reports(ghost_event event)
{
    ck_assert(trace_run_event(the.traffic, &event));
}

void settle(ghost_time pause)
{
    ck_assert(trace_run_settle(the.traffic) && trace_run_step(the.traffic, the.now += pause));
}

void run_begin(bool is_server)
{
    the.now = 0;
    the.destination = address_from_ipv4(0xc0000202, 4000);
    trace_subject subject = {.is_server = is_server,
                             .bootstrap = the.destination,
                             .trust = the.trust,
                             .plays_ghost = the.game.mode != GHOST_MODE_I3P,
                             .game_id = SCENE_GAME,
                             .game = the.game};
    memcpy(subject.game_key, the.key, sizeof the.key);
    ck_assert(trace_run_begin(the.traffic, &subject) && trace_run_step(the.traffic, the.now));
    if (is_server)
        return;
    subject_sends(compose_handshake(WIRE_NOBODY, (wire_handshake){.type = WIRE_JOIN}, NULL));
    settle(MS);
}

void run_begin_joined(void)
{
    run_begin(false);
    the.peers[1].row.count = the.peers[2].row.count = 2;
    arrives(compose_handshake(1, (wire_handshake){.type = WIRE_WELCOME, .elapsed = the.now}, NULL));
    arrives(compose((outline){.from = 2, .to = 1, .starts = true}));
    subject_reports((ghost_event){.kind = GHOST_EVENT_JOINED, .peer = 1});
    subject_reports((ghost_event){.kind = GHOST_EVENT_MEMBER, .peer = 2});
    subject_reports((ghost_event){.kind = GHOST_EVENT_STARTED, .peer = 2});
    settle(MS);
}
