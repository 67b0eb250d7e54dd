/* A case in memory, and its two files (docs/validate/cases.md).
 *
 * A case holds the datagrams that arrived at one peer, and what its application did. Times count from that
 * peer's first JOIN. Playing binds afresh, in any well-formed datagram:
 *
 * - the nonce and cookie, the link's echo, and every row's entry for the tested peer;
 * - each Ghost echo of the tested peer, so that it gives the sample that the recording gave: `elapsed` plus
 * the time of the packet, less the echoed timestamp and the time held. An echo that gave no sample gives
 * none;
 * - keys, certificates, signatures and MACs, with test keys.
 *
 * All else is sent as recorded: ids, numbers, timestamps, frames, moves and commitments. */
#ifndef RUNNER_CASE_H
#define RUNNER_CASE_H

#include "common/minmax.h"
#include "judge/witness.h"
#include "support/list.h"

enum {
    CASE_VERSION = 1,
    CASE_MAX_PACKETS = 2000000,
    CASE_MAX_DATAGRAM = 4000,
    CASE_DEFAULT_LAG = 1000,
    /* The room to leave for a MEMBER's body, whatever is bound into it. */
    CASE_LARGEST_MEMBER = 3 + 18 + 17 + GHOST_KEY_SIZE + WIRE_SIGNATURE_SIZE
};

#define CASE_MAX_TIME (INT64_C(24) * 3600 * 1000000)
/* Where time 0 of a case, or of an exchange, lies on a capture's clock. */
#define CASE_EPOCH (INT64_C(1000000000) * 1000000)

/* The standard's levels, then what a run can offer. A set of them has bit 1 << feature for each. */
typedef enum case_feature {
    FEATURE_I3P,
    FEATURE_BOOTSTRAP,
    FEATURE_KEYED,
    FEATURE_SIGNED,
    FEATURE_GHOST,
    FEATURE_TEAMS,
    FEATURE_CELLS,
    FEATURE_PIPELINE,
    FEATURE_UDP,
    FEATURE_VIRTUAL_TIME,
    FEATURE_PARALLEL,
    FEATURE_COUNT
} case_feature;

/* Both end with NULL. The second is indexed by ghost_trust. */
extern const char *const case_feature_names[];
extern const char *const case_trust_names[];

/* What a transformation may change (runner/transform.h). */
typedef enum case_aspect {
    ASPECT_IDS,
    ASPECT_NUMBERS,
    ASPECT_FRAMES,
    ASPECT_TIME,
    ASPECT_CLOCK,
    ASPECT_SCALE,
    ASPECT_AXES,
    ASPECT_ORIGIN,
    ASPECT_GAME_ID,
    ASPECT_ADDRESSES,
    ASPECT_ROSTER,
    ASPECT_BYSTANDERS,
    ASPECT_TRUST,
    ASPECT_COUNT
} case_aspect;

/* It ends with NULL. */
extern const char *const case_aspect_names[];

typedef enum case_mac {
    CASE_MAC_CORRECT,
    CASE_MAC_BAD,
    CASE_MAC_GAME, /* under the game key, where the link key is due */
    CASE_MAC_OTHER /* under the link key of the sender's second key pair */
} case_mac;

typedef enum case_cookie {
    CASE_COOKIE_GIVEN, /* to this address for this nonce; one of zeros stays so */
    CASE_COOKIE_KEEP,
    CASE_COOKIE_MOVED, /* for this nonce, to another address */
    CASE_COOKIE_OTHER  /* to this address, for another nonce */
} case_cookie;

/* Bits that are inverted in one byte, when a packet is played. A negative offset counts from the end. */
typedef struct case_flip {
    int16_t offset;
    uint8_t bits;
} case_flip;

/* Where one packet departs from the usual binding; all zeros for nowhere. It is stored as a packet comment.
 */
typedef struct case_binding {
    bool verbatim;      /* bind nothing */
    bool keep_nonce;    /* in a datagram of the server */
    bool keep_rows;     /* the relayed ones */
    bool no_needless;   /* leave out each message that the sender knows the tested peer to have */
    bool fixed_samples; /* an echo that is not in `sample` gives none */
    case_mac mac;
    case_cookie cookie;
    ghost_peer_id client; /* of a tested server: the id that the case uses for this JOIN's nonce */
    ghost_time lag;       /* in place of the sender's case_condition, unless 0 */
    case_flip alter_key;  /* in the key of each MEMBER, before it is certified */
    case_flip alter;      /* after signing, and before the MAC is added */
    case_flip corrupt;    /* after that */

    /* Bit i is the datagram's signal i, from 0. */
    uint64_t forged;    /* gets a wrong signature or certificate */
    uint64_t other_key; /* uses its owner's second key pair */
    uint64_t now;       /* a reveal that does not wait for the tested peer's commitment */
    uint64_t sample;    /* its echo must give a sample */
    uint64_t keep_echo;
} case_binding;

/* One from the tested peer is there to be read, and is not played. */
typedef struct case_packet {
    ghost_time time;
    ghost_address source, destination;
    wire_bytes bytes;
    case_binding binding;
} case_packet;

/* What a recorded peer's rows say of the tested peer's messages. */
typedef enum case_ack {
    CASE_ACK_RECEIVED,
    CASE_ACK_HOLD,  /* what it had when this began */
    CASE_ACK_KEEP,  /* as recorded */
    CASE_ACK_NEWEST /* the tested peer's newest message, less `below` */
} case_ack;

/* How a recorded peer hears the tested one from this time on. At first: all of it, CASE_DEFAULT_LAG late. */
typedef struct case_condition {
    ghost_time time;
    ghost_peer_id peer;
    bool deaf;      /* what is sent to it is lost */
    ghost_time lag; /* the link's round trip */
    case_ack ack;
    uint32_t below;
    ghost_peer_id origin; /* if set, only `ack` counts, and is about this origin's messages: at first KEEP */
} case_condition;

typedef struct case_command {
    ghost_time time;
    judge_command command;
    bool is_untimely; /* a move that does not wait for its turn */
} case_command;

typedef struct case_expectation {
    ghost_time from, until;
    const char *text;              /* its line, after the window */
    const struct pattern *pattern; /* that text, parsed */
} case_expectation;

/* Each list but the last is in the order of time. Bytes and texts live in `memory`. */
typedef struct test_case {
    const char *title;
    LIST(const char *) notes; /* for the reader, such as what was assumed */
    LIST(requirement_id) tests;
    unsigned needs;        /* a set of case_feature */
    judge_subject subject; /* but for its time and keys; `game_id` and `game.application` are always set */
    ghost_peer_id id;      /* 0 for the server */
    ghost_time elapsed;    /* the tested peer's game time at time 0 */
    ghost_time end;
    uint64_t seed;
    case_flip server_key_flip;      /* in the key that the implementation is given beforehand */
    const char *kept[ASPECT_COUNT]; /* why no transformation may change that aspect, or NULL */
    /* These two are set by transformations alone, and are not stored. */
    ghost_time local_time; /* the implementation's clock at 'reset' */
    wire_set bystanders;   /* peers that expectations do not see */
    LIST(case_packet) packets;
    LIST(case_condition) conditions;
    LIST(case_command) commands;
    LIST(case_expectation) expectations;
    arena memory;
} test_case;

/* An empty case with the default parameters. */
void case_init(test_case *test);
void case_free(test_case *test);

/* These copy what they are given, and return false if memory ran out. */
bool case_add_packet(test_case *test, const case_packet *packet);
bool case_add_command(test_case *test, const case_command *command);
bool case_add_note(test_case *test, const char *text);
/* `line` is as in a case file: "1s..2s expect event drop peer=2". */
bool case_add_expectation(test_case *test, const char *line, error_line *error);
/* The inverse. Returns `out`. */
char *case_format_expectation(const case_expectation *expectation, char *out, size_t capacity);
bool case_tests(const test_case *test, requirement_id id);
static inline bool case_is_pipelined(const test_case *test)
{
    return ghost_game_is_pipelined(&test->subject.game);
}
/* The tested peer's, as its STATUS has them: with the game's defaults for those that 'reset' leaves out. */
wire_ghost_parameters case_ghost_parameters(const test_case *test);
/* Adds to `needs` all that follows from the subject, the commands and the requirements under test. */
void case_derive_needs(test_case *test);

/* `stem` is the path without ".case" or ".pcapng". Call case_free after these, whatever they return. */
bool case_load(test_case *test, const char *stem, error_line *error);
/* Reads the readable file alone. */
bool case_load_summary(test_case *test, const char *stem, error_line *error);
bool case_compile(test_case *test, const char *script_path, error_line *error);

/* Puts test keys, signatures and MACs into its packets, for those who read its capture. Playing does that
 * afresh. False if memory ran out. */
bool case_seal(test_case *test);
/* The same case always gives the same bytes. */
bool case_save(const test_case *test, const char *stem, error_line *error);

/* The test keys. A peer's id stands for its key pair, and 0 for the server's. */
void case_game_key(uint8_t key[GHOST_KEY_SIZE]);

#endif
