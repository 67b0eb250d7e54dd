// A table with a cell for each ordered pair of peers. Its selected cell is the view's pair.
import { announce, element, setText } from "page/dom.js";

const LEAST_CELL_WIDTH = 36;
/** @type {Record<string, [number, number]>} */
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @typedef {{text: string, level: "none" | "own" | number}} Cell a level is from 0 to 3 */

export class PairGrid {
    /**
     * @param {import("page/view.js").View} view
     * @param {HTMLElement} host
     * @param {HTMLElement} detail
     * @param {string} name
     * @param {string} corner what rows and columns are
     */
    constructor(view, host, detail, name, corner) {
        this.view = view;
        this.host = host;
        this.detail = detail;
        this.corner = corner;
        /** @type {HTMLElement[][]} */
        this.cells = [];
        this.shown = "";
        this.table = host.appendChild(element("table", { role: "grid", tabindex: "0", "aria-label": name }));
        this.table.addEventListener("keydown", event => this.move(event));
        this.table.addEventListener("click", ({ target }) => {
            if (target instanceof HTMLTableCellElement && target.dataset.row)
                view.setPair(Number(target.dataset.row), target.cellIndex - 1);
        });
        view.watch(["look"], () => this.build());
    }

    build() {
        const { peers } = this.view.game;
        const width = (this.host.clientWidth - 64) / peers.length;
        const isDense = width < LEAST_CELL_WIDTH;
        const head = (/** @type {number} */ place, /** @type {string} */ scope) =>
            element("th", { scope }, element("span", {}, isDense && place % Math.ceil(20 / width) ? "" : String(peers[place].id)));
        this.cells = peers.map((_, row) => peers.map(() => element("td", { "data-row": String(row) })));
        this.table.className = isDense ? "pairs dense" : "pairs";
        this.table.style.setProperty("--cell", `${Math.max(3, Math.floor(width))}px`);
        this.table.replaceChildren(
            element("thead", {}, element("tr", {}, element("th", {}, isDense ? "" : this.corner),
                ...peers.map((_, place) => head(place, "col")))),
            element("tbody", {}, ...this.cells.map((cells, row) => element("tr", {}, head(row, "row"), ...cells))));
        this.shown = "";
    }

    /** @param {KeyboardEvent} event */
    move(event) {
        if (!STEPS[event.key])
            return;
        event.preventDefault();
        const [down, right] = STEPS[event.key];
        const { peer, other } = this.view;
        const stride = peer + down === other + right ? 2 : 1;
        const [row, column] = [peer + stride * down, other + stride * right];
        if (this.cells[row] && this.cells[row][column])
            this.view.setPair(row, column);
        else if (stride === 2)
            this.view.setPair(other, peer);
    }

    /**
     * @param {string} key differs whenever the cells do
     * @param {(row: number, column: number) => Cell} cellOf
     * @param {string} detail of the selected cell
     */
    fill(key, cellOf, detail) {
        if (key !== this.shown)
            this.cells.forEach((cells, row) => cells.forEach((cell, column) => {
                const { text, level } = cellOf(row, column);
                setText(cell, text);
                if (cell.dataset.level !== String(level))
                    cell.dataset.level = String(level);
            }));
        this.shown = key;
        const selected = this.cells[this.view.peer][this.view.other];
        const before = this.table.querySelector("[aria-selected]");
        if (before !== selected) {
            if (before)
                before.removeAttribute("aria-selected");
            selected.setAttribute("aria-selected", "true");
            if (document.activeElement === this.table)
                announce(detail);
        }
        setText(this.detail, detail);
    }
}

/**
 * How many of the ascending limits a value reaches.
 * @param {number} value
 * @param {number[]} limits
 */
export function levelOf(value, limits) {
    return limits.filter(limit => value >= limit).length;
}
