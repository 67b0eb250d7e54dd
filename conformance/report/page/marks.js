// The signs for events and for lines. Each has a shape of its own, so none depends on its colour.
import { colour, element } from "page/dom.js";

/** @typedef {{name: string, path: string, colour: string, fill?: string, dash?: number[], isTrouble?: boolean}} Mark */

/**
 * Paths are around 0,0. Later ones are drawn over earlier ones.
 * @type {Record<string, Mark>}
 */
export const MARKS = {
    join: { name: "join", path: "M-3-4 4 0-3 4Z", colour: "quiet", fill: "quiet" },
    leave: { name: "leave", path: "M-3-3H3V3H-3Z", colour: "quiet", fill: "quiet" },
    respawn: { name: "respawn", path: "M0-4 4 3H-4Z", colour: "good", fill: "card" },
    stutter: { name: "stutter", path: "M-4-4V4M0-1V4M4-5V4", colour: "wait", isTrouble: true },
    drop: { name: "other drop", path: "M0 4 4-3H-4Z", colour: "quiet", fill: "card", isTrouble: true },
    divergence: { name: "divergence", path: "M-5 0H-1L4-4M-1 0 4 4", colour: "trouble", isTrouble: true },
    gap: { name: "gap", path: "M-2-4H-5V4H-2M2-4H5V4H2", colour: "trouble", isTrouble: true },
    timeout: { name: "timeout", path: "M-4-4H4L-4 4H4Z", colour: "trouble", fill: "card", isTrouble: true },
    boot: { name: "boot", path: "M0 4 4-3H-4Z", colour: "trouble", fill: "trouble", isTrouble: true },
    violation: { name: "violation", path: "M0-5 5 0 0 5-5 0Z", colour: "trouble", fill: "trouble", isTrouble: true },
    ban: { name: "ban", path: "M-4-4 4 4M4-4-4 4", colour: "trouble", isTrouble: true },
};
/** @type {Mark} */
export const ROUTINE = { name: "", path: "M-1 0H1", colour: "other" };
export const LINE = "M-7 0H7";
export const BLOCK = "M-6-4H6V4H-6Z";
/** @param {number} r */
export const circle = r => `M${-r} 0A${r} ${r} 0 1 0 ${r} 0A${r} ${r} 0 1 0 ${-r} 0`;

/** @param {Mark} mark */
export function icon(mark) {
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    const path = svg.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "path"));
    svg.setAttribute("class", "mark");
    svg.setAttribute("viewBox", "-7 -7 14 14");
    svg.setAttribute("aria-hidden", "true");
    path.setAttribute("d", mark.path);
    Object.assign(path.style, {
        stroke: `var(--${mark.colour})`, fill: mark.fill ? `var(--${mark.fill})` : "none", strokeWidth: "1.6",
        strokeLinejoin: "round", strokeDasharray: (mark.dash || []).join(" "),
    });
    return svg;
}

/** @param {HTMLElement} list @param {Mark[]} marks */
export function fillLegend(list, marks) {
    list.replaceChildren(...marks.map(mark => element("li", {}, icon(mark), mark.name)));
}

/**
 * At a place in the canvas's own pixels.
 * @param {CanvasRenderingContext2D} pen
 * @param {Mark} mark
 * @param {number} x
 * @param {number} y
 */
export function drawMark(pen, mark, x, y) {
    const path = new Path2D(mark.path);
    pen.save();
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, x, y);
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: colour(mark.colour), lineWidth: 1.6, lineJoin: "round" });
    if (mark.fill) {
        pen.fillStyle = colour(mark.fill);
        pen.fill(path);
    }
    pen.stroke(path);
    pen.restore();
}
