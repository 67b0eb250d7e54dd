/* Encodes again what the codec has decoded. Each value has one encoding, so the bytes must come back. */
#ifndef WIRE_REWRITE_H
#define WIRE_REWRITE_H

#include "wire/datagram.h"
#include "wire/ghost_message.h"

/* Compares all but the MAC. */
bool datagram_survives_rewriting(const wire_datagram *datagram);
/* The writer has its own order of fields, so this compares them one by one. */
bool ghost_message_survives_rewriting(const wire_ghost_message *message);

#endif
