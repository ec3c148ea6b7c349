// What happens in the browser alone: the address, the replay and the upload.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const here = () => ({ path: location.pathname, search: location.search, at: Date.now() });
  const notify = (message) =>
    dash.set_props("notices", { sendNotifications: [{ action: "show", id: message, message, color: "orange" }] });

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
    dash.set_props("address", { data: here() });
  }

  function go(url) {
    history.pushState({}, "", url);
    dispatchEvent(new CustomEvent("_dashprivate_pushstate")); // as Dash's own links do
  }

  // An ended session leads to the sign-in page, and a lost server is reported.
  const plainFetch = window.fetch;
  window.fetch = async (...request) => {
    const response = await plainFetch(...request).catch((error) => {
      notify("The server does not answer.");
      throw error;
    });
    if (response.status === 401) location.reload();
    if (response.status === 403) notify((await response.clone().json()).error);
    return response;
  };

  function upload(file, zone) {
    if (file.size > zone.dataset.largest) return notify(`${file.name} is over the limit for uploads.`);
    const request = new XMLHttpRequest();
    const report = (text) => dash.set_props("upload-status", { children: text });
    request.upload.onprogress = ({ loaded, total }) => report(`Uploading: ${Math.round((100 * loaded) / total)}%`);
    request.onloadend = () => {
      if (request.status === 201) go(`/data?upload=${request.response.upload}`);
      else report(request.response?.error ?? "The upload failed.");
    };
    request.open("POST", `/api/v1/uploads?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.send(file);
  }

  for (const kind of ["click", "dragover", "drop"]) {
    addEventListener(kind, (event) => {
      const zone = event.target.closest?.(".dropzone");
      if (!zone) return;
      event.preventDefault();
      if (kind === "drop" && event.dataTransfer.files.length) upload(event.dataTransfer.files[0], zone);
      if (kind === "click") {
        const input = Object.assign(document.createElement("input"), { type: "file" });
        input.onchange = () => upload(input.files[0], zone);
        input.click();
      }
    });
  }

  dash.desk = {
    start() {
      addEventListener("popstate", arrive);
      addEventListener("_dashprivate_pushstate", arrive);
      return here();
    },
    entitle(title) {
      if (title) document.title = `${title} · Rumorscope`;
    },
    leave: (destination) => void (destination && go(destination.href)),
    menu: (opened, navbar) => ({ ...navbar, collapsed: { mobile: !opened } }),
    firstPage: (...values) => (values.at(-1) === 1 ? dash.no_update : 1),

    remember() {
      for (const { prop_id, value } of dash.callback_context.triggered) {
        if (prop_id.startsWith("{")) changes[JSON.parse(prop_id.replace(/\.value$/, "")).parameter] = value;
      }
      clearTimeout(timer);
      timer = setTimeout(() => history.replaceState({}, "", withValues(changes)), 150);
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
