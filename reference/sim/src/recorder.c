#include "sim/recorder.h"

#include "support/address.h"

#define FIRST_IPV4 0xc6120000U
#define SERVER_OFFSET 0x10001U

ghost_address sim_address(unsigned node, bool ipv6)
{
    uint32_t offset = node == SIM_SERVER ? SERVER_OFFSET : node;
    if (!ipv6)
        return address_from_ipv4(FIRST_IPV4 + offset, SIM_PORT);
    return (ghost_address){
        {0x20, 0x01, 0x0d, 0xb8, [13] = (uint8_t)(offset >> 16), (uint8_t)(offset >> 8), (uint8_t)offset},
        SIM_PORT};
}

bool sim_address_node(const ghost_address *address, unsigned *node)
{
    unsigned number = address->ip[13] & 1 ? SIM_SERVER : (unsigned)address->ip[14] << 8 | address->ip[15];
    ghost_address expected = sim_address(number, !address_is_ipv4(address));
    if (number >= SIM_MAX_NODES || !address_equal(address, &expected))
        return false;
    *node = number;
    return true;
}

static void record(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    const sim_recorder *recorder = context;
    const udp_datagram udp = {sim_address(datagram->from, recorder->ipv6),
                              sim_address(datagram->to, recorder->ipv6), datagram->data, datagram->size};
    if (!pcapng_writer_add_datagram(recorder->writer, SIM_CAPTURE_EPOCH_US + (int64_t)now_us, &udp, NULL))
        sim_network_stop(recorder->network);
}

static void record_sent(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    const sim_recorder *recorder = context;
    if (recorder->host == SIM_WHOLE_NETWORK || recorder->host == datagram->from)
        record(context, datagram, now_us);
}

static void record_arrived(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    const sim_recorder *recorder = context;
    if (recorder->host == datagram->to)
        record(context, datagram, now_us);
}

bool sim_recorder_attach(sim_recorder *recorder, sim_network *network)
{
    recorder->network = network;
    return sim_network_add_tap(network, &(sim_tap){recorder, record_sent, record_arrived});
}
