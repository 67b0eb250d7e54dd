/* The system's socket calls, and what src/socket.c needs to make them. */
#ifndef SUPPORT_NATIVE_SOCKET_H
#define SUPPORT_NATIVE_SOCKET_H

#include "support/descriptor.h"

#define FD_SETSIZE DESCRIPTOR_MAX_WAITS
#define WIN32_LEAN_AND_MEAN
#include <winsock2.h>
#include <ws2tcpip.h>

typedef int native_size;

/* Here SO_REUSEADDR would take a port that is in use. */
#define NATIVE_PORTS_LINGER false

SOCKET native_socket(int descriptor);
/* The codes that the library gives its users. */
#define NATIVE_ERROR(name) WSA##name
static inline int native_socket_error(void)
{
    return WSAGetLastError();
}

/* Both return a descriptor that no child inherits, or -1. */
int native_socket_open(int family, int type);
int native_socket_accept(int listener);
bool native_socket_stop_blocking(int descriptor);

#endif
