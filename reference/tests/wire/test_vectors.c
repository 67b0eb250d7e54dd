/* The codec against spec/vectors. */
#include "common/memory.h"
#include "describe.h"
#include "rewrite.h"
#include "support/parse.h"
#include "test_main.h"
#include "wire/crypto.h"

#include <stdlib.h>

#define VECTORS(file) GHOST_SOURCE_DIR "/spec/vectors/" file

typedef struct field_bytes {
    size_t size;
    uint8_t data[2 * GHOST_MAX_DATAGRAM];
} field_bytes;

static const char *text_of(const json_t *vector, const char *key)
{
    const char *text = json_string_value(json_object_get(vector, key));
    ck_assert_msg(text, "a vector lacks %s", key);
    return text;
}

static uint32_t number_of(const json_t *vector, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(vector, key));
}

static wire_bytes unhex(const char *text, field_bytes *store)
{
    ck_assert(parse_hex(text, store->data, sizeof store->data, &store->size, NULL));
    return (wire_bytes){store->data, store->size};
}

static wire_bytes bytes_of(const json_t *vector, const char *key, field_bytes *store)
{
    return unhex(text_of(vector, key), store);
}

static void for_each(const char *path, const char *list, void (*try_one)(const json_t *vector))
{
    json_error_t error;
    json_t *file = json_load_file(path, 0, &error);
    ck_assert_msg(file, "%s", error.text);
    ck_assert(ghost_crypto_ready());
    const json_t *vectors = json_object_get(file, list);
    ck_assert_uint_gt(json_array_size(vectors), 0);
    for (size_t i = 0; i < json_array_size(vectors); i++)
        try_one(json_array_get(vectors, i));
    json_decref(file);
}

static void expect_decoded(const json_t *vector, json_t *decoded)
{
    ck_assert_msg(json_equal(decoded, json_object_get(vector, "decoded")), "%s decodes as %.900s",
                  text_of(vector, "name"), json_dumps(decoded, 0));
    json_decref(decoded);
}

static void expect_refusal(const json_t *vector, wire_status status, const wire_fault *fault)
{
    static const char *const results[] = {"valid", "malformed", "unknown-critical", "foreign"};
    ck_assert_msg(strcmp(results[status], text_of(vector, "result")) == 0, "%s is %s",
                  text_of(vector, "name"), results[status]);
    ck_assert_msg(fault->field && fault->problem, "%s has no named cause", text_of(vector, "name"));
}

static void expect_output(const json_t *vector, const uint8_t *output, size_t size)
{
    char text[2 * WIRE_SIGNATURE_SIZE + 1];
    ck_assert_str_eq(format_hex(output, size, text), text_of(vector, "output"));
}

static void try_valid_datagram(const json_t *vector)
{
    field_bytes store;
    field_bytes key;
    wire_datagram datagram;
    wire_bytes bytes = bytes_of(vector, "bytes", &store);
    ck_assert_msg(ghost_wire_open(bytes, &datagram) == WIRE_OK, "%s: %s %s", text_of(vector, "name"),
                  datagram.fault.field, datagram.fault.problem);
    expect_decoded(vector, describe_datagram(&datagram));
    ck_assert_msg(datagram_survives_rewriting(&datagram), "%s", text_of(vector, "name"));
    if (datagram.header.trust != GHOST_TRUST_OPEN) {
        ck_assert(ghost_wire_mac_is_correct(bytes_of(vector, "mac_key", &key).data, bytes));
        store.data[store.size - 1] ^= 1;
        ck_assert(!ghost_wire_mac_is_correct(key.data, bytes));
    }
}

static void try_invalid_datagram(const json_t *vector)
{
    field_bytes store;
    wire_datagram datagram;
    expect_refusal(vector, ghost_wire_open(bytes_of(vector, "bytes", &store), &datagram), &datagram.fault);
}

static void try_message(const json_t *vector, bool pipelined)
{
    field_bytes store;
    wire_ghost_message message;
    wire_status status = ghost_wire_read_game_message(
        bytes_of(vector, "bytes", &store), (ghost_peer_id)number_of(vector, "origin"), pipelined, &message);
    if (json_object_get(vector, "result")) {
        expect_refusal(vector, status, &message.fault);
        return;
    }
    ck_assert_msg(status == WIRE_OK, "%s: %s %s", text_of(vector, "name"), message.fault.field,
                  message.fault.problem);
    expect_decoded(vector, describe_ghost_message(&message));
    ck_assert_msg(ghost_message_survives_rewriting(&message), "%s", text_of(vector, "name"));
}

static void try_ghost_message(const json_t *vector)
{
    try_message(vector, false);
}

static void try_pipelined_message(const json_t *vector)
{
    try_message(vector, true);
}

static wire_move move_of(const json_t *vector, field_bytes *data)
{
    wire_move move = {
        .counter = number_of(vector, "counter"), .wait = 1, .data = bytes_of(vector, "data", data)};
    int axes[3];
    ck_assert_int_eq(json_unpack(json_object_get(vector, "position"), "[iii]", axes, axes + 1, axes + 2), 0);
    move.position = (ghost_point){axes[0], axes[1], axes[2]};
    return move;
}

static void try_pipelined_commitment(const json_t *vector)
{
    field_bytes salt;
    field_bytes data;
    wire_reveal reveal = {number_of(vector, "frame"), bytes_of(vector, "salt", &salt).data,
                          move_of(vector, &data)};
    uint8_t commitment[WIRE_PIPELINED_COMMITMENT_SIZE];
    ghost_wire_pipelined_commitment(number_of(vector, "game"), (ghost_peer_id)number_of(vector, "origin"),
                                    &reveal, commitment);
    expect_output(vector, commitment, sizeof commitment);
}

static void try_commitment(const json_t *vector)
{
    field_bytes salt;
    field_bytes data;
    wire_move move = move_of(vector, &data);
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    ghost_wire_commitment(number_of(vector, "game"), (ghost_peer_id)number_of(vector, "origin"),
                          number_of(vector, "frame"), bytes_of(vector, "salt", &salt).data, &move,
                          commitment);
    expect_output(vector, commitment, sizeof commitment);
}

static void try_mac(const json_t *vector)
{
    field_bytes key;
    field_bytes input;
    uint8_t mac[WIRE_MAC_SIZE];
    ghost_wire_mac(bytes_of(vector, "key", &key).data, bytes_of(vector, "input", &input), mac);
    expect_output(vector, mac, sizeof mac);
}

static wire_key_pair key_pair(const char *seed)
{
    field_bytes store;
    wire_key_pair pair;
    ghost_wire_key_pair(unhex(seed, &store).data, &pair);
    return pair;
}

static void try_signature(const json_t *vector)
{
    field_bytes store;
    wire_key_pair pair = key_pair(text_of(vector, "seed"));
    uint8_t type = strcmp(text_of(vector, "type"), "MESSAGE") == 0 ? WIRE_MESSAGE : WIRE_STATUS;
    uint32_t game = number_of(vector, "game");
    wire_bytes body = bytes_of(vector, "body", &store);
    ghost_wire_sign(&pair, type, game, body, store.data + body.size);
    expect_output(vector, store.data + body.size, WIRE_SIGNATURE_SIZE);
    body.size += WIRE_SIGNATURE_SIZE;
    ck_assert(ghost_wire_signature_is_correct(pair.public_key, type, game, body));
    ck_assert(!ghost_wire_signature_is_correct(pair.public_key, type, game + 1, body));
    ck_assert(!ghost_wire_signature_is_correct(pair.public_key, type ^ 1, game, body));
}

static void try_certificate(const json_t *vector)
{
    field_bytes game_store;
    field_bytes key;
    uint8_t certificate[WIRE_SIGNATURE_SIZE];
    wire_key_pair server = key_pair(text_of(vector, "seed"));
    uint32_t game = number_of(vector, "game");
    wire_bytes game_body = bytes_of(vector, "game_body", &game_store);
    wire_member member = {.peer = (ghost_peer_id)number_of(vector, "peer"),
                          .key = bytes_of(vector, "peer_key", &key).data,
                          .certificate = certificate};
    ghost_wire_certify(&server, game, game_body, member.peer, member.key, certificate);
    expect_output(vector, certificate, sizeof certificate);
    ck_assert(ghost_wire_certificate_is_correct(server.public_key, game, game_body, &member));
    game_store.data[0] ^= 1;
    ck_assert(!ghost_wire_certificate_is_correct(server.public_key, game, game_body, &member));
}

static void try_link_key(const json_t *vector)
{
    const char *seeds[2];
    int ids[2];
    ck_assert_int_eq(json_unpack(json_object_get(vector, "seeds"), "[ss]", seeds, seeds + 1), 0);
    ck_assert_int_eq(json_unpack(json_object_get(vector, "peers"), "[ii]", ids, ids + 1), 0);
    const wire_key_pair pairs[] = {key_pair(seeds[0]), key_pair(seeds[1])};
    field_bytes game_key;
    bytes_of(vector, "key", &game_key);
    uint8_t link_key[GHOST_KEY_SIZE];
    for (int own = 0; own < 2; own++) {
        ck_assert(ghost_wire_link_key(game_key.data, number_of(vector, "game"), (ghost_peer_id)ids[own],
                                      &pairs[own], (ghost_peer_id)ids[!own], pairs[!own].public_key,
                                      link_key));
        expect_output(vector, link_key, sizeof link_key);
    }
    static const uint8_t small_order_point[GHOST_KEY_SIZE];
    ck_assert(!ghost_wire_link_key(game_key.data, 1, 1, pairs, 2, small_order_point, link_key));
}

static const struct {
    const char *path, *list;
    void (*try_one)(const json_t *vector);
} lists[] = {
    {VECTORS("datagrams.json"), "valid", try_valid_datagram},
    {VECTORS("datagrams.json"), "invalid", try_invalid_datagram},
    {VECTORS("ghost-messages.json"), "valid", try_ghost_message},
    {VECTORS("ghost-messages.json"), "invalid", try_ghost_message},
    {VECTORS("hashes.json"), "commitments", try_commitment},
    {VECTORS("hashes.json"), "macs", try_mac},
    {VECTORS("hashes.json"), "signatures", try_signature},
    {VECTORS("hashes.json"), "certificates", try_certificate},
    {VECTORS("hashes.json"), "link_keys", try_link_key},
    {VECTORS("local.json"), "valid", try_valid_datagram},
    {VECTORS("pipeline/datagrams.json"), "valid", try_valid_datagram},
    {VECTORS("pipeline/datagrams.json"), "invalid", try_invalid_datagram},
    {VECTORS("pipeline/ghost-messages.json"), "valid", try_pipelined_message},
    {VECTORS("pipeline/ghost-messages.json"), "invalid", try_pipelined_message},
    {VECTORS("pipeline/hashes.json"), "commitments", try_pipelined_commitment},
};

START_TEST(the_codec_agrees_with_the_vectors)
{
    for_each(lists[_i].path, lists[_i].list, lists[_i].try_one);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("wire vectors");
    TCase *cases = tcase_create("vectors");
    tcase_add_loop_test(cases, the_codec_agrees_with_the_vectors, 0, sizeof lists / sizeof *lists);
    suite_add_tcase(suite, cases);
    return suite;
}
