/* The state of the script compiler: the scripted peers, and the datagram that is being put together. */
#ifndef RUNNER_SCRIPT_SCRIPT_H
#define RUNNER_SCRIPT_SCRIPT_H

#include "case/lines.h"
#include "case/seal.h"
#include "wire/ghost_message.h"

#define NO_ROUND_TRIP INT64_MIN

enum {
    SCRIPT_MAX_PEERS = 512,
    DRAFT_MAX_SIGNALS = 64,
    SERVER_HOST = 254
};

/* How one signal is to be bound; each becomes a bit of a mask in case_binding. */
typedef struct signal_binding {
    bool forged, other_key, now, sample, keep_echo;
} signal_binding;

typedef struct queued_message {
    wire_message message;
    signal_binding binding;
    bool arrived; /* some copy has gone to the implementation */
} queued_message;

typedef enum column_kind {
    COLUMN_CURRENT,
    COLUMN_FIXED,
    COLUMN_ASKING,
    COLUMN_ABSENT
} column_kind;

/* What the script has said of one peer's column for another. */
typedef struct column {
    ghost_peer_id peer;
    column_kind kind;
    uint32_t entry;
    bool heard_is_set, heard;
} column;

typedef struct hidden_move {
    uint32_t frame;
    uint8_t salt[WIRE_SALT_SIZE];
    wire_move move;
} hidden_move;

/* A scripted peer, the scripted server, or a client of a tested server. */
typedef struct scripted_peer {
    ghost_peer_id id;
    ghost_address address;
    ghost_time joins, every;
    bool present, listed, greets, pings, announces, cut;
    uint32_t datagrams;
    ghost_time last_sent, last_status;
    case_condition condition;

    LIST(column) columns;
    wire_row row; /* as it was last written */
    uint32_t newest;
    LIST(queued_message) queue;
    uint32_t serial;
    bool has_mark, has_cell, leaving;
    wire_mark mark;
    wire_cell cell;

    ghost_time round_trip;
    uint32_t clock, counter, echoed;
    wire_set active, team, booted, aggrieved, banned;
    hidden_move committed;

    /* In a pipelined game. */
    LIST(hidden_move) hidden; /* all that it has committed to */
    size_t revealed;          /* of those */
    uint32_t advanced, behind, hides;
    bool plays;
    ghost_point place;
} scripted_peer;

typedef struct named_packet {
    const char *name;
    case_packet packet;
} named_packet;

typedef struct script_state {
    test_case *test;
    words *line; /* the one at hand, which holds the first failure */
    ghost_time now;
    bool ipv6, manual_join;
    size_t peer_count;
    scripted_peer peers[SCRIPT_MAX_PEERS]; /* in the order declared */
    scripted_peer server;
    uint8_t challenges;
    sealer seal;
    LIST(named_packet) named;
} script_state;

typedef struct draft {
    scripted_peer *sender;
    wire_header header;
    bool has_matrix; /* which is written last, when the row has all that the datagram adds */
    size_t signal_count;
    wire_writer signals;
    uint8_t buffer[CASE_MAX_DATAGRAM];
    case_packet packet;
    size_t row_count;
    struct {
        ghost_peer_id owner;
        wire_row row;
    } rows[GHOST_MAX_MEMBERS];

    bool lost, has_number, has_version;
    uint32_t version;
    size_t cut, patch_at;
    wire_bytes patch, appended;
    const char *name;
} draft;

typedef struct ghost_draft {
    script_state *script;
    scripted_peer *self;
    wire_ghost_message message;
    signal_binding binding;
    uint8_t commitment[WIRE_COMMITMENT_SIZE], salt[WIRE_SALT_SIZE];
} ghost_draft;

static inline ghost_time script_game_time(const script_state *script)
{
    return script->test->elapsed + script->now;
}

/* peer.c */
ghost_address script_address(const script_state *script, ghost_peer_id id);
scripted_peer *script_find_peer(script_state *script, ghost_peer_id id);
/* These two fail the line, and give the server, if there is no such peer or no room for it. */
scripted_peer *script_named_peer(script_state *script, const char *id);
scripted_peer *script_add_peer(script_state *script, ghost_peer_id id);
void scripted_peer_free(scripted_peer *self);
/* Takes every setting that is on the line. */
void scripted_peer_configure(script_state *script, scripted_peer *self);
const wire_row *scripted_peer_row(script_state *script, scripted_peer *self);
uint64_t scripted_peer_heard(const script_state *script, const scripted_peer *self);

/* draft.c */
void draft_begin(script_state *script, draft *datagram, scripted_peer *sender);
void draft_read_options(script_state *script, draft *datagram);
/* Takes `forged` and `otherkey` from the line. */
signal_binding draft_read_signing(script_state *script);
/* Call after writing each signal. */
void draft_count_signal(script_state *script, draft *datagram, bool written, signal_binding binding);
/* Whether one more signal with this body would fit. */
bool draft_has_room(script_state *script, draft *datagram, size_t body_size);
bool draft_will_arrive(const draft *datagram);
/* Adds it to the case, and leaves it empty for more signals. */
void draft_send(script_state *script, draft *datagram);
void script_add_packet(script_state *script, const case_packet *packet);

/* signals.c. All but the first take the line at hand for their options. */
void add_message(script_state *script, draft *datagram, queued_message *queued);
void add_new_message(script_state *script, draft *datagram, uint8_t channel, wire_bytes payload,
                     signal_binding binding);
void add_status(script_state *script, draft *datagram);
void add_game(script_state *script, draft *datagram);
void add_member(script_state *script, draft *datagram, ghost_peer_id peer);
void add_row(script_state *script, draft *datagram, scripted_peer *owner);
void add_signal(script_state *script, draft *datagram);

/* ghost.c. False if `verb` is not that of a Ghost message. */
bool add_ghost_message(script_state *script, draft *datagram, const char *verb);
void add_automatic_ghost_message(script_state *script, draft *datagram);

/* moves.c. Each takes the line at hand for its options. */
/* A ping, or the verb's COMMIT, MOVE or REVEAL, whose type `message.play` holds. */
void add_scripted_play(ghost_draft *made);
/* What a peer that `plays` owes by now. */
void add_automatic_play(ghost_draft *made);
/* Call when the message's frame is settled. */
void finish_pipelined_message(ghost_draft *made);

/* send.c. The first takes the line at hand, from after its time. */
void script_run_line(script_state *script);
void script_send_automatic(script_state *script, scripted_peer *self);

/* handshake.c */
void script_subject_joins(script_state *script);
/* `more` are the signals that the line gives after this one. */
void add_server_answer(script_state *script, draft *datagram, const words *more, size_t more_count);
void add_request(script_state *script, draft *datagram);

#endif
