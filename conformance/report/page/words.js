// Numbers and lists as a person reads them.
import { SECOND } from "page/table.js";

/** @param {number} time */
export function seconds(time) {
    return `${(time / SECOND).toFixed(3)} s`;
}

/** @param {number} value */
export function milliseconds(value) {
    return `${value.toFixed(value < 9.95 && value > 0 ? 1 : 0)} ms`;
}

/** @param {number} span */
export function duration(span) {
    if (span < SECOND)
        return milliseconds(span / 1000);
    const whole = Math.round(span / SECOND);
    return whole < 120 ? `${Number((span / SECOND).toFixed(1))} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * "1, 2 and 3", or "12 peers".
 * @param {number[]} ids
 */
export function peerList(ids) {
    if (ids.length > 8)
        return counted(ids.length, "peer");
    return ids.length > 1 ? `${ids.slice(0, -1).join(", ")} and ${ids[ids.length - 1]}` : ids.join("");
}

/** @param {number} id */
export function party(id) {
    return id === 0 ? "the server" : id === 65535 ? "a joiner" : `peer ${id}`;
}

/** @param {string} line */
export function sentence(line) {
    return capitalised(line).replace(/\.?$/, ".");
}

/** @param {string} text */
export function capitalised(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}
