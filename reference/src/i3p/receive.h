/* A datagram's way in: first every check that can drop it, then the memory that it needs, and only then its
 * effects. */
#ifndef GHOST_I3P_RECEIVE_H
#define GHOST_I3P_RECEIVE_H

#include "wire/bytes.h"

#include <ghost/i3p.h>

ghost_reception ghost_receive_datagram(ghost_i3p *peer, const ghost_address *from, wire_bytes bytes);

#endif
