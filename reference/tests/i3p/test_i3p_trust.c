/* Each seed's game is played twice, once under attack. Every datagram that the peers send, and every event,
 * has to be the same both times. */
#include "world.h"

#include "i3p/peer.h"

enum {
    PEERS = 3,
    INSIDER = 3
};

typedef struct attack {
    prng random;
    ghost_datagram recorded[PEERS + 1]; /* an earlier datagram to each peer */
    unsigned attempts;
} attack;

static ghost_reception inject(world_node *node, const uint8_t *data, size_t size)
{
    ghost_address elsewhere = {.ip = {0x20, 0x01, 0x0d, 0xb8, 0xff}, .port = 666};
    ((attack *)node->world->context)->attempts++;
    return node->endpoint.receive(node->peer, world_clock(node), &elsewhere, data, size);
}

static void attack_from_outside(world_node *node, const sim_datagram *datagram)
{
    world *w = node->world;
    attack *state = w->context;
    uint8_t copy[GHOST_MAX_DATAGRAM];
    memcpy(copy, datagram->data, datagram->size);
    copy[prng_below(&state->random, datagram->size)] ^= (uint8_t)(1 << prng_below(&state->random, 8));
    WORLD_REQUIRE(w, inject(node, copy, datagram->size) != GHOST_ACCEPTED);

    /* Far ahead in number, which would shut out the true ones, and under another key. */
    uint8_t wrong_key[GHOST_KEY_SIZE];
    prng_fill(&state->random, wrong_key, sizeof wrong_key);
    memcpy(copy, datagram->data, datagram->size);
    copy[14] ^= 0x40;
    wire_writer writer = {copy, datagram->size - WIRE_MAC_SIZE, sizeof copy, false};
    WORLD_REQUIRE(w, inject(node, copy, ghost_wire_end_datagram(&writer, wrong_key)) != GHOST_ACCEPTED);

    /* Replayed to its recipient, and to another. */
    for (unsigned number = 1; number <= PEERS; number++)
        if (state->recorded[number].size)
            WORLD_REQUIRE(w, inject(node, state->recorded[number].data, state->recorded[number].size) !=
                                 GHOST_ACCEPTED);
    bool will_be_taken =
        node->id && datagram->from && ghost_contacts_find(&node->peer->contacts, w->nodes[datagram->from].id);
    if (will_be_taken && prng_chance(&state->random, 0.05)) {
        state->recorded[node->number].size = datagram->size;
        memcpy(state->recorded[node->number].data, datagram->data, datagram->size);
    }
}

static void forge_signal(const ghost_i3p *insider, const i3p_member *victim, bool leave, wire_writer *writer)
{
    static const uint8_t blank[WIRE_SIGNATURE_SIZE];
    ghost_peer_id id = victim->contact->id;
    size_t start = writer->size;
    wire_status_record status = {.owner = id,
                                 .serial = victim->contact->taken_serial + 100,
                                 .leaving = true,
                                 .row = {.count = 1, .peers = {id}},
                                 .signature = blank};
    wire_message move = {id, victim->received.queue.entry + 30, WIRE_CHANNEL_GHOST, {blank, 20}, blank};
    if (leave)
        ghost_wire_write_status(writer, &status);
    else
        ghost_wire_write_message(writer, &move);
    if (writer->size > start) /* it fitted */
        ghost_wire_seal_signal(&insider->trust.key_pair, insider->game_id, writer->data + start,
                               writer->size - start);
}

/* Says that the victim has everything, so that nothing more would be sent to it. */
static void forge_row(const wire_datagram *true_one, ghost_peer_id victim, wire_writer *writer)
{
    const wire_matrix *matrix = &true_one->matrix;
    int column = ghost_wire_row_column(&matrix->row, victim);
    wire_relayed_row row = {.owner = (uint8_t)column};
    for (size_t i = 0; i < matrix->row.count; i++)
        row.entries[i] = WIRE_MAX_NUMBER;
    wire_rewind(writer, WIRE_HEADER_SIZE);
    size_t start = ghost_wire_begin_matrix(writer, &matrix->row, matrix->heard);
    if (column >= 0)
        ghost_wire_write_relayed_row(writer, &matrix->row, &row);
    ghost_wire_end_item(writer, start);
    wire_each_signal(signal, true_one)
        wire_write_bytes(writer, signal->whole.data, signal->whole.size);
}

static void attack_from_inside(world_node *node, const sim_datagram *datagram)
{
    world *w = node->world;
    attack *state = w->context;
    const ghost_i3p *insider = w->nodes[INSIDER].peer;
    const i3p_contact *link = ghost_contacts_find(&insider->contacts, node->id);
    const i3p_member *victim = i3p_find_member(node->peer, w->nodes[INSIDER - node->number].id);
    if (datagram->from != INSIDER || !link || !victim || !victim->received.followed ||
        datagram->size > GHOST_MAX_DATAGRAM - 200)
        return;
    wire_datagram true_one;
    ghost_wire_open((wire_bytes){datagram->data, datagram->size}, &true_one);
    uint8_t copy[GHOST_MAX_DATAGRAM];
    memcpy(copy, datagram->data, datagram->size);
    wire_writer writer = {copy, datagram->size - WIRE_MAC_SIZE, sizeof copy - WIRE_MAC_SIZE, false};
    uint64_t kind = prng_below(&state->random, 4);
    if (kind < 2)
        forge_signal(insider, victim, kind, &writer);
    else if (kind == 2)
        forge_row(&true_one, victim->contact->id, &writer);
    else
        wire_store_u16(copy + 10, victim->contact->id); /* posing as the victim */
    size_t size = ghost_wire_end_datagram(&writer, link->keys->link_key);
    if (kind != 2) {
        WORLD_REQUIRE(w, inject(node, copy, size) != GHOST_ACCEPTED);
        return;
    }
    /* This one is accepted, in place of the true one. */
    ghost_address from = world_address(w, INSIDER);
    ghost_reception reception = node->endpoint.receive(node->peer, world_clock(node), &from, copy, size);
    WORLD_REQUIRE(w, reception != GHOST_DROPPED_MALFORMED);
}

static uint64_t play(int seed, ghost_trust trust, void (*meddle)(world_node *, const sim_datagram *))
{
    attack state = {.random = prng_seeded((uint64_t)seed)};
    world *w = world_create((world_options){.peers = PEERS, .seed = (uint64_t)seed, .trust = trust});
    w->meddle = meddle;
    w->context = &state;
    world_set_link(w, WORLD_ALL, WORLD_ALL, SIM_SETS(SIM_LOSS) | SIM_SETS(SIM_REORDER),
                   (sim_conditions){.loss = 0.1, .reorder = {0.1, 50 * MS}});
    world_start_all(w);
    world_run(w, SECOND);
    world_talk(w, 50 * MS);
    world_run(w, 1500 * MS);
    world_talk(w, 0);
    world_set_loss(w, 0);
    world_run(w, 1500 * MS);
    world_require_complete(w);
    WORLD_REQUIRE(w, !meddle || state.attempts > 20);
    uint64_t digest = w->digest;
    world_destroy(w);
    return digest;
}

START_TEST(forged_altered_and_replayed_datagrams_change_nothing)
{
    ghost_trust trust = _i % 4 ? GHOST_TRUST_KEYED : GHOST_TRUST_SIGNED;
    ck_assert_msg(play(_i, trust, NULL) == play(_i, trust, attack_from_outside), "seed %d", _i);
}
END_TEST

START_TEST(a_move_leave_or_row_forged_by_a_member_changes_nothing)
{
    ck_assert_msg(play(_i, GHOST_TRUST_SIGNED, NULL) == play(_i, GHOST_TRUST_SIGNED, attack_from_inside),
                  "seed %d", _i);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("trust");
    world_add_seeded_test(tests, forged_altered_and_replayed_datagrams_change_nothing, 12);
    world_add_seeded_test(tests, a_move_leave_or_row_forged_by_a_member_changes_nothing, 6);
    Suite *suite = suite_create("i3p");
    suite_add_tcase(suite, tests);
    return suite;
}
