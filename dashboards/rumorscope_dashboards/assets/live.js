// Refreshes the panels of `live.py`. None changes while the pointer or the keyboard is in any, so no row moves.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const PAUSE = 5000;
  const PAUSE_PER_WAIT = 10; // a slow server is asked less often
  const GIVE_UP = 30000;
  const states = new WeakMap(); // of each panel: when it last `asked`, and when it is `due`
  const same = (one, other) => JSON.stringify(one ?? null) === JSON.stringify(other ?? null);

  function isHeld() {
    const selection = getSelection();
    const isSelecting = !selection.isCollapsed && selection.anchorNode?.parentElement?.closest(".live");
    const pointed = matchMedia("(hover: none)").matches ? ":active" : ":hover";
    return isSelecting || document.querySelector(`.live${pointed}, .live :focus-visible`);
  }

  setInterval(() => {
    if (document.hidden) return;
    for (const panel of document.querySelectorAll(".live")) {
      if (!states.has(panel)) states.set(panel, { due: Date.now() + PAUSE });
      const isReleased = panel.hasAttribute("data-behind") && !isHeld();
      if (!isReleased && Date.now() < states.get(panel).due) continue;
      if (isReleased) panel.removeAttribute("data-behind");
      states.set(panel, { asked: Date.now(), due: Date.now() + GIVE_UP });
      dash.set_props(panel.id.replace(/live$/, "due"), { data: Date.now() });
    }
  }, 500);

  dash.live = {
    show(fresh, shown, ...asked) {
      const panel = fresh && document.getElementById(`${fresh.slot}-live`);
      if (!states.has(panel)) return dash.no_update;
      const waited = Date.now() - (states.get(panel).asked ?? Date.now());
      states.set(panel, { due: Date.now() + Math.max(PAUSE, PAUSE_PER_WAIT * waited) });
      const isNew = same(fresh.asked, asked) && !same(fresh.content, shown);
      const isBehind = panel.toggleAttribute("data-behind", Boolean(isNew && isHeld()));
      return isNew && !isBehind ? fresh.content : dash.no_update;
    },
  };
})();
