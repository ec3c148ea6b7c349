// The explorer: a node's button puts the open nodes in the address, and keeps the focus once they are drawn.
addEventListener("click", ({ target }) => {
  const button = target.closest?.(".explorer button");
  if (!button) return;
  const { node, opens } = button.dataset;
  const slot = button.closest(".slot");
  const wasMore = button.matches(".more *");
  const place = [...slot.querySelectorAll("button")].indexOf(button);
  const drawn = new MutationObserver(() => {
    if (slot.querySelector(".explorer")?.dataset.opened === before) return;
    drawn.disconnect();
    const buttons = slot.querySelectorAll("button");
    const same = wasMore ? buttons[place] : slot.querySelector(`[data-node="${node}"]`);
    same?.focus({ preventScroll: true });
    const next = same?.ariaExpanded === "true" && buttons[[...buttons].indexOf(same) + 1];
    for (const one of [next, same]) one?.parentNode?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  const before = button.closest(".explorer").dataset.opened;
  if (opens === before) return;
  drawn.observe(slot, { childList: true, subtree: true, attributeFilter: ["data-opened"] });
  window.dash_clientside.set_props({ page: "explore", parameter: "open" }, { value: opens });
});
