// The bar that moves the cursor and the zoom, plays the game and chooses peers, and the keys that do the same.
import { announce, byId, element, setText } from "page/dom.js";
import { SECOND } from "page/table.js";
import { seconds } from "page/words.js";

/** @typedef {import("page/view.js").View} View */

/** @param {string} id */
const selectById = id => /** @type {HTMLSelectElement} */ (byId(id));

/**
 * Gives the function that plays and pauses.
 * @param {View} view
 */
function makePlayer(view) {
    let request = 0;
    let before = NaN;

    /** @param {number} now */
    function advance(now) {
        view.setCursor(view.cursor + (now - before || 0) * 1000 * Number(selectById("speed").value));
        before = now;
        request = requestAnimationFrame(advance);
        if (view.cursor >= view.game.to)
            toggle();
    }

    function toggle() {
        if (!request && view.cursor >= view.game.to)
            view.setCursor(view.game.from);
        cancelAnimationFrame(request);
        request = request ? 0 : requestAnimationFrame(advance);
        before = NaN;
        setText(byId("play"), request ? "Pause" : "Play");
    }

    byId("play").addEventListener("click", toggle);
    return toggle;
}

/**
 * The whole game, with its incidents and the zoom.
 * @param {View} view
 */
function showScrubber(view) {
    const slider = /** @type {HTMLInputElement} */ (byId("cursor"));
    /** @param {string} kind @param {{from: number, to: number}} span */
    function band(kind, span) {
        const { from, to } = view.game;
        const made = element("div", { class: kind });
        made.style.left = `${100 * (span.from - from) / (to - from)}%`;
        made.style.width = `${100 * (span.to - span.from) / (to - from)}%`;
        return made;
    }
    slider.addEventListener("input", () => view.setCursor(Number(slider.value)));
    view.watch(["zoom"], () => {
        Object.assign(slider, { min: view.game.from, max: view.game.to });
        byId("overview").replaceChildren(band("zoomed", view), ...view.game.incidents.map(each => band("trouble", each)));
    });
    view.watch(["cursor", "pair"], () => {
        const gameTime = view.game.gameTime(view.cursor, view.peer);
        slider.value = String(view.cursor);
        slider.setAttribute("aria-valuetext", seconds(view.cursor));
        setText(byId("capture-time"), seconds(view.cursor));
        setText(byId("game-time"), isNaN(gameTime) ? "no game time" : `game ${seconds(gameTime)}`);
    });
}

/** @param {View} view */
function showChoices(view) {
    const [game, peer, other] = ["game", "peer", "other"].map(selectById);
    game.append(...view.games.map(each => new Option(each.about.id)));
    byId("game-choice").hidden = view.games.length < 2;
    game.addEventListener("change", () => view.showGame(view.games[game.selectedIndex]));
    peer.addEventListener("change", () => view.setPair(peer.selectedIndex, view.other));
    other.addEventListener("change", () => view.setPair(view.peer, other.selectedIndex));
    view.watch([], () => {
        game.selectedIndex = view.games.indexOf(view.game);
        for (const select of [peer, other])
            select.replaceChildren(...view.game.peers.map(each => new Option(String(each.id))));
    });
    view.watch(["pair"], () => {
        peer.selectedIndex = view.peer;
        other.selectedIndex = view.other;
        [...other.options].forEach((option, place) => option.disabled = place === view.peer);
    });
}

/** @param {View} view @param {number} by */
function stepIncident(view, by) {
    const shown = view.games.flatMap(game => game.incidents);
    const ranked = view.incidents.filter(incident => shown.includes(incident));
    const next = ranked[(ranked.findIndex(each => each === view.incident) + by + ranked.length) % ranked.length];
    if (next && view.showIncident(next))
        announce(next.headline);
}

/**
 * Whether the focused element has its own use for the key.
 * @param {KeyboardEvent} event
 */
function isTaken(event) {
    const target = /** @type {Element} */ (event.target);
    return event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || target.matches("select") ||
        (event.key === " " && target.matches("button, summary, [type=checkbox]"));
}

/** @param {View} view */
export function showControls(view) {
    const togglePlay = makePlayer(view);
    const zoomAll = () => view.setZoom(view.game.from, view.game.to);
    showScrubber(view);
    showChoices(view);
    byId("zoom-in").addEventListener("click", () => view.zoomBy(0.5));
    byId("zoom-out").addEventListener("click", () => view.zoomBy(2));
    byId("zoom-all").addEventListener("click", zoomAll);
    document.addEventListener("keydown", event => {
        const step = Math.max((view.to - view.from) / 200, SECOND / 1000) * (event.shiftKey ? 20 : 1);
        /** @type {Record<string, () => void>} */
        const actions = {
            " ": togglePlay,
            arrowleft: () => view.setCursor(view.cursor - step),
            arrowright: () => view.setCursor(view.cursor + step),
            "+": () => view.zoomBy(0.5),
            "=": () => view.zoomBy(0.5),
            "-": () => view.zoomBy(2),
            0: zoomAll,
            n: () => stepIncident(view, 1),
            p: () => stepIncident(view, -1),
        };
        const act = actions[event.key.toLowerCase()];
        if (act && !isTaken(event)) {
            event.preventDefault();
            act();
        }
    });
}
