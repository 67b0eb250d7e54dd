#include "transform/mapping.h"

#include "support/address.h"

void mapping_bar(mapping *map, case_aspect aspect, const char *why)
{
    if (map->surveying && !map->barred[aspect])
        map->barred[aspect] = why;
}

void mapping_bar_contents(mapping *map, const char *why)
{
    for (case_aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (aspect != ASPECT_CLOCK)
            mapping_bar(map, aspect, why);
}

mapped_peer *mapping_peer(mapping *map, ghost_peer_id id)
{
    size_t at = 0;
    for (size_t end = map->peer_count; at < end;) {
        size_t middle = (at + end) / 2;
        if (map->peers[middle].id < id)
            at = middle + 1;
        else
            end = middle;
    }
    mapped_peer *peer = &map->peers[at];
    if (at < map->peer_count && peer->id == id)
        return peer;
    if (!map->surveying || id == WIRE_NOBODY)
        return NULL;
    if (map->peer_count == MAPPING_MAX_PEERS) {
        mapping_bar_contents(map, "it has too many peers");
        return NULL;
    }
    memmove(peer + 1, peer, (map->peer_count++ - at) * sizeof *peer);
    *peer = (mapped_peer){.id = id, .new_id = id};
    return peer;
}

ghost_peer_id map_id(mapping *map, ghost_peer_id id)
{
    const mapped_peer *peer = mapping_peer(map, id);
    return peer ? peer->new_id : id;
}

wire_set map_set(mapping *map, const wire_set *set)
{
    wire_set mapped = {0};
    for (size_t i = 0; i < set->count; i++)
        ghost_wire_set_add(&mapped, map_id(map, set->ids[i]));
    return mapped;
}

static uint32_t map_in_series(const mapping *map, series *values, uint32_t value)
{
    if (!map->surveying)
        return value + values->offset;
    if (value > values->highest)
        values->highest = value;
    for (size_t i = 0; i < MOMENT_COUNT; i++)
        if (map->now <= map->moments[i] && value > values->highest_by[i])
            values->highest_by[i] = value;
    return value;
}

uint32_t map_number(mapping *map, number_kind kind, ghost_peer_id owner, uint32_t number)
{
    mapped_peer *peer = mapping_peer(map, owner);
    /* An entry or a mark of 0 is a place in the queue like any other. Elsewhere 0 means none. */
    bool is_none = kind == NUMBER_MESSAGE ? number == WIRE_NO_ENTRY : kind != NUMBER_VERSION && !number;
    return peer && !is_none ? map_in_series(map, &peer->numbers[kind], number) : number;
}

uint32_t map_frame(mapping *map, uint32_t frame)
{
    return frame ? map_in_series(map, &map->frames, frame) : 0;
}

/* A mask keeps a wrong id as near to the right one as it was. */
uint32_t map_game_id(const mapping *map, uint32_t game)
{
    return game && game != map->game_mask ? game ^ map->game_mask : game;
}

uint32_t map_range(const mapping *map, uint32_t range)
{
    return (uint32_t)min_of((int64_t)range * map->scale, GHOST_EVERYWHERE);
}

ghost_game map_game(const mapping *map, ghost_game game)
{
    game.application ^= map->application_mask;
    game.radius *= map->scale;
    game.boot_radius *= map->scale;
    game.cell_size *= map->scale;
    game.range = map_range(map, game.range);
    return game;
}

static void survey_point(mapping *map, const int64_t at[AXES], int64_t unit)
{
    for (size_t i = 0; i < AXES; i++) {
        map->low[i] = map->has_points ? min_of(map->low[i], at[i] * unit) : at[i] * unit;
        map->high[i] = map->has_points ? max_of(map->high[i], at[i] * unit) : at[i] * unit;
    }
    map->has_points = true;
}

static ghost_point map_point(mapping *map, ghost_point point, bool is_cell)
{
    const int64_t at[AXES] = {point.x, point.y, point.z};
    int64_t unit = is_cell ? max_of(map->plain->subject.game.cell_size, 1) : 1;
    if (map->surveying)
        survey_point(map, at, unit);
    int32_t moved[AXES];
    for (size_t i = 0; i < AXES; i++)
        moved[(i + map->axis_turn) % AXES] =
            (int32_t)((at[i] + map->shift[i] / unit) * (is_cell ? 1 : (int64_t)map->scale));
    return (ghost_point){moved[0], moved[1], moved[2]};
}

ghost_point map_position(mapping *map, ghost_point position)
{
    return map_point(map, position, false);
}

ghost_point map_cell(mapping *map, ghost_point cell)
{
    return map_point(map, cell, true);
}

/* All are in the ranges for documentation. */
static ghost_address address_at(address_layout layout, uint8_t rank)
{
    if (layout == ADDRESSES_BY_PORT)
        return address_from_ipv4(0xcb0071c8, (uint16_t)(UINT16_MAX - (rank % 2 ? rank * 256 : rank)));
    ghost_address address = {.ip = {0x20, 0x01, 0x0d, 0xb8, [15] = 1}, .port = GHOST_DEFAULT_PORT};
    address.ip[layout == ADDRESSES_BY_PREFIX ? 7 : 15] = (uint8_t)(rank + 1);
    /* Only the prefix tells these from IPv4's loopback addresses. */
    if (layout == ADDRESSES_BY_LAST_BYTE)
        memcpy(&address.ip[10], (const uint8_t[]){0xff, 0xff, 127}, 3);
    return address;
}

ghost_address map_address(mapping *map, const ghost_address *address)
{
    if (!address->port)
        return *address;
    size_t rank = 0;
    while (rank < map->address_count && !address_equal(&map->addresses[rank], address))
        rank++;
    if (rank == MAPPING_MAX_ADDRESSES)
        mapping_bar(map, ASPECT_ADDRESSES, "it has too many addresses");
    else if (rank == map->address_count)
        map->addresses[map->address_count++] = *address;
    return map->address_layout ? address_at((address_layout)map->address_layout->value, (uint8_t)rank)
                               : *address;
}
