// The events within the zoom, each with its packets and a filter for them.
import { button, byId, copyable, element, markCurrent, setText } from "page/dom.js";
import { eventFilter } from "page/filters.js";
import { icon, MARKS, ROUTINE } from "page/marks.js";
import { lastUpTo } from "page/table.js";
import { capitalised, counted, party, seconds } from "page/words.js";

/** More would slow the page. The rest come as the cursor moves. */
const MOST_LISTED = 120;

/** @typedef {import("page/data.js").GameEvent} GameEvent */

/** @param {GameEvent} event */
const isTrouble = event => Boolean((MARKS[event.kind] || ROUTINE).isTrouble);

/**
 * @param {import("page/view.js").View} view
 * @param {GameEvent} event
 * @param {import("page/data.js").Description} all
 */
function rowOf(view, event, { broken, capture }) {
    const gameTime = view.game.gameTime(event.time, view.game.placeOf(event.peer));
    const go = button({ class: "plain" }, () => {
        view.setCursor(event.time);
        view.setPairByIds(event.peer, event.subject);
    }, seconds(event.time));
    const where = `${isNaN(gameTime) ? "" : ` (game ${seconds(gameTime)})`} · ` +
        `packet${event.packets.length > 1 ? "s" : ""} ${event.packets.join(", ")}`;
    const fault = event.requirement ? [element("b", { title: broken[event.requirement].text },
        `${capitalised(party(event.peer))} broke ${event.requirement}: `), event.text] : [capitalised(event.text)];
    return element("li", {}, icon(MARKS[event.kind] || ROUTINE), element("p", { class: "quiet" }, go, where),
        element("p", {}, ...fault), copyable("Filter", eventFilter(capture, event)));
}

/** @param {import("page/view.js").View} view @param {import("page/data.js").Description} all */
export function showEvents(view, all) {
    const list = byId("events");
    const troubleOnly = /** @type {HTMLInputElement} */ (byId("trouble-only"));
    /** @type {GameEvent[]} */
    let events = [];
    let first = NaN;

    function select() {
        events = view.game.events.filter(event =>
            event.time >= view.from && event.time <= view.to && (!troubleOnly.checked || isTrouble(event)));
        first = NaN;
        setText(byId("events-note"), `${events.length ? counted(events.length, "event") : "None"} within the zoom` +
            (events.length > MOST_LISTED ? `; the ${MOST_LISTED} around the cursor are listed` : ""));
    }

    function follow() {
        const place = lastUpTo(events, view.cursor, event => event.time);
        const wanted = Math.max(0, Math.min(place - MOST_LISTED / 2, events.length - MOST_LISTED));
        if (!(Math.abs(wanted - first) < MOST_LISTED / 3)) {
            first = wanted;
            list.replaceChildren(...events.slice(first, first + MOST_LISTED).map(event => rowOf(view, event, all)));
        }
        markCurrent(list, place - first, false);
    }

    troubleOnly.addEventListener("change", () => {
        select();
        follow();
    });
    view.watch([], () => troubleOnly.checked = view.game.events.some(isTrouble));
    view.watch(["zoom"], select);
    view.watch(["cursor"], follow);
}
