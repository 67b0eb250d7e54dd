// Display filters for Wireshark. Each of several files has its own packet numbers, so for them filters go by time.
import { SECOND } from "page/table.js";

/** @typedef {import("page/data.js").Capture} Capture @typedef {{packet: number, time: number}} Packet */

/** @param {Capture} capture @param {number} from @param {number} to */
function timeFilter({ firstTime }, from, to) {
    const [start, end] = [from, to + 1].map(time => firstTime + time)
        .map(time => `${Math.floor(time / SECOND)}.${String(time % SECOND).padStart(6, "0")}`);
    return `frame.time_epoch >= ${start} && frame.time_epoch < ${end}`;
}

/** @param {Capture} capture @param {import("page/data.js").GameEvent} event */
export function eventFilter(capture, { packets, time }) {
    if (capture.merge)
        return `${timeFilter(capture, time, time)} && i3p`;
    return packets.length === 1 ? `frame.number == ${packets[0]}` : `frame.number in {${packets.join(", ")}}`;
}

/** @param {Capture} capture @param {Packet} first @param {Packet} last */
export function spanFilter(capture, first, last) {
    return capture.merge ? timeFilter(capture, first.time, last.time)
        : `frame.number >= ${first.packet} && frame.number <= ${last.packet}`;
}
