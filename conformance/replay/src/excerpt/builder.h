/* A case while it is being cut from a recording. Its times are still the subject's game time. */
#ifndef REPLAY_BUILDER_H
#define REPLAY_BUILDER_H

#include "recording/model.h"

enum {
    JOIN_TIME = 2000 /* from the first JOIN to the WELCOME */
};

typedef struct planned_packet {
    case_packet packet;
    size_t order;
    ghost_peer_id sender;
    int64_t number; /* on its link, as recorded; 0 if it is made up, and -1 if it is not to be numbered */
    uint32_t rank;  /* of a made-up one, among those after the same recorded number */
} planned_packet;

typedef struct builder {
    const recording *game;
    const excerpt *part;
    test_case *test;
    ghost_time welcomed; /* when the implementation is */
    ghost_time begin, end;
    bool warms_up; /* from `welcomed` to `begin` */
    LIST(planned_packet) packets;
    /* For each of game->peers: the messages up to this one are the warm-up's, and no recorded copy is played.
     */
    int64_t *replaced;
    size_t made_up_messages;
    bool out_of_memory;
} builder;

/* A datagram for the implementation, while signals are added. What does not fit goes into another. */
typedef struct packet_writer {
    builder *build;
    const recorded_peer *sender;
    const recorded_datagram *original; /* or NULL */
    ghost_time time;
    int64_t own_entry; /* for a made-up row; negative leaves the recorded one */
    size_t signal_count;
    case_binding binding;
    wire_writer out;
    uint8_t bytes[GHOST_MAX_DATAGRAM];
} packet_writer;

/* packet_writer.c. A made-up datagram begins with its sender's row of that time, or with WELCOME and GAME. */
void packet_begin(packet_writer *datagram, builder *build, const recorded_peer *sender, ghost_time time,
                  int64_t own_entry);
void packet_add_message(packet_writer *datagram, const recorded_peer *origin,
                        const recorded_message *message);
/* One of the sender's that is made up. */
void packet_add_ghost_message(packet_writer *datagram, int64_t number, const wire_ghost_message *ghost);
void packet_add_member(packet_writer *datagram, const recorded_peer *peer);
/* The owner's STATUS of that time, with this serial and one mark. */
void packet_add_mark(packet_writer *datagram, const recorded_peer *owner, int64_t serial, wire_mark mark,
                     bool leaving);
void packet_end(packet_writer *datagram);
void plan_recorded(builder *build, const recorded_peer *sender, const recorded_datagram *original);
void plan_stray(builder *build, const recorded_datagram *stray);
void plan_challenge(builder *build);

/* anonymous.c */
ghost_address stand_in_address(const recording *game, ghost_peer_id peer, size_t which);
/* The payload with all that is the application's blanked, and each commitment made to fit again. */
wire_bytes blank_payload(const recording *game, const recorded_peer *origin, const recorded_message *message,
                         uint8_t buffer[GHOST_MAX_PAYLOAD]);
wire_bytes blank_broadcast(size_t size, int64_t number, uint8_t buffer[GHOST_MAX_PAYLOAD]);

/* excerpt.c */
bool is_absent(const builder *build, ghost_peer_id peer);
int64_t *replaced_of(const builder *build, ghost_peer_id origin);
void add_command(builder *build, ghost_time time, judge_command command);
void add_note(builder *build, const char *format, ...) PRINTF_LIKE(2, 3);

/* warm_up.c. The first gives the earliest begin from `from` on that can be reached, or FAR_AHEAD. */
ghost_time warm_up_find_begin(const recording *game, ghost_time from);
void warm_up_plan(builder *build);

/* outgoing_loss.c */
void plan_outgoing_loss(builder *build, const recorded_peer *peer);
void plan_forwardings(builder *build);

#endif
