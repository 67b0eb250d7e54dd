/* The state of one playing of a case. */
#ifndef RUNNER_PLAY_PLAYER_H
#define RUNNER_PLAY_PLAYER_H

#include "adapter/protocol.h"
#include "case/pattern.h"
#include "case/seal.h"
#include "play/bytes_map.h"
#include "runner/machine.h"
#include "runner/play.h"
#include "wire/ghost_message.h"

enum {
    PLAYER_MAX_NUMBER = 1 << 21, /* of the tested peer's messages that are followed */
    REAL_TIME_SLACK = 20000
};

typedef struct message_id {
    ghost_peer_id origin;
    uint32_t number;
} message_id;

/* One of the implementation's datagrams that was not lost. */
typedef struct inbox_entry {
    ghost_time time;
    uint32_t number, timestamp;
    size_t first_message, end_message; /* those that it carried, as indexes into its recipient's `messages` */
    wire_bytes bytes;
} inbox_entry;

/* What one of a recorded peer's datagrams showed of the implementation. */
typedef struct link_state {
    int64_t number;
    uint32_t timestamp;
    size_t echoed;    /* its place in the inbox, from 1; or 0 */
    uint32_t arrival; /* of that, on the recorded peer's clock */
    uint32_t entry;
} link_state;

typedef struct early_message {
    int64_t number;
} early_message;

typedef struct shown_entry {
    ghost_time time; /* at which its row was made */
    int64_t entry;
} shown_entry;

/* Another origin's messages, as a recorded peer has them. */
typedef struct forwarded_queue {
    ghost_peer_id origin;
    case_ack ack;
    bool is_shown;
    int64_t entry;
    LIST(early_message) early; /* by number */
    LIST(shown_entry) shown;   /* by time */
} forwarded_queue;

/* A packet of the case, opened once for all that is asked of it as it falls due. */
typedef struct opened_packet {
    const case_packet *packet;
    wire_status status;
    wire_datagram datagram; /* its header is all zeros if it has none */
} opened_packet;

/* A recorded peer, as the implementation's traffic has left it. */
typedef struct remote_peer {
    struct remote_peer *next;
    ghost_peer_id id;
    case_condition condition;
    LIST(inbox_entry) inbox;
    LIST(message_id) messages;
    size_t taken;          /* of the inbox */
    LIST(link_state) sent; /* by number */
    ghost_time lag;        /* of its last datagram, if that had its own */
    LIST(forwarded_queue) queues;
    uint32_t newest_sent;    /* of the implementation's own messages to it, lost or not */
    ghost_time unsent_since; /* when a row first showed a newer one; or 0 */

    bool started;          /* it has a start mark */
    bool recorded_follows; /* in its last recorded datagram */
    uint32_t recorded_version;
    LIST(bool) received; /* by message number */
    uint32_t entry, held_entry, shown_entry;
    uint32_t echoed, recorded_echo; /* the highest numbers in its Ghost echoes */
    uint64_t blocked_in;            /* the last step in which a reveal of it had to wait */
} remote_peer;

/* Of a tested server. */
typedef struct client {
    uint8_t nonce[WIRE_NONCE_SIZE];
    ghost_peer_id recorded_id, id;
} client;

typedef struct given_cookie {
    ghost_address address;
    uint8_t nonce[WIRE_NONCE_SIZE], cookie[WIRE_COOKIE_SIZE];
} given_cookie;

typedef struct issued_message {
    bool seen, is_ghost;
    uint32_t timestamp;
} issued_message;

typedef struct expectation_state {
    uint64_t matches;
    ghost_time time; /* of what `seen` describes, as is `packet` */
    uint64_t packet;
    size_t score;
    char seen[256]; /* the match that is one too many, or else the nearest miss */
} expectation_state;

typedef struct loopback_socket {
    ghost_address recorded, real;
    int descriptor;
} loopback_socket;

typedef struct player {
    const test_case *test;
    implementation *tested;
    play_settings settings;
    play_result *result;
    bool stopped; /* result->reason says why */
    arena memory;
    judge *engine;
    judge_keys *keys;
    ghost_time now;

    /* What is known of the implementation. */
    ghost_address address;
    bool has_nonce, joined;
    uint8_t nonce[WIRE_NONCE_SIZE];
    uint32_t clock_offset; /* its timestamp at time 0 */
    uint32_t newest, frame;
    bool holds_messages_back;
    size_t output_size;
    LIST(issued_message) issued; /* by number */

    remote_peer *remote_peers; /* a linked list */
    LIST(client) clients;
    LIST(given_cookie) cookies;
    bytes_map datagrams, bodies; /* what recorded bytes were bound to, so that a copy stays a copy */
    sealer seal;
    LIST(loopback_socket) sockets;
    machine_watch machine;
    int64_t doubted_until; /* on the system's clock: what is found before this may be our own lateness */
    expectation_state *expectations;
    fact seen;
} player;

/* As case_binding counts them, from 0 for the first signal. */
static inline size_t signal_index(const wire_datagram *datagram, const wire_signal *signal)
{
    return (size_t)(signal - datagram->signals) + 1;
}

/* False if the message is not on Ghost's channel, or is unreadable in the case's game. */
static inline bool player_read_ghost(const player *game, const wire_message *message,
                                     wire_ghost_message *ghost)
{
    return message->channel == WIRE_CHANNEL_GHOST &&
           ghost_wire_read_game_message(message->payload, message->origin, case_is_pipelined(game->test),
                                        ghost) == WIRE_OK;
}

/* schedule.c. From the reset to the end of the case. */
void player_run_schedule(player *game, const judge_subject *subject);
bool player_is_over(player *game);

/* result.c */
/* Ends the playing with an error. The first reason stands. Returns false. */
bool player_stop(player *game, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, for a case whose situation did not arise. */
void player_miss(player *game, const char *format, ...) PRINTF_LIKE(2, 3);
/* Stops the playing if `memory` is NULL, and returns it. */
void *player_allocated(player *game, void *memory);
/* Adds to the exchange. NULL if that failed. */
const play_packet *player_record(player *game, bool outbound, const ghost_address *other, wire_bytes bytes);
void player_note(player *game, const char *text, const ghost_event *event);
void player_fail(player *game, const play_failure *failure);

/* remote_peer.c */
remote_peer *player_remote_peer(player *game, ghost_peer_id id);
void player_set_condition(player *game, const case_condition *condition);
/* Lets it take in what has reached it by now. */
void remote_peer_catch_up(player *game, remote_peer *peer, ghost_time lag);
/* WIRE_NO_ENTRY while it has to ask. */
uint32_t remote_peer_entry(const player *game, remote_peer *peer, uint32_t recorded);
/* Learns from a datagram of a tested peer. */
void player_learn(player *game, const play_packet *packet, const wire_datagram *datagram);
void player_free_remote_peers(player *game);

/* link_echo.c. Echoes and returns the newest datagram that had reached it by this time, and that its row
 * allows; or NULL. `row` may be NULL, and is set back if the datagram was overtaken. */
const inbox_entry *remote_peer_echo(player *game, remote_peer *peer, wire_row *row, ghost_time time,
                                    ghost_time lag, wire_header *header);
/* With the bit of the tested peer's column, if it has one, made to agree with the echo. */
uint64_t heard_with_echo(uint64_t heard, int column, const wire_header *header);

/* forwarded.c */
void remote_peer_find_queues(player *game, remote_peer *peer);
/* NULL if the case leaves that entry as it was recorded. */
forwarded_queue *remote_peer_queue(const remote_peer *peer, ghost_peer_id origin);
void remote_peer_take_forwarded(player *game, remote_peer *peer, message_id message);
/* For a row that its owner made at this game time; and for one that another passes on. */
uint32_t forwarded_own_entry(player *game, forwarded_queue *queue, uint32_t recorded, ghost_time time);
uint32_t forwarded_relayed_entry(forwarded_queue *queue, uint32_t recorded);

/* withhold.c. The reply without what the settings withhold. */
const adapter_reply *player_withhold(player *game, const adapter_reply *reply);

/* clients.c. The first two learn from a handshake that the implementation sends, and one that it is sent. */
void player_learn_handshake(player *game, const ghost_address *to, const wire_datagram *datagram);
void player_note_cookie(player *game, const ghost_address *address, const wire_handshake *challenge);
/* Whether it needs a nonce, cookie or id that the implementation has not given yet. `next` may be NULL. */
bool player_awaits_answer(const player *game, const opened_packet *next);
/* In place, also in a malformed datagram. */
void player_bind_nonce_and_cookie(player *game, const case_packet *packet, uint8_t *bytes, size_t size);
ghost_peer_id player_real_id(const player *game, ghost_peer_id recorded);
ghost_peer_id player_recorded_id(const player *game, ghost_peer_id id);
client *player_client(const player *game, const uint8_t nonce[WIRE_NONCE_SIZE]);

/* bind.c. The bytes to send now, which live as long as the player. */
wire_bytes player_bind(player *game, const opened_packet *recorded);
/* bind_ghost.c */
wire_bytes player_bind_echo(player *game, const case_packet *packet, size_t signal,
                            const wire_message *message, uint8_t buffer[GHOST_MAX_DATAGRAM]);
/* The highest frame of the reveals in it that have to wait for the tested peer, or 0. */
uint32_t packet_reveals(const player *game, const opened_packet *recorded);

/* facts.c and ghost_facts.c. They hold what the implementation did against the expectations. */
void player_match_datagram(player *game, size_t index, const wire_datagram *datagram);
void player_match_message(player *game, size_t index, const wire_header *header, const wire_message *message);
void player_match_event(player *game, const adapter_event *event);
/* expect.c */
bool player_wants(const player *game, const char *kind);
void player_match_fact(player *game);
void player_judge_expectations(player *game);

/* loopback.c. In virtual time an address stands for itself. */
ghost_address player_real_address(player *game, const ghost_address *recorded);
ghost_address player_recorded_address(const player *game, const ghost_address *real);
void loopback_send(player *game, const ghost_address *recorded_source, wire_bytes bytes);
/* Waits this long at most, then adds what has come to the exchange. `origin` is time 0 on the system's clock.
 */
void loopback_receive(player *game, ghost_time wait, int64_t origin);
/* False, with the playing stopped, if what is found now may be the machine's doing. */
bool loopback_can_be_trusted(player *game);
void loopback_close(player *game);

#endif
