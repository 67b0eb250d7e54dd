-- SPDX-License-Identifier: GPL-2.0-or-later
-- What happened to a packet on its way, which is never its sender's fault.

local UDP_SIZE = 8
local MARKED, WRONG_FCS = "the frame is marked as bad", "the frame's FCS is wrong"

local udp_length = Field.new("udp.length")
-- A field, its value in a damaged frame, and the cause. Wireshark verifies an FCS only if its preferences say so.
local signs = {}
for _, sign in ipairs({
    { "frame.packet_flags_crc_error", true, MARKED },
    { "frame.packet_flags_symbol_error", true, MARKED },
    { "radiotap.flags.badfcs", true, MARKED },
    { "ppi.80211-common.flags.fcs-invalid", true, MARKED },
    { "peekremote.flags.crc_error", true, MARKED },
    { "tzsp.wlan.status.fcs_err", true, MARKED },
    { "erspan.bso", 3, MARKED },
    { "eth.fcs.status", 0, WRONG_FCS },
    { "wlan.fcs.status", 0, WRONG_FCS },
}) do
    local exists, field = pcall(Field.new, sign[1])
    if exists then
        signs[#signs + 1] = { field = field, value = sign[2], cause = sign[3] }
    end
end

-- What UDP's header says, which is more than Wireshark reports if a mirror port or a tunnel cut the packet.
local function size_as_sent(tvb)
    local lengths = { udp_length() }
    local last = lengths[#lengths]
    local is_own = last and last.offset + 4 == tvb:offset()
    return math.max(tvb:reported_len(), is_own and last.value - UDP_SIZE or 0)
end

-- Why the frame is not what was sent, or nil.
local function cause()
    for _, sign in ipairs(signs) do
        local found = sign.field()
        if found and found.value == sign.value then
            return sign.cause
        end
    end
    return nil
end

return { size_as_sent = size_as_sent, cause = cause }
