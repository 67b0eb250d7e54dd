-- SPDX-License-Identifier: GPL-2.0-or-later
-- What the messages carry: the Ghost protocol, and the tables for a game's own dissector.
local Cursor = require("cursor")
local datagrams = require("datagram")
local fields = require("fields")
local ghost_message = require("ghost_message")

local CHANNEL_APPLICATION, CHANNEL_GHOST = 0, 1

local i3p = fields.i3p
local message_table = DissectorTable.new("i3p.application", "I3P message by application", ftypes.UINT32, base.HEX, i3p)
local move_table = DissectorTable.new("ghost.application", "Ghost move by application", ftypes.UINT32, base.HEX,
    fields.ghost)
-- Text, because Lua's numeric preferences are decimal.
i3p.prefs.default_application = Pref.string("Default application id (hex)", "0",
    "Chooses the dissector of a game's own bytes until the capture shows the game's parameters.")

-- The first parameters of each game, with their packet: earlier packets must read the same in every pass.
local games = {}
function i3p.init()
    games = {}
end

local function parameters_for(packet, datagram)
    if not datagram.is_well_formed or datagram.critical or packet.is_quoted then
        return nil
    end
    if datagram.parameters and not games[datagram.game] then
        games[datagram.game] = datagram.parameters
        datagram.parameters.packet = packet.pinfo.number
    end
    local game = games[datagram.game]
    return game and game.packet <= packet.pinfo.number and game or nil
end

local function call_game(dissectors, packet, game, span, root)
    if not span or span.stop == span.start then
        return
    end
    local application = game and game.application or tonumber(i3p.prefs.default_application:match("%x*$"), 16) or 0
    local dissector = dissectors:get_dissector(application)
    if dissector then
        -- A fault in the game's bytes, or in its dissector, must not hide the messages after them.
        pcall(dissector.call, dissector, packet.tvb(span.start, span.stop - span.start):tvb(), packet.pinfo, root)
    end
end

local function show_ghost(packet, datagram, copy, game, root)
    local message = ghost_message.show(packet, copy, game, root)
    if copy.is_cut then
        return
    end
    copy.ghost, packet.has_ghost = message, true
    if not message.fault then
        for _, reveal in ipairs(message.reveals) do
            call_game(move_table, packet, game, reveal, root)
        end
        call_game(move_table, packet, game, message.move, root)
    elseif datagram.is_well_formed then
        datagrams.add_note(packet, datagram, "UNREADABLE", "Message " .. copy.number .. " of peer " .. copy.origin ..
            " is unreadable: " .. Cursor.describe(message.fault), message.fault.offset)
    end
end

-- Sets `ghost` in each whole message of the datagram that is on that channel.
local function show(packet, datagram, root)
    local game = parameters_for(packet, datagram)
    for _, copy in ipairs(datagram.messages) do
        if copy.channel == CHANNEL_GHOST then
            show_ghost(packet, datagram, copy, game, root)
        elseif copy.channel == CHANNEL_APPLICATION and not copy.is_cut then
            call_game(message_table, packet, game, copy, root)
        end
    end
end

return { show = show }
