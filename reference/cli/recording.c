#include "recording.h"

static bool write_block(void *context, const uint8_t *block, size_t size)
{
    const size_t word = sizeof(uint32_t); /* of the type, and of each of the two lengths */
    uint32_t type = block[0] | (uint32_t)block[1] << 8 | (uint32_t)block[2] << 16 | (uint32_t)block[3] << 24;
    return pcapng_writer_add_block(context, type, block + 2 * word, size - 3 * word);
}

static bool fail(const recording *self, ghost_result result, error_line *error)
{
    if (result == GHOST_ERROR_SYSTEM)
        return error_set_errno(error, "cannot write %s", self->path);
    return error_set(error, "cannot record: %s", ghost_result_text(result));
}

bool recording_open(recording *self, const char *application, ghost_udp *udp, error_line *error)
{
    if (!self->path)
        return true;
    ghost_recording_settings settings;
    ghost_recording_settings_init(&settings);
    settings.application = application;
    settings.keep = self->keep;
    if (self->keep) {
        settings.path = self->path;
    } else {
        /* A player that is killed still leaves all that it sent. */
        pcapng_writer_settings output = {.flush_each_packet = true, .no_section = true};
        settings.write = write_block;
        settings.context = self->writer = pcapng_writer_open(self->path, &output, error);
        if (!self->writer)
            return false;
    }
    self->udp = udp;
    ghost_result result = ghost_udp_record(udp, &settings);
    return result == GHOST_OK || fail(self, result, error);
}

bool recording_has_failed(const recording *self)
{
    ghost_udp_stats stats = {0};
    if (self->udp)
        ghost_udp_get_stats(self->udp, &stats);
    return stats.recording_error;
}

bool recording_close(recording *self, bool ok, error_line *error)
{
    ghost_result result = self->udp ? ghost_udp_stop_recording(self->udp) : GHOST_OK;
    if (!self->writer)
        return ok && (result == GHOST_OK || fail(self, result, error));
    return pcapng_writer_close(self->writer, ok ? error : NULL) && ok;
}
