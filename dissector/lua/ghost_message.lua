-- SPDX-License-Identifier: GPL-2.0-or-later
-- A Ghost message, plain or pipelined.
local Cursor = require("cursor")
local fields = require("fields")

local F, MAX_DELAY, MAX_NUMBER = fields.by_id, Cursor.MAX_DELAY, Cursor.MAX_NUMBER

local ADVANCED, CRITICAL = 0x87, 0x80
local MAX_COORDINATE, MAX_MOVE_DATA, DIGEST_SIZE = 0x20000000, 128, 8
local FIELD_NAMES, REASONS = fields.names("ghost_field_names"), fields.names("reason_names")
local BOOTS = { profile = true, wait = true, stall = true }

local function enter(at)
    at:enter(F.G_FIELD_TYPE, F.G_FIELD_LENGTH)
end

local function enter_heading(at, heading)
    at:put(heading, at.start, at.stop)
    enter(at)
end

-- For a field whose name filters its contents.
local function enter_label(at, label)
    at:put_label(at.start, at.stop, label)
    enter(at)
end

local function require_once(at, message, what)
    at:require(not message.has[what], what, "comes twice")
    message.has[what] = true
end

local function begin_play(at, message, name)
    at:require(not message.play, "move or commitment", "follows another")
    at:require(message.frame > 0, "move or commitment", "is in frame 0")
    message.play = name
end

local function show_coordinate(at, field)
    return at:within(at:i32(field), -MAX_COORDINATE, MAX_COORDINATE, field)
end

-- Returns the span of the game's own data.
local function show_move(at)
    at:var(F.G_COUNTER, 1)
    at:var(F.G_WAIT)
    local x = show_coordinate(at, F.G_X)
    local y = show_coordinate(at, F.G_Y)
    local z = show_coordinate(at, F.G_Z)
    if at.item then
        at:append(" to (", x, ", ", y, ", ", z, ")")
    end
    local start, stop = at:rest(F.G_DATA)
    at:require(stop - start <= MAX_MOVE_DATA, F.G_DATA, "is too long")
    return { start = start, stop = stop }
end

-- A frame that is written as a distance back from the message's. Returns it, or 0 if there is none.
local function show_back(at, message, back_field, frame_field, lowest, words)
    local frame = message.frame - at:var(back_field, 0, message.frame - lowest)
    if not at.item or frame < 0 then
        return 0
    end
    at:derive(frame_field, at.last, at.at, frame)
    if frame > 0 then
        at:append(words, frame)
    end
    return frame
end

local function show_drop(at, peer)
    local reason = REASONS[at:u8(F.G_REASON)] or "unknown"
    if at.item then
        at:append(", for ", reason)
    end
    if BOOTS[reason] then
        at:derive(F.G_BOOT, at.last, at.at, peer)
    end
    local detail = at:var(F.G_DETAIL)
    if at.item and reason == "ban" then
        at:derive(F.G_BAN_CAUSE, at.last, at.at, detail)
    end
    at:var(F.G_LAST_SHARED)
    return (BOOTS[reason] and " boots " or " drops ") .. peer .. " (" .. reason .. ")"
end

-- Returns the subject.
local function show_grounds(at, message, heading)
    if at:left() >= 2 then
        at:put(heading, at.start, at.stop, at:byte(at.at) * 256 + at:byte(at.at + 1))
        enter(at)
    else
        enter_label(at, "Grounds")
    end
    local peer = at:id(F.G_SUBJECT)
    at:require(peer ~= message.origin, F.G_SUBJECT, "is the origin")
    require_once(at, message, "subject " .. peer)
    message.grounds_count = at:within(message.grounds_count + 1, 1, Cursor.MAX_MEMBERS, "number of grounds")
    at:var(F.G_CONSUMED, 0, MAX_NUMBER)
    at:var(F.G_BASIS)
    local count = at:u8(F.G_COUNT)
    at:var64(F.G_SUM, count * MAX_DELAY)
    at:var64(F.G_SQUARES, count * MAX_DELAY * MAX_DELAY)
    at:var(F.G_AGE, 0, MAX_DELAY)
    return peer
end

local function show_peers(at, message, name, member, label)
    enter_label(at, label)
    require_once(at, message, name)
    if name == "ACTIVE" and at.uncaptured == 0 then
        local ahead = at:ahead()
        local ids = ahead:set(member, 0)
        if not ahead.fault then
            at:derive(F.G_ACTIVE_COUNT, at.start, at.stop, #ids)
        end
    end
    local ids, text = at:set(member, name == "ACTIVE" and 0 or 1)
    for _, id in ipairs(ids) do
        at:require(id ~= message.origin, name, "names the origin")
    end
    at:append(": ", text)
end

-- By the field's name. Each takes a cursor on the body, and the message so far.
local plain = {}
local pipelined = setmetatable({}, { __index = plain })

for name, label in pairs({ ACTIVE = "Active", TEAM = "Team", BOOTED = "Booted", AGGRIEVED = "Aggrieved by",
    BANNED = "Banned" }) do
    plain[name] = function(at, message)
        show_peers(at, message, name, F["G_" .. name], label)
    end
end

function plain.MOVE(at, message)
    enter_heading(at, F.G_MOVE)
    begin_play(at, message, "Move")
    message.move = show_move(at)
end

function plain.COMMIT(at, message)
    enter_label(at, "Commit")
    begin_play(at, message, "Commit")
    at:bytes(F.G_COMMIT, message.is_pipelined and 20 or 32)
end

function plain.REVEAL(at, message)
    enter_heading(at, F.G_REVEAL)
    begin_play(at, message, "Reveal")
    at:bytes(F.G_SALT, 16)
    message.move = show_move(at)
end

function plain.VIEW(at, message)
    show_grounds(at, message, F.G_VIEW)
end

function plain.DROP(at, message)
    local peer = show_grounds(at, message, F.G_DROP)
    at:var(F.G_DROP_FRAME, 1)
    table.insert(message.decisions, message.origin .. show_drop(at, peer))
end

function plain.RESPAWN(at, message)
    local peer = show_grounds(at, message, F.G_RESPAWN)
    at:var(F.G_RESPAWN_FRAME, 1)
    table.insert(message.decisions, message.origin .. " respawns " .. peer)
end

function plain.ECHO(at, message)
    enter_heading(at, F.G_ECHO)
    require_once(at, message, "ECHO")
    local separator = " of "
    at:each_peer(F.G_ECHO_PEER, 1, function(peer)
        at:require(peer ~= message.origin, F.G_ECHO_PEER, "is the origin")
        at:append(separator, peer)
        separator = ", "
        local start, parent = at.last, at:descend()
        local number = at:var(F.G_ECHO_NUMBER, 1, MAX_NUMBER)
        at:bytes(F.G_ECHO_TIMESTAMP, 4)
        local held = at:var(F.G_ECHO_HELD, 0, 0x7fffffff)
        if at.item then
            at:append(", message ", number, ", held ", held, " µs")
        end
        at:ascend(parent, start)
    end)
end

function pipelined.ADVANCED(at, message)
    enter_label(at, "Advanced")
    require_once(at, message, "ADVANCED")
    show_back(at, message, F.G_ADVANCED_BACK, F.G_ADVANCED, 0, " up to frame ")
end

function pipelined.REVEAL(at, message)
    enter_heading(at, F.G_REVEAL)
    local frame = show_back(at, message, F.G_REVEAL_BACK, F.G_REVEAL_FRAME, 1, " for frame ")
    at:bytes(F.G_SALT, 12)
    local reveal = show_move(at)
    reveal.frame = frame
    table.insert(message.reveals, reveal)
end

function pipelined.DIGEST(at, message)
    enter_label(at, "Digest")
    require_once(at, message, "DIGEST")
    message.digest_frame = at:var(F.G_DIGEST_FRAME, 1)
    if message.digest_frame > 0 then
        at:append(" after frame ", message.digest_frame)
    end
    at:bytes(F.G_DIGEST, DIGEST_SIZE)
end

local function show_unknown(at)
    enter_heading(at, F.G_UNKNOWN)
    at:append((" 0x%02x"):format(at.type))
    at:require(at.type < CRITICAL, "critical field", "is unknown")
    at:rest(F.G_UNKNOWN_BODY)
end

-- Three or more in a row are a range, as in "201-207 209 210".
local function frames_of(reveals)
    local words, first = {}, 1
    while first <= #reveals do
        local last = first
        while last < #reveals and reveals[last + 1].frame == reveals[last].frame + 1 do
            last = last + 1
        end
        last = last > first + 1 and last or first
        words[#words + 1] = reveals[first].frame .. (last > first and "-" .. reveals[last].frame or "")
        first = last + 1
    end
    return table.concat(words, " ")
end

-- As in "Reveal 212", or "Commit 212 + Reveal 209 210 + Digest 200".
local function summary(message)
    local parts = {}
    if message.play or #message.reveals == 0 then
        parts[1] = (message.play or "Ping") .. " " .. message.frame
    end
    parts[#parts + 1] = #message.reveals > 0 and "Reveal " .. frames_of(message.reveals) or nil
    parts[#parts + 1] = message.digest_frame and "Digest " .. message.digest_frame
    return table.concat(parts, " + ")
end

-- Shows the payload of `copy`, a MESSAGE. `game` has the parameters, if the capture has shown them.
-- Returns the message, with `fault` if it is unreadable and `summary` if it is not.
local function show(packet, copy, game, root)
    local at = Cursor.new(packet, root, copy.start, copy.stop, copy.uncaptured)
    local message = { origin = copy.origin, has = {}, grounds_count = 0, reveals = {}, decisions = {} }
    if copy.stop == copy.start then
        at:halt("message", "is empty")
        return { fault = at.fault }
    end
    at:put(fields.ghost, copy.start, copy.stop)
    at:descend()
    at:append(", message ", copy.number, " of peer ", copy.origin)
    at:derive(F.G_ORIGIN, copy.start, copy.start, copy.origin)
    at:bytes(F.G_TIMESTAMP, 4)
    message.frame = at:var(F.G_FRAME)
    message.is_pipelined = at:has_more() and at:byte(at.at) == ADVANCED
    at:require(not game or game.is_pipelined == message.is_pipelined, "ADVANCED",
        message.is_pipelined and "is in a plain game" or "is not the first field")
    for body in Cursor.next_item, at do
        local show_field = (message.is_pipelined and pipelined or plain)[FIELD_NAMES[body.type]] or show_unknown
        show_field(body, message)
        body:finish()
        at:adopt(body)
    end
    at:rest(F.UNDECODED)
    at:require(message.has.ACTIVE, "ACTIVE", "is missing")
    message.fault = at.fault
    if not message.fault and not copy.is_cut then
        message.summary = summary(message)
        at:append(": ", message.summary)
    end
    return message
end

return { show = show }
