/* Bounds-checked reading and writing of the types of spec/wire.md. */
#ifndef GHOST_WIRE_BYTES_H
#define GHOST_WIRE_BYTES_H

#include <ghost/common.h>

#include <string.h>

enum {
    WIRE_MAX_ID = 65534,
    WIRE_MAX_NUMBER = (1 << 28) - 2,
    WIRE_MAX_VAR_SIZE = 8,
    WIRE_CRITICAL = 0x80
};

typedef struct wire_bytes {
    const uint8_t *data;
    size_t size;
} wire_bytes;

/* The first thing found wrong: `field` `problem`, as in "threshold" "is out of range". */
typedef struct wire_fault {
    const char *field, *problem;
    const uint8_t *where;
} wire_fault;

/* After a fault nothing is left, and every read gives 0. */
typedef struct wire_reader {
    const uint8_t *at, *end;
    wire_fault fault;
} wire_reader;

static inline wire_reader wire_reader_of(wire_bytes bytes)
{
    return (wire_reader){.at = bytes.data, .end = bytes.size ? bytes.data + bytes.size : bytes.data};
}

static inline size_t wire_left(const wire_reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static inline bool wire_ok(const wire_reader *reader)
{
    return !reader->fault.problem;
}

static inline bool wire_fail(wire_reader *reader, const char *field, const char *problem)
{
    if (wire_ok(reader))
        reader->fault = (wire_fault){field, problem, reader->at};
    reader->at = reader->end;
    return false;
}

static inline bool wire_require(wire_reader *reader, bool condition, const char *field, const char *problem)
{
    return condition ? wire_ok(reader) : wire_fail(reader, field, problem);
}

/* True if all was read, and nothing was wrong. */
static inline bool wire_finish(wire_reader *reader, const char *field)
{
    return wire_require(reader, !wire_left(reader), field, "has bytes left over");
}

/* Takes over the fault of a reader of some part. */
static inline bool wire_adopt(wire_reader *reader, const wire_reader *part)
{
    if (!wire_ok(part) && wire_ok(reader)) {
        reader->fault = part->fault;
        reader->at = reader->end;
    }
    return wire_ok(reader);
}

/* NULL if there are fewer. */
static inline const uint8_t *wire_take(wire_reader *reader, size_t size, const char *field)
{
    if (!wire_require(reader, size <= wire_left(reader), field, "is cut short"))
        return NULL;
    reader->at += size;
    return reader->at - size;
}

/* All that is left but the last `trailer` bytes. */
static inline wire_bytes wire_take_rest(wire_reader *reader, size_t trailer, const char *field)
{
    if (!wire_require(reader, trailer <= wire_left(reader), field, "is cut short"))
        return (wire_bytes){reader->at, 0};
    size_t size = wire_left(reader) - trailer;
    return (wire_bytes){wire_take(reader, size, field), size};
}

static inline uint16_t wire_load_u16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t wire_load_u32(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static inline void wire_store_u16(uint8_t *bytes, uint16_t value)
{
    bytes[0] = (uint8_t)(value >> 8);
    bytes[1] = (uint8_t)value;
}

static inline void wire_store_u32(uint8_t *bytes, uint32_t value)
{
    wire_store_u16(bytes, (uint16_t)(value >> 16));
    wire_store_u16(bytes + 2, (uint16_t)value);
}

/* Two's complement, without leaning on how the compiler converts. Also reads a difference of timestamps. */
static inline int32_t wire_signed(uint32_t value)
{
    return value <= INT32_MAX ? (int32_t)value : -(int32_t)(UINT32_MAX - value) - 1;
}

static inline uint8_t wire_read_u8(wire_reader *reader, const char *field)
{
    const uint8_t *bytes = wire_take(reader, 1, field);
    return bytes ? *bytes : 0;
}

static inline uint16_t wire_read_u16(wire_reader *reader, const char *field)
{
    const uint8_t *bytes = wire_take(reader, 2, field);
    return bytes ? wire_load_u16(bytes) : 0;
}

static inline uint32_t wire_read_u32(wire_reader *reader, const char *field)
{
    const uint8_t *bytes = wire_take(reader, 4, field);
    return bytes ? wire_load_u32(bytes) : 0;
}

__attribute__((noinline, unused)) static uint64_t wire_read_any_var(wire_reader *reader, uint64_t min,
                                                                    uint64_t max, const char *field)
{
    const uint8_t *at = reader->at;
    const char *problem = "is cut short";
    for (uint64_t value = 0; at != reader->end;) {
        uint8_t byte = *at++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80 && value >= min && value <= max) {
            reader->at = at;
            return value;
        }
        if (byte < 0x80 || !value || at - reader->at == WIRE_MAX_VAR_SIZE) {
            problem = byte < 0x80 || value ? "is out of range" : "is not in its shortest form";
            break;
        }
    }
    wire_fail(reader, field, problem);
    return 0;
}

/* Nearly every value is valid and has at most three bytes. */
__attribute__((always_inline)) static inline uint64_t wire_read_var(wire_reader *reader, uint64_t min,
                                                                    uint64_t max, const char *field)
{
    const uint8_t *at = reader->at;
    size_t left = wire_left(reader);
    uint32_t value;
    if (left >= 1 && at[0] < 0x80) {
        value = at[0];
        at += 1;
    } else if (left >= 2 && at[0] > 0x80 && at[1] < 0x80) {
        value = (at[0] & 0x7fU) << 7 | at[1];
        at += 2;
    } else if (left >= 3 && at[0] > 0x80 && at[2] < 0x80) {
        value = (at[0] & 0x7fU) << 14 | (at[1] & 0x7fU) << 7 | at[2];
        at += 3;
    } else {
        return wire_read_any_var(reader, min, max, field);
    }
    if (value < min || value > max)
        return wire_read_any_var(reader, min, max, field);
    reader->at = at;
    return value;
}

static inline uint32_t wire_read_var32(wire_reader *reader, uint32_t min, uint32_t max, const char *field)
{
    return (uint32_t)wire_read_var(reader, min, max, field);
}

static inline ghost_peer_id wire_read_id(wire_reader *reader, const char *field)
{
    uint16_t id = wire_read_u16(reader, field);
    return wire_require(reader, id >= 1 && id <= WIRE_MAX_ID, field, "is not a peer id") ? id : 0;
}

/* `previous` is 0 for the first of a list. */
static inline ghost_peer_id wire_read_step(wire_reader *reader, ghost_peer_id previous, const char *field)
{
    return (ghost_peer_id)(previous + wire_read_var32(reader, 1, WIRE_MAX_ID - previous, field));
}

/* What does not fit sets `overflow`, and is not written. */
typedef struct wire_writer {
    uint8_t *data;
    size_t size, capacity;
    bool overflow;
} wire_writer;

static inline wire_writer wire_writer_of(uint8_t *data, size_t capacity)
{
    return (wire_writer){.data = data, .capacity = capacity};
}

static inline size_t wire_room(const wire_writer *writer)
{
    return writer->capacity - writer->size;
}

/* Forgets all after the first `size` bytes, an overflow included. */
static inline void wire_rewind(wire_writer *writer, size_t size)
{
    writer->size = size;
    writer->overflow = false;
}

static inline uint8_t *wire_reserve(wire_writer *writer, size_t size)
{
    if (writer->overflow || size > wire_room(writer)) {
        writer->overflow = true;
        return NULL;
    }
    writer->size += size;
    return writer->data + writer->size - size;
}

static inline void wire_write_bytes(wire_writer *writer, const void *bytes, size_t size)
{
    uint8_t *at = wire_reserve(writer, size);
    if (at && size)
        memcpy(at, bytes, size);
}

static inline void wire_write_u8(wire_writer *writer, uint8_t value)
{
    wire_write_bytes(writer, &value, 1);
}

static inline void wire_write_u16(wire_writer *writer, uint16_t value)
{
    uint8_t *at = wire_reserve(writer, 2);
    if (at)
        wire_store_u16(at, value);
}

static inline void wire_write_u32(wire_writer *writer, uint32_t value)
{
    uint8_t *at = wire_reserve(writer, 4);
    if (at)
        wire_store_u32(at, value);
}

static inline size_t wire_var_size(uint64_t value)
{
    size_t size = 1;
    while (value >>= 7)
        size++;
    return size;
}

static inline void wire_store_var(uint8_t *bytes, size_t size, uint64_t value)
{
    bytes[--size] = value & 0x7f;
    while (size) {
        value >>= 7;
        bytes[--size] = (uint8_t)(0x80 | (value & 0x7f));
    }
}

/* For a caller that has made sure of the room. Returns the end. */
static inline uint8_t *wire_put_var(uint8_t *at, uint64_t value)
{
    if (value < 0x80) {
        at[0] = (uint8_t)value;
        return at + 1;
    }
    if (value < 0x4000) {
        at[0] = (uint8_t)(0x80 | value >> 7);
        at[1] = value & 0x7f;
        return at + 2;
    }
    size_t size = wire_var_size(value);
    wire_store_var(at, size, value);
    return at + size;
}

static inline void wire_write_var(wire_writer *writer, uint64_t value)
{
    size_t size = wire_var_size(value);
    uint8_t *at = wire_reserve(writer, size);
    if (at)
        wire_store_var(at, size, value);
}

#endif
