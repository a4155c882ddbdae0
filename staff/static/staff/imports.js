// The server keeps no file, so the bytes that it previewed wait here until they are imported.
const form = document.querySelector("#import");
const outcome = document.querySelector("#outcome");
const working = document.querySelector("#working");
const bar = working.querySelector("progress");
let previewed;

form.addEventListener("input", () => outcome.replaceChildren());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [file] = form.querySelector("#file").files;
  if (file.size > Number(form.dataset.maxBytes)) return complain(form.dataset.tooLarge);
  const body = await file.arrayBuffer().catch(() => null);
  if (!body) return complain(form.dataset.changed);
  const options = new URLSearchParams(new FormData(form));
  options.delete("csrfmiddlewaretoken");
  previewed = { body, options };
  send(`?${options}`, body);
});

outcome.addEventListener("click", ({ target }) => {
  if (target.closest("[data-apply]")) send(`?${previewed.options}&apply`, previewed.body);
});

async function send(query, body) {
  const headers = {
    "Content-Type": "application/octet-stream",
    "X-CSRFToken": form.elements.csrfmiddlewaretoken.value,
  };
  outcome.replaceChildren();
  bar.removeAttribute("value");
  setBusy(true);
  try {
    const response = await fetch(query, { method: "POST", headers, body, redirect: "error" });
    outcome.innerHTML = await follow(response);
  } catch {
    complain(form.dataset.interrupted);
  } finally {
    setBusy(false);
  }
}

// Moves the bar as lines arrive, and returns the last line's HTML.
async function follow(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const { percent, html } of lines.map((line) => JSON.parse(line))) {
      if (html) return html;
      bar.value = percent;
    }
  }
  throw new Error("The answer was cut short.");
}

function setBusy(busy) {
  form.inert = busy;
  working.hidden = !busy;
}

function complain(textContent) {
  const notice = { className: "notice danger", role: "alert", textContent };
  outcome.replaceChildren(Object.assign(document.createElement("p"), notice));
}
