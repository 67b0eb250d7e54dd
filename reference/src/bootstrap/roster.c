#include "bootstrap/roster.h"

#include "common/memory.h"

#include <sodium.h>

enum {
    FIRST_CAPACITY = 16,
    REMEMBERED_PEERS = 256 /* BOOTSTRAP-8 */
};

_Static_assert(ROSTER_HASH_KEY_SIZE == crypto_shorthash_KEYBYTES, "the hash's key");

static roster_slot *bucket(const roster *peers, const uint8_t *bytes, size_t size)
{
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, bytes, size, peers->hash_key);
    return &peers->slots[wire_load_u32(hash) & (peers->capacity - 1)];
}

static ghost_peer_id *nonce_chain(const roster *peers, const uint8_t *nonce)
{
    return &bucket(peers, nonce, WIRE_NONCE_SIZE)->first_with_nonce;
}

static ghost_peer_id *cell_chain(const roster *peers, ghost_point cell)
{
    uint8_t bytes[3 * sizeof(uint32_t)];
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ghost_wire_write_point(&writer, cell);
    return &bucket(peers, bytes, sizeof bytes)->first_in_cell;
}

/* The link that leads to the slot of this id, or the 0 at the end of its chain. Ids count up, so they need no
 * hash. */
static uint16_t *id_link(const roster *peers, ghost_peer_id id)
{
    uint16_t *link = &peers->slots[id & (peers->capacity - 1)].first_with_id;
    while (*link && peers->slots[*link - 1].peer.id != id)
        link = &peers->slots[*link - 1].next_with_id;
    return link;
}

static roster_peer *record(const roster *peers, ghost_peer_id id)
{
    return &peers->slots[*id_link(peers, id) - 1].peer;
}

static void index_id(roster *peers, uint32_t index)
{
    peers->slots[index].next_with_id = 0;
    *id_link(peers, peers->slots[index].peer.id) = (uint16_t)(index + 1);
}

static void unindex_id(roster *peers, ghost_peer_id id)
{
    uint16_t *link = id_link(peers, id);
    *link = peers->slots[*link - 1].next_with_id;
}

static void index_nonce(roster *peers, roster_peer *peer)
{
    ghost_peer_id *first = nonce_chain(peers, peer->nonce);
    peer->next_with_nonce = *first;
    *first = peer->id;
}

static void index_cell(roster *peers, roster_peer *peer)
{
    if (!peer->listed || !peer->has_cell)
        return;
    ghost_peer_id *first = cell_chain(peers, peer->cell.at);
    peer->next_in_cell = *first;
    *first = peer->id;
}

static void unindex_cell(roster *peers, const roster_peer *peer)
{
    if (!peer->listed || !peer->has_cell)
        return;
    ghost_peer_id *link = cell_chain(peers, peer->cell.at);
    while (*link != peer->id)
        link = &record(peers, *link)->next_in_cell;
    *link = peer->next_in_cell;
}

static bool grow(roster *peers)
{
    uint32_t capacity = peers->capacity ? 2 * peers->capacity : FIRST_CAPACITY;
    ghost_peer_id *found = ghost_enlarge(peers->allocator, peers->found, peers->capacity * sizeof *found,
                                         capacity * sizeof *found);
    if (!found)
        return false;
    peers->found = found;
    roster_slot *slots = ghost_allocate(peers->allocator, capacity * sizeof *slots);
    if (!slots)
        return false;
    roster_slot *old = peers->slots;
    peers->slots = slots;
    peers->capacity = capacity;
    for (uint32_t i = 0; i < peers->count; i++) {
        slots[i].peer = old[i].peer;
        index_id(peers, i);
        index_nonce(peers, &slots[i].peer);
        index_cell(peers, &slots[i].peer);
    }
    ghost_release(peers->allocator, old);
    return true;
}

void ghost_roster_release(roster *peers)
{
    ghost_release(peers->allocator, peers->slots);
    ghost_release(peers->allocator, peers->found);
}

roster_peer *ghost_roster_by_id(const roster *peers, ghost_peer_id id)
{
    return peers->count && *id_link(peers, id) ? record(peers, id) : NULL;
}

roster_peer *ghost_roster_by_nonce(const roster *peers, const uint8_t nonce[WIRE_NONCE_SIZE])
{
    ghost_peer_id id = peers->count ? *nonce_chain(peers, nonce) : 0;
    while (id && memcmp(record(peers, id)->nonce, nonce, WIRE_NONCE_SIZE) != 0)
        id = record(peers, id)->next_with_nonce;
    return ghost_roster_by_id(peers, id);
}

static void enqueue(roster *peers, roster_queue *queue, roster_peer *peer)
{
    peer->older = queue->newest;
    peer->newer = 0;
    *(peer->older ? &record(peers, peer->older)->newer : &queue->oldest) = peer->id;
    queue->newest = peer->id;
}

static void dequeue(roster *peers, roster_queue *queue, const roster_peer *peer)
{
    *(peer->older ? &record(peers, peer->older)->newer : &queue->oldest) = peer->newer;
    *(peer->newer ? &record(peers, peer->newer)->older : &queue->newest) = peer->older;
}

roster_peer *ghost_roster_add(roster *peers, const uint8_t nonce[WIRE_NONCE_SIZE])
{
    if (peers->count == peers->capacity && !grow(peers))
        return NULL;
    roster_peer *peer = &peers->slots[peers->count].peer;
    *peer = (roster_peer){.id = (ghost_peer_id)++peers->ids_given};
    memcpy(peer->nonce, nonce, WIRE_NONCE_SIZE);
    index_id(peers, peers->count++);
    index_nonce(peers, peer);
    enqueue(peers, &peers->unlisted, peer);
    return peer;
}

void ghost_roster_list(roster *peers, roster_peer *peer, ghost_time now)
{
    dequeue(peers, peer->listed ? &peers->by_request : &peers->unlisted, peer);
    if (!peer->listed) {
        peer->listed = true;
        peers->listed++;
        index_cell(peers, peer);
    }
    peer->last_request = now;
    enqueue(peers, &peers->by_request, peer);
}

void ghost_roster_unlist(roster *peers, roster_peer *peer)
{
    if (!peer->listed)
        return;
    unindex_cell(peers, peer);
    dequeue(peers, &peers->by_request, peer);
    enqueue(peers, &peers->unlisted, peer);
    peer->listed = false;
    peers->listed--;
}

/* The last record takes its slot. */
static void forget(roster *peers, roster_peer *peer)
{
    ghost_peer_id *link = nonce_chain(peers, peer->nonce);
    while (*link != peer->id)
        link = &record(peers, *link)->next_with_nonce;
    *link = peer->next_with_nonce;
    dequeue(peers, &peers->unlisted, peer);
    uint32_t index = *id_link(peers, peer->id) - 1U;
    unindex_id(peers, peer->id);
    if (index == --peers->count)
        return;
    unindex_id(peers, peers->slots[peers->count].peer.id);
    *peer = peers->slots[peers->count].peer;
    index_id(peers, index);
}

void ghost_roster_forget_old(roster *peers, ghost_time before)
{
    while (peers->count - peers->listed > REMEMBERED_PEERS &&
           record(peers, peers->unlisted.oldest)->last_request < before)
        forget(peers, record(peers, peers->unlisted.oldest));
}

void ghost_roster_set_cell(roster *peers, roster_peer *peer, const wire_cell *cell)
{
    unindex_cell(peers, peer);
    peer->has_cell = true;
    peer->cell = *cell;
    index_cell(peers, peer);
}

size_t ghost_roster_find_all(roster *peers)
{
    size_t count = 0;
    for (ghost_peer_id id = peers->by_request.oldest; id; id = record(peers, id)->newer)
        peers->found[count++] = id;
    return count;
}

static bool is_coordinate(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

size_t ghost_roster_find_neighbours(roster *peers, ghost_point cell)
{
    size_t count = 0;
    for (int i = 0; i < 3 * 3 * 3; i++) {
        int64_t x = (int64_t)cell.x + i % 3 - 1;
        int64_t y = (int64_t)cell.y + i / 3 % 3 - 1;
        int64_t z = (int64_t)cell.z + i / 9 - 1;
        if (!is_coordinate(x) || !is_coordinate(y) || !is_coordinate(z))
            continue; /* the world does not wrap */
        ghost_point near = {(int32_t)x, (int32_t)y, (int32_t)z};
        for (ghost_peer_id id = *cell_chain(peers, near); id; id = record(peers, id)->next_in_cell) {
            ghost_point at = record(peers, id)->cell.at;
            if (at.x == near.x && at.y == near.y && at.z == near.z)
                peers->found[count++] = id;
        }
    }
    return count;
}
