/* What each value of a case becomes in one form.
 *
 * The same code walks a case twice. The first walk is a survey: the map_ functions change nothing, and note
 * what they are shown. A copy of the survey is then arranged for a form, and the second walk makes it. */
#ifndef RUNNER_TRANSFORM_MAPPING_H
#define RUNNER_TRANSFORM_MAPPING_H

#include "transform/catalogue.h"
#include "wire/datagram.h"
#include "wire/ghost_message.h"

enum {
    MAPPING_MAX_PEERS = 250,
    MAPPING_MAX_ADDRESSES = 250,
    AXES = 3
};

typedef enum number_kind {
    NUMBER_DATAGRAM,
    NUMBER_MESSAGE,
    NUMBER_VERSION,
    NUMBER_SERIAL,
    NUMBER_MOVE,
    NUMBER_KINDS
} number_kind;

/* The values of one counter. */
typedef struct series {
    uint32_t highest, highest_by[MOMENT_COUNT];
    uint32_t offset;
} series;

typedef struct mapped_peer {
    ghost_peer_id id, new_id;
    bool is_bystander;
    bool is_in_roster; /* of the first WELCOME */
    ghost_time last_sent;
    series numbers[NUMBER_KINDS];
} mapped_peer;

typedef struct surveyed_reveal {
    ghost_peer_id origin;
    wire_reveal reveal;
    uint8_t hash[WIRE_COMMITMENT_SIZE];
} surveyed_reveal;

typedef struct mapping {
    const test_case *plain;
    bool surveying;
    ghost_time now; /* of what is being surveyed */

    /* What the survey found. */
    const char *barred[ASPECT_COUNT]; /* why that aspect has to stay as it is */
    const char *not_signed, *not_crowded, *no_company;
    bool is_fixed[NUMBER_KINDS];
    ghost_time moments[MOMENT_COUNT], crossings[MOMENT_COUNT];
    ghost_time elapsed, last_welcome, first_move; /* the last two may be GHOST_NEVER */
    uint64_t reach;                               /* the highest frame that can have been opened by now */
    ghost_time last_echo;                         /* of the tested peer, up to its first move; or 0 */
    size_t welcomes, signatures;
    bool rows_tell_more; /* a relayed row may say what its owner does not */
    bool hears_peers, watches_sending;
    bool has_points;
    int64_t low[AXES], high[AXES];
    LIST(surveyed_reveal) reveals; /* the survey's own; copies share them */
    size_t peer_count, address_count;
    mapped_peer peers[MAPPING_MAX_PEERS]; /* ascending */
    ghost_address addresses[MAPPING_MAX_ADDRESSES];
    series frames;

    /* What the form changes, with the offsets and new ids above. */
    ghost_time later; /* game time */
    uint32_t game_mask, application_mask, scale;
    unsigned axis_turn;
    int64_t shift[AXES];
    const transformation *address_layout;
    ghost_trust trust;
    bool reverses_roster;
    wire_set silent;       /* bystanders that are introduced, and never heard */
    ghost_peer_id starter; /* a bystander whose clock gives the first frame, or 0 */
} mapping;

/* In a pipelined game the due frame is game time, so neither can move without the other. */
static inline bool mapping_frames_follow_time(const mapping *map)
{
    return map->plain->subject.plays_ghost && case_is_pipelined(map->plain);
}

/* mapping.c */
void mapping_bar(mapping *map, case_aspect aspect, const char *why);
/* All that changes a datagram. */
void mapping_bar_contents(mapping *map, const char *why);
/* NULL for one that is not known. A survey adds it, which may move the others. */
mapped_peer *mapping_peer(mapping *map, ghost_peer_id id);
ghost_peer_id map_id(mapping *map, ghost_peer_id id);
wire_set map_set(mapping *map, const wire_set *set);
uint32_t map_number(mapping *map, number_kind kind, ghost_peer_id owner, uint32_t number);
uint32_t map_frame(mapping *map, uint32_t frame);
uint32_t map_game_id(const mapping *map, uint32_t game);
uint32_t map_range(const mapping *map, uint32_t range);
ghost_game map_game(const mapping *map, ghost_game game);
ghost_point map_position(mapping *map, ghost_point position);
ghost_point map_cell(mapping *map, ghost_point cell);
ghost_address map_address(mapping *map, const ghost_address *address);

/* survey.c. Free map->reveals.items afterwards. */
void mapping_survey(mapping *map, const test_case *plain);
/* arrange.c. Sets a copy of the survey up for the form. Returns why it does not fit, or NULL. */
const char *mapping_arrange(mapping *map, case_form form, test_case *made);
/* The reason, if the survey alone shows that it cannot fit. */
const char *mapping_objection(const mapping *map, const transformation *wanted);

/* datagram.c. False if the result would not be read as the original is. `out` points into `buffer`. */
bool map_packet(mapping *map, const case_packet *packet, case_packet *out, uint8_t buffer[CASE_MAX_DATAGRAM]);
/* ghost_message.c. The same, for the payload of a message on Ghost's channel. */
bool map_ghost_message(mapping *map, const wire_message *message, wire_writer *out);
/* expectation.c. False if memory ran out. */
bool map_expectation(mapping *map, const case_expectation *plain, case_expectation *out, arena *memory);

#endif
