/* Any bytes, as a datagram and as a Ghost message. What decodes must encode to the same bytes. */
#include "../tests/wire/rewrite.h"
#include "fuzz_target.h"

static void require_cause(wire_status status, const wire_fault *fault, wire_bytes bytes)
{
    FUZZ_REQUIRE((status == WIRE_OK) == !fault->problem);
    FUZZ_REQUIRE(status == WIRE_OK || (fault->field && (size_t)(fault->where - bytes.data) <= bytes.size));
}

static void try_datagram(wire_bytes bytes)
{
    wire_datagram datagram;
    wire_status status = ghost_wire_open(bytes, &datagram);
    require_cause(status, &datagram.fault, bytes);
    if (status == WIRE_OK || status == WIRE_UNKNOWN_CRITICAL)
        FUZZ_REQUIRE(datagram_survives_rewriting(&datagram));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wire_bytes bytes = {data, size};
    try_datagram(bytes);

    /* Again with a true length, which mutations would nearly always break. */
    uint8_t *mended = size > WIRE_HEADER_SIZE ? malloc(size) : NULL;
    if (mended) {
        memcpy(mended, data, size);
        wire_store_u16(mended + 4, (uint16_t)size);
        try_datagram((wire_bytes){mended, size});
        free(mended);
    }

    wire_ghost_message message;
    wire_status status = ghost_wire_read_ghost_message(bytes, 1, &message);
    require_cause(status, &message.fault, bytes);
    if (status != WIRE_MALFORMED && size <= GHOST_MAX_PAYLOAD)
        FUZZ_REQUIRE(ghost_message_survives_rewriting(&message));
    return 0;
}
