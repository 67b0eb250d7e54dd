#include "reassembly.h"

#include "bytes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_UNITS = (REASSEMBLED_MAX_SIZE + FRAGMENT_UNIT - 1) / FRAGMENT_UNIT,
    FIRST_CAPACITY = 2048
};

/* It stays after delivery. A packet seen on two interfaces leaves late copies of its fragments, which must
 * neither count as a loss nor join the next datagram with the same id. */
struct partial_datagram {
    fragment_key key;
    partial_datagram *next_in_bucket;
    bool in_use;
    bool delivered;
    uint8_t protocol;
    int64_t time_ns;
    size_t size;     /* 0 until the last fragment has come */
    size_t extent;   /* the furthest end of any fragment */
    size_t captured; /* where the snapshot length first cut it */
    size_t unit_count;
    uint8_t units[MAX_UNITS / 8];
    uint8_t *bytes;
    size_t capacity;
};

static partial_datagram **bucket_of(reassembly *table, const fragment_key *key)
{
    uint32_t hash = 0;
    for (size_t at = 0; at < sizeof *key; at += 4)
        hash = (hash ^ hash >> 15 ^ little32((const uint8_t *)key + at)) * 0x9e3779b1U;
    return &table->buckets[(hash >> 16) % REASSEMBLY_BUCKETS];
}

static partial_datagram *find(reassembly *table, const fragment_key *key)
{
    partial_datagram *entry = *bucket_of(table, key);
    while (entry && memcmp(&entry->key, key, sizeof *key) != 0)
        entry = entry->next_in_bucket;
    return entry;
}

static void forget(reassembly *table, partial_datagram *entry)
{
    partial_datagram **link = bucket_of(table, &entry->key);
    while (*link && *link != entry)
        link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    entry->in_use = false;
}

static bool is_expired(const partial_datagram *entry, int64_t now_ns)
{
    return llabs(now_ns - entry->time_ns) > CAPTURE_REASSEMBLY_SECONDS * INT64_C(1000000000);
}

static void evict(reassembly *table, partial_datagram *entry, int64_t now_ns)
{
    if (!entry->in_use)
        return;
    table->evicted += !entry->delivered && !is_expired(entry, now_ns);
    forget(table, entry);
}

static partial_datagram *start(reassembly *table, const fragment *piece)
{
    partial_datagram **slot = &table->slots[table->oldest];
    if (!*slot)
        *slot = calloc(1, sizeof **slot);
    partial_datagram *entry = *slot;
    if (!entry)
        return NULL;
    evict(table, entry, piece->time_ns);
    partial_datagram **bucket = bucket_of(table, &piece->key);
    *entry = (partial_datagram){.key = piece->key,
                                .next_in_bucket = *bucket,
                                .in_use = true,
                                .time_ns = piece->time_ns,
                                .captured = REASSEMBLED_MAX_SIZE,
                                .bytes = entry->bytes,
                                .capacity = entry->capacity};
    *bucket = entry;
    table->oldest = (table->oldest + 1) % CAPTURE_MAX_REASSEMBLIES;
    table->incomplete++;
    return entry;
}

static bool reserve(reassembly *table, partial_datagram *entry, size_t size, int64_t now_ns)
{
    if (size <= entry->capacity)
        return true;
    size_t capacity = FIRST_CAPACITY;
    while (capacity < size)
        capacity *= 2;
    size_t growth = capacity - entry->capacity;
    for (size_t i = table->oldest; table->bytes_held + growth > CAPTURE_MAX_REASSEMBLY_BYTES; i++) {
        partial_datagram *victim = table->slots[i % CAPTURE_MAX_REASSEMBLIES];
        if (!victim || victim == entry)
            continue;
        evict(table, victim, now_ns);
        table->bytes_held -= victim->capacity;
        free(victim->bytes);
        victim->bytes = NULL;
        victim->capacity = 0;
    }
    uint8_t *grown = realloc(entry->bytes, capacity);
    if (!grown)
        return false;
    entry->bytes = grown;
    entry->capacity = capacity;
    table->bytes_held += growth;
    return true;
}

static bool has_unit(const partial_datagram *entry, size_t unit)
{
    return entry->units[unit / 8] >> unit % 8 & 1;
}

/* Whether the piece can be part of this datagram, rather than of a later one that reuses the id. */
static bool belongs(const partial_datagram *entry, const fragment *piece)
{
    size_t end = piece->offset + piece->data.size;
    if (is_expired(entry, piece->time_ns) || (piece->last && end < entry->extent) ||
        (entry->size && end > entry->size))
        return false;
    size_t comparable =
        min_size(piece->offset + piece->data.captured, min_size(entry->captured, entry->extent));
    for (size_t at = piece->offset; at < comparable; at += FRAGMENT_UNIT)
        if ((entry->delivered || has_unit(entry, at / FRAGMENT_UNIT)) &&
            memcmp(entry->bytes + at, piece->data.bytes + (at - piece->offset),
                   min_size(FRAGMENT_UNIT, comparable - at)) != 0)
            return false;
    return true;
}

static void store(partial_datagram *entry, const fragment *piece)
{
    size_t end = piece->offset + piece->data.size;
    memcpy(entry->bytes + piece->offset, piece->data.bytes, piece->data.captured);
    if (piece->data.captured < piece->data.size)
        entry->captured = min_size(entry->captured, piece->offset + piece->data.captured);
    if (piece->offset == 0)
        entry->protocol = piece->protocol;
    if (piece->last)
        entry->size = end;
    if (end > entry->extent)
        entry->extent = end;
    for (size_t unit = piece->offset / FRAGMENT_UNIT; unit * FRAGMENT_UNIT < end; unit++) {
        entry->unit_count += !has_unit(entry, unit);
        entry->units[unit / 8] |= (uint8_t)(1U << unit % 8);
    }
}

/* The result is a copy, since a tunnel's datagram may hold a fragment whose arrival evicts this entry. */
static void deliver(reassembly *table, partial_datagram *entry, fragment *piece)
{
    piece->data = (span){table->whole, min_size(entry->captured, entry->size), entry->size};
    piece->protocol = entry->protocol;
    memcpy(table->whole, entry->bytes, piece->data.captured);
    table->incomplete -= !entry->delivered;
    entry->delivered = true;
    entry->unit_count = 0;
    memset(entry->units, 0, sizeof entry->units);
}

reassembly_result reassembly_add(reassembly *table, fragment *piece)
{
    size_t size = piece->data.size;
    if (size == 0 || size > REASSEMBLED_MAX_SIZE - piece->offset || (!piece->last && size % FRAGMENT_UNIT))
        return REASSEMBLY_INVALID;
    partial_datagram *entry = find(table, &piece->key);
    if (entry && !belongs(entry, piece)) {
        forget(table, entry);
        entry = NULL;
    }
    if (!entry)
        entry = start(table, piece);
    if (!entry || !reserve(table, entry, piece->offset + size, piece->time_ns))
        return REASSEMBLY_NO_MEMORY;
    store(entry, piece);
    if (entry->size == 0 || entry->unit_count * FRAGMENT_UNIT < entry->size)
        return REASSEMBLY_HELD;
    deliver(table, entry, piece);
    return REASSEMBLY_COMPLETE;
}

void reassembly_release(reassembly *table)
{
    for (size_t i = 0; i < CAPTURE_MAX_REASSEMBLIES && table->slots[i]; i++) {
        free(table->slots[i]->bytes);
        free(table->slots[i]);
    }
}
