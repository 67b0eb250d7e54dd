-- SPDX-License-Identifier: GPL-2.0-or-later
-- One datagram of a UDP payload: where it ends, its header, its list of signals, its MAC, and any fault.
local Cursor = require("cursor")
local fields = require("fields")
local signals = require("signals")

local F, min = fields.by_id, math.min

local START = "\201\51\1" -- the magic number and version
local HEADER_SIZE, MAC_SIZE, MAX_SIZE, CRITICAL = 34, 16, 1232, 0x80
local ROLES, SIGNAL_NAMES = fields.names("party_names"), fields.names("signal_names")

local function hex32(value)
    return ("%04x%04x"):format(math.floor(value / 0x10000), value % 0x10000)
end

local function party_name(id)
    return ROLES[id] or "peer " .. id
end

-- Sets `size` as sent and `captured`. A length below the size means glue only if another datagram starts there.
local function measure(packet, start)
    local bytes = packet.bytes
    local datagram = { start = start, captured = #bytes - start, size = packet.size - start, messages = {}, info = {} }
    datagram.is_foreign = bytes:sub(start + 1, start + #START) ~= START
    datagram.has_header = not datagram.is_foreign and datagram.captured >= HEADER_SIZE
    local length = datagram.has_header and bytes:byte(start + 5) * 256 + bytes:byte(start + 6) or HEADER_SIZE
    if packet.may_be_longer then
        datagram.size = math.max(datagram.size, length)
    end
    local following = bytes:sub(start + length + 1, start + length + #START)
    if length > HEADER_SIZE and length + HEADER_SIZE < datagram.size and following == START:sub(1, #following) then
        datagram.size, datagram.captured = length, min(datagram.captured, length)
    end
    datagram.is_truncated = datagram.captured < datagram.size
    datagram.is_foreign = datagram.is_foreign and not (datagram.is_truncated and datagram.captured < #START)
    return datagram
end

-- Wireshark's Lua cannot name some values of a field and leave the others plain.
local function show_party(at, field, label)
    local id = at:unsigned(field, 2)
    if at.item and not ROLES[id] then
        at.item:set_text(label .. ": " .. id)
    end
    return id
end

local function show_address(at, field, start, game, id)
    local address = hex32(game) .. "/" .. (ROLES[id] or id)
    at:put(F.PEER, start, start + 2):set_hidden()
    at:put(field, start, start + 2, address):set_hidden()
    at:put(F.ADDRESS, start, start + 2, address):set_hidden()
end

local function show_header(at, datagram)
    local flags = at:flags(F.FLAGS, 8, F.TRUST, F.URGENT)
    at:require(flags % 4 ~= 3, F.TRUST, "is out of range")
    datagram.is_signed, datagram.is_urgent = flags % 4 == 2, Cursor.has_bit(flags, 4)
    datagram.mac_size = flags % 4 == 0 and 0 or MAC_SIZE
    local length = at:within(at:unsigned(F.LENGTH, 2), HEADER_SIZE + datagram.mac_size + 1, MAX_SIZE, F.LENGTH)
    at:require(datagram.is_truncated or length == datagram.size, F.LENGTH, "is not the size of the UDP payload")
    datagram.game = at:unsigned(F.GAME_ID, 4)
    datagram.sender = show_party(at, F.SENDER, "Sender")
    datagram.recipient = show_party(at, F.RECIPIENT, "Recipient")
    at:require(datagram.sender ~= datagram.recipient, F.RECIPIENT, "is the sender")
    if datagram.has_header then
        show_address(at, F.SOURCE, at.at - 4, datagram.game, datagram.sender)
        show_address(at, F.DESTINATION, at.at - 2, datagram.game, datagram.recipient)
    end
    datagram.number = at:unsigned(F.NUMBER, 4)
    at:bytes(F.TIMESTAMP, 4)
    local echoes = at:unsigned(F.ECHO_NUMBER, 4) ~= 0
    at:require(at:unsigned(F.ECHO_TIMESTAMP, 4) == 0 or echoes, "empty echo", "is not all zeros")
    at:within(at:unsigned(F.ECHO_HELD, 4), 0, echoes and 0x7fffffff or 0, F.ECHO_HELD)
    if datagram.has_header then
        at:append(": game ", hex32(datagram.game), ", datagram ", datagram.number,
            datagram.is_urgent and ", urgent" or "")
    end
end

-- It has a cursor of its own, since a fault here says nothing of whether the signal's body can be read.
local function check_place(place, signal, datagram, is_first)
    if not is_first then
        place:require(signal == signals.unknown or signal.follows and signal.follows[datagram.kind], "signal",
            "is out of place")
        return
    end
    local ends = (ROLES[datagram.sender] or "peer") .. " " .. (ROLES[datagram.recipient] or "peer")
    place:require(signal.between and signal.between[ends], "first signal", "does not fit the sender and recipient")
    place:require((datagram.number == 0) == (signal.is_unnumbered or false), "datagram number",
        datagram.number == 0 and "is 0" or "is not 0")
    place:require(datagram.game ~= 0 or signal == signals.JOIN, "game", "is 0")
end

local function show_signal(at, body, datagram)
    local name, is_first = SIGNAL_NAMES[body.type], not datagram.kind
    datagram.kind = datagram.kind or name or "unknown"
    if name == "PIPELINE" and not signals.PIPELINE.follows[datagram.kind] then
        name = nil
    elseif name == "LOCAL" and not (signals.LOCAL.follows[datagram.kind] and signals.LOCAL.sizes[body:left()]) then
        name = nil
    end
    local signal, place = signals[name or "unknown"], at:part(body.start, body.stop)
    check_place(place, signal, datagram, is_first)
    body:put(signal.heading, body.start, body.stop)
    body:enter(F.SIGNAL_TYPE, F.SIGNAL_LENGTH)
    local words = signal.show(body, datagram) or signal.info
    body:finish()

    place:adopt(body)
    if place.fault then
        place.fault.signal = name
    end
    at:adopt(place)
    if body.uncaptured > 0 then
        datagram.has_rest = true
    else
        datagram.info[#datagram.info + 1] = words
    end
    if not name and body.type >= CRITICAL then
        datagram.critical = body
    end
end

local function show_signals(at, datagram)
    for body in Cursor.next_item, at do
        show_signal(at, body, datagram)
    end
    datagram.has_rest = datagram.has_rest or at:has_more()
    at:rest(F.UNDECODED)
    at:require(datagram.kind ~= "WELCOME" or datagram.parameters, "WELCOME", "has no GAME")
end

-- Adds an expert item for the byte at `offset`, or for the datagram.
local function add_note(packet, datagram, kind, text, offset)
    local size = offset and offset < datagram.start + datagram.captured and 1 or 0
    datagram.item:add_tvb_expert_info(fields.experts[kind], packet.tvb(offset or datagram.start, size), text)
end

local function judge_form(packet, datagram, fault)
    datagram.is_well_formed = datagram.has_header and not fault and not packet.damage
    if packet.damage then
        datagram.warning = "[Damaged]"
        add_note(packet, datagram, "DAMAGED", "Damaged on its way: " .. packet.damage)
    elseif datagram.is_foreign then
        datagram.warning = "[Not version 1]"
        add_note(packet, datagram, "FOREIGN", "Not I3P version 1", datagram.start)
    elseif fault then
        datagram.warning = "[Malformed]"
        add_note(packet, datagram, "MALFORMED",
            "Malformed" .. (fault.signal and " " .. fault.signal or "") .. ": " .. Cursor.describe(fault), fault.offset)
    elseif datagram.is_truncated and not packet.is_quoted then
        datagram.warning = "[Truncated]"
        add_note(packet, datagram, "TRUNCATED",
            "Only " .. datagram.captured .. " of the datagram's " .. datagram.size .. " bytes were captured")
    elseif datagram.critical and not datagram.is_truncated then
        datagram.warning = "[Unknown critical signal]"
        add_note(packet, datagram, "CRITICAL",
            ("Unknown critical signal 0x%02x: the datagram is dropped whole"):format(datagram.critical.type),
            datagram.critical.start)
    end
end

-- Shows the datagram at `start`, but not the payloads of its messages. Returns what it read.
local function show(packet, start, root)
    local datagram = measure(packet, start)
    local stop = start + datagram.captured
    datagram.item = root:add(fields.i3p, packet.tvb(start, datagram.captured))
    local at = Cursor.new(packet, datagram.item, start, stop)
    at:put_label(start, min(stop, start + HEADER_SIZE), "Header")
    at:descend()
    at:bytes(F.MAGIC, 2)
    at:bytes(F.VERSION, 1)
    if not datagram.is_foreign then
        show_header(at, datagram)
    end
    at.tree = datagram.item
    local header_fault = at.fault

    if datagram.has_header then
        at:append(", ", party_name(datagram.sender), " to ", party_name(datagram.recipient))
    end
    if datagram.has_header and datagram.size >= HEADER_SIZE + datagram.mac_size then
        at.stop = min(stop, start + datagram.size - datagram.mac_size)
        show_signals(at, datagram)
        if datagram.mac_size > 0 and not datagram.is_truncated then
            at:put(F.MAC, at.stop, stop)
        end
    else
        at:rest(F.UNDECODED)
    end
    if datagram.is_truncated then
        judge_form(packet, datagram, datagram.has_header and header_fault)
    else
        judge_form(packet, datagram, at.fault)
    end
    return datagram
end

return { START = START, show = show, add_note = add_note }
