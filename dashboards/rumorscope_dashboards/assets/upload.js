// Sending the files that are chosen or dropped, one after another into one upload.
(() => {
  const dash = window.dash_clientside;
  const { go, notify } = window.desk;
  const report = (text) => dash.set_props("upload-status", { children: text });

  function send(file, upload, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.upload.onprogress = ({ loaded }) => onProgress(loaded);
      request.onloadend = () =>
        request.status === 201 ? resolve(request.response.upload) : reject(request.response?.error);
      request.open("POST", `/api/v1/uploads?${new URLSearchParams({ name: file.name, upload })}`);
      request.responseType = "json";
      request.send(file);
    });
  }

  async function sendAll(files, zone) {
    const total = files.reduce((sum, file) => sum + file.size, 0);
    if (total > zone.dataset.largest) return notify("That is over the limit for an upload.");
    let [upload, sent] = ["", 0];
    try {
      for (const file of files) {
        upload = await send(file, upload, (bytes) => report(`Uploading: ${Math.round((100 * (sent + bytes)) / total)}%`));
        sent += file.size;
      }
      if (upload) go(`/data?upload=${upload}`);
    } catch (error) {
      report(error ?? "The upload failed.");
    }
  }

  for (const kind of ["click", "dragover", "drop"]) {
    addEventListener(kind, (event) => {
      const zone = event.target.closest?.(".dropzone");
      if (!zone) return;
      event.preventDefault();
      if (kind === "drop") sendAll([...event.dataTransfer.files], zone);
      if (kind === "click") {
        const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
        input.onchange = () => sendAll([...input.files], zone);
        input.click();
      }
    });
  }

  // A field gives its value when it is left, and Safari leaves none for a button.
  addEventListener("pointerdown", (event) => event.target.closest?.("#data-load") && document.activeElement.blur());
})();
