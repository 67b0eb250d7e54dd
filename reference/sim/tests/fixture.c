#include "fixture.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void note_arrival(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    fixture *f = context;
    if (f->count == MAX_ARRIVALS)
        ck_abort_msg("too many arrivals");
    f->arrivals[f->count++] =
        (arrival){datagram->from, datagram->to, datagram->sent_us, now_us - datagram->sent_us};
}

fixture *fixture_open(const char *lines)
{
    char text[1024];
    snprintf(text, sizeof text, "ghost-scenario 1\n%s", lines);
    sim_scenario scenario;
    error_line error = {""};
    bool parsed = sim_scenario_parse(&scenario, "test", text, strlen(text), NULL, &error);
    ck_assert_msg(parsed, "%s", error.text);
    fixture *f = calloc(1, sizeof *f);
    ck_assert_ptr_nonnull(f);
    f->network = sim_scenario_network(&scenario);
    ck_assert_ptr_nonnull(f->network);
    for (unsigned node = 0; node <= scenario.peers; node++)
        sim_network_attach(f->network, node, &(sim_node){.context = f, .receive = note_arrival});
    sim_scenario_free(&scenario);
    return f;
}

void fixture_close(fixture *f)
{
    sim_network_destroy(f->network);
    free(f);
}

size_t fixture_probe(fixture *f, unsigned from, unsigned to, size_t count, uint64_t gap_us)
{
    static const uint8_t payload[PROBE_BYTES];
    f->count = 0;
    for (size_t i = 0; i < count; i++) {
        sim_network_send(f->network, from, to, payload, sizeof payload);
        sim_network_run(f->network, sim_network_now(f->network) + gap_us);
    }
    ck_assert_int_eq(sim_network_run(f->network, sim_network_now(f->network) + SECOND), SIM_OK);
    return f->count;
}
