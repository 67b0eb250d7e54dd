#include "common/pcapng.h"

#include <stdbool.h>
#include <string.h>

enum {
    SECTION_BLOCK = 0x0a0d0d0a,
    BYTE_ORDER_MAGIC = 0x1a2b3c4d
};
enum {
    OPTION_COMMENT = 1,
    SHB_USERAPPL = 4,
    IF_NAME = 2,
    IF_TSRESOL = 9,
    EPB_FLAGS = 2
};

typedef struct block {
    uint8_t *out;
    size_t capacity, size; /* the size goes on counting past the capacity */
    bool has_options;
} block;

/* Appends bytes, padded to a multiple of four. */
static void put(block *self, const void *bytes, size_t size)
{
    size_t padded = (size + 3) & ~(size_t)3;
    if (size && self->size + padded <= self->capacity) {
        memcpy(self->out + self->size, bytes, size);
        memset(self->out + self->size + size, 0, padded - size);
    }
    self->size += padded;
}

static void put32(block *self, uint32_t value)
{
    uint8_t bytes[] = {(uint8_t)value, (uint8_t)(value >> 8), (uint8_t)(value >> 16), (uint8_t)(value >> 24)};
    put(self, bytes, sizeof bytes);
}

static void begin_option(block *self, uint16_t code, size_t size)
{
    put32(self, code | (uint32_t)size << 16);
    self->has_options = true;
}

static void put_text_option(block *self, uint16_t code, const char *text, size_t size)
{
    if (size > UINT16_MAX)
        for (size = UINT16_MAX; size > 0 && (text[size] & 0xc0) == 0x80;)
            size--;
    if (size == 0)
        return;
    begin_option(self, code, size);
    put(self, text, size);
}

static void put_string_option(block *self, uint16_t code, const char *text)
{
    if (text)
        put_text_option(self, code, text, strlen(text));
}

static block begin_block(uint8_t *out, size_t capacity, uint32_t type)
{
    block self = {.capacity = capacity};
    self.out = out;
    put32(&self, type);
    put32(&self, 0);
    return self;
}

static size_t end_block(block *self)
{
    if (self->has_options)
        put32(self, 0);
    put32(self, (uint32_t)(self->size + 4));
    if (self->size <= self->capacity)
        memcpy(self->out + 4, self->out + self->size - 4, 4);
    return self->size;
}

size_t ghost_pcapng_section(uint8_t *out, size_t capacity, const char *application, const char *comment)
{
    block self = begin_block(out, capacity, SECTION_BLOCK);
    put32(&self, BYTE_ORDER_MAGIC);
    put32(&self, 1);          /* version 1.0 */
    put32(&self, UINT32_MAX); /* the section's length is not stated */
    put32(&self, UINT32_MAX);
    put_string_option(&self, OPTION_COMMENT, comment);
    put_string_option(&self, SHB_USERAPPL, application);
    return end_block(&self);
}

size_t ghost_pcapng_interface(uint8_t *out, size_t capacity, uint16_t link_type, const char *name)
{
    static const uint8_t nanoseconds = 9;
    block self = begin_block(out, capacity, PCAPNG_INTERFACE_BLOCK);
    put32(&self, link_type);
    put32(&self, 0); /* no snapshot length */
    put_string_option(&self, IF_NAME, name);
    begin_option(&self, IF_TSRESOL, sizeof nanoseconds);
    put(&self, &nanoseconds, sizeof nanoseconds);
    return end_block(&self);
}

size_t ghost_pcapng_packet(uint8_t *out, size_t capacity, const pcapng_frame *frame)
{
    uint64_t time = frame->time_ns > 0 ? (uint64_t)frame->time_ns : 0;
    size_t original =
        frame->original_size > frame->captured_size ? frame->original_size : frame->captured_size;
    block self = begin_block(out, capacity, PCAPNG_PACKET_BLOCK);
    put32(&self, frame->interface);
    put32(&self, (uint32_t)(time >> 32));
    put32(&self, (uint32_t)time);
    put32(&self, (uint32_t)frame->captured_size);
    put32(&self, (uint32_t)original);
    put(&self, frame->bytes, frame->captured_size);
    for (size_t i = 0; i < frame->comment_count; i++)
        put_text_option(&self, OPTION_COMMENT, frame->comments[i].text, frame->comments[i].size);
    if (frame->flags) {
        begin_option(&self, EPB_FLAGS, sizeof frame->flags);
        put32(&self, frame->flags);
    }
    return end_block(&self);
}

size_t ghost_pcapng_block(uint8_t *out, size_t capacity, uint32_t type, const void *body, size_t size)
{
    block self = begin_block(out, capacity, type);
    put(&self, body, size);
    return end_block(&self);
}
