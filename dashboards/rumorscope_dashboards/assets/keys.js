// The keyboard: Enter presses a form's button, and single keys work through triage.
(() => {
  const LIST = "triage-list"; // what the list last showed, so that a case knows the next
  const rows = () => [...document.querySelectorAll(":is(#triage-ranked, #stories-ranked) a.excerpt")];
  const isCase = () => ["/cascade", "/story"].includes(location.pathname);
  const press = (selector) => document.querySelector(selector)?.click();
  const listed = () => JSON.parse(sessionStorage.getItem(LIST)) ?? { address: "/", cases: [] };

  function keepList() {
    const cases = rows().map((link) => link.getAttribute("href"));
    if (cases.length) sessionStorage.setItem(LIST, JSON.stringify({ address: location.pathname + location.search, cases }));
  }

  function step(by) {
    if (isCase()) {
      const { address, cases } = listed();
      const [dataset, id] = ["dataset", "id"].map((name) => new URLSearchParams(location.search).get(name));
      const place = cases.findIndex((href) => {
        const { searchParams } = new URL(href, location);
        return searchParams.get("id") === id && searchParams.get("dataset") === dataset;
      });
      return window.desk.go((place >= 0 && cases[place + by]) || address);
    }
    const links = rows();
    links[Math.max(0, Math.min(links.indexOf(document.activeElement) + by, links.length - 1))]?.focus();
  }

  const KEYS = {
    j: () => step(1),
    k: () => step(-1),
    u: () => isCase() && window.desk.go(listed().address),
    n: () => document.querySelector("#note")?.focus(),
    "/": () => document.querySelector("input[aria-label=Search]")?.focus(),
  };

  addEventListener("click", keepList, true);
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isChord = event.ctrlKey || event.metaKey;
    if (event.isComposing || event.altKey) return;
    if (target.matches("input:not([type=radio]), textarea, [role=slider]")) {
      const isChoosing = target.hasAttribute("data-expanded");
      if (key === "Escape" && !isChoosing) target.blur();
      if (key !== "Enter" || isChoosing || (target.matches("textarea") && !isChord)) return;
    } else if (key !== "Enter") {
      const choice = /^[1-9]$/.test(key) && document.querySelectorAll("#decision input[type=radio]")[key - 1];
      if (isChord || !(choice || KEYS[key])) return;
      event.preventDefault();
      return choice ? (choice.click(), choice.focus()) : KEYS[key]();
    } else if (!target.matches("input")) return;
    const button = target.closest("[data-submits]")?.dataset.submits;
    if (!button) return;
    event.preventDefault();
    // A field hands its last keystrokes to Dash a moment later.
    setTimeout(() => requestAnimationFrame(() => setTimeout(() => press(`#${button}`), 100)), 50);
  });
})();
