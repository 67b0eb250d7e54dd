/* Chooses the ids, offsets and company that a form gives one case. */
#include "transform/mapping.h"

enum {
    FIRST_BYSTANDER = 20,
    FRAMES_TO_SPARE = 1 << 24,
    FEW_BYSTANDERS = 8,
    LARGEST_RADIUS = 1 << 20,
    LARGEST_BOOT_RADIUS = 1 << 22
};

#define TIMESTAMP_PERIOD (INT64_C(1) << 32)
#define HIGH_GAME_ID UINT32_C(0xfedcba98)

static ghost_peer_id add_bystander(mapping *map)
{
    ghost_peer_id id = FIRST_BYSTANDER;
    while (mapping_peer(map, id))
        id++;
    map->surveying = true;
    mapping_peer(map, id)->is_bystander = true;
    map->surveying = false;
    return id;
}

/* The server is among the peers, so with it they are one more than a row holds. */
static void add_silent_members(mapping *map, int64_t wanted)
{
    while (map->silent.count < wanted && map->peer_count <= WIRE_MAX_COLUMNS)
        ghost_wire_set_add(&map->silent, add_bystander(map));
}

/* A power of two, so that the ids share as many low bits as they can. */
static size_t widest_spacing(size_t count)
{
    size_t spacing = 32768;
    while ((count - 1) * spacing >= WIRE_MAX_ID)
        spacing /= 2;
    return spacing;
}

static ghost_peer_id id_at(id_layout layout, size_t rank, size_t count)
{
    switch (layout) {
    case IDS_AROUND_2_15:
        return (ghost_peer_id)(32768 - count / 2 + rank);
    case IDS_AROUND_2_8:
        return (ghost_peer_id)(256 - count / 2 + (rank + count / 2) % count);
    case IDS_256_APART:
        return (ghost_peer_id)(256 * rank + 5);
    case IDS_64_APART:
        return (ghost_peer_id)(64 * (count - rank));
    case IDS_REVERSED:
        return (ghost_peer_id)(WIRE_MAX_ID - rank);
    default:
        return (ghost_peer_id)(WIRE_MAX_ID - (count - 1 - rank) * widest_spacing(count));
    }
}

/* Bystanders rank first, which moves the case's own peers along the row too. */
static void lay_out_ids(mapping *map, id_layout layout)
{
    size_t rank = 0;
    for (int pass = 0; pass < 2; pass++)
        for (mapped_peer *peer = map->peers + 1; peer < map->peers + map->peer_count; peer++)
            if (peer->is_bystander == !pass)
                peer->new_id = id_at(layout, rank++, map->peer_count - 1);
}

/* The newest value at that moment lands on the boundary, unless the last would then reach the limit. */
static void shift_series(series *values, int64_t boundary, moment when, int64_t limit)
{
    int64_t offset = min_of(boundary - max_of(values->highest_by[when], 1), limit - 1 - values->highest);
    values->offset = (uint32_t)max_of(offset, 0);
}

static void shift_numbers(mapping *map, const transformation *wanted)
{
    static const int64_t limits[NUMBER_KINDS] = {UINT32_MAX, WIRE_MAX_NUMBER, WIRE_MAX_VERSION / 2,
                                                 WIRE_MAX_SERIAL, UINT32_MAX};
    for (mapped_peer *peer = map->peers; peer < map->peers + map->peer_count; peer++) {
        if (peer->id == map->plain->id || peer->is_bystander)
            continue;
        /* Playing doubles each version. */
        for (number_kind kind = 0; kind < NUMBER_KINDS; kind++)
            if (!map->is_fixed[kind])
                shift_series(&peer->numbers[kind], wanted->value / (kind == NUMBER_VERSION ? 2 : 1),
                             wanted->when, limits[kind]);
    }
}

static void shift_frames(mapping *map, const transformation *wanted)
{
    map->frames.highest = (uint32_t)min_of(max_of((int64_t)map->reach, map->frames.highest), UINT32_MAX);
    /* The frame is the implementation's counter too, and it may leave before that runs out. */
    shift_series(&map->frames, wanted->value, wanted->when, UINT32_MAX - FRAMES_TO_SPARE);
    if (map->plain->subject.plays_ghost)
        map->later = (int64_t)map->frames.offset * map->plain->subject.game.frame_period;
}

/* Whole periods are added until the game is old enough for its frames. */
static void shift_time(mapping *map, const transformation *wanted)
{
    int64_t later = wanted->value - map->plain->elapsed - map->crossings[wanted->when];
    if (later < map->later)
        later += (map->later - later + TIMESTAMP_PERIOD - 1) / TIMESTAMP_PERIOD * TIMESTAMP_PERIOD;
    map->later = later;
    if (mapping_frames_follow_time(map)) {
        map->frames.offset = (uint32_t)(later / map->plain->subject.game.frame_period);
        map->later = (int64_t)map->frames.offset * map->plain->subject.game.frame_period;
    }
}

static int64_t extent_of(const mapping *map)
{
    int64_t extent = max_of(map->plain->subject.game.cell_size, 1);
    for (size_t i = 0; i < AXES; i++)
        extent = max_of(extent, max_of(map->high[i], -map->low[i]));
    return extent;
}

static int64_t largest_scale(const mapping *map)
{
    const ghost_game *game = &map->plain->subject.game;
    return min_of(min_of(LARGEST_RADIUS / game->radius, LARGEST_BOOT_RADIUS / game->boot_radius),
                  WIRE_MAX_COORDINATE / extent_of(map));
}

/* `side` is 1 or -1 for that corner of the world, and 0 for its centre. It moves by whole cells. */
static void shift_origin(mapping *map, int64_t side)
{
    int64_t edge = WIRE_MAX_COORDINATE / map->scale;
    int64_t unit = max_of(map->plain->subject.game.cell_size, 1);
    for (size_t i = 0; i < AXES; i++) {
        int64_t to_corner = side > 0 ? edge - map->high[i] : -edge - map->low[i];
        map->shift[i] = (side ? to_corner : -(map->low[i] + map->high[i]) / 2) / unit * unit;
    }
}

const char *mapping_objection(const mapping *map, const transformation *wanted)
{
    if (map->barred[wanted->aspect])
        return map->barred[wanted->aspect];
    switch (wanted->aspect) {
    case ASPECT_SCALE:
        return largest_scale(map) < 2 ? "it is as large as it can be" : NULL;
    case ASPECT_ORIGIN:
        return extent_of(map) > WIRE_MAX_COORDINATE ? "it goes past the edge of the world" : NULL;
    case ASPECT_BYSTANDERS:
        return wanted->value > FEW_BYSTANDERS ? map->not_crowded : NULL;
    case ASPECT_TRUST:
        return wanted->value == GHOST_TRUST_SIGNED ? map->not_signed : NULL;
    default:
        return NULL;
    }
}

static void arrange_one(mapping *map, const transformation *wanted, test_case *made)
{
    switch (wanted->aspect) {
    case ASPECT_NUMBERS:
        shift_numbers(map, wanted);
        break;
    case ASPECT_FRAMES:
        shift_frames(map, wanted);
        break;
    case ASPECT_TIME:
        shift_time(map, wanted);
        break;
    case ASPECT_CLOCK:
        made->local_time = max_of(wanted->value - map->crossings[wanted->when], 0) * (wanted->value != 0);
        break;
    case ASPECT_SCALE:
        map->scale = (uint32_t)largest_scale(map);
        break;
    case ASPECT_AXES:
        map->axis_turn = (unsigned)wanted->value;
        break;
    case ASPECT_ORIGIN:
        shift_origin(map, wanted->value);
        break;
    case ASPECT_GAME_ID:
        map->game_mask = map->plain->subject.game_id ^ HIGH_GAME_ID;
        map->application_mask = HIGH_GAME_ID;
        break;
    case ASPECT_ADDRESSES:
        map->address_layout = wanted;
        break;
    case ASPECT_ROSTER:
        map->reverses_roster = true;
        break;
    case ASPECT_BYSTANDERS:
        add_silent_members(map, wanted->value);
        break;
    case ASPECT_TRUST:
        map->trust = (ghost_trust)wanted->value;
        break;
    default: /* the ids are laid out last, when all the peers are known */
        break;
    }
}

const char *mapping_arrange(mapping *map, case_form form, test_case *made)
{
    if (mapping_frames_follow_time(map) && form_part(form, ASPECT_FRAMES) && form_part(form, ASPECT_TIME))
        return "its frames follow game time, so only one of the two can be chosen";
    for (size_t i = 0; transformations[i].name; i++) {
        const transformation *wanted = &transformations[i];
        if (!(form >> i & 1))
            continue;
        if (mapping_objection(map, wanted))
            return mapping_objection(map, wanted);
        arrange_one(map, wanted, made);
        if (wanted->aspect == ASPECT_FRAMES && map->first_move != GHOST_NEVER &&
            !mapping_frames_follow_time(map))
            map->starter = add_bystander(map);
    }
    const transformation *ids = form_part(form, ASPECT_IDS);
    if (ids)
        lay_out_ids(map, (id_layout)ids->value);
    return NULL;
}
