/* A non-blocking UDP socket, on POSIX or Winsock. After a failure the system's error code says why. */
#ifndef GHOST_UDP_SOCKET_H
#define GHOST_UDP_SOCKET_H

#include <ghost/common.h>

typedef struct udp_socket {
    intptr_t handle;
    bool is_ipv6;
    ghost_address address;
} udp_socket;

typedef enum socket_outcome {
    SOCKET_DONE,
    SOCKET_NOTHING, /* no datagram is waiting, or a signal ended the wait */
    SOCKET_FAILED
} socket_outcome;

bool ghost_socket_open(udp_socket *udp, const ghost_address *local);
/* Keeps the system's error code. */
void ghost_socket_close(const udp_socket *udp);

/* Returns 0, or the system's error code. */
int ghost_socket_send(const udp_socket *udp, const ghost_address *to, const uint8_t *data, size_t size);
/* `size` holds the capacity. A longer datagram is cut to it. */
socket_outcome ghost_socket_receive(const udp_socket *udp, ghost_address *from, uint8_t *data, size_t *size);
/* Until a datagram arrives, and for at most `duration`. */
socket_outcome ghost_socket_wait(const udp_socket *udp, ghost_time duration);

/* The address from which a datagram to `to` would go. It sends nothing. False if there is no route. */
bool ghost_socket_source(const udp_socket *udp, const ghost_address *to, ghost_address *source);

/* Sets the IP address alone. */
bool ghost_socket_look_up(const char *host, ghost_address *address);

#endif
