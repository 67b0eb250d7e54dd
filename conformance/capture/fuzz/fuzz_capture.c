/* Reads any bytes as a capture file. */
#include "capture/copy.h"
#include "capture/decoder.h"
#include "fuzz_target.h"

#include <stdlib.h>
#include <string.h>

static void touch(const void *bytes, size_t size)
{
    const volatile uint8_t *each = bytes;
    if (size > 0)
        (void)(each[0] + each[size - 1]);
}

/* In the file, a read past a frame's end lands in the next record. In a copy, the sanitizer sees it. */
static void decode_copy(capture_decoder *decoder, capture_frame copy)
{
    uint8_t *bytes = malloc(copy.captured_size ? copy.captured_size : 1);
    FUZZ_REQUIRE(bytes);
    copy.bytes = memcpy(bytes, copy.bytes, copy.captured_size);
    FUZZ_REQUIRE(capture_decode(decoder, &copy));
    for (;;) {
        if (copy.content == CAPTURE_UDP) {
            FUZZ_REQUIRE(copy.udp.captured_size <= copy.udp.size);
            touch(copy.udp.payload, copy.udp.captured_size);
        }
        if (!capture_decoder_has_more(decoder))
            break;
        FUZZ_REQUIRE(capture_decode_more(decoder, &copy));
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
    capture_decoder *second = capture_decoder_create(true);
    capture_copy *copy = capture_copy_open("/dev/null", reader, "fuzzer", false, &error);
    FUZZ_REQUIRE(second && copy);
    capture_frame frame;
    uint64_t number = 0;
    while (capture_next(reader, &frame, &error) == CAPTURE_FRAME) {
        FUZZ_REQUIRE(frame.number > number && frame.time_ns >= 0 &&
                     frame.captured_size <= frame.original_size);
        number = frame.number;
        for (size_t i = 0; i < frame.comment_count; i++)
            touch(frame.comments[i].text, frame.comments[i].size);
        decode_copy(second, frame);
        capture_copy_add_frame(copy, &frame, NULL, 0);
        while (capture_next_in_frame(reader, &frame, &error) == CAPTURE_FRAME)
            continue;
    }
    capture_totals totals = capture_get_totals(reader);
    FUZZ_REQUIRE(totals.packets <= number && totals.evicted_datagrams <= totals.incomplete_datagrams);
    for (size_t i = 0; capture_warning(&totals, i, &error); i++)
        FUZZ_REQUIRE(error.text[0]);
    FUZZ_REQUIRE(strlen(capture_section_comment(reader)) < CAPTURE_MAX_BLOCK_SIZE);
    FUZZ_REQUIRE(capture_describe_contents(&totals, &error) == (totals.packets > 0));
    capture_decoder_destroy(second);
    capture_copy_close(copy, &error);
    capture_close(reader);
    return 0;
}
