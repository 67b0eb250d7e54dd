/* The system's socket calls, and what src/socket.c needs to make them. */
#ifndef SUPPORT_NATIVE_SOCKET_H
#define SUPPORT_NATIVE_SOCKET_H

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <sys/socket.h>

typedef size_t native_size;

/* Whether a port needs SO_REUSEADDR to be listened on again at once. */
#define NATIVE_PORTS_LINGER true

static inline int native_socket(int descriptor)
{
    return descriptor;
}

/* The codes that the library gives its users. */
#define NATIVE_ERROR(name) name
static inline int native_socket_error(void)
{
    return errno;
}

/* Both return a descriptor that no child inherits, or -1. */
int native_socket_open(int family, int type);
int native_socket_accept(int listener);
bool native_socket_stop_blocking(int descriptor);

#endif
