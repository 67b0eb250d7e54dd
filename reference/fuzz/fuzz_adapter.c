/* Any lines, to the adapter. Each gets one line of JSON back. */
#include "adapter/adapter.h"
#include "fuzz_target.h"

#include <jansson.h>
#include <string.h>

static void check_reply(const char *reply, size_t size)
{
    FUZZ_REQUIRE(size && memchr(reply, '\n', size) == reply + size - 1);
    json_t *object = json_loadb(reply, size, 0, NULL);
    FUZZ_REQUIRE(json_is_object(object));
    const char *error = json_string_value(json_object_get(object, "error"));
    FUZZ_REQUIRE(!error || strcmp(error, "out of memory") != 0);
    json_decref(object);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    adapter *self = adapter_create(size % 2 ? GHOST_POLICY_NAIVE : GHOST_POLICY_SCORED, false);
    FUZZ_REQUIRE(self);
    for (size_t at = 0; at < size;) {
        const uint8_t *newline = memchr(data + at, '\n', size - at);
        size_t length = newline ? (size_t)(newline - data) - at : size - at;
        size_t reply_size;
        const char *reply = adapter_handle_line(self, (const char *)data + at, length, &reply_size);
        check_reply(reply, reply_size);
        at += length + 1;
    }
    adapter_destroy(self);
    return 0;
}
