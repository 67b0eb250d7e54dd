/* The kept trace: what a capture showed, for the tools that look back.
 *
 * Each fact points to the datagram that showed it. A question that takes `now` is answered from what was
 * known by that datagram, so it reads the same whenever it is asked. Records last as long as the trace, so
 * those of datagrams and copies hold nothing that their bytes can tell. */
#ifndef TRACE_KEPT_H
#define TRACE_KEPT_H

#include "trace/listener.h"
#include "trace/number_map.h"
#include "wire/ghost_message.h"

typedef struct kept_trace kept_trace;
typedef struct kept_game kept_game;
typedef struct kept_datagram kept_datagram;

/* Wireshark's filters hold these numbers, so they never change. */
typedef enum kept_proof {
    KEPT_PROOF_BAD,
    KEPT_PROOF_GOOD,
    KEPT_PROOF_UNVERIFIED
} kept_proof;

typedef struct kept_message {
    const kept_datagram *first_in;
    struct kept_message *variant; /* another message under the same number */
    struct kept_play *play;       /* NULL unless it is a readable Ghost message: see trace/kept_play.h */
    uint64_t digest;
    uint32_t number;
    uint32_t newest_in; /* for kept_carrier_before */
    uint32_t links;     /* a bit for each that has carried it; links share bits */
    ghost_peer_id origin;
    uint8_t channel;
    bool is_trusted; /* else it is decoded for its one copy, and no question finds it */
} kept_message;

typedef struct kept_copy {
    const kept_message *message;
    uint32_t earlier_in; /* for kept_carrier_before */
    uint16_t payload_offset;
    unsigned payload_size : 10;
    bool is_first : 1, is_needless : 1;
    bool is_repeat : 1;         /* its link has carried it before */
    bool is_retransmission : 1; /* a repeat, when the first copy is known to be lost or is long overdue */
    bool is_last : 1;           /* in the datagram */
} kept_copy;

_Static_assert(GHOST_MAX_PAYLOAD < 1 << 10, "payload_size holds any");

/* NOLINTBEGIN(bugprone-macro-parentheses): a new name cannot be in parentheses */
#define kept_each_copy(copy, datagram)                                                                       \
    for (const kept_copy *copy = (datagram)->copies; copy; copy = copy->is_last ? NULL : copy + 1)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct kept_signature {
    struct kept_signature *next;
    uint32_t offset; /* in the datagram */
    kept_proof verdict;
} kept_signature;

/* What few datagrams have. The others share their game's record, which names only the game. */
typedef struct kept_rarities {
    kept_game *game;               /* for kept_game_of */
    kept_signature *signatures;    /* those that had a key to be checked with */
    const kept_datagram *original; /* of a duplicate */
    const kept_datagram *cut_copy; /* which came before this whole one */
    void *notes;                   /* the listener's */
    uint32_t missing;              /* how many numbers its link skipped just before it */
    uint32_t game_id;              /* of one that is not trusted */
} kept_rarities;

struct kept_datagram {
    const kept_copy *copies;
    const kept_rarities *rare;
    int64_t time_ns;
    uint32_t digest; /* the low half of kept_digest */
    uint32_t index;  /* counts from 0 in the order of the capture */
    uint32_t packet;
    uint32_t echoed_in; /* a packet, or 0 */
    uint32_t timestamp;
    uint32_t echo_due; /* its echo's timestamp plus the time held */
    ghost_peer_id sender, recipient;
    unsigned length : 11, captured : 11; /* of a trusted one */
    unsigned mac : 2;                    /* a kept_proof */
    bool is_well_formed : 1, has_echo : 1, is_first_echo : 1, is_reordered : 1, fills_hole : 1;
};

_Static_assert(GHOST_MAX_DATAGRAM < 1 << 11, "length holds any");

/* NULL unless it is trusted: usable, and not forged. */
static inline kept_game *kept_game_of(const kept_datagram *datagram)
{
    return datagram->rare->game;
}

typedef struct kept_delays {
    int32_t shortest, longest;
} kept_delays;

/* One direction. */
typedef struct kept_link {
    ghost_peer_id sender, recipient;
    uint32_t stream;      /* counts the pairs of ends from 0, in the order of the capture */
    number_map datagrams; /* see links.c */
    uint32_t lowest, highest;
    uint32_t round_trip; /* the newest, or 0 */
    /* The highest number that the recipient has echoed, and the newest of its timestamps beside that echo. */
    uint32_t echoed, echoed_until;
    uint32_t echoed_timestamp;
    int32_t delay;   /* of that datagram, with the offset of the two clocks */
    uint32_t jitter; /* the largest change of it lately */
    uint32_t delay_count;
    int32_t mean_delay;
    kept_delays delays[2]; /* of the newest run of echoes, and of the run before */
} kept_link;

typedef struct kept_peer {
    number_map links;    /* kept_link by recipient */
    number_map messages; /* for kept_find_message */
    number_map entries;  /* for kept_entry */
    number_map frames;   /* for kept_opening and kept_move */
    number_map drops;    /* by subject, the newest kept_decision that no respawn has ended */
    const kept_datagram *parameters_in;
    wire_ghost_parameters parameters;
    const uint8_t *key; /* certified by the server */
} kept_peer;

/* An open datagram under a keyed game's id is no part of that game. */
struct kept_game {
    kept_game *next; /* in the order of the capture */
    const kept_trace *kept;
    kept_rarities no_rarities;
    uint32_t index, id;
    ghost_trust trust;
    number_map peers; /* kept_peer by id */
    const kept_datagram *parameters_in;
    ghost_game parameters; /* the defaults until they are shown */
    wire_bytes parameters_body;
    const uint8_t *server_key;
};

/* Each is called while `datagram` is being added, and may be NULL. */
typedef struct kept_listener {
    void *context;
    /* Its place on its link is known, and its signals are still to come. */
    void (*on_datagram)(void *context, kept_datagram *datagram);
    /* Its echo shows that `count` datagrams the other way, from `first` on, were long due and had not come.
     */
    void (*on_loss)(void *context, const kept_datagram *first, uint32_t count);
    void (*on_bad_signature)(void *context, const wire_signal *signal, ghost_peer_id signer);
    void (*on_altered_copy)(void *context, const wire_message *copy, const kept_message *first);
    /* For each new record of a Ghost message. If that is unreadable, `ghost` holds only its fault. */
    void (*on_ghost_message)(void *context, kept_message *message, wire_bytes payload,
                             const wire_ghost_message *ghost);
} kept_listener;

typedef struct kept_settings {
    kept_listener listener;
    size_t most_mib;        /* of memory; 0 for no limit */
    bool checks_signatures; /* and trusts nothing that has a wrong one */
} kept_settings;

/* NULL if memory ran out. */
kept_trace *kept_create(const kept_settings *settings);
void kept_destroy(kept_trace *kept);
/* Takes any datagram that a streamed trace tells of, also a malformed, cut or forged one. A caller that opens
 * its own sets the fields from `packet` to `authenticity`, and may give what ghost_wire_salvage found as
 * `opened`. NULL once memory has run out or passed its limit; kept_failure says which. */
kept_datagram *kept_add(kept_trace *kept, const trace_datagram *datagram);
/* The same for a datagram that an ICMP error quotes, which is decoded and not trusted. */
kept_datagram *kept_add_quoted(kept_trace *kept, const trace_datagram *datagram);
const char *kept_failure(const kept_trace *kept);
/* A record of its own, to write to. NULL if memory ran out. */
kept_rarities *kept_obtain_rarities(kept_trace *kept, kept_datagram *datagram);

/* What finds gives NULL if there is none. */

const kept_game *kept_first_game(const kept_trace *kept);
kept_datagram *kept_datagram_at(const kept_trace *kept, uint32_t index);
/* The first of that packet. Others follow it by index. */
const kept_datagram *kept_find_packet(const kept_trace *kept, uint32_t packet);
const kept_link *kept_find_link(const kept_game *game, ghost_peer_id sender, ghost_peer_id recipient);
const kept_message *kept_find_message(const kept_datagram *now, ghost_peer_id origin, uint32_t number);

/* The datagrams that carried a trusted message, from the last to the first. Begin with `later` NULL. */
const kept_datagram *kept_carrier_before(const kept_message *message, const kept_datagram *later);
/* Of a repeat in this datagram, the one with the copy before it on the link. */
const kept_datagram *kept_repeat_of(const kept_datagram *datagram, const kept_copy *copy);
const kept_copy *kept_copy_in(const kept_datagram *datagram, const kept_message *message);
const kept_datagram *kept_echoed(const kept_datagram *datagram, const wire_header *header);

static inline uint32_t kept_game_id(const kept_datagram *datagram)
{
    return kept_game_of(datagram) ? kept_game_of(datagram)->id : datagram->rare->game_id;
}

static inline const kept_peer *kept_find_peer(const kept_game *game, ghost_peer_id id)
{
    return game ? number_map_get(&game->peers, id) : NULL;
}

static inline bool kept_known_by(const kept_datagram *shown_in, const kept_datagram *now)
{
    return shown_in && shown_in->index <= now->index;
}

/* These two give NULL until the capture has shown them. */
static inline const ghost_game *kept_game_parameters(const kept_datagram *now)
{
    return kept_game_of(now) && kept_known_by(kept_game_of(now)->parameters_in, now)
               ? &kept_game_of(now)->parameters
               : NULL;
}

static inline const wire_ghost_parameters *kept_peer_parameters(const kept_datagram *now, ghost_peer_id id)
{
    const kept_peer *peer = kept_find_peer(kept_game_of(now), id);
    return peer && kept_known_by(peer->parameters_in, now) ? &peer->parameters : NULL;
}

/* Between its two ends, by the sender's clock. False if the capture lacks the echoed datagram. */
bool kept_round_trip(const kept_datagram *datagram, const wire_header *header, uint32_t *round_trip);

/* The highest that `owner` had shown in its own row by `now`, or WIRE_NO_ENTRY. */
uint32_t kept_entry(const kept_datagram *now, ghost_peer_id owner, ghost_peer_id origin);
/* The first datagram of the whole capture in which `owner` covers the message. */
const kept_datagram *kept_first_cover(const kept_game *game, ghost_peer_id owner,
                                      const kept_message *message);

/* Keyed afresh for each trace, so that no capture can hold a collision. */
uint64_t kept_digest(const kept_trace *kept, wire_bytes bytes);
/* ghost_wire_signature_is_correct, answered from memory for a body that has come before. */
bool kept_signature_is_correct(kept_trace *kept, const uint8_t key[GHOST_KEY_SIZE], uint8_t type,
                               uint32_t game, wire_bytes body);

#endif
