/* Who played in which game, and when. The first reading finds this, so that the second knows what to keep. */
#ifndef REPORT_CENSUS_H
#define REPORT_CENSUS_H

#include "explain/incidents.h"

enum {
    MOST_GAMES = 16,
    MOST_PEERS = 96, /* in one game */
    MOST_INCIDENTS = 50
};

typedef struct time_span {
    int64_t from_us, to_us;
} time_span;

typedef struct census_peer {
    int64_t id;
    time_span span; /* in which it sent, was sent to or was forwarded */
    uint64_t datagrams;
    ghost_address address;
    wire_ghost_parameters parameters; /* zeros unless they were shown */
    bool was_welcomed;
    size_t rank; /* of the worst incident that it had a part in */
} census_peer;

typedef struct census_game {
    int64_t id;
    ghost_trust trust;
    bool has_parameters, has_epoch;
    ghost_game parameters;
    int64_t epoch_us; /* game time less capture time, when it was first known */
    time_span span;
    uint64_t datagrams;
    LIST(census_peer) peers; /* by id */
    size_t peers_left_out, rank;
} census_game;

typedef struct capture_census {
    LIST(census_game) games; /* by id */
    size_t games_left_out;
    bool out_of_memory;
} capture_census;

void census_add_datagram(capture_census *census, const trace_datagram *datagram, int64_t now_us);
void census_add_message(capture_census *census, const trace_message *message, int64_t now_us);
/* Keeps as many games and peers as a page has room for: those of the worst incidents, then the busiest. */
void census_choose(capture_census *census, const capture_survey *survey);
void census_release(capture_census *census);

/* Both give a place in the list, or -1. */
int census_find_game(const capture_census *census, uint32_t id);
int census_find_peer(const census_game *game, ghost_peer_id id);

/* The symptom that stands for an incident: the one to replay, or else its longest wait. */
const symptom *key_symptom(const capture_survey *survey, const incident *which);

/* About when its first packet was captured. Violations that go on for minutes are one symptom. */
static inline int64_t key_time_us(const symptom *key)
{
    return key->kind == SYMPTOM_VIOLATION ? key->start.capture_us : key->at.capture_us;
}

#endif
