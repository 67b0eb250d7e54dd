// Puts the page together.
import { showAbout } from "page/about.js";
import { showArena } from "page/arena.js";
import { showControls } from "page/controls.js";
import { load } from "page/data.js";
import { byId, darkScheme, setText } from "page/dom.js";
import { showEvents } from "page/events.js";
import { Game } from "page/game.js";
import { showLadder } from "page/ladder.js";
import { showLinks } from "page/links.js";
import { showMatrix } from "page/matrix.js";
import { showRoundTrips } from "page/round_trips.js";
import { linkSummary, showSummary } from "page/summary.js";
import { showTimeline } from "page/timeline.js";
import { View } from "page/view.js";

/** @param {import("page/data.js").Description} all @param {Game[]} games */
function showPictures(all, games) {
    const view = new View(games, all.incidents);
    const [worst] = all.incidents.flatMap(incident => games.filter(game => game.about.id === incident.game));
    view.showGame(worst || games.reduce((a, b) => b.about.datagrams > a.about.datagrams ? b : a));
    byId("pictures").hidden = byId("keys").hidden = false;
    view.watch([], () => {
        byId("arena-card").hidden = !view.game.hasMoves;
        showAbout(all, view.game);
    });
    for (const show of [showControls, showTimeline, showArena, showRoundTrips, showLinks, showMatrix])
        show(view);
    showLadder(view, all.capture);
    showEvents(view, all);
    linkSummary(view);

    let width = document.body.clientWidth;
    new ResizeObserver(() => {
        if (width !== document.body.clientWidth)
            requestAnimationFrame(() => view.changed("look"));
        width = document.body.clientWidth;
    }).observe(document.body);
    darkScheme.addEventListener("change", () => view.changed("look"));
}

async function main() {
    const { description, values } = await load();
    const games = description.games.map(game => new Game(game, description, values)).filter(game => game.peers.length);
    showSummary(description);
    if (games.length)
        showPictures(description, games);
    else
        showAbout(description, null);
    requestAnimationFrame(() => document.body.dataset.openedIn = performance.now().toFixed(0));
}

main().catch(error => {
    setText(byId("verdict"), "This report can’t be opened");
    setText(byId("subtitle"), `The file may be damaged, or the browser older than 2023. ${error}`);
    throw error;
});
