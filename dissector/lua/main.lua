-- SPDX-License-Identifier: GPL-2.0-or-later
-- The entry: claims a UDP payload, splits it into datagrams, and has each shown.

-- Wireshark loads compiled plugins before any script. The protocol is then taken, as it is by a second copy of this.
for _, name in ipairs(Dissector.list()) do
    if name == "i3p" then
        return
    end
end

local damage = require("damage")
local datagrams = require("datagram")
local i3p = require("fields").i3p
local info = require("info")
local payloads = require("payloads")

local TUNNEL_PORTS = { 1701, 2152, 3544, 4341, 4754, 4789, 4790, 5247, 6081, 6635, 37008 }

set_plugin_info({ version = require("tables").version, description = "Ghost/I3P, without the analysis" })

local function dissect(tvb, pinfo, root)
    if tvb:len() == 0 then
        return 0
    end
    local packet = { tvb = tvb, pinfo = pinfo, bytes = tvb:raw(), size = damage.size_as_sent(tvb),
        damage = damage.cause(), root = root, is_visible = root.visible, wanted = {}, is_quoted = pinfo.in_error_pkt }
    -- An ICMP quote and a lone first fragment are shorter than they were sent, and Wireshark cannot tell.
    packet.may_be_longer = packet.is_quoted or pinfo.fragmented
    local lines, first, start = {}, nil, 0
    while start < #packet.bytes do
        local datagram = datagrams.show(packet, start, root)
        payloads.show(packet, datagram, root)
        lines[#lines + 1], first, start = info(datagram), first or datagram, start + datagram.size
    end
    if #lines > 1 then
        datagrams.add_note(packet, first, "GLUED", #lines .. " datagrams were captured as one")
    end
    pinfo.cols.protocol = packet.has_ghost and "Ghost" or "I3P"
    pinfo.cols.info = table.concat(lines, " | ")
    return #packet.bytes
end
i3p.dissector = dissect

local udp_ports, ports = DissectorTable.get("udp.port"), ""

-- Where heuristics are tried before ports, loose ones claim some of a tunnel's packets by chance.
local function pass_to_tunnel(tvb, pinfo, root)
    for _, port in ipairs(TUNNEL_PORTS) do
        local tunnel = (pinfo.dst_port == port or pinfo.src_port == port) and udp_ports:get_dissector(port)
        if tunnel then
            -- The tunnel's own faults are shown by Wireshark, and raised here as well.
            local ended, size = pcall(tunnel.call, tunnel, tvb, pinfo, root)
            return not ended or size > 0
        end
    end
    return false
end

i3p:register_heuristic("udp", function(tvb, pinfo, root)
    local start = datagrams.START
    if tvb:len() >= #start and tvb:raw(0, #start) == start then
        return dissect(tvb, pinfo, root) > 0
    end
    return pass_to_tunnel(tvb, pinfo, root)
end)

udp_ports:add_for_decode_as(i3p)
i3p.prefs["udp.port"] = Pref.range("UDP ports", "", "Ports that are always I3P.", 65535)

function i3p.prefs_changed()
    if ports ~= "" then
        udp_ports:remove(ports, i3p)
    end
    ports = i3p.prefs["udp.port"]
    if ports ~= "" then
        udp_ports:add(ports, i3p)
    end
end
