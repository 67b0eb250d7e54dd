/* Reads any bytes as a capture file. */
#include "../src/decode.h"
#include "fuzz_target.h"

#include <string.h>

static void touch(const void *bytes, size_t size)
{
    const volatile uint8_t *each = bytes;
    if (size > 0)
        (void)(each[0] + each[size - 1]);
}

/* In the file, a read past a frame's end lands in the next record. In a copy, the sanitizer sees it. */
static void decode_copy(decoder *second, const capture_frame *frame)
{
    capture_frame copy = *frame;
    uint8_t *bytes = malloc(frame->captured_size ? frame->captured_size : 1);
    FUZZ_REQUIRE(bytes);
    copy.bytes = memcpy(bytes, frame->bytes, frame->captured_size);
    FUZZ_REQUIRE(decode_frame(second, &copy) && copy.content == frame->content);
    if (copy.content == CAPTURE_UDP) {
        FUZZ_REQUIRE(copy.udp.captured_size <= copy.udp.size &&
                     copy.udp.captured_size == frame->udp.captured_size);
        FUZZ_REQUIRE(memcmp(copy.udp.payload, frame->udp.payload, copy.udp.captured_size) == 0);
    }
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_line error = {""};
    capture *reader = capture_open_memory("input", data, size, &error);
    if (!reader) {
        FUZZ_REQUIRE(error.text[0]);
        return 0;
    }
    decoder *second = calloc(1, sizeof *second);
    FUZZ_REQUIRE(second);
    capture_frame frame;
    uint64_t number = 0;
    while (capture_next(reader, &frame, &error) == CAPTURE_FRAME) {
        FUZZ_REQUIRE(frame.number > number && frame.time_ns >= 0 &&
                     frame.captured_size <= frame.original_size);
        number = frame.number;
        for (size_t i = 0; i < frame.comment_count; i++)
            touch(frame.comments[i].text, frame.comments[i].size);
        decode_copy(second, &frame);
    }
    capture_totals totals = capture_get_totals(reader);
    FUZZ_REQUIRE(totals.packets <= number && totals.evicted_datagrams <= totals.incomplete_datagrams);
    for (size_t i = 0; capture_warning(&totals, i, &error); i++)
        FUZZ_REQUIRE(error.text[0]);
    FUZZ_REQUIRE(strlen(capture_section_comment(reader)) < CAPTURE_MAX_BLOCK_SIZE);
    decoder_release(second);
    free(second);
    capture_close(reader);
    return 0;
}
