-- SPDX-License-Identifier: GPL-2.0-or-later
-- The body of each signal. A `show` takes a cursor on it and the datagram, and may return words for the Info column.
local Cursor = require("cursor")
local fields = require("fields")
local matrix = require("matrix")

local F, has_bit = fields.by_id, Cursor.has_bit
local MAX_NUMBER, MAX_DELAY = Cursor.MAX_NUMBER, Cursor.MAX_DELAY

local KEY_SIZE, SIGNATURE_SIZE, NONCE_SIZE, COOKIE_SIZE = 32, 64, 8, 16
local MAX_BODY, MAX_SERIAL, MAX_MARKS, EVERYWHERE = 700, 0xfffffff, 32, 0x80000000
local IPV4_PREFIX = ("\0"):rep(10) .. "\255\255"
local DENY_NAMES = fields.names("deny_names")

local function signature_size(datagram)
    return datagram.is_signed and SIGNATURE_SIZE or 0
end

local function show_if_signed(at, datagram, field, size)
    if datagram.is_signed then
        at:bytes(field, size)
    end
end

-- For a pipeline extension, returns a cursor on its fields that shows them below it.
local function show_extension(at, field, trailer)
    local start, stop = at:rest(field, trailer)
    if stop - start >= 4 and at.packet.bytes:sub(start + 1, start + 4) == "pipe" then
        local inside = at:part(start + 4, stop)
        inside.tree = at.item
        return inside
    end
end

local function show_message(at, datagram)
    local start = at.at
    local origin = at:id(F.MESSAGE_ORIGIN)
    if not at.item then
        return
    end
    local message = { origin = origin, number = at:var(F.MESSAGE_SEQ, 1, MAX_NUMBER) }
    if at.item then
        at:append(" ", message.number, " of peer ", origin)
        at:derive(F.MESSAGE_ID, start, at.at, origin .. ":" .. message.number)
    end
    message.channel = at:u8(F.MESSAGE_CHANNEL)
    message.start, message.stop = at:rest(F.MESSAGE_PAYLOAD, signature_size(datagram))
    at:require(message.stop - message.start <= MAX_BODY, F.MESSAGE_PAYLOAD, "is too long")
    show_if_signed(at, datagram, F.MESSAGE_SIGNATURE, SIGNATURE_SIZE)

    at:derive(F.MESSAGE_FORWARDED, start, start + 2, origin ~= datagram.sender)
    if origin ~= datagram.sender then
        at:derive(F.MESSAGE_FORWARDED_BY, datagram.start, datagram.start, datagram.sender)
        at:append(", forwarded by peer ", datagram.sender)
    end
    message.is_cut = at.uncaptured > 0
    message.uncaptured = math.max(at.uncaptured - signature_size(datagram), 0)
    if message.is_cut or not at.fault then
        table.insert(datagram.messages, message)
    end
end

local function show_marks(at, owner)
    local previous = 0
    for _ = 1, at:u8(F.MARK_COUNT, 0, MAX_MARKS) do
        if not at:require(at:has_more(), "mark", "is cut short") then
            break
        end
        local start = at.at
        local peer = at:id(F.MARK_PEER)
        at:require(peer > previous, "mark's peer", "is out of order")
        at:require(peer ~= owner, "mark's peer", "is the owner")
        local parent = at:descend()
        local kind = at:u8(F.MARK_KIND, 0, 1)
        local number = at:var(F.MARK_NUMBER, 0, MAX_NUMBER)
        if at.item then
            at:append(kind == 0 and ", start after " or ", gap up to ", number)
        end
        at:ascend(parent, start)
        previous = peer
    end
end

local function show_capabilities(at)
    local capabilities = at:var(F.STATUS_CAPABILITIES)
    local parent = at:descend()
    at:derive(F.STATUS_TEAMS, at.last, at.at, has_bit(capabilities, 1))
    at:derive(F.STATUS_CELLS, at.last, at.at, has_bit(capabilities, 2))
    at.tree = parent
end

local function show_status(at, datagram)
    at:require(at:left() <= MAX_BODY + signature_size(datagram), "body", "is too long")
    local owner = at:id(F.STATUS_OWNER)
    if not at.item then
        return
    end
    local is_forwarded = owner ~= datagram.sender
    at:derive(F.STATUS_FORWARDED, at.last, at.at, is_forwarded)
    at:var(F.STATUS_SERIAL, 1, MAX_SERIAL)
    at:var64(F.STATUS_TIME, Cursor.MAX_TIME)
    local flags = at:flags(F.STATUS_FLAGS, 8, F.STATUS_LEAVING, F.STATUS_HAS_CELL, F.STATUS_PLAYS_GHOST)
    at:append(" of peer ", owner, has_bit(flags, 1) and ", leaving" or "", is_forwarded and ", forwarded" or "")
    show_capabilities(at)
    if has_bit(flags, 2) then
        at:cell()
    end
    local max_wait
    if has_bit(flags, 4) then
        at:var(F.STATUS_THRESHOLD, 1, MAX_DELAY)
        max_wait = at:var(F.STATUS_MAX_WAIT, 1, MAX_DELAY)
        at:u8(F.STATUS_WINDOW, 1)
        at:u8(F.STATUS_METRIC)
    end
    matrix.show_status_row(at, owner)
    show_marks(at, owner)
    local pipeline = show_extension(at, F.STATUS_EXTENSION, signature_size(datagram))
    if pipeline and max_wait then
        pipeline:var(F.STATUS_REVEAL_WAIT, max_wait, 2 * MAX_DELAY)
        at:adopt(pipeline)
    end
    show_if_signed(at, datagram, F.STATUS_SIGNATURE, SIGNATURE_SIZE)
    return is_forwarded and "Status of " .. owner or nil
end

local function show_ghost_parameters(at)
    at:var(F.GAME_PERIOD, 1000, 1000000)
    local radius = at:var(F.GAME_RADIUS, 1, 0x100000)
    at:var(F.GAME_BOOT_RADIUS, radius, 0x400000)
    at:var(F.GAME_STALL, 1000, 600000000)
    at:var(F.GAME_STALE, 1000, MAX_DELAY - 1)
    at:var(F.GAME_PING, 1000, 1000000)
    at:var(F.GAME_ECHO, 1000, 1000000)
    at:var(F.GAME_LEAD, 0, 60000000)
    at:u8(F.GAME_SAMPLES, 1)
end

local function show_pipeline_parameters(at)
    local depth = at:u8(F.GAME_DEPTH, 1, 64)
    local range = at:var(F.GAME_RANGE, 0, EVERYWHERE)
    if range == EVERYWHERE then
        at.item:append_text(" (everywhere)")
    end
    local rejoin_after = at:var(F.GAME_REJOIN, 0, 60000000)
    local threshold = at:var(F.GAME_THRESHOLD, 1, MAX_DELAY)
    at:require(depth ~= 1 or range ~= 0 or rejoin_after ~= 0 or threshold ~= 25000, "pipeline extension",
        "has only defaults")
end

local function show_game(at, datagram)
    at:require(at:left() <= MAX_BODY, "body", "is too long")
    local game = { application = at:unsigned(F.GAME_APPLICATION, 4), is_pipelined = false }
    at:var(F.GAME_ACK, 1000, 1000000)
    at:var(F.GAME_FORWARD, 10000, 1000000)
    at:var(F.GAME_TIMEOUT, 2000000, 600000000)
    at:var(F.GAME_QUEUE, 16, 65536)
    at:var(F.GAME_RATE, 50000, 1000000000)
    at:var(F.GAME_CELL_SIZE, 0, 0x20000000)
    local has_ghost = at:u8(F.GAME_MODE, 0, 3) ~= 0
    if has_ghost then
        show_ghost_parameters(at)
    end
    show_if_signed(at, datagram, F.GAME_SERVER_KEY, KEY_SIZE)
    local pipeline = show_extension(at, F.GAME_EXTENSION)
    if pipeline and has_ghost then
        game.is_pipelined = true
        at:append(", pipelined")
        show_pipeline_parameters(pipeline)
        at:adopt(pipeline)
    end
    datagram.parameters = datagram.parameters or not at.fault and game
end

local function show_member(at, datagram)
    local peer = at:id(F.MEMBER_PEER)
    if at.item then
        at:append(": peer ", peer)
    end
    local flags = at:flags(F.MEMBER_FLAGS, 8, F.MEMBER_HAS_IPV4, F.MEMBER_HAS_IPV6, F.MEMBER_HAS_CELL)
    at:require(flags % 4 ~= 3, F.MEMBER_FLAGS, "has both kinds of address")
    if has_bit(flags, 1) then
        at:bytes(F.MEMBER_IPV4, 4)
    elseif has_bit(flags, 2) and at:bytes(F.MEMBER_IPV6, 16) then
        at:require(at.packet.bytes:sub(at.last + 1, at.last + 12) ~= IPV4_PREFIX, F.MEMBER_IPV6,
            "is IPv4 written as IPv6")
    end
    if flags % 4 ~= 0 then
        at:bytes(F.MEMBER_PORT, 2)
    end
    if has_bit(flags, 4) then
        at:cell()
    end
    show_if_signed(at, datagram, F.MEMBER_KEY, KEY_SIZE)
    show_if_signed(at, datagram, F.MEMBER_CERTIFICATE, SIGNATURE_SIZE)
    return "introduces " .. peer
end

local function show_supply(at)
    local origin = at:id(F.SUPPLY_ORIGIN)
    local oldest = at:var(F.SUPPLY_OLDEST, 1, MAX_NUMBER)
    if at.item then
        at:append(": nothing of peer ", origin, " below ", oldest)
    end
end

local function show_links(at)
    at:each_peer(F.LINKS_PEER, 1, function()
        local start, parent = at.last, at:descend()
        local percent = math.floor((at:u8(F.LINKS_LOSS) * 100 + 127) / 255)
        if at.item then
            at.item:append_text(" (" .. percent .. "%)")
        end
        local round_trip = at:var(F.LINKS_ROUND_TRIP)
        if at.item then
            at:append(", loss ", percent, "%, round trip ", round_trip, " µs")
        end
        at:ascend(parent, start)
    end)
end

local function show_relay(at)
    local _, origins = at:set(F.RELAY_ORIGIN, 1)
    at:append(" for the messages of ", origins)
end

local function show_challenge(at)
    at:bytes(F.NONCE, NONCE_SIZE)
    at:bytes(F.COOKIE, COOKIE_SIZE)
end

local function show_join(at, datagram)
    show_challenge(at)
    at:bytes(F.JOIN_APPLICATION, 4)
    show_if_signed(at, datagram, F.JOIN_KEY, KEY_SIZE)
end

local function show_welcome(at)
    at:bytes(F.NONCE, NONCE_SIZE)
    at:var64(F.WELCOME_ELAPSED, Cursor.MAX_TIME)
end

local function show_deny(at)
    at:bytes(F.NONCE, NONCE_SIZE)
    return "Deny: " .. (DENY_NAMES[at:u8(F.DENY_REASON)] or "unknown reason")
end

local function show_refresh(at)
    show_challenge(at)
    if has_bit(at:flags(F.REFRESH_FLAGS, 4, F.REFRESH_LEAVING, F.REFRESH_HAS_CELL), 2) then
        at:cell()
    end
    at:set(F.REFRESH_KNOWN, 0)
end

local function show_unknown(at)
    at:append((" 0x%02x"):format(at.type))
    at:rest(F.UNKNOWN_BODY)
end

local function show_pipeline(at)
    at:rest(F.PIPELINE_BODY)
end

local function show_local(at)
    local is_ipv4 = at:left() == 8
    at:unsigned(F.LOCAL_PEER, 2)
    at:bytes(is_ipv4 and F.LOCAL_IPV4 or F.LOCAL_IPV6, is_ipv4 and 4 or 16)
    at:unsigned(F.LOCAL_PORT, 2)
end

-- By name. A first signal lists whom it goes between. Any other lists the first signals that it may follow.
local after_matrix, after_welcome_too = { MATRIX = true }, { MATRIX = true, WELCOME = true }
return {
    MATRIX = { heading = F.MATRIX, show = matrix.show, between = { ["peer peer"] = true } },
    JOIN = { heading = F.JOIN, show = show_join, info = "Join", between = { ["joiner server"] = true },
        is_unnumbered = true },
    CHALLENGE = { heading = F.CHALLENGE, show = show_challenge, info = "Challenge",
        between = { ["server joiner"] = true, ["server peer"] = true }, is_unnumbered = true },
    DENY = { heading = F.DENY, show = show_deny, between = { ["server joiner"] = true, ["server peer"] = true },
        is_unnumbered = true },
    WELCOME = { heading = F.WELCOME, show = show_welcome, info = "Welcome", between = { ["server peer"] = true } },
    REFRESH = { heading = F.REFRESH, show = show_refresh, info = "Refresh", between = { ["peer server"] = true } },

    MESSAGE = { heading = F.MESSAGE, show = show_message, follows = after_matrix },
    STATUS = { heading = F.STATUS, show = show_status, info = "Status", follows = after_matrix },
    GAME = { heading = F.GAME, show = show_game, info = "Game", follows = after_welcome_too },
    MEMBER = { heading = F.MEMBER, show = show_member, follows = after_welcome_too },
    SUPPLY = { heading = F.SUPPLY, show = show_supply, info = "Supply", follows = after_matrix },
    LINKS = { heading = F.LINKS, show = show_links, info = "Links", follows = after_matrix },
    RELAY = { heading = F.RELAY, show = show_relay, info = "Relay request", follows = after_matrix },
    PIPELINE = { heading = F.PIPELINE, show = show_pipeline, info = "Pipeline",
        follows = { JOIN = true, CHALLENGE = true } },
    LOCAL = { heading = F.LOCAL, show = show_local, info = "Local address",
        follows = { JOIN = true, REFRESH = true, WELCOME = true }, sizes = { [8] = true, [20] = true } },

    unknown = { heading = F.UNKNOWN, show = show_unknown, info = "Unknown signal" },
}
