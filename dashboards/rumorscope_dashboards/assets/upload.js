// Sending a file that is chosen or dropped.
(() => {
  const dash = window.dash_clientside;
  const { go, notify } = window.desk;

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
})();
