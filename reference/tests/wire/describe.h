/* What the codec decodes, in the JSON form of spec/vectors. */
#ifndef WIRE_DESCRIBE_H
#define WIRE_DESCRIBE_H

#include "wire/datagram.h"
#include "wire/ghost_message.h"

#include <jansson.h>

json_t *describe_datagram(const wire_datagram *datagram);
json_t *describe_ghost_message(const wire_ghost_message *message);

#endif
