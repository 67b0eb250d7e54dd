/* The requests and replies of the adapter protocol, as structs. */
#ifndef RUNNER_ADAPTER_PROTOCOL_H
#define RUNNER_ADAPTER_PROTOCOL_H

#include "runner/implementation.h"

#include <jansson.h>

typedef struct adapter_datagram {
    ghost_address address; /* of the other end */
    wire_bytes bytes;
} adapter_datagram;

typedef struct adapter_event {
    const char *kind; /* "event drop" */
    const char *keys; /* those that the standard gives it, with spaces between */
    const json_t *json;
    ghost_event event; /* of kind 0 for these two: */
    bool is_rejection, is_answer;
    ghost_together answer;
    wire_set pair; /* that the answer is about */
} adapter_event;

/* Valid until the next request. */
typedef struct adapter_reply {
    LIST(adapter_datagram) datagrams;
    LIST(adapter_event) events;
    ghost_time deadline;
    ghost_address address; /* of its socket, after a reset with one */
    json_t *json;
    arena memory;
} adapter_reply;

/* A failure of either leaves the implementation broken. */
const adapter_reply *implementation_reset(implementation *tested, const judge_subject *subject, uint64_t seed,
                                          bool udp, error_line *error);
/* `command` may be NULL. */
const adapter_reply *implementation_step(implementation *tested, ghost_time now,
                                         const adapter_datagram *datagrams, size_t count,
                                         const judge_command *command, error_line *error);
/* The end of what it has written to standard error since the last reset; untrusted. */
wire_bytes implementation_log(const implementation *tested);

/* reply.c. Takes the datagrams, events and deadline from reply->json. */
bool adapter_read_reply(adapter_reply *reply, ghost_time now, bool udp, unsigned features, error_line *error);
void adapter_clear_reply(adapter_reply *reply);

#endif
