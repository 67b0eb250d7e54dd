/* The sockets of the programs, as descriptors for support/descriptor.h. No child inherits them. A failure
 * returns -1 or false, and sets errno. */
#ifndef SUPPORT_SOCKET_H
#define SUPPORT_SOCKET_H

#include "support/address.h"
#include "support/descriptor.h"

typedef enum socket_kind {
    SOCKET_UDP,
    SOCKET_TCP
} socket_kind;

/* Of the family of `address`. It does not block. */
int socket_open(const ghost_address *address, socket_kind kind);
/* Both leave the port that was chosen in `address`. */
bool socket_bind(int descriptor, ghost_address *address);
bool socket_listen(int descriptor, ghost_address *address);
/* The connection does not block. */
int socket_accept(int listener);
/* The connection blocks. */
int socket_connect(const ghost_address *remote, socket_kind kind);
bool socket_get_address(int descriptor, ghost_address *local);

bool socket_send(int descriptor, const ghost_address *to, const void *bytes, size_t size);
ptrdiff_t socket_receive(int descriptor, ghost_address *from, void *bytes, size_t size);

/* For what ghost_udp_socket returns. */
int socket_descriptor(intptr_t native);
/* Why the last socket call failed, also one of the library's, as a value for errno. */
int socket_error(void);

#endif
