/* Adds datagrams that no simulated peer would send. Each draw depends on the seed and on one datagram's game
 * time alone, so a part of a game keeps those that it had in the whole. */
#include "explore/explore.h"

#include "support/prng.h"

#include <stdlib.h>

enum {
    ONE_IN = 40, /* datagrams */
    /* Accepting a datagram with a number this far ahead shows in every later echo. */
    NUMBER_AHEAD = 50,
    LONGEST_LATENESS = 300000,
    PRIVATE_SIGNAL = 0x70
};

typedef enum alteration {
    LATE_COPY,
    UNKNOWN_SIGNAL,
    /* These make a datagram that must be dropped. */
    UNKNOWN_CRITICAL_SIGNAL,
    OTHER_GAME,
    OTHER_RECIPIENT,
    CUT_SIGNAL,
    WRONG_MAC,
    ALTERATION_COUNT
} alteration;

/* Its MAC is made when it is played. False if there is no room for the change. */
static bool alter(const wire_datagram *original, alteration kind, uint8_t bytes[GHOST_MAX_DATAGRAM],
                  case_packet *packet)
{
    static const uint8_t key[GHOST_KEY_SIZE];
    wire_header header = original->header;
    if (kind != UNKNOWN_SIGNAL)
        header.number += NUMBER_AHEAD;
    if (kind == OTHER_GAME)
        header.game = header.game % UINT32_MAX + 1;
    if (kind == OTHER_RECIPIENT)
        header.recipient = header.recipient == WIRE_MAX_ID ? WIRE_MAX_ID - 1 : WIRE_MAX_ID;
    if (kind == WRONG_MAC)
        packet->binding.mac = CASE_MAC_BAD;
    wire_writer out = ghost_wire_begin_datagram(bytes, &header);
    wire_write_bytes(&out, original->first_signal.data, original->first_signal.size);
    /* A message is bound when it first arrives, so one that must be dropped carries none. */
    if (kind == UNKNOWN_SIGNAL)
        wire_each_signal(signal, original)
            wire_write_bytes(&out, signal->whole.data, signal->whole.size);
    if (kind == UNKNOWN_SIGNAL || kind == UNKNOWN_CRITICAL_SIGNAL)
        wire_write_bytes(&out,
                         (uint8_t[]){PRIVATE_SIGNAL | (kind == UNKNOWN_SIGNAL ? 0 : WIRE_CRITICAL), 1, 0}, 3);
    if (kind == CUT_SIGNAL)
        wire_write_bytes(&out, (uint8_t[]){PRIVATE_SIGNAL, 2, 0}, 3);
    if (out.overflow || (kind == WRONG_MAC && header.trust == GHOST_TRUST_OPEN))
        return false;
    packet->bytes = (wire_bytes){bytes, ghost_wire_end_datagram(&out, key)};
    return true;
}

/* Keeps the order of time, and of adding within one instant. */
static bool add_in_order(test_case *test, const case_packet *packet)
{
    if (!case_add_packet(test, packet))
        return false;
    for (case_packet *each = &test->packets.items[test->packets.count - 1];
         each > test->packets.items && each[-1].time > each->time; each--) {
        case_packet later = each[-1];
        each[-1] = *each;
        *each = later;
    }
    return true;
}

static bool add_with_alteration(test_case *test, const case_packet *packet, prng *random)
{
    wire_datagram datagram;
    if (prng_below(random, ONE_IN) || ghost_wire_open(packet->bytes, &datagram) != WIRE_OK ||
        datagram.kind != WIRE_MATRIX)
        return add_in_order(test, packet);
    alteration kind = (alteration)prng_below(random, ALTERATION_COUNT);
    uint8_t bytes[GHOST_MAX_DATAGRAM];
    case_packet extra = *packet;
    if (kind == LATE_COPY)
        extra.time += prng_range(random, 0, LONGEST_LATENESS);
    else if (!alter(&datagram, kind, bytes, &extra))
        return add_in_order(test, packet);
    return (kind == UNKNOWN_SIGNAL || add_in_order(test, packet)) &&
           (extra.time > test->end || add_in_order(test, &extra));
}

bool explore_add_odd_datagrams(const void *drawn, test_case *test)
{
    uint64_t seed = ((const explored_game *)drawn)->seed;
    if (seed % 2 == 0)
        return true;
    case_packet *recorded = test->packets.items;
    size_t count = test->packets.count;
    test->packets.items = NULL;
    test->packets.count = test->packets.capacity = 0;
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        prng random = prng_stream(seed, (uint64_t)(test->elapsed + recorded[i].time));
        added = add_with_alteration(test, &recorded[i], &random);
    }
    free(recorded);
    return added;
}
