// What happens in the browser alone: the address, notices and the replay.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const here = () => ({ path: location.pathname, search: location.search, at: Date.now() });
  const LOST = "The server does not answer, so that was not done. What you typed is kept: try again.";
  const STALE = "The server does not answer, so this page may be out of date.";
  const dismiss = () => dash.set_props("notices", { hideNotifications: ["problem"] }); // the server's has this id too
  function notify(message) {
    const notices = ["show", "update"].map((action) => ({ action, id: "problem", message, color: "orange", autoClose: false }));
    setTimeout(() => dash.set_props("notices", { sendNotifications: notices }), 100); // after any dismissal
  }
  let isLost = false;

  let changes = {}; // only what the user has changed enters the URL
  let timer;

  function withValues(values) {
    const url = new URL(location);
    for (const [name, value] of Object.entries(values)) {
      if (value === null || value === undefined || value === "") url.searchParams.delete(name);
      else url.searchParams.set(name, value);
    }
    return url;
  }

  function arrive() {
    clearTimeout(timer);
    changes = {};
    dismiss();
    dash.set_props("address", { data: here() });
  }

  function go(url, replace) {
    history[replace ? "replaceState" : "pushState"]({}, "", url);
    dispatchEvent(new CustomEvent("_dashprivate_pushstate")); // as Dash's own links do
  }

  // An ended session leads to the sign-in page, and a lost server is reported until it is back.
  const plainFetch = window.fetch;
  const noChange = () => new Response(null, { status: 204 }); // Dash then frees the button, and raises nothing
  window.fetch = async (...request) => {
    const response = await plainFetch(...request).catch(() => null);
    if (!response || [502, 504].includes(response.status)) {
      const isRefresh = /^\{"output":"[\w-]+-fresh\.data"/.test(request[1]?.body);
      if (!(isRefresh && isLost)) notify(isRefresh ? STALE : LOST);
      isLost = true;
      return noChange();
    }
    if (isLost) dismiss();
    isLost = false;
    if (response.status === 403) notify((await response.clone().json()).error);
    if (response.status !== 401) return response;
    location.reload();
    return noChange();
  };

  // Each new attempt clears what was said of the last.
  addEventListener("click", (event) => event.target.closest?.("#page .mantine-Button-root") && dismiss(), true);

  window.desk = { go, notify };

  dash.desk = {
    start() {
      addEventListener("popstate", arrive);
      addEventListener("_dashprivate_pushstate", arrive);
      return here();
    },
    entitle(title) {
      if (title) document.title = `${title} · Rumorscope`;
    },
    leave: (destination) => void (destination && go(destination.href, destination.replace)),
    menu: (opened, navbar) => ({ ...navbar, collapsed: { mobile: !opened } }),
    firstPage: (...values) => (values.at(-1) === 1 ? dash.no_update : 1),

    remember() {
      for (const { prop_id, value } of dash.callback_context.triggered) {
        if (prop_id.startsWith("{")) changes[JSON.parse(prop_id.replace(/\.value$/, "")).parameter] = value;
      }
      clearTimeout(timer);
      timer = setTimeout(() => history.replaceState({}, "", withValues(changes)), 150);
    },

    // An answer is hidden while a field differs from the address that it answers.
    outdate(values, ids, { search }) {
      const asked = new URLSearchParams(search);
      const differs = ({ parameter }, place) =>
        (parameter === "cypher" ? asked.has(parameter) : parameter !== "as") &&
        (values[place] ?? "").trim() !== (asked.get(parameter) ?? "").trim();
      return ids.some(differs) ? "outdated" : "";
    },

    submit(clicks, values, ids) {
      if (clicks) go(withValues(Object.fromEntries(ids.map(({ parameter }, place) => [parameter, values[place]]))));
    },

    replay(step, whole) {
      const [moment, label] = whole.layout.meta[step];
      const data = whole.data.map((trace) => {
        if (!trace.meta) return trace;
        const points = (trace.meta.filter((age) => age <= moment).length * trace.x.length) / trace.meta.length;
        const cut = (values) => (points ? values.slice(0, points) : [null]); // an empty trace leaves the legend
        return { ...trace, x: cut(trace.x), y: cut(trace.y) };
      });
      return [{ data, layout: structuredClone(whole.layout) }, label];
    },

    play(clicks, ticks, step, paused, last) {
      const pressed = dash.callback_context.triggered[0]?.prop_id.endsWith("n_clicks");
      if (pressed) return [paused && step >= last ? 0 : step, !paused, paused ? "Pause" : "Replay"];
      if (paused) return [dash.no_update, true, "Replay"];
      const next = Math.min(step + 2, last);
      return [next, next === last, next === last ? "Replay" : "Pause"];
    },
  };

  window.dashAgGridComponentFunctions = {
    Cell({ value, data, colDef }) {
      const [text, href] = [String(value ?? ""), data.links[colDef.field]];
      const onClick = (event) => event.ctrlKey || event.metaKey || (event.preventDefault(), go(href));
      return React.createElement(href ? "a" : "span", href ? { href, onClick } : { title: text }, text);
    },
  };
})();
