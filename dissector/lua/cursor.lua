-- SPDX-License-Identifier: GPL-2.0-or-later
-- Reads the wire's types in order, adds each to the tree with its bytes, and keeps the first fault.
--
-- A value out of its range is a fault, and reading goes on. Where the bytes end or make no sense it stops, and
-- every later read gives 0 and adds nothing. Offsets count from 0 in the UDP payload.
--
-- Lua 5.2 has neither bit operators nor integers, so this uses arithmetic alone, which is exact below 2^53.
local fields = require("fields")

local F, floor, min = fields.by_id, math.floor, math.min

local Cursor = {
    MAX_U32 = 0xffffffff,
    MAX_ID = 65534,
    MAX_NUMBER = 0xffffffe,
    MAX_DELAY = 4000000,
    MAX_TIME = 0x1fffffffffffff,
    MAX_MEMBERS = 63,
}
Cursor.__index = Cursor

local function stand_in()
    local function ignore() end
    return { append_text = ignore, set_text = ignore, set_generated = ignore, set_hidden = ignore }
end

-- Two items that are not in the tree. Nothing is added below the first. The second is for a tree that nobody sees,
-- which gets only the fields that a filter or column names: Wireshark's calls cost more than all the reading.
local NOWHERE, UNSEEN = stand_in(), stand_in()

function Cursor.has_bit(value, bit)
    return value % (2 * bit) >= bit
end

-- `packet` has the payload as `tvb` and as `bytes`, the tree's `root`, `is_visible`, and a table `wanted`.
-- `uncaptured` bytes follow `stop` as sent.
function Cursor.new(packet, tree, start, stop, uncaptured)
    return setmetatable({ packet = packet, tree = tree, at = start, stop = stop, uncaptured = uncaptured or 0 }, Cursor)
end

function Cursor:part(start, stop, uncaptured)
    return Cursor.new(self.packet, self.tree, start, stop, uncaptured)
end

-- A copy that adds nothing to the tree.
function Cursor:ahead()
    return Cursor.new(self.packet, NOWHERE, self.at, self.stop, self.uncaptured)
end

function Cursor:left()
    return self.stop - self.at
end

function Cursor:has_more()
    return self.at < self.stop
end

function Cursor:byte(offset)
    return self.packet.bytes:byte(offset + 1)
end

-- Faults

-- `what` is a field or a word. The fault lies in the last value read, or else at the cursor.
function Cursor:require(condition, what, problem)
    if not condition and not self.fault then
        self.fault = { what = what, problem = problem, offset = self.last or self.at }
    end
    return condition
end

function Cursor.describe(fault)
    return (fields.filter_names[fault.what] or fault.what) .. " " .. fault.problem
end

function Cursor:within(value, low, high, what)
    self:require(value >= low and value <= high, what, "is out of range")
    return value
end

function Cursor:halt(what, problem)
    self.last = self.at
    self:require(false, what, problem)
    self.at, self.has_halted, self.item = self.stop, true, nil
end

function Cursor:adopt(part)
    self.fault = self.fault or part.fault
end

-- Adding what has been read or worked out. Without a value, Wireshark reads it from the bytes.

function Cursor:wants(field)
    local packet = self.packet
    if packet.wanted[field] == nil then
        packet.wanted[field] = packet.is_visible or field == fields.ghost or packet.root:referenced(field)
    end
    return packet.wanted[field]
end

function Cursor:put(field, start, stop, ...)
    local packet = self.packet
    if self.tree == NOWHERE then
        self.item = NOWHERE
    elseif packet.is_visible then
        self.item = self.tree:add(field, packet.tvb(start, stop - start), ...)
    else
        self.item = UNSEEN
        if self:wants(field) then
            packet.root:add(field, packet.tvb(start, stop - start), ...)
        end
    end
    return self.item
end

function Cursor:derive(field, start, stop, value)
    self:put(field, start, stop, value):set_generated()
end

function Cursor:put_label(start, stop, text)
    self.item = self.packet.is_visible and self.tree:add(self.packet.tvb(start, stop - start), text) or UNSEEN
end

-- To the current subtree's item.
function Cursor:append(...)
    if self.packet.is_visible then
        self.tree:append_text(table.concat({ ... }))
    end
end

-- Later items go below the last one added. Returns the tree to restore.
function Cursor:descend()
    local parent = self.tree
    self.tree = self.item or NOWHERE
    return parent
end

-- Stretches the current subtree's item from `start` over all that has been read, and returns to `parent`.
function Cursor:ascend(parent, start)
    if self.packet.is_visible and self.tree ~= NOWHERE then
        self.tree:set_len(self.at - start)
    end
    self.tree = parent
end

-- Reading alone

-- The offset of the bytes, or nil if there are fewer.
function Cursor:take(size, what)
    if self.has_halted or size > self:left() then
        return self:halt(what, "is cut short")
    end
    self.last, self.at = self.at, self.at + size
    return self.last
end

-- The value, and its last 28 bits and those above them, which stay exact. Nil if there is none up to `most`.
function Cursor:read_var(most, what)
    local first = self.at < self.stop and self:byte(self.at)
    if first and first < 128 and first <= most then
        self.last, self.at = self.at, self.at + 1
        return first, 0, first
    end
    local high, low = 0, 0
    for offset = self.at, self.stop - 1 do
        local byte = self:byte(offset)
        high, low = high * 128 + floor(low / 0x200000), low % 0x200000 * 128 + byte % 128
        local value = high * 0x10000000 + low
        if byte < 128 and value <= most then
            self.last, self.at = self.at, offset + 1
            return value, high, low
        elseif byte < 128 or offset - self.at == 7 then
            return self:halt(what, "is out of range")
        elseif value == 0 then
            return self:halt(what, "is not in its shortest form")
        end
    end
    return self:halt(what, "is cut short")
end

-- Reading and showing

-- The offset of the bytes, or nil.
function Cursor:bytes(field, size)
    local start = self:take(size, field)
    if start then
        self:put(field, start, self.at)
    end
    return start
end

function Cursor:unsigned(field, size)
    local value = 0
    for offset = self:bytes(field, size) or self.at, self.at - 1 do
        value = value * 256 + self:byte(offset)
    end
    return value
end

function Cursor:u8(field, low, high)
    return self:within(self:unsigned(field, 1), low or 0, high or 255, field)
end

function Cursor:i32(field)
    local value = self:unsigned(field, 4)
    return value < 0x80000000 and value or value - 0x100000000
end

function Cursor:id(field)
    return self:within(self:unsigned(field, 2), 1, Cursor.MAX_ID, field)
end

function Cursor:var(field, low, high)
    local value = self:read_var(Cursor.MAX_U32, field)
    if value then
        self:put(field, self.last, self.at, value)
    end
    return self:within(value or 0, low or 0, high or Cursor.MAX_U32, field)
end

function Cursor:var64(field, most)
    local value, high, low = self:read_var(math.huge, field)
    if value then
        self:put(field, self.last, self.at, UInt64.new(high % 16 * 0x10000000 + low, floor(high / 16)))
        self:within(value, 0, most, field)
    end
end

-- Adds the id, not the step.
function Cursor:step(field, previous)
    local step = self:read_var(0xffff - previous, field)
    if step then
        self:put(field, self.last, self.at, previous + step)
    end
    return self:within(previous + (step or 0), previous + 1, Cursor.MAX_ID, field)
end

-- All but the last `trailer` bytes. Adds nothing if that is empty. Returns the span that was captured.
function Cursor:rest(field, trailer)
    local size = self:left() - (trailer and trailer - min(trailer, self.uncaptured) or 0)
    local start = self.at
    self.item = nil
    if size < 0 then
        self:halt("signature", "is cut short")
    elseif size > 0 then
        self:bytes(field, size)
    end
    return start, start + math.max(size, 0)
end

-- Shows what is left of a body that should have ended.
function Cursor:finish()
    self.last = self.at
    self:require(not self:has_more(), "body", "has bytes left over")
    self:rest(F.UNDECODED)
end

-- A byte with the fields of its bits below it. Those from `unknown` up must be zero.
function Cursor:flags(field, unknown, ...)
    local flags = self:unsigned(field, 1)
    self:require(flags < unknown, field, "has an unknown bit")
    if self.item then
        local parent = self:descend()
        for _, bit in ipairs({ ... }) do
            self:put(bit, self.last, self.at)
        end
        self.tree = parent
    end
    return flags
end

-- To the end, from `least` to 63 times: a step, and then what `show_entry` reads for that peer.
function Cursor:each_peer(field, least, show_entry)
    local peer, count = 0, 0
    while self:has_more() do
        peer, count = self:step(field, peer), count + 1
        show_entry(peer)
    end
    self:require(count >= least, "list", "is empty")
    self:require(count <= Cursor.MAX_MEMBERS, "list", "is too long")
end

-- Returns the ids, and them as text.
function Cursor:set(field, least)
    local ids = {}
    self:each_peer(field, least, function(peer)
        ids[#ids + 1] = self.item and peer
    end)
    return ids, #ids > 0 and table.concat(ids, ", ") or self.uncaptured > 0 and "not captured" or "nobody"
end

function Cursor:cell()
    self:i32(F.CELL_X)
    self:i32(F.CELL_Y)
    self:i32(F.CELL_Z)
    self:var(F.CELL_FRAME)
end

-- The next signal or Ghost field, perhaps cut short, as a cursor on its body with `type` and `start`. Nil at the end.
function Cursor:next_item()
    if not self:has_more() then
        return nil
    end
    local frame = self:ahead()
    frame:take(1, "type")
    local length = frame:read_var(Cursor.MAX_U32, "length")
    if not length then
        return self:adopt(frame)
    end
    local captured = min(length, frame:left())
    local body = self:part(frame.at, frame.at + captured, length - captured)
    body.type, body.start = self:byte(self.at), self.at
    body:require(captured == length, "body", "is cut short")
    self.at = body.stop
    return body
end

-- Makes the last item added the heading of this body, and shows the type and length below it.
function Cursor:enter(type_field, length_field)
    self:descend()
    self:put(type_field, self.start, self.start + 1)
    self:put(length_field, self.start + 1, self.at, self:left() + self.uncaptured)
end

return Cursor
