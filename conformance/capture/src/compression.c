#include "compression.h"

#include "bytes.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif
#ifdef HAVE_LZ4
#include <lz4frame.h>
#endif

enum {
    GZIP_MAGIC = 0x1f8b,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    ZSTD_FILE_MAGIC = 0x28b52ffd,
    LZ4_FILE_MAGIC = 0x04224d18,
    SKIPPABLE_MAGIC = 0x184d2a5 /* and four more bits; pzstd begins with such a frame */
};

static void *gzip_create(void)
{
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && inflateInit2(stream, GZIP_WINDOW_BITS) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static void gzip_destroy(void *stream)
{
    inflateEnd(stream);
    free(stream);
}

static const char *gzip_unpack(void *unpacker, unpacking *step)
{
    z_stream *stream = unpacker;
    stream->next_in = step->in;
    stream->avail_in = (uInt)min_size(step->in_size, UINT_MAX);
    stream->next_out = step->out;
    stream->avail_out = (uInt)step->out_size;
    int result = inflate(stream, Z_NO_FLUSH);
    step->in_size = (size_t)(stream->next_in - step->in);
    step->out_size -= stream->avail_out;
    step->ends_member = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_BUF_ERROR || (step->ends_member && inflateReset(stream) == Z_OK))
        return NULL;
    if (result == Z_MEM_ERROR)
        return UNPACKING_NO_MEMORY;
    return stream->msg ? stream->msg : "invalid data";
}

static bool begins_gzip(uint8_t first_byte)
{
    return first_byte == GZIP_MAGIC >> 8;
}

static bool is_not_padding(uint8_t first_byte)
{
    return first_byte;
}

#ifdef HAVE_ZSTD
static void *zstd_create(void)
{
    return ZSTD_createDStream();
}

static void zstd_destroy(void *stream)
{
    ZSTD_freeDStream(stream);
}

static const char *zstd_unpack(void *stream, unpacking *step)
{
    ZSTD_inBuffer in = {step->in, step->in_size, 0};
    ZSTD_outBuffer out = {step->out, step->out_size, 0};
    size_t result = ZSTD_decompressStream(stream, &out, &in);
    step->in_size = in.pos;
    step->out_size = out.pos;
    step->ends_member = result == 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}
#define ZSTD_FUNCTIONS zstd_create, zstd_destroy, zstd_unpack
#else
#define ZSTD_FUNCTIONS NULL, NULL, NULL
#endif

#ifdef HAVE_LZ4
static void *lz4_create(void)
{
    LZ4F_dctx *context = NULL;
    return LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) ? NULL : context;
}

static void lz4_destroy(void *context)
{
    LZ4F_freeDecompressionContext(context);
}

static const char *lz4_unpack(void *context, unpacking *step)
{
    size_t result = LZ4F_decompress(context, step->out, &step->out_size, step->in, &step->in_size, NULL);
    step->ends_member = result == 0;
    return LZ4F_isError(result) ? LZ4F_getErrorName(result) : NULL;
}
#define LZ4_FUNCTIONS lz4_create, lz4_destroy, lz4_unpack
#else
#define LZ4_FUNCTIONS NULL, NULL, NULL
#endif

const compression *compression_of(const uint8_t *magic)
{
    static const compression gzip = {"gzip", gzip_create, gzip_destroy, gzip_unpack, begins_gzip};
    static const compression zstd = {"zstd", ZSTD_FUNCTIONS, is_not_padding};
    static const compression lz4 = {"lz4", LZ4_FUNCTIONS, is_not_padding};
    if (big16(magic) == GZIP_MAGIC)
        return &gzip;
    if (big32(magic) == ZSTD_FILE_MAGIC || little32(magic) >> 4 == SKIPPABLE_MAGIC)
        return &zstd;
    return big32(magic) == LZ4_FILE_MAGIC ? &lz4 : NULL;
}
