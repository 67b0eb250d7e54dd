// The datagrams around the chosen incident, as arrows between its two peers.
import { announce, byId, copyable, element, markCurrent, setText } from "page/dom.js";
import { spanFilter } from "page/filters.js";
import { lastUpTo } from "page/table.js";
import { capitalised, party, seconds } from "page/words.js";

/** @typedef {import("page/data.js").Incident} Incident @typedef {import("page/data.js").Rung} Rung */

/**
 * The left end is the incident's peer, unless the capture lacks its link and another is in more of the datagrams.
 * @param {Incident} incident
 */
function endsOf({ peer, ladder, keyPacket }) {
    const ends = ladder.filter(rung => rung.packet !== keyPacket).flatMap(rung => [rung.sender, rung.recipient]);
    const ids = new Set(ends);
    const count = (/** @type {number} */ id) => ends.filter(end => end === id).length;
    const left = [...ids].reduce((most, id) => count(id) > count(most) ? id : most, peer);
    ids.delete(left);
    return { left, right: ids.size === 1 ? [...ids][0] : null };
}

/** @param {Rung} rung @param {Incident} incident @param {{left: number, right: ?number}} ends */
function rowOf(rung, incident, ends) {
    const isBetweenEnds = [rung.sender, rung.recipient].every(id => id === ends.left || id === ends.right);
    const notes = [
        ...isBetweenEnds ? [] : [`${rung.sender} → ${rung.recipient}`],
        ...rung.missing ? [`${rung.missing} missing before`] : [],
        `#${rung.number}`,
        ...rung.entry === null ? [] : [`has ${rung.entry}`]];
    const classes = ["rung", rung.sender === ends.left ? "" : "leftward", rung.packet === incident.keyPacket ? "key" : ""];
    return element("div", { class: classes.join(" ") },
        element("span", {}, element("span", {}, seconds(rung.time)), element("span", {}, String(rung.packet))),
        element("div", {}, element("p", {}, element("span", {}, rung.contents), element("span", {}, notes.join(" · ")))));
}

/** @param {import("page/view.js").View} view @param {import("page/data.js").Capture} capture */
export function showLadder(view, capture) {
    const list = byId("ladder");
    /** @type {Rung[]} */
    let rungs = [];
    let current = -1;

    /** @param {number} place */
    function choose(place) {
        const rung = rungs[place];
        if (!rung)
            return;
        current = place;
        view.setCursor(rung.time);
        announce(`Packet ${rung.packet}, ${party(rung.sender)} to ${party(rung.recipient)}: ${rung.contents}`);
    }

    list.addEventListener("keydown", event => {
        if (event.key === "ArrowDown" || event.key === "ArrowUp") {
            event.preventDefault();
            choose(current + (event.key === "ArrowDown" ? 1 : -1));
        }
    });
    view.watch(["incident"], () => {
        const { incident } = view;
        rungs = incident ? incident.ladder : [];
        byId("ladder-card").hidden = !rungs.length;
        if (!incident || !rungs.length)
            return;
        const ends = endsOf(incident);
        setText(byId("ladder-title"), `Packets around incident ${view.incidents.indexOf(incident) + 1}`);
        setText(byId("ladder-note"), "# is the datagram’s number, and “has” its entry for the recipient");
        byId("ladder-ends").replaceChildren(element("span", {}, element("span", {}, "Time"), element("span", {}, "Packet")),
            element("div", {}, ...[ends.left, ends.right].map(id => element("b", {}, id === null ? "Others" : capitalised(party(id))))));
        list.replaceChildren(...rungs.map((rung, place) => {
            const row = rowOf(rung, incident, ends);
            row.addEventListener("click", () => choose(place));
            return row;
        }));
        const peers = ends.right === null ? [] : [ends.left, ends.right];
        byId("ladder-filter").replaceChildren(copyable("Filter", [spanFilter(capture, rungs[0], rungs[rungs.length - 1]),
            ...peers.map(id => `i3p.peer == ${id}`)].join(" && ")));
        current = rungs.findIndex(rung => rung.packet === incident.keyPacket);
        markCurrent(list, current, true);
    });
    view.watch(["zoom", "incident"], () => rungs.forEach((rung, place) =>
        list.children[place].classList.toggle("outside", rung.time < view.from || rung.time > view.to)));
    view.watch(["cursor"], () => {
        if (!rungs[current] || rungs[current].time !== view.cursor)
            current = lastUpTo(rungs, view.cursor, rung => rung.time);
        markCurrent(list, current, false);
    });
}
